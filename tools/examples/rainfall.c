// SPDX-License-Identifier: MIT
/*
 * rainfall DIRECTORY [STATIONS [KIB]]: map one read-only file for each weather
 * station side by side, and add up the rain by month with a single launch. The
 * files can be larger than RAM and VRAM together. The readings are made up: they
 * are written to DIRECTORY, up to KIB for each station, and removed afterwards.
 */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "example.h"
#include "rainfall.h"

#define PAGE 4096UL

/* Writes a station's file, and adds what it wrote to @totals. */
static void generate(FILE *file, uint32_t station, size_t count, uint64_t *totals)
{
	static const uint16_t wettest[MONTHS] = { 90, 75, 60, 45, 35, 20, 15, 25, 45, 70, 95, 100 };
	struct reading *readings = need(calloc(count, sizeof(*readings)));
	uint64_t state = station + 1;

	for (size_t day = 0; day < count; day++) {
		uint64_t random = next_random(&state);
		uint16_t month = day / 30 % MONTHS;
		uint16_t rain = random % 4 ? 0 : (random >> 32) * wettest[month] >> 32;

		readings[day] = (struct reading) { day * 86400, station, month, rain };
		totals[month] += rain;
	}
	if (fwrite(readings, sizeof(*readings), count, file) != count || fclose(file))
		err(1, "writing station %u", station);
	free(readings);
}

/* Returns how much of the reservation the new file takes. */
static size_t map_station(char *at, const char *directory, uint32_t station, size_t count,
			  uint64_t *totals)
{
	size_t size = count * sizeof(struct reading);
	int writer, reader;
	char *path;

	if (asprintf(&path, "%s/station-%u-XXXXXX", directory, station) < 0)
		errx(1, "out of memory");
	writer = mkstemp(path);
	reader = writer < 0 ? -1 : open(path, O_RDONLY);
	if (reader < 0 || unlink(path))
		err(1, "%s", path);

	generate(need(fdopen(writer, "w")), station, count, totals);
	if (mmap(at, size, PROT_READ, MAP_SHARED | MAP_FIXED, reader, 0) == MAP_FAILED)
		err(1, "%s", path);
	close(reader);
	free(path);
	return (size + PAGE - 1) / PAGE * PAGE;
}

static void print_histogram(const uint64_t *totals)
{
	static const char names[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
	static const char bar[] = "########################################";
	uint64_t most = 1;

	for (size_t month = 0; month < MONTHS; month++)
		most = totals[month] > most ? totals[month] : most;
	for (size_t month = 0; month < MONTHS; month++)
		printf("  %.3s %10" PRIu64 " mm %.*s\n", names + 3 * month, totals[month] / 10,
		       (int)(totals[month] * strlen(bar) / most), bar);
}

int main(int argc, char **argv)
{
	size_t stations = argc > 2 ? parse_count(argv[2], 10000) : 400;
	size_t most = (argc > 3 ? parse_count(argv[3], MIB) : 1024) * 1024;
	uint64_t totals[MONTHS] = {}, expected[MONTHS] = {};
	struct histogram_args args = { .totals = totals };
	struct hmmgpu *gpu;
	char *reservation;
	size_t used = 0;

	if (argc < 2 || argc > 4 || argv[1][0] == '-')
		errx(2, "usage: rainfall DIRECTORY [STATIONS [KIB]]");
	CHECK(hmmgpu_open(0, 0, &gpu));

	reservation = mmap(NULL, stations * (most + PAGE), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);
	if (reservation == MAP_FAILED)
		err(1, "mmap");
	for (size_t station = 0; station < stations; station++)
		used += map_station(reservation + used, argv[1], station,
				    most / sizeof(struct reading) - station % 50, expected);

	args.readings = (const struct reading *)reservation;
	args.count = used / sizeof(struct reading);
	CHECK(HMMGPU_LAUNCH(gpu, histogram, args.count / TILE + 1, 256, &args));
	CHECK(hmmgpu_sync(gpu));
	if (memcmp(totals, expected, sizeof(totals)) != 0)
		errx(1, "the GPU's totals are not those that were written");

	printf("Rain in %zu files (%.2f MiB) of generated, not measured, readings:\n", stations,
	       mib(used));
	print_histogram(totals);
	print_counters(gpu, stdout);
	hmmgpu_close(gpu);
	return 0;
}
