# SPDX-License-Identifier: MIT
"""A PTX program as the passes see it. The parser has resolved every name to its declaration."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Iterator, NamedTuple, Union

from .errors import Place

TYPE_BITS = {
    **{f"{kind}{bits}": bits for kind in "bus" for bits in (8, 16, 32, 64)},
    "b128": 128, "f16": 16, "bf16": 16, "f16x2": 32, "bf16x2": 32, "u16x2": 32, "s16x2": 32,
    "f32": 32, "f64": 64, "pred": 1,
}


def round_up(number: int, alignment: int) -> int:
    return -(-number // alignment) * alignment


@dataclass(eq=False)
class Register:
    name: str
    type: str


@dataclass(eq=False)
class Label:
    name: str
    targets: list[Label] = field(default_factory=list)  # of a .branchtargets list


@dataclass(eq=False)
class Variable:
    name: str
    space: str
    size: int
    alignment: int
    place: Place
    linkage: str = ""  # visible, weak, common or extern
    managed: bool = False
    initial: bytes = b""  # may be shorter than the variable
    pointers: dict[int, Symbol] = field(default_factory=dict)  # among the initial bytes
    offset: int = 0  # in shared memory, or in a kernel's arguments

    @property
    def is_dynamic(self) -> bool:
        return self.space == "shared" and self.linkage == "extern" and not self.size


@dataclass(eq=False)
class Function:
    name: str
    place: Place
    linkage: str = ""
    is_kernel: bool = False
    results: list[Variable | Register] = field(default_factory=list)
    parameters: list[Variable | Register] = field(default_factory=list)
    body: list[Instruction | Label] | None = None
    registers: list[Register] = field(default_factory=list)
    locals: list[Variable] = field(default_factory=list)  # in the spaces local and param
    alias: str = ""
    max_threads: int = 0
    shared_size: int = 0
    stack_size: int = 0

    def instructions(self) -> Iterator[Instruction]:
        return (item for item in self.body or () if isinstance(item, Instruction))


Definition = Union[Variable, Function]


@dataclass(eq=False)
class Symbol:
    """The address of a variable or a function, plus an offset"""
    target: Definition
    offset: int = 0
    generic: bool = False


class Special(NamedTuple):
    """A register that nothing declares, such as %tid.x, or the sink _"""
    name: str


class Bits(NamedTuple):
    """A floating-point constant that is written in hexadecimal"""
    value: int
    width: int


class Address(NamedTuple):
    base: Operand
    offset: int


class Not(NamedTuple):
    operand: Operand


class Group(NamedTuple):
    """Operands in braces or in parentheses, or two that are joined by a bar"""
    mark: str
    items: list[Operand]


Operand = Union[int, float, Bits, Register, Special, Symbol, Label, Address, Not, Group]


@dataclass(eq=False)
class Instruction:
    opcode: str  # with its modifiers
    operands: list[Operand]
    guard: Operand | None
    place: Place
    symbols: list[Symbol]  # all that occur in the operands


@dataclass
class Module:
    definitions: list[Definition] = field(default_factory=list)

    def functions(self) -> list[Function]:
        return [item for item in self.definitions if isinstance(item, Function)]

    def kernels(self) -> list[Function]:
        return [item for item in self.functions() if item.is_kernel and item.body is not None]

    def variables(self) -> list[Variable]:
        return [item for item in self.definitions if isinstance(item, Variable)]


def references(definition: Definition) -> list[Symbol]:
    if isinstance(definition, Variable):
        return list(definition.pointers.values())
    return [symbol for item in definition.instructions() for symbol in item.symbols]


def size_of(parameter: Variable | Register) -> int:
    if isinstance(parameter, Variable):
        return parameter.size
    return max(TYPE_BITS[parameter.type] // 8, 1)
