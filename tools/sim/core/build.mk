# SPDX-License-Identifier: MIT

CORE_SOURCES := $(wildcard tools/sim/core/*.c)
CORE_OBJS := $(call objects,$(CORE_SOURCES))

# Guest programs change the rounding mode and read the flags, and a * b + c rounds twice.
CORE_CFLAGS := -fno-math-errno -ffp-contract=off
$(CORE_OBJS): CFLAGS += -O3 $(CORE_CFLAGS)
$(call objects,tools/sim/core/fp_rounded.c): CFLAGS += -frounding-math

TIDY_SOURCES += $(CORE_SOURCES)
