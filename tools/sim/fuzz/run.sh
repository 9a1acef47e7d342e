#!/bin/sh
# SPDX-License-Identifier: MIT
#
# Run each fuzzer beside this script briefly, from a fixed seed, and print TAP. An input that fails
# is left there too.

here=$(dirname "$0")
status=0
number=0

echo 1..3
for name in rings walker vfio_user; do
	number=$((number + 1))
	if log=$("$here/$name" -seed=1 -runs=8000 -max_len=512 -len_control=0 -timeout=60 \
		-artifact_prefix="$here/$name-" 2>&1); then
		echo "ok $number - fuzz $name"
	else
		echo "$log" | tail -n 50 | sed 's/^/# /'
		echo "not ok $number - fuzz $name"
		status=1
	fi
done
exit $status
