# SPDX-License-Identifier: GPL-2.0-only

DEVICE_HELPERS := selftests/device/rig.c selftests/device/load.c
DEVICE_TESTS := $(patsubst %.c,$(BUILD)/%, \
	$(filter-out $(DEVICE_HELPERS),$(wildcard selftests/device/*.c)))

$(DEVICE_TESTS): $(call objects,$(DEVICE_HELPERS))

GUEST_TESTS += $(DEVICE_TESTS)
