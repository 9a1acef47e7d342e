/* SPDX-License-Identifier: MIT */
/*
 * Many programs include this header and use only the runtime. It has the driver API's version and
 * basic types, and none of its calls.
 */
#ifndef __HG_CUDA_H
#define __HG_CUDA_H

#include <stdint.h>
#include <stdlib.h>

#define CUDA_VERSION 12020

typedef uint32_t cuuint32_t;
typedef uint64_t cuuint64_t;
typedef unsigned long long CUdeviceptr;
typedef int CUdevice;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;

#endif
