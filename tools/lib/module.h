/* SPDX-License-Identifier: MIT */
#ifndef HG_MODULE_H
#define HG_MODULE_H

#include <pthread.h>
#include <sys/queue.h>

#include "image.h"

struct hmmgpu;

/* The modules of one handle */
struct hg_modules {
	pthread_mutex_t lock;
	struct hmmgpu_module *linked;

	LIST_HEAD(, hmmgpu_module) list;
};

#define HG_MODULES_INITIALIZER	{ .lock = PTHREAD_MUTEX_INITIALIZER }

struct hmmgpu_kernel {
	struct hmmgpu_module *module;
	const char *name;
	uint64_t entry;
};

struct hmmgpu_module {
	struct hmmgpu *gpu;
	void *file;				/* what @image reads, unless it is linked in */
	struct hg_image image;
	char *base;				/* where it is loaded */
	struct hmmgpu_kernel *kernels;
	size_t kernel_count;
	struct hmmgpu_log *log;			/* NULL unless it can print */

	LIST_ENTRY(hmmgpu_module) link;		/* under gpu->modules.lock */
};

/* hmmgpu-cc defines this in a program that has GPU code. */
extern const struct hg_linked_image {
	const void *file;
	size_t size;
} hmmgpu_linked_image __attribute__((weak));

/* module.c */
void hg_modules_describe(struct hmmgpu *gpu, uint64_t pc, FILE *out);
void hg_modules_release(struct hmmgpu *gpu);

/* log.c */
void hg_logs_flush(struct hmmgpu *gpu);

#endif
