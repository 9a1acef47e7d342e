# SPDX-License-Identifier: MIT
"""nvcc takes a launch as `kernel << <1, 1 >> >()`, which formatters make of it. clang does not."""

import json
import os
import re
from pathlib import Path

from .toolchain import Toolchain
from .user_files import user_files

_SPACED = re.compile(rb"<[ \t]+<[ \t]*<|<<[ \t]+<|>[ \t]+>[ \t]*>[ \t]*\(|>>[ \t]+>[ \t]*\(")
_LAUNCH = re.compile(rb"""
    R"(\w*)\(.*?\)\1" | "(?:[^"\\\n]|\\.)*" | '(?:[^'\\\n]|\\.)' | //[^\n]* | /\*.*?\*/
    | \boperator\s*<<?
    | (?P<open><[ \t]*<[ \t]*<) (?P<inside>[^;]*?) (?P<close>>[ \t]*>[ \t]*>) (?=[\s\\]*\()
    """, re.VERBOSE | re.DOTALL)


def _join(match: re.Match[bytes]) -> bytes:
    """Every other character stays in its column."""
    if not match["open"]:
        return match[0]
    return b"<<<".ljust(len(match["open"])) + match["inside"] + b">>>".rjust(len(match["close"]))


def overlay_flags(tools: Toolchain, source: str) -> list[str]:
    """Makes clang read a corrected copy of each of the user's files that needs one."""
    copies = []
    for path, text in user_files(tools.options, source):
        if _SPACED.search(text) and (joined := _LAUNCH.sub(_join, text)) != text:
            copy = os.path.abspath(tools.temporary(path, ".joined"))
            Path(copy).write_bytes(joined)
            copies.append({"type": "file", "name": os.path.abspath(path),
                           "external-contents": copy})
    if not copies:
        return []
    overlay = tools.temporary(source, ".overlay")
    Path(overlay).write_bytes(os.fsencode(json.dumps(
        {"version": 0, "use-external-names": False, "roots": copies}, ensure_ascii=False)))
    return ["-ivfsoverlay", overlay]
