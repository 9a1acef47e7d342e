/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Processes that keep GPU 0 migrating, faulting, flushing and evicting while a test does something
 * to it. They check every byte that they can still expect.
 */
#ifndef SELFTESTS_DEVICE_LOAD_H
#define SELFTESTS_DEVICE_LOAD_H

#include <stdbool.h>

/* The worst that a worker may see */
enum load_harm {
	LOAD_UNHARMED,
	/* -ENODEV, with all its data still there */
	LOAD_LOSES_GPU,
	/* Also SIGBUS, but never wrong data */
	LOAD_LOSES_PAGES,
};

struct load;

/* Returns once every worker has done a round. */
struct load *load_start(enum load_harm allowed);
/* Returns once every worker has done a whole round after this call. */
void load_wait(struct load *load);
/* Stops unharmed workers, waits for the others to notice, and says whether all ended well. */
bool load_finish(struct load *load);

#endif
