/* SPDX-License-Identifier: MIT */
/* clang's <__clang_cuda_intrinsics.h> leaves the __match functions to a file of this name. */
#ifndef HMMGPU_CRT_SM_70_RT_HPP
#define HMMGPU_CRT_SM_70_RT_HPP

#define __HMMGPU_MATCH(type, bits, word)							\
__HMMGPU_DEVICE unsigned int __match_any_sync(unsigned int __mask, type __value)		\
{												\
	return __match##bits##_any_sync(__mask, __builtin_bit_cast(word, __value));		\
}												\
__HMMGPU_DEVICE unsigned int __match_all_sync(unsigned int __mask, type __value, int *__same)	\
{												\
	return __match##bits##_all_sync(__mask, __builtin_bit_cast(word, __value), __same);	\
}

__HMMGPU_MATCH(int, 32, unsigned int)
__HMMGPU_MATCH(unsigned int, 32, unsigned int)
__HMMGPU_MATCH(float, 32, unsigned int)
__HMMGPU_MATCH(long, 64, unsigned long long)
__HMMGPU_MATCH(unsigned long, 64, unsigned long long)
__HMMGPU_MATCH(long long, 64, unsigned long long)
__HMMGPU_MATCH(unsigned long long, 64, unsigned long long)
__HMMGPU_MATCH(double, 64, unsigned long long)

#undef __HMMGPU_MATCH

#endif
