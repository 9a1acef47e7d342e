// SPDX-License-Identifier: MIT
/*
 * pairs GPU: runs each kernel as CUDA and as C, in turn, on the GPU of that index. Prints a line
 * for each: the two times in microseconds, and a title. This is also the file that is compiled
 * against the clock.
 */
#include <algorithm>
#include <chrono>
#include <vector>

#include <hmmgpu.h>

#define KERNEL(name)	__global__ void name(struct job job)
#define JOB		job

#include "kernels.h"

#define MUST(call) \
	do { \
		if (int err = (call)) { \
			fprintf(stderr, "pairs: %s gave %d\n", #call, err); \
			exit(EXIT_FAILURE); \
		} \
	} while (0)

constexpr int SIDE = 2048, COUNT = SIDE * SIDE, TURNS = 5;

struct Pair {
	const char *title, *name;
	void (*kernel)(job);
	int size;
	dim3 grid, block;
	int results;
};

static const Pair pairs[] = {
	{ "saxpy", "saxpy", saxpy, COUNT, COUNT / 256, 256, COUNT },
	{ "a stencil", "stencil", stencil, SIDE, { SIDE / TILE, SIDE / TILE }, { TILE, TILE }, COUNT },
	{ "a tiled product", "multiply", multiply, 320, { 20, 20 }, { TILE, TILE }, 320 * 320 },
	{ "a sum by shuffles", "reduce", reduce, 0, COUNT / 512, 256, COUNT / 64 },
	{ "a histogram", "histogram", histogram, COUNT, 64, BINS, 64 * BINS },
	{ "divergent loops", "collatz", collatz, 0, 512, 256, 512 * 256 },
	{ "logf and expf", "gaussian", gaussian, 0, 4096, 256, 4096 * 256 },
};

template <class Work> static double microseconds(Work work)
{
	auto start = std::chrono::steady_clock::now();

	work();
	return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
		.count();
}

/* The first and the last results stand for all. */
static void compare(const Pair &pair, const float *from_cuda, const float *from_c)
{
	constexpr int SOME = 4096;
	std::vector<float> a(SOME), b(SOME);
	double total = 0;

	for (int first : { 0, pair.results - SOME }) {
		MUST(cudaMemcpy(a.data(), from_cuda + first, SOME * 4, cudaMemcpyDeviceToHost));
		MUST(cudaMemcpy(b.data(), from_c + first, SOME * 4, cudaMemcpyDeviceToHost));
		for (int i = 0; i < SOME; total += a[i++])
			MUST(!(fabsf(a[i] - b[i]) <= 1e-4f * fabsf(b[i])));
	}
	MUST(total == 0);
}

static void run(hmmgpu *gpu, const Pair &pair, const float *in, float *out[2])
{
	job for_cuda = { in, out[0], pair.size }, for_c = { in, out[1], pair.size };
	double cuda = INFINITY, c = INFINITY;
	hmmgpu_module *module;
	hmmgpu_kernel *kernel;

	MUST(hmmgpu_module_load(gpu, NULL, &module));
	MUST(hmmgpu_module_kernel(module, pair.name, &kernel));
	MUST(cudaMemset(out[0], 0, COUNT * sizeof(float)));
	MUST(cudaMemset(out[1], 0, COUNT * sizeof(float)));
	MUST(cudaDeviceSynchronize());
	for (int turn = 0; turn < TURNS; turn++) {
		cuda = std::min(cuda, microseconds([&] {
			pair.kernel<<<pair.grid, pair.block>>>(for_cuda);
			MUST(cudaDeviceSynchronize());
		}));
		c = std::min(c, microseconds([&] {
			MUST(hmmgpu_launch(hmmgpu_default_stream(gpu), kernel,
					   { pair.grid.x, pair.grid.y, 1 },
					   { pair.block.x, pair.block.y, 1 }, &for_c, sizeof(for_c)));
			MUST(hmmgpu_sync(gpu));
		}));
	}
	compare(pair, out[0], out[1]);
	printf("%f %f %s\n", cuda, c, pair.title);
}

static __global__ void fill(float *in)
{
	unsigned int i = blockIdx.x * blockDim.x + threadIdx.x;

	in[i] = (i * 2654435761U >> 8) * 0x1p-24f;
}

int main(int argc, char **argv)
{
	float *in, *out[2];
	hmmgpu *gpu;

	MUST(argc != 2);
	MUST(hmmgpu_open(atoi(argv[1]), 0, &gpu));
	for (float **array : { &in, &out[0], &out[1] })
		MUST(cudaMalloc(array, COUNT * sizeof(float)));
	fill<<<COUNT / 256, 256>>>(in);
	for (const Pair &pair : pairs)
		run(gpu, pair, in, out);
	return EXIT_SUCCESS;
}
