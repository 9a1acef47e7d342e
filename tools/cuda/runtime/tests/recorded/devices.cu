// SPDX-License-Identifier: MIT
/* Error codes, devices and launches */
#include <cuda_profiler_api.h>
#include <thread>

#include "../probe.cuh"

PROBE(errors)
{
	static const int codes[] = { 0, 1, 2, 3, 4, 9, 12, 13, 21, 35, 46, 52, 98, 100, 101, 200, 209,
				     214, 215, 217, 304, 400, 500, 600, 700, 701, 704, 705, 710, 712,
				     713, 714, 715, 716, 718, 719, 720, 800, 801, 999, 998 };

	for (int code : codes)
		printf("%d %s: %s\n", code, cudaGetErrorName((cudaError_t)code),
		       cudaGetErrorString((cudaError_t)code));

	VALUE(cudaSetDevice(99));
	VALUE(cudaDeviceSynchronize());
	std::thread([] { VALUE(cudaGetLastError()); }).join();
	VALUE(cudaPeekAtLastError());
	VALUE(cudaMalloc(NULL, 1));
	VALUE(cudaGetLastError());
	VALUE(cudaGetLastError());
}

PROBE(devices)
{
	int value = -1, least, greatest;
	cudaFuncCache cache;
	cudaDeviceProp prop;
	unsigned int flags;
	size_t size, total;
	char bus[32];

	SHOW(cudaGetDeviceCount(NULL));
	SHOW(cudaGetDevice(&value));
	VALUE(value);
	SHOW(cudaGetDevice(NULL));
	SHOW(cudaSetDevice(-1));
	SHOW(cudaGetDeviceProperties(&prop, 99));
	SHOW(cudaGetDeviceProperties(NULL, 0));
	SHOW(cudaGetDeviceProperties(&prop, 0));
	printf("%d %d, %d %d %d, %d %d %d, %zu %zu %zu, %d %d %d %d\n", prop.warpSize,
	       prop.maxThreadsPerBlock, prop.maxThreadsDim[0], prop.maxThreadsDim[1],
	       prop.maxThreadsDim[2], prop.maxGridSize[0], prop.maxGridSize[1], prop.maxGridSize[2],
	       prop.sharedMemPerBlock, prop.totalConstMem, prop.memPitch, prop.unifiedAddressing,
	       prop.canMapHostMemory, prop.concurrentKernels, prop.memoryPoolsSupported);
	SHOW(cudaDeviceGetAttribute(&value, cudaDevAttrMultiProcessorCount, 0));
	VALUE(value == prop.multiProcessorCount);
	SHOW(cudaDeviceGetAttribute(&value, cudaDevAttrMaxGridDimY, 0));
	VALUE(value);
	SHOW(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 99));
	SHOW(cudaDeviceGetAttribute(&value, (cudaDeviceAttr)0, 0));
	SHOW(cudaDeviceGetAttribute(&value, (cudaDeviceAttr)255, 0));
	SHOW(cudaChooseDevice(&value, &prop));
	VALUE(value);
	SHOW(cudaDeviceGetPCIBusId(bus, sizeof(bus), 0));
	SHOW(cudaDeviceGetByPCIBusId(&value, bus));
	VALUE(value);
	SHOW(cudaDeviceGetByPCIBusId(&value, "7777:77:17.0"));
	SHOW(cudaDeviceGetByPCIBusId(&value, "junk"));
	SHOW(cudaMemGetInfo(&size, &total));
	VALUE(total == prop.totalGlobalMem && size <= total);

	SHOW(cudaGetDeviceFlags(&flags));
	VALUE(flags);
	SHOW(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
	SHOW(cudaGetDeviceFlags(&flags));
	VALUE(flags);
	SHOW(cudaSetDeviceFlags(cudaDeviceScheduleSpin | cudaDeviceScheduleYield));
	SHOW(cudaSetDeviceFlags(0x1000));
	SHOW(cudaDeviceSetCacheConfig(cudaFuncCachePreferL1));
	SHOW(cudaDeviceGetCacheConfig(&cache));
	VALUE(cache);
	SHOW(cudaDeviceGetStreamPriorityRange(&least, &greatest));
	VALUE(least == 0 && greatest <= least);

	SHOW(cudaDeviceGetLimit(&size, cudaLimitStackSize));
	VALUE(size);
	SHOW(cudaDeviceGetLimit(&size, cudaLimitMallocHeapSize));
	VALUE(size);
	SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
	SHOW(cudaDeviceGetLimit(&size, cudaLimitStackSize));
	VALUE(size);
	SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 1 << 30));
	SHOW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
	SHOW(cudaDeviceGetLimit(&size, cudaLimitMallocHeapSize));
	VALUE(size);
	SHOW(cudaDeviceGetLimit(&size, (cudaLimit)99));

	SHOW(cudaDeviceCanAccessPeer(&value, 0, 0));
	VALUE(value);
	SHOW(cudaDeviceCanAccessPeer(&value, 0, 99));
	SHOW(cudaDeviceEnablePeerAccess(0, 0));
	SHOW(cudaDeviceEnablePeerAccess(99, 0));
	SHOW(cudaDeviceDisablePeerAccess(0));
	SHOW(cudaDeviceGetP2PAttribute(&value, cudaDevP2PAttrAccessSupported, 0, 0));
	SHOW(cudaProfilerStart());
	SHOW(cudaProfilerStop());
}

