// SPDX-License-Identifier: MIT
/* Tells Valgrind's Memcheck of the stores that it cannot see: the GPU's and the driver's. */
#include <stdatomic.h>
#include <stdbool.h>
#include <valgrind/memcheck.h>

#include "memcheck.h"

static atomic_bool has_launched;

/* What is not addressable stays so, and a use after free or an overrun is still reported. */
void hg_memcheck_written(const void *addr, size_t size)
{
	(void)VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(addr, size);
}

/* A fixed operation says what it writes, and the program may look as soon as it has run. */
void hg_memcheck_queued(const struct drm_hmmgpu_op *ops, size_t count)
{
	if (!RUNNING_ON_VALGRIND)
		return;
	for (const struct drm_hmmgpu_op *op = ops; op < ops + count; op++) {
		if (op->type == DRM_HMMGPU_OP_LAUNCH)
			has_launched = true;
		else if (op->type == DRM_HMMGPU_OP_COPY || op->type == DRM_HMMGPU_OP_FILL)
			hg_memcheck_written((void *)(uintptr_t)op->dst, op->size);
		else if (op->type == DRM_HMMGPU_OP_CHECKSUM)
			hg_memcheck_written((void *)(uintptr_t)op->dst, sizeof(uint64_t));
	}
}

/* A kernel does not say, so every page that a GPU was allowed to write counts as written. */
void hg_memcheck_waited(int fd)
{
	struct drm_hmmgpu_query_writable query = {};

	if (!has_launched)
		return;
	while (!hg_ioctl(fd, DRM_IOCTL_HMMGPU_QUERY_WRITABLE, &query) && query.size) {
		hg_memcheck_written((void *)(uintptr_t)query.address, query.size);
		query.address += query.size;
	}
}
