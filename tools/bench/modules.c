// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "modules.h"
#include "support.h"

/* A process's pages and notifiers hold the driver for a moment after it has gone. */
#define UNLOAD_TRIES	3000
#define UNLOAD_PAUSE_US	10000

static const char *driver_path(void)
{
	const char *path = getenv("HMMGPU_MODULE");

	if (!getenv("HMMGPU_VM") || !path)
		die("this replaces kernel modules, so it runs only in a guest: use \"make bench\"");
	return path;
}

static void insert_module(const char *path, const char *parameters)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || (syscall(SYS_finit_module, fd, parameters, 0) && errno != EEXIST))
		die("cannot load %s: %s", path, strerror(errno));
	close(fd);
}

void load_driver(const char *parameters)
{
	const char *path = driver_path();
	char all[1024];

	snprintf(all, sizeof(all), "%s %s", getenv("HMMGPU_MODULE_ARGS") ?: "", parameters);
	for (int tries = 0; syscall(SYS_delete_module, "hmmgpu", O_NONBLOCK) && errno != ENOENT;
	     tries++) {
		if (errno != EAGAIN || tries == UNLOAD_TRIES)
			die("cannot unload hmmgpu: %s", strerror(errno));
		usleep(UNLOAD_PAUSE_US);
	}
	insert_module(path, all);
}

void load_references(const char *floor)
{
	pid_t child;

	driver_path();
	if (floor)
		insert_module(floor, "");

	child = child_start();
	if (!child)
		SYS(execlp("modprobe", "modprobe", "--quiet", "test_hmm", NULL));
	/* Without it, the benchmarks say which figures are missing. */
	child_succeeded(child);
}
