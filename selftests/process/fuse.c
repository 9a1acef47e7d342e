// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <linux/fuse.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "fuse.h"
#include "lib/system.h"

/* One for each page is the most that can be under way. */
#define MAX_HELD (FUSE_SIZE / PAGE)

struct request {
	struct fuse_in_header header;
	union {
		struct fuse_init_in init;
		struct fuse_read_in read;
		char room[FUSE_MIN_READ_BUFFER];
	};
};

static void reply(int device, const struct request *request, int error, void *data, size_t size)
{
	struct fuse_out_header header = { sizeof(header) + size, error, request->header.unique };
	struct iovec parts[] = { { &header, sizeof(header) }, { data, size } };

	SYS(writev(device, parts, 2));
}

static void answer(int device, const struct request *request)
{
	/* Linux lets not even the CPU be killed during a read that is not asynchronous. */
	struct fuse_init_out init = {
		.major = FUSE_KERNEL_VERSION, .minor = FUSE_KERNEL_MINOR_VERSION,
		.max_readahead = FUSE_SIZE, .flags = FUSE_ASYNC_READ, .max_write = PAGE,
	};
	struct fuse_attr_out attributes = {
		.attr_valid = 3600,
		.attr = { .ino = 1, .size = FUSE_SIZE, .mode = S_IFREG | 0666, .nlink = 1 },
	};
	static uint64_t data[FUSE_SIZE / 8];
	struct fuse_open_out opened = {};

	switch (request->header.opcode) {
	case FUSE_INIT:
		return reply(device, request, 0, &init, sizeof(init));
	case FUSE_GETATTR:
		return reply(device, request, 0, &attributes, sizeof(attributes));
	case FUSE_OPEN:
		return reply(device, request, 0, &opened, sizeof(opened));
	case FUSE_READ:
		cpu_write(data, request->read.size, pattern_from(FUSE_PATTERN, request->read.offset));
		return reply(device, request, 0, data, request->read.size);
	case FUSE_INTERRUPT:
		return;
	case FUSE_FLUSH:
	case FUSE_RELEASE:
		return reply(device, request, 0, NULL, 0);
	default:
		return reply(device, request, -EOPNOTSUPP, NULL, 0);
	}
}

static void serve(int device, struct fuse *fuse)
{
	static struct request requests[MAX_HELD + 1];
	size_t held = 0;

	for (;;) {
		struct request *request = &requests[held];

		if (SYS(poll(&(struct pollfd){ device, POLLIN }, 1, 10))) {
			SYS(read(device, request, sizeof(*request)));
			if (request->header.opcode == FUSE_READ) {
				CHECK(++held <= MAX_HELD);
				fuse->reads++;
			} else {
				answer(device, request);
			}
		}
		while (held && fuse->answer)
			answer(device, &requests[--held]);
	}
}

struct fuse *fuse_start(void)
{
	struct fuse *fuse = (struct fuse *)map_shared(PAGE);
	char options[64];
	int device;

	if (!have_device("/dev/fuse", "fuse"))
		return NULL;
	device = SYS(open("/dev/fuse", O_RDWR | O_CLOEXEC));
	snprintf(options, sizeof(options), "fd=%d,rootmode=%o,user_id=0,group_id=0", device, S_IFREG);
	CHECK(mount_create(&fuse->mount, "fuse", options));
	if (!child_start())
		serve(device, fuse);
	/* Only the server keeps the device open, so its end fails all that still waits for it. */
	close(device);
	/* The file is empty until the kernel has asked for its size. */
	SYS(stat(fuse->mount.path, &(struct stat){}));
	return fuse;
}
