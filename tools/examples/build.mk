# SPDX-License-Identifier: MIT
# An example is NAME.c or NAME.cpp, with NAME.gpu.c or NAME.gpu.cpp if it has GPU code.

example_sources := $(wildcard tools/examples/*.c tools/examples/*.cpp)
example_host_sources := $(filter-out %.gpu.c %.gpu.cpp,$(example_sources))
examples := $(addprefix $(BIN)/,$(basename $(notdir $(example_host_sources))))

example_objects = $(foreach source,$(filter tools/examples/$(1).%,$(example_sources)), \
	$(BUILD)/obj/$(basename $(source)).o)

$(examples): $(BIN)/%: $$(call example_objects,$$*) $$(HMMGPU_CC_DEPS)
	$(HMMGPU_LINK)

$(BIN)/fftw: LDLIBS += -lfftw3 -lm
$(BIN)/message: LDLIBS += -lstdc++
$(BUILD)/obj/tools/examples/message.o: CFLAGS += -std=c++20

$(BUILD)/examples/scale.hmmgpu: $(call objects,tools/examples/python/scale.gpu.c) \
		$$(HMMGPU_CC_DEPS)
	$(HMMGPU_LINK_MODULE)

PROGRAMS += $(examples) $(BUILD)/examples/scale.hmmgpu
TIDY_SOURCES += $(filter %.c,$(example_host_sources))
