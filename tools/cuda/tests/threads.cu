// SPDX-License-Identifier: MIT
/* How threads work together: warp operations, barriers, atomics, fences and cooperative groups */
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "table.cuh"

namespace cg = cooperative_groups;

static __global__ void warp_operations(Row *rows)
{
	int t = threadIdx.x, same, parted;
	__shared__ int passed[32];

	ROW(__shfl_sync(ALL, t, 5)); ROW(__shfl_sync(ALL, t, t + 35, 8));
	ROW(__shfl_sync(ALL, t, -1, 16));
	ROW(__shfl_up_sync(ALL, t, 3)); ROW(__shfl_up_sync(ALL, t, 3, 8));
	ROW(__shfl_down_sync(ALL, t, 3)); ROW(__shfl_down_sync(ALL, t, 3, 4));
	ROW(__shfl_xor_sync(ALL, t, 5)); ROW(__shfl_xor_sync(ALL, t, 8, 8));
	ROW(__shfl_xor_sync(ALL, -1.0f * t, 1)); ROW(__shfl_down_sync(ALL, 1.0 * t, 16));
	ROW(__shfl_sync(ALL, -(1LL << 40) * t, 3));
	ROW(__ballot_sync(ALL, t % 3)); ROW(__all_sync(ALL, t)); ROW(__all_sync(ALL, t + 1));
	ROW(__any_sync(ALL, t == 31)); ROW(__any_sync(ALL, t > 31));
	ROW(__uni_sync(ALL, t > 31)); ROW(__uni_sync(ALL, t > 30));
	ROW(__match_any_sync(ALL, t / 12)); ROW(__match_any_sync(ALL, (long long)(t / 16) << 40));
	ROW(__match_any_sync(ALL, t < 4 ? 0.0f : -0.0f));
	ROW(__match_all_sync(ALL, 7, &same)); ROW(same);
	ROW(__match_all_sync(ALL, t / 31, &same)); ROW(same);
	ROW(__reduce_add_sync(ALL, t - 20)); ROW(__reduce_min_sync(ALL, t - 20));
	ROW(__reduce_max_sync(ALL, t - 20U)); ROW(__reduce_xor_sync(ALL, 3U * t * t));
	ROW(__reduce_and_sync(ALL, t | 64U)); ROW(__reduce_or_sync(ALL, 1U << t / 2));
	ROW(__ballot_sync(t < 8 ? 0xff : ~0xffU, t % 2));

	/* Lanes meet from different branches. */
	if (t % 2)
		parted = __shfl_xor_sync(ALL, t * 2, 1);
	else
		parted = __shfl_xor_sync(ALL, -t, 1) + 1000;
	ROW(parted);
	for (parted = 0; parted < t * 3; parted++)
		__nanosleep(1);
	passed[t] = parted;
	__syncwarp();
	ROW(passed[31 - t]);

	/* Lanes that have ended are not waited for. */
	if (t >= 20)
		return;
	ROW(__ballot_sync(ALL, 1));
}

PROBE(warps)
{
	tabulate(warp_operations, 32);
}

static __global__ void barriers(Row *rows)
{
	__shared__ volatile int mail[32];
	int t = threadIdx.x, received = 0;

	ROW(__syncthreads_count(t % 3 == 0));
	ROW(!!__syncthreads_and(t < 96)); ROW(!!__syncthreads_and(t < 95));
	ROW(!!__syncthreads_or(t == 95)); ROW(!!__syncthreads_or(t == 96));

	/* The first warp feeds the second, and the third takes no part. */
	for (int round = 1; round <= 3; round++) {
		if (t < 32) {
			mail[t] = round;
			asm volatile("bar.arrive 1, 64;" : : : "memory");
			asm volatile("bar.sync 15, 64;" : : : "memory");
		} else if (t < 64) {
			asm volatile("bar.sync 1, 64;" : : : "memory");
			received = received * 10 + mail[63 - t];
			asm volatile("bar.arrive 15, 64;" : : : "memory");
		}
	}
	ROW(received);

	if (t >= 40)
		return;
	ROW(__syncthreads_count(1));
}

PROBE(barriers)
{
	tabulate(barriers, 96);
}

struct Cell {
	union {
		int i;
		unsigned int u;
		long long l;
		unsigned long long ul;
		unsigned short s[4];
		float f;
		double d;
	};
};

