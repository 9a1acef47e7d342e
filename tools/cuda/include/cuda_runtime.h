/* SPDX-License-Identifier: MIT */
/* The CUDA runtime. hmmgpu-cc includes this header in every CUDA source file. */
#ifndef __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_H__

#include "cuda_runtime_api.h"
#include "driver_functions.h"
#include "vector_functions.h"

#ifdef __cplusplus
#include "runtime/occupancy.hpp"
#include "runtime/overloads.hpp"
#else
/* CUDA 12 names a location by a number, and CUDA 13 by a structure. C gets both too. */
#define __HG_BY_LOCATION(name, location) \
	_Generic((location), struct cudaMemLocation : name##_v2, default : (name))
#define cudaMemAdvise(ptr, size, advice, ...) \
	__HG_BY_LOCATION(cudaMemAdvise, (__VA_ARGS__))(ptr, size, advice, __VA_ARGS__)
#define cudaMemPrefetchAsync(ptr, size, location, ...) \
	__HG_BY_LOCATION(cudaMemPrefetchAsync, location)(ptr, size, location, __VA_ARGS__)
#endif

#ifdef __CUDACC__
#include <hmmgpu/device.h>
#endif

#endif
