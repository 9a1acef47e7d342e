// SPDX-License-Identifier: MIT
/* Managed and pageable memory, with advice and prefetch in both their signatures */
#include <sys/mman.h>

#include "check.cuh"

static const size_t SIZE = 64 << 10, COUNT = SIZE / sizeof(int);
static const cudaMemLocation GPU = { cudaMemLocationTypeDevice, 0 };
static const cudaMemLocation HOST = { cudaMemLocationTypeHost, 0 };

__managed__ int total = 5;

static __global__ void increment(int *values)
{
	values[blockIdx.x * blockDim.x + threadIdx.x]++;
	if (!threadIdx.x)
		atomicAdd(&total, 1);
}

static int ask(cudaMemRangeAttribute attribute, const void *ptr, size_t size = SIZE)
{
	int value;

	MUST(cudaMemRangeGetAttribute(&value, sizeof(value), attribute, ptr, size));
	return value;
}

static void give_advice(int *values)
{
	const cudaMemLocation node = { cudaMemLocationTypeHostNuma, 0 };
	int by[3];

	EXPECT(ask(cudaMemRangeAttributePreferredLocation, values), cudaInvalidDeviceId);
	MUST(cudaMemAdvise(values, SIZE / 2, cudaMemAdviseSetReadMostly, 7));
	EXPECT(ask(cudaMemRangeAttributeReadMostly, values), 0);
	EXPECT(ask(cudaMemRangeAttributeReadMostly, values, SIZE / 2), 1);
	MUST(cudaMemAdvise(values, SIZE, cudaMemAdviseUnsetReadMostly, GPU));
	EXPECT(ask(cudaMemRangeAttributeReadMostly, values, SIZE / 2), 0);

	MUST(cudaMemAdvise(values, SIZE, cudaMemAdviseSetPreferredLocation, 1));
	EXPECT(ask(cudaMemRangeAttributePreferredLocation, values), 1);
	MUST(cudaMemAdvise(values, SIZE, cudaMemAdviseSetPreferredLocation, node));
	EXPECT(ask(cudaMemRangeAttributePreferredLocation, values), cudaCpuDeviceId);
	EXPECT(ask(cudaMemRangeAttributePreferredLocationType, values), node.type);
	EXPECT(ask(cudaMemRangeAttributePreferredLocationId, values), 0);
	MUST(cudaMemAdvise(values, SIZE, cudaMemAdviseSetAccessedBy, cudaCpuDeviceId));
	MUST(cudaMemAdvise(values, SIZE, cudaMemAdviseSetAccessedBy, GPU));
	MUST(cudaMemRangeGetAttribute(by, sizeof(by), cudaMemRangeAttributeAccessedBy, values, SIZE));
	EXPECT(by[0] == 0 && by[1] == cudaCpuDeviceId && by[2] == cudaInvalidDeviceId, true);

	EXPECT(cudaMemAdvise(values, 0, cudaMemAdviseSetReadMostly, 0), cudaErrorInvalidValue);
	EXPECT(cudaMemAdvise(values, SIZE, cudaMemAdviseSetAccessedBy, 7), cudaErrorInvalidValue);
	EXPECT(cudaMemAdvise(values, SIZE, cudaMemAdviseSetAccessedBy, node), cudaErrorInvalidValue);
	EXPECT(cudaMemRangeGetAttribute(by, 8, cudaMemRangeAttributeReadMostly, values, SIZE),
	       cudaErrorInvalidValue);
}

static void move_around(int *values)
{
	cudaStream_t stream = new_stream();
	void *halves[] = { values, values + COUNT / 2 };
	size_t sizes[] = { SIZE / 2, SIZE / 2 }, firsts[] = { 0, 1 };
	cudaMemLocation places[] = { HOST, GPU };
	Gate gate;

	memset(values, 0, SIZE);
	gate.close(stream);
	MUST(cudaMemPrefetchAsync(values, SIZE, 0, stream));
	EXPECT(residence(values, SIZE), HMMGPU_HOST);
	gate.open();
	MUST(cudaStreamSynchronize(stream));
	EXPECT(residence(values, SIZE), destination(0));
	EXPECT(ask(cudaMemRangeAttributeLastPrefetchLocation, values), 0);

	increment<<<COUNT / 256, 256>>>(values);
	MUST(cudaMemPrefetchAsync(values, SIZE, HOST, 0));
	MUST(cudaDeviceSynchronize());
	EXPECT(residence(values, SIZE), HMMGPU_HOST);
	EXPECT(ask(cudaMemRangeAttributeLastPrefetchLocationType, values), HOST.type);
	EXPECT(values[0] + values[COUNT - 1], 2);

	MUST(cudaMemPrefetchBatchAsync(halves, sizes, 2, places, firsts, 2, 0, stream));
	MUST(cudaStreamSynchronize(stream));
	EXPECT(residence(halves[0], SIZE / 2), HMMGPU_HOST);
	EXPECT(residence(halves[1], SIZE / 2), destination(0));
	MUST(cudaMemDiscardAndPrefetchBatchAsync(halves, sizes, 2, GPU, 0, stream));
	MUST(cudaStreamSynchronize(stream));
	EXPECT(residence(values, SIZE), destination(0));

	EXPECT(cudaMemPrefetchAsync(values, 0, 0), cudaErrorInvalidValue);
	EXPECT(cudaMemPrefetchAsync(values, SIZE, 7), cudaErrorInvalidDevice);
	EXPECT(cudaMemPrefetchAsync(values, SIZE, GPU, 1), cudaErrorInvalidValue);
}

