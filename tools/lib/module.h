/* SPDX-License-Identifier: MIT */
#ifndef HG_MODULE_H
#define HG_MODULE_H

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include <hmmgpu_module.h>

#include "image.h"
#include "log.h"

struct hg_heap;

/* The modules of one handle. An instance's lock is taken inside this one. */
struct hg_modules {
	pthread_mutex_t lock;
	struct hmmgpu_module *linked;
	size_t heap_size;
	struct hg_heap *heap;			/* NULL until a launch needs it */

	LIST_HEAD(, hmmgpu_module) list;
};

#define HG_MODULES_INITIALIZER \
	{ .lock = PTHREAD_MUTEX_INITIALIZER, .heap_size = HMMGPU_DEFAULT_HEAP_SIZE }

/* An image in the process's memory: the code and the globals of one or more modules */
struct hg_instance {
	void *file;				/* what @image reads, unless it is linked in */
	char *base;				/* where it is loaded */
	pid_t owner;
	struct hg_log logs[HG_LOG_KINDS];
	struct hmmgpu_heap **heap_pointer;	/* NULL unless it has malloc() */
	uint64_t thread_start;			/* 0 unless threads have variables of their own */

	/* For what follows, for reading the logs, and for libelf, which does no locking */
	pthread_mutex_t lock;
	struct hg_image image;
	struct hg_heap *_Atomic heap;		/* may be read without the lock */

	LIST_HEAD(, hmmgpu_module) modules;
};

struct hmmgpu_kernel {
	struct hmmgpu_module *module;
	const char *name;
	struct hmmgpu_kernel_info info;
	bool states_info;
};

/* An instance, as one handle uses it */
struct hmmgpu_module {
	struct hmmgpu *gpu;
	struct hg_instance *instance;
	struct hmmgpu_kernel *kernels;
	size_t kernel_count;

	LIST_ENTRY(hmmgpu_module) link;		/* under gpu->modules.lock */
	LIST_ENTRY(hmmgpu_module) sibling;	/* under instance->lock */
};

/* hmmgpu-cc defines this in a program that has GPU code. */
extern const struct hg_linked_image {
	const void *file;
	size_t size;
} hmmgpu_linked_image __attribute__((weak));

/* heap.c */
int hg_heap_create(struct hmmgpu *gpu, size_t size, struct hg_heap **result);
struct hmmgpu_heap *hg_heap_get(struct hg_heap *heap);
void hg_heap_put(struct hg_heap *heap);

/* instance.c. Each of the first three gives @module its instance. */
int hg_instance_load(struct hmmgpu_module *module, void *file, size_t size);
int hg_instance_load_linked(struct hmmgpu_module *module);
void hg_instance_join(struct hmmgpu_module *module, struct hg_instance *instance);
void hg_instance_leave(struct hmmgpu_module *module);
void hg_instance_set_heap(struct hg_instance *instance, struct hg_heap *heap);
void hg_instance_flush_logs(struct hg_instance *instance);

/* launch.c */
uint64_t hg_launched_entry(struct hmmgpu_stream *stream, uint64_t seq);

/* module.c */
int hg_module_provide_heap(struct hmmgpu_module *module);
void hg_modules_describe(struct hmmgpu *gpu, uint64_t pc, FILE *out);
void hg_modules_release(struct hmmgpu *gpu);
void hg_logs_flush(struct hmmgpu *gpu);

#endif
