// SPDX-License-Identifier: MIT
/* What programs that were written for nvcc do, and clang alone would refuse or get wrong */
#include <algorithm>
#include <assert.h>
#include <complex>
#include <cuda/barrier>
#include <device_launch_parameters.h>
#include <math_constants.h>
#include <omp.h>

using namespace std;

/* Older programs bring their own versions of what CUDA adds to the host's library. */
int max(int a, int b) { return a > b ? a : b; }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }

__device__ __managed__ int managed[3] = { 1, 2, 3 };
static int read_before_main = managed[2];

/* Code from before Volta counts on a warp's lanes meeting again after a branch. */
__global__ void sum_without_barriers(int *out)
{
	__device__ __shared__ volatile int part[64];
	register unsigned int me = threadIdx.x;

	part[me] = me % 3 ? me : out[1];
	if (me < 16)
		part[me] += part[me + 16];
	if (me < 8)
		part[me] += part[me + 8];
	if (me < 4)
		part[me] += part[me + 4];
	if (me < 2)
		part[me] += part[me + 2];
	out[0] = part[0] + part[1];
}

__global__ void vote_without_masks(int *out)
{
	int steps = 0;

	for (unsigned int x = threadIdx.x + out[1]; x > 1; steps++)
		x = x & 1 ? 3 * x + 1 : x / 2;
	if (threadIdx.x & 1)
		atomicAdd(&out[2], steps);
	out[0] = __popc(__ballot(1)) + __shfl(steps, 26);
}

__global__ void broadcast(int *out)
{
	int ticket;

#pragma clang diagnostic ignored "-Wsometimes-uninitialized"
	if (!threadIdx.x)
		ticket = atomicAdd(&out[0], 1);
	atomicAdd(&out[1], __shfl_sync(~0U, ticket, 0));
}

__global__ void wait_for_all(int *out)
{
	__shared__ cuda::barrier<cuda::thread_scope_block> barrier;
	int lane;

	asm("mov.u32 %0, %laneid;" : "=r"(lane));
	if (!threadIdx.x)
		init(&barrier, blockDim.x);
	__syncthreads();
	atomicAdd(&out[1], lane);
	barrier.arrive_and_wait();
	if (!threadIdx.x)
		out[0] = out[1];
}

__global__ void mixed_arithmetic(float *out, int two)
{
	uint3 me = threadIdx;
	float narrowed[] = { two, 2.5 * two };
	complex<float> i(0, narrowed[0] / 2);

	out[0] = min(two, 3U) + max(1.0f, 2.0) + pow(narrowed[0], two) + pow(two, two) + abs(-two) +
		 sqrt(two * two) + std::max(two, 1) + std::exp(0.0f * two) + (i * i).real() + me.x +
		 (float)((__int128)two << 70 >> 69) + fmin(CUDART_INF_F, two);
}

int main(void)
{
	int out[3] = { 0, 1 }, threads = 0;
	float real;

	assert(read_before_main == 3);
	assert(max(1, 2) == 2 && min(1, 2U) == 1 && min(1.5f, 2.5f) == 1.5f && rsqrtf(4) == 0.5f);

	assert(strlen("<< <1>> >()") == 11 && "<< <1>> >()"[2] == ' ');
	/* Editors that format code put spaces here. */
	sum_without_barriers << <1, 32 >> >(out);
	assert(out[0] == 342);
	vote_without_masks<<<1, 32>>>(out);
	assert(out[0] == 32 + 111);
	out[0] = 5;
	broadcast<<<1, 32>>>(out);
	assert(out[0] == 6 && out[1] == 1 + 32 * 5);
	out[1] = 0;
	wait_for_all<<<1, 64>>>(out);
	assert(out[0] == 2 * 496);
	mixed_arithmetic<<<1, 1>>>(&real, 2);
	assert(real == 24);

#pragma omp parallel num_threads(3) reduction(+ : threads)
	threads += omp_get_num_threads() == 3;
	assert(threads == 3);
	return 0;
}
