// SPDX-License-Identifier: GPL-2.0-only
/* Pages go to the nodes that the submitting thread may use, whichever CPU serves the GPU. */
#include <linux/mempolicy.h>

#include "lib/cgroup.h"
#include "lib/selftest.h"
#include "robust/support.h"

#define SIZE (64 * PAGE)

enum rule { BIND, PREFER, MBIND, CPUSET };

FIXTURE(numa) {
	struct hmmgpu *gpu;
	struct cgroup cgroup;
	enum rule rule;
	bool usable;
};

FIXTURE_VARIANT(numa) {
	enum rule rule;
};

FIXTURE_VARIANT_ADD(numa, bind) { BIND };
FIXTURE_VARIANT_ADD(numa, prefer) { PREFER };
FIXTURE_VARIANT_ADD(numa, mbind) { MBIND };
FIXTURE_VARIANT_ADD(numa, cpuset) { CPUSET };

/* The GPU is open, and has served faults, before any rule is set. */
FIXTURE_SETUP(numa)
{
	self->gpu = gpu_open(0);
	gpu_fill(self->gpu, map_anon(PAGE), PAGE, 1);
	self->rule = variant->rule;
	self->usable = have_node(1) && (self->rule != CPUSET || have_controller("cpuset"));
}

FIXTURE_TEARDOWN(numa)
{
	hmmgpu_close(self->gpu);
}

#define REQUIRE_NODES(self) REQUIRE((self)->usable, "there is one node, or no cpuset can be made")

/* Each test tries both nodes, so that chance cannot pass it, and the rule changes in between. */
#define for_each_node(node) for (int node = 0; node < 2; node++)

static void steer(FIXTURE_DATA(numa) * self, char *addr, size_t size, int node)
{
	if (self->rule == MBIND) {
		set_thread_policy(MPOL_BIND, 1UL << !node);
		set_range_policy(addr, size, MPOL_BIND, 1UL << node);
	} else if (self->rule == CPUSET) {
		if (!*self->cgroup.path) {
			self->cgroup = cgroup_create();
			cgroup_enter(&self->cgroup);
		}
		cgroup_set(&self->cgroup, "cpuset.mems", node);
	} else {
		set_thread_policy(self->rule == BIND ? MPOL_BIND : MPOL_PREFERRED, 1UL << node);
	}
}

static size_t pages_off_node(const char *addr, size_t size, int node)
{
	size_t count = 0;

	for (size_t offset = 0; offset < size; offset += PAGE)
		count += page_node(addr + offset) != node;
	return count;
}

static char *map_in_place(struct hmmgpu *gpu)
{
	char *addr = map_anon(SIZE);

	keep_on_host(gpu, addr, SIZE);
	return addr;
}

TEST_F(numa, first_touch)
{
	REQUIRE_NODES(self);
	for_each_node(node) {
		char *private = map_in_place(self->gpu), *shared = map_shared(SIZE);

		steer(self, private, SIZE, node);
		steer(self, shared, SIZE, node);
		gpu_fill(self->gpu, private, SIZE, 1);
		gpu_fill(self->gpu, shared, SIZE, 1);
		EXPECT_EQ(0, pages_off_node(private, SIZE, node));
		EXPECT_EQ(0, pages_off_node(shared, SIZE, node));
	}
}

TEST_F(numa, a_prefetch_of_untouched_pages)
{
	REQUIRE_NODES(self);
	for_each_node(node) {
		char *addr = map_anon(SIZE);

		steer(self, addr, SIZE, node);
		gpu_prefetch(self->gpu, addr, SIZE, HMMGPU_HOST);
		EXPECT_EQ(0, pages_off_node(addr, SIZE, node));
	}
}

