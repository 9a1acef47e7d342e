/* SPDX-License-Identifier: MIT */
/* Puts the GPU image at IMAGE_PATH into a host program, where libhmmgpu finds it. */
	.section .rodata.hmmgpu_image, "a"
	.balign	16
.Lstart:
	.incbin	IMAGE_PATH
.Lend:

	.section .data.rel.ro, "aw"
	.balign	8
	.globl	hmmgpu_linked_image
	.type	hmmgpu_linked_image, @object
hmmgpu_linked_image:
	.quad	.Lstart
	.quad	.Lend - .Lstart
	.size	hmmgpu_linked_image, . - hmmgpu_linked_image

	.section .note.GNU-stack, "", @progbits
