// SPDX-License-Identifier: MIT
#include <hmmgpu_kernel.h>

#include "sample.h"

/* Holds its stream until the CPU sets the word. */
HMMGPU_KERNEL void gate(const struct word_args *a)
{
	while (!__atomic_load_n(a->word, __ATOMIC_ACQUIRE))
		hmmgpu_pause();
}

HMMGPU_KERNEL void call(const struct word_args *a)
{
	uint64_t (*function)(uint64_t) = (uint64_t (*)(uint64_t))a->value;

	*a->word = function(*a->word);
}
