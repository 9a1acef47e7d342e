/* SPDX-License-Identifier: MIT */
#ifndef SIM_CORE_LANES_H
#define SIM_CORE_LANES_H

/*
 * A register is an array with an element for each lane, and an instruction is a
 * loop over it that the compiler vectorises. A set of lanes is a 32-bit mask.
 */
#include <stdbool.h>
#include <stdint.h>
#include <sys/cdefs.h>

#include "hmmgpu_launch.h"

#define LANES		HMMGPU_WARP_SIZE
#define ALL_LANES	UINT32_MAX

#define CACHE_LINE	64

#define LANE_ALIGNED	__attribute__((aligned(CACHE_LINE)))
#define likely(x)	__builtin_expect(!!(x), 1)
#define unlikely(x)	__builtin_expect(!!(x), 0)

/* Inlining gives each instruction its own loop, which takes sanitizers very long to compile. */
#ifdef CORE_INSTRUMENTED
#define INLINE		inline
#else
#define INLINE		__always_inline
#endif

/*
 * A copy of the function for each vector width, chosen when the program loads.
 * That is before the sanitizers are ready, and clang lacks these targets.
 */
#if defined(__x86_64__) && __GNUC__ >= 12 && !defined(CORE_INSTRUMENTED) && !defined(CORE_NO_CLONES)
#define VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif

/* Two registers are the same or disjoint, so iterations never depend on each other. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#define INDEPENDENT(loop)	_Pragma("clang loop vectorize(assume_safety)")loop
#else
#define INDEPENDENT(loop)	_Pragma("GCC ivdep")loop
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): these declare @i */
#define for_all_lanes(i) \
	INDEPENDENT(for (unsigned int i = 0; i < LANES; i++))

#define for_each_lane(i, mask) \
	for (uint32_t rest_ = (mask), i; rest_ && (i = first_lane(rest_), true); rest_ &= rest_ - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

static INLINE unsigned int first_lane(uint32_t mask)
{
	return __builtin_ctz(mask);
}

static INLINE uint32_t lane_bit(unsigned int lane)
{
	return 1U << lane;
}

/* Up to two lanes are cheaper one by one than as vectors. */
static INLINE bool few_lanes(uint32_t mask)
{
	mask &= mask - 1;
	return !(mask & (mask - 1));
}

/* Lane @i's bit if @condition holds, in a form that vectorises */
static INLINE uint64_t lane_if(bool condition, unsigned int i)
{
	static const uint64_t bit[LANES] LANE_ALIGNED = {
		0x1, 0x2, 0x4, 0x8, 0x10, 0x20, 0x40, 0x80, 0x100, 0x200, 0x400, 0x800,
		0x1000, 0x2000, 0x4000, 0x8000, 0x10000, 0x20000, 0x40000, 0x80000,
		0x100000, 0x200000, 0x400000, 0x800000, 0x1000000, 0x2000000, 0x4000000,
		0x8000000, 0x10000000, 0x20000000, 0x40000000, 0x80000000,
	};

	return -(uint64_t)condition & bit[i];
}

/* @select is all ones for @chosen, or all zeros for @other. */
static INLINE uint64_t blend(uint64_t select, uint64_t chosen, uint64_t other)
{
	return (chosen & select) | (other & ~select);
}

static INLINE uint64_t extend_word(uint64_t value)
{
	return (uint64_t)(int64_t)(int32_t)value;
}

#endif /* SIM_CORE_LANES_H */
