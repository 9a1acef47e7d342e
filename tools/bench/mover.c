// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "floor/uapi/floor.h"
#include "mover.h"

/* lib/test_hmm's interface is not among the headers that a kernel installs. */
struct peer_command {
	uint64_t address;
	uint64_t data;
	uint64_t pages;
	uint64_t pages_done;
	uint64_t faults;
};

#define PEER_READ	_IOWR('H', 0, struct peer_command)
#define PEER_TO_DEVICE	_IOWR('H', 2, struct peer_command)
#define PEER_TO_HOST	_IOWR('H', 3, struct peer_command)

static const struct {
	const char *name;
	const char *node;
} kinds[MOVERS] = {
	[MOVER_SIMULATED] = { "hmmgpu" },
	[MOVER_FLOOR] = { "the floor", "/dev/" FLOOR_NAME },
	[MOVER_BUILT_IN] = { "built-in device" },
	[MOVER_PEER] = { "test_hmm", "/dev/hmm_dmirror0" },
};

const char *mover_name(enum mover_kind kind)
{
	return kinds[kind].name;
}

bool mover_exists(enum mover_kind kind)
{
	return !kinds[kind].node || !access(kinds[kind].node, F_OK);
}

struct mover mover_open(enum mover_kind kind, size_t size)
{
	struct mover mover = { .kind = kind };

	if (kinds[kind].node)
		mover.fd = (int)SYS(open(kinds[kind].node, O_RDWR));
	else
		mover.gpu = kind == MOVER_BUILT_IN ? open_built_in_gpu() : open_simulated_gpu();
	if (kind == MOVER_PEER)
		mover.bounce = buffer_marked(size, true);
	return mover;
}

/* These three return how many pages they dealt with. */
static size_t ask_peer(const struct mover *mover, unsigned long request, struct buffer buffer)
{
	struct peer_command command = {
		.address = (uintptr_t)buffer.data,
		.data = (uintptr_t)mover->bounce.data,
		.pages = buffer.size / PAGE,
	};

	SYS(ioctl(mover->fd, request, &command));
	return command.pages_done;
}

static size_t ask_floor(const struct mover *mover, unsigned long request, struct buffer buffer)
{
	struct floor_range range = { (uintptr_t)buffer.data, buffer.size };

	return SYS(ioctl(mover->fd, request, &range));
}

static size_t ask_gpu(struct hmmgpu *gpu, bool to_device, struct buffer buffer)
{
	struct hmmgpu_counters before = gpu_counters(gpu), after;

	gpu_prefetch(gpu, buffer, to_device ? gpu_index(gpu) : HMMGPU_HOST);
	after = gpu_counters(gpu);
	return (to_device ? after.bytes_to_device - before.bytes_to_device :
			    after.bytes_to_host - before.bytes_to_host) / PAGE;
}

static double time_for_each(const struct mover *mover, double start, size_t done,
			    struct buffer buffer)
{
	double time = now_us() - start;

	if (done != buffer.size / PAGE)
		die("%s did %zu pages of %zu", mover_name(mover->kind), done, buffer.size / PAGE);
	return time / (double)done;
}

static double move(const struct mover *mover, bool to_device, struct buffer buffer)
{
	double start = now_us();
	size_t done;

	if (mover->kind == MOVER_PEER)
		done = ask_peer(mover, to_device ? PEER_TO_DEVICE : PEER_TO_HOST, buffer);
	else if (mover->kind == MOVER_FLOOR)
		done = ask_floor(mover, to_device ? FLOOR_TO_DEVICE : FLOOR_TO_HOST, buffer);
	else
		done = ask_gpu(mover->gpu, to_device, buffer);
	return time_for_each(mover, start, done, buffer);
}

double move_to_device(const struct mover *mover, struct buffer buffer)
{
	return move(mover, true, buffer);
}

double move_to_host(const struct mover *mover, struct buffer buffer)
{
	return move(mover, false, buffer);
}

double peer_read_back(const struct mover *mover, struct buffer buffer)
{
	double start = now_us();

	return time_for_each(mover, start, ask_peer(mover, PEER_READ, buffer), buffer);
}
