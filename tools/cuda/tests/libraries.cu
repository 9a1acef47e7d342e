// SPDX-License-Identifier: MIT
/* Thrust, CUB and libcu++ */
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cuda/atomic>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#include "table.cuh"

struct Scramble {
	__host__ __device__ int operator()(int x) const { return x * 7919 % 10007 - 5000; }
};

PROBE(thrust)
{
	thrust::device_vector<int> numbers(9000);

	thrust::sequence(numbers.begin(), numbers.end());
	thrust::transform(numbers.begin(), numbers.end(), numbers.begin(), Scramble());
	VALUE(thrust::reduce(numbers.begin(), numbers.end()));
	thrust::sort(numbers.begin(), numbers.end());
	for (int i = 0; i < 9000; i += 1799)
		VALUE(numbers[i]);
	VALUE(thrust::reduce(numbers.begin(), numbers.begin() + 4500));
}

static __global__ void collectives(Row *rows)
{
	using Reduce = cub::BlockReduce<int, 64>;
	using Scan = cub::BlockScan<int, 64>;
	using WarpReduce = cub::WarpReduce<float>;
	__shared__ Reduce::TempStorage for_reduce;
	__shared__ Scan::TempStorage for_scan;
	__shared__ WarpReduce::TempStorage for_warp[2];
	int t = threadIdx.x, total = Reduce(for_reduce).Sum(t * t), before;
	float in_warp = WarpReduce(for_warp[t / 32]).Sum(0.5f * t);

	Scan(for_scan).ExclusiveSum(t, before);
	ROW(t ? 0 : total); ROW(before); ROW(t % 32 ? 0 : (int)in_warp);
}

/* The scan's blocks wait for those before them. */
PROBE(cub)
{
	const int count = 100000;
	int *input = pinned_array<int>(count), *output = pinned_array<int>(count), sum = 0, wrong = 0;
	size_t size = 0;

	tabulate(collectives, 64);
	for (int i = 0; i < count; i++)
		input[i] = i % 13;
	MUST(cub::DeviceScan::ExclusiveSum(nullptr, size, input, output, count));
	MUST(cub::DeviceScan::ExclusiveSum(device_array<char>(size), size, input, output, count));
	MUST(cudaDeviceSynchronize());
	for (int i = 0; i < count; sum += input[i++])
		wrong += output[i] != sum;
	VALUE(wrong);
	VALUE(output[count - 1]);
}

struct Counters {
	cuda::atomic<int, cuda::thread_scope_device> count;
	cuda::atomic<unsigned long long, cuda::thread_scope_system> wide;
	cuda::std::atomic<unsigned int> bits;
	cuda::atomic<short, cuda::thread_scope_device> narrow;
	int plain, highest;
};

static __global__ void count_up(Counters *counters)
{
	int id = blockIdx.x * blockDim.x + threadIdx.x;
	cuda::atomic_ref<int, cuda::thread_scope_device> plain(counters->plain);
	cuda::atomic_ref<int, cuda::thread_scope_block> highest(counters->highest);
	int seen = plain.load(cuda::std::memory_order_relaxed);

	counters->count++;
	counters->wide.fetch_add(1ULL << 32, cuda::std::memory_order_relaxed);
	counters->bits.fetch_or(1U << id % 20, cuda::std::memory_order_acq_rel);
	counters->narrow.fetch_sub(3);
	while (!plain.compare_exchange_weak(seen, seen + id))
		;
	if (!blockIdx.x)
		highest.fetch_max(id);
	cuda::atomic_thread_fence(cuda::std::memory_order_seq_cst, cuda::thread_scope_device);
}

struct Mailbox {
	cuda::atomic<int> turn;
	int text;
};

static __global__ void answer(Mailbox *mailbox)
{
	while (mailbox->turn.load(cuda::std::memory_order_acquire) != 1)
		;
	mailbox->text *= 2;
	mailbox->turn.store(2, cuda::std::memory_order_release);
}

PROBE(cuda_atomic)
{
	Counters *device = (Counters *)device_array<char>(sizeof(Counters));
	Counters *counters = (Counters *)pinned_array<char>(sizeof(Counters));
	Mailbox *mailbox = (Mailbox *)pinned_array<char>(sizeof(Mailbox));

	count_up<<<4, 64>>>(device);
	MUST(cudaMemcpy(counters, device, sizeof(Counters), cudaMemcpyDeviceToHost));
	VALUE(counters->count.load()); VALUE(counters->wide.load()); VALUE(counters->bits.load());
	VALUE(counters->narrow.load()); VALUE(counters->plain); VALUE(counters->highest);

	answer<<<1, 1>>>(mailbox);
	MUST(cudaGetLastError());
	mailbox->text = 21;
	mailbox->turn.store(1, cuda::std::memory_order_release);
	while (mailbox->turn.load(cuda::std::memory_order_acquire) != 2)
		usleep(1000);
	VALUE(mailbox->text);
	MUST(cudaDeviceSynchronize());
}
