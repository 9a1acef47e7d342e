# SPDX-License-Identifier: MIT
"""The C expressions that read and write operands. hmmgpu_ptx.h defines the names in them."""

import math
import re

from .constants import bits_of, number_of
from .syntax import (TYPE_BITS, Address, Bits, Definition, Function, Group, Label, Not, Operand,
                     Register, Special, Symbol, Variable, round_up)

HALVES = ("f16", "bf16")

SPECIAL_REGISTERS = {
    **{f"%{name}.{axis}": f"__hmmgpu_{call}({index})" for index, axis in enumerate("xyz")
       for name, call in (("tid", "thread_idx"), ("ntid", "block_dim"), ("ctaid", "block_idx"),
                          ("nctaid", "grid_dim"))},
    "%laneid": "__hmmgpu_lane_id()",
    "%warpid": "__hmmgpu_warp_id()",
    "%nwarpid": "64",
    "%smid": "__hmmgpu_sm_id()",
    "%nsmid": "__hmmgpu_sm_count()",
    "%lanemask_eq": "(1U << __hmmgpu_lane_id())",
    "%lanemask_lt": "((1U << __hmmgpu_lane_id()) - 1)",
    "%lanemask_le": "((2U << __hmmgpu_lane_id()) - 1)",
    "%lanemask_ge": "(~0U << __hmmgpu_lane_id())",
    "%lanemask_gt": "(~1U << __hmmgpu_lane_id())",
    **dict.fromkeys(("%clock", "%clock64", "%globaltimer", "%globaltimer_lo"), "__hmmgpu_clock()"),
    **dict.fromkeys(("%clock_hi", "%globaltimer_hi"), "(__hmmgpu_clock() >> 32)"),
    "%dynamic_smem_size": "__hmmgpu_dynamic_shared_size()",
    "%total_smem_size": "__hmmgpu_shared_size()",
}


class Refusal(Exception):
    """Why an instruction cannot be translated. Whoever catches this knows its place."""


def c_type(type_: str) -> str:
    if type_ == "pred":
        return "bool"
    if type_ in ("f32", "f64") or type_[0] == "s" and type_[-2] != "x":
        return type_
    return f"u{TYPE_BITS[type_]}"


def parameter_type(size: int) -> str:
    """Compilers differ on the types of parameters, so only the size counts."""
    return "u32" if size <= 4 else "u64" if size <= 8 else f"struct bytes{round_up(size, 8)}"


def convert(value: str, have: str, want: str) -> str:
    """Keeps the bits, and extends or truncates them as an integer of the type that they have."""
    if have == want:
        return value
    if have[0] == "f":
        return convert(f"bits_{have}({value})", "u" + have[1:], want)
    if want[0] == "f":
        return f"as_{want}({value})"
    return f"({want}){value}"


class Names:
    """A distinct C identifier for everything that PTX declares"""

    def __init__(self) -> None:
        self.given: dict[Definition | Register | Label, str] = {}

    def __getitem__(self, item: Definition | Register | Label) -> str:
        name = self.given.get(item)
        if name is None:
            name = "p_" + re.sub(r"\W", "", item.name, flags=re.ASCII)[:40] + f"_{len(self.given)}"
            # A report of a fault has this name, and can demangle it.
            if isinstance(item, Function) and re.fullmatch(r"_Z\w+", item.name, re.ASCII):
                name = item.name
            self.given[item] = name
        return name