/* The pages start on the wrong node. Whether @fetch brings them from VRAM to the right one */
static bool come_back(FIXTURE_DATA(numa) * self, void (*fetch)(struct hmmgpu **gpu, char *addr))
{
	size_t astray = 0;

	for_each_node(node) {
		char *addr = map_anon(SIZE);

		steer(self, addr, SIZE, !node);
		cpu_write(addr, SIZE, PATTERN(1));
		gpu_prefetch(self->gpu, addr, SIZE, 0);
		CHECK(pages_moved(self->gpu, addr, SIZE));
		steer(self, addr, SIZE, node);
		/* The driver learns of the change from a submission, at the latest. */
		CHECK(gpu_reads(self->gpu, addr, SIZE, PATTERN(1)));
		fetch(&self->gpu, addr);
		astray += pages_off_node(addr, SIZE, node);
		CHECK(cpu_reads(addr, SIZE, PATTERN(1)));
	}
	if (astray)
		note("%zu of %lu pages are not on their node", astray, 2 * SIZE / PAGE);
	return !astray;
}

static void by_cpu_faults(struct hmmgpu **gpu, char *addr)
{
	CHECK(cpu_reads(addr, SIZE, PATTERN(1)));
}

static void by_prefetch(struct hmmgpu **gpu, char *addr)
{
	gpu_prefetch(*gpu, addr, SIZE, HMMGPU_HOST);
}

static void by_eviction(struct hmmgpu **gpu, char *addr)
{
	MUST(hmmgpu_free(*gpu, gpu_alloc(*gpu, HMMGPU_MEMORY_DEVICE, vram_size(*gpu))));
}

static void by_closing(struct hmmgpu **gpu, char *addr)
{
	hmmgpu_close(*gpu);
	*gpu = gpu_open(0);
}

#define TEST_RETURN(name)				\
	TEST_F(numa, return_##name)			\
	{						\
		REQUIRE_NODES(self);			\
		REQUIRE_MIGRATION(self->gpu);		\
		EXPECT_TRUE(come_back(self, name));	\
	}

TEST_RETURN(by_cpu_faults)
TEST_RETURN(by_prefetch)
TEST_RETURN(by_eviction)
TEST_RETURN(by_closing)

struct worker {
	struct hmmgpu *gpu;
	pthread_barrier_t *barrier;
	pthread_t thread;
	int node;
};

static void *fill_own_node(void *data)
{
	struct worker *worker = data;
	struct hmmgpu_stream *stream = gpu_stream(worker->gpu);

	set_thread_policy(MPOL_BIND, 1UL << worker->node);
	for (int round = 0; round < 8; round++) {
		char *addr = map_in_place(worker->gpu);

		/* They take turns, since a GPU does not say which of its jobs faulted. */
		pthread_barrier_wait(worker->barrier);
		if (round % 2 != worker->node)
			continue;
		MUST(hmmgpu_fill(stream, addr, 1, SIZE));
		stream_finish(stream);
		CHECK(!pages_off_node(addr, SIZE, worker->node));
	}
	return NULL;
}

TEST(two_threads_keep_their_own_policies)
{
	struct hmmgpu *gpu = gpu_open(0);
	pthread_barrier_t barrier;
	struct worker workers[2];

	REQUIRE(have_node(1), "there is one node");
	MUST(pthread_barrier_init(&barrier, NULL, 2));
	for_each_node(node) {
		workers[node] = (struct worker){ gpu, &barrier, .node = node };
		MUST(pthread_create(&workers[node].thread, NULL, fill_own_node, &workers[node]));
	}
	for_each_node(node)
		MUST(pthread_join(workers[node].thread, NULL));
	hmmgpu_close(gpu);
}

TEST(interleaving_uses_both_nodes)
{
	struct hmmgpu *gpu = gpu_open(0);
	char *addr = map_in_place(gpu);

	REQUIRE(have_node(1), "there is one node");
	set_thread_policy(MPOL_INTERLEAVE, 3);
	gpu_fill(gpu, addr, SIZE, 1);
	for_each_node(node)
		EXPECT_EQ(SIZE / PAGE / 2, pages_off_node(addr, SIZE, node));
	hmmgpu_close(gpu);
}

TEST_HARNESS_MAIN
