/* SPDX-License-Identifier: MIT */
/* What hmmgpu-cc includes before the first line of a CUDA file */
#ifndef HMMGPU_PRELUDE_H
#define HMMGPU_PRELUDE_H

#include <hmmgpu/qualifiers.h>

/* These must come before <cmath>, whose constexpr functions would claim the device too. */
#include <__clang_cuda_math_forward_declares.h>

/* libcu++ 1.8 would give cuda::atomic its device side only with NVIDIA's compilers. */
#define _LIBCUDACXX_HAS_CUDA_ATOMIC_IMPL

/* CUB's own version for clang takes constants by reference, which fails to link before C++17. */
#define _CubLog(format, ...) printf(format, __VA_ARGS__);

#include <cuda_runtime.h>

#ifndef __CUDA_ARCH__
/*
 * clang registers a file's kernels and variables only after its constructors, which may use them.
 * So this does it first. clang's function has no name in C++, and a file may not have one at all.
 */
__attribute__((constructor(101))) static void __hmmgpu_register_early()
{
	void (*__register)();

	__asm__(".weakref __hmmgpu_module_ctor, __cuda_module_ctor\n"
		"movq __hmmgpu_module_ctor@GOTPCREL(%%rip), %0" : "=r"(__register));
	if (__register)
		__register();
}
#endif

#endif
