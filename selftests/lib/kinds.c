// SPDX-License-Identifier: GPL-2.0-only
#include <linux/io_uring.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "check.h"
#include "gpu.h"
#include "kinds.h"
#include "pattern.h"
#include "system.h"
#include "userfault.h"

#define SIZE		(16 * PAGE)
#define HUGE_SIZE	(2 * BLOCK)
/* A region inside something else is cut from this much. */
#define ROOM		(3 * SIZE)

static void use(struct region *region, char *addr)
{
	region->addr = addr;
	if (addr)
		cpu_write(addr, region->size, region->initial);
}

/* In a VMA of its own, so that CPU faults on live data nearby do not read ahead into it */
static char *cut_from(char *room)
{
	char *addr = room + SIZE - (uintptr_t)room % SIZE;

	SYS(madvise(addr, SIZE, MADV_DONTDUMP));
	/* By the luck of the layout, that may have cut a huge page, whose pieces cannot move. */
	SYS(madvise(addr, SIZE, MADV_DONTNEED));
	return addr;
}

static void create_malloc(struct region *region)
{
	char *inherited = sbrk(0), *room;

	/* What the heap gains after fork() can be a VMA of its own, and mremap() takes only one. */
	CHECK(mallopt(M_MMAP_THRESHOLD, 2 * ROOM));
	do {
		room = malloc(ROOM);
	} while (room && room < inherited);
	use(region, cut_from(room));
}

static void create_brk(struct region *region)
{
	use(region, cut_from((char *)SYS(sbrk(ROOM))));
}

/* Grow the stack to a depth that no frame will come near. */
static void create_main_stack(struct region *region)
{
	uintptr_t deep = (uintptr_t)__builtin_frame_address(0) - 512 * KIB;

	memset((char *)deep, 0, ROOM);
	use(region, cut_from((char *)deep));
}

static _Atomic(char *) lent;

static void *lend_stack(void *unused)
{
	char frame[ROOM];

	lent = cut_from(frame);
	for (;;)
		pause();
	return NULL;
}

static void create_thread_stack(struct region *region)
{
	pthread_t thread;

	MUST(pthread_create(&thread, NULL, lend_stack, NULL));
	WAIT_FOR(lent);
	use(region, lent);
}

static void create_data(struct region *region)
{
	static char room[ROOM] = { [ROOM - 1] = 1 };

	use(region, cut_from(room));
}

static void create_bss(struct region *region)
{
	static char room[ROOM];

	use(region, cut_from(room));
}

static void create_tls(struct region *region)
{
	static __thread char room[2 * SIZE];

	use(region, cut_from(room));
}

static void create_untouched(struct region *region)
{
	region->addr = map_anon(SIZE);
	region->initial = ZEROS;
}

static void create_thp(struct region *region)
{
	region->size = HUGE_SIZE;
	region->addr = map_thp_pattern(HUGE_SIZE, region->initial);
}

static void create_hugetlb(struct region *region)
{
	region->size = HUGE_SIZE;
	region->grain = BLOCK;
	use(region, map_hugetlb(HUGE_SIZE, MAP_PRIVATE));
}

static void create_hugetlb_shared(struct region *region)
{
	char *probe = map_hugetlb(HUGE_SIZE, MAP_PRIVATE);

	if (!probe)
		return;
	SYS(munmap(probe, HUGE_SIZE));
	region->size = HUGE_SIZE;
	region->grain = BLOCK;
	region->fd = (int)SYS(memfd_create("hmmgpu-test", MFD_CLOEXEC | MFD_HUGETLB));
	SYS(ftruncate(region->fd, HUGE_SIZE));
	use(region, map_guarded(HUGE_SIZE, PROT_RW, MAP_SHARED, region->fd));
}

static void create_mlocked(struct region *region)
{
	region->addr = map_pattern(SIZE, region->initial);
	SYS(mlock(region->addr, SIZE));
}

static bool same_frames(const char *one, const char *other)
{
	for (size_t at = 0; at < SIZE; at += PAGE)
		if (page_frame(one + at) != page_frame(other + at))
			return false;
	return true;
}

static void create_ksm(struct region *region)
{
	char *addr = map_pattern(SIZE, region->initial), *twin = map_pattern(SIZE, region->initial);

	if (!page_frame(addr) || madvise(addr, SIZE, MADV_MERGEABLE) ||
	    !setting_change("/sys/kernel/mm/ksm/sleep_millisecs", 1))
		return;
	SYS(madvise(twin, SIZE, MADV_MERGEABLE));
	CHECK(setting_change("/sys/kernel/mm/ksm/run", 1));
	WAIT_FOR(same_frames(addr, twin));
	CHECK(setting_change("/sys/kernel/mm/ksm/run", 0));
	region->addr = addr;
}

