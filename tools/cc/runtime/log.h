/* SPDX-License-Identifier: MIT */
/* The writer's side of the rings that image_format.h describes */
#ifndef RUNTIME_LOG_H
#define RUNTIME_LOG_H

#include <stdbool.h>

#include "image_format.h"

/* A ring has pages of its own, because the CPU reads it at every sync. */
#define LOG_ALIGNED __attribute__((aligned(4096)))

union log {
	struct hmmgpu_log ring;
	char bytes[sizeof(struct hmmgpu_log) + HMMGPU_LOG_SIZE];
};

/* Reserves @size bytes, which begin at *@start. */
static inline bool log_reserve(struct hmmgpu_log *log, uint64_t size, uint64_t *start)
{
	uint64_t head;

	do {
		/* The tail first, so that it cannot have passed this head. */
		uint64_t tail = __atomic_load_n(&log->tail, __ATOMIC_ACQUIRE);

		head = __atomic_load_n(&log->head, __ATOMIC_RELAXED);
		if (head + size - tail > HMMGPU_LOG_SIZE) {
			__atomic_fetch_add(&log->dropped, 1, __ATOMIC_RELAXED);
			return false;
		}
	} while (!__atomic_compare_exchange_n(&log->head, &head, head + size, false,
					      __ATOMIC_RELAXED, __ATOMIC_RELAXED));
	*start = head;
	return true;
}

#endif
