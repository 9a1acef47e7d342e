# SPDX-License-Identifier: MIT

lib_tests := tools/lib/tests
lib_tests_out := $(BUILD)/$(lib_tests)
lib_sample := $(lib_tests_out)/sample.hmmgpu

# For the cmocka tests of the library and of the tools that use it
LIB_TEST_FLAGS := -Itools/lib -I$(lib_tests) -DTEST_IMAGES='"$(lib_tests_out)"' \
	-Wno-unused-parameter -Wno-missing-field-initializers

# The tests expect a function's first instruction to be its first statement's.
$(call objects,$(lib_tests)/sample.gpu.c): CFLAGS += -fomit-frame-pointer
$(lib_sample): $(call objects,$(lib_tests)/sample.gpu.c) $$(HMMGPU_CC_DEPS)
	$(HMMGPU_LINK_MODULE)

$(call objects,$(lib_tests)/image_test.c): CFLAGS += $(LIB_TEST_FLAGS)
$(lib_tests_out)/image_test: $(call objects,$(lib_tests)/image_test.c) $(LIBHMMGPU) | $(lib_sample)
	$(LINK) -lelf -lcmocka

# The rest of the library needs a GPU, so its sanitized copy is run in the guest.
lib_sanitize := -fsanitize=address,undefined -fno-sanitize-recover=all

$(BUILD)/obj/sanitized/%.o: %.c
	$(call show,CC) $(CC) $(CPPFLAGS) $(CFLAGS) $(LIB_TEST_FLAGS) $(lib_sanitize) -MMD -MP \
		-c -o $@ $<

$(lib_tests_out)/library_test: $(call objects,$(lib_tests)/library_test.gpu.c) \
		$(call objects,$(addprefix sanitized/,$(lib_tests)/library_test.c $(lib_sources))) \
		$$(HMMGPU_CC_DEPS) | $(lib_sample)
	$(HMMGPU_LINK) $(lib_sanitize) -lcmocka

$(call objects,$(lib_tests)/memcheck_test.c): CFLAGS += $(LIB_TEST_FLAGS)
$(lib_tests_out)/memcheck_test: \
		$(call objects,$(addprefix $(lib_tests)/memcheck_test,.c .gpu.c)) $$(HMMGPU_CC_DEPS)
	$(HMMGPU_LINK) -lcmocka

$(lib_tests_out)/image_fuzz: $(lib_tests)/image_fuzz.c tools/lib/image.c tools/lib/source.c \
		$(wildcard tools/lib/image*.h)
	$(call show,CLANG) clang $(CPPFLAGS) -Itools/lib -O1 -g -fsanitize=fuzzer $(lib_sanitize) \
		-o $@ $(filter %.c,$^) -lelf

$(lib_tests)/fuzz-image: | $(lib_tests_out)/image_fuzz $(lib_sample)

UNIT_TESTS += $(lib_tests_out)/image_test
UNIT_TESTS += $(if $(findstring address,$(SANITIZE)),$(lib_tests)/fuzz-image)
GUEST_TESTS += $(lib_tests_out)/library_test $(lib_tests_out)/memcheck_test
TIDY_SOURCES += $(lib_tests)/image_fuzz.c
