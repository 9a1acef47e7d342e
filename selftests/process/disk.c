// SPDX-License-Identifier: GPL-2.0-only
/* A GPU gets as much of a disk as the CPU of the thread that submitted the work, and no more. */
#include <sys/quota.h>
#include <sys/syscall.h>

#include "lib/selftest.h"
#include "lib/touch.h"
#include "mounts.h"

#define DISK_SIZE	(4 * MIB)
/* Root can store all of it, and nobody else can. */
#define SIZE		(3 * MIB)
#define QUOTA		MIB

FIXTURE(disk) {
	struct mount mount;
	bool mounted;
};

FIXTURE_VARIANT(disk) {
	bool quota;
};

FIXTURE_VARIANT_ADD(disk, root_reserve) { .quota = false };
FIXTURE_VARIANT_ADD(disk, quota) { .quota = true };

FIXTURE_SETUP(disk)
{
	struct dqblk limit = { .dqb_bhardlimit = QUOTA / KIB, .dqb_valid = QIF_BLIMITS };

	self->mounted = getenv("HMMGPU_VM") && !geteuid() &&
			mount_ext4(&self->mount, DISK_SIZE, variant->quota ? 0 : 50);
	if (self->mounted && variant->quota)
		SYS(quotactl(QCMD(Q_SETQUOTA, USRQUOTA), self->mount.device, NOBODY, (char *)&limit));
}

FIXTURE_TEARDOWN(disk)
{
}

#define REQUIRE_DISK(self) \
	REQUIRE((self)->mounted, "only for root in a guest that has loop devices and quotas")

struct file {
	int fd;
	char *addr;
};

/* It is nobody's, whoever writes to it. */
static struct file file_map(const struct mount *mount)
{
	struct file file = { file_create_sparse(mount->path, SIZE) };

	SYS(fchown(file.fd, NOBODY, -1));
	file.addr = map_guarded(SIZE, PROT_RW, MAP_SHARED, file.fd);
	/* With read-ahead, later kernels take space for several pages at a time. */
	SYS(madvise(file.addr, SIZE, MADV_RANDOM));
	return file;
}

/* Returns the space that it took. */
static size_t file_remove(struct file file)
{
	size_t space = file_space(file.fd);

	SYS(ftruncate(file.fd, 0));
	SYS(munmap(file.addr, SIZE));
	close(file.fd);
	return space;
}

/* Whether the CPU and the GPU, in that order, each get @signal and store the same amount */
static bool both_get(struct hmmgpu *gpu, const struct mount *mount, int signal)
{
	size_t stored[2];
	int signals[2];

	for (int i = 0; i < 2; i++) {
		struct file file = file_map(mount);

		signals[i] = touch_write(i ? gpu : CPU, file.addr, SIZE, 1);
		stored[i] = file_remove(file);
	}
	if (signals[0] == signal && signals[1] == signal && stored[0] == stored[1] && stored[0])
		return true;
	note("the CPU stored %zu KiB and got signal %d; the GPU stored %zu KiB and got %d",
	     stored[0] / KIB, signals[0], stored[1] / KIB, signals[1]);
	return false;
}

/* Unlike glibc's, this changes the calling thread alone. It can be undone. */
static void act_as(uid_t user)
{
	SYS(syscall(SYS_setresuid, -1, 0, -1));
	SYS(syscall(SYS_setresgid, -1, user, -1));
	SYS(syscall(SYS_setresuid, -1, user, -1));
}

TEST_F(disk, limits_a_user)
{
	struct hmmgpu *gpu = gpu_open(0);

	REQUIRE_DISK(self);
	drop_privileges();
	EXPECT_TRUE(both_get(gpu, &self->mount, SIGBUS));
}

TEST_F(disk, follows_a_change_of_user)
{
	struct hmmgpu *gpu = gpu_open(0);

	REQUIRE_DISK(self);
	EXPECT_TRUE(both_get(gpu, &self->mount, 0));
	act_as(NOBODY);
	EXPECT_TRUE(both_get(gpu, &self->mount, SIGBUS));
	act_as(0);
	EXPECT_TRUE(both_get(gpu, &self->mount, 0));
	drop_privileges();
	EXPECT_TRUE(both_get(gpu, &self->mount, SIGBUS));
}

struct job {
	struct hmmgpu *gpu;
	struct mount *mount;
};

static void *store_as_nobody(void *data)
{
	struct job *job = data;

	act_as(NOBODY);
	CHECK(both_get(job->gpu, job->mount, SIGBUS));
	return NULL;
}

TEST_F(disk, limits_one_thread)
{
	struct job job = { gpu_open(0), &self->mount };
	pthread_t thread;

	REQUIRE_DISK(self);
	MUST(pthread_create(&thread, NULL, store_as_nobody, &job));
	MUST(pthread_join(thread, NULL));
	EXPECT_TRUE(both_get(job.gpu, job.mount, 0));
}

/* The user's work is still waiting when root submits more, and must not borrow root's rights. */
TEST_F(disk, queued_work_keeps_its_user)
{
	struct hmmgpu *gpu = gpu_open(0);
	struct hmmgpu_stream *gate, *stream = gpu_stream(gpu);
	struct hmmgpu_event *opened;
	struct file file;

	REQUIRE_DISK(self);
	file = file_map(&self->mount);
	gate = blocked_stream(gpu);
	MUST(hmmgpu_event_create(gpu, &opened));
	MUST(hmmgpu_event_record(opened, gate));
	act_as(NOBODY);
	MUST(hmmgpu_stream_wait_event(stream, opened));
	MUST(hmmgpu_fill(stream, file.addr, 1, SIZE));
	act_as(0);
	gpu_fill(gpu, map_anon(PAGE), PAGE, 1);
	endless_stop(gate);
	EXPECT_EQ(SIGBUS, stream_signal(stream));
	EXPECT_LT(file_remove(file), SIZE);
}

TEST_HARNESS_MAIN
