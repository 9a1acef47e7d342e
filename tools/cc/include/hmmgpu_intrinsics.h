/* SPDX-License-Identifier: MIT */
/*
 * The GPU's own instructions and the runtime's entry points, for generated code.
 * Documentation/compute.rst specifies the instructions. People write their kernels
 * with <hmmgpu_kernel.h>, which is built on this.
 *
 * Whatever can fail is a macro, so that a failure names the line that uses it.
 */
#ifndef HMMGPU_INTRINSICS_H
#define HMMGPU_INTRINSICS_H

#include <stddef.h>
#include <stdint.h>

#include <hmmgpu_image.h>
#include <hmmgpu_launch.h>

#ifdef __cplusplus
extern "C" {
#endif

#define __hmmgpu_inline static inline __attribute__((always_inline))

/* Kernels */

#define __hmmgpu_entry __attribute__((used, section(".hmmgpu.kernels")))

/* States a kernel's needs, as designated initialisers of struct hmmgpu_kernel_info. */
#define HMMGPU_KERNEL_INFO(kernel, ...)						\
	static const struct hmmgpu_kernel_info __hmmgpu_info_##kernel		\
	__attribute__((used, section(".hmmgpu.info"), aligned(8))) = {		\
		.entry = (void (*)(const void *))(kernel), __VA_ARGS__		\
	}

/* Where a thread is */

/* For CSRs that never change while a thread runs: the compiler may merge or drop reads. */
#define __hmmgpu_csr(number) __extension__({				\
	size_t __value;							\
	__asm__("csrr %0, %1" : "=r"(__value) : "i"(number));		\
	__value;							\
})

#define __hmmgpu_changing_csr(number) __extension__({				\
	size_t __value;								\
	__asm__ __volatile__("csrr %0, %1" : "=r"(__value) : "i"(number));	\
	__value;								\
})

/* Knowing that the value is below 2^31 saves the compiler from extending it. */
#define __hmmgpu_small_csr(number) __extension__({			\
	size_t __small = __hmmgpu_csr(number);				\
	if (__small > INT32_MAX)					\
		__builtin_unreachable();				\
	(uint32_t)__small;						\
})

/* @axis is a constant: 0 for x, 1 for y and 2 for z. */
#define __hmmgpu_thread_idx(axis)	__hmmgpu_small_csr(HMMGPU_CSR_THREAD_IDX + (axis))
#define __hmmgpu_block_idx(axis)	__hmmgpu_small_csr(HMMGPU_CSR_BLOCK_IDX + (axis))
#define __hmmgpu_block_dim(axis)	__hmmgpu_small_csr(HMMGPU_CSR_BLOCK_DIM + (axis))
#define __hmmgpu_grid_dim(axis)		__hmmgpu_small_csr(HMMGPU_CSR_GRID_DIM + (axis))

#define __hmmgpu_lane_id()	(__hmmgpu_small_csr(HMMGPU_CSR_LOCAL_ID) % HMMGPU_WARP_SIZE)
#define __hmmgpu_warp_id()	(__hmmgpu_small_csr(HMMGPU_CSR_LOCAL_ID) / HMMGPU_WARP_SIZE)
#define __hmmgpu_sm_id()	__hmmgpu_small_csr(HMMGPU_CSR_SM_ID)
#define __hmmgpu_sm_count()	__hmmgpu_small_csr(HMMGPU_CSR_SM_COUNT)

/* Address spaces */

/* The byte at @offset in the block's shared memory */
__hmmgpu_inline char *__hmmgpu_shared(uint32_t offset)
{
	char *base;

	/* tp holds HMMGPU_SHARED_BASE, which would take several instructions to build. */
	__asm__("mv %0, tp" : "=r"(base));
	return base + offset;
}

#define __hmmgpu_shared_size()		__hmmgpu_small_csr(HMMGPU_CSR_SHARED_SIZE)
#define __hmmgpu_dynamic_shared_size()	__hmmgpu_small_csr(HMMGPU_CSR_DYNAMIC_SIZE)
#define __hmmgpu_dynamic_shared()	((char *)__hmmgpu_csr(HMMGPU_CSR_DYNAMIC_BASE))

#define __hmmgpu_in_window(address, base) ((uintptr_t)(address) - (base) < HMMGPU_WINDOW_SIZE)
#define __hmmgpu_is_args(address)	__hmmgpu_in_window(address, HMMGPU_ARGS_BASE)
#define __hmmgpu_is_shared(address)	__hmmgpu_in_window(address, HMMGPU_SHARED_BASE)
#define __hmmgpu_is_local(address)	__hmmgpu_in_window(address, HMMGPU_STACK_WINDOW)
#define __hmmgpu_is_global(address) \
	((uintptr_t)(address) - HMMGPU_ARGS_BASE >= HMMGPU_EXIT_ADDRESS - HMMGPU_ARGS_BASE)

/* Encodings */

#define __hmmgpu_word(word) \
	__extension__({ __asm__ __volatile__(".word %0" : : "i"(word) : "memory"); })

#define __hmmgpu_insn_r(funct3, funct7, rs1, rs2) __extension__({			\
	int64_t __rd;									\
	__asm__ __volatile__(".insn r CUSTOM_0, %1, %2, %0, %z3, %z4" : "=r"(__rd)	\
			     : "i"(funct3), "i"(funct7), "rJ"(rs1), "rJ"(rs2) : "memory"); \
	__rd;										\
})

