# SPDX-License-Identifier: GPL-2.0-only

ROBUST_TESTS := $(addprefix $(BUILD)/selftests/robust/,stress kill oom cgroup isolation fuzz \
	sweep starve)

$(ROBUST_TESTS): $(call objects,selftests/robust/support.c selftests/device/rig.c)
$(BUILD)/selftests/robust/stress: $(call objects,$(addprefix selftests/robust/,mixer.c races.c))
$(addprefix $(BUILD)/selftests/robust/,sweep starve): $(call objects,selftests/robust/inject.c)
$(addprefix $(BUILD)/selftests/robust/,oom cgroup): $(call objects,selftests/robust/shortage.c)

GUEST_TESTS += $(ROBUST_TESTS)

SEED ?= 1
DURATION ?= 60
STRESS += $(BUILD)/selftests/robust/stress
STRESS_COMMAND = $(VM) --gpus 2 --vram 16M --numa 2 --check-leaks $(VM_ARGS) \
	--timeout $$(($(DURATION) + 600)) -- \
	env HMMGPU_SEED=$(SEED) HMMGPU_DURATION=$(DURATION) $(STRESS)
