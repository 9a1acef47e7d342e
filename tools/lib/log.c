// SPDX-License-Identifier: MIT
/* Passing on what kernels print. image_format.h describes the rings. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "image.h"
#include "log.h"
#include "message.h"
#include "message_format.h"

#define WORD sizeof(uint64_t)

/* Reading a page that was lost with its GPU would raise SIGBUS, whereas this call fails. */
static bool is_readable(char *start, size_t size)
{
	size_t offset = (uintptr_t)start % HG_PAGE_SIZE;

	return !madvise(start - offset, offset + size, MADV_POPULATE_READ) || errno != EFAULT;
}

bool hg_log_read_head(const struct hg_log *log, uint64_t *head)
{
	if (!is_readable((char *)log->ring, sizeof(*log->ring)))
		return false;
	*head = __atomic_load_n(&log->ring->head, __ATOMIC_ACQUIRE);
	return true;
}

static bool data_is_readable(const struct hg_log *log, uint64_t tail, uint64_t head)
{
	size_t start = tail % log->size, before_wrap = MIN(head - tail, log->size - start);

	return is_readable(log->ring->data + start, before_wrap) &&
	       is_readable(log->ring->data, head - tail - before_wrap);
}

/* Each of these returns the new tail. */
static uint64_t print_text(const struct hg_log *log, uint64_t tail, uint64_t head, bool idle)
{
	for (; tail != head; tail++) {
		char *slot = &log->ring->data[tail % log->size];
		char c = __atomic_load_n(slot, __ATOMIC_RELAXED);

		if (c) {
			putchar_unlocked(c);
			*slot = 0;
		} else if (!idle) {
			break;
		}
	}
	return tail;
}

static uint64_t *word_at(const struct hg_log *log, uint64_t position)
{
	return (uint64_t *)log->ring->data + position % log->size / WORD;
}

static uint64_t print_messages(const struct hg_log *log, uint64_t tail, uint64_t head, bool idle)
{
	while (head - tail >= WORD) {
		uint64_t header = __atomic_load_n(word_at(log, tail), __ATOMIC_ACQUIRE);
		size_t count = header & HMMGPU_MESSAGE_LENGTH;
		bool complete = header & HMMGPU_MESSAGE_COMPLETE;
		uint64_t *words;

		if (!complete && !idle)
			break;
		if (!count || count > (head - tail) / WORD)
			count = 1;
		/* A copy is contiguous, and no kernel can change it. */
		words = malloc(count * WORD);
		if (!words)
			break;
		for (size_t i = 0; i < count; i++, tail += WORD) {
			words[i] = *word_at(log, tail);
			if (words[i])
				*word_at(log, tail) = 0;
		}
		if (complete && header & HMMGPU_MESSAGE_TO_STDERR) {
			fflush(stdout);
			hg_message_print(words + 1, count - 1, stderr);
		} else if (complete) {
			hg_message_print(words + 1, count - 1, stdout);
		}
		free(words);
	}
	return tail;
}

void hg_log_print(const struct hg_log *log, enum hg_log_kind kind, uint64_t head, bool idle)
{
	uint64_t tail = log->ring->tail;

	/* A kernel with a stray pointer can put anything here. */
	if (head - tail > log->size)
		tail = head - log->size;
	if (!data_is_readable(log, tail, head))
		return;

	flockfile(stdout);
	tail = (kind == HG_LOG_TEXT ? print_text : print_messages)(log, tail, head, idle);
	fflush(stdout);
	funlockfile(stdout);
	__atomic_store_n(&log->ring->tail, tail, __ATOMIC_RELEASE);
}

void hg_log_report_dropped(const struct hg_log *log)
{
	if (__atomic_load_n(&log->ring->dropped, __ATOMIC_RELAXED))
		fprintf(stderr, "hmmgpu: %" PRIu64 " messages from printf() found no room\n",
			__atomic_exchange_n(&log->ring->dropped, 0, __ATOMIC_RELAXED));
}
