// SPDX-License-Identifier: MIT
/* What a device says of itself. What it lacks, such as textures and caches, reads as 0. */
#include <stdio.h>
#include <string.h>
#include <xf86drm.h>

#include "hmmgpu_launch.h"
#include "internal.h"

#define REGISTER_FILE	65536
/* In kHz. clock64() counts nanoseconds. */
#define CLOCK_RATE	1000000

static const cudaDeviceProp common = {
	.name = "hmmgpu simulated GPU",
	.uuid = { "hmmgpu" },
	.major = CUDART_ARCH / 10,
	.minor = CUDART_ARCH % 10,
	.multiProcessorCount = CUDART_MULTIPROCESSORS,
	.maxThreadsPerMultiProcessor = CUDART_SM_THREADS,
	.maxBlocksPerMultiProcessor = CUDART_SM_BLOCKS,
	.warpSize = CUDART_WARP,
	.maxThreadsPerBlock = HMMGPU_MAX_BLOCK_THREADS,
	.maxThreadsDim = { HMMGPU_MAX_BLOCK_THREADS, HMMGPU_MAX_BLOCK_THREADS, CUDART_MAX_BLOCK_Z },
	.maxGridSize = { HMMGPU_MAX_GRID_X, HMMGPU_MAX_GRID_YZ, HMMGPU_MAX_GRID_YZ },
	.sharedMemPerBlock = CUDART_DEFAULT_SHARED,
	.sharedMemPerBlockOptin = HMMGPU_MAX_SHARED_SIZE,
	.sharedMemPerMultiprocessor = HMMGPU_MAX_SHARED_SIZE,
	.regsPerBlock = REGISTER_FILE,
	.regsPerMultiprocessor = REGISTER_FILE,
	.totalConstMem = 64 << 10,
	.memPitch = INT_MAX,
	.textureAlignment = CUDART_PITCH_ALIGN,
	.texturePitchAlignment = 32,
	.clockRate = CLOCK_RATE,
	/* These two are nominal. Programs divide by them. */
	.memoryClockRate = CLOCK_RATE,
	.memoryBusWidth = 256,
	.singleToDoublePrecisionPerfRatio = 1,
	.deviceOverlap = 1,
	.asyncEngineCount = 2,
	.concurrentKernels = 1,
	.computePreemptionSupported = 1,
	.cooperativeLaunch = 1,
	.unifiedAddressing = 1,
	.managedMemory = 1,
	.canMapHostMemory = 1,
	.canUseHostPointerForRegisteredMem = 1,
	.hostRegisterSupported = 1,
	.hostRegisterReadOnlySupported = 1,
	.memoryPoolsSupported = 1,
	.deviceNumaId = -1,
	.hostNumaId = -1,
};

