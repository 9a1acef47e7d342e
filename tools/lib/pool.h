/* SPDX-License-Identifier: MIT */
#ifndef HG_POOL_H
#define HG_POOL_H

#include "allocation.h"

bool hg_pools_have_pending(void);

/* These take the memory lock. */
void hg_pools_poll(void);
int hg_pools_wait(struct hmmgpu_stream *stream, uint64_t seq, int64_t deadline);
void hg_pools_forget_stream(struct hmmgpu_stream *stream);
bool hg_pools_reclaim(int err);
void *hg_pools_map(size_t size);

/* These need it. */
void hg_pool_discard(struct hg_allocation *block);
void hg_pools_release(struct hmmgpu *gpu);

#endif
