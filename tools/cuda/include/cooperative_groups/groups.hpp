/* SPDX-License-Identifier: MIT */
/* thread_group, and the groups that a launch starts with: its grid and its blocks */
#ifndef HMMGPU_COOPERATIVE_GROUPS_HPP
#define HMMGPU_COOPERATIVE_GROUPS_HPP

#include <cuda_runtime.h>
#include <runtime/cooperative.h>

#define __CG_INLINE __device__ __forceinline__

namespace cooperative_groups {
namespace __detail {

enum class kind { lanes, warps, block, grid };

__CG_INLINE unsigned int thread_in_block()
{
	return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

__CG_INLINE unsigned int threads_in_block()
{
	return blockDim.x * blockDim.y * blockDim.z;
}

__CG_INLINE unsigned long long block_in_grid()
{
	return (1ULL * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}

__CG_INLINE unsigned long long blocks_in_grid()
{
	return 1ULL * gridDim.x * gridDim.y * gridDim.z;
}

__CG_INLINE unsigned int lane()
{
	return __nvvm_read_ptx_sreg_laneid();
}

/* A barrier for @__count threads, on a counter of arrivals that starts as zero */
__CG_INLINE void meet(unsigned long long *__counter, unsigned long long __count)
{
	__threadfence();

	unsigned long long __all = (atomicAdd(__counter, 1ULL) / __count + 1) * __count;

	while (*(volatile unsigned long long *)__counter < __all)
		__nanosleep(0);
	__threadfence();
}

/*
 * A block can have more tiles of several warps than the GPU has barriers, so each tile has a
 * counter, in shared memory, which the GPU zeroes. Those of one size lie from 1024 / size on.
 */
__CG_INLINE void sync_warps(unsigned int __size)
{
	__shared__ unsigned long long __counters[32];

	__syncwarp();
	if (!lane())
		meet(&__counters[(1024 + thread_in_block()) / __size], __size / 32);
	__syncwarp();
}

__CG_INLINE unsigned long long *grid_counter()
{
	return *(unsigned long long *const *)__HMMGPU_GRID_COUNTER;
}

__CG_INLINE void sync_grid()
{
	if (!grid_counter())
		__assertfail("a grid is synchronised only after cudaLaunchCooperativeKernel()",
			     __FILE__, __LINE__, "grid_group::sync()", 1);
	__syncthreads();
	if (!thread_in_block())
		meet(grid_counter(), blocks_in_grid());
	__syncthreads();
}

}

class thread_group {
public:
	__CG_INLINE thread_group(__detail::kind __kind, unsigned long long __size,
				 unsigned long long __rank, unsigned int __lanes = 0)
		: __kind(__kind), __lanes(__lanes), __size(__size), __rank(__rank) {}

	__CG_INLINE unsigned long long size() const { return __size; }
	__CG_INLINE unsigned long long num_threads() const { return __size; }
	__CG_INLINE unsigned long long thread_rank() const { return __rank; }

	__CG_INLINE void sync() const
	{
		switch (__kind) {
		case __detail::kind::lanes:
			return __syncwarp(__lanes);
		case __detail::kind::warps:
			return __detail::sync_warps(__size);
		case __detail::kind::block:
			return __syncthreads();
		case __detail::kind::grid:
			return __detail::sync_grid();
		}
	}

	__detail::kind __kind;
	/* The members, if they are lanes of one warp */
	unsigned int __lanes;

private:
	unsigned long long __size, __rank;
};

class thread_block : public thread_group {
public:
	__CG_INLINE thread_block() : thread_group(__detail::kind::block, size(), thread_rank()) {}

	static __CG_INLINE void sync() { __syncthreads(); }
	static __CG_INLINE unsigned int size() { return __detail::threads_in_block(); }
	static __CG_INLINE unsigned int num_threads() { return size(); }
	static __CG_INLINE unsigned int thread_rank() { return __detail::thread_in_block(); }
	static __CG_INLINE dim3 group_index() { return blockIdx; }
	static __CG_INLINE dim3 thread_index() { return threadIdx; }
	static __CG_INLINE dim3 group_dim() { return blockDim; }
	static __CG_INLINE dim3 dim_threads() { return blockDim; }
};

class grid_group : public thread_group {
public:
	__CG_INLINE grid_group() : thread_group(__detail::kind::grid, size(), thread_rank()) {}

	static __CG_INLINE bool is_valid() { return __detail::grid_counter(); }
	static __CG_INLINE void sync() { __detail::sync_grid(); }
	static __CG_INLINE unsigned long long num_blocks() { return __detail::blocks_in_grid(); }
	static __CG_INLINE unsigned long long block_rank() { return __detail::block_in_grid(); }
	static __CG_INLINE unsigned long long size() { return num_blocks() * thread_block::size(); }
	static __CG_INLINE unsigned long long num_threads() { return size(); }
	static __CG_INLINE dim3 block_index() { return blockIdx; }
	static __CG_INLINE dim3 group_dim() { return gridDim; }
	static __CG_INLINE dim3 dim_blocks() { return gridDim; }

	static __CG_INLINE unsigned long long thread_rank()
	{
		return block_rank() * thread_block::size() + thread_block::thread_rank();
	}

	static __CG_INLINE dim3 dim_threads()
	{
		return dim3(gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z);
	}

	static __CG_INLINE dim3 thread_index()
	{
		return dim3(blockIdx.x * blockDim.x + threadIdx.x,
			    blockIdx.y * blockDim.y + threadIdx.y,
			    blockIdx.z * blockDim.z + threadIdx.z);
	}
};

__CG_INLINE thread_block this_thread_block() { return thread_block(); }
__CG_INLINE grid_group this_grid() { return grid_group(); }

template <class _Group> __CG_INLINE void sync(const _Group &__group) { __group.sync(); }
template <class _Group> __CG_INLINE void synchronize(const _Group &__group) { __group.sync(); }

template <class _Group> __CG_INLINE auto group_size(const _Group &__group) -> decltype(__group.size())
{
	return __group.size();
}

template <class _Group>
__CG_INLINE auto thread_rank(const _Group &__group) -> decltype(__group.thread_rank())
{
	return __group.thread_rank();
}

__device__ thread_group this_cluster()
	__attribute__((unavailable("hmmgpu does not support clusters")));
__device__ thread_group this_multi_grid()
	__attribute__((unavailable("hmmgpu does not support grids on several GPUs")));

}

#endif
