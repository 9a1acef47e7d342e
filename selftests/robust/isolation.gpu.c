// SPDX-License-Identifier: GPL-2.0-only
#include <hmmgpu_kernel.h>

#include "isolation.h"

#define STACK_WORDS	256
#define SHARED_WORDS	1024

/* All but ra, sp, gp, tp and a0, which the launch sets, and t0 */
#define INTEGER_REGISTERS "6,7,8,9,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31"
#define FLOAT_REGISTERS   "0,1,2,3,4,5,10," INTEGER_REGISTERS

HMMGPU_SHARED uint64_t shared[SHARED_WORDS];

/* Well below the frames of these kernels */
static uint64_t *deep_stack(void)
{
	return (uint64_t *)HMMGPU_STACK_TOP - 2 * STACK_WORDS;
}

static void collect(uint64_t *finding, const uint64_t *words, size_t first, size_t count)
{
	uint64_t seen = 0;

	for (size_t i = first; i < count; i++)
		seen |= __atomic_load_n(&words[i], __ATOMIC_RELAXED);
	__atomic_fetch_or(finding, seen, __ATOMIC_RELAXED);
}

HMMGPU_KERNEL void search_memory(struct findings *const *args)
{
	collect(&(*args)->stack, deep_stack(), 0, STACK_WORDS);
	collect(&(*args)->shared, shared, 0, SHARED_WORDS);
	collect(&(*args)->args, (const uint64_t *)args, 1, HMMGPU_MAX_ARGS_SIZE / 8);
}

HMMGPU_KERNEL __attribute__((naked)) void search_registers(void)
{
	__asm__(".irp n," INTEGER_REGISTERS "\n or t0, t0, x\\n\n .endr\n"
		".irp n," FLOAT_REGISTERS "\n fmv.x.d t1, f\\n\n or t0, t0, t1\n .endr\n"
		"frcsr t1\n or t0, t0, t1\n"
		"ld a0, 0(a0)\n addi a0, a0, %0\n amoor.d zero, t0, (a0)\n ret"
		: : "i"(offsetof(struct findings, registers)));
}

/* It searches too, to show that a search finds what is there, and then spins until told. */
HMMGPU_KERNEL void leave_secrets(struct findings *const *args)
{
	for (size_t i = 0; i < STACK_WORDS; i++)
		deep_stack()[i] = SECRET;
	for (size_t i = 0; i < SHARED_WORDS; i++)
		shared[i] = SECRET;
	search_memory(args);

	__asm__ __volatile__("mv a0, %0\n mv t0, %1\n mv gp, %2\n li ra, %4\n"
			     ".irp n," INTEGER_REGISTERS "\n mv x\\n, t0\n .endr\n"
			     ".irp n," FLOAT_REGISTERS "\n fmv.d.x f\\n, t0\n .endr\n"
			     "fsflags t0\n"
			     "1: ld t0, 0(a0)\n amoadd.d zero, t1, (t0)\n"
			     "ld t0, %3(t0)\n beqz t0, 1b\n"
			     "mv t0, t1\n jr gp"
			     : : "r"(args), "r"(SECRET), "r"(search_registers),
				 "i"(offsetof(struct findings, stop)), "i"(HMMGPU_EXIT_ADDRESS)
			     : "a0", "t0", "ra", "memory");
	__builtin_unreachable();
}