/* Each of three threads has a cell of its own: in shared, device and pinned memory. */
static __global__ void atomic_results(Row *rows, Cell *device, Cell *pinned)
{
	__shared__ Cell shared;
	Cell *c = threadIdx.x == 0 ? &shared : threadIdx.x == 1 ? device : pinned;

	c->l = 5;
	ROW(atomicAdd(&c->i, -8)); ROW(atomicSub(&c->i, 4)); ROW(atomicMax(&c->i, -9));
	ROW(atomicMin(&c->u, 6U)); ROW(atomicMin_block(&c->i, -2)); ROW(atomicMax(&c->u, 1U));
	ROW(atomicExch(&c->u, 2U)); ROW(atomicInc(&c->u, 3)); ROW(atomicInc(&c->u, 3));
	ROW(atomicDec(&c->u, 9)); ROW(atomicDec(&c->u, 4)); ROW(atomicOr(&c->u, 0xf0U));
	ROW(atomicAnd(&c->u, 0x3cU)); ROW(atomicXor(&c->u, 0xffU));
	ROW(atomicCAS(&c->i, 0, 1)); ROW(atomicCAS(&c->i, 0xcb, -1)); ROW(c->ul);
	ROW(atomicAdd(&c->ul, 1ULL)); ROW(atomicMin(&c->l, -(1LL << 50)));
	ROW(atomicMax(&c->ul, 9ULL)); ROW(atomicXor(&c->ul, 0x70000ULL));
	ROW(atomicCAS(&c->s[1], (unsigned short)7, (unsigned short)0x8001)); ROW(c->ul);
	ROW(atomicCAS(&c->ul, c->ul, 0ULL));
	ROW(atomicExch(&c->f, 1.5f)); ROW(atomicAdd(&c->f, 0.1f)); ROW(c->f);
	c->d = 1e10;
	ROW(atomicAdd(&c->d, 0.1)); ROW(c->d);
}

struct Totals {
	int count, highest, lock, guarded, summed;
	unsigned int wrapped, finished;
	unsigned long long wide;
	float single;
	double twice;
	int parts[12];
};

static __global__ void contend(Totals *totals)
{
	int id = blockIdx.x * blockDim.x + threadIdx.x;
	volatile Totals *seen = totals;
	__shared__ int in_block;

	if (!threadIdx.x)
		in_block = 0;
	__syncthreads();
	atomicAdd_block(&in_block, id);
	__threadfence_block();
	atomicAdd_system(&totals->count, 1);
	atomicMax(&totals->highest, id * 7 % 1000);
	atomicInc(&totals->wrapped, 99);
	atomicAdd(&totals->wide, 1ULL << 31);
	atomicAdd(&totals->single, 0.5f);
	atomicAdd(&totals->twice, (double)id);

	/* Lanes of one warp wait for each other here. */
	if (id % 8 == 0) {
		while (atomicCAS(&totals->lock, 0, 1))
			;
		__threadfence();
		seen->guarded = seen->guarded + 1;
		__threadfence();
		atomicExch(&totals->lock, 0);
	}
	__syncthreads();

	/* The last block to finish adds up what the others have published. */
	if (threadIdx.x)
		return;
	seen->parts[blockIdx.x] = in_block;
	__threadfence_system();
	if (atomicInc(&totals->finished, gridDim.x) == gridDim.x - 1)
		for (unsigned int i = 0; i < gridDim.x; i++)
			totals->summed += seen->parts[i];
}

PROBE(atomics)
{
	Totals *device = device_array<Totals>(1);

	tabulate(atomic_results, 3, device_array<Cell>(1), pinned_array<Cell>(1));
	contend<<<12, 96>>>(device);

	Totals totals = fetch(device);

	VALUE(totals.count); VALUE(totals.highest); VALUE(totals.wrapped); VALUE(totals.wide);
	VALUE(totals.single); VALUE(totals.twice); VALUE(totals.guarded); VALUE(totals.summed);
}

/* Takes any group of a block, as programs written for CUDA 9 do. */
static __device__ int sum_through_memory(cg::thread_group group, int *memory, int value)
{
	int rank = group.thread_rank();

	for (int i = group.size() / 2; i > 0; i /= 2) {
		memory[rank] = value;
		group.sync();
		if (rank < i)
			value += memory[rank + i];
		cg::sync(group);
	}
	return rank ? 0 : value;
}

struct Triple {
	short a, b, c;
};

