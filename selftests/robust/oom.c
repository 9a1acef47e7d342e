// SPDX-License-Identifier: GPL-2.0-only
/* Running out of memory, in the machine and in a cgroup. Only the process at fault may suffer. */
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "lib/selftest.h"
#include "support.h"

#define CGROUP		"/sys/fs/cgroup/hmmgpu-test"
#define HUGETLB_POOL	"/proc/sys/vm/nr_hugepages"
#define LIMIT		(6 * MIB)
#define SIZE		(64 * PAGE)
#define GIB		(1024 * MIB)

#define REQUIRE_GUEST() \
	REQUIRE(getenv("HMMGPU_VM") && !geteuid(), "only for root in a guest")

/* The test's own process is the bystander. */
FIXTURE(oom) {
	struct hmmgpu *gpu;
	char *kept;
};

FIXTURE_SETUP(oom)
{
	self->gpu = gpu_open(0);
	self->kept = map_pattern(SIZE, PATTERN(1));
	SYS(madvise(self->kept, SIZE, MADV_DONTFORK));
	gpu_add(self->gpu, self->kept, SIZE, 1);
}

FIXTURE_TEARDOWN(oom)
{
	rmdir(CGROUP);
	CHECK(gpu_works(self->gpu));
	CHECK(cpu_reads_plus(self->kept, SIZE, PATTERN(1), 1));
	hmmgpu_close(self->gpu);
	await_empty_vram();
}

static long oom_kills(void)
{
	return read_number("/proc/vmstat", "oom_kill ");
}

/* Pages in VRAM, pinned pages, device memory, and host pages that the GPU maps */
static struct hmmgpu *become_victim(void)
{
	char *in_vram = map_anon(SIZE), *in_place = map_anon(SIZE);
	struct hmmgpu *gpu = gpu_open(0);

	CHECK(write_text("/proc/self/oom_score_adj", "1000"));
	gpu_fill(gpu, in_vram, SIZE, 1);
	gpu_alloc(gpu, HMMGPU_MEMORY_PINNED, SIZE);
	gpu_alloc(gpu, HMMGPU_MEMORY_DEVICE, SIZE);
	keep_on_host(gpu, in_place, SIZE);
	gpu_fill(gpu, in_place, SIZE, 1);
	return gpu;
}

static char *map_vast(size_t size, int advice)
{
	char *addr = map_guarded(size, PROT_RW, PRIVATE_ANON | MAP_NORESERVE, -1);

	SYS(madvise(addr, size, advice));
	return addr;
}

/* Work that finds no memory must say so. The process then ends as if it had been chosen. */
static void finish_or_starve(struct hmmgpu *gpu)
{
	struct hmmgpu_stream *stream = hmmgpu_default_stream(gpu);
	int err = hmmgpu_stream_wait(stream, PATIENCE);
	struct hmmgpu_error error;

	if (!err)
		return;
	MUST(hmmgpu_stream_error(stream, &error));
	if (error.reason != HMMGPU_FAIL_NO_MEMORY)
		die("the wait gave %d, for reason %d", err, error.reason);
	raise(SIGKILL);
}

static void touch_with_gpu(struct hmmgpu *gpu, char *addr, size_t size)
{
	for (size_t done = 0; done < size; done += BLOCK) {
		MUST(hmmgpu_fill(hmmgpu_default_stream(gpu), addr + done, 1, BLOCK));
		finish_or_starve(gpu);
	}
}

/* Reads of untouched memory, far apart, cost nothing but page tables. */
static void grow_tables(struct hmmgpu *gpu, size_t count)
{
	char *addr = map_vast(count * GIB, MADV_NOHUGEPAGE);
	uint64_t *sum = (uint64_t *)map_pattern(PAGE, PATTERN(1));

	keep_on_host(gpu, addr, count * GIB);
	for (size_t i = 0; i < count; i++) {
		MUST(hmmgpu_checksum(hmmgpu_default_stream(gpu), addr + i * GIB, 8, sum));
		finish_or_starve(gpu);
	}
}

