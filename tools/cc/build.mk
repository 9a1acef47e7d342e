# SPDX-License-Identifier: MIT
#
# For other parts. $(call objects,...) also takes *.gpu.c, and a program is made thus:
#
#   $(BIN)/app: $(call objects,app.c app.gpu.c) $$(HMMGPU_CC_DEPS)
#   	$(HMMGPU_LINK)
#
# $(HMMGPU_LINK_MODULE) makes a loadable image instead. C++ sources, *.cpp and *.gpu.cpp, have the
# objects $(BUILD)/obj/%.o too.

HMMGPU_CC := $(BIN)/hmmgpu-cc
cc_dir := $(BUILD)/lib/hmmgpu
cc_headers := $(addprefix $(cc_dir)/include/,hmmgpu_launch.h hmmgpu_image.h \
	$(notdir $(wildcard tools/cc/include/*)))
cc_files := $(addprefix $(cc_dir)/,runtime.a image.ld linked_image.S)
cc_runtime := $(call objects,$(wildcard tools/cc/runtime/*.gpu.c))

HMMGPU_CC_DEPS = $(HMMGPU_CC) $(cc_headers) $(cc_files) $(LIBHMMGPU) $(LIBHMMGPU_HEADERS)
HMMGPU_LINK = $(call show,LD) HMMGPU_HOST_CC='$(CC)' $(HMMGPU_CC) $(LDFLAGS) -o $@ \
	$(filter %.o,$^) $(filter-out $(cc_files) $(LIBHMMGPU),$(filter %.a,$^)) $(LDLIBS)
HMMGPU_LINK_MODULE = $(call show,LD) $(HMMGPU_CC) --module -o $@ $(filter %.o,$^)

# hmmgpu-cc gives each compiler the flags that suit it.
cc_compile = $(call show,$(1)) $(HMMGPU_CC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/obj/%.gpu.o: %.gpu.c $(HMMGPU_CC) $(cc_headers)
	$(call cc_compile,GPUCC)

$(BUILD)/obj/%.gpu.o: %.gpu.cpp $(HMMGPU_CC) $(cc_headers)
	$(call cc_compile,GPUCXX)

$(BUILD)/obj/%.o: %.cpp $(HMMGPU_CC)
	$(call cc_compile,CXX)

# The compiler would turn the runtime's puts(), which calls printf(), into a call of itself.
$(cc_runtime): CFLAGS += -fno-builtin -Itools/lib

$(cc_dir)/runtime.a: $(cc_runtime)
	$(call show,AR) rm -f $@ && riscv64-unknown-elf-ar rcs $@ $^

$(cc_dir)/image.ld: tools/cc/image.lds.S tools/lib/image_format.h uapi/hmmgpu_launch.h
	$(call show,GEN) $(CC) -E -P -undef -D__ASSEMBLER__ -Iuapi -Itools/lib -o $@ $<

$(cc_dir)/include/%: tools/cc/include/%
	$(call show,CP) cp $< $@

$(cc_dir)/include/%: uapi/%
	$(call show,CP) cp $< $@

$(cc_dir)/include/%: tools/lib/include/%
	$(call show,CP) cp $< $@

$(cc_dir)/%.S: tools/cc/%.S
	$(call show,CP) cp $< $@

PROGRAMS += $(cc_headers) $(cc_files)
INSTALL_FILES += $(addsuffix :$(LIBDIR)/hmmgpu,$(cc_files)) \
	$(addsuffix :$(LIBDIR)/hmmgpu/include,$(cc_headers))
