#!/usr/bin/env bash
# Usage: apidiff.sh APIDIFF BASE DIR... Compares each module's API in the working tree with that at BASE.
set -euo pipefail
cd "$(dirname "$0")/.."
apidiff=$1
base=$(git rev-parse --verify --quiet "$2^{commit}") || { echo "$2 is not a commit" >&2; exit 2; }
shift 2

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/base"
git archive "$base" | tar -x -C "$work/base"

status=0
for dir; do
	module=$(cd "$dir" && GOWORK=off go list -m)
	echo "== $module"
	if [[ ! -f $work/base/$dir/go.mod ]]; then
		echo "It is new."
		continue
	fi
	# In the workspace the root's pattern would take in the nested modules too.
	workspace=auto
	[[ $dir != . ]] || workspace=off
	for side in base tree; do
		root=$PWD
		[[ $side == tree ]] || root=$work/base
		(cd "$root/$dir" && GOWORK=$workspace "$apidiff" -m -w "$work/$side.api" "$module")
	done
	# apidiff exits with 0 whatever it finds.
	"$apidiff" -m "$work/base.api" "$work/tree.api" 2>&1 | sed '/^Ignoring internal package/d' | tee "$work/report"
	if grep -q '^Incompatible changes:' "$work/report"; then
		status=1
	fi
done
exit $status
