# SPDX-License-Identifier: GPL-2.0-only

PROCESS_HELPERS := selftests/process/fuse.c selftests/process/mounts.c
PROCESS_TESTS := $(patsubst %.c,$(BUILD)/%, \
	$(filter-out $(PROCESS_HELPERS),$(wildcard selftests/process/*.c)))

$(PROCESS_TESTS): $(call objects,$(PROCESS_HELPERS) selftests/robust/support.c selftests/device/rig.c)

GUEST_TESTS += $(PROCESS_TESTS)
