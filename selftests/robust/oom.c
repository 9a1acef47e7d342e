// SPDX-License-Identifier: GPL-2.0-only
/* The machine runs out of memory, and only the process at fault suffers. */
#include <sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "lib/selftest.h"
#include "lib/userfault.h"
#include "shortage.h"

BYSTANDER_FIXTURE(oom);

/* The hugetlb pool takes most of the memory, which is far quicker than filling it. */
static void check_machine_stops(void (*hog)(size_t size))
{
	size_t size = KIB * read_number("/proc/meminfo", "MemTotal:");
	long spare = KIB * read_number("/proc/meminfo", "MemFree:") - 48 * MIB;
	long kills = oom_kills();
	pid_t victim;

	create_cgroup(2 * size);
	CHECK(setting_change(HUGETLB_POOL, spare / BLOCK));
	victim = start_in_cgroup();
	if (!victim) {
		/* 9p reads code back with GFP_NOFS, which loops and never calls the killer. */
		SYS(mlockall(MCL_CURRENT));
		hog(size);
		_exit(0);
	}
	CHECK(child_killed_by(victim, SIGKILL));
	WAIT_FOR(read_number(CGROUP "/memory.stat", "anon ") +
		 read_number(CGROUP "/memory.stat", "shmem ") < MIB);
	CHECK(oom_kills() > kills);
	CHECK(oom_kills() - kills == read_number(CGROUP "/memory.events", "oom_kill "));
}

static void hog_with_cpu(size_t size)
{
	char *addr = map_vast(size, MADV_HUGEPAGE);

	become_victim();
	for (size_t i = 0; i < size; i += PAGE)
		addr[i] = 1;
}

static void hog_with_gpu(size_t size)
{
	char *addr = map_vast(size, MADV_HUGEPAGE);
	struct hmmgpu *gpu = become_victim();

	keep_on_host(gpu, addr, size);
	touch_with_gpu(gpu, addr, size);
}

/* The reaper can free none of it, and three workers are each in the middle of a block. */
static void hog_shared_memory(size_t size)
{
	char *addr = map_guarded(size, PROT_RW, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1);
	struct hmmgpu *gpu = become_victim();
	const size_t part = size / 3 & -BLOCK;

	for (int i = 0; i < 3; i++) {
		struct hmmgpu_stream *stream = hmmgpu_default_stream(gpu);

		if (i)
			MUST(hmmgpu_stream_create(gpu, &stream));
		MUST(hmmgpu_prefetch(stream, addr + i * part, part, gpu_index(gpu)));
	}
	finish_or_starve(gpu);
}

/* Its device memory keeps the file open, so the driver does not see it exit. */
static void hog_without_a_descriptor(size_t size)
{
	char *addr = map_vast(size, MADV_HUGEPAGE);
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

TEST_F(oom, the_gpu_exhausts_the_machine_with_shared_memory)
{
	REQUIRE_GUEST();
	check_machine_stops(hog_shared_memory);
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
	const size_t size = 8 * MIB, unused = 2 * size;
	uint64_t vram_free;
	size_t resident;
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
		SYS(madvise(map_vast(unused, MADV_HUGEPAGE), unused, MADV_POPULATE_WRITE));
		step_done(steps);
		pause();
	}
	step_wait(steps, 1);
	pidfd = SYS(syscall(SYS_pidfd_open, victim, 0));
	kill_and_hold(victim);
	resident = resident_bytes(victim);
	ASSERT_GE(resident, unused + size + size / 2);
	vram_free = gpu_attribute(self->bystander.gpu, HMMGPU_ATTR_VRAM_FREE);

	/* What no GPU uses goes at once. */
	released(pidfd);
	EXPECT_LE(resident_bytes(victim), resident - unused + MIB);
	WAIT_FOR(released(pidfd));
	EXPECT_LT(resident_bytes(victim), size / 2);
	if (gpu_migrates(self->bystander.gpu))
		WAIT_FOR(gpu_attribute(self->bystander.gpu, HMMGPU_ATTR_VRAM_FREE) >= vram_free + size / 2);

	SYS(ptrace(PTRACE_DETACH, victim, NULL, 0));
	EXPECT_TRUE(child_killed_by(victim, SIGKILL));
}

/* The killed process shares its files, and its GPU waits for a userfaultfd that stays open. */
TEST_F(oom, a_blocked_fault_keeps_no_memory_of_a_dead_process)
{
	const size_t size = 4 * MIB;
	int first_fd, status;
	uint64_t vram_free;
	pid_t child;

	REQUIRE_GUEST();
	REQUIRE(gpu_migrates(self->bystander.gpu), "the driver only mirrors");
	first_fd = SYS(dup(STDOUT_FILENO));
	vram_free = gpu_attribute(self->bystander.gpu, HMMGPU_ATTR_VRAM_FREE);
	child = (pid_t)SYS(syscall(SYS_clone, CLONE_FILES | SIGCHLD, NULL, NULL, NULL, 0));
	if (!child) {
		char *missing = map_anon(PAGE), *in_vram = map_anon(size);
		int fd = SYS(userfault_register(missing, PAGE, 0, UFFDIO_REGISTER_MODE_MISSING));
		struct hmmgpu *gpu = gpu_open(0);

		SYS(prctl(PR_SET_PDEATHSIG, SIGKILL));
		gpu_fill(gpu, in_vram, size, 1);
		MUST(hmmgpu_fill(hmmgpu_default_stream(gpu), missing, 1, PAGE));
		userfault_next(fd);
		SYS(kill(getpid(), SIGSTOP));
	}
	SYS(waitpid(child, &status, WUNTRACED));
	ASSERT_TRUE(WIFSTOPPED(status));
	ASSERT_LE(gpu_attribute(self->bystander.gpu, HMMGPU_ATTR_VRAM_FREE), vram_free - size);

	SYS(kill(child, SIGKILL));
	EXPECT_TRUE(child_killed_by(child, SIGKILL));
	WAIT_FOR(gpu_attribute(self->bystander.gpu, HMMGPU_ATTR_VRAM_FREE) >= vram_free);
	SYS(close_range(first_fd, ~0U, 0));
}

TEST_HARNESS_MAIN
