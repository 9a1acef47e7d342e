/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
#ifndef BENCH_FLOOR_H
#define BENCH_FLOOR_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define FLOOR_NAME	"hmmgpu-floor"
#define FLOOR_MAX_SIZE	(128 << 20)

/* Whole pages of one anonymous mapping. Only one range can be on the device at a time. */
struct floor_range {
	__u64 address;
	__u64 size;
};

/* These return how many pages moved. The pages' contents are lost. */
#define FLOOR_TO_DEVICE	_IOW('F', 0, struct floor_range)
#define FLOOR_TO_HOST	_IOW('F', 1, struct floor_range)

#endif
