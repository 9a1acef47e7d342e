# SPDX-License-Identifier: MIT
"""Branches, calls and returns"""

from .form import Form
from .operands import Operands, Refusal, elements, parameter_type
from .syntax import Function, Group, Label, Operand, Register, Symbol, Variable, size_of


def branch(form: Form, operands: list[Operand], c: Operands) -> str:
    return f"goto {c.label(operands[0])};"


def indexed_branch(form: Form, operands: list[Operand], c: Operands) -> str:
    if not isinstance(operands[1], Label) or not operands[1].targets:
        raise Refusal("brx.idx needs a list of targets")
    cases = " ".join(f"case {index}: goto {c.label(label)};"
                     for index, label in enumerate(operands[1].targets))
    return f"switch ({c.read(operands[0], 'u32')}) {{ {cases} default: __builtin_trap(); }}"


def _passed(operand: Operand, size: int | None, c: Operands) -> tuple[str, str]:
    """Returns the C type and the value of an argument or a result."""
    if isinstance(operand, Symbol) and isinstance(operand.target, Variable):
        if operand.target.space == "param" and not (c.function.is_kernel and
                                                    operand.target in c.function.parameters):
            return parameter_type(operand.target.size), c.names[operand.target]
    type_ = parameter_type(size_of(operand) if isinstance(operand, Register) else size or 8)
    if type_ not in ("u32", "u64"):
        raise Refusal("an argument of more than 8 bytes must be in a parameter")
    return type_, c.read(operand, type_)


def return_(form: Form, operands: list[Operand], c: Operands) -> str:
    if not c.function.results:
        return "return;"
    result = c.function.results[0]
    operand: Operand = Symbol(result) if isinstance(result, Variable) else result
    return f"return {_passed(operand, None, c)[1]};"


def call(form: Form, operands: list[Operand], c: Operands) -> str:
    results = elements(operands[0]) if isinstance(operands[0], Group) else None
    target, *rest = operands if results is None else operands[1:]
    arguments = elements(rest[0]) if rest and isinstance(rest[0], Group) else []
    callee = target.target if isinstance(target, Symbol) else None

    sizes: list[int | None] = [None] * len(arguments)
    if isinstance(callee, Function):
        sizes = [size_of(item) for item in callee.parameters]
        if len(sizes) != len(arguments) or results and not callee.results:
            raise Refusal(f"the call of '{callee.name}' does not match its declaration")
    passed = [_passed(argument, size, c) for argument, size in zip(arguments, sizes)]
    result_type, result = _passed(results[0], None, c) if results else ("void", "")

    if isinstance(callee, Function):
        function = c.names[callee]
    else:
        types = ", ".join(type_ for type_, _ in passed) or "void"
        function = f"(({result_type} (*)({types})){c.read(target, 'u64')})"
    text = f"{function}({', '.join(value for _, value in passed)})"
    if not results:
        return text + ";"
    if isinstance(results[0], Symbol):
        return f"{result} = {text};"
    return c.write(results[0], result_type, text)
