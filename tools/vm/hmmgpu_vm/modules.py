# SPDX-License-Identifier: MIT
"""Builds hmmgpu.ko for a guest kernel, and gives the guest a /lib/modules that includes it."""

import gzip
import lzma
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Iterable, Sequence

from . import cache, paths, process, sysroot
from .errors import Failure, say
from .kernel import Kernel


def work_directory(kernel: Kernel, *switches: str) -> Path:
    return paths.WORK / "module" / "-".join([kernel.name, *switches]).lower()


def _build(kernel: Kernel, tree: Path, inputs: Sequence[str], work: Path, name: str,
           arguments: Sequence[str] = ()) -> Path:
    def make() -> None:
        say(f"building {name} for Linux {kernel.release}")
        command: process.Command
        if kernel.root:
            inside = Path("/mnt/source")
            command = [*sysroot.enter(kernel.root, {str(inside): paths.SOURCE, "/mnt/work": work}),
                       inside / "tools/vm/build-module", inside / tree.relative_to(paths.SOURCE),
                       "/" / kernel.kdir.relative_to(kernel.root), "/mnt/work", f"/mnt/work/{name}"]
        else:
            command = [paths.VM / "build-module", tree, kernel.kdir, work, work / name]
        with process.output_lines([*command, *arguments]) as (child, lines):
            messages = [line for line in lines if not line.startswith("Skipping BTF")]
        if child.returncode:
            raise Failure("\n".join([f"{name} does not build:", *messages]))
        if messages:
            say("\n".join([f"while building {name}:", *messages]))

    files = sorted(file for top in inputs for file in [tree / top, *(tree / top).rglob("*")])
    files += [kernel.image, kernel.kdir / "Module.symvers"]
    cache.ensure(work, cache.digest([*map(cache.identity, files), *arguments]), make)
    return work / name


def build_driver(kernel: Kernel, coverage: bool = False, kunit: bool = False) -> Path:
    switches = {}
    if coverage:
        switches["GCOV"] = "GCOV_KERNEL"
    if kunit:
        switches["KUNIT"] = "KUNIT"
    for option in switches.values():
        if not kernel.has(option):
            raise Failure(f"Linux {kernel.name} lacks CONFIG_{option}; the debug kernels have it")
    return _build(kernel, paths.SOURCE, ["Kbuild", "driver", "uapi"],
                  work_directory(kernel, *switches), "hmmgpu.ko",
                  [f"HMMGPU_{switch}=1" for switch in switches])


def build_helper(kernel: Kernel, tree: Path) -> Path:
    """Builds one of hmmgpu-vm's own modules, which is named after its directory."""
    return _build(kernel, tree, ["."], work_directory(kernel) / tree.name,
                  tree.name.replace("-", "_") + ".ko")


def _dependencies(module: Path) -> str:
    found = re.search(rb"\0depends=([^\0]*)", module.read_bytes())
    return found[1].decode() if found else ""


def index(kernel: Kernel, driver: Path | None) -> Path:
    """Returns a directory of links with depmod's index, to stand as /lib/modules/RELEASE."""
    base = driver.parent / "index" if driver else work_directory(kernel) / "bare-index"
    directory = base / "lib/modules" / kernel.release

    def make() -> None:
        shutil.rmtree(base)
        origin = kernel.packaged_modules or kernel.kdir
        links = {file.name: file for pattern in ("modules.order", "modules.builtin",
                                                 "modules.builtin.modinfo")
                 for file in origin.glob(pattern)}
        if kernel.packaged_modules:
            links["kernel"] = origin / "kernel"
        else:
            for line in (origin / "modules.order").read_text().split():
                module = Path(line).with_suffix(".ko")
                links[f"kernel/{module}"] = origin / module
        if not kernel.root:
            links["build"] = kernel.kdir
        if driver:
            links["updates/hmmgpu.ko"] = driver
        for name, target in links.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).symlink_to(target)
        process.run([paths.program("depmod", "kmod"), "-b", base, kernel.release], "depmod")

    cache.ensure(base, cache.digest([cache.identity(kernel.image), driver,
                                     driver and _dependencies(driver)]), make)
    return directory


def _name(file: str) -> str:
    return os.path.basename(file).split(".")[0].replace("-", "_")


def load_order(directory: Path, names: Iterable[str]) -> list[Path]:
    """The modules to insert, dependencies first. Names that are not modules are built in."""
    lines = (directory / "modules.dep").read_text().replace(":", "").splitlines()
    chains = {_name(chain[0]): chain for chain in map(str.split, lines)}
    files = [file for name in names for file in reversed(chains.get(name, []))]
    return [directory / file for file in dict.fromkeys(files)]


def read(module: Path) -> bytes:
    if module.suffix == ".zst":
        return subprocess.check_output([paths.program("zstd", "zstd"), "-dcf", module])
    if module.suffix == ".xz":
        return lzma.decompress(module.read_bytes())
    if module.suffix == ".gz":
        return gzip.decompress(module.read_bytes())
    return module.read_bytes()
