# SPDX-License-Identifier: MIT
"""
Corrects two spellings that nvcc takes and clang does not: `kernel << <1, 1 >> >()`, which
formatters make of a launch, and `__device__ __shared__` in a function.
"""

import json
import os
import re
from pathlib import Path

from .toolchain import Toolchain
from .user_files import user_files

_SUSPECT = re.compile(rb"<[ \t]+<[ \t]*<|<<[ \t]+<|>[ \t]+>[ \t]*>[ \t]*\(|>>[ \t]+>[ \t]*\("
                      rb"|__device__[ \t]+__shared__|__shared__[ \t]+__device__")
_TOKEN = re.compile(rb"""
    R"(\w*)\(.*?\)\1" | "(?:[^"\\\n]|\\.)*" | '(?:[^'\\\n]|\\.)' | //[^\n]* | /\*.*?\*/
    | \boperator\s*<<?
    | \b(?P<shared>__device__[ \t]+__shared__|__shared__[ \t]+__device__)\b
    | (?P<open><[ \t]*<[ \t]*<) (?P<inside>[^;]*?) (?P<close>>[ \t]*>[ \t]*>) (?=[\s\\]*\()
    """, re.VERBOSE | re.DOTALL)


def _correct(match: re.Match[bytes]) -> bytes:
    """Every other character stays in its column."""
    if match["shared"]:
        return b"__shared__".ljust(len(match[0]))
    if not match["open"]:
        return match[0]
    return b"<<<".ljust(len(match["open"])) + match["inside"] + b">>>".rjust(len(match["close"]))


def overlay_flags(tools: Toolchain, source: str) -> list[str]:
    """Makes clang read a corrected copy of each of the user's files that needs one."""
    copies = []
    for path, text in user_files(tools.options, source):
        if _SUSPECT.search(text) and (corrected := _TOKEN.sub(_correct, text)) != text:
            copy = os.path.abspath(tools.temporary(path, ".corrected"))
            Path(copy).write_bytes(corrected)
            copies.append({"type": "file", "name": os.path.abspath(path),
                           "external-contents": copy})
    if not copies:
        return []
    overlay = tools.temporary(source, ".overlay")
    Path(overlay).write_bytes(os.fsencode(json.dumps(
        {"version": 0, "use-external-names": False, "roots": copies}, ensure_ascii=False)))
    return ["-ivfsoverlay", overlay]
