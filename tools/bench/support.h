/* SPDX-License-Identifier: MIT */
/* Memory, clocks, processes and GPUs. Whatever fails here ends the process with a message. */
#ifndef BENCH_SUPPORT_H
#define BENCH_SUPPORT_H

#include <hmmgpu.h>
#include <stdbool.h>
#include <sys/types.h>

#define KIB	1024UL
#define MIB	(1024 * KIB)
#define GIB	(1024 * MIB)
#define PAGE	(4 * KIB)
#define BLOCK	(2 * MIB)

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))

void die(const char *format, ...) __attribute__((format(printf, 1, 2), noreturn));
void check_errno(int err, const char *call);
long check_syscall(long result, const char *call);

/* For calls that return 0 or an errno of either sign, and for those that set errno */
#define MUST(call)	check_errno(call, #call)
#define SYS(call)	check_syscall((long)(call), #call)

double now_us(void);
double per_page(double amount, size_t bytes);
/* This leaves @values sorted. */
double median(double *values, unsigned int count);

/* Aligned to a block. Each page's first word is page_mark() once the buffer is marked. */
struct buffer {
	char *data;
	size_t size;
};

static inline uint64_t page_mark(size_t offset)
{
	return offset / PAGE + 1;
}

struct buffer buffer_map(size_t size, bool huge);
struct buffer buffer_marked(size_t size, bool huge);
void buffer_unmap(struct buffer buffer);
/* The CPU reads the mark of the page at @offset, or of every page. */
void buffer_check_page(struct buffer buffer, size_t offset);
void buffer_check(struct buffer buffer);

/* Zeroed memory that children share */
void *shared_alloc(size_t size);
/* Returns 0 in the child, which dies with its parent. */
pid_t child_start(void);
bool child_succeeded(pid_t child);

#define MAX_TIMES	4

struct times {
	double us[MAX_TIMES];
};

/* Time something in a new process, so that no contender pays for another's notifiers. */
struct times time_in_child(struct times (*function)(const void *arg), const void *arg);

struct hmmgpu *open_simulated_gpu(void);
struct hmmgpu *open_built_in_gpu(void);
/* Of the simulated GPU, which is not left open */
bool gpu_has(enum hmmgpu_attribute which);
uint64_t gpu_attribute(struct hmmgpu *gpu, enum hmmgpu_attribute which);
struct hmmgpu_counters gpu_counters(struct hmmgpu *gpu);
int gpu_index(struct hmmgpu *gpu);
void *gpu_alloc(struct hmmgpu *gpu, enum hmmgpu_memory kind, size_t size);
/* These wait for their work. */
void gpu_prefetch(struct hmmgpu *gpu, struct buffer buffer, int location);
void gpu_fill(struct hmmgpu *gpu, struct buffer buffer);

#endif
