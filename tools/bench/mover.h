/* SPDX-License-Identifier: MIT */
/* The four contenders that move pages to a device and back */
#ifndef BENCH_MOVER_H
#define BENCH_MOVER_H

#include "support.h"

enum mover_kind { MOVER_SIMULATED, MOVER_FLOOR, MOVER_BUILT_IN, MOVER_PEER, MOVERS };

struct mover {
	enum mover_kind kind;
	struct hmmgpu *gpu;
	int fd;
	/* Where test_hmm puts the data that it reads back */
	struct buffer bounce;
};

const char *mover_name(enum mover_kind kind);
bool mover_exists(enum mover_kind kind);
/* For buffers of up to @size bytes */
struct mover mover_open(enum mover_kind kind, size_t size);

/* These return the time for each page in microseconds, and fail unless every page moved. */
double move_to_device(const struct mover *mover, struct buffer buffer);
double move_to_host(const struct mover *mover, struct buffer buffer);
/* The part of test_hmm's move to the device that only reads the data back */
double peer_read_back(const struct mover *mover, struct buffer buffer);

#endif
