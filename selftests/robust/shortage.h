/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests of running out of memory share. */
#ifndef SELFTESTS_ROBUST_SHORTAGE_H
#define SELFTESTS_ROBUST_SHORTAGE_H

#include "support.h"

#define CGROUP		"/sys/fs/cgroup/hmmgpu-test"
#define HUGETLB_POOL	"/proc/sys/vm/nr_hugepages"

#define REQUIRE_GUEST() \
	REQUIRE(getenv("HMMGPU_VM") && !geteuid(), "only for root in a guest")

/* The test's own process, which must keep its data and its GPU */
struct bystander {
	struct hmmgpu *gpu;
	char *kept;
};

void bystander_start(struct bystander *bystander);
void bystander_finish(struct bystander *bystander);

#define BYSTANDER_FIXTURE(name)						\
	FIXTURE(name) { struct bystander bystander; };			\
	FIXTURE_SETUP(name) { bystander_start(&self->bystander); }	\
	FIXTURE_TEARDOWN(name) { bystander_finish(&self->bystander); }	\
	FIXTURE_DATA(name)

long oom_kills(void);
/* It may not swap. */
void create_cgroup(size_t limit);
/* Like fork(), into the cgroup */
pid_t start_in_cgroup(void);

/* Pages in VRAM, pinned pages, device memory, and host pages that the GPU maps */
struct hmmgpu *become_victim(void);
char *map_vast(size_t size, int advice);
/* Work that finds no memory must say so. The process then ends as if it had been chosen. */
void finish_or_starve(struct hmmgpu *gpu);
void touch_with_gpu(struct hmmgpu *gpu, char *addr, size_t size);

#endif
