# SPDX-License-Identifier: MIT
"""
Puts each block after all that lead to it, and each loop's blocks together.

Of the lanes that have parted, the GPU runs those at the lowest address first. In this order, they
meet again at the first block that they have in common.
"""

from dataclasses import dataclass, field

from .syntax import Function, Instruction, Label

_ENDS = ("bra", "brx", "ret", "exit", "trap")


@dataclass(eq=False)
class _Block:
    label: Label
    number: int
    instructions: list[Instruction] = field(default_factory=list)
    successors: list["_Block"] = field(default_factory=list)


def _split(function: Function) -> list[_Block]:
    """Every block that comes out ends with an unconditional jump or return."""
    blocks = [_Block(Label("entry"), 0)]

    def start(label: Label) -> None:
        last = blocks[-1].instructions[-1:]
        if not last or last[0].guard or last[0].opcode.partition(".")[0] not in _ENDS:
            place = last[0].place if last else function.place
            blocks[-1].instructions.append(Instruction("bra", [label], None, place, []))
        blocks.append(_Block(label, len(blocks)))

    for item in function.body or ():
        if isinstance(item, Label):
            start(item)
            continue
        blocks[-1].instructions.append(item)
        if item.opcode.partition(".")[0] in _ENDS:
            start(Label("next"))
    blocks[-1].instructions.append(Instruction("ret", [], None, function.place, []))

    by_label = {block.label: block for block in blocks}
    for block in blocks:
        for instruction in block.instructions[-2:]:
            for operand in instruction.operands:
                if isinstance(operand, Label):
                    block.successors += (by_label[label] for label in operand.targets or [operand]
                                         if label in by_label)
    return blocks


def _components(entry: _Block, inside: set[_Block]) -> list[list[_Block]]:
    """Tarjan's strongly connected components in topological order, ignoring jumps to the entry"""
    def successors(block: _Block) -> list[_Block]:
        # The one that is visited last comes first, which keeps the order of the source.
        return sorted((other for other in block.successors if other in inside
                       and other is not entry), key=lambda other: other.number)

    index = {entry: 0}
    low = {entry: 0}
    stack = [entry]
    path = [(entry, successors(entry), 0)]
    found = []
    while path:
        block, pending, start = path[-1]
        if pending:
            other = pending.pop()
            if other not in index:
                index[other] = low[other] = len(index)
                path.append((other, successors(other), len(stack)))
                stack.append(other)
            elif other in low:
                low[block] = min(low[block], index[other])
            continue
        path.pop()
        if low[block] < index[block]:
            low[path[-1][0]] = min(low[path[-1][0]], low[block])
            continue
        found.append(stack[start:])
        for member in stack[start:]:
            del low[member]
        del stack[start:]
    return found[::-1]


def order_blocks(function: Function) -> None:
    blocks = _split(function)
    body: list[Instruction | Label] = []
    pending = [blocks]
    while pending:
        region = pending.pop()
        if len(region) == 1:
            body += (region[0].label, *region[0].instructions)
        else:
            pending += reversed(_components(region[0], set(region)))
    function.body = body
