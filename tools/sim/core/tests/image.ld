/* SPDX-License-Identifier: MIT */
/* One flat, read-only segment at IMAGE_BASE, which starts with the table of kernels */
ENTRY(trial_main)
SECTIONS
{
	. = 0x10000;
	.text : { KEEP(*(.kernels)) *(.text .text.* .rodata .rodata.* .srodata .srodata.*) }
}
