// SPDX-License-Identifier: GPL-2.0-only
/* A hugetlb mapping is split. This needs no device, and only lockdep can see it fail. */
#include "lib/selftest.h"

TEST(unmap_half)
{
	char *addr = map_hugetlb(2 * BLOCK, MAP_SHARED);

	REQUIRE(addr, "there are no hugetlb pages");
	REQUIRE(!access("/proc/lockdep_stats", R_OK), "the kernel has no lockdep");
	SYS(munmap(addr, BLOCK));
	EXPECT_FALSE(kernel_has_warned());
}

TEST_HARNESS_MAIN
