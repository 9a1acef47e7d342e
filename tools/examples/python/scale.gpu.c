// SPDX-License-Identifier: MIT
#include <hmmgpu_kernel.h>

struct scale_args {
	double *x;
	size_t n;
	double factor;
};

HMMGPU_KERNEL void scale(const struct scale_args *a)
{
	for (size_t i = hmmgpu_global_id(); i < a->n; i += hmmgpu_global_size())
		a->x[i] *= a->factor;
}
