#!/bin/bash
# SPDX-License-Identifier: MIT
# For test scripts: run_tests runs each function named test_*, or those that contain one of its
# arguments, and prints TAP. A test has an empty directory of its own, and fails if a command does.

top=$PWD
build=$(realpath "${HMMGPU_BUILD:-build}")
export top build PATH=$build/bin:$PATH LC_ALL=C

# fails_with PATTERN COMMAND...
fails_with() {
	local output

	if output=$("${@:2}" 2>&1); then
		echo "'${*:2}' succeeded"
		return 1
	fi
	echo "$output"
	[[ $output =~ $1 ]]
}

run_tests() {
	local name tests number=0 failed=0 work status

	mapfile -t tests < <(compgen -A function test_ | grep -F "$(printf '%s\n' "$@")")
	printf 'TAP version 13\n1..%d\n' ${#tests[@]}
	for name in "${tests[@]}"; do
		work=$(mktemp -d)
		SECONDS=0
		(
			set -eEo pipefail
			trap 'echo "line $LINENO failed: $BASH_COMMAND"' ERR
			cd "$work"
			"$name"
		) >"$work.log" 2>&1
		status=$?
		echo "$SECONDS s" >>"$work.log"
		[[ $status == 0 && -z ${V-} ]] || sed 's/^/# /' "$work.log"
		((status == 0)) || { failed=1 && printf 'not '; }
		echo "ok $((++number)) ${name#test_}"
		rm -rf "$work" "$work.log"
	done
	return $failed
}
