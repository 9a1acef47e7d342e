// SPDX-License-Identifier: MIT
/*
 * rand() and its kin. Each thread has generators of its own, as with the C library's.
 * Those would give every thread of every launch the same numbers until it sets a seed.
 * Here, a thread that sets none takes the next one from a counter.
 */
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define PRIVATE static __thread __attribute__((section(".tbss.hmmgpu_private")))

/* The generator that POSIX specifies for drand48() */
#define MULTIPLIER	0x5deece66dUL
#define ADDEND		0xb
#define STATE_MASK	((1UL << 48) - 1)

PRIVATE struct {
	uint64_t state;
	bool seeded;
} plain;

PRIVATE struct {
	uint64_t multiplier;
	uint16_t addend;
	unsigned short state[3];
	unsigned short replaced[3];
	bool seeded;
} posix;

/* SplitMix64, whose outputs are unrelated even for consecutive seeds */
#define GOLDEN_GAMMA	0x9e3779b97f4a7c15UL

static uint64_t mix(uint64_t x)
{
	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9UL;
	x = (x ^ x >> 27) * 0x94d049bb133111ebUL;
	return x ^ x >> 31;
}

void srandom(unsigned int seed)
{
	plain.state = mix(seed);
	plain.seeded = true;
}

long random(void)
{
	static unsigned int seeds_taken;

	/* The first thread gets seed 1, as C asks. */
	if (!plain.seeded)
		srandom(__atomic_add_fetch(&seeds_taken, 1, __ATOMIC_RELAXED));
	plain.state += GOLDEN_GAMMA;
	return mix(plain.state) >> 33;
}

void srand(unsigned int seed)
{
	srandom(seed);
}

int rand(void)
{
	return random();
}

static uint64_t join(const unsigned short parts[3])
{
	return parts[0] | (uint64_t)parts[1] << 16 | (uint64_t)parts[2] << 32;
}

static void split(uint64_t value, unsigned short parts[3])
{
	for (int i = 0; i < 3; i++)
		parts[i] = value >> 16 * i;
}

static void start_posix(uint64_t state, uint64_t multiplier, uint16_t addend)
{
	split(state, posix.state);
	posix.multiplier = multiplier;
	posix.addend = addend;
	posix.seeded = true;
}

void srand48(long seed)
{
	start_posix((uint64_t)seed << 16 | 0x330e, MULTIPLIER, ADDEND);
}

void lcong48(unsigned short parameters[7])
{
	start_posix(join(parameters), join(parameters + 3), parameters[6]);
}

static unsigned short *own_state(void)
{
	static uint64_t seeds_taken;

	if (!posix.seeded)
		start_posix(mix(__atomic_add_fetch(&seeds_taken, 1, __ATOMIC_RELAXED)), MULTIPLIER,
			    ADDEND);
	return posix.state;
}

unsigned short *seed48(unsigned short state[3])
{
	uint64_t replaced = join(own_state());

	start_posix(join(state), MULTIPLIER, ADDEND);
	split(replaced, posix.replaced);
	return posix.replaced;
}

static uint64_t step(unsigned short state[3])
{
	uint64_t next = posix.seeded ? join(state) * posix.multiplier + posix.addend :
				       join(state) * MULTIPLIER + ADDEND;

	split(next, state);
	return next & STATE_MASK;
}

double erand48(unsigned short state[3])
{
	return (double)step(state) * 0x1p-48;
}

long nrand48(unsigned short state[3])
{
	return step(state) >> 17;
}

long jrand48(unsigned short state[3])
{
	return (int32_t)(step(state) >> 16);
}

double drand48(void)
{
	return erand48(own_state());
}

long lrand48(void)
{
	return nrand48(own_state());
}

long mrand48(void)
{
	return jrand48(own_state());
}
