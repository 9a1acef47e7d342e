/* SPDX-License-Identifier: MIT */
#ifndef HG_MEMCHECK_H
#define HG_MEMCHECK_H

#include "node.h"

/* These do nothing unless the program runs under Valgrind. */
void hg_memcheck_written(const void *addr, size_t size);
void hg_memcheck_queued(const struct drm_hmmgpu_op *ops, size_t count);
void hg_memcheck_waited(int fd);

#endif
