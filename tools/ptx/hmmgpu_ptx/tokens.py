# SPDX-License-Identifier: MIT
"""PTX as a stream of tokens, and the constant expressions in it"""

import operator
import re
from typing import Callable

from .errors import Place, PtxError
from .syntax import Bits

_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*")|//.*|/\*[\s\S]*?\*/')
# An opcode keeps its modifiers, and a register its component, but each directive is a token.
_TOKEN = re.compile(r'''[A-Za-z_%$][\w$]*(?:\.\w+(?:::\w+)*)*
                        | \.[A-Za-z_]\w*(?:::\w+)*
                        | 0[xXfFdDbB]\w+ | (?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?U?
                        | "(?:[^"\\]|\\.)*" | << | >> | \S''', re.VERBOSE)

_BINARY: dict[str, tuple[int, Callable[[int, int], int]]] = {
    "*": (6, operator.mul), "/": (6, lambda a, b: abs(a) // abs(b) * (-1 if a * b < 0 else 1)),
    "+": (5, operator.add), "-": (5, operator.sub),
    "<<": (4, lambda a, b: a << (b & 63)), ">>": (4, lambda a, b: a >> (b & 63)),
    "&": (3, operator.and_), "^": (2, operator.xor), "|": (1, operator.or_),
}


def is_name(token: str) -> bool:
    return token[:1].isalpha() or token[:1] in ("_", "%", "$")


class Tokens:
    def __init__(self, text: str, file: str) -> None:
        self.file = file
        self.items: list[str] = []
        self.lines: list[int] = []
        self.at = 0
        text = _COMMENT.sub(lambda match: match[1] or " " + "\n" * match[0].count("\n"), text)
        for number, line in enumerate(text.split("\n"), 1):
            found = _TOKEN.findall(line)
            self.items += found
            self.lines += [number] * len(found)
        self.items += ["", ""]
        self.lines += [text.count("\n") + 1] * 2

    def place(self) -> Place:
        return Place(self.file, self.lines[max(self.at - 1, 0)])

    def error(self, message: str) -> PtxError:
        return PtxError(self.place(), message)

    def peek(self, ahead: int = 0) -> str:
        return self.items[self.at + ahead]

    def take(self) -> str:
        token = self.items[self.at]
        if not token:
            raise self.error("the PTX ends too soon")
        self.at += 1
        return token

    def accept(self, token: str) -> bool:
        if self.items[self.at] != token:
            return False
        self.at += 1
        return True

    def expect(self, token: str) -> None:
        found = self.take()
        if found != token:
            raise self.error(f"expected '{token}' in the PTX, but found '{found}'")

    def name(self) -> str:
        token = self.take()
        if not is_name(token):
            raise self.error(f"expected a name in the PTX, but found '{token}'")
        return token

    def skip_line(self) -> None:
        line = self.lines[self.at - 1]
        while self.peek() and self.lines[self.at] == line:
            self.at += 1

    def skip_past(self, token: str) -> None:
        while self.take() != token:
            pass

    def integer(self) -> int:
        value = self.constant()
        if not isinstance(value, int):
            raise self.error("expected an integer in the PTX")
        return value

    def constant(self, precedence: int = 0) -> int | float | Bits:
        value = self._factor()
        while self.peek() in _BINARY and _BINARY[self.peek()][0] > precedence:
            level, apply = _BINARY[self.take()]
            right = self.constant(level)
            if not isinstance(value, int) or not isinstance(right, int):
                raise self.error("arithmetic on floating-point constants is not supported")
            try:
                value = apply(value, right)
            except ZeroDivisionError:
                raise self.error("a constant is divided by zero") from None
        return value

    def _factor(self) -> int | float | Bits:
        token = self.take()
        if token == "(":
            value = self.constant()
            self.expect(")")
            return value
        if token not in ("-", "+", "~", "!"):
            return self._literal(token)
        value = self._factor()
        if token == "+":
            return value
        if token == "-":
            if isinstance(value, Bits):
                return Bits(value.value ^ 1 << value.width - 1, value.width)
            return -value
        if not isinstance(value, int):
            raise self.error(f"'{token}' needs an integer")
        return ~value if token == "~" else int(not value)

    def _literal(self, token: str) -> int | float | Bits:
        prefix = token[:2].lower()
        digits = token.removesuffix("U")
        try:
            if token == "WARP_SZ":
                return 32
            if prefix in ("0f", "0d"):
                return Bits(int(token[2:], 16), 32 if prefix == "0f" else 64)
            if prefix in ("0x", "0b"):
                return int(digits, 0)
            if digits.isdigit():
                return int(digits, 8 if digits[0] == "0" else 10)
            if not is_name(token):
                return float(token)
        except ValueError:
            pass
        raise self.error(f"expected a constant in the PTX, but found '{token}'")
