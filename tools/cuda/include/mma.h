/* SPDX-License-Identifier: MIT */
#error "hmmgpu does not support tensor cores (nvcuda::wmma)"
