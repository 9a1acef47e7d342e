# SPDX-License-Identifier: MIT
"""The passes, in order"""

from .emit import emit
from .externals import check_externals
from .layout import lay_out
from .link import link
from .order import order_blocks
from .prune import prune
from .retype import retype_registers
from .syntax import Module

# What the C relies on: PTX has no types in memory, no undefined overflow, and says itself where to
# fuse a multiplication. A null pointer must fault as any other, and the blocks must stay in order,
# neither copied nor merged. Scheduling would only take registers: the GPU has no pipeline.
C_FLAGS = ("-std=gnu11", "-w", "-fno-strict-aliasing", "-fwrapv", "-ffp-contract=off",
           "-fno-math-errno", "-fno-trapping-math", "-fno-delete-null-pointer-checks",
           "-fno-isolate-erroneous-paths-dereference", "-fno-reorder-blocks",
           "-fno-thread-jumps", "-fno-crossjumping", "-fno-tree-tail-merge", "-fno-schedule-insns",
           "-fno-schedule-insns2")


def translate(modules: list[Module]) -> tuple[Module, str]:
    """Returns the whole program, and its C."""
    program = link(modules)
    prune(program)
    check_externals(program)
    lay_out(program)
    for function in program.functions():
        if function.body is not None:
            order_blocks(function)
            retype_registers(function)
    return program, emit(program)
