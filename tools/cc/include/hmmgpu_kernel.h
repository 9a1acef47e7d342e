/* SPDX-License-Identifier: MIT */
#ifndef HMMGPU_KERNEL_H
#define HMMGPU_KERNEL_H

#ifndef __HMMGPU__
#error "<hmmgpu_kernel.h> is for GPU code: name the file *.gpu.c or *.gpu.cpp, and use hmmgpu-cc"
#endif

#include <assert.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#ifdef __cplusplus
#include <hmmgpu_kernel.hpp>
#else
#include <stdatomic.h>
#endif

#include <hmmgpu_intrinsics.h>
#include <hmmgpu_launch.h>
#include <hmmgpu_warp.h>

/**
 * DOC: Kernels and shared memory
 *
 * ``HMMGPU_KERNEL`` marks a function that the host can launch. It returns void,
 * and takes nothing or one pointer, which points to a read-only copy of the
 * launch's arguments.
 *
 * ``HMMGPU_SHARED`` declares a variable of which each block has its own copy,
 * zero at first. hmmgpu_launch_with() can add dynamic shared memory, which is
 * zero at first too. That and the variables of the whole module may take 96 KiB.
 *
 * A thread has 64 KiB of stack, unless the launch asks for another size. Pointers
 * to the arguments, to shared memory and into the stack mean nothing to the CPU,
 * and the last mean nothing to other threads.
 */
#ifdef __cplusplus
#define HMMGPU_KERNEL extern "C" __attribute__((used, section(".hmmgpu.kernels")))
#else
#define HMMGPU_KERNEL __attribute__((used, section(".hmmgpu.kernels")))
#endif

#define HMMGPU_SHARED static __thread

/**
 * struct hmmgpu_dim - A size or a position in three dimensions
 * @x: The one that varies fastest.
 * @y: The next.
 * @z: The slowest.
 */
struct hmmgpu_dim {
	uint32_t x;
	uint32_t y;
	uint32_t z;
};

#define __hmmgpu_csr_dim(first) __extension__({				\
	struct hmmgpu_dim __dim = {					\
		(uint32_t)__hmmgpu_csr(first),				\
		(uint32_t)__hmmgpu_csr((first) + 1),			\
		(uint32_t)__hmmgpu_csr((first) + 2),			\
	};								\
	__dim;								\
})

/**
 * hmmgpu_thread_idx() - Get this thread's position in its block
 *
 * Return: The position.
 */
static inline struct hmmgpu_dim hmmgpu_thread_idx(void)
{
	return __hmmgpu_csr_dim(HMMGPU_CSR_THREAD_IDX);
}

/**
 * hmmgpu_block_idx() - Get this block's position in the grid
 *
 * Return: The position.
 */
static inline struct hmmgpu_dim hmmgpu_block_idx(void)
{
	return __hmmgpu_csr_dim(HMMGPU_CSR_BLOCK_IDX);
}

/**
 * hmmgpu_block_dim() - Get the size of a block
 *
 * Return: The size, in threads.
 */
static inline struct hmmgpu_dim hmmgpu_block_dim(void)
{
	return __hmmgpu_csr_dim(HMMGPU_CSR_BLOCK_DIM);
}

/**
 * hmmgpu_grid_dim() - Get the size of the grid
 *
 * Return: The size, in blocks.
 */
static inline struct hmmgpu_dim hmmgpu_grid_dim(void)
{
	return __hmmgpu_csr_dim(HMMGPU_CSR_GRID_DIM);
}

/**
 * hmmgpu_local_id() - Number the threads of a block, over all three dimensions
 *
 * Return: This thread's number, from 0.
 */
static inline size_t hmmgpu_local_id(void)
{
	return __hmmgpu_csr(HMMGPU_CSR_LOCAL_ID);
}

/**
 * hmmgpu_global_id() - Number the threads of the grid, block by block
 *
 * Return: This thread's number, from 0.
 */
static inline size_t hmmgpu_global_id(void)
{
	return __hmmgpu_csr(HMMGPU_CSR_GLOBAL_ID);
}

/**
 * hmmgpu_global_size() - Count the threads of the grid
 *
 * Return: The count.
 */
static inline size_t hmmgpu_global_size(void)
{
	return __hmmgpu_csr(HMMGPU_CSR_GLOBAL_SIZE);
}

/**
 * hmmgpu_dynamic_shared() - Find the block's dynamic shared memory
 *
 * Return: Its first byte, at a multiple of 16.
 */
static inline void *hmmgpu_dynamic_shared(void)
{
	return __hmmgpu_dynamic_shared();
}

