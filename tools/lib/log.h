/* SPDX-License-Identifier: MIT */
#ifndef HG_LOG_H
#define HG_LOG_H

#include <stdbool.h>
#include <stddef.h>

#include "image_format.h"

enum hg_log_kind {
	HG_LOG_TEXT,
	HG_LOG_MESSAGES,
	HG_LOG_KINDS,
};

/* A ring in a loaded image */
struct hg_log {
	struct hmmgpu_log *ring;	/* NULL if the image has none of this kind */
	size_t size;			/* of its data: a multiple of 8 */
};

/* False if the ring was lost with a GPU. */
bool hg_log_read_head(const struct hg_log *log, uint64_t *head);

/*
 * Prints what lies before @head. @idle says that the GPUs have been idle since @head
 * was read. What is unfinished was then left by a thread that failed, and is skipped.
 */
void hg_log_print(const struct hg_log *log, enum hg_log_kind kind, uint64_t head, bool idle);
void hg_log_report_dropped(const struct hg_log *log);

#endif