/* It may not swap. */
static void create_cgroup(size_t limit)
{
	char text[32];

	CHECK(write_text("/sys/fs/cgroup/cgroup.subtree_control", "+memory"));
	SYS(mkdir(CGROUP, 0755));
	snprintf(text, sizeof(text), "%zu", limit);
	CHECK(write_text(CGROUP "/memory.max", text));
	CHECK(write_text(CGROUP "/memory.swap.max", "0"));
}

/* Like fork(), into the cgroup */
static pid_t start_in_cgroup(void)
{
	pid_t child = child_start();

	if (!child)
		CHECK(write_text(CGROUP "/cgroup.procs", "0"));
	return child;
}

/* The hugetlb pool takes most of the memory, which is far quicker than filling it. */
static void check_machine_stops(void (*hog)(char *addr, size_t size))
{
	size_t size = KIB * read_number("/proc/meminfo", "MemTotal:");
	long spare = KIB * read_number("/proc/meminfo", "MemFree:") - 48 * MIB;
	long kills = oom_kills();
	pid_t victim;

	CHECK(setting_change(HUGETLB_POOL, spare / BLOCK));
	create_cgroup(2 * size);
	victim = start_in_cgroup();
	if (!victim) {
		hog(map_vast(size, MADV_HUGEPAGE), size);
		_exit(0);
	}
	CHECK(child_killed_by(victim, SIGKILL));
	WAIT_FOR(read_number(CGROUP "/memory.stat", "anon ") < MIB);
	CHECK(setting_change(HUGETLB_POOL, 0));
	CHECK(oom_kills() - kills == read_number(CGROUP "/memory.events", "oom_kill "));
}

static void hog_with_cpu(char *addr, size_t size)
{
	become_victim();
	for (size_t i = 0; i < size; i += PAGE)
		addr[i] = 1;
}

static void hog_with_gpu(char *addr, size_t size)
{
	struct hmmgpu *gpu = become_victim();

	keep_on_host(gpu, addr, size);
	touch_with_gpu(gpu, addr, size);
}

/* Its device memory keeps the file open, so the driver does not see it exit. */
static void hog_without_a_descriptor(char *addr, size_t size)
{
	struct hmmgpu *gpu = become_victim();

	keep_on_host(gpu, addr, size);
	MUST(hmmgpu_fill(hmmgpu_default_stream(gpu), addr, 1, size));
	SYS(close(hmmgpu_fd(gpu)));
	sleep(PATIENCE / SECOND);
}

TEST_F(oom, the_killer_takes_a_process_with_gpu_mappings)
{
	REQUIRE_GUEST();
	check_machine_stops(hog_with_cpu);
}

TEST_F(oom, the_gpu_exhausts_the_machine)
{
	REQUIRE_GUEST();
	check_machine_stops(hog_with_gpu);
}

TEST_F(oom, the_gpu_exhausts_the_machine_after_close)
{
	REQUIRE_GUEST();
	check_machine_stops(hog_without_a_descriptor);
}

static size_t resident_bytes(pid_t pid)
{
	char path[64], text[128] = "";
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/statm", pid);
	fd = SYS(open(path, O_RDONLY));
	SYS(read(fd, text, sizeof(text) - 1));
	close(fd);
	return strtoul(strchr(text, ' '), NULL, 10) * PAGE;
}

/* Kill a child, and hold it at the start of its exit, with all its memory. */
static void kill_and_hold(pid_t child)
{
	int status;

	SYS(ptrace(PTRACE_SEIZE, child, NULL, PTRACE_O_TRACEEXIT));
	SYS(kill(child, SIGKILL));
	SYS(waitpid(child, &status, 0));
	CHECK(status >> 8 == (SIGTRAP | PTRACE_EVENT_EXIT << 8));
}

