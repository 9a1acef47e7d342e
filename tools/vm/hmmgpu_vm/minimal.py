# SPDX-License-Identifier: MIT
"""Checks that hmmgpu.ko builds for a kernel that has only what the driver requires.

That kernel is prepared but never built, so modpost has no list of its symbols. Instead, the few of
its sources that could export one of the module's symbols are run through the preprocessor.
"""

import os
import re
from pathlib import Path

from . import cache, kbuild, paths, process, source
from .errors import Failure, say

_KCONFIG = kbuild.CONFIG / "minimal.kconfig"
_ABSENT = ("USERFAULTFD ZONE_DEVICE MIGRATION NUMA MEMCG CPUSETS KSM SWAP TRANSPARENT_HUGEPAGE "
           "COREDUMP ARCH_HAS_PKEYS").split()


def _make(tree: Path, output: Path, *arguments: str) -> str:
    return process.run(["make", "-C", tree, f"O={output}",
                        f"KBUILD_KCONFIG={output}/Kconfig", f"-j{len(os.sched_getaffinity(0))}",
                        *arguments], f"preparing {output}")


def _prepare(tree: Path, output: Path) -> None:
    say(f"preparing a minimal kernel in {output}, once")
    (output / "Kconfig").write_text((tree / "Kconfig").read_text() + _KCONFIG.read_text())
    _make(tree, output, "tinyconfig")
    if present := kbuild.read_config(output / ".config").keys() & _ABSENT:
        raise Failure(f"the minimal kernel has {', '.join(sorted(present))}")
    _make(tree, output, "modules_prepare")
    commands = _make(tree, output, "--dry-run", ".")
    sources = re.findall(rf"-c -o \S+\.o {re.escape(str(tree))}/(\S+\.[cS])\b", commands)
    (output / "sources").write_text("\n".join(sorted(set(sources))))


def _text(file: Path) -> str:
    """A source file, with the sources that it includes, as the scheduler's do."""
    text = file.read_text(errors="replace")
    parts = [file.parent / name for name in re.findall(r'^#\s*include "(\S+\.c)"', text, re.M)]
    return text + "".join(_text(part) for part in parts if part.exists())


def _exported(tree: Path, output: Path, symbols: set[str]) -> set[str]:
    """Those of the symbols that the kernel would export."""
    found: set[str] = set()
    targets = []
    for name in (output / "sources").read_text().split():
        text = _text(tree / name)
        exports = symbols.intersection(re.findall(r"EXPORT_\w+\((\w+)", text))
        if name.endswith(".S") or not re.search(r"^#\s*if", text, re.M):
            found |= exports
        elif exports:
            targets.append(name.removesuffix(".c") + ".i")
    _make(tree, output, *targets)
    for target in targets:
        found.update(re.findall(r"extern typeof\((\w+)\) \1;", (output / target).read_text()))
    return found & symbols


def check() -> None:
    version = source.default_version()
    tree = source.fetch(version)
    output = paths.CACHE / "kernel" / f"{version}-minimal"
    cache.ensure(output, f"{source.full_version(tree)} {cache.digest([_KCONFIG.read_text()])}",
                 lambda: _prepare(tree, output))

    module = paths.WORK / "module/minimal/hmmgpu.ko"
    process.run([paths.VM / "build-module", paths.SOURCE, output, module.parent, module,
                 "--keep-going", "KCFLAGS=-Werror", "KBUILD_MODPOST_WARN=1"],
                "building hmmgpu.ko for the minimal kernel")
    symbols = set(process.run(["nm", "--undefined-only", "--just-symbols", module], "nm").split())
    if missing := symbols - _exported(tree, output, symbols):
        raise Failure(f"the minimal kernel does not export {', '.join(sorted(missing))}")
    say(f"hmmgpu.ko builds for a minimal Linux {version}, which exports all {len(symbols)} of the "
        "symbols that it needs")
