# SPDX-License-Identifier: MIT
"""Packages of another Debian release, unpacked in the cache and usable without root."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import Mapping, Sequence

from . import apt, cache, paths, process

# What the packages' installation scripts would have made.
_LINKS = {"usr/bin/awk": "mawk", "usr/bin/cc": "gcc", "usr/bin/sh": "dash"}

_ENTER = """
root=$1
shift
while [ "$1" != -- ]; do
    mkdir -p "$root$2" && mount --rbind "$1" "$root$2" || exit
    shift 2
done
shift
PATH=/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C TMPDIR=/tmp exec chroot "$root" "$@"
"""


def fetch(name: str, suite: str, packages: Sequence[str]) -> Path:
    root = paths.CACHE / "root" / name

    def make() -> None:
        shutil.rmtree(root)
        for merged in ("bin", "sbin", "lib", "lib64"):
            (root / "usr" / merged).mkdir(parents=True)
            (root / merged).symlink_to(f"usr/{merged}")
        with tempfile.TemporaryDirectory(dir=root) as downloads:
            apt.download_with_dependencies(suite, packages, Path(downloads))
            for package in Path(downloads).glob("*.deb"):
                apt.unpack(package, root)
        (root / "tmp").mkdir(exist_ok=True)
        for link, target in _LINKS.items():
            if not (root / link).is_symlink():
                (root / link).symlink_to(target)

    cache.ensure(root, cache.digest([suite, *packages]), make)
    return root


def enter(root: Path, mounts: Mapping[str, Path]) -> list[str | Path]:
    """A command prefix that runs in the root, with host directories mounted inside it."""
    command: list[str | Path] = ["unshare", "--mount"]
    if os.geteuid():
        command.append("--map-root-user")
    command += ["sh", "-c", _ENTER, "sh", root, "/dev", "/dev", "/proc", "/proc"]
    for inside, outside in mounts.items():
        command += [outside, inside]
    return [*command, "--"]


def loader(root: Path) -> process.Command:
    """A command prefix that runs one of the root's programs in the host's file system."""
    libraries = root / "usr/lib/x86_64-linux-gnu"
    return [libraries / "ld-linux-x86-64.so.2", "--library-path", libraries]
