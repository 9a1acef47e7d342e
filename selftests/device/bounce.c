// SPDX-License-Identifier: GPL-2.0-only
/* Under swiotlb=force, the device would see copies of pages, so the driver must not bind. */
#include "lib/selftest.h"
#include "rig.h"

TEST(refused)
{
	int log = log_open();

	SYS(lseek(log, 0, SEEK_SET));
	EXPECT_EQ(1, log_count(log, "DMA would bounce"));
	EXPECT_EQ(0, hmmgpu_device_count());
}

TEST_HARNESS_MAIN
