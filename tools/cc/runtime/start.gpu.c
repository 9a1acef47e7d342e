// SPDX-License-Identifier: MIT
/*
 * Where threads start if the image has variables that are private to each, as
 * image_format.h describes. It pushes their first values, and goes on to the kernel.
 */

/* Without a section that has contents, the linker would not store .tdata if it is all zeros. */
__asm__(".section .tdata.hmmgpu_private, \"awT\", @progbits\n"
	".text\n"
	".globl	hmmgpu_thread_start\n"
	".type	hmmgpu_thread_start, @function\n"
	"hmmgpu_thread_start:\n"
	"	mv	t0, gp\n"
	"	lla	t1, hmmgpu_private_start\n"
	"	lla	t2, hmmgpu_private_end\n"
	"1:	addi	t2, t2, -8\n"
	"	addi	sp, sp, -8\n"
	"	ld	t3, 0(t2)\n"
	"	sd	t3, 0(sp)\n"
	"	bne	t1, t2, 1b\n"
	"	mv	gp, sp\n"
	"	jr	t0\n"
	".size	hmmgpu_thread_start, . - hmmgpu_thread_start");
