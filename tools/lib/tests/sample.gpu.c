// SPDX-License-Identifier: MIT
/* A small image with one of everything that a loader has to get right */
#include <hmmgpu_kernel.h>

#include "sample.h"

extern int missing __attribute__((weak));

uint64_t total = 40;
uint64_t zeros[1000];
const uint64_t constant = 7;
uint64_t *total_pointer = &total;
int *missing_pointer = &missing;
static volatile uint64_t hidden;

uint64_t twice(uint64_t value)
{
	return 2 * value;
}

uint64_t (*const function_pointer)(uint64_t) = twice;

HMMGPU_KERNEL void accumulate(const struct word_args *a)
{
	HMMGPU_SHARED volatile uint64_t staged[4];

	staged[3] = a->value + hidden;
	*total_pointer += staged[3] + !!&missing;
}

HMMGPU_KERNEL void stated(const struct word_args *a)
{
	*a->word = __hmmgpu_shared_size();
}

static const struct hmmgpu_parameter parameters[] = { { 0, 8 }, { 8, 8 } };

HMMGPU_KERNEL_INFO(stated, .parameters = parameters, .parameter_count = 2, .args_size = 16,
		   .shared_size = 40000, .max_threads = 64);

HMMGPU_KERNEL void store(const struct word_args *a)
{
#line 1000 /* which the tests expect */
	*a->word = a->value;
}
