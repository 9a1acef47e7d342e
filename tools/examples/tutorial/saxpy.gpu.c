// SPDX-License-Identifier: MIT
#include <hmmgpu_kernel.h>

#include "saxpy.h"

HMMGPU_KERNEL void saxpy(const struct saxpy_args *args)
{
	for (size_t i = hmmgpu_global_id(); i < args->n; i += hmmgpu_global_size())
		args->y[i] += args->a * args->x[i];
}
