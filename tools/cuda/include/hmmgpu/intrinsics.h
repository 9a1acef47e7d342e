/* SPDX-License-Identifier: MIT */
/* The built-in variables and the intrinsics: clang's, and those that it leaves to a toolkit */
#ifndef HMMGPU_INTRINSICS_H
#define HMMGPU_INTRINSICS_H

#include <__clang_cuda_builtin_vars.h>

#define __HMMGPU_CONVERSIONS(variable)						\
__device__ inline __cuda_builtin_##variable##_t::operator dim3() const		\
{										\
	return dim3(x, y, z);							\
}										\
__device__ inline __cuda_builtin_##variable##_t::operator uint3() const		\
{										\
	return { x, y, z };							\
}

__HMMGPU_CONVERSIONS(threadIdx)
__HMMGPU_CONVERSIONS(blockIdx)
__HMMGPU_CONVERSIONS(blockDim)
__HMMGPU_CONVERSIONS(gridDim)

#define __HMMGPU_SPACE(Name, name, builtin, number)					\
__HMMGPU_DEVICE unsigned int __is##Name(const void *__p)				\
{											\
	return __nvvm_isspacep_##builtin(__p);						\
}											\
__HMMGPU_DEVICE size_t __cvta_generic_to_##name(const void *__p)			\
{											\
	return (size_t)(const __attribute__((address_space(number))) void *)__p;	\
}											\
__HMMGPU_DEVICE void *__cvta_##name##_to_generic(size_t __address)			\
{											\
	return (void *)(__attribute__((address_space(number))) void *)__address;	\
}

__HMMGPU_SPACE(Global, global, global, 1)
__HMMGPU_SPACE(Shared, shared, shared, 3)
__HMMGPU_SPACE(Constant, constant, const, 4)
__HMMGPU_SPACE(Local, local, local, 5)

/*
 * Programs written for older GPUs shuffle and vote without a mask. clang refuses its built-ins
 * for that on sm_70, so these take their place, and act on the lanes that are together.
 */
#define __HMMGPU_ACTIVE(builtin, ...)	__nvvm_##builtin(__nvvm_activemask(), __VA_ARGS__)
#define __nvvm_shfl_idx_i32(...)	__HMMGPU_ACTIVE(shfl_sync_idx_i32, __VA_ARGS__)
#define __nvvm_shfl_idx_f32(...)	__HMMGPU_ACTIVE(shfl_sync_idx_f32, __VA_ARGS__)
#define __nvvm_shfl_up_i32(...)		__HMMGPU_ACTIVE(shfl_sync_up_i32, __VA_ARGS__)
#define __nvvm_shfl_up_f32(...)		__HMMGPU_ACTIVE(shfl_sync_up_f32, __VA_ARGS__)
#define __nvvm_shfl_down_i32(...)	__HMMGPU_ACTIVE(shfl_sync_down_i32, __VA_ARGS__)
#define __nvvm_shfl_down_f32(...)	__HMMGPU_ACTIVE(shfl_sync_down_f32, __VA_ARGS__)
#define __nvvm_shfl_bfly_i32(...)	__HMMGPU_ACTIVE(shfl_sync_bfly_i32, __VA_ARGS__)
#define __nvvm_shfl_bfly_f32(...)	__HMMGPU_ACTIVE(shfl_sync_bfly_f32, __VA_ARGS__)
#define __nvvm_vote_all(...)		__HMMGPU_ACTIVE(vote_all_sync, __VA_ARGS__)
#define __nvvm_vote_any(...)		__HMMGPU_ACTIVE(vote_any_sync, __VA_ARGS__)
#define __nvvm_vote_ballot(...)		__HMMGPU_ACTIVE(vote_ballot_sync, __VA_ARGS__)

#include <__clang_cuda_libdevice_declares.h>
#include <__clang_cuda_device_functions.h>
#include <__clang_cuda_math.h>
#include <__clang_cuda_cmath.h>
#include <__clang_cuda_intrinsics.h>
#include <__clang_cuda_complex_builtins.h>

namespace std {
using ::clock;
using ::memcpy;
using ::memset;
}

__HMMGPU_DEVICE void __nanosleep(unsigned int __nanoseconds)
{
	__asm__ __volatile__("nanosleep.u32 %0;" : : "r"(__nanoseconds) : "memory");
}

/* clang's header has these in the host's pass, but in the device's only from sm_80. */
#ifdef __CUDA_ARCH__
#define __HMMGPU_REDUCE(name, type, suffix)						\
__HMMGPU_DEVICE type __reduce_##name##_sync(unsigned int __mask, type __value)		\
{											\
	__asm__ __volatile__("redux.sync." #name "." #suffix " %0, %0, %1;"		\
			     : "+r"(__value) : "r"(__mask));				\
	return __value;									\
}

__HMMGPU_REDUCE(add, unsigned int, u32)
__HMMGPU_REDUCE(min, unsigned int, u32)
__HMMGPU_REDUCE(max, unsigned int, u32)
__HMMGPU_REDUCE(min, int, s32)
__HMMGPU_REDUCE(max, int, s32)
__HMMGPU_REDUCE(and, unsigned int, b32)
__HMMGPU_REDUCE(or, unsigned int, b32)
__HMMGPU_REDUCE(xor, unsigned int, b32)
#endif

__HMMGPU_DEVICE int __reduce_add_sync(unsigned int __mask, int __value)
{
	return (int)__reduce_add_sync(__mask, (unsigned int)__value);
}

#define __HMMGPU_DOT(name, instruction, type)						\
__HMMGPU_DEVICE type name(type __a, type __b, type __c)					\
{											\
	__asm__(instruction " %0, %1, %2, %0;" : "+r"(__c) : "r"(__a), "r"(__b));	\
	return __c;									\
}

__HMMGPU_DOT(__dp4a, "dp4a.s32.s32", int)
__HMMGPU_DOT(__dp4a, "dp4a.u32.u32", unsigned int)
__HMMGPU_DOT(__dp2a_lo, "dp2a.lo.s32.s32", int)
__HMMGPU_DOT(__dp2a_lo, "dp2a.lo.u32.u32", unsigned int)
__HMMGPU_DOT(__dp2a_hi, "dp2a.hi.s32.s32", int)
__HMMGPU_DOT(__dp2a_hi, "dp2a.hi.u32.u32", unsigned int)

__HMMGPU_DEVICE int __dp4a(char4 __a, char4 __b, int __c)
{
	return __dp4a(__builtin_bit_cast(int, __a), __builtin_bit_cast(int, __b), __c);
}

__HMMGPU_DEVICE unsigned int __dp4a(uchar4 __a, uchar4 __b, unsigned int __c)
{
	return __dp4a(__builtin_bit_cast(unsigned int, __a), __builtin_bit_cast(unsigned int, __b),
		      __c);
}

/* The GPU has no caches for these hints to steer. */
template <class _T> __HMMGPU_DEVICE _T __ldca(const _T *__p) { return *__p; }
template <class _T> __HMMGPU_DEVICE _T __ldlu(const _T *__p) { return *__p; }
template <class _T, class _U> __HMMGPU_DEVICE void __stwb(_T *__p, _U __value) { *__p = __value; }
template <class _T, class _U> __HMMGPU_DEVICE void __stcg(_T *__p, _U __value) { *__p = __value; }
template <class _T, class _U> __HMMGPU_DEVICE void __stcs(_T *__p, _U __value) { *__p = __value; }

#undef __HMMGPU_CONVERSIONS
#undef __HMMGPU_SPACE
#undef __HMMGPU_REDUCE
#undef __HMMGPU_DOT

#endif
