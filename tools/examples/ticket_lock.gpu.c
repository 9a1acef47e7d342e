// SPDX-License-Identifier: MIT
#include <hmmgpu_kernel.h>

#include "ticket_lock.h"

static void relax(void)
{
	hmmgpu_pause();
}

HMMGPU_KERNEL void contend(struct locked_count *const *shared)
{
	count_under_lock(*shared, true);
}
