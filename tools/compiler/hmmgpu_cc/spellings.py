# SPDX-License-Identifier: MIT
"""
Corrects the spellings that nvcc takes and clang does not:

- `kernel << <1, 1 >> >()`, which formatters make of a launch
- `__device__ __shared__` in a function
- a register such as `%laneid`, with one percent sign, in an asm statement that has operands
"""

import re

from . import overlay
from .toolchain import Toolchain
from .user_files import user_files

_STRING = rb'"(?:[^"\\\n]|\\.)*"'
_SHARED = rb"__device__[ \t]+__shared__|__shared__[ \t]+__device__"
# One letter before an operand's number or name is a modifier.
_REGISTER = re.compile(rb"%%|%(?=[a-z_]{2})")
# Few files have any of this, and it is much quicker to find.
_SUSPECT = re.compile(rb"<[ \t]+<[ \t]*<|<<[ \t]+<|>[ \t]+>[ \t]*>[ \t]*\(|>>[ \t]+>[ \t]*\(|asm|" +
                      _SHARED)
_TOKEN = re.compile(rb"""
    R"(\w*)\(.*?\)\1" | %s | '(?:[^'\\\n]|\\.)' | //[^\n]* | /\*.*?\*/ | \boperator\s*<<?
    | \b(?P<shared>%s)\b
    | \b(?P<asm>(?:asm|__asm__)[\s\w]*\((?:[\s\\]|%s)+:)
    | (?P<open><[ \t]*<[ \t]*<) (?P<inside>[^;]*?) (?P<close>>[ \t]*>[ \t]*>) (?=[\s\\]*\()
    """ % (_STRING, _SHARED, _STRING), re.VERBOSE | re.DOTALL)


def _correct(match: re.Match[bytes]) -> bytes:
    """Everything stays on its line."""
    if match["shared"]:
        return b"__shared__".ljust(len(match[0]))
    if match["asm"]:
        return _REGISTER.sub(b"%%", match[0])
    if match["open"]:
        return b"<<<".ljust(len(match["open"])) + match["inside"] + \
            b">>>".rjust(len(match["close"]))
    return match[0]


def overlay_flags(tools: Toolchain, source: str) -> list[str]:
    """Makes clang read a corrected copy of each of the user's files that needs one."""
    return overlay.flags(tools, source, {
        path: corrected for path, text in user_files(tools.options, source)
        if _SUSPECT.search(text) and (corrected := _TOKEN.sub(_correct, text)) != text})
