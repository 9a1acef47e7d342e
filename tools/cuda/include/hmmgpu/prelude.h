/* SPDX-License-Identifier: MIT */
/* What hmmgpu-cc includes before the first line of a CUDA file */
#ifndef HMMGPU_PRELUDE_H
#define HMMGPU_PRELUDE_H

#include <hmmgpu/qualifiers.h>

/* These must come before <cmath>, whose constexpr functions would claim the device too. */
#include <__clang_cuda_math_forward_declares.h>

#include <cuda_runtime.h>

#endif
