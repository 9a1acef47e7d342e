/* SPDX-License-Identifier: MIT */
#include <stddef.h>

struct saxpy_args {
	float a;
	const float *x;
	float *y;
	size_t n;
};
