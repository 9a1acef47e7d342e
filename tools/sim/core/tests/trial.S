/* SPDX-License-Identifier: MIT */
/*
 * Runs the random program of a struct trial, as a kernel on the core or lane by
 * lane as a Linux program under qemu-riscv64.
 */
#include "hmmgpu_launch.h"
#include "image.h"

#define SYS_READ	63
#define SYS_WRITE	64
#define SYS_EXIT	93
#define SYS_MMAP	222

/* All but zero, sp, gp, tp, s0 and x30, which hold addresses and the lane's number */
#define DATA_REGISTERS	1, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, \
			24, 25, 26, 27, 28, 29, 31
#define FP_REGISTERS	0, 2, 3, 4, 8, 30, DATA_REGISTERS
#define FRAME		(LANE_STACK_SIZE + 16)

.macro copy_stack to, to_offset, from, from_offset
	.set at, 0
	.rept LANE_STACK_SIZE / 8
	ld	t0, \from_offset + at(\from)
	sd	t0, \to_offset + at(\to)
	.set at, at + 8
	.endr
.endm

	.text
	.globl	trial
trial:
	csrr	tp, HMMGPU_CSR_LOCAL_ID
run_lane:
	addi	sp, sp, -FRAME
	sd	ra, LANE_STACK_SIZE(sp)
	li	t0, TRIAL_LANE_SIZE
	mul	t0, t0, tp
	li	s0, TRIAL_BASE + TRIAL_LANES + LANE_SCRATCH
	add	s0, s0, t0
	li	x30, LANE_LOG - LANE_SCRATCH
	add	x30, x30, s0
	li	gp, TRIAL_BASE + TRIAL_COMMON
	copy_stack sp, 0, s0, LANE_STACK - LANE_SCRATCH
	ld	t0, LANE_FCSR - LANE_SCRATCH(s0)
	fscsr	t0
	.irp n, FP_REGISTERS
	fld	f\n, LANE_F - LANE_SCRATCH + 8 * \n(s0)
	.endr
	.irp n, DATA_REGISTERS
	ld	x\n, LANE_X - LANE_SCRATCH + 8 * \n(s0)
	.endr

	/* The program ends by jumping to the address that is left for it here. */
	la	t0, 1f
	sd	t0, LANE_STACK_SIZE + 8(sp)
	li	t0, TRIAL_BASE
	jr	t0

1:	.irp n, DATA_REGISTERS
	sd	x\n, LANE_X - LANE_SCRATCH + 8 * \n(s0)
	.endr
	.irp n, FP_REGISTERS
	fsd	f\n, LANE_F - LANE_SCRATCH + 8 * \n(s0)
	.endr
	frcsr	t0
	sd	t0, LANE_FCSR - LANE_SCRATCH(s0)
	copy_stack s0, LANE_STACK - LANE_SCRATCH, sp, 0
	ld	ra, LANE_STACK_SIZE(sp)
	addi	sp, sp, FRAME
	ret

/* Read or write the whole trial, and exit at the end of the input. */
.macro transfer call, fd
	li	a1, TRIAL_BASE
	li	a2, TRIAL_SIZE
1:	li	a0, \fd
	li	a7, \call
	ecall
	blez	a0, exit
	add	a1, a1, a0
	sub	a2, a2, a0
	bnez	a2, 1b
.endm

	.globl	trial_main
trial_main:
	li	a0, TRIAL_BASE
	li	a1, TRIAL_SIZE
	li	a2, 0x7		/* PROT_READ | PROT_WRITE | PROT_EXEC */
	li	a3, 0x32	/* MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS */
	li	a4, -1
	li	a5, 0
	li	a7, SYS_MMAP
	ecall
next_trial:
	transfer SYS_READ, 0
	fence.i
	li	tp, 0
next_lane:
	call	run_lane
	addi	tp, tp, 1
	li	t0, HMMGPU_WARP_SIZE
	bne	tp, t0, next_lane
	transfer SYS_WRITE, 1
	j	next_trial
exit:
	li	a7, SYS_EXIT
	ecall
