/* SPDX-License-Identifier: MIT */
#include <stddef.h>

/* Lines that one GPU thread writes in a pass; a power of two */
#define LINES_PER_THREAD 32

struct line {
	const unsigned char *text;
	size_t length;		/* without the newline */
};

/* One pass merges sorted runs of @run lines into runs of twice that. */
struct merge_args {
	const struct line *from;
	struct line *to;
	size_t count;
	size_t run;
};
