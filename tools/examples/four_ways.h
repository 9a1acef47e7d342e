/* SPDX-License-Identifier: MIT */
#include <stddef.h>
#include <stdint.h>

struct add_args {
	const uint64_t *x;
	uint64_t *y;
	size_t count;
};
