// SPDX-License-Identifier: MIT
/* The memory behind malloc() in GPU code. The GPU's runtime manages it. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "pool.h"

/* Its handle holds a reference, and so does each instance that uses it. */
struct hg_heap {
	atomic_uint references;
	struct hmmgpu_heap *state;
	size_t mapped_size;
};

static void heap_free(struct hg_heap *heap)
{
	munmap(heap->state, heap->mapped_size);
	free(heap);
}

int hg_heap_create(struct hmmgpu *gpu, size_t size, struct hg_heap **result)
{
	size_t units = howmany(size, HMMGPU_HEAP_UNIT);
	size_t state_size = hg_page_align(sizeof(struct hmmgpu_heap) + howmany(units, 64) * 8);
	struct hg_heap *heap = malloc(sizeof(*heap));
	int err;

	if (!heap)
		return -ENOMEM;
	heap->references = 1;
	heap->mapped_size = state_size + hg_page_align(size);
	heap->state = hg_pools_map(heap->mapped_size);
	if (heap->state == MAP_FAILED) {
		free(heap);
		return -ENOMEM;
	}
	heap->state->memory = (char *)heap->state + state_size;
	heap->state->units = units;

	err = hg_advise(gpu, heap->state, heap->mapped_size, DRM_HMMGPU_ADVISE_SET_MANAGED, 0);
	if (err)
		heap_free(heap);
	else
		*result = heap;
	return err;
}

/* Takes a reference, and returns what GPU code needs. */
struct hmmgpu_heap *hg_heap_get(struct hg_heap *heap)
{
	heap->references++;
	return heap->state;
}

void hg_heap_put(struct hg_heap *heap)
{
	if (heap && !--heap->references)
		heap_free(heap);
}
