/* SPDX-License-Identifier: MIT */
/* The picture as a grid of cells, so that its size does not depend on the length of the run */
#ifndef TRACE_CHART_H
#define TRACE_CHART_H

#include "model.h"

#define COLUMNS		720
#define MAX_BANDS	16

/* A cell holds an enum place, or this */
#define NOT_MAPPED	PLACES

enum {
	MARK_GPU_FAULT = 1,
	MARK_CPU_FAULT = 2,
};

struct row {
	uint8_t cells[COLUMNS];
	uint8_t marks[COLUMNS];
};

/* A range of addresses that GPUs used. Mappings that had them in turn share the band. */
struct band {
	const struct mapping *mapping;	/* the busiest */
	size_t mappings;
	uint64_t start, end;
	uint64_t weight;
	int height;
	struct row *rows;		/* from the lowest address */
};

struct chart {
	uint64_t start, end;		/* times */

	ARRAY(struct band) bands;	/* by process, then by address */
	size_t omitted;			/* mappings */
};

void chart_build(struct chart *chart, const struct model *model);
void chart_free(struct chart *chart);

#endif
