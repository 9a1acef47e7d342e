// SPDX-License-Identifier: MIT
#include <stdio.h>

#include <hmmgpu.h>

#include "saxpy.h"

int main(void)
{
	float x[] = { 1, 2, 3, 4 }, y[] = { 10, 20, 30, 40 };
	struct saxpy_args args = { .a = 2, .x = x, .y = y, .n = 4 };
	struct hmmgpu *gpu;
	int err;

	err = hmmgpu_open(0, 0, &gpu);
	if (!err)
		err = HMMGPU_LAUNCH(gpu, saxpy, 1, 32, &args);
	if (!err)
		err = hmmgpu_sync(gpu);
	if (err) {
		fprintf(stderr, "first: %s\n", hmmgpu_strerror(err));
		return 1;
	}

	printf("%g %g %g %g\n", y[0], y[1], y[2], y[3]);
	hmmgpu_close(gpu);
	return 0;
}
