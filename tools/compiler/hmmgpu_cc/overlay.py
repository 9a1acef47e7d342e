# SPDX-License-Identifier: MIT
"""Makes clang read other text in place of a file's, under the file's own name"""

import json
import os
from pathlib import Path

from .toolchain import Toolchain


def flags(tools: Toolchain, source: str, texts: dict[str, bytes]) -> list[str]:
    copies = []
    for path, text in texts.items():
        copy = os.path.abspath(tools.temporary(path, ".corrected"))
        Path(copy).write_bytes(text)
        copies.append({"type": "file", "name": os.path.abspath(path), "external-contents": copy})
    if not copies:
        return []
    overlay = tools.temporary(source, ".overlay")
    Path(overlay).write_bytes(os.fsencode(json.dumps(
        {"version": 0, "use-external-names": False, "roots": copies}, ensure_ascii=False)))
    return ["-ivfsoverlay", overlay]