#define MEMBER(attribute, member) \
	[cudaDevAttr##attribute] = { offsetof(cudaDeviceProp, member), sizeof(common.member) }

/* The attributes that are not 0 */
static const struct {
	size_t offset, size;
} members[] = {
	MEMBER(MaxThreadsPerBlock, maxThreadsPerBlock),
	MEMBER(MaxBlockDimX, maxThreadsDim[0]),
	MEMBER(MaxBlockDimY, maxThreadsDim[1]),
	MEMBER(MaxBlockDimZ, maxThreadsDim[2]),
	MEMBER(MaxGridDimX, maxGridSize[0]),
	MEMBER(MaxGridDimY, maxGridSize[1]),
	MEMBER(MaxGridDimZ, maxGridSize[2]),
	MEMBER(MaxSharedMemoryPerBlock, sharedMemPerBlock),
	MEMBER(TotalConstantMemory, totalConstMem),
	MEMBER(WarpSize, warpSize),
	MEMBER(MaxPitch, memPitch),
	MEMBER(MaxRegistersPerBlock, regsPerBlock),
	MEMBER(ClockRate, clockRate),
	MEMBER(TextureAlignment, textureAlignment),
	MEMBER(GpuOverlap, deviceOverlap),
	MEMBER(MultiProcessorCount, multiProcessorCount),
	MEMBER(CanMapHostMemory, canMapHostMemory),
	MEMBER(ConcurrentKernels, concurrentKernels),
	MEMBER(PciBusId, pciBusID),
	MEMBER(PciDeviceId, pciDeviceID),
	MEMBER(PciDomainId, pciDomainID),
	MEMBER(MemoryClockRate, memoryClockRate),
	MEMBER(GlobalMemoryBusWidth, memoryBusWidth),
	MEMBER(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor),
	MEMBER(AsyncEngineCount, asyncEngineCount),
	MEMBER(UnifiedAddressing, unifiedAddressing),
	MEMBER(TexturePitchAlignment, texturePitchAlignment),
	MEMBER(ComputeCapabilityMajor, major),
	MEMBER(ComputeCapabilityMinor, minor),
	MEMBER(MaxSharedMemoryPerMultiprocessor, sharedMemPerMultiprocessor),
	MEMBER(MaxRegistersPerMultiprocessor, regsPerMultiprocessor),
	MEMBER(ManagedMemory, managedMemory),
	MEMBER(MultiGpuBoardGroupID, multiGpuBoardGroupID),
	MEMBER(HostNativeAtomicSupported, hostNativeAtomicSupported),
	MEMBER(SingleToDoublePrecisionPerfRatio, singleToDoublePrecisionPerfRatio),
	MEMBER(PageableMemoryAccess, pageableMemoryAccess),
	MEMBER(ConcurrentManagedAccess, concurrentManagedAccess),
	MEMBER(ComputePreemptionSupported, computePreemptionSupported),
	MEMBER(CanUseHostPointerForRegisteredMem, canUseHostPointerForRegisteredMem),
	MEMBER(CooperativeLaunch, cooperativeLaunch),
	MEMBER(MaxSharedMemoryPerBlockOptin, sharedMemPerBlockOptin),
	MEMBER(HostRegisterSupported, hostRegisterSupported),
	MEMBER(PageableMemoryAccessUsesHostPageTables, pageableMemoryAccessUsesHostPageTables),
	MEMBER(DirectManagedMemAccessFromHost, directManagedMemAccessFromHost),
	MEMBER(MaxBlocksPerMultiprocessor, maxBlocksPerMultiProcessor),
	MEMBER(HostRegisterReadOnlySupported, hostRegisterReadOnlySupported),
	MEMBER(MemoryPoolsSupported, memoryPoolsSupported),
	MEMBER(HostMemoryPoolsSupported, memoryPoolsSupported),
	MEMBER(NumaId, deviceNumaId),
	MEMBER(HostNumaId, hostNumaId),
};

static uint64_t ask(const struct context *context, enum hmmgpu_attribute which)
{
	uint64_t value = 0;

	hmmgpu_get_attribute(context->gpu, which, &value);
	return value;
}

static void describe(const struct context *context, cudaDeviceProp *properties)
{
	drmDevicePtr device = NULL;

	*properties = common;
	properties->uuid.bytes[sizeof(properties->uuid.bytes) - 1] = context->index;
	properties->multiGpuBoardGroupID = context->index;
	properties->totalGlobalMem = ask(context, HMMGPU_ATTR_VRAM_TOTAL);
	properties->pageableMemoryAccess = ask(context, HMMGPU_ATTR_PAGEABLE_MEMORY_ACCESS);
	properties->concurrentManagedAccess = ask(context, HMMGPU_ATTR_CONCURRENT_MANAGED_ACCESS);
	properties->hostNativeAtomicSupported = ask(context, HMMGPU_ATTR_HOST_NATIVE_ATOMICS);
	properties->pageableMemoryAccessUsesHostPageTables =
		ask(context, HMMGPU_ATTR_USES_HOST_PAGE_TABLES);
	properties->directManagedMemAccessFromHost =
		ask(context, HMMGPU_ATTR_DIRECT_MANAGED_ACCESS_FROM_HOST);

	if (!drmGetDevice2(hmmgpu_fd(context->gpu), 0, &device) && device->bustype == DRM_BUS_PCI) {
		properties->pciDomainID = device->businfo.pci->domain;
		properties->pciBusID = device->businfo.pci->bus;
		properties->pciDeviceID = device->businfo.pci->dev;
	}
	drmFreeDevice(&device);
}

/* Libraries ask before every launch, so the answers are kept. */
static cudaError_t find(int ordinal, const void *answer, const cudaDeviceProp **properties)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static cudaDeviceProp known[HMMGPU_MAX_GPUS];
	struct context *context;
	cudaError_t err = answer ? cudart_context(ordinal, &context) : cudaErrorInvalidValue;

	if (err)
		return err;
	pthread_mutex_lock(&lock);
	if (!known[ordinal].major)
		describe(context, &known[ordinal]);
	pthread_mutex_unlock(&lock);
	*properties = &known[ordinal];
	return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device)
{
	const cudaDeviceProp *found;
	cudaError_t err = find(device, properties, &found);

	if (!err)
		*properties = *found;
	return cudart_result(err);
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device)
{
	const cudaDeviceProp *found;
	cudaError_t err = find(device, value, &found);
	const void *member;

	if (err || !attribute || attribute >= ARRAY_SIZE(members))
		return cudart_result(err ?: cudaErrorInvalidValue);
	member = (const char *)found + members[attribute].offset;
	if (members[attribute].size == sizeof(size_t))
		*value = *(const size_t *)member;
	else
		*value = members[attribute].size ? *(const int *)member : 0;
	return cudaSuccess;
}

/* The GPUs differ only in their memory, so this takes the first that has enough, or the largest. */
cudaError_t cudaChooseDevice(int *device, const struct cudaDeviceProp *wanted)
{
	const cudaDeviceProp *best, *other;
	cudaError_t err = wanted ? find(0, device, &best) : cudaErrorInvalidValue;

	if (err)
		return cudart_result(err);
	*device = 0;
	for (int i = 1; best->totalGlobalMem < wanted->totalGlobalMem && !find(i, device, &other);
	     i++) {
		if (other->totalGlobalMem > best->totalGlobalMem) {
			best = other;
			*device = i;
		}
	}
	return cudaSuccess;
}

cudaError_t cudaDeviceGetPCIBusId(char *text, int size, int device)
{
	const cudaDeviceProp *found;
	cudaError_t err = find(device, text, &found);

	if (!err && (size <= 0 || snprintf(text, size, "%04X:%02X:%02X.0", found->pciDomainID,
					   found->pciBusID, found->pciDeviceID) >= size))
		err = cudaErrorInvalidValue;
	return cudart_result(err);
}

cudaError_t cudaDeviceGetByPCIBusId(int *device, const char *text)
{
	unsigned int domain, bus, slot;
	const cudaDeviceProp *found;
	cudaError_t err;

	if (!text)
		return cudart_result(cudaErrorInvalidValue);
	if (sscanf(text, "%x:%x:%x", &domain, &bus, &slot) != 3) {
		domain = 0;
		if (sscanf(text, "%x:%x", &bus, &slot) != 2)
			return cudart_result(cudaErrorInvalidValue);
	}
	for (int i = 0; !(err = find(i, device, &found)); i++) {
		if (found->pciDomainID == (int)domain && found->pciBusID == (int)bus &&
		    found->pciDeviceID == (int)slot) {
			*device = i;
			break;
		}
	}
	return cudart_result(err);
}
