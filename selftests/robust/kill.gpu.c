// SPDX-License-Identifier: GPL-2.0-only
#include <hmmgpu_kernel.h>

HMMGPU_KERNEL void spin(uint64_t *const *turns)
{
	for (;;)
		__atomic_fetch_add(*turns, 1, __ATOMIC_RELAXED);
}
