// SPDX-License-Identifier: GPL-2.0-only
#include <hmmgpu_kernel.h>

#include "stress.h"

HMMGPU_KERNEL void scale(const struct scale_args *args)
{
	for (size_t i = hmmgpu_global_id(); i < args->count; i += hmmgpu_global_size())
		args->words[i] = args->words[i] * args->factor + args->offset;
}
