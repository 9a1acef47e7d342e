// SPDX-License-Identifier: MIT
/*
 * Standard output on the GPU. A call of printf() or puts() measures its text,
 * reserves that much of the log, and formats it again in place, so that
 * different threads' messages do not mix. image_format.h describes the log.
 */
#include <hmmgpu_kernel.h>
#include <stdarg.h>

#include "log.h"

union log hmmgpu_log LOG_ALIGNED;

struct message {
	FILE file;
	uint64_t next;
	uint64_t end;
};

static bool reserve(struct message *message, uint64_t size)
{
	if (!log_reserve(&hmmgpu_log.ring, size, &message->next))
		return false;
	message->end = message->next + size;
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
		hmmgpu_log.ring.data[message->next++ % HMMGPU_LOG_SIZE] = c;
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
