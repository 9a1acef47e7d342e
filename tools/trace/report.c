// SPDX-License-Identifier: MIT
/* The table and the hints, for a terminal */
#include <inttypes.h>
#include <string.h>

#include "output.h"

#define WIDTH		100
#define INDENT		8

static void print_row(FILE *out, const char *number, const struct usage *usage, uint64_t in_place,
		      const char *name)
{
	fprintf(out, "%3s %7" PRIu64 " %7" PRIu64 " %10s %10s %10s %10s %10s  %s\n", number,
		usage->gpu_faults, usage->cpu_faults, SIZE_TEXT(usage->to_gpu),
		SIZE_TEXT(usage->to_host), SIZE_TEXT(usage->between_gpus),
		SIZE_TEXT(usage_ping_pong(usage)), SIZE_TEXT(in_place), name);
}

static void print_table(FILE *out, const struct model *model, size_t shown)
{
	struct usage total = {};
	uint64_t in_place = 0;

	fprintf(out, "%3s %7s %7s %10s %10s %10s %10s %10s\n", "", "GPU", "CPU", "host", "GPU",
		"GPU", "", "used");
	fprintf(out, "%3s %7s %7s %10s %10s %10s %10s %10s  %s\n", "#", "faults", "faults",
		"to GPU", "to host", "to GPU", "ping-pong", "in place", "mapping");
	for (size_t i = 0; i < model->mappings.count; i++) {
		const struct mapping *mapping = model->mappings.at[i];
		const struct usage *usage = &mapping->usage;
		char number[24];

		snprintf(number, sizeof(number), "%u", mapping->id);
		if (i < shown)
			print_row(out, number, usage, usage_in_place(usage), mapping->name);
		total.gpu_faults += usage->gpu_faults;
		total.cpu_faults += usage->cpu_faults;
		total.to_gpu += usage->to_gpu;
		total.to_host += usage->to_host;
		total.between_gpus += usage->between_gpus;
		total.ping_pong[0] += usage_ping_pong(usage);
		in_place += usage_in_place(usage);
	}
	print_row(out, "", &total, in_place, "total");
	if (shown < model->mappings.count)
		fprintf(out, "The total includes %zu quieter mappings, which --all lists.\n",
			model->mappings.count - shown);
}

static void print_wrapped(FILE *out, const char *text)
{
	while (*text) {
		size_t length = strlen(text);

		if (length > WIDTH - INDENT) {
			const char *space = memrchr(text, ' ', WIDTH - INDENT + 1);

			length = space ? (size_t)(space - text) : length;
		}
		fprintf(out, "%*s%.*s\n", INDENT, "", (int)length, text);
		text += length + (text[length] == ' ');
	}
}

static void print_details(FILE *out, const struct mapping *mapping)
{
	const struct usage *usage = &mapping->usage;
	struct hint hints[MAX_HINTS];
	size_t count = find_hints(mapping, hints);

	fprintf(out, "#%u %s, %s at %#" PRIx64 " in %s (%d)\n", mapping->id, mapping->name,
		SIZE_TEXT(mapping->end - mapping->start), mapping->start, mapping->process->name,
		mapping->process->pid);
	if (usage->created)
		fprintf(out, "    %s was created in VRAM, with no copy.\n", SIZE_TEXT(usage->created));
	if (usage->duplicated)
		fprintf(out, "    %s went as read copies.\n", SIZE_TEXT(usage->duplicated));
	if (usage->evicted)
		fprintf(out, "    %s was evicted.\n", SIZE_TEXT(usage->evicted));
	for (size_t i = 0; i < count; i++) {
		fprintf(out, "    %s %s.\n", SIZE_TEXT(hints[i].bytes), hints[i].finding);
		if (hints[i].remedy)
			print_wrapped(out, hints[i].remedy);
	}
}

static void print_dropped(FILE *out, const struct recording *recording)
{
	if (!recording_dropped(recording))
		fputs("No events were dropped.\n", out);
	if (recording->dropped_events)
		fprintf(out, "WARNING: %" PRIu64 " events were dropped, so figures are too low. %s\n",
			recording->dropped_events, "Raise --buffer.");
	if (recording->dropped_mappings)
		fprintf(out, "WARNING: %" PRIu64 " changes of mappings were dropped, so %s\n",
			recording->dropped_mappings, "names may be wrong and events missing.");
	if (recording->over_limit)
		fprintf(out, "WARNING: the last %" PRIu64 " events were dropped. %s\n",
			recording->over_limit, "Raise --max-events.");
}

void write_report(FILE *out, const struct model *model, size_t most)
{
	size_t shown = lesser(most, model->mappings.count);

	fprintf(out, "\nhmmgpu-trace: %s\n\n", model->command);
	if (shown) {
		print_table(out, model, shown);
		fputc('\n', out);
	} else {
		fputs("No GPU was seen to use the program's memory.\n", out);
	}
	for (size_t i = 0; i < shown; i++)
		print_details(out, model->mappings.at[i]);
	fputc('\n', out);
	print_dropped(out, model->recording);
}
