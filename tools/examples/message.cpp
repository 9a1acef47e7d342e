// SPDX-License-Identifier: MIT
/*
 * message: a running kernel passes a message to the CPU through a flag on the
 * CPU's stack, and cannot end until the CPU has answered. C++ on both sides.
 */
#include <atomic>
#include <string_view>
#include <thread>

#include "example.h"
#include "message.h"

int main()
{
	Mailbox mailbox{};
	MessageArgs args{ &mailbox };
	std::atomic_ref turn(mailbox.flag);
	hmmgpu *gpu;

	CHECK(hmmgpu_open(0, 0, &gpu));
	CHECK(HMMGPU_LAUNCH(gpu, send_message, 1, 1, &args));

	do {
		std::this_thread::yield();
		if (int result = hmmgpu_stream_query(hmmgpu_default_stream(gpu)); result != -EAGAIN)
			errx(1, "the kernel ended early: %s", hmmgpu_strerror(result));
	} while (turn.load(std::memory_order_acquire) != Turn::cpu_reads);

	printf("The kernel is still running, and says: %s\n", mailbox.text);
	if (std::string_view(mailbox.text) != "Hello from GPU thread 0")
		errx(1, "that is not the message that it sent");

	turn.store(Turn::finished, std::memory_order_release);
	CHECK(hmmgpu_sync(gpu));
	print_counters(gpu, stdout);
	hmmgpu_close(gpu);
}
