/* SPDX-License-Identifier: GPL-2.0-only */
/* The device of a reproducer: GPU 0, or with TEST_HMM=1 in the environment the kernel's own. */
#ifndef SELFTESTS_LINUX_FAULTS_DEVICE_H
#define SELFTESTS_LINUX_FAULTS_DEVICE_H

#include <hmmgpu.h>
#include <stdbool.h>
#include <stddef.h>

struct device {
	/* NULL for test_hmm */
	struct hmmgpu *gpu;
	int fd;
};

#define REQUIRE_DEVICE(device) do {			\
	REQUIRE_GUEST();				\
	if ((device)->gpu)				\
		REQUIRE_MIGRATION((device)->gpu);	\
} while (0)

/* Move the huge page at @addr to the device, and skip the test unless it arrives whole. */
#define REQUIRE_HUGE_DEVICE_PAGE(device, addr) do {					\
	REQUIRE_DEVICE(device);								\
	REQUIRE(addr, "there are no transparent huge pages");				\
	REQUIRE(device_take_whole(device, addr), "the huge page did not move whole");	\
} while (0)

struct device device_open(void);

/* Ask it to take the pages, or to give them back. Some may not move. */
void device_take(const struct device *device, void *addr, size_t size);
void device_give_back(const struct device *device, void *addr, size_t size);
/* Take a huge page. False if Linux split it. */
bool device_take_whole(const struct device *device, void *addr);
/* The driver will get no huge page of RAM for the next page that it gives back. */
void device_deny_huge_page(const struct device *device);

/* How many of the pages the CPU's page table has on a device */
size_t pages_away(const char *addr, size_t size);

#endif
