/* SPDX-License-Identifier: MIT */
#ifndef HMMGPU_PTX_TYPES_H
#define HMMGPU_PTX_TYPES_H

#include <stdbool.h>

#include <hmmgpu_intrinsics.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef unsigned __int128 u128;
typedef int8_t s8;
typedef int16_t s16;
typedef int32_t s32;
typedef int64_t s64;
typedef __int128 s128;
typedef float f32;
typedef double f64;

union ptx_32 {
	u32 bits;
	f32 number;
};

union ptx_64 {
	u64 bits;
	f64 number;
};

#define as_f32(x)	((union ptx_32)(u32)(x)).number
#define as_f64(x)	((union ptx_64)(u64)(x)).number
#define bits_f32(x)	((union ptx_32)(f32)(x)).bits
#define bits_f64(x)	((union ptx_64)(f64)(x)).bits

#define ptx_is_signed(x)	((typeof(x))-1 < 0)

#endif
