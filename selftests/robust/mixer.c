// SPDX-License-Identifier: GPL-2.0-only
/*
 * A process whose threads take random steps, each on its own memory, and all on one shared tally.
 *
 * The words of a page always form an arithmetic sequence. Every step keeps that true, so two
 * numbers say what each byte of a page must be.
 */
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/check.h"
#include "lib/gpu.h"
#include "lib/pattern.h"
#include "lib/system.h"
#include "stress.h"
#include "support.h"

#define THREADS		2
#define STEPS		60
#define SIZE		(4 * BLOCK)
#define PAGES		(SIZE / PAGE)
#define WORDS		(PAGE / 8)
#define TALLY_SIZE	(4 * PAGE)

struct page {
	uint64_t first, stride;
	bool shared;
};

struct mixer {
	uint64_t random;
	struct totals *totals;
	int gpu_count;
	struct hmmgpu *gpus[HMMGPU_MAX_GPUS];
	/* Prefetches are left running here, since they must never change a result. */
	struct hmmgpu_stream *hints[HMMGPU_MAX_GPUS];
	char *memory;
	struct page pages[PAGES];
	uint64_t *tally, tallied;
	char history[STEPS][80];
	unsigned int steps;
	pthread_t thread;
};

/* What one step works on */
struct target {
	int index;
	struct hmmgpu *gpu;
	char *addr;
	size_t size;
	struct page *pages;
	size_t count;
};

#define for_each_page(p, t) for (struct page *p = (t)->pages; p < (t)->pages + (t)->count; p++)

static uint64_t pick(struct mixer *m, uint64_t bound)
{
	return random_below(&m->random, bound);
}

static uint64_t pick_odd(struct mixer *m)
{
	return pick(m, 1ULL << 40) * 0x9e3779b97f4a7c15ULL | 1;
}

static struct target target_at(struct mixer *m, size_t first, size_t count)
{
	int index = (int)pick(m, m->gpu_count);

	return (struct target){ index, m->gpus[index], m->memory + first * PAGE, count * PAGE,
				m->pages + first, count };
}

static struct target pick_target(struct mixer *m)
{
	size_t count = 1 + pick(m, 1UL << pick(m, 11)), block = BLOCK / PAGE;

	if (!pick(m, 6))
		return target_at(m, pick(m, SIZE / BLOCK) * block, block);
	return target_at(m, pick(m, PAGES - count + 1), count);
}

/* As many other pages, if the draw does not overlap @t */
static bool pick_other(struct mixer *m, const struct target *t, struct target *other)
{
	size_t grain = t->size == BLOCK ? t->count : 1;

	*other = target_at(m, pick(m, PAGES - t->count + 1) / grain * grain, t->count);
	return other->addr >= t->addr + t->size || t->addr >= other->addr + t->size;
}

static int pick_location(struct mixer *m)
{
	int location = (int)pick(m, m->gpu_count + 1) - 1;

	return location == HMMGPU_HOST && have_node(1) && pick(m, 2) ?
	       HMMGPU_HOST_NODE((int)pick(m, 2)) : location;
}

static void expect_scaled(const struct target *t, uint64_t factor, uint64_t offset)
{
	for_each_page(page, t) {
		page->first = page->first * factor + offset;
		page->stride *= factor;
	}
}

