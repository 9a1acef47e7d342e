/* SPDX-License-Identifier: MIT */
#ifndef HMMGPU_IMAGE_FORMAT_H
#define HMMGPU_IMAGE_FORMAT_H

/*
 * What the library and the GPU runtime agree on.
 *
 * An image is a static RV64GC ELF executable that keeps its relocations. Its code
 * is position-independent, so a loader applies only R_RISCV_64. PT_TLS describes
 * block-shared memory. The section .hmmgpu.version holds the 32-bit version, and
 * the kernels are the global functions of the section .hmmgpu.kernels.
 */
#define HMMGPU_IMAGE_VERSION	1

#ifndef __ASSEMBLER__
#include <stdint.h>

#define HMMGPU_LOG_SIZE		(1UL << 20)

/*
 * An image that prints has this ring as the symbol hmmgpu_log. A GPU thread
 * reserves bytes by advancing @head, then fills them. The text has no NUL, so a
 * zero is a byte that is not yet written. The library zeroes what it has read,
 * then advances @tail.
 */
struct hmmgpu_log {
	uint64_t head;
	uint64_t tail;
	uint64_t dropped;	/* messages that found no room */
	char text[HMMGPU_LOG_SIZE];
};
#endif

#endif
