# SPDX-License-Identifier: MIT
"""Parses the body of a function, and resolves its names through its nested scopes"""

import re
from dataclasses import dataclass, field
from typing import Iterator, Protocol

from .errors import Place, PtxError
from .syntax import (Address, Definition, Function, Group, Instruction, Label, Not, Operand,
                     Register, Special, Symbol, Variable)
from .tokens import Tokens, is_name

_NUMBERED = re.compile(r"(.*?)(0|[1-9]\d*)$")
_COMPONENTS = {name: index % 4 for index, name in enumerate("xyzwrgba")}


class ModuleParser(Protocol):
    """What a body needs of the module around it"""
    tokens: Tokens
    files: dict[int, str]
    names: dict[str, Definition]
    hidden: list[Definition]  # the module's variables that only one function can name

    def attributes(self) -> tuple[str, int, int, bool]: ...

    def variables(self, space: str, linkage: str = "") -> Iterator[Variable]: ...


@dataclass
class _Scope:
    names: dict[str, Register | Variable | Group | Label] = field(default_factory=dict)
    # Of a range such as %r<100>, only the registers that are used get made.
    ranges: dict[str, tuple[str, int, int]] = field(default_factory=dict)


class BodyParser:
    def __init__(self, module: ModuleParser, function: Function) -> None:
        self.module = module
        self.tokens = module.tokens
        self.function = function
        self.body: list[Instruction | Label] = []
        self.scopes = [_Scope({item.name: item
                               for item in (*function.results, *function.parameters)})]
        self.source: Place | None = None
        self.symbols: list[Symbol] = []
        self.in_call = False  # where parentheses hold a list, and not a constant

    def parse(self) -> None:
        self.function.body = self.body
        try:
            self._block()
        except PtxError as error:
            # A mistake in inline PTX is the user's, so it is reported at their line.
            if self.source is None:
                raise
            raise PtxError(self.source, error.message) from None

    def _block(self) -> None:
        tokens = self.tokens
        self.scopes.append(_Scope(dict(self._labels())))
        while (token := tokens.take()) != "}":
            if token == "{":
                self._block()
            elif token[0] == ".":
                self._directive(token)
            elif tokens.accept(":"):
                self._label(token)
            elif token != ";":
                self._instruction(token)
        self.scopes.pop()

    def _labels(self) -> Iterator[tuple[str, Label]]:
        """Looks ahead for the labels of this block, since a branch can go forwards."""
        items = self.tokens.items
        depth = 0
        for at in range(self.tokens.at, len(items)):
            token = items[at]
            if token == "{":
                depth += 1
            elif token == "}":
                depth -= 1
                if depth < 0:
                    return
            elif token == ":" and not depth:
                yield items[at - 1], Label(items[at - 1])

    def _label(self, name: str) -> None:
        tokens = self.tokens
        label = self.scopes[-1].names.get(name)
        if not isinstance(label, Label):
            raise tokens.error(f"'{name}' cannot be a label")
        if tokens.accept(".callprototype") or tokens.accept(".calltargets"):
            tokens.skip_past(";")  # A call's own arguments tell its type.
        elif tokens.accept(".branchtargets"):
            for target in self._operands(";"):
                if not isinstance(target, Label):
                    raise tokens.error("a branch target is not a label")
                label.targets.append(target)
        else:
            self.body.append(label)

    def _directive(self, directive: str) -> None:
        tokens = self.tokens
        if directive == ".loc":
            file, line = tokens.integer(), tokens.integer()
            if line and file in self.module.files:
                if self.source is None:
                    self.function.place = Place(self.module.files[file], line)
                self.source = Place(self.module.files[file], line)
            tokens.skip_line()
        elif directive == ".reg":
            self._registers()
        elif directive in (".local", ".param", ".shared", ".global", ".const"):
            for variable in self.module.variables(directive[1:]):
                self.scopes[-1].names[variable.name] = variable
                if variable.space in ("local", "param"):
                    self.function.locals.append(variable)
                else:
                    self.module.hidden.append(variable)
        elif directive == ".pragma":
            tokens.skip_past(";")
        elif directive == ".file":
            tokens.skip_line()
        else:
            raise tokens.error(f"the PTX directive '{directive}' is not supported")

    def _registers(self) -> None:
        tokens = self.tokens
        scope = self.scopes[-1]
        type_, length, _, _ = self.module.attributes()
        while True:
            name = tokens.name()
            if tokens.accept("<"):
                scope.ranges[name] = type_, length, tokens.integer()
                tokens.expect(">")
            else:
                scope.names[name] = self._new_register(name, type_, length)
            if not tokens.accept(","):
                break
        tokens.expect(";")

    def _new_register(self, name: str, type_: str, length: int) -> Register | Group:
        made = [Register(name, type_) for _ in range(length)]
        self.function.registers += made
        return made[0] if length == 1 else Group("{", list(made))

    def _instruction(self, token: str) -> None:
        guard = None
        self.symbols = []
        if token == "@":
            guard = self._operand()
            token = self.tokens.take()
        if not is_name(token):
            raise self.tokens.error(f"expected a PTX instruction, but found '{token}'")
        while self.tokens.peek().startswith(".") and self.tokens.peek()[1:2].isalpha():
            token += self.tokens.take()
        self.in_call = token.partition(".")[0] == "call"
        place = self.source or self.tokens.place()
        self.body.append(Instruction(token, self._operands(";"), guard, place, self.symbols))

    def _operands(self, end: str) -> list[Operand]:
        tokens = self.tokens
        found: list[Operand] = []
        while not tokens.accept(end):
            if found:
                tokens.expect(",")
            operand = self._operand()
            found.append(Group("|", [operand, self._operand()]) if tokens.accept("|") else operand)
        return found

    def _operand(self) -> Operand:
        tokens = self.tokens
        token = tokens.peek()
        if is_name(token) and token != "WARP_SZ":
            operand = self._resolve(tokens.take())
            if isinstance(operand, Symbol) and tokens.peek() in ("+", "-"):
                operand.offset = tokens.integer()
            return operand
        if token == "[":
            tokens.take()
            base = self._operand()
            offset = tokens.integer() if tokens.peek() in ("+", "-") else 0
            # Only textures have more here, and their instructions are refused by name.
            tokens.skip_past("]")
            return Address(base, offset)
        if token == "{" or token == "(" and self.in_call:
            return Group(tokens.take(), self._operands("}" if token == "{" else ")"))
        if token == "!" and is_name(tokens.peek(1)):
            tokens.take()
            return Not(self._operand())
        return tokens.constant()

    def _find(self, name: str) -> Register | Group | Label | Definition | None:
        for scope in reversed(self.scopes):
            if name in scope.names:
                return scope.names[name]
            if scope.ranges and (match := _NUMBERED.match(name)) and match[1] in scope.ranges:
                type_, length, count = scope.ranges[match[1]]
                if int(match[2]) < count:
                    return scope.names.setdefault(name, self._new_register(name, type_, length))
        return self.module.names.get(name)

    def _resolve(self, name: str) -> Operand:
        found = self._find(name)
        if isinstance(found, (Variable, Function)):
            self.symbols.append(Symbol(found))
            return self.symbols[-1]
        if found is not None:
            return found
        base, _, component = name.partition(".")
        vector = self._find(base)
        if isinstance(vector, Group) and _COMPONENTS.get(component, 9) < len(vector.items):
            return vector.items[_COMPONENTS[component]]
        # Whatever else is unknown is refused later, and only if a kernel can reach it.
        return Special(name)
