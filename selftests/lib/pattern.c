// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "check.h"
#include "pattern.h"

uint64_t pattern_checksum(uint64_t pattern, size_t size)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < size / 8; i++)
		sum += pattern_word(pattern, i) * (2 * i + 1);
	return sum;
}

uint64_t checksum(const void *addr, size_t size)
{
	const char *bytes = addr;
	uint64_t sum = 0, word;
	size_t i;

	for (i = 0; i < size / 8; i++) {
		memcpy(&word, bytes + 8 * i, 8);
		sum += word * (2 * i + 1);
	}
	word = 0;
	memcpy(&word, bytes + 8 * i, size % 8);
	return sum + word * (2 * i + 1);
}

void cpu_write(void *addr, size_t size, uint64_t pattern)
{
	uint64_t *words = addr;

	for (size_t i = 0; i < size / 8; i++)
		words[i] = pattern_word(pattern, i);
}

bool cpu_reads_plus(const void *addr, size_t size, uint64_t pattern, uint64_t added)
{
	const uint64_t *words = addr;

	for (size_t i = 0; i < size / 8; i++) {
		uint64_t seen = words[i], expected = pattern_word(pattern, i) + added;

		if (seen != expected) {
			note("page %zu, byte %zu of %p holds %#" PRIx64 ", not %#" PRIx64,
			     i * 8 / PAGE, i * 8 % PAGE, addr, seen, expected);
			return false;
		}
	}
	return true;
}

bool cpu_reads(const void *addr, size_t size, uint64_t pattern)
{
	return cpu_reads_plus(addr, size, pattern, 0);
}

bool cpu_reads_word(const void *addr, size_t size, uint64_t word)
{
	return cpu_reads_plus(addr, size, ZEROS, word);
}

uint64_t random_below(uint64_t *state, uint64_t bound)
{
	/* Knuth's MMIX generator, whose low bits are poor */
	*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
	return (*state >> 24) % bound;
}
