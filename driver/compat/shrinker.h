/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef HMMGPU_COMPAT_SHRINKER_H
#define HMMGPU_COMPAT_SHRINKER_H

#include <linux/list_lru.h>
#include <linux/shrinker.h>
#include <linux/slab.h>

#ifndef HMMGPU_HAVE_LIST_LRU_ADD_OBJ
#define list_lru_add_obj	list_lru_add
#define list_lru_del_obj	list_lru_del
#endif

typedef unsigned long hmmgpu_shrinker_fn(struct shrinker *, struct shrink_control *);

/* Register a shrinker for cgroups that scans count >> priority objects, one at a time. */
static inline struct shrinker *hmmgpu_shrinker_create(hmmgpu_shrinker_fn *count,
						      hmmgpu_shrinker_fn *scan)
{
#ifdef HMMGPU_HAVE_SHRINKER_ALLOC
	struct shrinker *shrinker = shrinker_alloc(SHRINKER_MEMCG_AWARE, "drm-hmmgpu");
#else
	struct shrinker *shrinker = kzalloc(sizeof(*shrinker), GFP_KERNEL);
#endif

	if (!shrinker)
		return NULL;
	shrinker->count_objects = count;
	shrinker->scan_objects = scan;
	shrinker->seeks = 4;
	shrinker->batch = 1;

#ifdef HMMGPU_HAVE_SHRINKER_ALLOC
	shrinker_register(shrinker);
#else
	shrinker->flags = SHRINKER_MEMCG_AWARE;
	if (register_shrinker(shrinker, "drm-hmmgpu")) {
		kfree(shrinker);
		return NULL;
	}
#endif
	return shrinker;
}

static inline void hmmgpu_shrinker_free(struct shrinker *shrinker)
{
#ifdef HMMGPU_HAVE_SHRINKER_ALLOC
	shrinker_free(shrinker);
#else
	unregister_shrinker(shrinker);
	kfree(shrinker);
#endif
}

#endif /* HMMGPU_COMPAT_SHRINKER_H */
