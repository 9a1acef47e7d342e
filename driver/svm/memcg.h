/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef HMMGPU_MEMCG_H
#define HMMGPU_MEMCG_H

#include <linux/types.h>

struct hmmgpu_space;
struct mem_cgroup;

#ifdef CONFIG_MEMCG
bool hmmgpu_memcg_nearly_full(void);
void hmmgpu_memcg_watch(struct hmmgpu_space *space, struct mem_cgroup *memcg);
int hmmgpu_memcg_init(void);
void hmmgpu_memcg_exit(void);
#else
static inline bool hmmgpu_memcg_nearly_full(void) { return false; }
static inline void hmmgpu_memcg_watch(struct hmmgpu_space *space, struct mem_cgroup *memcg) {}
static inline int hmmgpu_memcg_init(void) { return 0; }
static inline void hmmgpu_memcg_exit(void) {}
#endif

#endif /* HMMGPU_MEMCG_H */
