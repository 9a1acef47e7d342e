/* SPDX-License-Identifier: MIT */
#ifndef HG_MESSAGE_H
#define HG_MESSAGE_H

#include <stdint.h>
#include <stdio.h>

/* Formats the @count words that follow a message's header. They may be anything at all. */
void hg_message_print(const uint64_t *words, size_t count, FILE *out);

#endif
