// SPDX-License-Identifier: GPL-2.0-only
/* A fault that a file system never answers holds up nobody else, and can always be ended. */
#include "device/rig.h"
#include "fuse.h"
#include "lib/selftest.h"

/* More than the driver has workers for one process */
#define MANY_STREAMS 40

/*
 * The test's own process uses no GPU, and has a child do whatever might hang. So it can always
 * give up, which ends the server and thereby the wait.
 */
FIXTURE(stall) {
	struct fuse *fuse;
	struct steps *steps;
	/* These are the victim's. */
	struct hmmgpu *gpu;
	struct hmmgpu_stream *stream;
	char *file, *in_vram, *mapped;
};

FIXTURE_VARIANT(stall) {
	enum { READ, WRITE, PREFETCH } work;
};

FIXTURE_VARIANT_ADD(stall, read) { READ };
FIXTURE_VARIANT_ADD(stall, write) { WRITE };
FIXTURE_VARIANT_ADD(stall, prefetch) { PREFETCH };

FIXTURE_SETUP(stall)
{
	self->steps = steps_create();
	if (getenv("HMMGPU_VM") && !geteuid())
		self->fuse = fuse_start();
}

FIXTURE_TEARDOWN(stall)
{
}

#define REQUIRE_FUSE(self) REQUIRE((self)->fuse, "only for root in a guest that has FUSE")

/* Like fork(). Both return once the child's GPU is waiting for the server. */
static pid_t start_victim(FIXTURE_DATA(stall) * self, const FIXTURE_VARIANT(stall) * variant)
{
	pid_t child = child_start();

	if (!child) {
		self->gpu = gpu_open(0);
		self->stream = gpu_stream(self->gpu);
		self->in_vram = map_pattern(PAGE, PATTERN(1));
		gpu_add(self->gpu, self->in_vram, PAGE, 1);
		self->mapped = map_staging(PAGE);
		gpu_fill(self->gpu, self->mapped, PAGE, 1);
		self->file = map_guarded(FUSE_SIZE, PROT_RW, MAP_PRIVATE,
					 SYS(open(self->fuse->mount.path, O_RDONLY | O_CLOEXEC)));
		if (variant->work == READ)
			MUST(hmmgpu_copy(self->stream, map_staging(FUSE_SIZE), self->file, FUSE_SIZE));
		else if (variant->work == WRITE)
			MUST(hmmgpu_atomic_add(self->stream, self->file, 0, FUSE_SIZE));
		else
			MUST(hmmgpu_prefetch(self->stream, self->file, FUSE_SIZE, 0));
	}
	WAIT_FOR(self->fuse->reads);
	if (!child) {
		CHECK(hmmgpu_stream_wait(self->stream, 10 * MSEC) == -ETIME);
		step_done(self->steps);
	}
	step_wait(self->steps, 1);
	return child;
}

static bool ends_well(pid_t child)
{
	child_await(child);
	return child_passed(child);
}

static void __attribute__((noreturn)) finish_victim(FIXTURE_DATA(stall) * self)
{
	_exit(!cpu_reads_plus(self->in_vram, PAGE, PATTERN(1), 1));
}

TEST_F(stall, others_go_on_and_a_late_answer_counts)
{
	pid_t victim, other;

	REQUIRE_FUSE(self);
	victim = start_victim(self, variant);
	if (!victim) {
		/* This needs the mmap lock, which the CPU's own fault would have dropped. */
		SYS(munmap(map_pattern(PAGE, PATTERN(2)), PAGE));
		step_done(self->steps);
		stream_finish(self->stream);
		CHECK(gpu_reads(self->gpu, self->file, FUSE_SIZE, FUSE_PATTERN));
		finish_victim(self);
	}
	other = child_start();
	if (!other)
		_exit(!gpu_works(gpu_open(0)));
	EXPECT_TRUE(ends_well(other));
	step_wait(self->steps, 2);
	self->fuse->answer = true;
	EXPECT_TRUE(ends_well(victim));
}

