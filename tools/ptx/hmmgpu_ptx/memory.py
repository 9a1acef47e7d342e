# SPDX-License-Identifier: MIT
"""Loads, stores and atomics"""

from .form import Form
from .operands import HALVES, Operands, Refusal, as_bits, c_type, convert, elements
from .syntax import TYPE_BITS, Operand

# CUB polls with ld.cg, so what bypasses a cache must not be kept in a register either.
_VOLATILE = ("volatile", "relaxed", "acquire", "release", "cg", "cv", "wt", "mmio")


def _ordered(form: Form, statement: str) -> str:
    before = "PTX_RELEASE(); " if form.choice("release", "acq_rel") else ""
    after = " PTX_ACQUIRE();" if form.choice("acquire", "acq_rel") else ""
    return before + statement + after


def _vector(form: Form, operand: Operand) -> list[Operand]:
    items = elements(operand)
    if len(items) != int(form.choice("v2", "v4", "v8")[1:] or 1):
        raise Refusal("a vector has the wrong number of elements")
    return items


def _whole(form: Form, items: list[Operand]) -> int:
    """CUB relies on a volatile vector's being one access. Returns that access's bits, or 0."""
    bits = TYPE_BITS[form.types[0]] * len(items)
    return bits if form.choice(*_VOLATILE) and bits <= 128 and (items[1:] or bits == 128) else 0


def _element(form: Form, type_: str, address: str, index: int) -> str:
    qualifier = "volatile " if form.choice(*_VOLATILE) else ""
    return f"(({qualifier}{c_type(type_)} *)({address}))[{index}]"


def unpack(items: list[Operand], type_: str, value: str, c: Operands) -> str:
    bits = TYPE_BITS[type_]
    integer = type_ if type_[0] == "s" else f"u{bits}"
    return " ".join(c.write(item, integer, f"{value} >> {index * bits}")
                    for index, item in enumerate(items))


def pack(items: list[Operand], type_: str, c: Operands) -> str:
    bits = TYPE_BITS[type_]
    return " | ".join(f"(u{bits * len(items)})"
                      f"{convert(c.read(item, type_), c_type(type_), f'u{bits}')} << {index * bits}"
                      for index, item in enumerate(items))


def load(form: Form, operands: list[Operand], c: Operands) -> str:
    items = _vector(form, operands[0])
    address = c.address(operands[1], form.is_shared)
    if bits := _whole(form, items):
        return _ordered(form, f"{{ u{bits} whole = PTX_LOAD({bits}, {address}); "
                        f"{unpack(items, form.types[0], 'whole', c)} }}")
    # A destination can be the register that holds the address.
    prefix, address = (f"char *at = {address}; ", "at") if items[1:] else ("", address)
    types = [c.carrier(item, form.types[0]) for item in items]
    text = " ".join(c.write(item, type_, _element(form, type_, address, index))
                    for index, (item, type_) in enumerate(zip(items, types)))
    return _ordered(form, f"{{ {prefix}{text} }}" if prefix else text)


def store(form: Form, operands: list[Operand], c: Operands) -> str:
    items = _vector(form, operands[1])
    address = c.address(operands[0], form.is_shared)
    if bits := _whole(form, items):
        return _ordered(form, f"PTX_STORE({bits}, {address}, {pack(items, form.types[0], c)});")
    types = [c.carrier(item, form.types[0]) for item in items]
    return _ordered(form, " ".join(f"{_element(form, type_, address, index)} = "
                                   f"{c.read(item, type_)};"
                                   for index, (item, type_) in enumerate(zip(items, types))))


def move(form: Form, operands: list[Operand], c: Operands) -> str:
    type_ = form.types[0]
    targets, sources = elements(operands[0]), elements(operands[1])
    if len(targets) == len(sources):
        sources = [as_bits(source, type_) for source in sources]
        type_ = c.carrier(targets[0], type_)
        if len(targets) == 1:
            return c.write(targets[0], type_, c.read(sources[0], type_))
        values = ", ".join(c.read(item, type_) for item in sources)
        writes = " ".join(c.write(item, type_, f"values[{index}]")
                          for index, item in enumerate(targets))
        return f"{{ {c_type(type_)} values[] = {{ {values} }}; {writes} }}"
    bits = TYPE_BITS[type_]
    part = f"b{bits // max(len(targets), len(sources))}"
    if part not in TYPE_BITS or len(targets) > 1 < len(sources):
        raise Refusal("a vector has the wrong number of elements")
    if len(targets) == 1:
        return c.write(targets[0], f"b{bits}", pack(sources, part, c))
    return f"{{ u{bits} whole = {c.read(sources[0], f'b{bits}')}; " \
        f"{unpack(targets, part, 'whole', c)} }}"


def atomic(form: Form, operands: list[Operand], c: Operands) -> str:
    type_, operation = form.types[0], form.fields["mode"] or form.choice("add", "cas")
    address, *values = operands[len(form.results):]
    arguments = ", ".join((f"({c_type(type_)} *)({c.address(address, form.is_shared)})",
                           *(c.read(value, type_) for value in values)))
    special = operation in ("min", "max") or type_[0] == "f" or type_.startswith(HALVES)
    call = f"ptx_atom_{operation}{'_' + type_ if special else ''}({arguments})"
    return _ordered(form, c.write(operands[0], type_, call) if form.results else f"{call};")
