/* SPDX-License-Identifier: MIT */
#include <stddef.h>
#include <stdint.h>

#define WIDTH	1024UL
#define HEIGHT	1024UL

typedef uint32_t row[WIDTH];

/* One step for the rows from @first up to @end. The edges of the plate never change. */
struct step_args {
	const row *from;
	row *to;
	size_t first;
	size_t end;
};

static inline void diffuse(const struct step_args *a, size_t y, size_t x)
{
	const row *from = a->from;

	a->to[y][x] = (from[y - 1][x] + from[y + 1][x] + from[y][x - 1] + from[y][x + 1]) / 4;
}
