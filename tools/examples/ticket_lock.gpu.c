// SPDX-License-Identifier: MIT
#include <hmmgpu_kernel.h>

#include "ticket_lock.h"

static void relax(void)
{
	hmmgpu_pause();
}

HMMGPU_KERNEL void contend(const struct contend_args *a)
{
	count_under_lock(a->shared, hmmgpu_global_id() / (GPU_THREADS / CPU_THREADS), true);
}
