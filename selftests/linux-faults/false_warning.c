// SPDX-License-Identifier: GPL-2.0-only
/* A shared huge page is unmapped, and stays on the device. Only CONFIG_DEBUG_VM shows the fault. */
#include "device.h"
#include "lib/selftest.h"

TEST(a_cancelled_migration_does_not_warn)
{
	char *addr = map_thp_pattern(BLOCK, PATTERN(1));
	struct device device = device_open();
	struct steps *steps = steps_create();
	pid_t child;

	REQUIRE_HUGE_DEVICE_PAGE(&device, addr);
	REQUIRE(pagemap_entry(addr) & PAGEMAP_SOFT_DIRTY, "the kernel tracks no soft-dirty pages");
	child = child_start();
	if (!child) {
		step_wait(steps, 1);
		_exit(0);
	}

	/* The driver maps the page again when it finds no huge page of RAM for it. */
	device_deny_huge_page(&device);
	device_give_back(&device, addr, BLOCK);
	EXPECT_EQ(0, smaps_bytes(addr, "AnonHugePages:"));
	EXPECT_FALSE(kernel_has_warned());
	step_done(steps);
	EXPECT_TRUE(child_passed(child));
}

TEST_HARNESS_MAIN
