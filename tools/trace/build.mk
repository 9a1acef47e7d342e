# SPDX-License-Identifier: MIT

trace_sources := $(wildcard tools/trace/*.c)
trace_flags := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags libtracefs 2>/dev/null))

$(call objects,$(trace_sources)): CPPFLAGS += $(trace_flags)

$(BIN)/hmmgpu-trace: $(call objects,$(trace_sources))
	$(LINK) -ltracefs -ltraceevent -ljson-c -lm

# The program of Documentation/images/trace.svg
trace_tour := tools/trace/example/tour.c

$(BUILD)/examples/tour: $(call objects,$(trace_tour)) $$(HMMGPU_CC_DEPS)
	$(HMMGPU_LINK)

$(call objects,$(trace_tour)): CPPFLAGS += -Itools/lib/include -Itools/examples

PROGRAMS += $(BIN)/hmmgpu-trace $(BUILD)/examples/tour
TIDY_SOURCES += $(trace_sources) $(trace_tour)
TIDY_FLAGS += $(trace_flags) -Itools/examples
INSTALL_FILES += $(BIN)/hmmgpu-trace:$(BINDIR)
