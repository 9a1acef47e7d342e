// SPDX-License-Identifier: MIT
#include <hmmgpu_kernel.h>

#include "four_ways.h"

/* The same kernel serves every kind of memory. */
HMMGPU_KERNEL void add(const struct add_args *a)
{
	for (size_t i = hmmgpu_global_id(); i < a->count; i += hmmgpu_global_size())
		a->y[i] += a->x[i];
}
