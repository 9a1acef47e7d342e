// SPDX-License-Identifier: GPL-2.0-only
/*
 * Memory that is freed takes its GPU mappings with it, so its address and its pages can be used
 * again. The hard case is memory that comes and goes within one invalidation of another range,
 * since Linux then puts off adding any new interval notifier.
 */
#include "lib/selftest.h"

#define SIZE		BLOCK
#define ROUNDS		8
/* Its page tables, though empty, take a hole punch many milliseconds to walk. */
#define FILE_SIZE	(16384 * BLOCK)

struct puncher {
	int fd;
	atomic_bool started;
};

static void *punch(void *data)
{
	struct puncher *puncher = data;

	puncher->started = true;
	SYS(fallocate(puncher->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, FILE_SIZE));
	return NULL;
}

static int map_vast_file(void)
{
	int fd = SYS(memfd_create("vast", MFD_CLOEXEC));
	char *addr;

	SYS(ftruncate(fd, FILE_SIZE));
	addr = map_guarded(FILE_SIZE, PROT_RW, MAP_SHARED, fd);
	madvise(addr, FILE_SIZE, MADV_NOHUGEPAGE);
	for (size_t offset = 0; offset < FILE_SIZE; offset += BLOCK)
		addr[offset] = 1;
	SYS(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, FILE_SIZE));
	return fd;
}

/* Each of these returns the address of memory that it has had mapped, and has freed. */
static char *allocate_and_free(struct hmmgpu *gpu, enum hmmgpu_memory kind, bool used)
{
	char *addr = gpu_alloc(gpu, kind, SIZE);

	if (used)
		gpu_fill(gpu, addr, PAGE, 7);
	MUST(hmmgpu_free(gpu, addr));
	MUST(hmmgpu_pool_trim(gpu));
	return addr;
}

static char *unused_device_memory(struct hmmgpu *gpu)
{
	return allocate_and_free(gpu, HMMGPU_MEMORY_DEVICE, false);
}

static char *used_device_memory(struct hmmgpu *gpu)
{
	return allocate_and_free(gpu, HMMGPU_MEMORY_DEVICE, true);
}

static char *pinned_memory(struct hmmgpu *gpu)
{
	return allocate_and_free(gpu, HMMGPU_MEMORY_PINNED, false);
}

static char *accessed_by_memory(struct hmmgpu *gpu)
{
	char *addr = map_anon(SIZE);

	*addr = 1;
	gpu_advise(gpu, addr, SIZE, HMMGPU_ADVISE_SET_ACCESSED_BY, gpu_index(gpu));
	SYS(munmap(addr, SIZE));
	return addr;
}

static char *prefetched_memory(struct hmmgpu *gpu)
{
	char *addr = map_anon(SIZE);

	gpu_prefetch(gpu, addr, PAGE, gpu_index(gpu));
	SYS(munmap(addr, SIZE));
	return addr;
}

TEST(freed_during_an_invalidation)
{
	static char *(*const ways[])(struct hmmgpu *gpu) = {
		unused_device_memory, used_device_memory, pinned_memory, accessed_by_memory,
		prefetched_memory,
	};
	struct puncher puncher = { map_vast_file() };
	struct hmmgpu *gpu = gpu_open(0);

	for (size_t i = 0; i < ROUNDS * ARRAY_SIZE(ways); i++) {
		char *addr, *device;
		pthread_t thread;

		puncher.started = false;
		MUST(pthread_create(&thread, NULL, punch, &puncher));
		WAIT_FOR(puncher.started);
		usleep(1000);
		addr = ways[i % ARRAY_SIZE(ways)](gpu);
		MUST(pthread_join(thread, NULL));

		/* A stale mapping would send the second fill to the VRAM that the first one has. */
		SYS(mmap(addr, SIZE, PROT_RW, PRIVATE_ANON | MAP_FIXED_NOREPLACE, -1, 0));
		device = gpu_alloc(gpu, HMMGPU_MEMORY_DEVICE, SIZE);
		gpu_fill(gpu, device, PAGE, 1);
		gpu_fill(gpu, addr, PAGE, 2);
		ASSERT_TRUE(gpu_reads_word(gpu, device, PAGE, 1) && cpu_reads_word(addr, PAGE, 2))
			TH_LOG("way %zu, round %zu", i % ARRAY_SIZE(ways), i / ARRAY_SIZE(ways));
		/* Leave nothing mapped, so that the next round needs a new notifier. */
		MUST(hmmgpu_free(gpu, device));
		MUST(hmmgpu_pool_trim(gpu));
		SYS(munmap(addr, SIZE));
	}
	hmmgpu_close(gpu);
}

TEST_HARNESS_MAIN
