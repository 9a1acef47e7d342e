# SPDX-License-Identifier: MIT
"""Finds an instruction's row in the table. Its modifiers can come in any order."""

from collections import defaultdict
from functools import cache

from .errors import PtxError
from .form import ROUNDINGS, Form, Row
from .syntax import TYPE_BITS, Instruction
from .table import FEATURES, ROWS

_BY_NAME: dict[str, list[Row]] = defaultdict(list)
for _row in ROWS:
    _BY_NAME[_row.opcode.partition(".")[0]].append(_row)


def _matches(row: Row, types: list[str], modifiers: frozenset[str]) -> bool:
    left = set(modifiers)
    for part in row.opcode.split(".")[1:]:
        chosen = left.intersection(part.split("|"))
        if len(chosen) != 1:
            return False
        left -= chosen
    allowed = [names.split() for names in row.types.split(",") if names]
    return left.issubset(row.optional.split()) and len(allowed) == len(types) and \
        all(type_ in names for type_, names in zip(types, allowed))


@cache
def _forms(opcode: str) -> dict[int, Form]:
    """By their number of operands"""
    name, *parts = opcode.split(".")
    types = [part for part in parts if part in TYPE_BITS]
    modifiers = frozenset(parts).difference(types)
    if sum(part.removesuffix("i") in ROUNDINGS for part in modifiers) > 1:
        return {}
    forms = [Form(row, types, modifiers) for row in _BY_NAME[name]
             if _matches(row, types, modifiers)]
    return {bool(form.results) + len(form.inputs): form for form in forms}


def decode(instruction: Instruction) -> Form:
    opcode, count = instruction.opcode, len(instruction.operands)
    forms = _forms(opcode)
    if count in forms:
        return forms[count]
    if feature := FEATURES.get(opcode.partition(".")[0]):
        message = f"{feature} are not supported (the PTX instruction '{opcode}')"
    elif forms:
        message = f"the PTX instruction '{opcode}' is not supported with {count} operands"
    else:
        message = f"the PTX instruction '{opcode}' is not supported"
    raise PtxError(instruction.place, message)
