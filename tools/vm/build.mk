# SPDX-License-Identifier: MIT

KERNEL_CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/hmmgpu

$(KSELFTEST_HARNESS):
	$(call show,GEN) cp $(KERNEL_CACHE)/src/linux-source-6.1/tools/testing/selftests/kselftest*.h $(@D)

.PHONY: guest-module
guest-module:
	$(Q)test ! -e Kbuild || tools/vm/build-module . $(KERNEL_CACHE)/kernel/$(KERNEL) \
		$(BUILD)/module $(BUILD)/module/hmmgpu-$(KERNEL).ko
