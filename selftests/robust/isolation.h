/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SELFTESTS_ROBUST_ISOLATION_H
#define SELFTESTS_ROBUST_ISOLATION_H

#include <stdint.h>

#define SECRET	0x5ec2e75ec2e75ec2ULL

/* Shared between the CPU and the kernels. The last four are the OR of all that was seen there. */
struct findings {
	uint64_t turns, stop;
	uint64_t registers, stack, shared, args;
};

#endif
