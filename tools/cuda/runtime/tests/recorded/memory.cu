// SPDX-License-Identifier: MIT
/* Allocators, pointer queries and pools */
#include <sys/mman.h>

#include "../probe.cuh"

static __global__ void store(int *to, int value)
{
	*to = value;
}

static void describe(const char *what, const void *ptr)
{
	cudaPointerAttributes is;

	MUST(cudaPointerGetAttributes(&is, ptr));
	printf("%s: type %d", what, is.type);
	/* The rest depends on whether the GPU can use pageable memory. */
	if (is.type != cudaMemoryTypeUnregistered)
		printf(", device %d, device pointer %s, host pointer %s", is.device,
		       is.devicePointer == ptr ? "same" : is.devicePointer ? "other" : "null",
		       is.hostPointer == ptr ? "same" : is.hostPointer ? "other" : "null");
	putchar('\n');
}

PROBE(allocators)
{
	char *device = device_array<char>(1000), *pinned = pinned_array<char>(1000);
	char *plain = (char *)malloc(1000), *ptr = plain;
	cudaPitchedPtr volume;
	unsigned int flags;
	size_t pitch;

	VALUE((uintptr_t)device % 256);
	SHOW(cudaMalloc(&ptr, 0));
	VALUE(ptr == NULL);
	SHOW(cudaMalloc(&ptr, 1UL << 50));
	SHOW(cudaMalloc(&ptr, SIZE_MAX));
	ptr = plain;
	SHOW(cudaMallocHost(&ptr, 0));
	VALUE(ptr == NULL);
	SHOW(cudaHostAlloc(&ptr, 16, 0x100));
	SHOW(cudaMallocPitch(&ptr, &pitch, 513, 3));
	VALUE(pitch);
	SHOW(cudaMallocPitch(&ptr, &pitch, 0, 3));
	VALUE(ptr == NULL);
	SHOW(cudaMallocPitch(&ptr, &pitch, 1 << 20, 1UL << 50));
	SHOW(cudaMalloc3D(&volume, make_cudaExtent(10, 20, 30)));
	printf("%zu %zu %zu\n", volume.pitch, volume.xsize, volume.ysize);

	describe("device", device + 10);
	describe("pinned", pinned + 10);
	describe("plain", plain);
	describe("null", NULL);
	SHOW(cudaPointerGetAttributes(NULL, device));

	SHOW(cudaHostGetDevicePointer(&ptr, pinned + 10, 0));
	VALUE(ptr == pinned + 10);
	SHOW(cudaHostGetDevicePointer(&ptr, pinned, 1));
	SHOW(cudaHostGetDevicePointer(&ptr, device, 0));
	SHOW(cudaHostGetFlags(&flags, pinned + 10));
	VALUE(flags);
	MUST(cudaHostAlloc(&ptr, 16, cudaHostAllocPortable | cudaHostAllocWriteCombined));
	SHOW(cudaHostGetFlags(&flags, ptr));
	VALUE(flags);
	SHOW(cudaHostGetFlags(&flags, plain));

	SHOW(cudaFree(NULL));
	SHOW(cudaFree(plain));
	SHOW(cudaFree(device + 256));
	SHOW(cudaFree(pinned));
	SHOW(cudaFreeHost(NULL));
	SHOW(cudaFreeHost(plain));
	SHOW(cudaFreeHost(device));
	SHOW(cudaFree(device));
	SHOW(cudaFree(device));
	SHOW(cudaFreeHost(pinned));
	SHOW(cudaFreeHost(pinned));
	describe("freed", device);
}

