# SPDX-License-Identifier: MIT
#
# `make help` lists the targets. Every build.mk under tools/ and selftests/ is included here, so
# their paths are relative to this directory. Output goes under $(BUILD), tools to $(BIN).
#
# A build.mk can use:
#   $(call objects,a.c b.c)   the objects of these sources. They are built with CPPFLAGS and CFLAGS
#                             and track their headers. Add flags per object: `$(objs): CFLAGS += x`.
#   $(LINK)                   a recipe that links the prerequisites, with LDFLAGS and LDLIBS
#   $(ARCHIVE)                a recipe that makes a static library of them
#   $(call show,TAG)          the start of a recipe line: prints "TAG target" (the command with
#                             V=1) and makes the target's directory
#   $(KSELFTEST_HARNESS)      a prerequisite that provides <kselftest_harness.h>
#   VERSION, SANITIZE, and the installation directories BINDIR, LIBDIR, INCLUDEDIR, DATADIR, MANDIR
#
# It adds to these lists. Variables that another build.mk sets are visible in recipes, and in
# prerequisites when written as $$(NAME).
#   PROGRAMS      whatever `make tools` builds: programs, libraries, examples, staged files
#   UNIT_TESTS    executables that run on the host from this directory and print TAP or KTAP
#                 (cmocka does so by itself); `make sanitize` runs them under ASan and UBSan
#   TSAN_TESTS    those of UNIT_TESTS that also run under TSan
#   GUEST_TESTS   what the guest tests need built; selftests/suites.ini says how they are run
#   BENCH, STRESS what `make bench` and `make stress` need built
#   BENCH_COMMAND, STRESS_COMMAND   what these two run on the host ($(VM) boots a guest)
#   TIDY_SOURCES  host C for clang-tidy, with TIDY_FLAGS for include paths and definitions
#   INSTALL_FILES file:directory pairs, such as $(BIN)/tool:$(BINDIR). Modes and links are kept.
# `make lint` finds all other inputs by itself.

VERSION := 0.1.0
KERNEL ?=
BUILD ?= build
BIN := $(BUILD)/bin
export HMMGPU_BUILD := $(BUILD)

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share/hmmgpu
MANDIR ?= $(PREFIX)/share/man

CFLAGS ?= -O2 -g
CFLAGS += -std=gnu11 -Wall -Wextra -Werror -pthread
CPPFLAGS += -D_GNU_SOURCE -DHMMGPU_VERSION='"$(VERSION)"' -Iuapi
CPPFLAGS += $(patsubst -I%,-isystem %,$(shell pkg-config --cflags libdrm 2>/dev/null))
CPPFLAGS += -isystem $(BUILD)/kselftest
LDFLAGS += -pthread
ifdef SANITIZE
CFLAGS += -fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer
LDFLAGS += -fsanitize=$(SANITIZE)
endif

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDEXPANSION:

Q := $(if $(V),,@)
show = $(Q)$(if $(V),,printf '  %-7s %s\n' '$(1)' '$@' && )mkdir -p $(@D) &&
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
LINK = $(call show,LD) $(CC) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a %.so,$^) $(LDLIBS)
ARCHIVE = $(call show,AR) rm -f $@ && $(AR) rcs $@ $(filter %.o,$^)
KSELFTEST_HARNESS := $(BUILD)/kselftest/kselftest_harness.h
VM = $(BIN)/hmmgpu-vm $(if $(KERNEL),--kernel $(KERNEL))

$(BUILD)/obj/%.o: %.c
	$(call show,CC) $(CC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

include $(sort $(shell find $(wildcard tools selftests) -name build.mk))
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

.PHONY: all tools tests module clean

all: tools tests guest-module

tools: $(PROGRAMS)

tests: $(UNIT_TESTS) $(GUEST_TESTS)

KDIR ?= /lib/modules/$(shell uname -r)/build
module:
	$(Q)tools/vm/build-module . $(KDIR) $(BUILD)/module $(BUILD)/hmmgpu.ko

clean:
	rm -rf $(BUILD)
