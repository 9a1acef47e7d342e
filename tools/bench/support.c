// SPDX-License-Identifier: MIT
#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "support.h"

void die(const char *format, ...)
{
	va_list args;

	fprintf(stderr, "# %s: ", program_invocation_short_name);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	exit(EXIT_FAILURE);
}

void check_errno(int err, const char *call)
{
	if (err)
		die("%s: %s", call, err < 0 ? hmmgpu_strerror(err) : strerror(err));
}

long check_syscall(long result, const char *call)
{
	if (result == -1)
		die("%s: %s", call, strerror(errno));
	return result;
}

double now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

double per_page(double amount, size_t bytes)
{
	return amount * PAGE / (double)bytes;
}

static int compare_doubles(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

double median(double *values, unsigned int count)
{
	qsort(values, count, sizeof(*values), compare_doubles);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static char *map_anonymous(size_t size, int protection, int flags)
{
	char *data = mmap(NULL, size, protection, flags | MAP_ANONYMOUS, -1, 0);

	if (data == MAP_FAILED)
		die("cannot map %zu bytes: %s", size, strerror(errno));
	return data;
}

/* What is left of the reservation keeps the buffer from merging with a neighbour. */
struct buffer buffer_map(size_t size, bool huge)
{
	char *reserved = map_anonymous(size + BLOCK + PAGE, PROT_NONE, MAP_PRIVATE);
	struct buffer buffer = { reserved + BLOCK - (uintptr_t)reserved % BLOCK, size };

	SYS(mprotect(buffer.data, size, PROT_READ | PROT_WRITE));
	/* A kernel without huge pages refuses either advice. */
	if (madvise(buffer.data, size, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE) && errno != EINVAL)
		die("madvise: %s", strerror(errno));
	return buffer;
}

struct buffer buffer_marked(size_t size, bool huge)
{
	struct buffer buffer = buffer_map(size, huge);

	for (size_t offset = 0; offset < size; offset += PAGE)
		*(uint64_t *)(buffer.data + offset) = page_mark(offset);
	return buffer;
}

void buffer_unmap(struct buffer buffer)
{
	SYS(munmap(buffer.data, buffer.size));
}

void buffer_check_page(struct buffer buffer, size_t offset)
{
	if (*(volatile uint64_t *)(buffer.data + offset) != page_mark(offset))
		die("page %zu has lost its contents", offset / PAGE);
}

void buffer_check(struct buffer buffer)
{
	for (size_t offset = 0; offset < buffer.size; offset += PAGE)
		buffer_check_page(buffer, offset);
}

void *shared_alloc(size_t size)
{
	return map_anonymous(size, PROT_READ | PROT_WRITE, MAP_SHARED);
}

pid_t child_start(void)
{
	pid_t child;

	fflush(NULL);
	child = (pid_t)SYS(fork());
	if (!child)
		SYS(prctl(PR_SET_PDEATHSIG, SIGKILL));
	return child;
}

bool child_succeeded(pid_t child)
{
	int status;

	SYS(waitpid(child, &status, 0));
	if (WIFSIGNALED(status))
		fprintf(stderr, "# a process was killed: %s\n", strsignal(WTERMSIG(status)));
	return !status;
}

struct times time_in_child(struct times (*function)(const void *arg), const void *arg)
{
	struct times *shared = shared_alloc(sizeof(*shared)), times;
	pid_t child = child_start();

	if (!child) {
		*shared = function(arg);
		exit(EXIT_SUCCESS);
	}
	if (!child_succeeded(child))
		exit(EXIT_FAILURE);
	times = *shared;
	SYS(munmap(shared, sizeof(*shared)));
	return times;
}

static struct hmmgpu *open_gpu(bool runs_programs)
{
	for (int index = 0; index < hmmgpu_device_count(); index++) {
		struct hmmgpu *gpu;

		MUST(hmmgpu_open(index, 0, &gpu));
		if (gpu_attribute(gpu, HMMGPU_ATTR_LAUNCH) == runs_programs)
			return gpu;
		hmmgpu_close(gpu);
	}
	die("there is no %s GPU", runs_programs ? "simulated" : "built-in");
}

struct hmmgpu *open_simulated_gpu(void)
{
	return open_gpu(true);
}

struct hmmgpu *open_built_in_gpu(void)
{
	return open_gpu(false);
}

bool gpu_has(enum hmmgpu_attribute which)
{
	struct hmmgpu *gpu = open_simulated_gpu();
	bool has = gpu_attribute(gpu, which);

	hmmgpu_close(gpu);
	return has;
}

uint64_t gpu_attribute(struct hmmgpu *gpu, enum hmmgpu_attribute which)
{
	uint64_t value;

	MUST(hmmgpu_get_attribute(gpu, which, &value));
	return value;
}

struct hmmgpu_counters gpu_counters(struct hmmgpu *gpu)
{
	struct hmmgpu_counters counters;

	MUST(hmmgpu_get_counters(gpu, &counters));
	return counters;
}

int gpu_index(struct hmmgpu *gpu)
{
	return (int)gpu_attribute(gpu, HMMGPU_ATTR_INDEX);
}

void *gpu_alloc(struct hmmgpu *gpu, enum hmmgpu_memory kind, size_t size)
{
	void *memory;

	MUST(hmmgpu_alloc(gpu, kind, size, &memory));
	return memory;
}

void gpu_prefetch(struct hmmgpu *gpu, struct buffer buffer, int location)
{
	MUST(hmmgpu_prefetch(hmmgpu_default_stream(gpu), buffer.data, buffer.size, location));
	MUST(hmmgpu_sync(gpu));
}

void gpu_fill(struct hmmgpu *gpu, struct buffer buffer)
{
	MUST(hmmgpu_fill(hmmgpu_default_stream(gpu), buffer.data, 1, buffer.size));
	MUST(hmmgpu_sync(gpu));
}
