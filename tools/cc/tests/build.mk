# SPDX-License-Identifier: MIT

cc_tests := tools/cc/tests

$(call objects,$(cc_tests)/runtime_test.c): CFLAGS += $(LIB_TEST_FLAGS)
$(BUILD)/$(cc_tests)/runtime_test: $$(HMMGPU_CC_DEPS) \
		$(patsubst %,$(BUILD)/obj/$(cc_tests)/%.o,runtime_test runtime_test.gpu classes.gpu)
	$(HMMGPU_LINK) -lcmocka -lm

$(cc_tests)/compiler-test: | $$(HMMGPU_CC_DEPS) $$(lib_shared) $(BUILD)/lib/pkgconfig/hmmgpu.pc

UNIT_TESTS += $(cc_tests)/compiler-test
GUEST_TESTS += $(BUILD)/$(cc_tests)/runtime_test
