#!/bin/bash
# SPDX-License-Identifier: MIT
# For test scripts: compare_with_recording PROGRAM DIRECTORY defines a test for each probe in
# DIRECTORY, in which PROGRAM must print what DIRECTORY/expected holds.
# shellcheck source=tools/lib/tests/tap.sh
. tools/lib/tests/tap.sh

# The real machine had one GPU.
as_recorded() {
	CUDA_VISIBLE_DEVICES=0 timeout 120 "$prober" "$1" >out 2>errors ||
		echo "exit status $?" >>out
	cat errors
	awk -v name="[$1]" '/^\[/ { on = $0 == name; next } on' "$recording" | diff -u - out
}

# A probe that has not been recorded fails, unless its name starts with "unrecorded".
compare_with_recording() {
	local probe

	prober=$1 recording=$2/expected
	while read -r probe; do
		eval "test_recorded_$probe() { as_recorded $probe; }"
	done < <(sed -n 's/^PROBE(\(.*\))$/\1/p' "$2"/*.cu | grep -v ^unrecorded)
}