static __global__ void tiles(Row *rows)
{
	cg::thread_block block = cg::this_thread_block();
	cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
	auto tile = cg::tiled_partition<8>(block);
	auto pair = cg::tiled_partition<2>(tile);
	cg::thread_group chosen = cg::tiled_partition(block, 16);
	int t = block.thread_rank(), same;
	Triple triple = { 1, 2, (short)t };
	__shared__ int memory[64];

	ROW(block.thread_rank()); ROW(block.size()); ROW(block.thread_index().y);
	ROW(block.group_dim().x); ROW(block.group_index().x); ROW(cg::group_size(tile));
	ROW(cg::this_grid().thread_rank() - t); ROW(cg::this_thread().size());
	ROW(tile.thread_rank()); ROW(tile.meta_group_rank()); ROW(tile.meta_group_size());
	ROW(pair.meta_group_rank()); ROW(pair.meta_group_size()); ROW(chosen.thread_rank());
	ROW(tile.shfl(t, 3)); ROW(tile.shfl_up(t, 2)); ROW(tile.shfl_down(t, 2));
	ROW(tile.shfl_xor(t, 1)); ROW(warp.shfl(triple, 9).c); ROW(warp.shfl(1.0 * t, 31));
	ROW(!!tile.any(t == 9)); ROW(!!tile.all(t != 9)); ROW(tile.ballot(t % 3 == 0));
	ROW(tile.match_any(t / 3)); ROW(tile.match_all(t / 12, same)); ROW(!!same);
	ROW(sum_through_memory(block, memory, t));
	ROW(sum_through_memory(chosen, memory + t / 16 * 16, t));
	block.sync();
	ROW(sum_through_memory(tile, memory + t / 8 * 8, t));
	ROW(cg::reduce(warp, t, cg::plus<int>())); ROW(cg::reduce(tile, 9 - t, cg::less<int>()));
	ROW(cg::reduce(tile, 1.0f * t, cg::greater<float>()));
	ROW(cg::reduce(pair, t, cg::bit_xor<int>())); ROW(cg::reduce(tile, t, cg::bit_and<int>()));
	ROW(cg::reduce(tile, t, cg::bit_or<int>()));
	ROW(cg::reduce(pair, t + 1LL, [](long long a, long long b) { return a * b; }));
	ROW(cg::inclusive_scan(tile, t)); ROW(cg::exclusive_scan(warp, 2));
	ROW(cg::inclusive_scan(tile, t * 5 % 8, cg::greater<int>()));
}

static __global__ void wide_tiles(Row *rows)
{
	cg::thread_block block = cg::this_thread_block();
	auto half = cg::tiled_partition<128>(block);
	auto tile = cg::tiled_partition<64>(half);
	int t = threadIdx.x;
	__shared__ int memory[256];

	memory[t] = t / 32;
	tile.sync();
	ROW(memory[t ^ 32]); ROW(tile.meta_group_rank()); ROW(tile.thread_rank() - t % 64);
	ROW(tile.shfl(t, 40)); ROW(!!tile.any(t == 100)); ROW(!!half.all(t != 100));
	ROW(cg::reduce(tile, t, cg::plus<int>())); ROW(cg::reduce(half, t, cg::greater<int>()));
	ROW(cg::inclusive_scan(half, (int)(t % 32 == 8)));
	ROW(cg::exclusive_scan(tile, (int)(t % 32 == 31)));
}

static __global__ void coalesced(Row *rows)
{
	auto warp = cg::tiled_partition<32>(cg::this_thread_block());
	int t = threadIdx.x, size = 0, rank = 0, first = 0;

	if (t % 4 == 1) {
		cg::coalesced_group active = cg::coalesced_threads();

		size = active.size();
		rank = active.thread_rank();
		first = active.shfl(t, 0);
	}
	ROW(size); ROW(rank); ROW(first);

	cg::coalesced_group third = cg::labeled_partition(warp, t % 3);
	cg::coalesced_group side = cg::binary_partition(warp, t > 20);
	cg::coalesced_group four = cg::tiled_partition(third, 4);

	third.sync();
	ROW(third.size()); ROW(third.thread_rank()); ROW(side.size()); ROW(side.thread_rank());
	ROW(third.shfl(t, 2)); ROW(third.shfl_up(t, 1)); ROW(third.ballot(t > 15));
	first = third.shfl_down(t, 2);
	ROW(third.thread_rank() + 2 < third.size() ? first : -1);
	ROW(!!third.any(t == 4)); ROW(!!third.all(t != 4)); ROW(third.match_any(t / 16));
	ROW(cg::reduce(third, t, cg::plus<int>())); ROW(cg::inclusive_scan(third, t));
	ROW(cg::exclusive_scan(side, 1));
	ROW(four.size()); ROW(four.thread_rank()); ROW(four.meta_group_rank());
}

PROBE(groups)
{
	tabulate(tiles, dim3(16, 4));
	tabulate(wide_tiles, 256);
	tabulate(coalesced, 32);
}

/* In each round, every block takes the value of the next one. */
static __global__ void rotate(int *values, int rounds)
{
	cg::grid_group grid = cg::this_grid();
	int rank = grid.thread_rank();

	values[rank] = grid.is_valid() ? rank : -1;
	for (int round = 0; round < rounds; round++) {
		grid.sync();

		int next = values[(rank + blockDim.x) % grid.size()];

		cg::sync(grid);
		values[rank] = next + 1000;
	}
}

PROBE(grid)
{
	int *values = device_array<int>(6 * 64), rounds = 8;
	void *args[] = { &values, &rounds };

	for (int blocks = 6; blocks > 0; blocks -= 3) {
		MUST(cudaLaunchCooperativeKernel((void *)rotate, blocks, 64, args));
		for (int i = 0; i < blocks; i++)
			VALUE(fetch(&values[i * 65]));
	}
}

/* CUDA leaves open what this does, so it is not recorded. */
#ifdef __HMMGPU_CC__
PROBE(unrecorded_grid_misuse)
{
	rotate<<<1, 1>>>(device_array<int>(1), 1);
	SHOW(cudaDeviceSynchronize());
}
#endif
