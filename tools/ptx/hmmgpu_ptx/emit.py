# SPDX-License-Identifier: MIT
"""Writes a module as a C file"""

import os
import re
from typing import Iterator

from .externals import LIBDEVICE_PREFIX, RUNTIME
from .operands import Names, Operands, c_type, parameter_type
from .statement import statement
from .syntax import Function, Label, Module, Register, Variable, round_up, size_of


def _string(data: bytes) -> str:
    return '"' + re.sub(rb'[^\w ./+-]', lambda match: b"\\%03o" % match[0][0], data).decode() + '"'


def _symbol(name: str) -> str:
    """An assembler cannot take the % with which a name of PTX may start."""
    return f'__asm__("{name.replace("%", "$")}")'


def _structures(module: Module) -> Iterator[str]:
    sizes = {round_up(size_of(item), 8) for function in module.functions()
             for item in (*function.results, *function.parameters, *function.locals)
             if not isinstance(item, Variable) or item.space == "param"}
    for size in sorted(sizes - {0, 8}):
        alignment = min(size & -size, 16)
        yield f"struct bytes{size} {{ _Alignas({alignment}) u64 words[{size // 8}]; }};"


def _head(function: Function, names: Names) -> str:
    if function.is_kernel:
        return f"void {names[function]}(const void *args)"
    result = parameter_type(size_of(function.results[0])) if function.results else "void"
    parameters = ", ".join(f"{parameter_type(size_of(item))} {names[item]}"
                           f"{'_in' if isinstance(item, Register) else ''}"
                           for item in function.parameters)
    return f"{result} {names[function]}({parameters or 'void'})"


def _prototype(function: Function, names: Names) -> str:
    name = function.name
    if function.is_kernel:
        return f"{_head(function, names)} {_symbol(name)};"
    if function.body is not None:
        # The suffix keeps a function from taking the place of the C library's of that name.
        symbol = _symbol(name if name.startswith("_Z") else name + ".ptx")
        return f"static {_head(function, names)} {symbol};"
    if name.startswith(LIBDEVICE_PREFIX):
        names.given[function] = name
        return f"{_head(function, names)};"
    return f"{_head(function, names)} {_symbol(RUNTIME[name])};"


def _pieces(variable: Variable, names: Names) -> Iterator[tuple[str, str]]:
    """The members of a structure that has the variable's layout, and their values"""
    at = 0
    for offset, symbol in (*sorted(variable.pointers.items()), (variable.size, None)):
        if offset > at:
            yield f"u8 at{at}[{offset - at}];", _string(variable.initial[at:offset].rstrip(b"\0"))
        if symbol:
            yield f"char *at{offset};", f"(char *)&{names[symbol.target]} + {symbol.offset}"
        at = offset + 8


def _variables(module: Module, names: Names) -> Iterator[str]:
    definitions = []
    for variable in module.variables():
        name, symbol = names[variable], _symbol(variable.name)
        if variable.managed:
            yield f"char *{name} {symbol};"
        elif variable.space in ("global", "const"):
            pieces = list(_pieces(variable, names))
            members = " ".join(member for member, _ in pieces)
            yield f"extern struct __attribute__((packed)) {name} {{ {members} }} {name} {symbol};"
            initial = f" = {{ {', '.join(value for _, value in pieces)} }}"
            definitions.append(f"_Alignas({variable.alignment}) struct {name} {name}"
                               f"{initial if variable.pointers or any(variable.initial) else ''};")
    yield from definitions


def _declarations(function: Function, c: Operands) -> Iterator[str]:
    passed = [item for item in function.parameters if isinstance(item, Register)]
    yield "bool carry;"
    for item in (*function.registers, *passed, *function.results, *function.locals):
        if isinstance(item, Register):
            yield f"{c_type(item.type)} {c.names[item]};"
        elif item.space == "param":
            yield f"{parameter_type(item.size)} {c.names[item]};"
        else:
            yield f"_Alignas({item.alignment}) char {c.names[item]}[{item.size}];"
    for item in passed:
        yield c.write(item, parameter_type(size_of(item)), c.names[item] + "_in")


def _function(function: Function, names: Names) -> str:
    """Each line of C is one line of the user's, for the debugging information."""
    c = Operands(function, names)
    place = function.place
    text = [f"#line {place.line} {_string(os.fsencode(place.file))}\n",
            "__hmmgpu_entry" if function.is_kernel else "static", _head(function, names), "{",
            *_declarations(function, c)]
    for item in function.body or ():
        if isinstance(item, Label):
            text.append(names[item] + ":;")
            continue
        if item.place != place:
            file = _string(os.fsencode(item.place.file)) if item.place.file != place.file else ""
            place = item.place
            text.append(f"\n#line {place.line} {file}\n")
        text.append(statement(item, c))
    return " ".join(text) + " }"


def _kernel_info(kernel: Function, names: Names) -> Iterator[str]:
    name = names[kernel]
    places = [(item.offset, item.size) for item in kernel.parameters if isinstance(item, Variable)]
    listed = ", ".join(f"{{ {offset}, {size} }}" for offset, size in places)
    yield f"static const struct hmmgpu_parameter {name}_parameters[] = {{ {listed} }};"
    yield (f"HMMGPU_KERNEL_INFO({name}, .parameters = {name}_parameters, "
           f".parameter_count = {len(places)}, .args_size = {sum(places[-1]) if places else 0}, "
           f".shared_size = {kernel.shared_size}, .stack_size = {round_up(kernel.stack_size, 16)}, "
           f".max_threads = {min(kernel.max_threads, 1024)});")


def emit(module: Module) -> str:
    names = Names()
    lines = ["/* Translated from PTX */", "#include <hmmgpu_ptx.h>"]
    if any(function.name.startswith(LIBDEVICE_PREFIX) for function in module.functions()):
        lines.append("#include <hmmgpu_libdevice.h>")
    lines += _structures(module)
    lines += (_prototype(function, names) for function in module.functions())
    lines += _variables(module, names)
    for kernel in module.kernels():
        lines += _kernel_info(kernel, names)
    lines += (_function(function, names) for function in module.functions()
              if function.body is not None)
    return "\n".join(lines) + "\n"
