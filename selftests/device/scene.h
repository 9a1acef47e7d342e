/* SPDX-License-Identifier: GPL-2.0-only */
/* One process's stake in a GPU that is about to be taken away, lost or suspended */
#ifndef SELFTESTS_DEVICE_SCENE_H
#define SELFTESTS_DEVICE_SCENE_H

#include "lib/selftest.h"
#include "load.h"
#include "rig.h"

#define SCENE_SIZE	(BLOCK + 8 * PAGE)
#define IN_VRAM		PATTERN(1)
#define IN_PLACE	PATTERN(2)
#define ADDED		5

struct scene {
	struct load *load;
	struct hmmgpu *gpu;
	struct slot slot;
	/* Holds IN_VRAM plus ADDED, of which only the GPU has a copy */
	char *in_vram;
	/* Holds IN_PLACE, on the host and mapped by the GPU */
	char *in_place;
	/* Counts up in @ticks for ever */
	struct hmmgpu_stream *endless;
	atomic_ulong *ticks;
};

static inline void scene_wait_for_tick(const struct scene *scene)
{
	uint64_t ticks = *scene->ticks;

	WAIT_FOR(*scene->ticks != ticks);
}

static inline void scene_set(struct scene *scene, enum load_harm harm)
{
	struct hmmgpu_op count = {
		.type = HMMGPU_OP_ATOMIC_ADD,
		.repeat = UINT32_MAX,
		.dst = map_shared(PAGE),
		.size = sizeof(uint64_t),
		.value = 1,
	};

	hmmgpu_close(gpu_await());
	scene->load = load_start(harm);
	scene->gpu = gpu_open(0);
	scene->slot = slot_of(scene->gpu);

	scene->in_vram = map_pattern(SCENE_SIZE, IN_VRAM);
	gpu_prefetch(scene->gpu, scene->in_vram, SCENE_SIZE, 0);
	gpu_add(scene->gpu, scene->in_vram, SCENE_SIZE, ADDED);
	CHECK(pages_moved(scene->gpu, scene->in_vram, SCENE_SIZE));

	scene->in_place = map_pattern(SCENE_SIZE, IN_PLACE);
	MUST(hmmgpu_advise(scene->gpu, scene->in_place, SCENE_SIZE,
			   HMMGPU_ADVISE_SET_PREFERRED_LOCATION, HMMGPU_HOST));
	CHECK(gpu_reads(scene->gpu, scene->in_place, SCENE_SIZE, IN_PLACE));
	CHECK(pages_mapped_by(scene->gpu, scene->in_place, SCENE_SIZE, gpu_bit(scene->gpu)));

	scene->ticks = count.dst;
	scene->endless = gpu_stream(scene->gpu);
	MUST(hmmgpu_submit(scene->endless, &count, 1));
	scene_wait_for_tick(scene);
}

/* Whether running work ends, and new work is refused, as on a GPU that has gone */
static inline bool scene_work_fails(const struct scene *scene)
{
	int running = hmmgpu_stream_wait(scene->endless, PATIENCE);
	int refused = hmmgpu_fill(scene->endless, scene->in_place, 0, PAGE);

	if (running == -ENODEV && refused == -ENODEV)
		return true;
	note("running work gave %d, and new work %d", running, refused);
	return false;
}

#endif
