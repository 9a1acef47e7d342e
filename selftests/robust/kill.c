// SPDX-License-Identifier: GPL-2.0-only
/*
 * SIGKILL at random moments. HMMGPU_KILLS is their number over all variants, and HMMGPU_KILL_MS
 * the time that a process may take to go, which means something only on an idle machine.
 */
#include <inttypes.h>
#include <sys/syscall.h>

#include "lib/selftest.h"
#include "lib/userfault.h"
#include "support.h"

#define VARIANTS	4
#define KEPT_SIZE	(64 * PAGE)

/* Each calls step_done() once it is under way, and never returns. */
typedef void workload(struct hmmgpu *gpu, struct steps *steps);

static void run_endless_kernel(struct hmmgpu *gpu, struct steps *steps)
{
	uint64_t *turns = (uint64_t *)map_anon(PAGE);

	MUST(HMMGPU_LAUNCH(gpu, spin, 16, 256, &turns));
	WAIT_FOR(__atomic_load_n(turns, __ATOMIC_RELAXED));
	step_done(steps);
	die("the endless kernel ended: %d", hmmgpu_sync(gpu));
}

static void run_migration(struct hmmgpu *gpu, struct steps *steps)
{
	struct hmmgpu *other = gpu_open(hmmgpu_device_count() - 1);
	char *buffer = map_thp(BLOCK) ?: map_anon(BLOCK);

	cpu_write(buffer, BLOCK, PATTERN(1));
	step_done(steps);
	for (uint64_t added = 1;; added++) {
		gpu_prefetch(other, buffer, BLOCK, gpu_index(other));
		gpu_add(gpu, buffer, BLOCK, 1);
		CHECK(cpu_reads_plus(buffer, BLOCK, PATTERN(1), added));
	}
}

static void run_eviction(struct hmmgpu *gpu, struct steps *steps)
{
	char *buffer = map_anon(3 * BLOCK);

	leave_vram(gpu, 2 * BLOCK);
	for (size_t i = 0;; i++) {
		if (i == 2)
			step_done(steps);
		gpu_prefetch(gpu, buffer + i % 3 * BLOCK, BLOCK, gpu_index(gpu));
	}
}

static void run_setup(struct hmmgpu *gpu, struct steps *steps)
{
	char *buffer = map_pattern(KEPT_SIZE, PATTERN(1));

	step_done(steps);
	for (;; gpu = gpu_open(0)) {
		gpu_add(gpu, buffer, KEPT_SIZE, 1);
		MUST(hmmgpu_register(gpu, buffer, KEPT_SIZE / 2, 0));
		gpu_alloc(gpu, HMMGPU_MEMORY_DEVICE, vram_size(gpu));
		hmmgpu_close(gpu);
	}
}

GPU_FIXTURE(sigkill);

FIXTURE_VARIANT(sigkill) {
	workload *run;
};

FIXTURE_VARIANT_ADD(sigkill, endless_kernel) { run_endless_kernel };
FIXTURE_VARIANT_ADD(sigkill, migration) { run_migration };
FIXTURE_VARIANT_ADD(sigkill, eviction) { run_eviction };
FIXTURE_VARIANT_ADD(sigkill, setup) { run_setup };

/* Returns how long the process took to go, and to give its VRAM back. */
static int64_t kill_one(struct hmmgpu *gpu, workload *run, uint64_t *random)
{
	struct steps *steps = steps_create();
	pid_t victim = child_start();
	int64_t killed;

	if (!victim)
		run(gpu_open(0), steps);
	step_wait(steps, 1);
	usleep(random_below(random, 1UL << (12 + random_below(random, 7))));
	killed = now();
	SYS(kill(victim, SIGKILL));
	CHECK(child_killed_by(victim, SIGKILL));
	WAIT_FOR(gpu_attribute(gpu, HMMGPU_ATTR_VRAM_FREE) + KEPT_SIZE >= vram_size(gpu));
	return now() - killed;
}

TEST_F_TIMEOUT(sigkill, at_random_moments, 1800)
{
	uint64_t random = seed_for(option("SEED", 1), 0), kills = option("KILLS", 24) / VARIANTS;
	char *kept = map_pattern(KEPT_SIZE, PATTERN(2));
	int64_t slowest = 0;

	if (variant->run == run_endless_kernel)
		REQUIRE_LAUNCH(self->gpu);
	ASSERT_GT(kills, 0);
	for (uint64_t i = 0; i < kills; i++) {
		int64_t took;

		gpu_add(self->gpu, kept, KEPT_SIZE, 1);
		took = kill_one(self->gpu, variant->run, &random);
		slowest = took > slowest ? took : slowest;
	}
	note("%" PRIu64 " kills; the slowest took %lld ms", kills, slowest / MSEC);
	EXPECT_LE(slowest / MSEC, option("KILL_MS", PATIENCE / MSEC));
	EXPECT_TRUE(cpu_reads_plus(kept, KEPT_SIZE, PATTERN(2), kills));
	SYS(munmap(kept, KEPT_SIZE));
	await_empty_vram();
	EXPECT_TRUE(gpu_works(self->gpu));
}

/*
 * The blocked fault holds the address space, whose mapping of device memory holds the file. The
 * parent keeps the userfaultfd open, so only the victim's exit can break that ring.
 */
TEST(a_blocked_fault_does_not_outlive_its_process)
{
	int *victims_fd = (int *)map_shared(PAGE), pidfd;
	struct steps *steps = steps_create();
	struct hmmgpu *gpu = gpu_open(0);
	pid_t victim;

	REQUIRE(!geteuid(), "only root may handle the kernel's faults");
	victim = child_start();
	if (!victim) {
		char *missing = map_anon(PAGE);

		gpu = gpu_open(0);
		leave_vram(gpu, BLOCK);
		*victims_fd = SYS(userfault_register(missing, PAGE, 0, UFFDIO_REGISTER_MODE_MISSING));
		MUST(hmmgpu_fill(hmmgpu_default_stream(gpu), missing, 1, PAGE));
		userfault_next(*victims_fd);
		step_done(steps);
		pause();
	}
	step_wait(steps, 1);
	pidfd = SYS(syscall(SYS_pidfd_open, victim, 0));
	SYS(syscall(SYS_pidfd_getfd, pidfd, *victims_fd, 0));
	SYS(kill(victim, SIGKILL));
	ASSERT_TRUE(child_killed_by(victim, SIGKILL));
	await_empty_vram();
}

TEST_HARNESS_MAIN
