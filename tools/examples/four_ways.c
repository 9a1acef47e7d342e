// SPDX-License-Identifier: MIT
/*
 * four_ways: add x to y four times over, with explicit copies, pinned memory,
 * managed memory and malloc(), and show what crossed the link each way.
 */
#include "example.h"
#include "four_ways.h"

#define SIZE	(2 * MIB)
#define COUNT	(SIZE / sizeof(uint64_t))
#define PASSES	4

typedef void way(struct hmmgpu *gpu, const uint64_t *x, uint64_t *y);

static void directly(struct hmmgpu *gpu, const uint64_t *x, uint64_t *y)
{
	struct add_args args = { x, y, COUNT };

	for (int pass = 0; pass < PASSES; pass++)
		CHECK(HMMGPU_LAUNCH(gpu, add, 16, 256, &args));
}

static void with_copies(struct hmmgpu *gpu, const uint64_t *x, uint64_t *y)
{
	struct hmmgpu_stream *stream = hmmgpu_default_stream(gpu);
	void *device_x, *device_y;

	CHECK(hmmgpu_alloc(gpu, HMMGPU_MEMORY_DEVICE, SIZE, &device_x));
	CHECK(hmmgpu_alloc(gpu, HMMGPU_MEMORY_DEVICE, SIZE, &device_y));
	CHECK(hmmgpu_copy(stream, device_x, x, SIZE));
	CHECK(hmmgpu_copy(stream, device_y, y, SIZE));
	directly(gpu, device_x, device_y);
	CHECK(hmmgpu_copy(stream, y, device_y, SIZE));
	CHECK(hmmgpu_free(gpu, device_x));
	CHECK(hmmgpu_free(gpu, device_y));
}

static void with_hints(struct hmmgpu *gpu, const uint64_t *x, uint64_t *y)
{
	struct hmmgpu_stream *stream = hmmgpu_default_stream(gpu);

	CHECK(hmmgpu_advise(gpu, x, SIZE, HMMGPU_ADVISE_SET_READ_MOSTLY, 0));
	CHECK(hmmgpu_prefetch(stream, x, SIZE, 0));
	CHECK(hmmgpu_prefetch(stream, y, SIZE, 0));
	directly(gpu, x, y);
	CHECK(hmmgpu_prefetch(stream, y, SIZE, HMMGPU_HOST));
}

static uint64_t *allocate(struct hmmgpu *gpu, enum hmmgpu_memory kind)
{
	void *memory;

	if (kind == HMMGPU_MEMORY_SYSTEM)
		return need(malloc(SIZE));
	CHECK(hmmgpu_alloc(gpu, kind, SIZE, &memory));
	return memory;
}

static void run(const char *name, enum hmmgpu_memory kind, way *compute)
{
	struct hmmgpu_counters before, after;
	struct hmmgpu *gpu;
	uint64_t *x, *y;

	CHECK(hmmgpu_open(0, 0, &gpu));
	x = allocate(gpu, kind);
	y = allocate(gpu, kind);
	for (size_t i = 0; i < COUNT; i++) {
		x[i] = i;
		y[i] = 1;
	}

	before = counters(gpu);
	compute(gpu, x, y);
	CHECK(hmmgpu_sync(gpu));
	for (size_t i = 0; i < COUNT; i++)
		if (y[i] != 1 + PASSES * i || x[i] != i)
			errx(1, "%s: element %zu is wrong", name, i);
	after = counters(gpu);

	printf("%-17s %10" PRIu64 " %10" PRIu64 " %10.2f %10.2f %10.2f\n", name,
	       after.gpu_faults - before.gpu_faults, after.cpu_faults - before.cpu_faults,
	       mib(after.bytes_to_device - before.bytes_to_device),
	       mib(after.bytes_to_host - before.bytes_to_host),
	       mib(after.bytes_remote - before.bytes_remote));

	hmmgpu_close(gpu);
	if (kind == HMMGPU_MEMORY_SYSTEM) {
		free(x);
		free(y);
	}
}

int main(void)
{
	printf("%-17s %10s %10s %10s %10s %10s\n", "", "GPU faults", "CPU faults", "MiB in",
	       "MiB out", "in place");
	run("explicit copies", HMMGPU_MEMORY_PINNED, with_copies);
	run("pinned", HMMGPU_MEMORY_PINNED, directly);
	run("managed", HMMGPU_MEMORY_MANAGED, directly);
	run("managed, hints", HMMGPU_MEMORY_MANAGED, with_hints);
	run("malloc", HMMGPU_MEMORY_SYSTEM, directly);
	run("malloc, hints", HMMGPU_MEMORY_SYSTEM, with_hints);
	puts("In and out is what the driver moved. An explicit copy uses host memory in place.");
	return 0;
}
