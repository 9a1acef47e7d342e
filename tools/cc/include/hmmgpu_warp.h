/* SPDX-License-Identifier: MIT */
/* Warp operations. Kernels include <hmmgpu_kernel.h>, which includes this. */
#ifndef HMMGPU_WARP_H
#define HMMGPU_WARP_H

#include <stdbool.h>

#include <hmmgpu_intrinsics.h>

/**
 * DOC: Warps
 *
 * Each 32 consecutive threads of a block are the lanes of a warp. A warp operation
 * takes a mask, with a bit for each lane that takes part; ``HMMGPU_ALL_LANES`` has
 * them all. It waits until those lanes have ended or have come to the same kind of
 * operation with the same mask, which may be in another branch. Afterwards, each sees
 * what the others wrote before it.
 *
 * If threads wait for one another so that none can go on, the launch fails with
 * ``-EILSEQ``, and the message names a line at which they wait.
 */
#define HMMGPU_ALL_LANES 0xffffffffU

#ifdef __cplusplus
#define __hmmgpu_auto auto
#define __hmmgpu_static_assert static_assert
#else
#define __hmmgpu_auto __auto_type
#define __hmmgpu_static_assert _Static_assert
#endif

/* The bytes of @value, in the low end of a register */
#define __hmmgpu_bits(value) __extension__({						\
	__hmmgpu_auto __given = (value);						\
	uint64_t __bits = 0;								\
	__hmmgpu_static_assert(sizeof(__given) <= 8, "lanes exchange at most 8 bytes");	\
	__builtin_memcpy(&__bits, &__given, sizeof(__given));				\
	__bits;										\
})

/**
 * hmmgpu_lane_id() - Get this thread's number in its warp
 *
 * Return: 0 to 31.
 */
static inline unsigned int hmmgpu_lane_id(void)
{
	return __hmmgpu_lane_id();
}

/**
 * hmmgpu_active_mask() - Find the lanes that happen to execute this call together
 *
 * Return: Their mask, which can be given to a warp operation.
 */
static inline uint32_t hmmgpu_active_mask(void)
{
	return __hmmgpu_active_mask();
}

/**
 * hmmgpu_warp_sync() - Wait for other lanes
 * @mask: The lanes that take part.
 */
#define hmmgpu_warp_sync(mask) __hmmgpu_syncwarp(mask)

/**
 * hmmgpu_ballot() - Yield the mask of the lanes whose condition is true
 * @mask: The lanes that take part.
 * @condition: This lane's.
 */
#define hmmgpu_ballot(mask, condition) __hmmgpu_ballot(mask, !!(condition))

/**
 * hmmgpu_any() - Yield whether any lane's condition is true
 * @mask: The lanes that take part.
 * @condition: This lane's.
 */
#define hmmgpu_any(mask, condition) (hmmgpu_ballot(mask, condition) != 0)

/**
 * hmmgpu_all() - Yield whether every lane's condition is true
 * @mask: The lanes that take part.
 * @condition: This lane's.
 */
#define hmmgpu_all(mask, condition) (hmmgpu_ballot(mask, !(condition)) == 0)

/**
 * hmmgpu_match() - Yield the mask of the lanes whose value has the same bytes as this one's
 * @mask: The lanes that take part.
 * @value: Of any type of up to 8 bytes.
 */
#define hmmgpu_match(mask, value) __hmmgpu_match_any(mask, __hmmgpu_bits(value))

/**
 * hmmgpu_shuffle() - Yield another lane's value
 * @mask: The lanes that take part.
 * @value: What this lane offers, of any type of up to 8 bytes.
 * @lane: The lane to read, modulo 32. One that does not take part gives zeros.
 */
#define hmmgpu_shuffle(mask, value, lane) __extension__({				\
	__hmmgpu_auto __offered = (value);						\
	uint64_t __got = __hmmgpu_shuffle(mask, __hmmgpu_bits(__offered), lane);	\
	__builtin_memcpy((void *)&__offered, &__got, sizeof(__offered));		\
	__offered;									\
})

/* The lane @delta further on, or else this one. A branch would make the lanes part. */
static inline size_t __hmmgpu_lane_or_own(size_t delta)
{
	size_t own = hmmgpu_lane_id();

	return own + (delta & -(size_t)(own + delta < HMMGPU_WARP_SIZE));
}

/**
 * hmmgpu_shuffle_up() - Yield the value of a lower lane, or this lane's if there is none
 * @mask: The lanes that take part.
 * @value: As for hmmgpu_shuffle().
 * @delta: How much lower.
 */
#define hmmgpu_shuffle_up(mask, value, delta) \
	hmmgpu_shuffle(mask, value, __hmmgpu_lane_or_own(-(size_t)(delta)))

/**
 * hmmgpu_shuffle_down() - Yield the value of a higher lane, or this lane's if there is none
 * @mask: The lanes that take part.
 * @value: As for hmmgpu_shuffle().
 * @delta: How much higher.
 */
#define hmmgpu_shuffle_down(mask, value, delta) \
	hmmgpu_shuffle(mask, value, __hmmgpu_lane_or_own(delta))

/**
 * hmmgpu_shuffle_xor() - Yield the value of the lane whose number differs in some bits
 * @mask: The lanes that take part.
 * @value: As for hmmgpu_shuffle().
 * @bits: Those bits.
 */
#define hmmgpu_shuffle_xor(mask, value, bits) hmmgpu_shuffle(mask, value, hmmgpu_lane_id() ^ (bits))

/**
 * hmmgpu_warp_reduce() - Combine the lanes' integers, and yield the result as an int64_t
 * @operation: ``HMMGPU_WARP_`` and then ``ADD``, ``MIN``, ``MAX``, ``MINU``, ``MAXU``,
 *	``AND``, ``OR`` or ``XOR``. The U is for unsigned numbers.
 * @mask: The lanes that take part.
 * @value: This lane's integer.
 */
#define hmmgpu_warp_reduce(operation, mask, value) __hmmgpu_warp(operation, mask, (value) | 0)

#endif /* HMMGPU_WARP_H */
