// SPDX-License-Identifier: MIT
#include <hmmgpu_kernel.h>

#include "sortmap.h"

/* A thread finds one record's place by counting the other run's records that precede it. */
HMMGPU_KERNEL void merge(const struct merge_args *a)
{
	size_t i = hmmgpu_global_id(), other = (i ^ a->run) & -a->run;
	size_t low = other, high = other + a->run < a->count ? other + a->run : a->count;
	struct record *to;
	size_t place;
	uint64_t key;

	if (i >= a->count)
		return;
	key = a->from[i].key;
	while (low < high) {
		size_t middle = (low + high) / 2;

		if (a->from[middle].key < key || (a->from[middle].key == key && other < i))
			low = middle + 1;
		else
			high = middle;
	}
	place = (i & ~a->run) + (low - other);
	to = place < a->split ? &a->low[place] : &a->high[place - a->split];

	to->key = key;
#pragma GCC unroll 31
	for (size_t word = 0; word < 31; word++)
		to->payload[word] = a->from[i].payload[word];
}
