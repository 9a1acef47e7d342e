# SPDX-License-Identifier: MIT

device_probes := $(BUILD)/tools/cuda/tests/probes
device_probe_sources := $(wildcard tools/cuda/tests/*.cu) tools/cuda/runtime/tests/probe.cu

$(device_probes): $(device_probe_sources:%=$(BUILD)/obj/%.o) $$(HMMGPU_CUDA_DEPS)
	$(HMMGPU_CUDA_LINK)

GUEST_TESTS += $(device_probes)
