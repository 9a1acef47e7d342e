# SPDX-License-Identifier: MIT
"""Translates PTX into C for the GPU's compiler. translate.py lists the passes."""
