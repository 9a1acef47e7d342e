# SPDX-License-Identifier: MIT
"""Turns one instruction into C, by its row in the table"""

from .decode import decode
from .errors import PtxError
from .form import Form
from .operands import HALVES, Operands, Refusal, as_bits, c_type, elements
from .syntax import Instruction, Operand

_PAIRS = {"f16x2": "f16", "bf16x2": "bf16"}


def _input(form: Form, operand: Operand, type_: str, shift: int, c: Operands) -> str:
    """Half precision is computed in double, which is wide enough for one rounding to be right."""
    if type_ == "*":
        return ""
    value = c.read(operand, type_)
    half = _PAIRS.get(type_, type_)
    if half in HALVES:
        flush = "_flushed" if "ftz" in form.modifiers else ""
        return f"(f64)ptx_from_{half}{flush}({value} >> {shift})"
    return f"ptx_flush({value})" if type_ == "f32" and "ftz" in form.modifiers else value


def _result(form: Form, value: str, type_: str) -> str:
    half = _PAIRS.get(type_, type_)
    if "sat" in form.modifiers and (type_ == "f32" or half in HALVES):
        value = f"ptx_saturate_{'f32' if type_ == 'f32' else 'f64'}({value})"
    if half in HALVES:
        value = f"ptx_to_{half}(rn, {value})"
        return f"ptx_flush_{half}({value})" if "ftz" in form.modifiers else value
    return f"ptx_flush({value})" if type_ == "f32" and "ftz" in form.modifiers else value


def _expand(form: Form, templates: tuple[str, ...], operands: list[Operand], c: Operands) -> str:
    inputs, results = form.inputs, form.results
    if form.row.moves:
        carrier = c.carrier(operands[0], form.types[0])
        operands = [operands[0], *map(as_bits, operands[1:], inputs)]
        inputs, results = ([carrier if type_ == form.types[0] else type_ for type_ in types]
                           for types in (inputs, results))

    def expression(index: int, shift: int = 0) -> str:
        values = (_input(form, operand, type_, shift, c)
                  for operand, type_ in zip(operands[bool(results):], inputs))
        text = templates[index].format(*values, **form.fields)
        return _result(form, text, results[index]) if results else text

    if not results:
        return expression(0) + ";"
    targets = elements(operands[0])
    if len(targets) not in (1, len(results)):
        raise Refusal("the instruction has the wrong number of results")
    if results[0] in _PAIRS:
        return c.write(targets[0], "b32", f"(u32){expression(0, 16)} << 16 | {expression(0)}")
    if len(targets) == 1:
        return c.write(targets[0], results[0], expression(0))
    # Either result can be the register of an input.
    return f"{{ {c_type(results[0])} first = {expression(0)}; bool second = {expression(1)}; " \
        f"{c.write(targets[0], results[0], 'first')} {c.write(targets[1], 'pred', 'second')} }}"


def statement(instruction: Instruction, c: Operands) -> str:
    form = decode(instruction)
    how = form.row.c
    try:
        if callable(how):
            text = how(form, instruction.operands, c)
        else:
            text = _expand(form, (how,) if isinstance(how, str) else how, instruction.operands, c)
        if instruction.guard is None:
            return text
        return f"if ({c.read(instruction.guard, 'pred')}) {{ {text} }}"
    except Refusal as refusal:
        raise PtxError(instruction.place, f"{refusal}, in '{instruction.opcode}'") from None
