# SPDX-License-Identifier: MIT
"""The bits of a constant, when it is used as a given type"""

import math
import struct

from .syntax import TYPE_BITS, Bits

_FORMATS = {16: "<e", 32: "<f", 64: "<d"}


def number_of(bits: int, width: int) -> float:
    return float(struct.unpack(_FORMATS[width], bits.to_bytes(width // 8, "little"))[0])


def bits_of(value: int | float | Bits, type_: str) -> int:
    width = TYPE_BITS[type_]
    if isinstance(value, Bits):
        if value.width == width or type_[0] != "f":
            return value.value % (1 << width)
        value = number_of(value.value % (1 << value.width), value.width)
    if isinstance(value, int) and type_ not in ("f32", "f64"):
        return int(bool(value)) if type_ == "pred" else value % (1 << width)
    if width not in _FORMATS:
        return int(value) % (1 << width)
    try:
        raw = struct.pack(_FORMATS[width], value)
    except OverflowError:
        raw = struct.pack(_FORMATS[width], math.copysign(math.inf, value))
    return int.from_bytes(raw, "little")
