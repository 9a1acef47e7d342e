// SPDX-License-Identifier: GPL-2.0-only
/* CPU and GPU atomics on the same words lose no update, with or without the device's help. */
#include "lib/selftest.h"
#include "lib/kinds.h"
#include "atomics.h"

#define SIZE		(16 * PAGE)
#define GPU_THREADS	8
#define GPU_ROUNDS	4
#define LAUNCHES	3

/* A CPU thread that works on the words, without a pause, for as long as the GPU does */
struct rival {
	pthread_t thread;
	void (*round)(void *words, uint64_t round);
	void *words;
	atomic_ulong rounds;
	atomic_bool stop;
};

static void *rival_run(void *data)
{
	struct rival *rival = data;

	while (!rival->stop) {
		rival->round(rival->words, rival->rounds);
		rival->rounds++;
	}
	return NULL;
}

static struct rival *rival_start(void (*round)(void *words, uint64_t round), void *words)
{
	struct rival *rival = (struct rival *)map_anon(PAGE);

	rival->round = round;
	rival->words = words;
	MUST(pthread_create(&rival->thread, NULL, rival_run, rival));
	return rival;
}

static void rival_wait(struct rival *rival)
{
	unsigned long rounds = rival->rounds;

	WAIT_FOR(rival->rounds > rounds + 1);
}

static uint64_t rival_stop(struct rival *rival)
{
	rival->stop = true;
	MUST(pthread_join(rival->thread, NULL));
	return rival->rounds;
}

static void add_to_eight_words(void *words, uint64_t round)
{
	for (int i = 0; i < 8; i++)
		__atomic_fetch_add((uint64_t *)words + i, 1, ORDER);
}

static void hammer_on_the_cpu(void *words, uint64_t round)
{
	hammer_once(words, THREADS - 1, round);
}

/* Returns how much all of them added to each of the eight words. */
static uint64_t contend_by_adding(struct hmmgpu **gpus, int count, void *words, int turns)
{
	struct rival *rival = rival_start(add_to_eight_words, words);
	const struct hmmgpu_op add = {
		.type = HMMGPU_OP_ATOMIC_ADD, .repeat = 19, .dst = words, .size = 64, .value = 1,
	};

	for (int turn = 0; turn < turns; turn++) {
		rival_wait(rival);
		for (int i = 0; i < count; i++)
			MUST(hmmgpu_submit(hmmgpu_default_stream(gpus[i]), &add, 1));
		for (int i = 0; i < count; i++)
			gpu_finish(gpus[i]);
	}
	return rival_stop(rival) + (add.repeat + 1ULL) * turns * count;
}

static void contend_with_every_operation(struct __test_metadata *_metadata, struct hmmgpu **gpus,
					 int count, struct words *words)
{
	struct hammer_args args = { .words = words, .rounds = GPU_ROUNDS };
	struct rival *rival;
	uint64_t rounds;

	memset(words, 0, sizeof(*words));
	rival = rival_start(hammer_on_the_cpu, words);
	for (int launch = 0; launch < LAUNCHES; launch++) {
		rival_wait(rival);
		for (int i = 0; i < count; i++) {
			args.first_thread = i * GPU_THREADS;
			MUST(HMMGPU_LAUNCH(gpus[i], hammer, 2, GPU_THREADS / 2, &args));
		}
		for (int i = 0; i < count; i++)
			gpu_finish(gpus[i]);
	}
	rounds = rival_stop(rival) + (uint64_t)count * LAUNCHES * GPU_THREADS * GPU_ROUNDS;

	EXPECT_EQ(rounds, words->add64);
	EXPECT_EQ((uint32_t)rounds, words->add32);
	EXPECT_EQ((uint16_t)rounds, words->add16);
	EXPECT_EQ((uint8_t)rounds, words->add8);
	EXPECT_EQ(rounds, (uint64_t)words->fadd);
	EXPECT_EQ(rounds, words->swapped_in);
	EXPECT_EQ(rounds % (LIMIT + 1), words->inc);
	EXPECT_EQ(0, (rounds + words->dec) % (LIMIT + 1));
	EXPECT_GT(words->lowered, 0);
	EXPECT_EQ(-words->lowered, words->min);
	EXPECT_GT(words->raised, 0);
	EXPECT_EQ(words->raised, words->max);
	EXPECT_EQ(words->put, words->taken + words->token);
	EXPECT_EQ(0, words->bits | words->toggles);
	EXPECT_EQ(0, words->surprises);
}

