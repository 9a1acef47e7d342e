// SPDX-License-Identifier: MIT
/* How fast the simulator runs GPU programs */
#include <json-c/json.h>

#include "bench.h"
#include "figure.h"
#include "reader.h"

#define SIZE	(64 * MIB)
#define BLOCKS	64
#define PASSES	4

const char *simulator_results;

/* One core is measured on the host, where the loop that it is compared with is not emulated. */
static void one_core(const void *arg)
{
	static const struct {
		const char *key, *title;
		struct target target;
	} loads[] = {
		{ "saxpy", "saxpy", { BOUND_AT_MOST, 20 } },
		{ "saxpy_thread_per_item", "saxpy, a thread an item", { BOUND_AT_MOST, 20 } },
		{ "histogram", "a histogram", { BOUND_AT_MOST, 20 } },
		{ "merge_strings", "a merge of strings" },
	};
	/* As samples, these three have the median and the range of the host's own. */
	static const char *const statistics[] = { "min", "ratio", "max" };
	struct json_object *results, *value;

	(void)arg;
	require(simulator_results, "it was not run on the host");
	results = json_object_from_file(simulator_results);
	for (size_t i = 0; i < ARRAY_SIZE(loads); i++) {
		for (size_t n = 0; n < ARRAY_SIZE(statistics); n++) {
			if (json_pointer_getf(results, &value, "/%s/%s", loads[i].key,
					      statistics[n]))
				die("%s has no result for %s", simulator_results, loads[i].key);
			record(json_object_get_double(value), "x a C loop", loads[i].target,
			       "Simulator, one core: %s", loads[i].title);
		}
	}
	json_object_put(results);
}

static double time_read(const struct reader *reader, struct buffer buffer, size_t blocks)
{
	double start = now_us();

	for (int pass = 0; pass < PASSES; pass++)
		read_in_tiles(reader, buffer, buffer.size / blocks);
	return now_us() - start;
}

/* One worker at a time runs a block of threads, so a single block has a single core. */
static void all_cores(const void *arg)
{
	struct reader reader = reader_open();
	struct buffer buffer = buffer_marked(SIZE, false);
	double one, all;

	(void)arg;
	gpu_prefetch(reader.gpu, buffer, gpu_index(reader.gpu));
	one = time_read(&reader, buffer, 1);
	all = time_read(&reader, buffer, BLOCKS);
	record(one / all, "x one core", AT_LEAST(1), "Simulator, all cores: speed");
}

const struct benchmark simulator_benchmarks[] = {
	{ "one-core", one_core, .counts = true },
	{ "all-cores", all_cores },
	{}
};
