#!/usr/bin/env bash
# Usage: fuzz.sh PATTERN TIME. Runs each fuzz target whose name matches, in turn.
#
# `go test -fuzz` would rebuild the cloud SDKs with instrumentation, which takes minutes.
# This instruments only our own packages, and so reuses the build cache.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$PWD/.tools/fuzz
mkdir -p "$work"

targets=0
while read -r dir; do
	names=$(sed -n 's/^func \(Fuzz[A-Za-z0-9_]*\)(.*/\1/p' "$dir"/*_test.go | grep -E -- "$1") || continue
	go test -c -vet=off -gcflags='github.com/machinegraph/machinegraph/...=-d=libfuzzer' -o "$work/fuzz.test" "$dir"
	for name in $names; do
		targets=$((targets + 1))
		package=${dir#"$PWD"/}
		# A failing input is saved under the package's testdata, where `go test` replays it.
		(cd "$dir" && "$work/fuzz.test" -test.run '^$' -test.fuzz "^$name\$" -test.fuzztime "$2" -test.fuzzminimizetime 100x \
			-test.fuzzcachedir "$work/corpus/$package") >"$work/log" 2>&1 || { cat "$work/log"; echo "FAIL $package $name"; exit 1; }
		echo "ok $package $name: $(grep -o 'execs: .*' "$work/log" | tail -1)"
	done
done < <(go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.Dir}}{{end}}' work)
((targets > 0)) || { echo "no fuzz target matches $1" >&2; exit 1; }
