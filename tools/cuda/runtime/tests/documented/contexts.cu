// SPDX-License-Identifier: MIT
/* Several GPUs, resets, and the shapes of launches */
#include <sys/wait.h>
#include <thread>

#include "check.cuh"

static __device__ int calls = 10;

static __global__ void count_call(int *result)
{
	*result = ++calls;
}

/* Passes only if all blocks run at once. */
static __global__ void meet(volatile int *arrived)
{
	if (!threadIdx.x)
		atomicAdd((int *)arrived, 1);
	while (*arrived < (int)gridDim.x)
		__nanosleep(1000);
}

/* CUDA 13 returns cudaErrorInvalidValue for these, against its documentation. */
PROBE(shapes)
{
	const dim3 wrong[][2] = {
		{ 0, 1 }, { 1, 0 }, { dim3(1, 0), 1 }, { 1, 1025 }, { 1, dim3(32, 33) },
		{ 1, dim3(1, 1, 65) }, { dim3(1, 65536), 1 }, { 1U << 31, 1 },
	};
	int *result = device_array<int>(1), grid, block;
	void *args[] = { &result };

	for (auto &shape : wrong) {
		count_call<<<shape[0], shape[1]>>>(result);
		EXPECT(cudaGetLastError(), cudaErrorInvalidConfiguration);
	}
	EXPECT(fetch(result), 0);

	MUST(cudaOccupancyMaxPotentialBlockSize(&grid, &block, meet, 0, 64));
	MUST(cudaLaunchCooperativeKernel(meet, grid, block, args));
	EXPECT(fetch(result), grid);
	EXPECT(cudaLaunchCooperativeKernel(meet, grid + 1, block, args),
	       cudaErrorCooperativeLaunchTooLarge);
}

PROBE(reset)
{
	int *result = device_array<int>(1 << 20), status;
	cudaStream_t stream = new_stream();
	cudaEvent_t event = new_event();
	size_t before, after, total;

	count_call<<<1, 1, 0, cudaStreamPerThread>>>(result);
	EXPECT(fetch(result), 11);
	if (!fork())
		exit(cudaMalloc(&result, 4));
	wait(&status);
	EXPECT(WEXITSTATUS(status), cudaErrorInitializationError);

	MUST(cudaMallocAsync(&result, 4, stream));
	MUST(cudaLaunchHostFunc(stream, [](void *) { usleep(20000); }, NULL));
	MUST(cudaMemGetInfo(&before, &total));
	count_call<<<1, 1, 0, stream>>>(NULL);
	EXPECT(cudaStreamSynchronize(stream), cudaErrorIllegalAddress);
	MUST(cudaSetDevice(1));
	EXPECT(fetch(device_array<int>(1)), 0);
	MUST(cudaSetDevice(0));

	MUST(cudaDeviceReset());
	MUST(cudaMemGetInfo(&after, &total));
	EXPECT(after >= before + (4 << 20), true);
	EXPECT(cudaStreamQuery(stream), cudaErrorInvalidResourceHandle);
	EXPECT(cudaEventDestroy(event), cudaErrorInvalidResourceHandle);
	MUST(cudaMallocAsync(&result, 4, cudaStreamPerThread));
	count_call<<<1, 1, 0, cudaStreamPerThread>>>(result);
	EXPECT(fetch(result), 11);
}

/* This holds whether or not the GPUs are peers. */
PROBE(two_gpus)
{
	const size_t count = 300000;
	int *memory[2], *order = pinned_array<int>(1), can, device;
	cudaPointerAttributes attributes;
	cudaStream_t streams[2];
	cudaEvent_t event;
	Gate gate;

	for (int i = 1; i >= 0; i--) {
		MUST(cudaSetDevice(i));
		memory[i] = device_array<int>(count);
		streams[i] = new_stream();
		event = new_event();
		count_call<<<1, 1>>>(memory[i] + count - 1);
		EXPECT(fetch(memory[i] + count - 1), 11);
		MUST(cudaPointerGetAttributes(&attributes, memory[i]));
		EXPECT(attributes.device, i);
	}
	std::thread([] { MUST(cudaSetDevice(1)); }).join();
	MUST(cudaGetDevice(&device));
	EXPECT(device, 0);

	count_call<<<1, 1, 0, streams[1]>>>(order);
	EXPECT(cudaGetLastError(), cudaErrorInvalidResourceHandle);
	EXPECT(cudaEventRecord(event, streams[1]), cudaErrorInvalidResourceHandle);

	gate.close(streams[0]);
	append(order, 1, streams[0]);
	MUST(cudaEventRecord(event, streams[0]));
	MUST(cudaSetDevice(1));
	MUST(cudaStreamWaitEvent(streams[1], event));
	append(order, 2, streams[1]);
	gate.linger();
	gate.open();
	MUST(cudaDeviceSynchronize());
	EXPECT(*order, 12);

	MUST(cudaMemset(memory[0], 1, count * sizeof(int)));
	MUST(cudaMemcpyPeer(memory[1], 1, memory[0], 0, count * sizeof(int)));
	EXPECT(fetch(memory[1] + count - 1), 0x01010101);
	count_call<<<1, 1, 0, streams[1]>>>(memory[1]);
	MUST(cudaMemcpyPeerAsync(memory[0] + 1, 0, memory[1], 1, sizeof(int), streams[1]));
	EXPECT(fetch(memory[0] + 1), 12);

	MUST(cudaDeviceCanAccessPeer(&can, 1, 0));
	EXPECT(can, offers(HMMGPU_ATTR_PEERS) >> 1 & 1);
	EXPECT(cudaDeviceEnablePeerAccess(0, 0), can ? cudaSuccess : cudaErrorPeerAccessUnsupported);
	if (can) {
		EXPECT(cudaDeviceEnablePeerAccess(0, 0), cudaErrorPeerAccessAlreadyEnabled);
		count_call<<<1, 1>>>(memory[0]);
		EXPECT(fetch(memory[0]), 13);
		MUST(cudaDeviceDisablePeerAccess(0));
	}
	EXPECT(cudaDeviceDisablePeerAccess(0), cudaErrorPeerAccessNotEnabled);
	MUST(cudaFree(memory[0]));
}

/* C++ does not promise this, but Rodinia's random numbers need it. */
PROBE(host_overflow)
{
	volatile int most = INT_MAX;
	int value = most;

	EXPECT(value + 1 > value, false);
}

/* The test sets CUDA_LAUNCH_BLOCKING. */
PROBE(blocking)
{
	int *result = pinned_array<int>(1);

	count_call<<<1, 1>>>(result);
	EXPECT(*result, 11);
	count_call<<<1, 1>>>(NULL);
	EXPECT(cudaGetLastError(), cudaErrorIllegalAddress);
}

/* Prints the GPU, as the driver numbers it, that each of CUDA's devices is. */
PROBE(visible)
{
	hmmgpu_pointer_info info;
	int count;

	printf("%s", cudaGetErrorName(cudaGetDeviceCount(&count)));
	for (int i = 0; i < count; i++) {
		MUST(cudaSetDevice(i));
		EXPECT(hmmgpu_query_pointer(library(), device_array<int>(1), &info), 0);
		printf(" %d", info.location);
	}
	putchar('\n');
}
