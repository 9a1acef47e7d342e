/* SPDX-License-Identifier: MIT */
/* atomicAdd() and its kin. Every atomic of this GPU is system-wide, so the scopes are alike. */
#ifndef HMMGPU_ATOMICS_H
#define HMMGPU_ATOMICS_H

#define __HMMGPU_SCOPES(define, name, ...)	\
	define(name, __VA_ARGS__)		\
	define(name##_block, __VA_ARGS__)	\
	define(name##_system, __VA_ARGS__)

/* Assembly, because clang makes a loop of some of these, and adds fences to others. */
#define __HMMGPU_UPDATE(name, type, operation, constraint, operand)			\
__HMMGPU_DEVICE type name(type *__address, type __value)				\
{											\
	__asm__ __volatile__("atom." operation " %0, [%1], %2;"				\
			     : "=" constraint(__value)					\
			     : "l"(__address), constraint(operand) : "memory");		\
	return __value;									\
}

#define __HMMGPU_SWAP(name, type, operation, constraint)				\
__HMMGPU_DEVICE type name(type *__address, type __expected, type __value)		\
{											\
	__asm__ __volatile__("atom." operation " %0, [%1], %2, %3;"			\
			     : "=" constraint(__value)					\
			     : "l"(__address), constraint(__expected), constraint(__value) \
			     : "memory");						\
	return __value;									\
}

#define __HMMGPU_ATOMIC(name, type, operation, constraint) \
	__HMMGPU_SCOPES(__HMMGPU_UPDATE, name, type, operation, constraint, __value)

#define __HMMGPU_BITWISE(name, operation)				\
	__HMMGPU_ATOMIC(name, int, operation ".b32", "r")		\
	__HMMGPU_ATOMIC(name, unsigned int, operation ".b32", "r")	\
	__HMMGPU_ATOMIC(name, long long, operation ".b64", "l")		\
	__HMMGPU_ATOMIC(name, unsigned long long, operation ".b64", "l")

#define __HMMGPU_BOUND(name, operation)					\
	__HMMGPU_ATOMIC(name, int, operation ".s32", "r")		\
	__HMMGPU_ATOMIC(name, unsigned int, operation ".u32", "r")	\
	__HMMGPU_ATOMIC(name, long long, operation ".s64", "l")		\
	__HMMGPU_ATOMIC(name, unsigned long long, operation ".u64", "l")

__HMMGPU_ATOMIC(atomicAdd, int, "add.s32", "r")
__HMMGPU_ATOMIC(atomicAdd, unsigned int, "add.u32", "r")
__HMMGPU_ATOMIC(atomicAdd, unsigned long long, "add.u64", "l")
__HMMGPU_ATOMIC(atomicAdd, float, "add.f32", "f")
__HMMGPU_ATOMIC(atomicAdd, double, "add.f64", "d")
__HMMGPU_SCOPES(__HMMGPU_UPDATE, atomicSub, int, "add.s32", "r", 0U - (unsigned int)__value)
__HMMGPU_SCOPES(__HMMGPU_UPDATE, atomicSub, unsigned int, "add.u32", "r", 0U - __value)
__HMMGPU_ATOMIC(atomicInc, unsigned int, "inc.u32", "r")
__HMMGPU_ATOMIC(atomicDec, unsigned int, "dec.u32", "r")
__HMMGPU_BOUND(atomicMin, "min")
__HMMGPU_BOUND(atomicMax, "max")
__HMMGPU_BITWISE(atomicAnd, "and")
__HMMGPU_BITWISE(atomicOr, "or")
__HMMGPU_BITWISE(atomicXor, "xor")
__HMMGPU_BITWISE(atomicExch, "exch")
__HMMGPU_ATOMIC(atomicExch, float, "exch.b32", "f")
__HMMGPU_SCOPES(__HMMGPU_SWAP, atomicCAS, unsigned short, "cas.b16", "h")
__HMMGPU_SCOPES(__HMMGPU_SWAP, atomicCAS, int, "cas.b32", "r")
__HMMGPU_SCOPES(__HMMGPU_SWAP, atomicCAS, unsigned int, "cas.b32", "r")
__HMMGPU_SCOPES(__HMMGPU_SWAP, atomicCAS, unsigned long long, "cas.b64", "l")

#undef __HMMGPU_SCOPES
#undef __HMMGPU_UPDATE
#undef __HMMGPU_SWAP
#undef __HMMGPU_ATOMIC
#undef __HMMGPU_BITWISE
#undef __HMMGPU_BOUND

#endif
