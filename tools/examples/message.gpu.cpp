// SPDX-License-Identifier: MIT
#include <hmmgpu_kernel.h>

#include "message.h"

template <typename T> static void publish(T &flag, T value)
{
	__atomic_store(&flag, &value, __ATOMIC_RELEASE);
}

template <typename T> static void await(T &flag, T wanted)
{
	for (T seen; __atomic_load(&flag, &seen, __ATOMIC_ACQUIRE), seen != wanted;)
		hmmgpu_pause();
}

HMMGPU_KERNEL void send_message(const MessageArgs *args)
{
	Mailbox &mailbox = *args->mailbox;

	snprintf(mailbox.text, sizeof(mailbox.text), "Hello from GPU thread %zu",
		 hmmgpu_global_id());
	publish(mailbox.flag, Turn::cpu_reads);
	await(mailbox.flag, Turn::finished);
}
