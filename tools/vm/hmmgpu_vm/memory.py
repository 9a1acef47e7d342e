# SPDX-License-Identifier: MIT
"""Guest RAM, which QEMU and the simulator both map."""

import os
from typing import Iterator

_GIB = 1 << 30
_ALIGNMENT = 2 << 20
# QEMU's q35 machine keeps RAM in one piece below this size, and else moves all but 2 GiB high.
_SPLIT_FROM = 0xB0000000


class Memory:
    def __init__(self, size: int, nodes: int) -> None:
        share = size // nodes // _ALIGNMENT * _ALIGNMENT
        self.size = size
        self.node_sizes = [size - share * (nodes - 1)] + [share] * (nodes - 1)
        self.fds = [os.memfd_create(f"hmmgpu-vm-node{node}") for node in range(nodes)]
        for fd, node_size in zip(self.fds, self.node_sizes):
            os.ftruncate(fd, node_size)

    def regions(self) -> Iterator[tuple[int, int, int, int]]:
        """Yields the file, guest address, size and file offset of each contiguous piece."""
        low = 2 * _GIB if self.size >= _SPLIT_FROM else self.size
        start = 0
        for fd, size in zip(self.fds, self.node_sizes):
            below = max(0, min(size, low - start))
            if below:
                yield fd, start, below, 0
            if below < size:
                yield fd, 4 * _GIB + start + below - low, size - below, below
            start += size
