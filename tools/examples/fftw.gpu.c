// SPDX-License-Identifier: MIT
#include <hmmgpu_kernel.h>

#include "fftw.h"

HMMGPU_KERNEL void low_pass(const struct low_pass_args *a)
{
	for (size_t i = hmmgpu_global_id(); i < a->count; i += hmmgpu_global_size()) {
		double gain = i < a->cutoff ? a->gain : 0;

		a->bins[i][0] *= gain;
		a->bins[i][1] *= gain;
	}
}
