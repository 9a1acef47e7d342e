# SPDX-License-Identifier: MIT
"""Why PTX is refused, and where"""

import subprocess
from typing import NamedTuple


class Place(NamedTuple):
    """A line of the user's source where the PTX names one, and otherwise of the PTX"""
    file: str
    line: int


class PtxError(Exception):
    def __init__(self, place: Place, message: str) -> None:
        super().__init__(f"{place.file}:{place.line}: error: {message}")
        self.message = message


def demangle(name: str) -> str:
    return subprocess.run(["c++filt", "--", name], stdout=subprocess.PIPE, text=True).stdout.strip()
