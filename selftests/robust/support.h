/* SPDX-License-Identifier: GPL-2.0-only */
/* What the robustness tests share. */
#ifndef SELFTESTS_ROBUST_SUPPORT_H
#define SELFTESTS_ROBUST_SUPPORT_H

#include <hmmgpu.h>
#include <stdbool.h>
#include <sys/types.h>

#include "device/rig.h"

#define COUNT_OF(array)		(sizeof(array) / sizeof(*(array)))

/* The number in the environment variable HMMGPU_@name */
uint64_t option(const char *name, uint64_t otherwise);
/* A state for random_below() that shares no sequence with that of another @index */
uint64_t seed_for(uint64_t seed, uint64_t index);

size_t vram_size(struct hmmgpu *gpu);
/* Fill all but @size bytes of VRAM with device memory. */
void leave_vram(struct hmmgpu *gpu, size_t size);
/* Returns once no GPU has any VRAM in use. */
void await_empty_vram(void);
/* A new file of the GPU's render node, not attached */
int open_unattached(struct hmmgpu *gpu);
/* An address that no other thread's mmap() takes while it is unmapped. Each is 1 GiB apart. */
char *remote_address(unsigned int index);

#endif
