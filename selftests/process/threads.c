// SPDX-License-Identifier: GPL-2.0-only
/* Whatever serves a process's GPU faults is not seen among its threads, nor stopped with them. */
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "lib/cgroup.h"
#include "lib/selftest.h"
#include "robust/support.h"

#define SIZE (16 * PAGE)

/* Leaves the GPU running, with pages in VRAM. */
static struct hmmgpu *keep_gpu_busy(void)
{
	struct hmmgpu *gpu = gpu_open(0);

	writer_start(gpu, map_anon(SIZE), SIZE, PATTERN(1));
	return gpu;
}

static bool ends_well(pid_t child)
{
	child_await(child);
	return child_passed(child);
}

TEST(the_process_ends_with_its_last_thread)
{
	pid_t child = child_start();

	if (!child) {
		keep_gpu_busy();
		syscall(SYS_exit, 0);
	}
	EXPECT_TRUE(ends_well(child));
	await_empty_vram();
}

static void *outlive_main_thread(void *gpu)
{
	/* The kernel shows no memory for a thread that has ended. */
	WAIT_FOR(!read_number("/proc/self/statm", ""));
	CHECK(gpu_works(gpu));
	syscall(SYS_exit, 0);
	return NULL;
}

TEST(the_gpu_outlives_the_thread_that_opened_it)
{
	pid_t child = child_start();
	pthread_t thread;

	if (!child) {
		MUST(pthread_create(&thread, NULL, outlive_main_thread, keep_gpu_busy()));
		syscall(SYS_exit, 0);
	}
	EXPECT_TRUE(ends_well(child));
}

TEST(it_has_no_more_threads_or_children)
{
	keep_gpu_busy();
	EXPECT_EQ(1, read_number("/proc/self/status", "Threads:"));
	EXPECT_EQ(-1, waitpid(-1, NULL, WNOHANG | __WALL));
}

TEST(it_can_enter_a_user_namespace)
{
	pid_t without_gpu = child_start();
	struct hmmgpu *gpu;

	if (!without_gpu)
		_exit(!!unshare(CLONE_NEWUSER));
	REQUIRE(child_passed(without_gpu), "no user namespace can be made");
	gpu = keep_gpu_busy();
	ASSERT_EQ(0, unshare(CLONE_NEWUSER));
	EXPECT_TRUE(gpu_works(gpu));
}

TEST(it_needs_no_room_under_pids_max)
{
	struct cgroup cgroup;

	REQUIRE(have_controller("pids"), "no cgroup that counts processes can be made");
	cgroup = cgroup_create();
	cgroup_set(&cgroup, "pids.max", 1);
	cgroup_enter(&cgroup);
	EXPECT_TRUE(gpu_works(keep_gpu_busy()));
}

FIXTURE(stopped) {
	/* The child's GPU copies one to the other for ever. */
	char *source, *seen;
	pid_t child;
};

FIXTURE_VARIANT(stopped) {
	bool by_debugger;
};

FIXTURE_VARIANT_ADD(stopped, by_sigstop) { .by_debugger = false };
FIXTURE_VARIANT_ADD(stopped, by_a_debugger) { .by_debugger = true };

FIXTURE_SETUP(stopped)
{
	int status;

	self->source = map_shared(SIZE);
	self->seen = map_shared(SIZE);
	self->child = child_start();
	if (!self->child) {
		const struct hmmgpu_op copy = {
			.type = HMMGPU_OP_COPY, .repeat = UINT32_MAX,
			.dst = self->seen, .src = self->source, .size = SIZE,
		};
		char *kept = map_pattern(SIZE, PATTERN(1));
		struct hmmgpu *gpu = gpu_open(0);

		gpu_add(gpu, kept, SIZE, 1);
		CHECK(pages_moved(gpu, kept, SIZE));
		MUST(hmmgpu_submit(gpu_stream(gpu), &copy, 1));
		if (variant->by_debugger)
			SYS(ptrace(PTRACE_TRACEME, 0, NULL, NULL));
		raise(SIGSTOP);
		_exit(!cpu_reads_plus(kept, SIZE, PATTERN(1), 1));
	}
	SYS(waitpid(self->child, &status, WUNTRACED));
	CHECK(WIFSTOPPED(status));
}

FIXTURE_TEARDOWN(stopped)
{
}

static bool goes_on(pid_t child, bool traced)
{
	SYS(traced ? ptrace(PTRACE_DETACH, child, NULL, NULL) : kill(child, SIGCONT));
	return ends_well(child);
}

TEST_F(stopped, its_gpu_faults_are_served)
{
	for (int i = 2; i < 5; i++) {
		/* The GPU has to fault new pages in. */
		SYS(madvise(self->source, SIZE, MADV_REMOVE));
		SYS(madvise(self->seen, SIZE, MADV_REMOVE));
		cpu_write(self->source, SIZE, PATTERN(i));
		WAIT_FOR(checksum(self->seen, SIZE) == pattern_checksum(PATTERN(i), SIZE));
	}
	EXPECT_TRUE(goes_on(self->child, variant->by_debugger));
}

TEST_F(stopped, its_pages_can_be_evicted)
{
	struct hmmgpu *gpu = gpu_open(0);

	leave_vram(gpu, 0);
	EXPECT_TRUE(goes_on(self->child, variant->by_debugger));
	hmmgpu_close(gpu);
}

TEST_HARNESS_MAIN
