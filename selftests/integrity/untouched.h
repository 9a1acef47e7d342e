/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SELFTESTS_INTEGRITY_UNTOUCHED_H
#define SELFTESTS_INTEGRITY_UNTOUCHED_H

#include <stdint.h>

/* Adds 1 to the first word of each of @count pieces, which lie @stride bytes apart. */
struct scatter_args {
	char *addr;
	uint64_t count;
	uint64_t stride;
};

#endif
