// SPDX-License-Identifier: MIT
/*
 * The source of version1.hmmgpu, which is kept as hmmgpu 0.1.0 built it, to show that images
 * of version 1 still run:
 *
 *   hmmgpu-cc --module -O2 -ffile-prefix-map=$PWD=. version1.gpu.c -o version1.hmmgpu
 */
#include <hmmgpu_kernel.h>

#include "sample.h"

uint64_t total = 40;
uint64_t *total_pointer = &total;

/* The library must not take this for the heap pointer that version 2 has. */
uint64_t hmmgpu_heap = 7;

/* Adds the value to the total once for each thread, and stores the total. */
HMMGPU_KERNEL void accumulate(const struct word_args *a)
{
	HMMGPU_SHARED uint64_t sum;

	__atomic_fetch_add(&sum, a->value, __ATOMIC_RELAXED);
	hmmgpu_barrier();
	if (hmmgpu_local_id())
		return;
	*total_pointer += sum;
	*a->word = total;
}
