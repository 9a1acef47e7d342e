// SPDX-License-Identifier: GPL-2.0-only
/* A huge page that a child shares comes back from the device in small pages. */
#include "device.h"
#include "lib/selftest.h"

TEST(the_child_keeps_its_data)
{
	char *addr = map_thp_pattern(BLOCK, PATTERN(1));
	struct device device = device_open();
	struct steps *steps = steps_create();
	pid_t child;

	REQUIRE_HUGE_DEVICE_PAGE(&device, addr);
	expect_false_warning();
	child = child_start();
	if (!child) {
		step_wait(steps, 1);
		_exit(!cpu_reads(addr, BLOCK, PATTERN(1)));
	}

	device_deny_huge_page(&device);
	device_give_back(&device, addr, BLOCK);
	EXPECT_EQ(0, pages_away(addr, BLOCK));
	EXPECT_EQ(0, smaps_bytes(addr, "AnonHugePages:"));
	step_done(steps);
	EXPECT_TRUE(child_passed(child));
}

TEST_HARNESS_MAIN
