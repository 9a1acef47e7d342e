// SPDX-License-Identifier: GPL-2.0-only
/*
 * A GPU never reaches memory that a protection key denies the launching thread. The driver may
 * refuse more than that: any key but the default.
 */
#include "lib/selftest.h"

#define SIZE (16 * PAGE)

enum place { UNUSED, IN_PLACE, IN_VRAM, READ_COPY, ACCESSED_BY, REGISTERED, SHARED };

FIXTURE(pkeys) {
	struct hmmgpu *gpu;
	char *secret;
	int key;
};

FIXTURE_VARIANT(pkeys) {
	enum place place;
};

FIXTURE_VARIANT_ADD(pkeys, unused) { UNUSED };
FIXTURE_VARIANT_ADD(pkeys, in_place) { IN_PLACE };
FIXTURE_VARIANT_ADD(pkeys, in_vram) { IN_VRAM };
FIXTURE_VARIANT_ADD(pkeys, read_copy) { READ_COPY };
FIXTURE_VARIANT_ADD(pkeys, accessed_by) { ACCESSED_BY };
FIXTURE_VARIANT_ADD(pkeys, registered) { REGISTERED };
FIXTURE_VARIANT_ADD(pkeys, shared) { SHARED };

FIXTURE_SETUP(pkeys)
{
	self->gpu = gpu_open(0);
	self->secret = (variant->place == SHARED ? map_shared : map_anon)(SIZE);
	cpu_write(self->secret, SIZE, PATTERN(1));
	self->key = pkey_alloc(0, 0);
}

FIXTURE_TEARDOWN(pkeys)
{
	hmmgpu_close(self->gpu);
}

#define REQUIRE_KEY(self) REQUIRE((self)->key > 0, "there are no protection keys")

/* The driver may refuse when the work is submitted, or when it runs. */
static bool is_refused(struct hmmgpu *gpu, int err)
{
	err = err ?: hmmgpu_stream_wait(hmmgpu_default_stream(gpu), PATIENCE);
	CHECK(!err || err == -EFAULT || err == -EACCES);
	return err;
}

/* Have the GPU map the memory in the way that @place says. False if any of it is refused. */
static bool try_to_map(struct hmmgpu *gpu, char *addr, enum place place)
{
	struct hmmgpu_stream *stream = hmmgpu_default_stream(gpu);
	bool refused = false;
	uint64_t sum;

	if (place == UNUSED)
		return true;
	if (place == IN_PLACE)
		keep_on_host(gpu, addr, SIZE);
	else if (place == READ_COPY)
		gpu_advise(gpu, addr, SIZE, HMMGPU_ADVISE_SET_READ_MOSTLY, 0);
	else if (place == ACCESSED_BY)
		gpu_advise(gpu, addr, SIZE, HMMGPU_ADVISE_SET_ACCESSED_BY, 0);
	else if (place == REGISTERED)
		refused = is_refused(gpu, hmmgpu_register(gpu, addr, SIZE, 0));
	else
		refused = is_refused(gpu, hmmgpu_prefetch(stream, addr, SIZE, 0));
	return !is_refused(gpu, hmmgpu_checksum(stream, addr, SIZE, &sum)) && !refused;
}

static void check_denied(FIXTURE_DATA(pkeys) * self, unsigned int rights)
{
	struct hmmgpu_stream *stream = hmmgpu_default_stream(self->gpu);
	char *secret = self->secret, *open = map_shared(SIZE);
	struct hmmgpu *gpu = self->gpu;

	SYS(pkey_set(self->key, rights));
	if (rights & PKEY_DISABLE_ACCESS) {
		CHECK(is_refused(gpu, hmmgpu_copy(stream, open, secret, SIZE)));
		CHECK(cpu_reads(open, SIZE, ZEROS));
	}
	CHECK(is_refused(gpu, hmmgpu_fill(stream, secret, 1, SIZE)));
	CHECK(is_refused(gpu, hmmgpu_atomic_add(stream, secret, 1, SIZE)));
	CHECK(is_refused(gpu, hmmgpu_checksum(stream, open, SIZE, (uint64_t *)secret)));
	/* A discard is a hint, which need not fail, but it must destroy nothing. */
	is_refused(gpu, hmmgpu_discard(stream, secret, SIZE));
	SYS(pkey_set(self->key, 0));
}

static void check_both_denials(FIXTURE_DATA(pkeys) * self)
{
	check_denied(self, PKEY_DISABLE_ACCESS);
	check_denied(self, PKEY_DISABLE_WRITE);
	CHECK(cpu_reads(self->secret, SIZE, PATTERN(1)));

	SYS(pkey_mprotect(self->secret, SIZE, PROT_RW, 0));
	gpu_write(self->gpu, self->secret, SIZE, PATTERN(2));
	CHECK(cpu_reads(self->secret, SIZE, PATTERN(2)));
}

TEST_F(pkeys, a_key_is_given_to_mapped_memory)
{
	REQUIRE_KEY(self);
	ASSERT_TRUE(try_to_map(self->gpu, self->secret, variant->place));
	SYS(pkey_mprotect(self->secret, SIZE, PROT_RW, self->key));
	check_both_denials(self);
}

/* The kernel hears nothing when a thread changes its rights. */
TEST_F(pkeys, rights_are_given_up_after_use)
{
	REQUIRE_KEY(self);
	SYS(pkey_mprotect(self->secret, SIZE, PROT_RW, self->key));
	try_to_map(self->gpu, self->secret, variant->place);
	check_both_denials(self);
}

TEST_HARNESS_MAIN