struct Mixed {
	char small;
	double wide;
	short parts[3];
};

static __global__ void nothing()
{
}

static __global__ void __launch_bounds__(128) bounded()
{
}

static __global__ void add_up(char a, Mixed b, float4 c, bool d, double *sum)
{
	*sum = a + b.small + b.wide + b.parts[2] + c.w + d;
}

static __global__ void count_threads(int *count)
{
	atomicAdd(count, 1);
}

static __global__ void use_shared(int last, int *result)
{
	__shared__ volatile int fixed[256];
	extern __shared__ volatile int dynamic[];

	fixed[last % 256] = 5;
	dynamic[last] = 7;
	*result = fixed[last % 256] * dynamic[last];
}

PROBE(launches)
{
	int *result = device_array<int>(1), blocks, threads;
	double *sum = device_array<double>(1);
	void *args[] = { &result };
	cudaLaunchConfig_t config = {};
	cudaFuncAttributes attributes;
	const char *name;
	size_t shared;

	LAUNCH(nothing<<<1, 1, 48 << 10>>>());
	LAUNCH(nothing<<<1, 1, (48 << 10) + 1>>>());
	LAUNCH(bounded<<<1, 128>>>());
	LAUNCH(bounded<<<1, 129>>>());
	SHOW(cudaLaunchKernel((const void *)puts, 1, 1, args));
	SHOW(cudaLaunchKernel((const void *)NULL, 1, 1, args));
	SHOW(cudaDeviceSynchronize());

	add_up<<<1, 1>>>(1, { 20, 300, { 0, 0, 4000 } }, make_float4(0, 0, 0, 50000), true, sum);
	VALUE(fetch(sum));
	SHOW(cudaLaunchKernel(count_threads, dim3(2, 3, 4), dim3(5, 6, 7), args));
	VALUE(fetch(result));
	config.gridDim = 3;
	config.blockDim = 20;
	SHOW(cudaLaunchKernelEx(&config, count_threads, result));
	VALUE(fetch(result));
	SHOW(cudaFuncGetName(&name, count_threads));
	VALUE(!!strstr(name, "count_threads"));

	SHOW(cudaFuncGetAttributes(&attributes, bounded));
	VALUE(attributes.maxThreadsPerBlock);
	SHOW(cudaFuncGetAttributes(&attributes, use_shared));
	VALUE(attributes.sharedSizeBytes);
	VALUE(attributes.maxDynamicSharedSizeBytes);
	VALUE(attributes.preferredShmemCarveout);
	SHOW(cudaFuncGetAttributes(&attributes, (const void *)puts));
	LAUNCH(use_shared<<<1, 1, 64 << 10>>>((16 << 10) - 1, result));
	SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, use_shared, 32, 64 << 10));
	VALUE(blocks);
	SHOW(cudaFuncSetAttribute(use_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));
	SHOW(cudaFuncSetAttribute(use_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 64 << 10));
	LAUNCH(use_shared<<<1, 1, 64 << 10>>>((16 << 10) - 1, result));
	VALUE(fetch(result));
	SHOW(cudaFuncSetAttribute(use_shared, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
	SHOW(cudaFuncSetCacheConfig(use_shared, cudaFuncCachePreferShared));

	for (int size : { 32, 100, 256, 1024, 2048 }) {
		SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, nothing, size, 0));
		printf("%d blocks of %d\n", blocks, size);
	}
	SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, nothing, 0, 0));
	SHOW(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, nothing));
	VALUE(threads);
	SHOW(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, nothing, 0, 300));
	VALUE(threads);
	SHOW(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, bounded));
	VALUE(threads);
	SHOW(cudaOccupancyAvailableDynamicSMemPerBlock(&shared, nothing, 8, 128));
	VALUE(shared >= 8 << 10);
}
