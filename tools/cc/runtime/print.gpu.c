// SPDX-License-Identifier: MIT
/*
 * Standard output on the GPU. A call of printf() or puts() measures its text,
 * reserves that much of the log, and formats it again in place, so that
 * different threads' messages do not mix. image_format.h describes the log.
 */
#include <hmmgpu_kernel.h>
#include <stdarg.h>

#include "image_format.h"

/* In pages of its own: the CPU reads it at every sync. */
struct hmmgpu_log hmmgpu_log __attribute__((aligned(4096)));

struct message {
	FILE file;
	uint64_t next;
	uint64_t end;
};

static bool reserve(struct message *message, uint64_t size)
{
	uint64_t head;

	do {
		/* The tail first, so that it cannot have passed this head. */
		uint64_t tail = __atomic_load_n(&hmmgpu_log.tail, __ATOMIC_ACQUIRE);

		head = __atomic_load_n(&hmmgpu_log.head, __ATOMIC_RELAXED);
		if (head + size - tail > HMMGPU_LOG_SIZE) {
			__atomic_fetch_add(&hmmgpu_log.dropped, 1, __ATOMIC_RELAXED);
			return false;
		}
	} while (!__atomic_compare_exchange_n(&hmmgpu_log.head, &head, head + size, false,
					      __ATOMIC_RELAXED, __ATOMIC_RELAXED));
	message->next = head;
	message->end = head + size;
	return true;
}

static int count_char(char c, FILE *file)
{
	((struct message *)file)->end += c != '\0';
	return (unsigned char)c;
}

static int store_char(char c, FILE *file)
{
	struct message *message = (struct message *)file;

	/* A string may have grown since it was measured. */
	if (c && message->next != message->end)
		hmmgpu_log.text[message->next++ % HMMGPU_LOG_SIZE] = c;
	return (unsigned char)c;
}

int vprintf(const char *format, va_list args)
{
	struct message message = {
		.file = FDEV_SETUP_STREAM(count_char, NULL, NULL, _FDEV_SETUP_WRITE),
	};
	va_list again;

	va_copy(again, args);
	vfprintf(&message.file, format, again);
	va_end(again);

	if (!reserve(&message, message.end))
		return EOF;
	message.file.put = store_char;
	return vfprintf(&message.file, format, args);
}

int printf(const char *format, ...)
{
	va_list args;
	int length;

	va_start(args, format);
	length = vprintf(format, args);
	va_end(args);
	return length;
}

int puts(const char *text)
{
	return printf("%s\n", text);
}

/* The rest of <stdio.h> writes a character at a time. */
static int log_char(char c, FILE *file)
{
	struct message message;

	(void)file;
	if (!reserve(&message, c != '\0'))
		return EOF;
	return store_char(c, &message.file);
}

static FILE log_file = FDEV_SETUP_STREAM(log_char, NULL, NULL, _FDEV_SETUP_WRITE);
FILE *const stdout = &log_file;
FILE *const stderr = &log_file;

void hmmgpu_assert_message(const char *file, int line, const char *function, const char *text)
{
	printf("%s:%d: %s: thread %zu: assertion `%s' failed\n", file, line, function,
	       hmmgpu_global_id(), text);
}
