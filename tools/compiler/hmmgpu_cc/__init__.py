# SPDX-License-Identifier: MIT
"""hmmgpu-cc, which runs the compilers that make one program for the host and the GPU"""
