# SPDX-License-Identifier: MIT
"""Kernel sources, from Debian's linux-source packages."""

import contextlib
import re
import shutil
import tempfile
from pathlib import Path
from typing import Iterator

from . import apt, cache, paths, process
from .errors import Failure, say

PREFERRED = "6.1"
SUITES = {"6.1": "bookworm", "6.12": "trixie", "7.3": "trixie-backports"}
VERSION = r"[0-9]+\.[0-9]+(\.[0-9]+)?"


def version_key(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def directory(version: str) -> Path:
    return paths.CACHE / "src" / f"linux-source-{version}"


def _installed_tarball(version: str) -> Path | None:
    return next(Path("/usr/src").glob(f"linux-source-{version}.tar.*"), None)


def default_version() -> str:
    """6.1 where the system has it, or else the oldest later kernel that it has."""
    if cache.key_of(directory(PREFERRED)) or _installed_tarball(PREFERRED):
        return PREFERRED
    names = [path.name.split(".tar.")[0] for path in Path("/usr/src").glob("linux-source-*.tar.*")]
    names += apt.offered(f"^linux-source-{VERSION}$")
    versions = [name.removeprefix("linux-source-") for name in names]
    return min((version for version in versions if version_key(version) >= version_key(PREFERRED)),
               key=version_key, default=PREFERRED)


@contextlib.contextmanager
def tarball(version: str) -> Iterator[Path]:
    if installed := _installed_tarball(version):
        yield installed
        return
    package = f"linux-source-{version}"
    paths.CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=paths.CACHE) as name:
        scratch = Path(name)
        if apt.offered(f"^{re.escape(package)}$"):
            apt.download(["apt-get", "-o", "APT::Sandbox::User=root"], package, scratch)
        elif version in SUITES and apt.available():
            with apt.private(SUITES[version]) as apt_get:
                apt.download(apt_get, package, scratch)
        else:
            raise Failure(f"no source for Linux {version}: save a kernel tarball as "
                          f"/usr/src/{package}.tar.xz, or name a kernel tree by its path")
        apt.unpack(next(scratch.glob("*.deb")), scratch)
        yield next((scratch / "usr/src").glob(f"{package}.tar.*"))


def fetch(version: str) -> Path:
    """A downloaded source is kept until it is deleted. An installed one follows its package."""
    tree = directory(version)

    def make() -> None:
        with tarball(version) as file:
            say(f"unpacking Linux {version} into {tree}")
            shutil.rmtree(tree)
            tree.mkdir()
            # New times, so that kbuild rebuilds what an earlier version of the source left.
            process.run(["tar", "-xf", file, "--touch", "--no-same-owner", "--strip-components=1",
                         "-C", tree], f"unpacking {file}")

    installed = _installed_tarball(version)
    key = f"installed {installed.stat().st_size}" if installed else cache.key_of(tree)
    cache.ensure(tree, key or "downloaded", make)
    return tree


def full_version(tree: Path) -> str:
    fields = re.findall(r"^(?:VERSION|PATCHLEVEL|SUBLEVEL) = (\d+)",
                        (tree / "Makefile").read_text(), re.M)
    return ".".join(fields)


def copy_harness(output: Path) -> None:
    """Provides kselftest's two headers, without unpacking a whole kernel for their sake."""
    names = [f"tools/testing/selftests/{name}" for name in ("kselftest.h", "kselftest_harness.h")]
    version = default_version()
    output.mkdir(parents=True, exist_ok=True)
    if cache.key_of(directory(version)):
        for name in names:
            shutil.copy(directory(version) / name, output)
        return
    with tarball(version) as file:
        process.run(["tar", "-xf", file, "--touch", "--no-same-owner", "--strip-components=4",
                     "--wildcards", "-C", output, *(f"*/{name}" for name in names)],
                    f"unpacking {file}")
