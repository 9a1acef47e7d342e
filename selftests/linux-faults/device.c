// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "device.h"
#include "lib/check.h"
#include "lib/fragment.h"
#include "lib/gpu.h"
#include "lib/system.h"

#define SWAP_TYPE_BITS		5
/* Linux puts device memory at the top of the address space, far above a guest's RAM and swap. */
#define FIRST_DEVICE_FRAME	((32ULL << 30) / PAGE)

/* Linux does not install test_hmm's header, lib/test_hmm_uapi.h. */
struct test_hmm_command {
	uint64_t addr, copy, npages, pages_copied, faults;
};

#define TEST_HMM_DEVICE		"/dev/hmm_dmirror0"
#define TEST_HMM_TO_DEVICE	_IOWR('H', 2, struct test_hmm_command)
#define TEST_HMM_TO_RAM		_IOWR('H', 3, struct test_hmm_command)
#define TEST_HMM_FLAGS		_IOWR('H', 8, struct test_hmm_command)
#define TEST_HMM_FAIL_ALLOC	1

struct device device_open(void)
{
	const char *test_hmm = getenv("TEST_HMM");

	if (!test_hmm || !*test_hmm)
		return (struct device){ .gpu = gpu_open(0) };
	if (!have_device(TEST_HMM_DEVICE, "test_hmm"))
		die("this kernel has no test_hmm: it needs CONFIG_TEST_HMM");
	return (struct device){ .fd = (int)SYS(open(TEST_HMM_DEVICE, O_RDWR | O_CLOEXEC)) };
}

static void test_hmm_move(int fd, unsigned long request, void *addr, size_t size)
{
	char *copy = map_anon(size);
	struct test_hmm_command command = { (uintptr_t)addr, (uintptr_t)copy, size / PAGE };

	/* ENOENT says that a page stayed. */
	CHECK(!ioctl(fd, request, &command) || errno == ENOENT);
	SYS(munmap(copy, size));
}

void device_take(const struct device *device, void *addr, size_t size)
{
	if (device->gpu)
		gpu_prefetch(device->gpu, addr, size, 0);
	else
		test_hmm_move(device->fd, TEST_HMM_TO_DEVICE, addr, size);
}

void device_give_back(const struct device *device, void *addr, size_t size)
{
	if (device->gpu)
		gpu_prefetch(device->gpu, addr, size, HMMGPU_HOST);
	else
		test_hmm_move(device->fd, TEST_HMM_TO_RAM, addr, size);
}

bool device_take_whole(const struct device *device, void *addr)
{
	long splits = read_number("/proc/vmstat", "thp_split_page ");

	device_take(device, addr, BLOCK);
	CHECK(pages_away(addr, BLOCK) == BLOCK / PAGE);
	return read_number("/proc/vmstat", "thp_split_page ") == splits;
}

void device_deny_huge_page(const struct device *device)
{
	struct test_hmm_command command = { .npages = TEST_HMM_FAIL_ALLOC };

	if (device->gpu)
		use_up_huge_pages();
	else
		SYS(ioctl(device->fd, TEST_HMM_FLAGS, &command));
}

size_t pages_away(const char *addr, size_t size)
{
	size_t count = 0;

	for (size_t offset = 0; offset < size; offset += PAGE) {
		uint64_t entry = pagemap_entry(addr + offset);

		/* Pages that reclaim or compaction has taken also show as swapped. */
		count += (entry & PAGEMAP_SWAPPED) &&
			 (entry & PAGEMAP_FRAME) >> SWAP_TYPE_BITS >= FIRST_DEVICE_FRAME;
	}
	return count;
}
