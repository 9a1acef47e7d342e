// SPDX-License-Identifier: GPL-2.0-only
/* Pages in VRAM whose owner is bound to a full node hold up no eviction, and survive an unbind. */
#include <linux/mempolicy.h>
#include <sys/syscall.h>

#include "lib/cgroup.h"
#include "lib/selftest.h"
#include "robust/support.h"

#define HUGETLB_POOL	"/sys/devices/system/node/node1/hugepages/hugepages-2048kB/nr_hugepages"
/* The VRAM that the bound process leaves to another */
#define REST		(3 * BLOCK)
#define PIECE_PAGES	256

/* move_pages() reclaims as far as it can and then fails, where a fault would kill a process. */
static bool lock_on_node(void)
{
	char *piece = map_anon(PIECE_PAGES * PAGE);
	int nodes[PIECE_PAGES], status[PIECE_PAGES];
	void *pages[PIECE_PAGES];

	SYS(mlock(piece, PIECE_PAGES * PAGE));
	for (int i = 0; i < PIECE_PAGES; i++) {
		pages[i] = piece + i * PAGE;
		nodes[i] = 1;
	}
	return syscall(SYS_move_pages, 0, PIECE_PAGES, pages, nodes, status, MPOL_MF_MOVE) >= 0;
}

/* The hugetlb pool takes most of the node at once, and locked pages take what is left. */
static void fill_node(void)
{
	CHECK(setting_change(HUGETLB_POOL, 1L << 20));
	while (lock_on_node())
		;
	CHECK(errno == ENOMEM);
}

static bool another_process_evicts(void)
{
	pid_t child = child_start();
	struct hmmgpu *gpu;
	char *addr;

	if (child)
		return child_passed(child);
	set_thread_policy(MPOL_BIND, 1UL << 0);
	gpu = gpu_open(0);
	addr = map_pattern(REST, PATTERN(2));
	gpu_prefetch(gpu, addr, REST, 0);
	gpu_alloc(gpu, HMMGPU_MEMORY_DEVICE, REST);
	_exit(!cpu_reads(addr, REST, PATTERN(2)));
}

TEST(nothing_is_held_up_or_lost)
{
	struct hmmgpu *gpu = gpu_open(0);
	size_t size = vram_size(gpu) - REST, elsewhere = 0;
	struct slot slot = slot_of(gpu);
	struct cgroup cgroup;
	char *addr;

	REQUIRE_GUEST();
	REQUIRE_MIGRATION(gpu);
	REQUIRE(have_node(1), "there is one node");
	REQUIRE(have_controller("memory"), "no memory cgroup can be made");
	/* Swapping the first pages that come home would make room for the others. */
	cgroup = cgroup_create();
	cgroup_set(&cgroup, "memory.swap.max", 0);
	cgroup_enter(&cgroup);

	set_thread_policy(MPOL_BIND, 1UL << 1);
	addr = map_pattern(size, PATTERN(1));
	SYS(madvise(addr, size, MADV_DONTFORK));
	gpu_prefetch(gpu, addr, size, 0);
	ASSERT_TRUE(pages_moved(gpu, addr, size));
	/* The driver keeps the last submission's policy, while this thread escapes the OOM killer. */
	set_thread_policy(MPOL_BIND, 1UL << 0);

	fill_node();
	EXPECT_TRUE(another_process_evicts());
	slot_rebind(&slot);
	for (size_t offset = 0; offset < size; offset += PAGE)
		elsewhere += page_node(addr + offset) == 0;
	CHECK(setting_change(HUGETLB_POOL, 0));
	EXPECT_TRUE(cpu_reads(addr, size, PATTERN(1)));
	/* Otherwise the node was never full. */
	EXPECT_GT(elsewhere, 0);
}

TEST_HARNESS_MAIN
