/* SPDX-License-Identifier: MIT */
/*
 * What a replay of the recording finds: the program's processes, their mappings, and what happened
 * to each. All of it lives until the tool exits.
 */
#ifndef TRACE_MODEL_H
#define TRACE_MODEL_H

#include "record.h"

/* Why a page last left a GPU, and so whom to blame if it has to come back */
enum departure {
	LEFT_NEVER,
	LEFT_FOR_CPU,
	LEFT_FOR_PEER,
	LEFT_EVICTED,
	LEFT_COPY_WRITTEN,
	LEFT_ON_REQUEST,
	DEPARTURES
};

/* Pages that a GPU used where they were. Each counts once for each reason. */
struct stay {
	const char *reason;
	uint64_t bytes;
};

/* Sizes are of what was copied, but for the third line. */
struct usage {
	uint64_t gpu_faults, cpu_faults, write_faults, holds;
	uint64_t to_gpu, to_host, between_gpus;
	uint64_t faulted_to_gpu, faulted_to_host, duplicated, created, evicted;
	uint64_t ping_pong[DEPARTURES];

	ARRAY(struct stay) stays;
};

/* The range of one mmap(), or the heap or the stack, even if its VMA merges or splits */
struct mapping {
	struct process *process;
	const char *name;
	uint64_t start, end;		/* the most that it ever covered */
	uint64_t used_start, used_end;	/* what the driver's events covered */
	uint64_t born, died;
	uint64_t mapped_bytes;
	unsigned int id;		/* from 1; 0 until the driver touches it */
	struct usage usage;
	struct mapping *heir;		/* during a fork, the child's */
};

/* A range stays with its mapping after munmap(), for late events, until it is mapped again. */
struct piece {
	uint64_t start, end;
	struct mapping *mapping;
	bool unmapped;
};

/* All zeros for a page on the host that no GPU maps. The masks have a bit for each GPU. */
struct page {
	uint8_t vram;		/* the GPU's index plus 1 */
	uint8_t copies, in_place, visited;
	uint8_t departure;
	bool held;
	uint16_t stays;		/* which of its mapping's stays have counted it */
};

#define BLOCK_PAGES 512

struct page_block {
	uint64_t start;
	struct page *pages;
};

#define RECENT_VMAS 32

/* One program in one process: execve() begins another. */
struct process {
	pid_t pid, global_pid;
	const char *name;
	unsigned int threads;
	bool running;				/* execve() has mapped all that it will */
	uint64_t brk;
	const struct record *recent[RECENT_VMAS];
	size_t vmas;
	struct mapping *heap, *stack;

	ARRAY(struct piece) pieces;		/* in order, without overlap */
	ARRAY(struct page_block) blocks;	/* in order */
};

enum place {
	PLACE_HOST,
	PLACE_IN_PLACE,
	PLACE_HELD,
	PLACE_COPIED,
	PLACE_VRAM,	/* plus the GPU's index */
	PLACES = PLACE_VRAM + MAX_GPUS
};

struct change {
	uint64_t time, start, end;
	const struct process *process;
	enum place from, to;
};

/* The part of a driver's event that fell in one mapping */
struct event {
	const struct record *record;
	const struct mapping *mapping;
	uint64_t start, end;
};

struct model {
	const struct recording *recording;
	char *command;
	uint64_t start, now;

	ARRAY(struct mapping *) mappings;	/* those with an id; at the end, the busiest first */
	ARRAY(struct event) events;		/* in order of time, like the changes */
	ARRAY(struct change) changes;
};

/* replay.c */
void replay(struct model *model, const struct recording *recording);

/* layout.c */
#define ANONYMOUS	"[anonymous]"
#define UNKNOWN		"[no mapping]"
#define GPU_CODE	"[GPU code]"

/* The first piece that ends above @address, or NULL */
struct piece *layout_next(struct process *process, uint64_t address);
struct piece *layout_add(struct model *model, struct process *process, const char *name,
			 uint64_t start, uint64_t end);
void layout_apply(struct model *model, struct process *process, const struct record *record);
void layout_inherit(struct model *model, struct process *child, struct process *parent);
void layout_clear(struct model *model, struct process *process);

/* pages.c */
typedef void page_visitor(struct page *page, void *context);

/* Records the changes of place. Without @create, it may skip pages that are all zeros. */
void pages_visit(struct model *model, struct process *process, uint64_t start, uint64_t end,
		 bool create, page_visitor *visit, void *context);
void pages_forget(struct model *model, struct process *process, uint64_t start, uint64_t end);
void pages_move(struct model *model, struct process *process, uint64_t from, uint64_t to,
		uint64_t size);

/* account.c */
void account(struct model *model, struct process *process, const struct record *record);
uint64_t usage_ping_pong(const struct usage *usage);
uint64_t usage_in_place(const struct usage *usage);
uint64_t usage_weight(const struct usage *usage);

#endif
