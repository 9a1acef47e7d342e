/* SPDX-License-Identifier: MIT */
#ifndef HMMGPU_MESSAGE_FORMAT_H
#define HMMGPU_MESSAGE_FORMAT_H

/*
 * CUDA's printf() leaves the formatting to the host, whose digits programs expect.
 *
 * A message is a run of 64-bit words: a header, the format, and then whatever each
 * conversion takes. A number is one word. A string has its NUL, and is padded to a
 * whole word. The header holds the message's length in words and the flags below.
 * It is written first, and gets HMMGPU_MESSAGE_COMPLETE last.
 */
#include <stdbool.h>
#include <stdint.h>

#define HMMGPU_MESSAGE_LENGTH		0xffffffffUL
#define HMMGPU_MESSAGE_COMPLETE		(1UL << 32)
#define HMMGPU_MESSAGE_TO_STDERR	(1UL << 33)

/* A width or a precision that is given as an argument */
#define HMMGPU_FROM_ARGUMENT		(-2)

enum hmmgpu_operand {
	/* Of "%%", and of what is no conversion */
	HMMGPU_OPERAND_NONE,
	HMMGPU_OPERAND_INT,
	HMMGPU_OPERAND_LONG,
	HMMGPU_OPERAND_DOUBLE,
	HMMGPU_OPERAND_STRING,
};

struct hmmgpu_conversion {
	const char *flags;
	int flag_count;
	int width;		/* 0 for none */
	int precision;		/* -1 for none */
	int shorts;		/* how many times "h" is given */
	char letter;
	enum hmmgpu_operand operand;
};

static inline bool hmmgpu_is_one_of(char c, const char *set)
{
	while (*set && *set != c)
		set++;
	return *set;
}

static inline int hmmgpu_parse_count(const char **text)
{
	int count = 0;

	if (**text == '*') {
		++*text;
		return HMMGPU_FROM_ARGUMENT;
	}
	for (; **text >= '0' && **text <= '9'; ++*text)
		if (count < INT32_MAX / 10)
			count = count * 10 + (**text - '0');
	return count;
}

/* Reads the conversion that follows a "%" from @text, and returns what follows it. */
static inline const char *hmmgpu_parse_conversion(const char *text, struct hmmgpu_conversion *c)
{
	bool is_long = false;

	*c = (struct hmmgpu_conversion) { .flags = text, .precision = -1 };
	for (; hmmgpu_is_one_of(*text, "-+ #0'"); text++)
		c->flag_count++;
	c->width = hmmgpu_parse_count(&text);
	if (*text == '.') {
		text++;
		c->precision = hmmgpu_parse_count(&text);
	}
	for (; hmmgpu_is_one_of(*text, "hlLjzt"); text++) {
		c->shorts += *text == 'h';
		is_long = *text != 'h';
	}

	c->letter = *text;
	if (hmmgpu_is_one_of(c->letter, "diouxX"))
		c->operand = is_long ? HMMGPU_OPERAND_LONG : HMMGPU_OPERAND_INT;
	else if (hmmgpu_is_one_of(c->letter, "fFeEgGaA"))
		c->operand = HMMGPU_OPERAND_DOUBLE;
	else if (c->letter == 's')
		c->operand = HMMGPU_OPERAND_STRING;
	else if (c->letter == 'c')
		c->operand = HMMGPU_OPERAND_INT;
	else if (c->letter == 'p')
		c->operand = HMMGPU_OPERAND_LONG;
	return c->letter ? text + 1 : text;
}

#endif
