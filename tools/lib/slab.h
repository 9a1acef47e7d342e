/* SPDX-License-Identifier: MIT */
#ifndef HG_SLAB_H
#define HG_SLAB_H

#include <stdbool.h>

#include "node.h"

/* Memory of one kind that is mapped, or a part of it */
struct hg_memory {
	struct hmmgpu *gpu;
	enum hmmgpu_memory kind;
	char *addr;
	size_t size;
};

/* Its pages are the kernel's to supply and to take back, and cost nothing until touched. */
static inline bool hg_is_pageable(enum hmmgpu_memory kind)
{
	return kind == HMMGPU_MEMORY_SYSTEM || kind == HMMGPU_MEMORY_MANAGED;
}

/* @pin is the driver's registration of pinned memory, and otherwise 0. */
int hg_slab_map(struct hg_memory *slab, uint32_t *pin);
int hg_slab_unmap(const struct hg_memory *slab, uint32_t pin);

int hg_memory_zero(const struct hg_memory *memory);
bool hg_memory_drop_pages(const struct hg_memory *memory);
void hg_memory_reset(const struct hg_memory *memory);

#endif