FIXTURE(atomics) {
	struct hmmgpu *gpu;
	struct region region;
};

FIXTURE_VARIANT(atomics) {
	const struct kind *kind;
};

FOR_EACH_KIND(KIND_VARIANT, atomics)

FIXTURE_SETUP(atomics)
{
	self->gpu = gpu_open(0);
	self->region = region_create(variant->kind);
}

FIXTURE_TEARDOWN(atomics)
{
	hmmgpu_close(self->gpu);
}

TEST_F(atomics, add)
{
	char *words = self->region.addr;
	uint64_t added = 0;

	REQUIRE_REGION(self->region);
	if (has_atomics_on(self->gpu, variant->kind)) {
		added = contend_by_adding(&self->gpu, 1, words, 12);
	} else {
		EXPECT_TRUE(gpu_access_fails(self->gpu, HMMGPU_ACCESS_ATOMIC, words,
					     HMMGPU_FAIL_NO_ATOMICS));
		/* Loads and stores still work. */
		gpu_write(self->gpu, words, 64, self->region.initial);
	}
	EXPECT_TRUE(cpu_reads_plus(words, 64, self->region.initial, added));
}

TEST_F(atomics, every_operation)
{
	struct hammer_args args = { .words = (struct words *)self->region.addr, .rounds = 1 };

	REQUIRE_REGION(self->region);
	REQUIRE_LAUNCH(self->gpu);
	if (has_atomics_on(self->gpu, variant->kind)) {
		contend_with_every_operation(_metadata, &self->gpu, 1, args.words);
		return;
	}
	MUST(HMMGPU_LAUNCH(self->gpu, hammer, 1, GPU_THREADS, &args));
	EXPECT_TRUE(stream_fails(hmmgpu_default_stream(self->gpu), HMMGPU_FAIL_NO_ATOMICS,
				 HMMGPU_ACCESS_ATOMIC, args.words, sizeof(*args.words)));
}

FIXTURE(several_gpus) {
	struct hmmgpu *gpus[HMMGPU_MAX_GPUS];
	int count;
	char *page;
};

FIXTURE_VARIANT(several_gpus) {
	int preferred;
};

FIXTURE_VARIANT_ADD(several_gpus, unadvised) { HMMGPU_NONE };
FIXTURE_VARIANT_ADD(several_gpus, preferring_the_host) { HMMGPU_HOST };
FIXTURE_VARIANT_ADD(several_gpus, preferring_a_gpu) { 0 };

FIXTURE_SETUP(several_gpus)
{
	self->count = hmmgpu_device_count();
	for (int i = 0; i < self->count; i++)
		self->gpus[i] = gpu_open(i);
	self->page = map_anon(PAGE);
	if (variant->preferred != HMMGPU_NONE)
		gpu_advise(self->gpus[0], self->page, PAGE, HMMGPU_ADVISE_SET_PREFERRED_LOCATION,
			   variant->preferred);
}

FIXTURE_TEARDOWN(several_gpus)
{
	for (int i = 0; i < self->count; i++)
		hmmgpu_close(self->gpus[i]);
}

TEST_F(several_gpus, add)
{
	REQUIRE_TWO_GPUS();
	REQUIRE_ATOMICS_ON(self->gpus[0], &kind_malloc);
	EXPECT_TRUE(cpu_reads_word(self->page, 64,
				   contend_by_adding(self->gpus, self->count, self->page, 12)));
}

TEST_F(several_gpus, every_operation)
{
	REQUIRE_TWO_GPUS();
	REQUIRE_ATOMICS_ON(self->gpus[0], &kind_malloc);
	REQUIRE_LAUNCH(self->gpus[0]);
	contend_with_every_operation(_metadata, self->gpus, self->count, (void *)self->page);
}

/* Pages that advice keeps on the host, and that the GPU has taken from the CPU */
FIXTURE(exclusive) {
	struct hmmgpu *gpu;
	char *buffer;
};

