/* SPDX-License-Identifier: MIT */
/*
 * The part of CUDA's runtime with which one kernel launches another. Thrust and CUB name it in
 * code that never runs, so it is declared. A kernel that does call it is refused when compiling.
 */
#ifndef HMMGPU_DEVICE_RUNTIME_H
#define HMMGPU_DEVICE_RUNTIME_H

#include <driver_types.h>

extern "C" {

__device__ void *cudaGetParameterBuffer(size_t __alignment, size_t __size);
__device__ cudaError_t cudaLaunchDevice(void *__kernel, void *__parameters, dim3 __grid,
					dim3 __block, unsigned int __shared, cudaStream_t __stream);
__device__ cudaError_t __cudaDeviceSynchronizeDeprecationAvoidance(void);

}

#endif
