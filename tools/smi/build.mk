# SPDX-License-Identifier: MIT

smi_sources := $(wildcard tools/smi/*.c)

$(call objects,$(smi_sources)): CPPFLAGS += -Itools/lib

$(BIN)/hmmgpu-smi: $(call objects,$(smi_sources)) $$(LIBHMMGPU)
	$(LINK) $(LIBHMMGPU_LDLIBS) -ljson-c

PROGRAMS += $(BIN)/hmmgpu-smi
TIDY_SOURCES += $(smi_sources)
TIDY_FLAGS += -Itools/lib
INSTALL_FILES += $(BIN)/hmmgpu-smi:$(BINDIR)

smi_test := tools/smi/tests/smi_test

$(call objects,$(smi_test).c): CFLAGS += $(LIB_TEST_FLAGS) -DSMI='"$(BIN)/hmmgpu-smi"'
$(BUILD)/$(smi_test): $(call objects,$(smi_test).c) $$(LIBHMMGPU) | $(BIN)/hmmgpu-smi
	$(LINK) $(LIBHMMGPU_LDLIBS) -ljson-c -lcmocka

GUEST_TESTS += $(BUILD)/$(smi_test)
