# SPDX-License-Identifier: MIT
"""Keeps only what a kernel can reach or the host can name"""

from typing import Iterable

from .syntax import Definition, Function, Module, Variable, references


class Graph:
    """Which definitions each one refers to"""

    def __init__(self, module: Module) -> None:
        known = set(module.definitions)
        self.edges = {item: {symbol.target for symbol in references(item)} & known
                      for item in module.definitions}

    def reach(self, roots: Iterable[Definition]) -> set[Definition]:
        found = set(roots)
        pending = list(found)
        while pending:
            new = self.edges[pending.pop()] - found
            found |= new
            pending += new
        return found


def _host_can_name(variable: Variable) -> bool:
    # The tables that C++ makes for classes would keep every virtual function. clang's own list
    # has the addresses of managed variables too, which are not constants here.
    return variable.space in ("global", "const") and variable.linkage != "extern" and \
        not variable.name.startswith(("_ZTV", "_ZTT", "_ZTC", "__clang_gpu_used_external"))


def prune(module: Module) -> None:
    roots: list[Function | Variable] = [*module.kernels(),
                                        *filter(_host_can_name, module.variables())]
    kept = Graph(module).reach(roots)
    module.definitions = [item for item in module.definitions if item in kept]
