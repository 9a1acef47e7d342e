/* SPDX-License-Identifier: MIT */
/* Modules and launches. Programs include <hmmgpu.h>, which includes this. */
#ifndef HMMGPU_MODULE_H
#define HMMGPU_MODULE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Bytes of arguments in one launch */
#define HMMGPU_MAX_ARGS		4096

struct hmmgpu;
struct hmmgpu_kernel;
struct hmmgpu_module;
struct hmmgpu_stream;

/**
 * struct hmmgpu_dim - The size of a grid, in blocks, or of a block, in threads
 * @x: At least 1.
 * @y: 0 means 1.
 * @z: 0 means 1.
 */
struct hmmgpu_dim {
	uint32_t x;
	uint32_t y;
	uint32_t z;
};

/**
 * hmmgpu_module_load() - Load a GPU image
 * @gpu: The GPU that will run it.
 * @path: A file from ``hmmgpu-cc --module``, or NULL for the GPU code that is
 *	linked into the program.
 * @module: Receives the module.
 *
 * Each load of a file has its own globals. The linked-in code is loaded once for
 * each handle, and is the module that HMMGPU_LAUNCH() uses.
 *
 * Return: 0; -ENOEXEC if the image is malformed; -EPROTO if it is of a format
 * that this library does not know; -ENOENT if there is none.
 */
int hmmgpu_module_load(struct hmmgpu *gpu, const char *path, struct hmmgpu_module **module);

/**
 * hmmgpu_module_load_data() - Load a GPU image from memory
 * @gpu: The GPU that will run it.
 * @image: The image, which is copied.
 * @size: Bytes.
 * @module: Receives the module.
 *
 * Return: As hmmgpu_module_load().
 */
int hmmgpu_module_load_data(struct hmmgpu *gpu, const void *image, size_t size,
			    struct hmmgpu_module **module);

/**
 * hmmgpu_module_unload() - Wait for the handle's queued work, then free a module
 * @module: The module. The linked-in one stays until hmmgpu_close().
 *
 * Return: 0 or a negative errno.
 */
int hmmgpu_module_unload(struct hmmgpu_module *module);

/**
 * hmmgpu_module_kernel() - Find a kernel
 * @module: The module.
 * @name: A function that is marked ``HMMGPU_KERNEL``.
 * @kernel: Receives the kernel, which lasts as long as @module.
 *
 * Return: 0 or -ENOENT.
 */
int hmmgpu_module_kernel(struct hmmgpu_module *module, const char *name,
			 struct hmmgpu_kernel **kernel);

/**
 * hmmgpu_module_symbol() - Find a global variable or a GPU function
 * @module: The module.
 * @name: The symbol, which must not be ``static``.
 * @addr: Receives its address. The CPU may use a variable through it directly.
 * @size: Receives its size; may be NULL.
 *
 * Return: 0 or -ENOENT.
 */
int hmmgpu_module_symbol(struct hmmgpu_module *module, const char *name, void **addr,
			 size_t *size);

/**
 * hmmgpu_launch() - Queue a kernel
 * @stream: The stream.
 * @kernel: A kernel of a module that the stream's own handle loaded.
 * @grid: How many blocks.
 * @block: Threads in each, up to 1,024 in all.
 * @args: What the kernel's one parameter will point to. It is copied before the
 *	call returns.
 * @size: Bytes in @args, from 0 to ``HMMGPU_MAX_ARGS``.
 *
 * Return: 0; -EINVAL for a bad shape or kernel; -E2BIG for too many bytes of
 * arguments; -EOPNOTSUPP if the GPU runs no programs.
 */
int hmmgpu_launch(struct hmmgpu_stream *stream, struct hmmgpu_kernel *kernel,
		  struct hmmgpu_dim grid, struct hmmgpu_dim block, const void *args, size_t size);

/**
 * hmmgpu_launch_named() - Queue a linked-in kernel in one dimension
 * @stream: The stream.
 * @name: The kernel.
 * @blocks: How many blocks.
 * @threads: Threads in each.
 * @args: As for hmmgpu_launch().
 * @size: Likewise.
 *
 * Return: As hmmgpu_launch(), or -ENOENT if there is no such kernel.
 */
int hmmgpu_launch_named(struct hmmgpu_stream *stream, const char *name, uint32_t blocks,
			uint32_t threads, const void *args, size_t size);

/**
 * HMMGPU_LAUNCH() - Queue a linked-in kernel on the default stream
 * @gpu: The GPU.
 * @kernel: The kernel's name, without quotes.
 * @blocks: How many blocks.
 * @threads: Threads in each.
 * @args: A pointer to the arguments, whose type gives their size.
 *
 * Return: As hmmgpu_launch_named().
 */
#define HMMGPU_LAUNCH(gpu, kernel, blocks, threads, args) \
	hmmgpu_launch_named(hmmgpu_default_stream(gpu), #kernel, blocks, threads, args, \
			    sizeof(*(args)))

#ifdef __cplusplus
}
#endif

#endif /* HMMGPU_MODULE_H */
