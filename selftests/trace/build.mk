# SPDX-License-Identifier: GPL-2.0-only

$(call objects,selftests/trace/tool.c): CPPFLAGS += -DTRACER='"$(BIN)/hmmgpu-trace"' \
	-DSCENES='"$(BUILD)/selftests/trace/scenes"'
$(BUILD)/selftests/trace/tool: private LDLIBS += -ljson-c

GUEST_TESTS += $(patsubst %.c,$(BUILD)/%,$(wildcard selftests/trace/*.c)) $(BIN)/hmmgpu-trace
