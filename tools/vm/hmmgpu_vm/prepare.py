# SPDX-License-Identifier: MIT
"""The steps of the build that depend on the choice of kernel."""

import argparse
import shutil
from pathlib import Path

from . import kernel, minimal, modules, source


def _copy_harness(name: str, output: Path) -> None:
    """Prefers the named tree's own. A headers package has none, so then any source will do."""
    for tree in (Path(name), Path(name) / "source") if "/" in name else ():
        headers = list(tree.glob("tools/testing/selftests/kselftest*.h"))
        for header in headers:
            shutil.copy(header, output)
        if headers:
            return
    source.copy_harness(output)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernel", default="")
    parser.add_argument("--harness", metavar="DIR", type=Path, help="copy kselftest's headers here")
    parser.add_argument("--module", action="store_true", help="build the kernel and hmmgpu.ko")
    parser.add_argument("--print-kdir", action="store_true", help="build the kernel, and say where")
    parser.add_argument("--print-source", action="store_true", help="say where a kernel source is")
    parser.add_argument("--check-minimal", action="store_true",
                        help="build hmmgpu.ko for a kernel with no optional feature")
    given = parser.parse_args()
    if given.harness:
        _copy_harness(given.kernel, given.harness)
    if given.module:
        modules.build_driver(kernel.find(given.kernel))
    if given.print_kdir:
        print(kernel.find(given.kernel).kdir)
    if given.print_source:
        print(source.fetch(source.default_version()))
    if given.check_minimal:
        minimal.check()
    return 0
