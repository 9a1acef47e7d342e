# SPDX-License-Identifier: MIT

ptx_tests := tools/ptx/tests
# What a CUDA program links, with -cudart none, to run without a guest
HOST_CUDA_RUNTIME := $(BUILD)/$(ptx_tests)/host_runtime.a

$(call objects,$(ptx_tests)/host_runtime.c): CPPFLAGS += -Itools/cuda/include
$(HOST_CUDA_RUNTIME): $(call objects,$(ptx_tests)/host_runtime.c) $$(CORE_OBJS)
	$(ARCHIVE)

$(BUILD)/$(ptx_tests)/cases.h: $(ptx_tests)/cases.py
	$(call show,GEN) python3 $< >$@

$(BUILD)/obj/$(ptx_tests)/instructions.cu.o: CUDA_FLAGS += -I$(BUILD)/$(ptx_tests)
$(BUILD)/obj/$(ptx_tests)/instructions.cu.o: $(BUILD)/$(ptx_tests)/cases.h

$(BUILD)/$(ptx_tests)/instructions: $(BUILD)/obj/$(ptx_tests)/instructions.cu.o $(HOST_CUDA_RUNTIME)
	$(HMMGPU_CUDA_LINK) -cudart none $(HOST_CUDA_RUNTIME)

$(ptx_tests)/test_translator.py: | $(BUILD)/$(ptx_tests)/instructions

TIDY_SOURCES += $(ptx_tests)/host_runtime.c
UNIT_TESTS += $(ptx_tests)/test_translator.py