FIXTURE_SETUP(exclusive)
{
	self->gpu = gpu_open(0);
	self->buffer = NULL;
	if (gpu_attribute(self->gpu, HMMGPU_ATTR_HOST_NATIVE_ATOMICS) || !gpu_migrates(self->gpu))
		return;
	self->buffer = map_pattern(SIZE, PATTERN(1));
	keep_on_host(self->gpu, self->buffer, SIZE);
	gpu_add(self->gpu, self->buffer, SIZE, 1);
	CHECK(gpu_counters(self->gpu).exclusive_grants >= SIZE / PAGE);
	CHECK(!gpu_counters(self->gpu).bytes_to_device);
}

FIXTURE_TEARDOWN(exclusive)
{
	hmmgpu_close(self->gpu);
}

#define REQUIRE_GRANTS(self) \
	REQUIRE((self)->buffer, "the GPU needs, or can get, no exclusive pages")

TEST_F(exclusive, a_cpu_access_takes_the_page_back)
{
	uint64_t grants;

	REQUIRE_GRANTS(self);
	grants = gpu_counters(self->gpu).exclusive_grants;
	ASSERT_TRUE(pages_mapped_by(self->gpu, self->buffer, SIZE, 1));
	gpu_add(self->gpu, self->buffer, SIZE, 1);
	EXPECT_EQ(grants, gpu_counters(self->gpu).exclusive_grants);
	ASSERT_TRUE(cpu_reads_plus(self->buffer, SIZE, PATTERN(1), 2));
	EXPECT_TRUE(pages_mapped_by(self->gpu, self->buffer, SIZE, 0));

	/* A mapping for loads and stores gives no right to atomics. */
	gpu_write(self->gpu, self->buffer, SIZE, PATTERN(2));
	gpu_add(self->gpu, self->buffer, SIZE, 1);
	EXPECT_GE(gpu_counters(self->gpu).exclusive_grants, grants + SIZE / PAGE);
	EXPECT_TRUE(cpu_reads_plus(self->buffer, SIZE, PATTERN(2), 1));
}

TEST_F(exclusive, mprotect)
{
	REQUIRE_GRANTS(self);
	SYS(mprotect(self->buffer, SIZE, PROT_READ));
	EXPECT_TRUE(gpu_access_fails(self->gpu, HMMGPU_ACCESS_ATOMIC, self->buffer,
				     HMMGPU_FAIL_READ_ONLY));
	SYS(mprotect(self->buffer, SIZE, PROT_RW));
	gpu_add(self->gpu, self->buffer, SIZE, 1);
	EXPECT_TRUE(cpu_reads_plus(self->buffer, SIZE, PATTERN(1), 2));
}

TEST_F(exclusive, fork)
{
	struct steps *steps = steps_create();
	pid_t child;

	REQUIRE_GRANTS(self);
	child = child_start();
	if (!child) {
		step_wait(steps, 1);
		CHECK(cpu_reads_plus(self->buffer, SIZE, PATTERN(1), 1));
		_exit(0);
	}
	gpu_add(self->gpu, self->buffer, SIZE, 1);
	step_done(steps);
	EXPECT_TRUE(child_passed(child));
	EXPECT_TRUE(cpu_reads_plus(self->buffer, SIZE, PATTERN(1), 2));
}

TEST_F(exclusive, munmap_prefetch_and_close)
{
	REQUIRE_GRANTS(self);
	SYS(munmap(self->buffer + SIZE / 2, SIZE / 2));
	EXPECT_TRUE(gpu_access_fails(self->gpu, HMMGPU_ACCESS_ATOMIC, self->buffer + SIZE / 2,
				     HMMGPU_FAIL_UNMAPPED));
	gpu_prefetch(self->gpu, self->buffer, SIZE / 4, 0);
	EXPECT_TRUE(pages_moved(self->gpu, self->buffer, SIZE / 4));
	hmmgpu_close(self->gpu);
	self->gpu = NULL;
	EXPECT_TRUE(cpu_reads_plus(self->buffer, SIZE / 2, PATTERN(1), 1));
}

TEST_F(exclusive, part_of_a_huge_page)
{
	char *buffer = map_thp_pattern(BLOCK, PATTERN(1)), *words = buffer + 100 * PAGE;

	REQUIRE_GRANTS(self);
	REQUIRE(buffer, "the kernel gave no transparent huge pages");
	keep_on_host(self->gpu, buffer, BLOCK);
	EXPECT_TRUE(cpu_reads_plus(words, 64, pattern_from(PATTERN(1), 100 * PAGE),
				   contend_by_adding(&self->gpu, 1, words, 12)));
}

TEST_HARNESS_MAIN
