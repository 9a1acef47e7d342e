// SPDX-License-Identifier: GPL-2.0-only
/* What one process can take of a device, and what that leaves for the others */
#include <hmmgpu_drm.h>
#include <sys/ioctl.h>

#include "scene.h"

TEST(full_queues_stall_nobody_else)
{
	struct load *load = load_start(LOAD_UNHARMED);
	struct hmmgpu *gpu = gpu_await();
	struct hmmgpu_stream *streams[HMMGPU_DEV_MAX_JOBS - 1];
	char *pages = map_shared(ARRAY_SIZE(streams) * PAGE);

	for (size_t i = 0; i < ARRAY_SIZE(streams); i++) {
		const struct hmmgpu_op op = {
			.type = HMMGPU_OP_FILL,
			.repeat = UINT32_MAX,
			.dst = pages + i * PAGE,
			.size = PAGE,
			.value = 1,
		};

		streams[i] = gpu_stream(gpu);
		MUST(hmmgpu_submit(streams[i], &op, 1));
	}
	for (size_t i = 0; i < ARRAY_SIZE(streams); i++)
		WAIT_FOR(__atomic_load_n(pages + i * PAGE, __ATOMIC_RELAXED));

	/* Every job faults at once, again and again, while the others make progress. */
	for (int turn = 0; turn < 3; turn++) {
		SYS(madvise(pages, ARRAY_SIZE(streams) * PAGE, MADV_DONTNEED));
		load_wait(load);
	}
	EXPECT_TRUE(load_finish(load));

	for (size_t i = 0; i < ARRAY_SIZE(streams); i++)
		endless_stop(streams[i]);
	hmmgpu_close(gpu);
}

/* Attach through a new file of the node that @fd is, and return 0 or a negative errno. */
static int attach(int fd)
{
	struct drm_hmmgpu_attach args = {};
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	fd = SYS(open(path, O_RDWR));
	return ioctl(fd, DRM_IOCTL_HMMGPU_ATTACH, &args) ? -errno : 0;
}

static pid_t attach_in_child(int fd, int expected, struct steps *steps)
{
	pid_t child = child_start();

	if (child)
		return child;
	CHECK(attach(fd) == expected);
	step_done(steps);
	for (;;)
		pause();
}

TEST(address_spaces_run_out)
{
	struct hmmgpu *gpu = gpu_await();
	struct slot slot = slot_of(gpu);
	struct steps *steps = steps_create();
	pid_t children[HMMGPU_DEV_MAX_CONTEXTS];
	int count = 0;

	REQUIRE(slot_is_pci(&slot), "only the PCI device has this limit");

	/* This process has one already. */
	while (count < HMMGPU_DEV_MAX_CONTEXTS - 1)
		children[count++] = attach_in_child(hmmgpu_fd(gpu), 0, steps);
	step_wait(steps, count);
	children[count++] = attach_in_child(hmmgpu_fd(gpu), -ENOSPC, steps);
	step_wait(steps, count);
	EXPECT_TRUE(gpu_works(gpu));

	SYS(kill(children[0], SIGKILL));
	EXPECT_TRUE(child_killed_by(children[0], SIGKILL));
	children[0] = attach_in_child(hmmgpu_fd(gpu), 0, steps);
	step_wait(steps, count + 1);

	while (count--) {
		SYS(kill(children[count], SIGKILL));
		EXPECT_TRUE(child_killed_by(children[count], SIGKILL));
	}
	hmmgpu_close(gpu);
}

TEST_HARNESS_MAIN
