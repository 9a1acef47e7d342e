# SPDX-License-Identifier: GPL-2.0-only
#
# Each NAME.c here is a program, linked with NAME.gpu.c if there is one. Other folders build theirs
# the same way with `GUEST_TESTS += $(call selftests,FOLDER)`, from a build.mk of their own.

selftest_sources = $(filter-out %.gpu.c,$(wildcard $(1)/*.c))
selftests = $(patsubst %.c,$(BUILD)/%,$(call selftest_sources,$(1)))

SELFTEST_LIB := $(BUILD)/selftests/libselftest.a
SELFTEST_OBJS := $(call objects,$(filter-out %.gpu.c,$(wildcard selftests/*.c selftests/*/*.c)))

$(SELFTEST_OBJS): CPPFLAGS += -Itools/lib/include -Iselftests
# The harness's macros compare the types that they are given, and leave parameters unused.
$(SELFTEST_OBJS): CFLAGS += -Wno-sign-compare -Wno-unused-parameter -Wno-clobbered
$(SELFTEST_OBJS): CFLAGS += -Wno-missing-field-initializers
$(SELFTEST_OBJS): $(KSELFTEST_HARNESS)
.SECONDARY: $(SELFTEST_OBJS)

$(SELFTEST_LIB): $(call objects,$(wildcard selftests/lib/*.c))
	$(ARCHIVE)

$(BUILD)/selftests/%: $(BUILD)/obj/selftests/%.o $$(wildcard selftests/$$*.gpu.c) $(SELFTEST_LIB) \
		$(BIN)/hmmgpu-cc $(BUILD)/lib/libhmmgpu.a
	$(call show,LD) $(BIN)/hmmgpu-cc -O2 -g -Wall -Wextra -Werror $(LDFLAGS) -Iuapi -o $@ \
		$(filter %.o %.gpu.c,$^) $(SELFTEST_LIB)

ifneq ($(wildcard tools/cc/build.mk),)
GUEST_TESTS += $(call selftests,selftests)
endif
