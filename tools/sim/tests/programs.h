/* SPDX-License-Identifier: MIT */
#ifndef SIM_TESTS_PROGRAMS_H
#define SIM_TESTS_PROGRAMS_H

#include <stdint.h>

/* Small RV64 programs, assembled here so that these tests need no cross compiler */

/* Stores each thread's global id at first[id]. */
static const uint32_t store_ids[] = {
	0x00053283,	/* ld	t0, 0(a0) */
	0xcd002373,	/* csrr	t1, global id */
	0x00331393,	/* slli	t2, t1, 3 */
	0x007282b3,	/* add	t0, t0, t2 */
	0x0062b023,	/* sd	t1, 0(t0) */
	0x00008067,	/* ret */
};

#define STORE_IDS_STORE	16

/* Adds 1 to *first, and waits until that is at least second. */
static const uint32_t rendezvous[] = {
	0x00053283,	/* ld	t0, 0(a0) */
	0x00853303,	/* ld	t1, 8(a0) */
	0x00100393,	/* li	t2, 1 */
	0x0072b02f,	/* amoadd.d zero, t2, (t0) */
#ifdef __SANITIZE_THREAD__
	0x1002be2f,	/* 1: lr.d t3, (t0), since TSan takes a plain load here for a race */
#else
	0x0002be03,	/* 1: ld t3, 0(t0) */
#endif
	0xfe6e6ee3,	/* bltu	t3, t1, 1b */
	0x00008067,	/* ret */
};

/* The same, but it counts as it waits, and so does not look as if it only polls. */
static const uint32_t busy_rendezvous[] = {
	0x00053283,	/* ld	t0, 0(a0) */
	0x00853303,	/* ld	t1, 8(a0) */
	0x00100393,	/* li	t2, 1 */
	0x0072b02f,	/* amoadd.d zero, t2, (t0) */
	0x00138393,	/* 1: addi t2, t2, 1 */
	0x0002be2f,	/* amoadd.d t3, zero, (t0) */
	0xfe6e6ce3,	/* bltu	t3, t1, 1b */
	0x00008067,	/* ret */
};

/* Waits until *first is the thread's global id, and adds 1 to it. */
static const uint32_t take_turn[] = {
	0x00053283,	/* ld	t0, 0(a0) */
	0xcd002373,	/* csrr	t1, global id */
	0x00100393,	/* li	t2, 1 */
	0x1002be2f,	/* 1: lr.d t3, (t0) */
	0xfe6e6ee3,	/* bltu	t3, t1, 1b */
	0x0072b02f,	/* amoadd.d zero, t2, (t0) */
	0x00008067,	/* ret */
};

static const uint32_t count_for_ever[] = {
	0x00128293,	/* 1: addi t0, t0, 1 */
	0xffdff06f,	/* j	1b */
};

#define PROGRAM(code)	code, sizeof(code)

#endif /* SIM_TESTS_PROGRAMS_H */
