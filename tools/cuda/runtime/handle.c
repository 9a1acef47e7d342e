// SPDX-License-Identifier: MIT
/* The streams, events and pools that exist, so that a stale handle gets an error */
#include <search.h>

#include "internal.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *tree;
static LIST_HEAD(, handle) list;

static int compare(const void *a, const void *b)
{
	return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static struct handle *find(const void *handle, enum handle_kind kind)
{
	struct handle **slot = tfind(handle, &tree, compare);

	return slot && (*slot)->kind == kind ? *slot : NULL;
}

static void forget(struct handle *handle)
{
	tdelete(handle, &tree, compare);
	LIST_REMOVE(handle, link);
}

cudaError_t cudart_handle_add(struct handle *handle, enum handle_kind kind,
			      struct context *context)
{
	bool added;

	handle->kind = kind;
	handle->context = context;
	pthread_mutex_lock(&lock);
	added = tsearch(handle, &tree, compare);
	if (added)
		LIST_INSERT_HEAD(&list, handle, link);
	pthread_mutex_unlock(&lock);
	return added ? cudaSuccess : cudaErrorMemoryAllocation;
}

bool cudart_handle_remove(const void *handle, enum handle_kind kind)
{
	struct handle *found;

	pthread_mutex_lock(&lock);
	found = find(handle, kind);
	if (found)
		forget(found);
	pthread_mutex_unlock(&lock);
	return found;
}

bool cudart_handle_valid(const void *handle, enum handle_kind kind)
{
	bool valid;

	pthread_mutex_lock(&lock);
	valid = find(handle, kind);
	pthread_mutex_unlock(&lock);
	return valid;
}

/* Ends all of a context's handles. Its list of streams frees those. */
void cudart_handles_release(struct context *context)
{
	struct handle *handle, *next;

	pthread_mutex_lock(&lock);
	for (handle = LIST_FIRST(&list); handle; handle = next) {
		next = LIST_NEXT(handle, link);
		if (handle->context != context)
			continue;
		forget(handle);
		if (handle->kind != HANDLE_STREAM)
			free(handle);
	}
	pthread_mutex_unlock(&lock);
}
