// SPDX-License-Identifier: MIT
/* A merge sort that follows the CPU's own pointers into the CPU's own buffer */
#include <hmmgpu_kernel.h>

#include "sortfile.h"

static size_t min(size_t a, size_t b)
{
	return a < b ? a : b;
}

static bool precedes(const struct line *a, const struct line *b)
{
	size_t common = min(a->length, b->length);

	for (size_t i = 0; i < common; i++)
		if (a->text[i] != b->text[i])
			return a->text[i] < b->text[i];
	return a->length < b->length;
}

/* How many of the first @merged lines of a merge come from its left run? */
static size_t taken_from_left(const struct line *left, size_t left_count,
			      const struct line *right, size_t right_count, size_t merged)
{
	size_t low = merged - min(merged, right_count), high = min(merged, left_count);

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (precedes(&right[merged - middle - 1], &left[middle]))
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

/* Writes the lines from @first up to @last, all of which belong to one pair of runs. */
static void merge_part(const struct merge_args *a, size_t first, size_t last)
{
	size_t start = first - first % (2 * a->run);
	size_t middle = min(start + a->run, a->count), end = min(middle + a->run, a->count);
	size_t left = start + taken_from_left(a->from + start, middle - start, a->from + middle,
					      end - middle, first - start);
	size_t right = middle + (first - left);

	for (size_t i = first; i < last; i++) {
		bool take_right = left == middle ||
				  (right < end && precedes(&a->from[right], &a->from[left]));

		a->to[i] = a->from[take_right ? right : left];
		right += take_right;
		left += !take_right;
	}
}

HMMGPU_KERNEL void merge(const struct merge_args *a)
{
	size_t first = hmmgpu_global_id() * LINES_PER_THREAD;
	size_t last = min(first + LINES_PER_THREAD, a->count);
	size_t step = min(2 * a->run, LINES_PER_THREAD);

	for (; first < last; first += step)
		merge_part(a, first, min(first + step, last));
}
