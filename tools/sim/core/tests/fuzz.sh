#!/bin/sh
# SPDX-License-Identifier: MIT
# A short, seeded run of the fuzzer that is built beside this script, reported as TAP
fuzzer=$(dirname "$0")/fuzzer

echo 1..1
if log=$("$fuzzer" -seed=1 -runs=10000 -max_len=512 -len_control=0 -timeout=60 \
	-artifact_prefix="$fuzzer-" 2>&1); then
	echo "ok 1 - no program crashes the core"
else
	printf '%s\n' "$log" | tail -n 60 | sed 's/^/# /'
	echo "not ok 1 - no program crashes the core"
	exit 1
fi
