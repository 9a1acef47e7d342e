// SPDX-License-Identifier: MIT
/* C++'s new and delete. There are no exceptions, so new gives NULL when the heap is full. */
#include <stdlib.h>

#define SAME_AS(name, function) __asm__(".weak " name "\n.set " name ", " #function)

static __attribute__((used)) void *allocate(size_t size)
{
	return malloc(size);
}

static __attribute__((used)) void *allocate_aligned(size_t size, size_t alignment)
{
	return aligned_alloc(alignment, size);
}

static __attribute__((used)) void deallocate(void *block)
{
	free(block);
}

/* Each is followed by its form for arrays. Further arguments need not be looked at. */
SAME_AS("_Znwm", allocate);
SAME_AS("_Znam", allocate);
SAME_AS("_ZdlPv", deallocate);
SAME_AS("_ZdaPv", deallocate);
SAME_AS("_ZdlPvm", deallocate);
SAME_AS("_ZdaPvm", deallocate);
SAME_AS("_ZnwmSt11align_val_t", allocate_aligned);
SAME_AS("_ZnamSt11align_val_t", allocate_aligned);
SAME_AS("_ZdlPvSt11align_val_t", deallocate);
SAME_AS("_ZdaPvSt11align_val_t", deallocate);
SAME_AS("_ZdlPvmSt11align_val_t", deallocate);
SAME_AS("_ZdaPvmSt11align_val_t", deallocate);