/* The call may not wait for a GPU, so it can ask to be repeated. */
static bool released(int pidfd)
{
	long result = syscall(SYS_process_mrelease, pidfd, 0);

	CHECK(!result || errno == EAGAIN);
	return !result;
}

TEST_F(oom, process_mrelease)
{
	struct steps *steps = steps_create();
	const size_t size = 8 * MIB;
	uint64_t vram_free;
	pid_t victim;
	int pidfd;

	REQUIRE_GUEST();
	victim = child_start();
	if (!victim) {
		char *in_place = map_anon(size), *in_vram = map_anon(size / 2);
		struct hmmgpu *gpu = become_victim();

		keep_on_host(gpu, in_place, size);
		gpu_fill(gpu, in_place, size, 1);
		gpu_fill(gpu, in_vram, size / 2, 1);
		CHECK(pages_mapped_by(gpu, in_place, size, gpu_bit(gpu)));
		CHECK(pages_moved(gpu, in_vram, size / 2));
		step_done(steps);
		pause();
	}
	step_wait(steps, 1);
	pidfd = SYS(syscall(SYS_pidfd_open, victim, 0));
	kill_and_hold(victim);
	ASSERT_GE(resident_bytes(victim), size + size / 2);
	vram_free = gpu_attribute(self->gpu, HMMGPU_ATTR_VRAM_FREE);

	WAIT_FOR(released(pidfd));
	EXPECT_LT(resident_bytes(victim), size / 2);
	if (gpu_migrates(self->gpu))
		WAIT_FOR(gpu_attribute(self->gpu, HMMGPU_ATTR_VRAM_FREE) >= vram_free + size / 2);

	SYS(ptrace(PTRACE_DETACH, victim, NULL, 0));
	EXPECT_TRUE(child_killed_by(victim, SIGKILL));
}

/* The hog's work fails near the limit, and nobody is killed, not even within the cgroup. */
static void check_limit_stops(void (*hog)(struct hmmgpu *gpu))
{
	struct steps *steps = steps_create();
	long kills = oom_kills(), peak;
	pid_t neighbour, victim;

	create_cgroup(LIMIT);
	neighbour = start_in_cgroup();
	if (!neighbour) {
		step_done(steps);
		pause();
	}
	step_wait(steps, 1);
	victim = start_in_cgroup();
	if (!victim) {
		hog(become_victim());
		_exit(0);
	}
	CHECK(child_killed_by(victim, SIGKILL));
	SYS(kill(neighbour, SIGTERM));
	CHECK(child_killed_by(neighbour, SIGTERM));
	CHECK(oom_kills() == kills);

	CHECK(read_number(CGROUP "/memory.events", "max ") > 0);
	/* The kernel lets allocations that cannot wait go a little over. */
	peak = read_number(CGROUP "/memory.peak", "");
	CHECK(peak >= LIMIT - MIB && peak <= LIMIT + MIB);
}

static void hog_vram(struct hmmgpu *gpu)
{
	/* It would all fit in VRAM, where it must count just the same. */
	CHECK(LIMIT + BLOCK <= vram_size(gpu));
	touch_with_gpu(gpu, map_anon(LIMIT + BLOCK), LIMIT + BLOCK);
}

static void hog_host(struct hmmgpu *gpu)
{
	char *addr = map_anon(2 * LIMIT);

	keep_on_host(gpu, addr, 2 * LIMIT);
	touch_with_gpu(gpu, addr, 2 * LIMIT);
}

static void hog_by_prefetch(struct hmmgpu *gpu)
{
	MUST(hmmgpu_prefetch(hmmgpu_default_stream(gpu), map_anon(2 * LIMIT), 2 * LIMIT,
			     gpu_index(gpu)));
	finish_or_starve(gpu);
}

static void hog_tables(struct hmmgpu *gpu)
{
	grow_tables(gpu, LIMIT / PAGE);
}

