# SPDX-License-Identifier: MIT
"""The hmmgpu-ptx command"""

import argparse
import os
import sys
from pathlib import Path

from .errors import PtxError
from .parse import parse
from .translate import C_FLAGS, translate


def main(version: str) -> int:
    parser = argparse.ArgumentParser(
        prog="hmmgpu-ptx", description="Link PTX files, and translate them into C for the GPU.")
    parser.add_argument("files", metavar="FILE", nargs="+", type=Path)
    parser.add_argument("-o", dest="output", type=Path, help="write here, not to standard output")
    parser.add_argument("--cflags", action="version", version=" ".join(C_FLAGS),
                        help="print the flags that the C must be compiled with")
    parser.add_argument("--version", action="version", version=f"hmmgpu-ptx {version}")
    options = parser.parse_args()
    try:
        if options.output and options.output.exists() and \
                any(options.output.samefile(file) for file in options.files):
            parser.error(f"the output would overwrite the input {options.output}")
        _, text = translate([parse(os.fsdecode(file.read_bytes()), str(file))
                             for file in options.files])
        if options.output:
            options.output.write_text(text)
        else:
            sys.stdout.write(text)
    except OSError as error:
        print(f"hmmgpu-ptx: {error.filename}: {error.strerror}", file=sys.stderr)
        return 1
    except PtxError as error:
        print(error, file=sys.stderr)
        return 1
    return 0
