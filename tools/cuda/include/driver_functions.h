/* SPDX-License-Identifier: MIT */
/* Makers of the structures that describe 3-D memory */
#ifndef __DRIVER_FUNCTIONS_H__
#define __DRIVER_FUNCTIONS_H__

#include "driver_types.h"

static __inline__ struct cudaPitchedPtr make_cudaPitchedPtr(void *ptr, size_t pitch, size_t xsize,
							    size_t ysize)
{
	struct cudaPitchedPtr made = { ptr, pitch, xsize, ysize };

	return made;
}

static __inline__ struct cudaPos make_cudaPos(size_t x, size_t y, size_t z)
{
	struct cudaPos made = { x, y, z };

	return made;
}

static __inline__ struct cudaExtent make_cudaExtent(size_t width, size_t height, size_t depth)
{
	struct cudaExtent made = { width, height, depth };

	return made;
}

#endif