static void create_userfaultfd(struct region *region)
{
	char *addr = map_anon(SIZE);
	int fd = userfault_register(addr, SIZE, 0, UFFDIO_REGISTER_MODE_MISSING);

	if (fd < 0)
		return;
	userfault_serve(fd, addr, region->initial);
	region->addr = addr;
	region->pristine = region->initial;
}

static void create_io_uring(struct region *region)
{
	struct iovec buffer = { map_pattern(SIZE, region->initial), SIZE };
	long ring = syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){});

	if (ring < 0)
		return;
	SYS(syscall(SYS_io_uring_register, ring, IORING_REGISTER_BUFFERS, &buffer, 1));
	region->addr = buffer.iov_base;
}

static void create_shared_anon(struct region *region)
{
	use(region, map_shared(SIZE));
}

static void create_sysv(struct region *region)
{
	int id = (int)SYS(shmget(IPC_PRIVATE, SIZE, 0600));

	use(region, (char *)SYS(shmat(id, reserve(SIZE), SHM_REMAP)));
	SYS(shmctl(id, IPC_RMID, NULL));
}

static void map_file(struct region *region, int fd, int flags)
{
	region->fd = fd;
	region->addr = map_guarded(SIZE, PROT_RW, flags, fd);
	region->pristine = region->initial;
}

static void create_memfd(struct region *region)
{
	int fd = (int)SYS(memfd_create("hmmgpu-test", MFD_CLOEXEC));

	file_write(fd, SIZE, region->initial);
	map_file(region, fd, MAP_SHARED);
}

static void create_tmpfs(struct region *region)
{
	map_file(region, file_create("/dev/shm", SIZE, region->initial), MAP_SHARED);
}

static void create_file_shared(struct region *region)
{
	map_file(region, file_create(scratch_dir(), SIZE, region->initial), MAP_SHARED);
}

static void create_file_private(struct region *region)
{
	map_file(region, file_create(scratch_dir(), SIZE, region->initial), MAP_PRIVATE);
}

#define SHARED_FILE .stay = HMMGPU_STAY_FILE_BACKED, .shared = true

const struct kind kind_malloc = { create_malloc };
const struct kind kind_brk = { create_brk };
const struct kind kind_main_stack = { create_main_stack };
const struct kind kind_thread_stack = { create_thread_stack };
const struct kind kind_data_section = { create_data };
const struct kind kind_bss_section = { create_bss };
const struct kind kind_tls = { create_tls };
const struct kind kind_untouched = { create_untouched, .stay_unwritten = HMMGPU_STAY_UNWRITTEN };
const struct kind kind_thp = { create_thp };
const struct kind kind_hugetlb = { create_hugetlb, .stay = HMMGPU_STAY_HUGETLB };
const struct kind kind_mlocked = { create_mlocked, .stay = HMMGPU_STAY_LOCKED };
const struct kind kind_ksm = { create_ksm, .stay = HMMGPU_STAY_MERGED };
const struct kind kind_userfaultfd = { create_userfaultfd, .supplied = true };
const struct kind kind_io_uring = { create_io_uring, .stay = HMMGPU_STAY_PINNED };
const struct kind kind_shared_anon = { create_shared_anon, SHARED_FILE };
const struct kind kind_sysv = { create_sysv, SHARED_FILE };
const struct kind kind_memfd = { create_memfd, SHARED_FILE };
const struct kind kind_tmpfs = { create_tmpfs, SHARED_FILE };
const struct kind kind_file_shared = { create_file_shared, SHARED_FILE };
const struct kind kind_file_private = {
	create_file_private, .stay_unwritten = HMMGPU_STAY_FILE_BACKED,
};

const struct kind kind_hugetlb_shared = {
	create_hugetlb_shared, .stay = HMMGPU_STAY_HUGETLB, .shared = true,
};

struct region region_create(const struct kind *kind)
{
	struct region region = { .size = SIZE, .grain = PAGE, .fd = -1, .initial = PATTERN(100) };

	kind->create(&region);
	return region;
}

/* Without host atomics, a page must move or be taken from the CPU, and only anonymous ones can. */
bool has_atomics_on(struct hmmgpu *gpu, const struct kind *kind)
{
	if (gpu_attribute(gpu, HMMGPU_ATTR_HOST_NATIVE_ATOMICS))
		return true;
	return gpu_migrates(gpu) && !kind->shared && kind->stay != HMMGPU_STAY_HUGETLB;
}

bool pages_settled(struct hmmgpu *gpu, const struct kind *kind, const void *addr, size_t size)
{
	if (kind->stay)
		return pages_stay(gpu, addr, size, kind->stay);
	return pages_at(gpu, addr, size, gpu_home(gpu));
}
