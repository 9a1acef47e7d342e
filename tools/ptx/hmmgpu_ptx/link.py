# SPDX-License-Identifier: MIT
"""Joins modules into one, in which each name has one definition"""

from .errors import PtxError, demangle
from .syntax import Definition, Function, Module, Variable, references

_STRENGTH = {"visible": 3, "common": 2, "weak": 1}


def _is_defined(definition: Definition) -> bool:
    if isinstance(definition, Function):
        return definition.body is not None or bool(definition.alias)
    return definition.linkage != "extern" or definition.is_dynamic


def _strength(definition: Definition) -> int:
    return _STRENGTH.get(definition.linkage, 0) if _is_defined(definition) else 0


def _is_private(definition: Definition) -> bool:
    return _is_defined(definition) and not _strength(definition)


def _own_definitions(module: Module) -> dict[Definition, Definition]:
    """What stands for another definition of the same module"""
    by_name = {item.name: item for item in module.definitions}
    # clang adds a suffix to a static variable that the host names, but not to all its uses.
    statics = {item.name.partition("__static__")[0]: item
               for item in module.variables() if "__static__" in item.name}
    found: dict[Definition, Definition] = {}
    for item in module.definitions:
        if isinstance(item, Function) and item.alias:
            found[item] = by_name[item.alias]
        elif isinstance(item, Variable) and item.linkage == "extern" and item.name in statics:
            found[item] = statics[item.name]
    return found


def link(modules: list[Module]) -> Module:
    public: dict[str, Definition] = {}
    private: list[Definition] = []
    own: dict[Definition, Definition] = {}

    for module in modules:
        own.update(_own_definitions(module))
        for new in module.definitions:
            if _is_private(new):
                private.append(new)
                continue
            old = public.setdefault(new.name, new)
            if old is not new and _strength(old) == _strength(new) == _STRENGTH["visible"]:
                raise PtxError(new.place,
                               f"'{demangle(new.name)}' is also defined in {old.place.file}")
            if _strength(new) > _strength(old):
                public[new.name] = new

    definitions = [item for item in (*public.values(), *private) if item not in own]
    for definition in definitions:
        for symbol in references(definition):
            target = own.get(symbol.target, symbol.target)
            if not _is_private(target):
                target = public[target.name]
            symbol.target = own.get(target, target)

    taken = set(public)
    for number, definition in enumerate(private):
        if definition.name in taken:
            definition.name += f".{number}"
        taken.add(definition.name)
    return Module(definitions)