PROBE(registration)
{
	char *pages = (char *)mmap(NULL, 8 * 4096, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *device = device_array<char>(4096), *pinned = pinned_array<char>(4096);
	unsigned int flags;
	int *alias;

	SHOW(cudaHostRegister(pages, 0, 0));
	SHOW(cudaHostRegister(NULL, 4096, 0));
	SHOW(cudaHostRegister(pages, 4096, 0x100));
	SHOW(cudaHostRegister(device, 4096, 0));
	SHOW(cudaHostRegister(pinned, 4096, 0));
	SHOW(cudaHostUnregister(pages));
	SHOW(cudaHostRegister(pages + 4096, 8192, cudaHostRegisterMapped));
	SHOW(cudaHostRegister(pages + 4096, 8192, 0));
	SHOW(cudaHostRegister(pages + 8192, 8192, 0));
	SHOW(cudaHostRegister(pages, 6 * 4096, 0));
	SHOW(cudaHostRegister(pages + 5 * 4096, 100, 0));
	SHOW(cudaHostRegister(pages + 5 * 4096 + 200, 100, 0));
	describe("registered", pages + 5000);
	SHOW(cudaHostGetFlags(&flags, pages + 4096));
	VALUE(flags);
	SHOW(cudaHostGetDevicePointer(&alias, pages + 8192, 0));
	store<<<1, 1>>>(alias, 42);
	SHOW(cudaDeviceSynchronize());
	VALUE(*(int *)(pages + 8192));
	SHOW(cudaFreeHost(pages + 4096));
	SHOW(cudaHostUnregister(pinned));
	SHOW(cudaHostUnregister(pages + 8192));
	SHOW(cudaHostUnregister(pages + 4096));
	SHOW(cudaHostUnregister(pages + 4096));
	describe("unregistered", pages + 5000);
}

static uint64_t figure(cudaMemPool_t pool, cudaMemPoolAttr attribute)
{
	uint64_t value = 0;

	MUST(cudaMemPoolGetAttribute(pool, attribute, &value));
	return value;
}

PROBE(pools)
{
	cudaMemLocation here = { cudaMemLocationTypeDevice, 0 };
	cudaMemAccessDesc none = { here, cudaMemAccessFlagsProtNone };
	uint64_t everything = UINT64_MAX, zero = 0, one = 1;
	cudaMemPool_t standard, pool, current;
	cudaStream_t stream = new_stream();
	cudaMemPoolProps properties = {};
	cudaMemAccessFlags access;
	int *first, *second;
	Gate gate;

	SHOW(cudaDeviceGetDefaultMemPool(&standard, 99));
	SHOW(cudaDeviceGetDefaultMemPool(&standard, 0));
	VALUE(figure(standard, cudaMemPoolAttrReleaseThreshold));
	VALUE(figure(standard, cudaMemPoolReuseAllowOpportunistic));
	SHOW(cudaMemPoolDestroy(standard));
	SHOW(cudaMallocAsync(&first, 0, stream));
	VALUE(first == NULL);
	SHOW(cudaMallocAsync(&first, 1UL << 50, stream));
	SHOW(cudaFreeAsync(NULL, stream));
	SHOW(cudaFreeAsync(&zero, stream));

	SHOW(cudaMallocAsync(&first, 1 << 20, stream));
	describe("from a pool", first);
	VALUE(figure(standard, cudaMemPoolAttrUsedMemCurrent));
	gate.close(stream);
	store<<<1, 1, 0, stream>>>(first, 1);
	SHOW(cudaFreeAsync(first, stream));
	SHOW(cudaMallocAsync(&second, 1 << 20, stream));
	VALUE(first == second);
	store<<<1, 1, 0, stream>>>(second, 2);
	gate.open();
	VALUE(fetch(second));
	SHOW(cudaFreeAsync(second, stream));
	SHOW(cudaStreamSynchronize(stream));
	VALUE(figure(standard, cudaMemPoolAttrUsedMemCurrent));
	VALUE(figure(standard, cudaMemPoolAttrUsedMemHigh));
	VALUE(figure(standard, cudaMemPoolAttrReservedMemCurrent));
	SHOW(cudaMemPoolSetAttribute(standard, cudaMemPoolAttrUsedMemHigh, &one));
	SHOW(cudaMemPoolSetAttribute(standard, cudaMemPoolAttrUsedMemHigh, &zero));
	VALUE(figure(standard, cudaMemPoolAttrUsedMemHigh));
	SHOW(cudaMemPoolSetAttribute(standard, cudaMemPoolAttrUsedMemCurrent, &zero));
	SHOW(cudaFreeAsync(device_array<int>(1), stream));

	SHOW(cudaMemPoolCreate(&pool, &properties));
	properties.allocType = cudaMemAllocationTypePinned;
	properties.location = here;
	SHOW(cudaMemPoolCreate(&pool, &properties));
	SHOW(cudaMemPoolGetAccess(&access, pool, &here));
	VALUE(access);
	SHOW(cudaMemPoolSetAccess(pool, &none, 1));
	SHOW(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &everything));
	SHOW(cudaMallocFromPoolAsync(&first, 4 << 20, pool, stream));
	SHOW(cudaFreeAsync(first, stream));
	SHOW(cudaStreamSynchronize(stream));
	VALUE(figure(pool, cudaMemPoolAttrReservedMemCurrent) >= 4 << 20);
	SHOW(cudaMemPoolTrimTo(pool, 0));
	VALUE(figure(pool, cudaMemPoolAttrReservedMemCurrent));

	SHOW(cudaDeviceSetMemPool(0, pool));
	SHOW(cudaMallocAsync(&first, 4096, stream));
	VALUE(figure(pool, cudaMemPoolAttrUsedMemCurrent));
	SHOW(cudaMemPoolDestroy(pool));
	SHOW(cudaDeviceGetMemPool(&current, 0));
	VALUE(current == standard);
	store<<<1, 1, 0, stream>>>(first, 3);
	VALUE(fetch(first));
	SHOW(cudaFree(first));
	SHOW(cudaDeviceSynchronize());
}