static void map_fresh(struct mixer *m, const struct target *t, bool shared)
{
	SYS(mmap(t->addr, t->size, PROT_RW,
		 MAP_ANONYMOUS | MAP_FIXED | (shared ? MAP_SHARED : MAP_PRIVATE), -1, 0));
	madvise(t->addr, t->size, pick(m, 3) ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
	for_each_page(page, t)
		*page = (struct page){ .shared = shared };
}

static void step_cpu_read(struct mixer *m, const struct target *t)
{
	const uint64_t *word = (uint64_t *)t->addr;

	for_each_page(page, t) {
		for (size_t i = 0; i < WORDS; i++, word++) {
			uint64_t seen = *word, expected = page->first + i * page->stride;

			if (seen != expected)
				die("word %zu of page %td holds %#" PRIx64 ", not %#" PRIx64,
				    i, page - m->pages, seen, expected);
		}
	}
	m->totals->bytes_verified += t->size;
}

static void step_gpu_read(struct mixer *m, const struct target *t)
{
	/* The sums of i and of i squared over a page */
	const uint64_t sum_i = WORDS * (WORDS - 1) / 2, sum_ii = sum_i * (2 * WORDS - 1) / 3;
	uint64_t expected = 0, weight = 1;

	for_each_page(page, t) {
		expected += page->first * (weight * WORDS + 2 * sum_i) +
			    page->stride * (weight * sum_i + 2 * sum_ii);
		weight += 2 * WORDS;
	}
	if (gpu_checksum(t->gpu, t->addr, t->size) != expected) {
		note("GPU %d has a wrong checksum", t->index);
		step_cpu_read(m, t);
		die("the CPU reads the right data");
	}
	m->totals->bytes_verified += t->size;
}

static void step_cpu_write(struct mixer *m, const struct target *t)
{
	uint64_t *word = (uint64_t *)t->addr;

	for_each_page(page, t) {
		page->first = pick_odd(m);
		page->stride = pick_odd(m);
		for (size_t i = 0; i < WORDS; i++)
			*word++ = page->first + i * page->stride;
	}
}

static void step_cpu_fill(struct mixer *m, const struct target *t)
{
	uint64_t word = pick_odd(m), *words = (uint64_t *)t->addr;

	for (size_t i = 0; i < t->size / 8; i++)
		words[i] = word;
	expect_scaled(t, 0, word);
}

static void step_gpu_fill(struct mixer *m, const struct target *t)
{
	uint64_t word = pick_odd(m);

	gpu_fill(t->gpu, t->addr, t->size, word);
	expect_scaled(t, 0, word);
}

static void step_gpu_copy(struct mixer *m, const struct target *t)
{
	struct target from;

	if (!pick_other(m, t, &from))
		return;
	gpu_copy(t->gpu, t->addr, from.addr, t->size);
	for (size_t i = 0; i < t->count; i++) {
		t->pages[i].first = from.pages[i].first;
		t->pages[i].stride = from.pages[i].stride;
	}
}

static void step_prefetch(struct mixer *m, const struct target *t)
{
	MUST(hmmgpu_prefetch(m->hints[t->index], t->addr, t->size, pick_location(m)));
}

/* Two threads' memory fills a GPU, and there are six. */
static void step_prefetch_all(struct mixer *m, const struct target *t)
{
	MUST(hmmgpu_prefetch(m->hints[t->index], m->memory, SIZE, t->index));
}

static void step_advise(struct mixer *m, const struct target *t)
{
	enum hmmgpu_advice advice = pick(m, HMMGPU_ADVISE_UNSET_ACCESSED_BY + 1);
	int location = pick_location(m);

	if (advice >= HMMGPU_ADVISE_SET_ACCESSED_BY && location < HMMGPU_HOST)
		location = HMMGPU_HOST;
	gpu_advise(t->gpu, t->addr, t->size, advice, location);
}

static void step_swap(struct mixer *m, const struct target *t)
{
	SYS(madvise(t->addr, t->size, MADV_PAGEOUT));
}

static void step_collapse(struct mixer *m, const struct target *t)
{
	/* The kernel has many reasons to refuse. */
	madvise(t->addr - (uintptr_t)t->addr % BLOCK, BLOCK, MADV_COLLAPSE);
}

static void step_bare_fork(struct mixer *m, const struct target *t)
{
	pid_t child = child_start();

	if (!child)
		_exit(0);
	CHECK(child_passed(child));
}

/* Device memory evicts whatever is in its way. */
static void step_buffer(struct mixer *m, const struct target *t)
{
	size_t size = t->size + pick(m, vram_size(t->gpu) / 2 / PAGE) * PAGE;
	void *buffer;
	int err;

	err = hmmgpu_alloc(t->gpu, HMMGPU_MEMORY_DEVICE, size, &buffer);
	if (err == -ENOMEM)
		return;
	MUST(err);
	CHECK(gpu_reads(t->gpu, buffer, size, ZEROS));
	gpu_copy(t->gpu, buffer, t->addr, t->size);
	gpu_fill(t->gpu, t->addr, t->size, 0);
	gpu_copy(t->gpu, t->addr, buffer, t->size);
	MUST(hmmgpu_free(t->gpu, buffer));
}

/* A new mapping takes the address of device memory that was just freed, and none of its VRAM. */
static void step_reuse(struct mixer *m, const struct target *t)
{
	void *freed, *buffer;
	int err;

	err = hmmgpu_alloc(t->gpu, HMMGPU_MEMORY_DEVICE, BLOCK, &freed);
	if (err == -ENOMEM)
		return;
	MUST(err);
	MUST(hmmgpu_free(t->gpu, freed));
	/* The other thread may have taken it. */
	if (mmap(freed, BLOCK, PROT_RW, PRIVATE_ANON | MAP_FIXED_NOREPLACE, -1, 0) != freed)
		return;
	if (!hmmgpu_alloc(t->gpu, HMMGPU_MEMORY_DEVICE, BLOCK, &buffer)) {
		gpu_fill(t->gpu, freed, PAGE, 1);
		CHECK(cpu_reads_word(freed, PAGE, 1));
		CHECK(gpu_reads(t->gpu, buffer, PAGE, ZEROS));
		MUST(hmmgpu_free(t->gpu, buffer));
	}
	SYS(munmap(freed, BLOCK));
}

static void *truncate_file(void *fd)
{
	SYS(ftruncate(*(int *)fd, 0));
	return NULL;
}

/* The range becomes a file, which another thread truncates while this one allocates. */
static void step_truncate(struct mixer *m, const struct target *t)
{
	int fd = SYS(memfd_create("mixer", MFD_CLOEXEC));
	bool shared = pick(m, 2);
	pthread_t thread;

	SYS(ftruncate(fd, t->size));
	SYS(mmap(t->addr, t->size, PROT_RW, MAP_FIXED | (shared ? MAP_SHARED : MAP_PRIVATE), fd, 0));
	step_gpu_fill(m, t);
	MUST(pthread_create(&thread, NULL, truncate_file, &fd));
	step_reuse(m, t);
	MUST(pthread_join(thread, NULL));
	CHECK(gpu_access_fails(t->gpu, HMMGPU_ACCESS_READ, t->addr, HMMGPU_FAIL_BUS));
	SYS(ftruncate(fd, t->size));
	close(fd);
	for_each_page(page, t)
		*page = (struct page){ .shared = shared };
	step_gpu_read(m, t);
	if (!shared)
		map_fresh(m, t, false);
}

/* All the pages become equal, so ksmd merges them while later steps use them. */
static void step_merge(struct mixer *m, const struct target *t)
{
	(pick(m, 2) ? step_gpu_fill : step_cpu_fill)(m, t);
	/* This fails only on a kernel that has no KSM. */
	madvise(t->addr, t->size, MADV_MERGEABLE);
}

/* Move the pages about while a GPU writes them. */
static void disturb(struct mixer *m, const struct target *t)
{
	static void (*const ways[])(struct mixer *m, const struct target *t) = {
		step_prefetch, step_prefetch, step_advise, step_swap, step_collapse, step_bare_fork,
	};

	for (uint64_t left = pick(m, 4); left; left--) {
		ways[pick(m, COUNT_OF(ways))](m, t);
		__atomic_load_n(t->addr + pick(m, t->size), __ATOMIC_RELAXED);
	}
	gpu_finish(t->gpu);
}

static void step_kernel(struct mixer *m, const struct target *t)
{
	struct scale_args args = { (uint64_t *)t->addr, t->size / 8 };

	if (!gpu_attribute(t->gpu, HMMGPU_ATTR_LAUNCH))
		return;
	args.factor = pick_odd(m);
	args.offset = pick_odd(m);
	MUST(HMMGPU_LAUNCH(t->gpu, scale, 1 + pick(m, 8), 128, &args));
	disturb(m, t);
	expect_scaled(t, args.factor, args.offset);
}

static bool allows_atomics(const struct target *t)
{
	for_each_page(page, t)
		if (page->shared && !gpu_attribute(t->gpu, HMMGPU_ATTR_HOST_NATIVE_ATOMICS))
			return false;
	return true;
}

static void step_gpu_add(struct mixer *m, const struct target *t)
{
	uint64_t value = pick_odd(m);

	if (!allows_atomics(t))
		return;
	MUST(hmmgpu_atomic_add(hmmgpu_default_stream(t->gpu), t->addr, value, t->size));
	disturb(m, t);
	expect_scaled(t, 1, value);
}

/* Every GPU fetches the same pages at once, and may add to them. */
static void step_all_gpus(struct mixer *m, const struct target *t)
{
	uint64_t value = pick(m, 2) && allows_atomics(t) ? pick_odd(m) : 0;

	for (int i = 0; i < m->gpu_count; i++) {
		struct hmmgpu_stream *stream = hmmgpu_default_stream(m->gpus[i]);

		if (!value || pick(m, 2))
			MUST(hmmgpu_prefetch(stream, t->addr, t->size, i));
		if (value)
			MUST(hmmgpu_atomic_add(stream, t->addr, value, t->size));
	}
	for (int i = 0; i < m->gpu_count; i++)
		gpu_finish(m->gpus[i]);
	expect_scaled(t, 1, value * m->gpu_count);
	step_gpu_read(m, t);
}

static void step_tally(struct mixer *m, const struct target *t)
{
	for (int i = 0; i < m->gpu_count; i++)
		MUST(hmmgpu_atomic_add(hmmgpu_default_stream(m->gpus[i]), m->tally, 1, TALLY_SIZE));
	for (size_t i = 0; i < TALLY_SIZE / 8; i++)
		__atomic_fetch_add(&m->tally[i], 1, __ATOMIC_RELAXED);
	for (int i = 0; i < m->gpu_count; i++)
		gpu_finish(m->gpus[i]);
	m->tallied += m->gpu_count + 1;
}

static void step_discard(struct mixer *m, const struct target *t)
{
	MUST(hmmgpu_discard(hmmgpu_default_stream(t->gpu), t->addr, t->size));
	gpu_finish(t->gpu);
	(pick(m, 2) ? step_cpu_write : step_gpu_fill)(m, t);
}

static void step_pin(struct mixer *m, const struct target *t)
{
	MUST(hmmgpu_register(t->gpu, t->addr, t->size, 0));
	step_kernel(m, t);
	MUST(hmmgpu_unregister(t->gpu, t->addr));
}

static void step_mprotect(struct mixer *m, const struct target *t)
{
	SYS(mprotect(t->addr, t->size, PROT_READ));
	CHECK(gpu_access_fails(t->gpu, HMMGPU_ACCESS_WRITE, t->addr, HMMGPU_FAIL_READ_ONLY));
	step_gpu_read(m, t);
	SYS(mprotect(t->addr, t->size, PROT_RW));
}

static void step_munmap(struct mixer *m, const struct target *t)
{
	SYS(munmap(t->addr, t->size));
	CHECK(gpu_access_fails(t->gpu, HMMGPU_ACCESS_READ, t->addr, HMMGPU_FAIL_UNMAPPED));
	map_fresh(m, t, !pick(m, 5));
}

static void step_dontneed(struct mixer *m, const struct target *t)
{
	SYS(madvise(t->addr, t->size, MADV_DONTNEED));
	for_each_page(page, t)
		if (!page->shared)
			*page = (struct page){};
}

static void step_mremap(struct mixer *m, const struct target *t)
{
	struct target to;

	if (!pick_other(m, t, &to))
		return;
	for (size_t done = 0, size; done < t->size; done += size) {
		/* Older kernels move no more than one mapping at a time. */
		for (size = t->size - done;
		     mremap(t->addr + done, size, size, MREMAP_MAYMOVE | MREMAP_FIXED,
			    to.addr + done) == MAP_FAILED;
		     size = size / PAGE / 2 * PAGE)
			CHECK(errno == EFAULT && size > PAGE);
	}
	memcpy(to.pages, t->pages, t->count * sizeof(*t->pages));
	map_fresh(m, t, false);
	step_gpu_read(m, &to);
}

/* Parent and child both write, and neither may see the other's data. */
static void step_fork(struct mixer *m, const struct target *t)
{
	struct target own = *t;
	pid_t child;

	for_each_page(page, t)
		if (page->shared)
			return;
	child = child_start();
	if (!child) {
		own.gpu = gpu_open(t->index);
		(pick(m, 2) ? step_cpu_read : step_gpu_read)(m, &own);
		step_gpu_fill(m, &own);
		step_cpu_read(m, &own);
		_exit(0);
	}
	step_gpu_add(m, t);
	CHECK(child_passed(child));
	step_gpu_read(m, t);
}

static void open_gpu(struct mixer *m, int index)
{
	m->gpus[index] = gpu_open(index);
	m->hints[index] = gpu_stream(m->gpus[index]);
}

static void step_reopen(struct mixer *m, const struct target *t)
{
	struct hmmgpu *old = t->gpu;

	open_gpu(m, t->index);
	hmmgpu_close(old);
}

#define STEP(name, weight) { #name, step_##name, weight }
#define MAX_WEIGHT	12

static const struct step {
	const char *name;
	void (*run)(struct mixer *m, const struct target *t);
	unsigned int weight;
} steps[] = {
	STEP(cpu_read, 8), STEP(gpu_read, 12), STEP(cpu_write, 8), STEP(gpu_fill, 6),
	STEP(gpu_copy, 6), STEP(gpu_add, 6), STEP(kernel, 10), STEP(tally, 5), STEP(prefetch, 10),
	STEP(advise, 8), STEP(discard, 2), STEP(pin, 2), STEP(buffer, 2), STEP(mprotect, 2),
	STEP(munmap, 3), STEP(dontneed, 2), STEP(mremap, 3), STEP(swap, 3), STEP(collapse, 1),
	STEP(fork, 2), STEP(reopen, 1), STEP(prefetch_all, 3), STEP(all_gpus, 4),
	STEP(merge, 4), STEP(truncate, 2), STEP(reuse, 1),
};

static __thread struct mixer *current;

static void print_history(int signal)
{
	for (unsigned int i = 0; current && i < current->steps; i++)
		note("%s", current->history[i]);
}

static void take_step(struct mixer *m)
{
	struct target t = pick_target(m);
	const struct step *step;

	do {
		step = &steps[pick(m, COUNT_OF(steps))];
	} while (pick(m, MAX_WEIGHT) >= step->weight);
	snprintf(m->history[m->steps++], sizeof(*m->history), "%s, GPU %d, %zu pages from page %td",
		 step->name, t.index, t.count, t.pages - m->pages);
	step->run(m, &t);
	m->totals->steps++;
}

static void *mix(void *data)
{
	struct mixer *m = data;
	struct target all;

	current = m;
	for (int i = 0; i < m->gpu_count; i++)
		open_gpu(m, i);
	for (size_t first = 0; first < PAGES; first += BLOCK / PAGE) {
		struct target block = target_at(m, first, BLOCK / PAGE);

		map_fresh(m, &block, false);
		if (pick(m, 4))
			step_cpu_write(m, &block);
	}
	while (m->steps < STEPS)
		take_step(m);
	all = target_at(m, 0, PAGES);
	step_gpu_read(m, &all);
	step_cpu_read(m, &all);
	return NULL;
}

void run_mixer(uint64_t random, struct totals *totals)
{
	struct mixer *mixers = (struct mixer *)map_anon(THREADS * sizeof(*mixers));
	uint64_t *tally = (uint64_t *)map_anon(TALLY_SIZE), tallied = 0;

	signal(SIGABRT, print_history);
	for (struct mixer *m = mixers; m < mixers + THREADS; m++) {
		m->random = seed_for(random, m - mixers);
		m->totals = totals;
		m->gpu_count = hmmgpu_device_count();
		m->memory = remote_address(m - mixers);
		m->tally = tally;
		MUST(pthread_create(&m->thread, NULL, mix, m));
	}
	for (struct mixer *m = mixers; m < mixers + THREADS; m++) {
		MUST(pthread_join(m->thread, NULL));
		tallied += m->tallied;
	}
	CHECK(cpu_reads_word(tally, TALLY_SIZE, tallied));

	for (int i = 0; i < mixers->gpu_count; i++) {
		struct hmmgpu_counters counters = gpu_counters(mixers->gpus[i]);

		totals->migrations += counters.migrations;
		totals->huge_migrations += counters.huge_migrations;
		totals->bytes_evicted += counters.bytes_evicted;
		totals->cpu_faults += counters.cpu_faults;
	}
}
