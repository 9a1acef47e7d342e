# SPDX-License-Identifier: GPL-2.0-only

INTEGRITY_TESTS := $(patsubst %.c,$(BUILD)/%, \
	$(filter-out %.gpu.c,$(wildcard selftests/integrity/*.c)))

$(INTEGRITY_TESTS): $(call objects,selftests/robust/support.c selftests/device/rig.c)

GUEST_TESTS += $(INTEGRITY_TESTS)
