/* SPDX-License-Identifier: MIT */
#include <stddef.h>
#include <stdint.h>

#define MONTHS		12
/* Readings for one block */
#define TILE		16384

/* A page's tail after the end of a file reads as zeros, which is no rain in January. */
struct reading {
	uint64_t time;
	uint32_t station;
	uint16_t month;
	uint16_t rain;		/* tenths of a millimetre */
};

struct histogram_args {
	const struct reading *readings;
	size_t count;
	uint64_t *totals;
};
