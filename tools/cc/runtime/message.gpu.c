// SPDX-License-Identifier: MIT
/* printf() and assert() as PTX calls them. message_format.h describes what they write. */
#include <hmmgpu_intrinsics.h>

#include "log.h"
#include "message_format.h"

#define WORD sizeof(uint64_t)

/* How long a thread whose assertion has failed lets others finish their messages */
#define LAST_WORDS_NS	(200 * 1000 * 1000UL)
#define TAKE_TURNS_NS	(1000 * 1000UL)

union log hmmgpu_messages LOG_ALIGNED;

/* Threads that are writing a message */
static uint32_t writers;

/* A message is gone through twice: to measure it, with @end at 0, and to write it. */
struct message {
	uint64_t next;
	uint64_t end;
	const char *args;
	int arg_count;
};

static uint64_t *word_at(uint64_t position)
{
	return (uint64_t *)hmmgpu_messages.ring.data + position % HMMGPU_LOG_SIZE / WORD;
}

static void put_word(struct message *message, uint64_t word)
{
	/* A string may have grown since it was measured. */
	if (message->next < message->end)
		*word_at(message->next) = word;
	message->next += WORD;
}

/* Reads no more than @limit characters, as a precision asks. */
static void put_string(struct message *message, const char *text, size_t limit)
{
	unsigned int shift = 0;
	uint64_t word = 0;

	for (; limit-- && *text; text++) {
		word |= (uint64_t)(unsigned char)*text << shift;
		shift = (shift + 8) % 64;
		if (!shift) {
			put_word(message, word);
			word = 0;
		}
	}
	put_word(message, word);
}

static uint64_t take_arg(struct message *message, size_t size)
{
	const char *arg = message->args + -(uintptr_t)message->args % size;

	message->args = arg + size;
	message->arg_count++;
	return size == WORD ? *(const uint64_t *)arg : *(const uint32_t *)arg;
}

static void put_conversion(struct message *message, const struct hmmgpu_conversion *c)
{
	int precision = c->precision;
	uint64_t value;

	if (c->width == HMMGPU_FROM_ARGUMENT)
		put_word(message, take_arg(message, sizeof(int)));
	if (precision == HMMGPU_FROM_ARGUMENT) {
		precision = (int)take_arg(message, sizeof(int));
		put_word(message, precision);
	}
	value = take_arg(message, c->operand == HMMGPU_OPERAND_INT ? sizeof(int) : WORD);
	if (c->operand == HMMGPU_OPERAND_STRING)
		put_string(message, (const char *)value ?: "(null)",
			   precision < 0 ? SIZE_MAX : (size_t)precision);
	else
		put_word(message, value);
}

static void put_body(struct message *message, const char *format)
{
	put_string(message, format, SIZE_MAX);
	while (*format) {
		struct hmmgpu_conversion conversion;

		if (*format++ != '%')
			continue;
		format = hmmgpu_parse_conversion(format, &conversion);
		if (conversion.operand != HMMGPU_OPERAND_NONE)
			put_conversion(message, &conversion);
	}
}

/* The lanes that call together reserve together, so their messages come out in order. */
static int send(const char *format, const void *args, uint64_t flags)
{
	struct message measured = { .next = WORD, .args = args };
	uint32_t lanes = __hmmgpu_active_mask();
	uint64_t start;

	__atomic_fetch_add(&writers, 1, __ATOMIC_RELAXED);
	put_body(&measured, format);
	__hmmgpu_syncwarp(lanes);
	if (log_reserve(&hmmgpu_messages.ring, measured.next, &start)) {
		struct message message = { start + WORD, start + measured.next, args, 0 };
		uint64_t header = measured.next / WORD | flags;
		volatile uint64_t *first = word_at(start);

		*first = header;
		put_body(&message, format);
		__atomic_thread_fence(__ATOMIC_RELEASE);
		*first = header | HMMGPU_MESSAGE_COMPLETE;
	}
	__hmmgpu_syncwarp(lanes);
	__atomic_fetch_sub(&writers, 1, __ATOMIC_RELAXED);
	return measured.arg_count;
}

int __hmmgpu_vprintf(const char *format, const void *args)
{
	return format ? send(format, args, 0) : -1;
}

void __hmmgpu_assertfail(const char *text, const char *file, unsigned int line,
			 const char *function)
{
	struct {
		const char *file;
		unsigned int line;
		const char *function;
		unsigned int block[3], thread[3];
		const char *text;
	} args = {
		file, line, function,
		{ __hmmgpu_block_idx(0), __hmmgpu_block_idx(1), __hmmgpu_block_idx(2) },
		{ __hmmgpu_thread_idx(0), __hmmgpu_thread_idx(1), __hmmgpu_thread_idx(2) },
		text,
	};
	uint64_t start;

	send("%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n", &args,
	     HMMGPU_MESSAGE_TO_STDERR);

	/* The trap ends every thread, and others may be failing too. */
	start = __hmmgpu_clock();
	do {
		__hmmgpu_nanosleep(TAKE_TURNS_NS);
	} while (__atomic_load_n(&writers, __ATOMIC_RELAXED) &&
		 __hmmgpu_clock() - start < LAST_WORDS_NS);
	__builtin_trap();
}
