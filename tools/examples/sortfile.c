// SPDX-License-Identifier: MIT
/*
 * sortfile [FILE]: sort lines on the GPU, in plain malloc() memory, with no copy
 * and no registration. With a file, or - for standard input, it writes what
 * `LC_ALL=C sort` would. With none, it generates some text.
 */
#include <string.h>

#include "example.h"
#include "sortfile.h"

#define GENERATED_SIZE	(4 * MIB)
#define BLOCK_THREADS	128UL

static unsigned char *read_text(FILE *file, const char *name, size_t *size)
{
	unsigned char *text = NULL;
	size_t room = 0;

	for (*size = 0; *size == room; *size += fread(text + *size, 1, room - *size, file)) {
		room = room ? 2 * room : MIB;
		text = need(realloc(text, room));
	}
	if (ferror(file))
		err(1, "%s", name);
	return text;
}

static unsigned char *generate_text(size_t size)
{
	/* Letters and spaces, with one newline in 64 */
	static const char alphabet[64] =
		"            eeeeeetttttaaaaooooiiinnnssshhrrddllcumwfgypbvkjxqz\n";
	unsigned char *text = need(malloc(size));
	uint64_t state = 1;

	for (size_t i = 0; i < size; i++)
		text[i] = alphabet[next_random(&state) % sizeof(alphabet)];
	return text;
}

static struct line *split_lines(const unsigned char *text, size_t size, size_t *count)
{
	size_t room = 1024;
	struct line *lines = need(calloc(room, sizeof(*lines)));

	*count = 0;
	for (size_t at = 0; at < size;) {
		const unsigned char *newline = memchr(text + at, '\n', size - at);
		size_t length = newline ? (size_t)(newline - text) - at : size - at;

		if (*count == room) {
			room *= 2;
			lines = need(reallocarray(lines, room, sizeof(*lines)));
		}
		lines[(*count)++] = (struct line) { text + at, length };
		at += length + 1;
	}
	return lines;
}

/* Returns the sorted lines, which are in @lines or in @spare. */
static struct line *sort_on_gpu(struct hmmgpu *gpu, struct line *lines, struct line *spare,
				size_t count)
{
	size_t blocks = count / (LINES_PER_THREAD * BLOCK_THREADS) + 1;

	for (size_t run = 1; run < count; run *= 2) {
		struct merge_args args = { .from = lines, .to = spare, .count = count, .run = run };

		CHECK(HMMGPU_LAUNCH(gpu, merge, blocks, BLOCK_THREADS, &args));
		spare = lines;
		lines = args.to;
	}
	CHECK(hmmgpu_sync(gpu));
	return lines;
}

static int compare_lines(const void *left, const void *right)
{
	const struct line *a = left, *b = right;
	int order = memcmp(a->text, b->text, a->length < b->length ? a->length : b->length);

	return order ?: (a->length > b->length) - (a->length < b->length);
}

static void check_with_qsort(const struct line *sorted, struct line *expected, size_t count)
{
	qsort(expected, count, sizeof(*expected), compare_lines);
	for (size_t i = 0; i < count; i++)
		if (compare_lines(&sorted[i], &expected[i]))
			errx(1, "the GPU and qsort() disagree at line %zu", i + 1);
}

static void write_lines(const struct line *lines, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		fwrite(lines[i].text, 1, lines[i].length, stdout);
		putchar('\n');
	}
	if (fflush(stdout) || ferror(stdout))
		err(1, "standard output");
}

int main(int argc, char **argv)
{
	const char *path = argv[1];
	FILE *report = path ? stderr : stdout;
	size_t size = GENERATED_SIZE, count;
	struct line *lines, *spare, *expected, *sorted;
	unsigned char *text;
	struct hmmgpu *gpu;

	if (argc > 2 || (path && path[0] == '-' && path[1]))
		errx(2, "usage: sortfile [FILE]");
	if (path) {
		FILE *file = strcmp(path, "-") ? fopen(path, "r") : stdin;

		if (!file)
			err(1, "%s", path);
		text = read_text(file, path, &size);
		fclose(file);
	} else {
		text = generate_text(size);
	}
	lines = split_lines(text, size, &count);
	spare = need(calloc(count + 1, sizeof(*spare)));
	expected = need(calloc(count + 1, sizeof(*expected)));
	memcpy(expected, lines, count * sizeof(*lines));

	CHECK(hmmgpu_open(0, 0, &gpu));
	sorted = sort_on_gpu(gpu, lines, spare, count);
	check_with_qsort(sorted, expected, count);
	if (path)
		write_lines(sorted, count);

	fprintf(report, "The GPU sorted %zu %slines (%.2f MiB); qsort() agrees.\n",
		count, path ? "" : "generated ", mib(size));
	print_counters(gpu, report);

	hmmgpu_close(gpu);
	free(expected);
	free(spare);
	free(lines);
	free(text);
	return 0;
}
