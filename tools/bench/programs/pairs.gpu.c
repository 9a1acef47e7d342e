// SPDX-License-Identifier: MIT
/* CUDA's words, as one would write each in a *.gpu.c file */
#include <hmmgpu_kernel.h>

#define KERNEL(name)			HMMGPU_KERNEL void name(const struct job *job)
#define JOB				(*job)
#define threadIdx			hmmgpu_thread_idx()
#define blockIdx			hmmgpu_block_idx()
#define blockDim			hmmgpu_block_dim()
#define gridDim				hmmgpu_grid_dim()
#define __shared__			HMMGPU_SHARED
#define __syncthreads			hmmgpu_barrier
#define __shfl_down_sync		hmmgpu_shuffle_down
#define atomicAdd(address, value)	__atomic_fetch_add(address, value, __ATOMIC_RELAXED)

#include "kernels.h"
