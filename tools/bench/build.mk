# SPDX-License-Identifier: MIT

bench_sources := $(wildcard tools/bench/*.c)
bench_program := $(BUILD)/tools/bench/bench

$(call objects,$(bench_sources)): CPPFLAGS += -Itools/lib/include
# Tables of workloads leave out what does not apply.
$(call objects,$(bench_sources)): CFLAGS += -Wno-missing-field-initializers

$(bench_program): $(call objects,$(bench_sources)) $$(HMMGPU_CC_DEPS)
	$(HMMGPU_LINK) -ljson-c -lm

GUEST_TESTS += $(bench_program)
BENCH += $(bench_program)
BENCH_COMMAND = $(Q)tools/bench/run --kernel='$(KERNEL)' --vm-args='$(VM_ARGS)' \
	$(if $(REPEAT),--repeat='$(REPEAT)') $(FILTER)
TIDY_SOURCES += $(filter-out %.gpu.c,$(bench_sources))
