# SPDX-License-Identifier: MIT
"""The cvt instruction"""

from .form import ROUNDINGS, Form
from .operands import HALVES, Operands, Refusal
from .syntax import TYPE_BITS, Operand

_FLOATS = ("f32", "f64", *HALVES)


def _clamp(value: str, have: str, want: str) -> str:
    def limits(type_: str) -> tuple[int, int]:
        bits = TYPE_BITS[type_]
        return (-2 ** (bits - 1), 2 ** (bits - 1) - 1) if type_[0] == "s" else (0, 2 ** bits - 1)

    (low, high), (least, most) = limits(want), limits(have)
    if low > least:
        value = f"ptx_max({value}, ({have}){low})"
    if high < most:
        value = f"ptx_min({value}, ({have}){high}UL)"
    return value


def _to_integer(form: Form, value: str, have: str, want: str) -> str:
    rounding = form.choice(*(name + "i" for name in ROUNDINGS))[:2]
    if not rounding:
        raise Refusal("a conversion to an integer needs a rounding mode")
    wide = want[0] + str(max(TYPE_BITS[want], 32))
    on_nan = 2 ** (TYPE_BITS[want] - 1) if "f64" in form.types or want[1:] == "64" else 0
    if wide == want:
        return f"ptx_{have}_to_{wide}({rounding}, {value}, {on_nan}UL)"
    sign = "-" if want[0] == "s" else ""
    return _clamp(f"ptx_{have}_to_{wide}({rounding}, {value}, {sign}{on_nan})", wide, want)


def _to_float(form: Form, value: str, have: str, want: str) -> str:
    rounding = form.choice(*ROUNDINGS) or "rn"
    if integral := form.choice(*(name + "i" for name in ROUNDINGS)):
        value = f"ptx_integral_{have}({integral[:2]}, {value})"
    if want in HALVES:
        if have not in _FLOATS:
            value = f"ptx_{have[0]}64_to_odd_f64({value})"
        if "sat" in form.modifiers:
            value = f"ptx_saturate_f64({value})"
        return f"ptx_to_{want}({rounding}, {value})"
    if rounding == "rn" or have == want or (have, want) == ("f32", "f64"):
        value = f"({want}){value}"
    else:
        value = f"ptx_{have if have in _FLOATS else have[0] + '64'}_to_{want}({rounding}, {value})"
    if "ftz" in form.modifiers and want == "f32":
        value = f"ptx_flush({value})"
    return f"ptx_saturate_{want}({value})" if "sat" in form.modifiers else value


def _convert(form: Form, operand: Operand, want: str, c: Operands) -> str:
    have = form.types[1]
    value = c.read(operand, have)
    if have in HALVES:
        value, have = f"ptx_from_{have}({value})", "f32"
    elif have == "f32" and "ftz" in form.modifiers:
        value = f"ptx_flush({value})"
    if want in _FLOATS:
        return _to_float(form, value, have, want)
    if have in _FLOATS:
        return _to_integer(form, value, have, want)
    return _clamp(value, have, want) if "sat" in form.modifiers else value


def convert(form: Form, operands: list[Operand], c: Operands) -> str:
    return c.write(operands[0], form.types[0], _convert(form, operands[1], form.types[0], c))


def convert_pair(form: Form, operands: list[Operand], c: Operands) -> str:
    high, low = (_convert(form, operand, form.types[0][:-2], c) for operand in operands[1:])
    return c.write(operands[0], "b32", f"(u32){high} << 16 | {low}")