class Operands:
    """Within one function"""

    def __init__(self, function: Function, names: Names) -> None:
        self.function = function
        self.names = names

    def read(self, operand: Operand, type_: str) -> str:
        want = c_type(type_)
        if isinstance(operand, Register):
            return convert(self.names[operand], c_type(operand.type), want)
        if isinstance(operand, (int, float, Bits)):
            return self._constant(operand, type_)
        if isinstance(operand, Symbol):
            return convert(self.value(operand), "u64", want)
        if isinstance(operand, Not):
            return f"!{self.read(operand.operand, 'pred')}"
        if isinstance(operand, Special):
            if operand.name not in SPECIAL_REGISTERS:
                raise Refusal(f"the PTX name '{operand.name}' is not declared or not supported")
            return convert(SPECIAL_REGISTERS[operand.name], "u128", want)
        raise Refusal("an operand is of the wrong kind")

    @staticmethod
    def _constant(value: int | float | Bits, type_: str) -> str:
        bits = bits_of(value, type_)
        text = f"{bits:#x}UL"
        if type_ in ("f32", "f64") and math.isfinite(number := number_of(bits, TYPE_BITS[type_])):
            return f"({type_}){number.hex()}"
        if bits >> 64:
            text = f"((u128){bits >> 64:#x}UL << 64 | {bits % 2 ** 64:#x}UL)"
        return f"as_{type_}({text})" if type_ in ("f32", "f64") else f"({c_type(type_)}){text}"

    def write(self, operand: Operand, type_: str, value: str) -> str:
        if isinstance(operand, Special) and operand.name == "_":
            return f"(void)({value});"
        if isinstance(operand, Special):
            raise Refusal(f"the PTX register '{operand.name}' is not declared")
        if not isinstance(operand, Register):
            raise Refusal("the destination is not a register")
        have = c_type(type_)
        value = convert(f"({have})({value})", have, c_type(operand.type))
        return f"{self.names[operand]} = {value};"

    def carrier(self, operand: Operand, type_: str) -> str:
        """Where bits are only moved, the register's own type saves converting them."""
        if isinstance(operand, Register) and TYPE_BITS[operand.type] == TYPE_BITS[type_]:
            return operand.type
        return type_

    def value(self, symbol: Symbol) -> str:
        """A shared address is an offset in the block's memory. All others are generic."""
        target = symbol.target
        if isinstance(target, Variable) and target.space == "shared":
            return f"({self._shared_offset(target)} + {symbol.offset}L)"
        return f"(u64)({self._pointer(target)} + {symbol.offset}L)"

    def _shared_offset(self, variable: Variable) -> str:
        if not variable.is_dynamic:
            return f"{variable.offset}UL"
        if self.function.is_kernel:
            return f"{round_up(self.function.shared_size, 16)}UL"
        return "(u64)(__hmmgpu_dynamic_shared() - PTX_SHARED)"

    def _pointer(self, target: Definition) -> str:
        if isinstance(target, Variable):
            if target.space == "shared":
                return f"PTX_SHARED + {self._shared_offset(target)}"
            if target.managed:
                return self.names[target]
            if self.function.is_kernel and target in self.function.parameters:
                return f"(char *)args + {target.offset}"
        return f"(char *)&{self.names[target]}"

    def address(self, operand: Operand, shared: bool) -> str:
        if not isinstance(operand, Address):
            raise Refusal("an address must be in brackets")
        base, offset = operand
        if isinstance(base, Symbol):
            return f"{self._pointer(base.target)} + {base.offset + offset}L"
        if not shared:
            return f"(char *){self.read(base, 'u64')} + {offset}L"
        narrow = isinstance(base, Register) and TYPE_BITS[base.type] == 32
        return f"ptx_shared({self.read(base, 's32' if narrow else 's64')}) + {offset}L"

    def label(self, operand: Operand) -> str:
        if not isinstance(operand, Label):
            raise Refusal("the target of a branch is not a label")
        return self.names[operand]


def as_bits(operand: Operand, type_: str) -> Operand:
    """A constant means what its instruction's type says, whichever type carries it."""
    if isinstance(operand, (int, float, Bits)) and TYPE_BITS[type_] in (32, 64):
        return Bits(value=bits_of(operand, type_), width=TYPE_BITS[type_])
    return operand


def elements(operand: Operand) -> list[Operand]:
    return operand.items if isinstance(operand, Group) else [operand]