PROBE(managed)
{
	cudaPointerAttributes attributes;
	int *values, copy;

	EXPECT(total, 5);
	EXPECT(cudaMallocManaged(&values, SIZE, cudaMemAttachSingle), cudaErrorInvalidValue);
	MUST(cudaMallocManaged(&values, SIZE));
	MUST(cudaPointerGetAttributes(&attributes, values + 1));
	EXPECT(attributes.type, cudaMemoryTypeManaged);
	EXPECT(attributes.hostPointer == values + 1 && attributes.devicePointer == values + 1, true);
	move_around(values);
	give_advice(values);

	EXPECT(total, 5 + COUNT / 256);
	MUST(cudaMemcpyFromSymbol(&copy, total, sizeof(copy)));
	EXPECT(copy, total);
	MUST(cudaPointerGetAttributes(&attributes, &total));
	EXPECT(attributes.type, cudaMemoryTypeManaged);

	MUST(cudaMemset(values, 1, SIZE));
	EXPECT(values[COUNT - 1], 0x01010101);
	MUST(cudaStreamAttachMemAsync(new_stream(), values));
	EXPECT(cudaStreamAttachMemAsync(0, values), cudaErrorInvalidValue);
	EXPECT(cudaMemPrefetchAsync(device_array<int>(1), 4, 0), cudaErrorInvalidValue);
	EXPECT(cudaFreeHost(values), cudaErrorInvalidValue);
	MUST(cudaFree(values));
}

PROBE(pageable)
{
	int *values = (int *)aligned_alloc(4096, SIZE), *device = device_array<int>(COUNT);
	std::vector<int> source(COUNT, 3);
	void *dsts[] = { device, values };
	const void *srcs[] = { source.data(), device };
	size_t sizes[] = { SIZE, 4 }, first = 0;
	cudaMemcpyAttributes in_turn = {};

	/* A copy leaves pageable memory where it is. */
	MUST(cudaMemcpy(device, source.data(), SIZE, cudaMemcpyHostToDevice));
	MUST(cudaMemcpy(values, device, SIZE, cudaMemcpyDeviceToHost));
	EXPECT(residence(source.data(), SIZE), HMMGPU_HOST);
	EXPECT(residence(values, SIZE), HMMGPU_HOST);
	EXPECT(values[COUNT - 1], 3);
	source[0] = 4;
	in_turn.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
	MUST(cudaMemcpyBatchAsync(dsts, srcs, sizes, 2, &in_turn, &first, 1, cudaStreamPerThread));
	MUST(cudaDeviceSynchronize());
	EXPECT(values[0], 4);

	move_around(values);
	give_advice(values);
}

static __global__ void overrun(int *values, size_t count)
{
	values[count + 1000] = values[-1000] + 1;
	values[0] = *(volatile int *)&values[count + 1000];
}

static bool is_mapped(const void *page)
{
	return !msync((void *)page, 4096, MS_ASYNC);
}

/* CUDA does not promise this, but programs that run on real GPUs rely on it. */
PROBE(margins)
{
	const size_t count = (2 << 20) / sizeof(int) + COUNT;
	int *arrays[2], value = 0;

	/* These start at multiples of 2 MiB, so all but the first are sure of room on both sides. */
	device_array<int>(count);
	MUST(cudaMallocManaged(&arrays[0], count * sizeof(int)));
	MUST(cudaMalloc(&arrays[1], count * sizeof(int)));
	for (int *values : arrays) {
		overrun<<<1, 1>>>(values, count);
		EXPECT(fetch(values), 1);
		EXPECT(cudaMemcpy(values - 1, &value, sizeof(value), cudaMemcpyDefault),
		       cudaErrorInvalidValue);
	}
	MUST(cudaFree(arrays[1]));
	EXPECT(is_mapped(arrays[1] - 1024) || is_mapped(arrays[1] + count), false);
}

PROBE(managed_pools)
{
	cudaMemLocation gpu = GPU, host = HOST;
	cudaMemPoolProps limited = {};
	cudaPointerAttributes attributes;
	cudaMemPool_t pool;
	int *values;

	MUST(cudaMemGetDefaultMemPool(&pool, &gpu, cudaMemAllocationTypeManaged));
	MUST(cudaMallocAsync(&values, SIZE, pool, 0));
	MUST(cudaMemsetAsync(values, 2, SIZE));
	MUST(cudaStreamSynchronize(0));
	EXPECT(ask(cudaMemRangeAttributePreferredLocation, values), 0);
	EXPECT(values[COUNT - 1], 0x02020202);

	MUST(cudaMemGetMemPool(&pool, &host, cudaMemAllocationTypePinned));
	MUST(cudaMallocAsync(&values, SIZE, pool, 0));
	MUST(cudaPointerGetAttributes(&attributes, values));
	EXPECT(attributes.type, cudaMemoryTypeHost);
	MUST(cudaFreeAsync(values, 0));

	limited.allocType = cudaMemAllocationTypePinned;
	limited.location = GPU;
	limited.maxSize = 2 << 20;
	MUST(cudaMemPoolCreate(&pool, &limited));
	MUST(cudaMallocAsync(&values, 2 << 20, pool, 0));
	EXPECT(cudaMallocAsync(&values, 1, pool, 0), cudaErrorMemoryAllocation);
}
