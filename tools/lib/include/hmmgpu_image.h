/* SPDX-License-Identifier: MIT */
/* What a GPU image states about its kernels. Both processors' code can include this. */
#ifndef HMMGPU_IMAGE_H
#define HMMGPU_IMAGE_H

#include <stdint.h>

/**
 * struct hmmgpu_parameter - Where one parameter of a kernel lies in its arguments
 * @offset: Bytes from their start.
 * @size: Bytes.
 */
struct hmmgpu_parameter {
	uint32_t offset;
	uint32_t size;
};

/**
 * struct hmmgpu_kernel_info - What a kernel needs
 * @entry: The kernel.
 * @parameters: Its parameters, in order.
 * @parameter_count: How many.
 * @args_size: Bytes of arguments. A launch must give at least as many.
 * @shared_size: Bytes of static shared memory, from the start of the window.
 * @stack_size: Bytes of stack that it is known to need. A launch adds its own.
 * @max_threads: The most threads that a block may have, or 0 for the GPU's limit.
 * @reserved: Zero.
 *
 * An image need not state this for a kernel. @shared_size is then that of all the
 * image's ``HMMGPU_SHARED`` variables, and the other numbers are 0.
 */
struct hmmgpu_kernel_info {
	void (*entry)(const void *args);
	const struct hmmgpu_parameter *parameters;
	uint32_t parameter_count;
	uint32_t args_size;
	uint32_t shared_size;
	uint32_t stack_size;
	uint32_t max_threads;
	uint32_t reserved[3];
};

#endif /* HMMGPU_IMAGE_H */
