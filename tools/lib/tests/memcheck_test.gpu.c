// SPDX-License-Identifier: MIT
#include <hmmgpu_kernel.h>

#include "sample.h"

HMMGPU_KERNEL void store_each(const struct word_args *a)
{
	a->word[hmmgpu_global_id()] = a->value;
}
