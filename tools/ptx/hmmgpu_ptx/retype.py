# SPDX-License-Identifier: MIT
"""
Gives a floating-point type to the untyped registers that mostly hold such numbers.

The C compiler would otherwise move them between the two register files at each use.
"""

from collections import Counter

from .decode import decode
from .syntax import Function, Register

_FLOAT_OF = {"b32": "f32", "b64": "f64"}


def retype_registers(function: Function) -> None:
    votes: Counter[Register] = Counter()
    leaders: dict[Register, Register] = {}

    def leader(register: Register) -> Register:
        while register in leaders:
            above = leaders[register]
            leaders[register] = leaders.get(above, above)
            register = leaders[register]
        return register

    for instruction in function.instructions():
        form = decode(instruction)
        copies: list[Register] = []
        for operand, type_ in zip(instruction.operands, form.results[:1] + form.inputs):
            if not isinstance(operand, Register) or operand.type not in _FLOAT_OF or type_ == "*":
                continue
            if form.row.moves:
                copies.append(operand)
            else:
                votes[operand] += 1 if type_ == _FLOAT_OF[operand.type] else -1
        for other in copies[1:]:
            first, second = leader(copies[0]), leader(other)
            if first is not second:
                leaders[second] = first

    totals: Counter[Register] = Counter()
    for register, count in votes.items():
        totals[leader(register)] += count
    for register in function.registers:
        if register.type in _FLOAT_OF and totals[leader(register)] > 0:
            register.type = _FLOAT_OF[register.type]
