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
 *
 * Version 2 adds these:
 *
 * - The section .hmmgpu.info is an array of struct hmmgpu_kernel_info.
 * - The variables of .tdata, which are the C library's, are private to a thread.
 *   The loader makes their R_RISCV_TPREL_ADD instructions add gp instead of tp.
 *   Threads then start at hmmgpu_thread_start with their kernel's address in gp,
 *   and that function points gp to a copy of .tdata on the stack.
 * - The symbols hmmgpu_messages and hmmgpu_heap, which are described below.
 */
#define HMMGPU_IMAGE_VERSION	2

/* Bytes in a new log. It takes memory only as far as it has been used. */
#define HMMGPU_LOG_SIZE		(64UL << 20)

#ifndef __ASSEMBLER__
#include <stdint.h>

/*
 * An image that prints has a ring as the symbol hmmgpu_log, whose size says how
 * large the ring is. A GPU thread reserves bytes by advancing @head, then fills
 * them. The text has no NUL, so a zero is a byte that is not yet written. The
 * library zeroes what it has read, then advances @tail.
 *
 * The symbol hmmgpu_messages is a ring of the records of message_format.h.
 */
struct hmmgpu_log {
	uint64_t head;
	uint64_t tail;
	uint64_t dropped;	/* messages that found no room */
	char data[];
};

#define HMMGPU_HEAP_UNIT	32UL

/*
 * An image that has malloc() has a pointer to this as the symbol hmmgpu_heap. The
 * library sets it before the first launch. All but the first two members start as zero.
 */
struct hmmgpu_heap {
	char *memory;
	uint64_t units;
	uint64_t used_units;
	uint64_t cursor;
	uint64_t bitmap[];	/* of the units that are in use */
};
#endif

#endif
