# SPDX-License-Identifier: MIT
# An example is NAME.c or NAME.cpp, with NAME.gpu.c or NAME.gpu.cpp if it has GPU code.

example_sources := $(wildcard tools/examples/*.c tools/examples/*.cpp)
example_host_sources := $(filter-out %.gpu.c %.gpu.cpp,$(example_sources))
examples := $(addprefix $(BIN)/,$(basename $(notdir $(example_host_sources))))

example_objects = $(foreach source,$(filter tools/examples/$(1).%,$(example_sources)), \
	$(BUILD)/obj/$(basename $(source)).o)

$(examples): $(BIN)/%: $$(call example_objects,$$*) $$(HMMGPU_CC_DEPS)
	$(HMMGPU_LINK)

PROGRAMS += $(examples)
TIDY_SOURCES += $(filter %.c,$(example_host_sources))
