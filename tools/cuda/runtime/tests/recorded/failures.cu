// SPDX-License-Identifier: MIT
/* Sticky errors */
#include <cassert>
#include <thread>

#include "../probe.cuh"

static __global__ void store_through(int *pointer)
{
	*pointer = 1; /* the bad access */
}

static __global__ void insist(int value)
{
	assert(value == 1);
}

static __global__ void trap()
{
	__trap();
}

static __global__ void add_through(int *pointer)
{
	atomicAdd(pointer, 1);
}

static void set_flag(void *flag)
{
	*(int *)flag = 1;
}

static void keep_status(cudaStream_t, cudaError_t status, void *kept)
{
	*(volatile int *)kept = status;
}

PROBE(bad_access)
{
	cudaStream_t stream = new_stream(), other = new_stream(), refused;
	int *after = pinned_array<int>(1), *device = device_array<int>(1), value;
	static volatile int called, status;
	cudaEvent_t event = new_event();
	cudaDeviceProp properties;
	Gate gate, never;
	void *ptr;

	never.close(other);
	gate.close(stream);
	LAUNCH(store_through<<<1, 1, 0, stream>>>((int *)0x120));
	append(after, 1, stream);
	MUST(cudaLaunchHostFunc(stream, set_flag, (void *)&called));
	MUST(cudaStreamAddCallback(stream, keep_status, (void *)&status, 0));
	MUST(cudaEventRecord(event, stream));
	gate.open();
	SHOW(cudaEventSynchronize(event));
	SHOW(cudaStreamSynchronize(other));
	for (int i = 0; i < 500 && !status; i++)
		usleep(10000);
	VALUE(*after);
	VALUE(called);
	VALUE(status);

	VALUE(cudaGetLastError());
	VALUE(cudaPeekAtLastError());
	std::thread([] { VALUE(cudaGetLastError()), VALUE(cudaDeviceSynchronize()); }).join();
	SHOW(cudaDeviceSynchronize());
	SHOW(cudaStreamQuery(stream));
	SHOW(cudaEventQuery(event));
	SHOW(cudaMalloc(&ptr, 1));
	SHOW(cudaMemcpy(&value, device, sizeof(value), cudaMemcpyDeviceToHost));
	SHOW(cudaStreamCreate(&refused));
	LAUNCH(insist<<<1, 1>>>(1));
	SHOW(cudaFree(device));
	SHOW(cudaFreeHost(after));
	SHOW(cudaEventDestroy(event));
	SHOW(cudaStreamDestroy(stream));
	SHOW(cudaGetDeviceCount(&value));
	SHOW(cudaGetDevice(&value));
	SHOW(cudaSetDevice(0));
	SHOW(cudaGetDeviceProperties(&properties, 0));
}

PROBE(assertion)
{
	LAUNCH(insist<<<1, 1>>>(1));
	SHOW(cudaDeviceSynchronize());
	insist<<<1, 1>>>(2);
	SHOW(cudaDeviceSynchronize());
	SHOW(cudaDeviceSynchronize());
}

PROBE(trap)
{
	int *device = device_array<int>(1), value;

	trap<<<1, 1>>>();
	SHOW(cudaMemcpy(&value, device, sizeof(value), cudaMemcpyDeviceToHost));
}

PROBE(misaligned)
{
	char *device = device_array<char>(8);

	add_through<<<1, 1>>>((int *)(device + 1));
	SHOW(cudaFree(device));
}
