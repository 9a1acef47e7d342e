/* SPDX-License-Identifier: MIT */
#include <stdint.h>

enum class Turn : uint32_t { gpu_writes, cpu_reads, finished };

struct Mailbox {
	Turn flag;
	char text[60];
};

struct MessageArgs {
	Mailbox *mailbox;
};
