// SPDX-License-Identifier: MIT
#include <hmmgpu_kernel.h>

#include "rainfall.h"

/* A block adds up its tile on the chip, and then touches the CPU's totals once. */
HMMGPU_KERNEL void histogram(const struct histogram_args *a)
{
	HMMGPU_SHARED _Atomic uint32_t totals[MONTHS];
	size_t first = (size_t)hmmgpu_block_idx().x * TILE, me = hmmgpu_local_id();
	size_t end = first + TILE < a->count ? first + TILE : a->count;

	for (size_t i = first + me; i < end; i += hmmgpu_block_dim().x) {
		const struct reading *reading = &a->readings[i];

		if (reading->rain)
			totals[reading->month % MONTHS] += reading->rain;
	}
	hmmgpu_barrier();
	if (me < MONTHS)
		atomic_fetch_add((_Atomic uint64_t *)&a->totals[me], totals[me]);
}
