// SPDX-License-Identifier: GPL-2.0-only
/* Over vfio-user, the GPU is a PCI Express endpoint, and the driver resets it when it hangs. */
#include "lib/selftest.h"
#include "rig.h"

#define NOT_EXPRESS "the GPU is not attached over vfio-user"

static bool is_express(struct hmmgpu *gpu)
{
	struct slot slot = slot_of(gpu);

	return slot_is_express(&slot);
}

TEST(lspci)
{
	struct hmmgpu *gpu = gpu_await();
	struct slot slot = slot_of(gpu);
	char command[128], text[8192] = "";
	FILE *output;

	REQUIRE(is_express(gpu), NOT_EXPRESS);
	snprintf(command, sizeof(command), "lspci -vv -s %s 2>&1", slot.name);
	output = popen(command, "r");
	ASSERT_NE(NULL, output);
	ASSERT_GT(fread(text, 1, sizeof(text) - 1, output), 0UL);
	ASSERT_EQ(0, pclose(output))
		TH_LOG("%s", text);

	EXPECT_NE(NULL, strstr(text, "Express (v2) Endpoint"));
	EXPECT_NE(NULL, strstr(text, "FLReset+"));
	EXPECT_NE(NULL, strstr(text, "MSI-X: Enable+"));
	EXPECT_NE(NULL, strstr(text, "BusMaster+"));
	EXPECT_NE(NULL, strstr(text, "Kernel driver in use: hmmgpu"));
	hmmgpu_close(gpu);
}

TEST(hung_device_is_reset)
{
	struct hmmgpu *hung = gpu_await(), *next;
	struct hmmgpu_stream *stream;
	int log = log_open();

	REQUIRE(is_express(hung), NOT_EXPRESS);
	stream = blocked_stream(hung);
	vmctl("sim send freeze all");
	ASSERT_TRUE(setting_change(TIMEOUT_PARAMETER, SHORT_TIMEOUT_MS));
	EXPECT_EQ(-ENODEV, hmmgpu_stream_wait(stream, PATIENCE));
	ASSERT_TRUE(setting_change(TIMEOUT_PARAMETER, DEFAULT_TIMEOUT_MS));

	WAIT_FOR(log_count(log, "back in service after a reset"));
	next = gpu_open(0);
	EXPECT_TRUE(gpu_works(next));
	EXPECT_TRUE(gpu_is_gone(hung));
	hmmgpu_close(next);
	hmmgpu_close(hung);
}

TEST_HARNESS_MAIN
