// SPDX-License-Identifier: MIT
/*
 * Atomics on 1 and 2 bytes. The instruction set has none, and GCC before 13
 * calls these. Each is a compare-and-swap of the aligned word around the object,
 * and is sequentially consistent whatever order was asked for.
 */
#include <stdbool.h>
#include <stdint.h>

/* Replaces the @size bytes at @object if they equal @expected, and returns what they were. */
static uint32_t swap_if_equal(volatile void *object, unsigned int size, uint32_t expected,
			      uint32_t desired)
{
	volatile uint32_t *word = (volatile uint32_t *)((uintptr_t)object & ~3UL);
	unsigned int shift = (uintptr_t)object % 4 * 8;
	uint32_t mask = ((1U << size * 8) - 1) << shift;
	uint32_t old;

	/* Let the hardware refuse an object that straddles two words. */
	if ((uintptr_t)object % size)
		word = object;

	old = __atomic_load_n(word, __ATOMIC_SEQ_CST);
	while ((old & mask) >> shift == expected &&
	       !__atomic_compare_exchange_n(word, &old, (old & ~mask) | desired << shift, false,
					    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
		;
	return (old & mask) >> shift;
}

/* The compiler also passes memory orders, which these do not need to look at. */
#pragma GCC diagnostic ignored "-Wbuiltin-declaration-mismatch"

#define DEFINE_UPDATE(name, type, size, update)						\
type __atomic_##name##_##size(volatile type *object, type operand)			\
{											\
	type old, seen = *object;							\
											\
	do {										\
		old = seen;								\
		seen = swap_if_equal(object, size, old, (type)(update));		\
	} while (seen != old);								\
	return old;									\
}

#define DEFINE_ATOMICS(type, size)							\
DEFINE_UPDATE(exchange, type, size, operand)						\
DEFINE_UPDATE(fetch_add, type, size, old + operand)					\
DEFINE_UPDATE(fetch_sub, type, size, old - operand)					\
DEFINE_UPDATE(fetch_and, type, size, old & operand)					\
DEFINE_UPDATE(fetch_or, type, size, old | operand)					\
DEFINE_UPDATE(fetch_xor, type, size, old ^ operand)					\
DEFINE_UPDATE(fetch_nand, type, size, ~(old & operand))					\
bool __atomic_compare_exchange_##size(volatile type *object, type *expected, type desired) \
{											\
	type seen = swap_if_equal(object, size, *expected, desired);			\
	bool equal = seen == *expected;							\
											\
	if (!equal)									\
		*expected = seen;							\
	return equal;									\
}

DEFINE_ATOMICS(uint8_t, 1)
DEFINE_ATOMICS(uint16_t, 2)
