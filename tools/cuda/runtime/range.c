// SPDX-License-Identifier: MIT
/* Notes on the memory that libhmmgpu does not describe: host flags, variables and margins */
#include <search.h>
#include <sys/mman.h>

#include "memory.h"

struct note {
	struct range range;

	LIST_ENTRY(note) link;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *tree;
static LIST_HEAD(, note) list;

/* Ranges that overlap are equal. */
static int compare(const void *a, const void *b)
{
	const struct range *left = a, *right = b;
	uintptr_t from = (uintptr_t)left->base, to = (uintptr_t)right->base;

	if (from < to)
		return to - from < left->size ? 0 : -1;
	return from - to < right->size ? 0 : 1;
}

static struct note *find(const void *addr)
{
	struct range byte = { .base = (char *)addr, .size = 1 };
	struct note **slot = tfind(&byte, &tree, compare);

	return slot ? *slot : NULL;
}

static void forget(struct note *note)
{
	tdelete(note, &tree, compare);
	LIST_REMOVE(note, link);
	if (cudart_is_margin(&note->range))
		munmap(note->range.base, note->range.size);
	free(note);
}

/* Returns 0, -ENOMEM, or -EEXIST if @range overlaps another. */
int cudart_range_add(struct range range)
{
	struct note *note = malloc(sizeof(*note)), **slot;
	int err;

	if (!note)
		return -ENOMEM;
	note->range = range;
	pthread_mutex_lock(&lock);
	slot = tsearch(note, &tree, compare);
	err = !slot ? -ENOMEM : *slot != note ? -EEXIST : 0;
	if (!err)
		LIST_INSERT_HEAD(&list, note, link);
	pthread_mutex_unlock(&lock);
	if (err)
		free(note);
	return err;
}

bool cudart_range_find(const void *addr, struct range *range)
{
	struct note *note;

	pthread_mutex_lock(&lock);
	note = find(addr);
	if (note)
		*range = note->range;
	pthread_mutex_unlock(&lock);
	return note;
}

void cudart_range_remove(const void *base)
{
	struct note *note;

	pthread_mutex_lock(&lock);
	note = find(base);
	if (note)
		forget(note);
	pthread_mutex_unlock(&lock);
}

void cudart_ranges_release(struct context *context)
{
	struct note *note, *next;

	pthread_mutex_lock(&lock);
	for (note = LIST_FIRST(&list); note; note = next) {
		next = LIST_NEXT(note, link);
		if (note->range.context == context)
			forget(note);
	}
	pthread_mutex_unlock(&lock);
}
