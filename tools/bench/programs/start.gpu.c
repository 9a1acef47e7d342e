// SPDX-License-Identifier: MIT
#include <hmmgpu_kernel.h>

HMMGPU_KERNEL void store(int *const *word)
{
	**word = 1;
}
