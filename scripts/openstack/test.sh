#!/usr/bin/env bash
# Usage: test.sh [GO-TEST-FLAG...]. Runs internal/realopenstack against OpenStack's real services,
# which it installs if need be, starts in namespaces of their own, and stops again.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
cd "$here/../.."
packages=./internal/realopenstack/...

if [[ ${1-} != --inside ]]; then
	"$here/install.sh"
	if ! unshare --net --pid --fork --mount-proc true; then
		echo "make test-openstack needs to make network and process namespaces; in a container, that takes CAP_SYS_ADMIN" >&2
		exit 1
	fi
	# Inside there is no network, so fetch and compile first. One test builds the command.
	go build -o /dev/null ./cmd/machinegraph
	go test -run '^$' $packages >/dev/null
	# Every process in the new process namespace ends with the first, however that ends.
	exec unshare --net --pid --fork --kill-child --mount-proc "$here/test.sh" --inside "$@"
fi
shift

ip link set lo up
state=$(mktemp -d /tmp/machinegraph-openstack.XXXXXX)
finish() {
	local status=$?
	[[ ! -d $state/pids ]] || "$here/down.sh" "$state" || status=1
	if ((status == 0)); then
		rm -rf "$state"
	else
		rm -rf "$state/db"
		echo "The services' logs are in $state/log" >&2
	fi
	exit $status
}
trap finish EXIT
trap 'exit 1' HUP INT TERM

# The packages share one cloud, so they take turns.
run() { GOPROXY=off OPENSTACK_CLOUDS=$state/clouds.yaml go test -count 1 -p 1 -timeout 30m "$@" $packages; }

echo "Starting OpenStack"
"$here/up.sh" "$state" >/dev/null
run -skip '^TestSoftDelete' "$@"

echo "Restarting OpenStack with soft delete"
"$here/down.sh" "$state"
RECLAIM_SECONDS=3600 "$here/up.sh" "$state" >/dev/null
OPENSTACK_SOFT_DELETE=1 run "$@" -run '^TestSoftDelete'
