// SPDX-License-Identifier: GPL-2.0-only
#include <hmmgpu_kernel.h>

#include "untouched.h"

HMMGPU_KERNEL void scatter(const struct scatter_args *args)
{
	for (size_t i = hmmgpu_global_id(); i < args->count; i += hmmgpu_global_size())
		++*(uint64_t *)(args->addr + i * args->stride);
}
