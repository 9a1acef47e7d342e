/* SPDX-License-Identifier: GPL-2.0-only */
/* Test data: every 64-bit word differs, so a stale, swapped or shifted page shows. */
#ifndef SELFTESTS_PATTERN_H
#define SELFTESTS_PATTERN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A pattern is named by a number: ZEROS, or PATTERN(n) with n from 1. */
#define ZEROS		0ULL
#define PATTERN(n)	((uint64_t)(n) << 32)

/* The pattern that continues @pattern from @offset bytes on */
static inline uint64_t pattern_from(uint64_t pattern, size_t offset)
{
	return pattern == ZEROS ? ZEROS : pattern + offset / 8;
}

static inline uint64_t pattern_word(uint64_t pattern, size_t index)
{
	return pattern == ZEROS ? 0 : (pattern + index) * 0x9e3779b97f4a7c15ULL;
}

/* What hmmgpu_checksum() gives for the pattern, and for any bytes */
uint64_t pattern_checksum(uint64_t pattern, size_t size);
uint64_t checksum(const void *addr, size_t size);

/* Addresses and sizes are multiples of 8. */
void cpu_write(void *addr, size_t size, uint64_t pattern);
bool cpu_reads(const void *addr, size_t size, uint64_t pattern);
bool cpu_reads_plus(const void *addr, size_t size, uint64_t pattern, uint64_t added);
bool cpu_reads_word(const void *addr, size_t size, uint64_t word);

/* A repeatable random number below @bound */
uint64_t random_below(uint64_t *state, uint64_t bound);

#endif
