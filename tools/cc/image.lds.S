/* SPDX-License-Identifier: MIT */
/* The layout of a GPU image, as tools/lib/image_format.h describes it */
#include <hmmgpu_launch.h>

#include "image_format.h"

ENTRY(hmmgpu_image_start)

PHDRS {
	constants PT_LOAD FLAGS(5);
	variables PT_LOAD FLAGS(6);
	shared PT_TLS;
}

SECTIONS {
	/*
	 * Beyond the reach of 32 bits. The linker then refuses code with absolute
	 * addresses, and makes the address of a missing weak symbol a true NULL.
	 */
	. = 0x100000000;
	hmmgpu_image_start = .;

	.hmmgpu.kernels : { *(.hmmgpu.kernels) } :constants
	.text : { *(.text .text.*) } :constants
	.rodata : { *(.rodata .rodata.* .srodata .srodata.* .data.rel.ro*) } :constants
	.hmmgpu.info : { *(.hmmgpu.info) } :constants
	.init_array : { *(.init_array* .preinit_array* .fini_array* .ctors* .dtors*) } :constants

	. = ALIGN(4096);
	.tdata : { *(.tdata .tdata.*) } :variables :shared
	.tbss : { *(.tbss .tbss.* .tcommon) } :variables :shared
	.data : { *(.data .data.* .sdata .sdata.* .got .got.*) } :variables
	.bss : { *(.sbss .sbss.* .bss .bss.* COMMON) } :variables

	.hmmgpu.version 0 (INFO) : { LONG(HMMGPU_IMAGE_VERSION) }
	/DISCARD/ : { *(.eh_frame .note .note.*) }
}

ASSERT(SIZEOF(.init_array) == 0, "GPU code cannot have global constructors or destructors")
ASSERT(SIZEOF(.tdata) == 0, "HMMGPU_SHARED variables start as zero, and cannot be initialised")
ASSERT(SIZEOF(.tbss) <= HMMGPU_MAX_SHARED_SIZE,
       "the HMMGPU_SHARED variables of one module are limited to 96 KiB in all")
