// SPDX-License-Identifier: MIT
#include <hmmgpu_kernel.h>

#include "stencil.h"

HMMGPU_KERNEL void step(const struct step_args *a)
{
	size_t x = 1 + hmmgpu_global_id();

	if (x < WIDTH - 1)
		for (size_t y = a->first; y < a->end; y++)
			diffuse(a, y, x);
}
