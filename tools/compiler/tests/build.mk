# SPDX-License-Identifier: MIT

tools/compiler/tests/cuda-test: | $$(HMMGPU_CUDA_DEPS) $$(HOST_CUDA_RUNTIME) \
	$$(toolkit_dir)/bin/nvcc $$(patsubst %.a,%.so,$$(LIBCUDART))

UNIT_TESTS += tools/compiler/tests/cuda-test
