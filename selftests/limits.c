// SPDX-License-Identifier: GPL-2.0-only
/* The large limits of one process hold exactly, and a process at a limit can get away from it. */
#include <hmmgpu_drm.h>

#include "lib/selftest.h"

GPU_FIXTURE(limits);

TEST_F(limits, events)
{
	struct hmmgpu_event *last, *more;

	for (int i = 0; i < DRM_HMMGPU_MAX_EVENTS; i++)
		MUST(hmmgpu_event_create(self->gpu, &last));
	EXPECT_EQ(-ENOSPC, hmmgpu_event_create(self->gpu, &more));
	MUST(hmmgpu_event_destroy(last));
	EXPECT_EQ(0, hmmgpu_event_create(self->gpu, &more));
}

TEST_F(limits, registrations)
{
	char *pages = map_pattern(2 * PAGE, PATTERN(1));

	REQUIRE(!geteuid(), "RLIMIT_MEMLOCK may come first for an ordinary user");
	for (int i = 0; i < DRM_HMMGPU_MAX_REGISTRATIONS; i++)
		MUST(hmmgpu_register(self->gpu, pages + i, 1, 0));
	EXPECT_EQ(-ENOSPC, hmmgpu_register(self->gpu, pages + PAGE, 1, 0));
	MUST(hmmgpu_unregister(self->gpu, pages));
	EXPECT_EQ(0, hmmgpu_register(self->gpu, pages + PAGE, 1, 0));
}

TEST_F(limits, advice_ranges)
{
	const size_t size = 2 * PAGE * DRM_HMMGPU_MAX_ADVICE_RANGES;
	const enum hmmgpu_advice advice = HMMGPU_ADVISE_SET_READ_MOSTLY;
	char *area = reserve(size + PAGE);

	for (size_t at = 0; at < size; at += 2 * PAGE)
		gpu_advise(self->gpu, area + at, PAGE, advice, 0);
	EXPECT_EQ(-ENOSPC, hmmgpu_advise(self->gpu, area + size, PAGE, advice, 0));
	EXPECT_EQ(0, hmmgpu_advise(self->gpu, area, size, HMMGPU_ADVISE_UNSET_READ_MOSTLY, 0));
	EXPECT_EQ(0, hmmgpu_advise(self->gpu, area + size, PAGE, advice, 0));
}

TEST_HARNESS_MAIN
