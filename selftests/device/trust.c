// SPDX-License-Identifier: GPL-2.0-only
/* The driver checks what the device tells it. */
#include "lib/selftest.h"
#include "rig.h"

#define REGISTER(member)	offsetof(struct hmmgpu_dev_regs, member)

static _Atomic uint32_t *register_at(struct hmmgpu_dev_regs *regs, size_t offset)
{
	return (_Atomic uint32_t *)((char *)regs + offset);
}

FIXTURE(identity) {};

FIXTURE_VARIANT(identity) {
	size_t offset;
	uint32_t value;
	int err;
	const char *complaint;
};

FIXTURE_VARIANT_ADD(identity, other_ivshmem) { REGISTER(magic), 0, -ENODEV };
FIXTURE_VARIANT_ADD(identity, version) { REGISTER(version_major), 2, -EPROTO, "version 2" };
FIXTURE_VARIANT_ADD(identity, no_vram) { REGISTER(vram_size), 0, -EPROTO, "VRAM size" };
FIXTURE_VARIANT_ADD(identity, huge_vram) { REGISTER(vram_size) + 4, 99, -EPROTO, "VRAM size" };
FIXTURE_VARIANT_ADD(identity, peer_number) { REGISTER(link_id), 8, -EPROTO, "peer number" };

FIXTURE_SETUP(identity) {}
FIXTURE_TEARDOWN(identity) {}

TEST_F(identity, is_refused)
{
	struct hmmgpu *gpu = gpu_await();
	struct slot slot = slot_of(gpu);
	struct hmmgpu_dev_regs *regs = slot_registers(&slot);
	_Atomic uint32_t *lie = register_at(regs, variant->offset);
	_Atomic uint32_t *caps = register_at(regs, REGISTER(caps));
	uint32_t truth = *lie, true_caps = *caps;
	int log = log_open();

	hmmgpu_close(gpu);
	slot_unbind(&slot);
	*lie = variant->value;
	*caps = true_caps | HMMGPU_DEV_CAP_PEER_LINK;
	*register_at(regs, REGISTER(rings[0].entries)) = 0;

	EXPECT_EQ(variant->err, slot_bind(&slot));
	EXPECT_EQ(!!variant->complaint, log_count(log, variant->complaint ?: "hmmgpu "));
	EXPECT_EQ(0U, *register_at(regs, REGISTER(rings[0].entries)));

	*lie = truth;
	*caps = true_caps;
	ASSERT_EQ(0, slot_bind(&slot));
}

FIXTURE(rings) {};

FIXTURE_VARIANT(rings) {
	const char *request;
	const char *complaint;
};

FIXTURE_VARIANT_ADD(rings, admin_head) { "sim send lie all admin-head", "not given" };
FIXTURE_VARIANT_ADD(rings, fault_tail) { "sim send lie all fault-tail", "overran" };
FIXTURE_VARIANT_ADD(rings, fault_context) { "sim send lie all fault-context", "malformed" };
FIXTURE_VARIANT_ADD(rings, completion_id) { "sim send lie all completion-id", "malformed" };

FIXTURE_SETUP(rings) {}
FIXTURE_TEARDOWN(rings) {}

TEST_F(rings, lose_the_device)
{
	struct hmmgpu *gpu = gpu_await();
	struct slot slot = slot_of(gpu);
	char *mapped = map_shared(PAGE);
	struct hmmgpu_stream *stream;
	int log = log_open();

	gpu_fill(gpu, mapped, PAGE, 1);
	stream = blocked_stream(gpu);

	/* The flush makes the driver look at the admin ring. */
	vmctl(variant->request);
	SYS(munmap(mapped, PAGE));

	EXPECT_EQ(-ENODEV, hmmgpu_stream_wait(stream, PATIENCE));
	EXPECT_EQ(1, log_count(log, variant->complaint));
	hmmgpu_close(gpu);

	slot_rebind(&slot);
	gpu = gpu_await();
	EXPECT_TRUE(gpu_works(gpu));
	hmmgpu_close(gpu);
}

TEST_HARNESS_MAIN
