// SPDX-License-Identifier: MIT
/* Charge each of the driver's events to the mappings and pages that it covers. */
#include <string.h>

#include "model.h"

struct charge {
	const struct record *record;
	struct usage *usage;
	uint8_t gpu;			/* the record's, as a mask */
	enum departure departure;	/* if the record takes pages from a GPU */
	bool thrashing;
	size_t stay;
};

static bool caused_by(const struct record *record, const char *cause)
{
	return !strcmp(record->cause, cause);
}

static enum departure departure_of(const struct record *record)
{
	if (caused_by(record, "evict"))
		return LEFT_EVICTED;
	if (caused_by(record, "prefetch") || caused_by(record, "discard") ||
	    caused_by(record, "close") || caused_by(record, "advice") ||
	    caused_by(record, "duplicate"))
		return LEFT_ON_REQUEST;
	if (record->kind == RECORD_COLLAPSE)
		return LEFT_COPY_WRITTEN;
	return record->gpu != HOST || caused_by(record, "unreachable") ? LEFT_FOR_PEER :
									 LEFT_FOR_CPU;
}

static void arrive(struct page *page, struct charge *charge, bool copied)
{
	if (copied && (page->visited & charge->gpu))
		charge->usage->ping_pong[page->departure] += PAGE;
	page->visited |= charge->gpu;
}

static void migrate_page(struct page *page, void *context)
{
	struct charge *charge = context;

	if (charge->record->from != HOST)
		page->departure = charge->departure;
	arrive(page, charge, charge->record->copied);
	page->vram = charge->record->gpu + 1;
	page->in_place = 0;
}

static void duplicate_page(struct page *page, void *context)
{
	struct charge *charge = context;

	arrive(page, charge, true);
	page->copies |= charge->gpu;
}

static void collapse_page(struct page *page, void *context)
{
	struct charge *charge = context;

	page->departure = charge->departure;
	page->copies &= ~charge->gpu;
}

static void leave_page(struct page *page, void *context)
{
	struct charge *charge = context;

	if (!(page->stays & 1 << charge->stay))
		charge->usage->stays.at[charge->stay].bytes += PAGE;
	page->stays |= 1 << charge->stay;
	page->in_place |= charge->gpu;
	/* It came home unseen: a process that shares it, or a dropped event. */
	if (page->vram == charge->record->gpu + 1)
		page->vram = 0;
	page->held = charge->thrashing;
}

static void invalidate_page(struct page *page, void *context)
{
	page->in_place &= ~((struct charge *)context)->gpu;
}

static size_t find_stay(struct usage *usage, const char *reason)
{
	/* A page has a bit for each. */
	size_t most = 8 * sizeof(((struct page *)NULL)->stays);

	for (size_t i = 0; i < usage->stays.count; i++)
		if (!strcmp(usage->stays.at[i].reason, reason) || i + 1 == most)
			return i;
	array_add(&usage->stays)->reason = reason;
	return usage->stays.count - 1;
}

static void count_migration(struct usage *usage, const struct record *record, uint64_t bytes)
{
	if (!record->copied)
		usage->created += record->gpu == HOST ? 0 : bytes;
	else if (record->gpu == HOST)
		usage->to_host += bytes;
	else if (record->from == HOST)
		usage->to_gpu += bytes;
	else
		usage->between_gpus += bytes;
}

static void charge_mapping(struct model *model, struct mapping *mapping,
			   const struct record *record, uint64_t start, uint64_t end)
{
	struct usage *usage = &mapping->usage;
	struct charge charge = {
		.record = record,
		.usage = usage,
		.gpu = record->gpu == HOST ? 0 : 1 << record->gpu,
		.departure = departure_of(record),
	};
	page_visitor *visit = NULL;

	switch (record->kind) {
	case RECORD_FAULT:
		++*(record->gpu == HOST ? &usage->cpu_faults : &usage->gpu_faults);
		usage->write_faults += caused_by(record, "write") || caused_by(record, "atomic");
		if (caused_by(record, "fetch") && !strcmp(mapping->name, ANONYMOUS))
			mapping->name = GPU_CODE;
		break;
	case RECORD_MIGRATE:
		count_migration(usage, record, end - start);
		visit = migrate_page;
		break;
	case RECORD_DUPLICATE:
		usage->to_gpu += end - start;
		usage->duplicated += end - start;
		visit = duplicate_page;
		break;
	case RECORD_COLLAPSE:
		visit = collapse_page;
		break;
	case RECORD_IN_PLACE:
		charge.stay = find_stay(usage, record->cause);
		charge.thrashing = caused_by(record, "thrashing");
		visit = leave_page;
		break;
	case RECORD_INVALIDATE:
		/* An upgrade flushes mappings that it then replaces. */
		visit = caused_by(record, "upgrade") ? NULL : invalidate_page;
		break;
	case RECORD_EVICT:
		usage->evicted += caused_by(record, "evict") ? end - start : 0;
		break;
	default:
		usage->holds += caused_by(record, "hold");
		break;
	}

	if ((visit == migrate_page || visit == duplicate_page) && caused_by(record, "gpu-fault"))
		usage->faulted_to_gpu += end - start;
	if (visit == migrate_page && caused_by(record, "cpu-fault"))
		usage->faulted_to_host += end - start;
	if (visit)
		pages_visit(model, mapping->process, start, end, visit != invalidate_page, visit,
			    &charge);
}

void account(struct model *model, struct process *process, const struct record *record)
{
	/* Their ranges may span pages, and whole mappings, that no GPU has used. */
	bool loose = record->kind == RECORD_INVALIDATE || record->kind == RECORD_THRASH;

	if (record->gpu < HOST || record->gpu >= MAX_GPUS)
		return;

	for (uint64_t at = record->start & -PAGE, end; at < record->end; at = end) {
		struct piece *piece = layout_next(process, at);
		struct mapping *mapping;

		if (!piece || piece->start > at) {
			end = piece ? lesser(piece->start, record->end) : record->end;
			if (loose)
				continue;
			/* A bad access, or the mapping's record was dropped */
			piece = layout_add(model, process, UNKNOWN, at, end);
			piece->unmapped = true;
		}
		mapping = piece->mapping;
		end = lesser(piece->end, record->end);
		if (loose && !mapping->id)
			continue;

		if (!mapping->id) {
			/* NOLINTNEXTLINE(bugprone-sizeof-expression): the elements are pointers. */
			*array_add(&model->mappings) = mapping;
			mapping->id = model->mappings.count;
		}
		if (!loose) {
			mapping->used_start = lesser(mapping->used_start, at);
			mapping->used_end = greater(mapping->used_end, end);
		}
		*array_add(&model->events) = (struct event){ record, mapping, at, end };
		charge_mapping(model, mapping, record, at, end);
	}
}

uint64_t usage_ping_pong(const struct usage *usage)
{
	uint64_t bytes = 0;

	for (int why = 0; why < DEPARTURES; why++)
		bytes += usage->ping_pong[why];
	return bytes;
}

uint64_t usage_in_place(const struct usage *usage)
{
	uint64_t bytes = 0;

	array_for_each(stay, &usage->stays)
		bytes += stay->bytes;
	return bytes;
}

/* How much attention a mapping deserves */
uint64_t usage_weight(const struct usage *usage)
{
	return usage->to_gpu + usage->to_host + usage->between_gpus + usage->created +
	       usage_in_place(usage) + (usage->gpu_faults + usage->cpu_faults) * PAGE;
}
