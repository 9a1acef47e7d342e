// SPDX-License-Identifier: MIT
/*
 * sortmap FILE [MIB]: sort a file of 256-byte records in place, by the 64-bit
 * number that starts each. With a size, it first creates the file from random
 * records. The file is simply mapped, and can be larger than memory: Linux pages
 * it in and out under the GPU. An interrupted sort can lose records.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "example.h"
#include "sortmap.h"

#define MAX_CHUNK (32 * MIB / sizeof(struct record))

struct sorter {
	struct hmmgpu *gpu;
	struct record *file;
	size_t count;
	size_t chunk;		/* records that are sorted at a time; a power of two */
	struct record *scratch;	/* two chunks, which only the GPU touches */
};

static void create_file(const char *path, size_t count)
{
	FILE *file = fopen(path, "wx");
	struct record record = {};
	uint64_t state = 1;

	if (!file)
		err(1, "%s", path);
	for (size_t i = 0; i < count; i++) {
		record.key = next_random(&state);
		record.payload[i % 31] = i;
		if (fwrite(&record, sizeof(record), 1, file) != 1)
			err(1, "%s", path);
	}
	if (fclose(file))
		err(1, "%s", path);
}

static struct record *map_file(const char *path, size_t *count)
{
	int fd = open(path, O_RDWR);
	struct stat status;
	void *map = NULL;

	if (fd < 0 || fstat(fd, &status))
		err(1, "%s", path);
	if (!S_ISREG(status.st_mode) || status.st_size % sizeof(struct record))
		errx(1, "%s is not a file of %zu-byte records", path, sizeof(struct record));
	*count = status.st_size / sizeof(struct record);
	if (*count)
		map = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (map == MAP_FAILED)
		err(1, "%s", path);
	close(fd);
	return map;
}

static size_t chunk_length(const struct sorter *s, size_t first)
{
	return s->count - first < s->chunk ? s->count - first : s->chunk;
}

static void copy(struct sorter *s, struct record *to, const struct record *from, size_t count)
{
	CHECK(hmmgpu_copy(hmmgpu_default_stream(s->gpu), to, from, count * sizeof(*to)));
}

static void merge(struct sorter *s, struct merge_args args)
{
	CHECK(HMMGPU_LAUNCH(s->gpu, merge, args.count / 256 + 1, 256, &args));
}

static void sort_chunk(struct sorter *s, size_t first)
{
	struct record *from = s->file + first, *to = s->scratch;
	size_t count = chunk_length(s, first);

	for (size_t run = 1; run < count; run *= 2) {
		merge(s, (struct merge_args) { from, count, run, to, NULL, count });
		from = to;
		to = to == s->scratch ? s->scratch + s->chunk : s->scratch;
	}
	if (count > 1)
		copy(s, s->file + first, from, count);
}

/* Of two sorted chunks, the one at @low gets the smaller half of their records. */
static void exchange(struct sorter *s, size_t low, size_t high)
{
	if (low > high || high >= s->count)
		return;
	copy(s, s->scratch, s->file + low, s->chunk);
	copy(s, s->scratch + s->chunk, s->file + high, chunk_length(s, high));
	merge(s, (struct merge_args) { s->scratch, s->chunk + chunk_length(s, high), s->chunk,
				       s->file + low, s->file + high, s->chunk });
}

/* A bitonic network whose elements are chunks, so that the file is read in long sweeps */
static void sort_file(struct sorter *s)
{
	for (size_t first = 0; first < s->count; first += s->chunk)
		sort_chunk(s, first);

	for (size_t run = s->chunk; run < s->count; run *= 2) {
		for (size_t stride = run; stride >= s->chunk; stride /= 2) {
			size_t partner = stride < run ? stride : 2 * run - s->chunk;

			for (size_t first = 0; first < s->count; first += s->chunk)
				exchange(s, first, first ^ partner);
		}
	}
	CHECK(hmmgpu_sync(s->gpu));
}

/* Returns a hash that does not depend on the records' order, and counts the descents. */
static uint64_t survey(const struct record *records, size_t count, size_t *descents)
{
	uint64_t total = 0;

	*descents = 0;
	for (size_t i = 0; i < count; i++) {
		uint64_t hash = records[i].key;

		for (size_t word = 0; word < 31; word++)
			hash = hash * 31 + records[i].payload[word];
		total += next_random(&hash);
		*descents += i && records[i - 1].key > records[i].key;
	}
	return total;
}

int main(int argc, char **argv)
{
	struct sorter s = { .chunk = 1 };
	size_t descents;
	uint64_t hash;

	if (argc < 2 || argc > 3 || argv[1][0] == '-')
		errx(2, "usage: sortmap FILE [MIB]");
	CHECK(hmmgpu_open(0, 0, &s.gpu));
	if (argv[2])
		create_file(argv[1], parse_count(argv[2], MIB) * MIB / sizeof(struct record));
	s.file = map_file(argv[1], &s.count);

	while (s.chunk * 8 < s.count && s.chunk < MAX_CHUNK)
		s.chunk *= 2;
	s.scratch = need(malloc(2 * s.chunk * sizeof(struct record)));

	hash = survey(s.file, s.count, &descents);
	sort_file(&s);
	if (s.count && msync(s.file, s.count * sizeof(struct record), MS_SYNC))
		err(1, "%s", argv[1]);
	if (survey(s.file, s.count, &descents) != hash || descents)
		errx(1, "the records are out of order, or not the same ones");

	printf("Sorted %zu records (%.2f MiB) in their file, with %.2f MiB of scratch memory.\n",
	       s.count, mib(s.count * sizeof(struct record)),
	       mib(2 * s.chunk * sizeof(struct record)));
	print_counters(s.gpu, stdout);
	hmmgpu_close(s.gpu);
	free(s.scratch);
	return 0;
}
