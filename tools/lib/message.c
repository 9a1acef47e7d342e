// SPDX-License-Identifier: MIT
/* Formatting a message of CUDA's printf(), which message_format.h describes */
#include <string.h>
#include <sys/param.h>

#include "message.h"
#include "message_format.h"

/* More flags than this can only repeat one another. */
#define MAX_FLAGS 16

struct reader {
	const uint64_t *next;
	const uint64_t *end;
};

static uint64_t read_number(struct reader *reader)
{
	return reader->next < reader->end ? *reader->next++ : 0;
}

static const char *read_string(struct reader *reader)
{
	const char *text = (const char *)reader->next;
	size_t room = (reader->end - reader->next) * sizeof(uint64_t), length = strnlen(text, room);

	if (length == room)
		return "";
	reader->next += length / sizeof(uint64_t) + 1;
	return text;
}

static const char *length_modifier(const struct hmmgpu_conversion *c)
{
	if (c->operand == HMMGPU_OPERAND_LONG && c->letter != 'p')
		return "l";
	if (c->operand != HMMGPU_OPERAND_INT || c->letter == 'c' || !c->shorts)
		return "";
	return c->shorts == 1 ? "h" : "hh";
}

static void convert(struct reader *reader, const struct hmmgpu_conversion *c, FILE *out)
{
	int width = c->width == HMMGPU_FROM_ARGUMENT ? (int)read_number(reader) : c->width;
	int precision = c->precision;
	char format[MAX_FLAGS + sizeof("%*.*hhd")];
	uint64_t number;
	double real;

	if (precision == HMMGPU_FROM_ARGUMENT)
		precision = (int)read_number(reader);
	snprintf(format, sizeof(format), "%%%.*s*.*%s%c", MIN(c->flag_count, MAX_FLAGS), c->flags,
		 length_modifier(c), c->letter);
	if (c->operand == HMMGPU_OPERAND_STRING) {
		fprintf(out, format, width, precision, read_string(reader));
		return;
	}

	number = read_number(reader);
	memcpy(&real, &number, sizeof(real));
	if (c->operand == HMMGPU_OPERAND_DOUBLE)
		fprintf(out, format, width, precision, real);
	else if (c->operand == HMMGPU_OPERAND_LONG)
		fprintf(out, format, width, precision, number);
	else
		fprintf(out, format, width, precision, (int)number);
}

void hg_message_print(const uint64_t *words, size_t count, FILE *out)
{
	struct reader reader = { words, words + count };
	const char *text = read_string(&reader);

	for (;;) {
		const char *percent = strchrnul(text, '%');
		struct hmmgpu_conversion conversion;

		fwrite(text, 1, percent - text, out);
		if (!*percent)
			return;
		text = hmmgpu_parse_conversion(percent + 1, &conversion);
		if (conversion.operand != HMMGPU_OPERAND_NONE)
			convert(&reader, &conversion, out);
		else
			fwrite(percent, 1, conversion.letter == '%' ? 1 : text - percent, out);
	}
}
