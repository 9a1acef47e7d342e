/* SPDX-License-Identifier: GPL-2.0-only */
/* A FUSE file system that is one file, whose server answers no read until it is told to. */
#ifndef SELFTESTS_PROCESS_FUSE_H
#define SELFTESTS_PROCESS_FUSE_H

#include <stdatomic.h>

#include "lib/check.h"
#include "lib/pattern.h"
#include "mounts.h"

#define FUSE_SIZE	(16 * PAGE)
#define FUSE_PATTERN	PATTERN(7)

/* In shared memory */
struct fuse {
	struct mount mount;
	atomic_int reads;
	atomic_bool answer;
};

/* The server is a child, and ends with the caller. NULL if the kernel has no FUSE. */
struct fuse *fuse_start(void);

#endif
