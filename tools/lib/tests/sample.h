/* SPDX-License-Identifier: MIT */
#include <stddef.h>
#include <stdint.h>

struct word_args {
	uint64_t *word;
	uint64_t value;
};