#define __hmmgpu_insn_r4(funct3, funct2, rs1, rs2, rs3) __extension__({			\
	int64_t __rd;									\
	__asm__ __volatile__(".insn r4 CUSTOM_0, %1, %2, %0, %z3, %z4, %z5" : "=r"(__rd) \
			     : "i"(funct3), "i"(funct2), "rJ"(rs1), "rJ"(rs2), "rJ"(rs3) \
			     : "memory");						\
	__rd;										\
})

/* A cast would draw a warning where the result is not used. */
__hmmgpu_inline uint32_t __hmmgpu_low_half(int64_t value)
{
	return (uint32_t)value;
}

/* Control and time */

__hmmgpu_inline __attribute__((noreturn)) void __hmmgpu_exit(void)
{
	__hmmgpu_word(HMMGPU_INSN_EXIT);
	__builtin_unreachable();
}

#define __hmmgpu_pause()	__hmmgpu_word(HMMGPU_INSN_PAUSE)

/* In nanoseconds */
#define __hmmgpu_clock()	__hmmgpu_changing_csr(HMMGPU_CSR_CLOCK)

__hmmgpu_inline void __hmmgpu_nanosleep(uint64_t nanoseconds)
{
	uint64_t start = __hmmgpu_clock();

	do {
		__hmmgpu_pause();
	} while (__hmmgpu_clock() - start < nanoseconds);
}

/* Barriers. @threads is how many take part, or 0 for the whole block. */

#define __hmmgpu_syncthreads()	__hmmgpu_word(HMMGPU_INSN_BARRIER)

#define __hmmgpu_barrier(kind, barrier, threads, predicate)				\
	__hmmgpu_insn_r4(HMMGPU_FUNCT3_BARRIER, kind, (int32_t)(barrier), (int32_t)(threads), \
			 (int)(predicate))

/* Waits, and yields how many of the threads gave a @predicate that is not 0. */
#define __hmmgpu_barrier_sync(barrier, threads, predicate) \
	__hmmgpu_low_half(__hmmgpu_barrier(HMMGPU_BARRIER_SYNC, barrier, threads, predicate))
#define __hmmgpu_barrier_arrive(barrier, threads) \
	((void)__hmmgpu_barrier(HMMGPU_BARRIER_ARRIVE, barrier, threads, 0))

/* Warp operations. Each waits for the lanes of @mask that have not ended. */

#define __hmmgpu_active_mask()	((uint32_t)__hmmgpu_changing_csr(HMMGPU_CSR_ACTIVE_MASK))

/* @operation is a constant HMMGPU_WARP_*. It works on all 64 bits of @value. */
#define __hmmgpu_warp(operation, mask, value) \
	__hmmgpu_insn_r(HMMGPU_FUNCT3_WARP, operation, (int64_t)(value), (int32_t)(mask))

#define __hmmgpu_ballot(mask, predicate) \
	__hmmgpu_low_half(__hmmgpu_warp(HMMGPU_WARP_BALLOT, mask, predicate))
#define __hmmgpu_match_any(mask, value) \
	__hmmgpu_low_half(__hmmgpu_warp(HMMGPU_WARP_MATCH, mask, value))
#define __hmmgpu_syncwarp(mask)		((void)__hmmgpu_ballot(mask, 0))

/* Yields the @value of lane @source % 32, or 0 if that lane does not take part. */
#define __hmmgpu_shuffle(mask, value, source)						\
	((uint64_t)__hmmgpu_insn_r4(HMMGPU_FUNCT3_SHUFFLE, 0, (uint64_t)(value),	\
				    (int32_t)(source), (int32_t)(mask)))

/* Relaxed, system-wide floating-point atomics, which yield the old value */

#define __hmmgpu_atomic_fadd(type, address, value) __extension__({			\
	type __before;									\
	__asm__ __volatile__(".insn r CUSTOM_0, %1, %2, %0, %3, %4" : "=f"(__before)	\
			     : "i"(HMMGPU_FUNCT3_ATOMIC_FADD), "i"(sizeof(type) / 8),	\
			       "r"(address), "f"((type)(value)) : "memory");		\
	__before;									\
})

#define __hmmgpu_atomic_add_f32(address, value)	__hmmgpu_atomic_fadd(float, address, value)
#define __hmmgpu_atomic_add_f64(address, value)	__hmmgpu_atomic_fadd(double, address, value)

/* Indivisible, relaxed accesses to 16 aligned bytes. A load's halves point to uint64_t. */

#define __hmmgpu_load_pair(address, low, high) __extension__({				\
	__asm__ __volatile__(".insn r CUSTOM_0, %2, 0, %0, %3, %1"			\
			     : "=r"(*(low)), "=r"(*(high))				\
			     : "i"(HMMGPU_FUNCT3_LOAD_PAIR), "r"(address) : "memory");	\
})

#define __hmmgpu_store_pair(address, low, high) __extension__({				\
	__asm__ __volatile__(".insn r4 CUSTOM_0, %0, 0, zero, %1, %z2, %z3"		\
			     : : "i"(HMMGPU_FUNCT3_STORE_PAIR), "r"(address),		\
			       "rJ"((uint64_t)(low)), "rJ"((uint64_t)(high)) : "memory"); \
})

/* The system calls of PTX. Its malloc() and free() are the C library's. */

/* Each of @args lies at its natural alignment. Returns how many there were, or -1. */
int __hmmgpu_vprintf(const char *format, const void *args);

__attribute__((noreturn)) void __hmmgpu_assertfail(const char *text, const char *file,
						   unsigned int line, const char *function);

#ifdef __cplusplus
}
#endif

#endif /* HMMGPU_INTRINSICS_H */
