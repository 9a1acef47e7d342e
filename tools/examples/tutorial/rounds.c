// SPDX-License-Identifier: MIT
#include <err.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <hmmgpu.h>

#include "saxpy.h"

#define N	(1UL << 19)
#define SIZE	(N * sizeof(float))
#define ROUNDS	4

static void check(int err)
{
	if (err)
		errx(1, "%s", hmmgpu_strerror(err));
}

/* The CPU's part of a round reads all over x. */
static float choose_factor(const float *x)
{
	float sum = 0;

	for (size_t i = 0; i < N; i += 512)
		sum += x[i];
	return sum;
}

static void give_hints(struct hmmgpu *gpu, const struct saxpy_args *args)
{
	struct hmmgpu_stream *stream = hmmgpu_default_stream(gpu);

	check(hmmgpu_advise(gpu, args->x, SIZE, HMMGPU_ADVISE_SET_READ_MOSTLY, 0));
	check(hmmgpu_prefetch(stream, args->x, SIZE, 0));
	check(hmmgpu_prefetch(stream, args->y, SIZE, 0));
}

static void report(struct hmmgpu *gpu)
{
	struct hmmgpu_counters c;

	check(hmmgpu_get_counters(gpu, &c));
	printf("%" PRIu64 " GPU faults, %" PRIu64 " CPU faults, %" PRIu64 " KiB over the link\n",
	       c.gpu_faults, c.cpu_faults,
	       (c.bytes_to_device + c.bytes_to_host + c.bytes_remote) >> 10);
}

int main(int argc, char **argv)
{
	bool tuned = argc > 1 && !strcmp(argv[1], "tuned");
	float *x = aligned_alloc(4096, SIZE), *y = aligned_alloc(4096, SIZE), total = 0;
	struct saxpy_args args = { .x = x, .y = y, .n = N };
	struct hmmgpu *gpu;

	if (!x || !y)
		err(1, "aligned_alloc");
	for (size_t i = 0; i < N; i++) {
		x[i] = 1;
		y[i] = 0;
	}

	check(hmmgpu_open(0, 0, &gpu));
	if (tuned)
		give_hints(gpu, &args);
	for (int round = 0; round < ROUNDS; round++) {
		args.a = choose_factor(x);
		total += args.a;
		check(HMMGPU_LAUNCH(gpu, saxpy, 16, 256, &args));
		check(hmmgpu_sync(gpu));
	}
	report(gpu);

	for (size_t i = 0; i < N; i++)
		if (y[i] != total)
			errx(1, "y[%zu] is %g, not %g", i, y[i], total);
	hmmgpu_close(gpu);
	free(y);
	free(x);
	return 0;
}
