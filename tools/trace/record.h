/* SPDX-License-Identifier: MIT */
/* What is gathered while the program runs, from the driver and from core mm, on one clock */
#ifndef TRACE_RECORD_H
#define TRACE_RECORD_H

#include <sys/types.h>

#include "util.h"

#define HOST		(-1)
#define MAX_GPUS	8

enum record_kind {
	/* The driver's tracepoints */
	RECORD_FAULT,
	RECORD_MIGRATE,
	RECORD_IN_PLACE,
	RECORD_INVALIDATE,
	RECORD_EVICT,
	RECORD_DUPLICATE,
	RECORD_COLLAPSE,
	RECORD_THRASH,
	/* The life of a process */
	RECORD_FORK,
	RECORD_THREAD,
	RECORD_EXEC,
	RECORD_START,	/* the first return to user space after fork or exec */
	RECORD_EXIT,
	/* A VMA was made or changed. It may have merged with its neighbours. */
	RECORD_VMA,
	/* System calls that succeeded */
	RECORD_MMAP,
	RECORD_MUNMAP,
	RECORD_MREMAP,
	RECORD_BRK,
	RECORD_DONTNEED,
};

#define TRACEPOINTS (RECORD_THRASH + 1)

struct record {
	uint64_t time;			/* CLOCK_MONOTONIC, in nanoseconds */
	uint64_t start, end;
	union {
		struct {		/* tracepoints */
			const char *cause;
			int8_t gpu;	/* of a migration, where it went */
			int8_t from;
			bool copied;
		};
		char *name;		/* RECORD_VMA, RECORD_EXEC: printable */
		pid_t parent;		/* RECORD_FORK */
		bool is_stack;		/* RECORD_MMAP */
		struct {		/* RECORD_MREMAP */
			uint64_t old_start, old_end;
		};
	};
	uint32_t serial;
	pid_t pid;			/* in our PID namespace; 0 for tracepoints */
	pid_t global_pid;		/* in the first one; 0 if the record does not say */
	enum record_kind kind;
};

struct recording {
	ARRAY(struct record) records;
	size_t limit;
	uint64_t dropped_events;	/* from the driver's ring */
	uint64_t dropped_mappings;	/* from perf's ring */
	uint64_t over_limit;
};

/* Without the "hmmgpu_" */
extern const char *const tracepoint_names[TRACEPOINTS];

/* Takes over the record's name. */
void recording_add(struct recording *recording, const struct record *record);
void recording_sort(struct recording *recording);
uint64_t recording_dropped(const struct recording *recording);

#endif
