# SPDX-License-Identifier: MIT
"""Finds a source's own headers, without the cost of running the preprocessor"""

import os
import re
from pathlib import Path
from typing import Iterator

from .options import Options

_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n\0]+)', re.M)


def user_files(options: Options, source: str) -> Iterator[tuple[str, bytes]]:
    """Yields the name and the text of the source, and of all that it may include through -I."""
    flags = options.host_flags
    directories = [after for flag, after in zip(flags, flags[1:]) if flag in ("-I", "-iquote")]
    pending, seen = [source], set()
    while pending:
        path = pending.pop()
        if not os.path.isfile(path) or not os.access(path, os.R_OK) or \
                os.path.realpath(path) in seen:
            continue
        seen.add(os.path.realpath(path))
        text = Path(path).read_bytes()
        yield path, text
        for name in _INCLUDE.findall(text):
            pending += (os.path.join(directory, os.fsdecode(name))
                        for directory in (os.path.dirname(path), *directories))
            # libcu++ was written for nvcc too.
            if name.startswith(b"cuda/"):
                pending.append("/usr/include/" + os.fsdecode(name))