TEST_F(oom, a_cgroup_limits_first_touch_in_vram)
{
	REQUIRE_GUEST();
	check_limit_stops(hog_vram);
}

TEST_F(oom, a_cgroup_limits_first_touch_in_place)
{
	REQUIRE_GUEST();
	check_limit_stops(hog_host);
}

TEST_F(oom, a_cgroup_limits_a_prefetch)
{
	REQUIRE_GUEST();
	check_limit_stops(hog_by_prefetch);
}

TEST_F(oom, a_cgroup_limits_page_tables)
{
	REQUIRE_GUEST();
	check_limit_stops(hog_tables);
}

static void check_within_limit(void (*check)(struct hmmgpu *gpu))
{
	long kills = oom_kills();
	pid_t child;

	create_cgroup(LIMIT);
	child = start_in_cgroup();
	if (!child) {
		check(gpu_open(0));
		_exit(0);
	}
	CHECK(child_passed(child));
	CHECK(oom_kills() == kills);
}

/* A page that moves keeps its charge, so a block moves where there is no room for a new one. */
static void move_when_nearly_full(struct hmmgpu *gpu)
{
	size_t size = (LIMIT - read_number(CGROUP "/memory.current", "") - MIB) & -PAGE;
	char *buffer = map_pattern(size, PATTERN(2));

	gpu_prefetch(gpu, buffer, size, gpu_index(gpu));
	CHECK(pages_moved(gpu, buffer, size));
	gpu_add(gpu, buffer, size, 1);
	SYS(mprotect(buffer, size, PROT_READ));
	gpu_prefetch(gpu, buffer, size, HMMGPU_HOST);
	CHECK(pages_at(gpu, buffer, size, HMMGPU_HOST));
	CHECK(cpu_reads_plus(buffer, size, PATTERN(2), 1));
}

TEST_F(oom, pages_move_in_a_nearly_full_cgroup)
{
	REQUIRE_GUEST();
	check_within_limit(move_when_nearly_full);
}

/* The CPU leaves less room than the driver's own records would take. */
static void work_when_full(struct hmmgpu *gpu)
{
	struct hmmgpu_stream *stream = hmmgpu_default_stream(gpu);
	char *ballast = map_anon(LIMIT), *fresh = map_anon(BLOCK);
	size_t size = 0;

	/* Charges come in batches, so only work that fails shows how full it is. */
	do {
		memset(ballast + size, 1, 4 * PAGE);
		size += 4 * PAGE;
		MUST(hmmgpu_prefetch(stream, ballast, PAGE, HMMGPU_HOST));
	} while (!hmmgpu_stream_wait(stream, PATIENCE));
	CHECK(size > LIMIT / 2);

	MUST(hmmgpu_fill(stream, fresh, 1, BLOCK));
	CHECK(hmmgpu_stream_wait(stream, PATIENCE) == -ENOMEM);
	SYS(munmap(ballast, LIMIT));
	gpu_fill(gpu, fresh, BLOCK, 2);
	CHECK(cpu_reads_word(fresh, BLOCK, 2));
}

TEST_F(oom, work_fails_in_a_full_cgroup)
{
	REQUIRE_GUEST();
	check_within_limit(work_when_full);
}

static long charged_beside_cpu_tables(void)
{
	return read_number(CGROUP "/memory.current", "") -
	       read_number(CGROUP "/memory.stat", "pagetables ");
}

static void check_tables_are_charged(struct hmmgpu *gpu)
{
	const size_t count = 64;
	long before = charged_beside_cpu_tables();

	grow_tables(gpu, count);
	/* Two levels of the GPU's table for each read, and the driver's record of them */
	CHECK(charged_beside_cpu_tables() - before >=
	      2 * count * PAGE + gpu_counters(gpu).mirror_bytes / 2);
}

TEST_F(oom, gpu_page_tables_are_charged)
{
	REQUIRE_GUEST();
	check_within_limit(check_tables_are_charged);
}

TEST_HARNESS_MAIN
