// SPDX-License-Identifier: GPL-2.0-only
/* What leaves VRAM next. */

#include "victim.h"

static bool has_reports(const struct hmmgpu_pagemap *pagemap)
{
	return pagemap->caps & HMMGPU_HW_ACCESS_REPORTS;
}

u64 hmmgpu_device_clock(struct hmmgpu_pagemap *pagemap)
{
	return has_reports(pagemap) ? pagemap->hw->ops->clock(pagemap->hw) : 0;
}

/* It reads the chunks without their lock: a stale fact only makes a worse choice. */
int hmmgpu_choose_victim(struct hmmgpu_pagemap *pagemap, const unsigned long *exclude,
			 struct hmmgpu_chunk_facts *best)
{
	struct hmmgpu_hw *hw = pagemap->hw;
	int victim = -1;

	for (unsigned int i = 0; i < pagemap->vram.nr_chunks; i++) {
		const struct hmmgpu_chunk *chunk = &pagemap->vram.chunks[i];
		struct hmmgpu_chunk_facts facts = {
			.last_use = READ_ONCE(chunk->filled_clock),
			.filled = READ_ONCE(chunk->filled),
		};

		if (READ_ONCE(chunk->nr_used) == READ_ONCE(chunk->nr_buffer) ||
		    (exclude && test_bit(i, exclude)))
			continue;
		if (has_reports(pagemap))
			facts.last_use = max(facts.last_use, hw->ops->last_use(hw, i));
		if (victim < 0 || hmmgpu_policy->evict_first(&facts, best)) {
			victim = i;
			*best = facts;
		}
	}
	return victim;
}

/* When the next victim was last used; never in the past if there is none. */
u64 hmmgpu_victim_last_use(struct hmmgpu_pagemap *pagemap)
{
	struct hmmgpu_chunk_facts facts = { .last_use = U64_MAX };

	hmmgpu_choose_victim(pagemap, NULL, &facts);
	return facts.last_use;
}
