# SPDX-License-Identifier: MIT
#
# The translator from PTX to C. PTX_FILES is all that hmmgpu-cc needs of it for a CUDA file, and
# PTX_ERRORS what it needs for any other.

ptx_dir := $(BUILD)/lib/hmmgpu
ptx_python := $(patsubst tools/ptx/%,$(ptx_dir)/python/%,$(wildcard tools/ptx/hmmgpu_ptx/*.py))
ptx_headers := $(patsubst tools/ptx/%,$(ptx_dir)/%, \
	$(wildcard tools/ptx/include/*.h tools/ptx/include/ptx/*.h))
ptx_libdevice := $(call objects,$(wildcard tools/ptx/libdevice/*.gpu.c))

PTX_FILES := $(ptx_python) $(ptx_headers) $(ptx_dir)/libdevice.a
PTX_ERRORS := $(filter %/__init__.py %/errors.py,$(ptx_python))

$(ptx_python): $(ptx_dir)/python/%: tools/ptx/%
	$(call show,CP) cp $< $@

$(ptx_headers): $(ptx_dir)/%: tools/ptx/%
	$(call show,CP) cp $< $@

$(ptx_libdevice): $(ptx_headers)

$(ptx_dir)/libdevice.a: $(ptx_libdevice)
	$(call show,AR) rm -f $@ && riscv64-unknown-elf-ar rcs $@ $^

PROGRAMS += $(PTX_FILES)
INSTALL_FILES += $(call install_staged,$(PTX_FILES))
