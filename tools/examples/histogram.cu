// SPDX-License-Identifier: MIT
// Ordinary CUDA, but the kernel reads malloc memory and adds to an array on the CPU's stack.
#include <cstdio>
#include <cstdlib>

__global__ void histogram(const unsigned char *bytes, size_t size, int *counts)
{
	__shared__ int local[256];

	local[threadIdx.x] = 0;
	__syncthreads();
	for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < size; i += gridDim.x * blockDim.x)
		atomicAdd(&local[bytes[i]], 1);
	__syncthreads();
	atomicAdd(&counts[threadIdx.x], local[threadIdx.x]);
}

int main()
{
	const size_t size = 4 << 20;
	unsigned char *bytes = (unsigned char *)malloc(size);
	int counts[256] = {}, wrong = 0;
	size_t before, after, total;

	for (size_t i = 0; i < size; i++)
		bytes[i] = i * i % 251;

	cudaMemGetInfo(&before, &total);
	histogram<<<16, 256>>>(bytes, size, counts);
	cudaDeviceSynchronize();
	cudaMemGetInfo(&after, &total);
	if (cudaError_t error = cudaGetLastError()) {
		fprintf(stderr, "histogram: %s\n", cudaGetErrorString(error));
		return 1;
	}
	printf("The GPU counted %zu MiB of malloc memory. Its faults filled %.1f MiB of VRAM.\n",
	       size >> 20, (before - after) / 1048576.0);

	for (size_t i = 0; i < size; i++)
		counts[bytes[i]]--;
	for (int count : counts)
		wrong += count != 0;
	printf("The CPU read it back, and %s.\n", wrong ? "disagrees" : "agrees");
	free(bytes);
	return wrong != 0;
}
