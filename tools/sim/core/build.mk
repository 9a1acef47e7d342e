# SPDX-License-Identifier: MIT

CORE_SOURCES := $(wildcard tools/sim/core/*.c)
CORE_OBJS := $(call objects,$(CORE_SOURCES))

# The loops over lanes are written to be vectorised, square roots included.
$(CORE_OBJS): CFLAGS += $(if $(SANITIZE),-O1 -DCORE_INSTRUMENTED,-O3) -fno-math-errno

TIDY_SOURCES += $(CORE_SOURCES)
