// SPDX-License-Identifier: MIT
/* The headers and the shared library serve a C program, with the hints of CUDA 12 and 13 alike. */
#include <cuda_runtime.h>
#include <stdio.h>

static int last_prefetch(const void *ptr)
{
	int device = cudaInvalidDeviceId;

	cudaMemRangeGetAttribute(&device, sizeof(device), cudaMemRangeAttributeLastPrefetchLocation,
				 ptr, 1);
	return device;
}

int main(void)
{
	struct cudaMemLocation host = { cudaMemLocationTypeHost, 0 };
	void *ptr;

	cudaMallocManaged(&ptr, 4096, cudaMemAttachGlobal);
	cudaMemAdvise(ptr, 4096, cudaMemAdviseSetAccessedBy, 0);
	cudaMemAdvise(ptr, 4096, cudaMemAdviseSetAccessedBy, host);
	cudaMemPrefetchAsync(ptr, 4096, 0, NULL);
	cudaDeviceSynchronize();
	printf("%d ", last_prefetch(ptr));
	cudaMemPrefetchAsync(ptr, 4096, host, 0, NULL);
	cudaDeviceSynchronize();
	printf("%d %s\n", last_prefetch(ptr), cudaGetErrorName(cudaGetLastError()));
	return 0;
}
