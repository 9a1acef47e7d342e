/* SPDX-License-Identifier: MIT */
/* Everyday kernels, which pairs.cu compiles as CUDA and pairs.gpu.c as C for the GPU */

#define TILE	16
#define BINS	256

struct job {
	const float *in;
	float *out;
	int size;
};

KERNEL(saxpy)
{
	int i = blockIdx.x * blockDim.x + threadIdx.x;

	if (i < JOB.size)
		JOB.out[i] += 1.5f * JOB.in[i];
}

KERNEL(stencil)
{
	int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
	int size = JOB.size, at = y * size + x;
	const float *in = JOB.in;

	if (x > 0 && y > 0 && x < size - 1 && y < size - 1)
		JOB.out[at] = 0.25f * (in[at - 1] + in[at + 1] + in[at - size] + in[at + size]);
}

KERNEL(multiply)
{
	__shared__ float left[TILE][TILE], right[TILE][TILE];
	int tx = threadIdx.x, ty = threadIdx.y, size = JOB.size;
	int x = blockIdx.x * TILE + tx, y = blockIdx.y * TILE + ty;
	float sum = 0;

	for (int start = 0; start < size; start += TILE) {
		left[ty][tx] = JOB.in[y * size + start + tx];
		right[ty][tx] = JOB.in[(start + ty) * size + x];
		__syncthreads();
		for (int k = 0; k < TILE; k++)
			sum += left[ty][k] * right[k][tx];
		__syncthreads();
	}
	JOB.out[y * size + x] = sum;
}

KERNEL(reduce)
{
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	float sum = JOB.in[i];

	for (int delta = 16; delta; delta /= 2)
		sum += __shfl_down_sync(0xffffffff, sum, delta);
	if (threadIdx.x % 32 == 0)
		JOB.out[i / 32] = sum;
}

KERNEL(histogram)
{
	__shared__ unsigned int bins[BINS];
	int stride = gridDim.x * blockDim.x;

	bins[threadIdx.x] = 0;
	__syncthreads();
	for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < JOB.size; i += stride)
		atomicAdd(&bins[(int)(JOB.in[i] * BINS)], 1);
	__syncthreads();
	JOB.out[blockIdx.x * BINS + threadIdx.x] = bins[threadIdx.x];
}

KERNEL(collatz)
{
	int i = blockIdx.x * blockDim.x + threadIdx.x, steps = 0;

	for (unsigned long long n = i + 1; n != 1; steps++)
		n = n % 2 ? 3 * n + 1 : n / 2;
	JOB.out[i] = steps;
}

KERNEL(gaussian)
{
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	float x = JOB.in[i];

	JOB.out[i] = sqrtf(-2 * logf(1 - x)) * expf(-x * x);
}
