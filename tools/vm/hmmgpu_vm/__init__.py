# SPDX-License-Identifier: MIT
"""Builds guest kernels, boots them with simulated GPUs, and runs the project's tests there."""