/**
 * hmmgpu_dynamic_shared_size() - Get the size of the block's dynamic shared memory
 *
 * Return: The bytes that the launch asked for.
 */
static inline size_t hmmgpu_dynamic_shared_size(void)
{
	return __hmmgpu_dynamic_shared_size();
}

/**
 * hmmgpu_barrier() - Wait until each thread of the block is at a barrier or has ended
 *
 * Afterwards, each sees what the others wrote before it. This is barrier 0.
 */
static inline void hmmgpu_barrier(void)
{
	__hmmgpu_syncthreads();
}

/**
 * hmmgpu_barrier_count() - As hmmgpu_barrier(), and yield how many threads' condition is true
 * @condition: This thread's.
 */
#define hmmgpu_barrier_count(condition) __hmmgpu_barrier_sync(0, 0, !!(condition))

/**
 * hmmgpu_barrier_sync() - Wait at a numbered barrier until enough warps have come to it
 * @barrier: 0 to 15.
 * @threads: 32 for each warp that takes part, or 0 for the whole block.
 */
#define hmmgpu_barrier_sync(barrier, threads) ((void)__hmmgpu_barrier_sync(barrier, threads, 0))

/**
 * hmmgpu_barrier_arrive() - Count this warp as having come to a numbered barrier, and go on
 * @barrier: As for hmmgpu_barrier_sync().
 * @threads: Likewise.
 */
#define hmmgpu_barrier_arrive(barrier, threads) __hmmgpu_barrier_arrive(barrier, threads)

/**
 * hmmgpu_pause() - Let other threads run, in a loop that waits for one of them
 *
 * Every thread makes progress without it, but more slowly.
 */
static inline void hmmgpu_pause(void)
{
	__hmmgpu_pause();
}

/**
 * DOC: Atomics
 *
 * Atomics are system-wide: they agree with the CPU's and with other GPUs', on
 * any writable memory. C has ``<stdatomic.h>``, and both languages have GCC's
 * ``__atomic`` built-ins, for 1, 2, 4 and 8 bytes. The macros below take a
 * pointer to a plain or an ``_Atomic`` object of those sizes, are sequentially
 * consistent, and return the old value.
 */
#ifdef __cplusplus
#define __hmmgpu_type(object) decltype(__hmmgpu_value_of(object))
#else
/* The comma drops _Atomic and volatile. */
#define __hmmgpu_type(object) __typeof__(((void)0, *(object)))
#endif

/* Stores @update, an expression in __old and __operand, if nothing came between. */
#define __hmmgpu_atomic_update(object, operand, update) __extension__({			\
	__hmmgpu_type(object) __operand = (operand), __old, __new;			\
	volatile __typeof__(__old) *__object = (volatile __typeof__(__old) *)(object);	\
	__atomic_load(__object, &__old, __ATOMIC_RELAXED);				\
	do {										\
		__new = (__typeof__(__old))(update);					\
	} while (!__atomic_compare_exchange(__object, &__old, &__new, false,		\
					    __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));	\
	__old;										\
})

/**
 * hmmgpu_atomic_min() - Lower a number to @value, if it is larger
 * @object: The number: signed, unsigned or floating-point.
 * @value: The bound.
 */
#define hmmgpu_atomic_min(object, value) \
	__hmmgpu_atomic_update(object, value, __operand < __old ? __operand : __old)

/**
 * hmmgpu_atomic_max() - Raise a number to @value, if it is smaller
 * @object: The number: signed, unsigned or floating-point.
 * @value: The bound.
 */
#define hmmgpu_atomic_max(object, value) \
	__hmmgpu_atomic_update(object, value, __operand > __old ? __operand : __old)

/**
 * hmmgpu_atomic_inc() - Count up, and go from @limit or more to 0
 * @object: An unsigned integer.
 * @limit: The largest count.
 */
#define hmmgpu_atomic_inc(object, limit) \
	__hmmgpu_atomic_update(object, limit, __old >= __operand ? 0 : __old + 1)

/**
 * hmmgpu_atomic_dec() - Count down, and go from 0, or more than @limit, to @limit
 * @object: An unsigned integer.
 * @limit: The largest count.
 */
#define hmmgpu_atomic_dec(object, limit) \
	__hmmgpu_atomic_update(object, limit, !__old || __old > __operand ? __operand : __old - 1)

/**
 * hmmgpu_atomic_fadd() - Add to a floating-point number
 * @object: A float or a double.
 * @value: What to add.
 */
#define hmmgpu_atomic_fadd(object, value) __hmmgpu_atomic_update(object, value, __old + __operand)

#endif /* HMMGPU_KERNEL_H */
