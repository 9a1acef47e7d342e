// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "check.h"
#include "pattern.h"
#include "system.h"
#include "userfault.h"

int userfault_register(void *addr, size_t size, int flags, uint64_t mode)
{
	struct uffdio_register request = { .range = { (uintptr_t)addr, size }, .mode = mode };
	int fd = (int)syscall(SYS_userfaultfd, O_CLOEXEC | flags);
	struct uffdio_api api = { .api = UFFD_API };

	if (fd < 0)
		return -1;
	SYS(ioctl(fd, UFFDIO_API, &api));
	if (ioctl(fd, UFFDIO_REGISTER, &request)) {
		close(fd);
		return -1;
	}
	return fd;
}

struct uffd_msg userfault_next(int fd)
{
	struct uffd_msg message;

	SYS(read(fd, &message, sizeof(message)));
	CHECK(message.event == UFFD_EVENT_PAGEFAULT);
	return message;
}

void userfault_supply(int fd, void *page, uint64_t pattern)
{
	uint64_t data[PAGE / 8];
	struct uffdio_copy copy = { .dst = (uintptr_t)page, .src = (uintptr_t)data, .len = PAGE };

	cpu_write(data, PAGE, pattern);
	/* Two faults can report one page, and a test can unmap it meanwhile. */
	if (ioctl(fd, UFFDIO_COPY, &copy)) {
		CHECK(errno == EEXIST || errno == ENOENT || errno == EAGAIN);
		SYS(ioctl(fd, UFFDIO_WAKE, &(struct uffdio_range){ copy.dst, PAGE }));
	}
}

struct server {
	int fd;
	char *addr;
	uint64_t pattern;
};

static void *serve(void *data)
{
	const struct server *server = data;

	for (;;) {
		size_t offset = userfault_next(server->fd).arg.pagefault.address -
				(uintptr_t)server->addr;

		userfault_supply(server->fd, server->addr + offset,
				 pattern_from(server->pattern, offset));
	}
	return NULL;
}

void userfault_serve(int fd, void *addr, uint64_t pattern)
{
	struct server *server = (struct server *)map_anon(PAGE);
	pthread_t thread;

	*server = (struct server){ fd, addr, pattern };
	MUST(pthread_create(&thread, NULL, serve, server));
}
