# SPDX-License-Identifier: MIT
"""A row of the table of instructions, and what an opcode means once it has matched one"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Callable

from .operands import Operands
from .syntax import TYPE_BITS, Operand

ROUNDINGS = ("rn", "rz", "rm", "rp")


@dataclass
class Row:
    """
    opcode: With the modifiers that it must have. "lo|hi" is a choice.
    types: What each of its type suffixes can be, with commas between the suffixes.
    operands: The types of the result, if any, then "=" and those of the inputs. T, U and V are the
        suffixes, W is twice as wide as T, and * is left to a function. A result "T|pred" is a pair,
        of which the second may be omitted.
    c: The result as an expression, or two of them, or a function that writes the statement.
        {0} is the first input, and Form.fields lists the rest.
    optional: The modifiers that it may have.
    moves: It copies bits of type T without looking at them.
    """
    opcode: str
    types: str
    operands: str
    c: str | tuple[str, str] | Callable[[Form, list[Operand], Operands], str]
    optional: str = ""
    moves: bool = False


@dataclass
class Form:
    row: Row
    types: list[str]
    modifiers: frozenset[str]

    def choice(self, *names: str) -> str:
        """Returns the one of these modifiers that the opcode has, or ""."""
        return next((name for name in names if name in self.modifiers), "")

    def _resolve(self, letters: str) -> list[str]:
        known = dict(zip("TUV", self.types))
        if self.types:
            known["W"] = f"{self.types[0][0]}{2 * TYPE_BITS[self.types[0]]}"
        return [known.get(letter, letter) for letter in letters.replace("|", " ").split()]

    @cached_property
    def results(self) -> list[str]:
        return self._resolve(self.row.operands.rpartition("=")[0])

    @cached_property
    def inputs(self) -> list[str]:
        return self._resolve(self.row.operands.rpartition("=")[2])

    @cached_property
    def fields(self) -> dict[str, str | int]:
        """The type suffixes, T's width, its wide and unsigned forms, and the chosen modifiers"""
        fields: dict[str, str | int] = dict(zip("TUV", self.types))
        if self.types:
            bits = TYPE_BITS[self.types[0]]
            fields.update(bits=bits, W=self._resolve("W")[0], unsigned=f"u{bits}")
        choices = [part.split("|") for part in self.row.opcode.split(".") if "|" in part]
        fields["mode"] = self.choice(*choices[0]) if choices else ""
        fields["saturate"] = int("sat" in self.modifiers)
        return fields

    @property
    def is_shared(self) -> bool:
        return bool(self.choice("shared", "shared::cta"))
