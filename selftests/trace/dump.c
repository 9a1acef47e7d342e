// SPDX-License-Identifier: GPL-2.0-only
/* debugfs lists each process's GPU mappings, advice and pins. */
#include <glob.h>

#include "lib/selftest.h"

/* The render nodes' minors, which are in the order of the GPUs */
#define SPACES	"/sys/kernel/debug/dri/1[2-9][0-9]/spaces"
#define SIZE	(16 * PAGE)

GPU_FIXTURE(dump);

static FILE *open_dump(int gpu)
{
	glob_t paths;
	FILE *dump;

	CHECK(!glob(SPACES, 0, NULL, &paths));
	CHECK(gpu < paths.gl_pathc);
	dump = fopen(paths.gl_pathv[gpu], "r");
	CHECK(dump);
	globfree(&paths);
	return dump;
}

/* This process's lines of one kind that overlap the range, as "FIRST_PAGE-END_PAGE rest; ..." */
static const char *listed(int gpu, const char *kind, const char *addr, size_t size)
{
	static char list[1024];
	FILE *dump = open_dump(gpu), *out = fmemopen(list, sizeof(list), "w");
	char line[256], word[16];
	long start, end, base = (long)addr;
	int pid = 0, rest;

	list[0] = '\0';
	while (fgets(line, sizeof(line), dump)) {
		if (sscanf(line, "process %d", &pid) == 1)
			continue;
		CHECK(sscanf(line, " %15s %lx-%lx%n", word, &start, &end, &rest) == 3);
		if (pid == getpid() && !strcmp(word, kind) && end > base && start < base + size)
			fprintf(out, "%ld-%ld%.*s;", (start - base) / (long)PAGE,
				(end - base) / (long)PAGE, (int)strcspn(line + rest, "\n"),
				line + rest);
	}
	fclose(out);
	fclose(dump);
	return list;
}

TEST_F(dump, mappings)
{
	char *data = map_pattern(SIZE, PATTERN(1)), *block = map_anon(BLOCK);

	REQUIRE_DUPLICATION(self->gpu);
	EXPECT_STREQ("", listed(0, "map", data, SIZE));
	keep_on_host(self->gpu, data + 4 * PAGE, 4 * PAGE);
	gpu_advise(self->gpu, data + 8 * PAGE, 2 * PAGE, HMMGPU_ADVISE_SET_READ_MOSTLY, 0);
	gpu_prefetch(self->gpu, data, 4 * PAGE, 0);
	gpu_fill(self->gpu, data + 4 * PAGE, 4 * PAGE, 1);
	gpu_prefetch(self->gpu, data + 8 * PAGE, 2 * PAGE, 0);
	gpu_prefetch(self->gpu, block, BLOCK, 0);
	EXPECT_STREQ("0-4 rwax 4K vram;4-8 rwax 4K host;8-10 r--x 4K copy;",
		     listed(0, "map", data, SIZE));
	EXPECT_STREQ("0-512 rwax 2M vram;", listed(0, "map", block, BLOCK));
	EXPECT_STREQ("", listed(1, "map", data, SIZE));

	SYS(munmap(data + 2 * PAGE, 7 * PAGE));
	EXPECT_STREQ("0-2 rwax 4K vram;9-10 r--x 4K copy;", listed(0, "map", data, SIZE));
}

TEST_F(dump, a_peers_pages)
{
	struct hmmgpu *peer = gpu_open(1);
	char *data = map_pattern(SIZE, PATTERN(1));

	REQUIRE_MIGRATION(self->gpu);
	gpu_advise(self->gpu, data, SIZE, HMMGPU_ADVISE_SET_PREFERRED_LOCATION, 0);
	gpu_prefetch(self->gpu, data, SIZE, 0);
	gpu_fill(peer, data, SIZE, 1);
	EXPECT_STREQ("0-16 rwax 4K peer;", listed(1, "map", data, SIZE));
	hmmgpu_close(peer);
	EXPECT_STREQ("", listed(1, "map", data, SIZE));
}

TEST_F(dump, advice)
{
	char *data = map_pattern(SIZE, PATTERN(1));

	gpu_advise(self->gpu, data, 4 * PAGE, HMMGPU_ADVISE_SET_READ_MOSTLY, 0);
	gpu_advise(self->gpu, data + 2 * PAGE, 4 * PAGE, HMMGPU_ADVISE_SET_PREFERRED_LOCATION,
		   HMMGPU_HOST);
	gpu_advise(self->gpu, data + 8 * PAGE, PAGE, HMMGPU_ADVISE_SET_ACCESSED_BY, 0);
	gpu_prefetch(self->gpu, data + 12 * PAGE, PAGE, 0);
	EXPECT_STREQ("0-2 read-mostly;2-4 read-mostly preferred=host;4-6 preferred=host;",
		     listed(0, "advice", data, 8 * PAGE));
	EXPECT_STREQ("0-1 accessed-by=gpu0;4-5 last-prefetch=gpu0;",
		     listed(0, "advice", data + 8 * PAGE, 8 * PAGE));

	SYS(munmap(data, SIZE));
	EXPECT_STREQ("", listed(0, "advice", data, SIZE));
}

TEST_F(dump, pins)
{
	char *data = map_pattern(SIZE, PATTERN(1));

	MUST(hmmgpu_register(self->gpu, data + PAGE, 3 * PAGE, 0));
	EXPECT_STREQ("1-4;", listed(0, "pinned", data, SIZE));
	MUST(hmmgpu_unregister(self->gpu, data + PAGE));
	EXPECT_STREQ("", listed(0, "pinned", data, SIZE));
}

TEST_HARNESS_MAIN