TEST_F(stall, sigkill_ends_it)
{
	pid_t victim;

	REQUIRE_FUSE(self);
	victim = start_victim(self, variant);
	if (!victim)
		_exit(hmmgpu_stream_sync(self->stream));
	SYS(kill(victim, SIGKILL));
	child_await(victim);
	EXPECT_TRUE(child_killed_by(victim, SIGKILL));
}

TEST_F(stall, cancelling_ends_it)
{
	pid_t victim;

	REQUIRE_FUSE(self);
	victim = start_victim(self, variant);
	if (!victim) {
		endless_stop(self->stream);
		CHECK(gpu_works(self->gpu));
		finish_victim(self);
	}
	EXPECT_TRUE(ends_well(victim));
}

TEST_F(stall, another_stream_can_be_destroyed)
{
	pid_t victim;

	REQUIRE_FUSE(self);
	victim = start_victim(self, variant);
	if (!victim) {
		struct hmmgpu_stream *other = gpu_stream(self->gpu);

		MUST(hmmgpu_fill(other, self->mapped, 2, PAGE));
		WAIT_FOR(__atomic_load_n(self->mapped + PAGE - 8, __ATOMIC_RELAXED) == 2);
		/* The job ends meanwhile, though the news may wait behind the fault. */
		hmmgpu_stream_wait(other, 50 * MSEC);
		MUST(hmmgpu_stream_destroy(other));
		self->fuse->answer = true;
		stream_finish(self->stream);
		finish_victim(self);
	}
	EXPECT_TRUE(ends_well(victim));
}

static bool is_asleep(pid_t pid)
{
	char path[32], state = 0;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	file = fopen(path, "re");
	CHECK(file && fscanf(file, "%*d (%*[^)]) %c", &state) == 1);
	fclose(file);
	return state != 'R';
}

TEST_F(stall, sigkill_ends_a_wait_for_a_free_worker)
{
	pid_t victim;

	REQUIRE_FUSE(self);
	victim = start_victim(self, variant);
	if (!victim) {
		struct hmmgpu_stream *last = NULL;

		for (int i = 0; i < MANY_STREAMS; i++) {
			last = gpu_stream(self->gpu);
			MUST(hmmgpu_prefetch(last, self->file, FUSE_SIZE, 0));
		}
		CHECK(hmmgpu_stream_wait(last, 50 * MSEC) == -ETIME);
		step_done(self->steps);
		hmmgpu_stream_destroy(last);
		pause();
	}
	step_wait(self->steps, 2);
	WAIT_FOR(is_asleep(victim));
	SYS(kill(victim, SIGKILL));
	child_await(victim);
	EXPECT_TRUE(child_killed_by(victim, SIGKILL));
}

TEST_F(stall, closing_ends_it)
{
	pid_t victim;

	REQUIRE_FUSE(self);
	victim = start_victim(self, variant);
	if (!victim) {
		hmmgpu_close(self->gpu);
		CHECK(gpu_works(gpu_open(0)));
		finish_victim(self);
	}
	EXPECT_TRUE(ends_well(victim));
}

TEST_F(stall, exec_ends_it)
{
	pid_t victim;

	REQUIRE_FUSE(self);
	victim = start_victim(self, variant);
	if (!victim)
		SYS(execlp("true", "true", NULL));
	EXPECT_TRUE(ends_well(victim));
}

TEST_F(stall, unbinding_ends_it)
{
	pid_t victim, root;

	REQUIRE_FUSE(self);
	victim = start_victim(self, variant);
	if (!victim) {
		CHECK(hmmgpu_stream_wait(self->stream, PATIENCE) == -ENODEV);
		step_wait(self->steps, 2);
		finish_victim(self);
	}
	root = child_start();
	if (!root) {
		struct slot slot = slot_of(gpu_open(0));

		slot_rebind(&slot);
		step_done(self->steps);
		_exit(0);
	}
	EXPECT_TRUE(ends_well(root));
	EXPECT_TRUE(ends_well(victim));
}

TEST_HARNESS_MAIN
