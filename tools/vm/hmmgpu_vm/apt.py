# SPDX-License-Identifier: MIT
"""Fetches Debian packages without root and without changing the system."""

import contextlib
import fcntl
import os
import re
import shutil
from pathlib import Path
from typing import Iterator, Sequence

from . import paths, process
from .errors import Failure, say

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def available() -> bool:
    return shutil.which("apt-get") is not None


def offered(pattern: str) -> list[str]:
    """The names of the system's packages that match the regular expression."""
    if not available():
        return []
    found = process.run(["apt-cache", "search", "--names-only", pattern], "apt-cache search")
    return [line.split()[0] for line in found.splitlines()
            if re.search(pattern, line.split()[0])]


def files_to_fetch(apt_get: process.Command) -> dict[str, int]:
    """The names and sizes of the files that this apt-get command would download."""
    listing = process.run([*apt_get, "--print-uris", "-qq"], "apt-get")
    return {name: int(size) for name, size in re.findall(r"^'.*' (\S+) (\d+)", listing, re.M)}


def megabytes(files: dict[str, int]) -> str:
    return f"{sum(files.values()) / 1e6:.0f} MB"


def _mirror(label: str) -> str | None:
    found = process.run(["apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian",
                         f"Label: {label}"], "apt-get indextargets").split()
    return found[0] if found else None


def _configured_mirror() -> str | None:
    """Works before the first `apt-get update`, when no source has a label yet."""
    listing = process.run(["apt-get", "update", "--print-uris"], "apt-get")
    found = re.search(r"^'(\S+/debian/)dists/", listing, re.M)
    return found[1] if found else None


@contextlib.contextmanager
def private(suite: str) -> Iterator[list[str]]:
    """An apt-get command that sees one Debian suite, and believes that nothing is installed."""
    if not available():
        raise Failure(f"fetching from Debian {suite} needs apt")
    mirror = os.environ.get("HMMGPU_MIRROR") or _mirror("Debian") or _configured_mirror()
    if not mirror or not os.path.exists(KEYRING):
        raise Failure(f"fetching from Debian {suite} needs the package debian-archive-keyring, "
                      "and a Debian mirror in apt's sources or in HMMGPU_MIRROR")
    release = suite.removesuffix("-backports")
    sources = {release: mirror, suite: mirror, f"{release}-security": _mirror("Debian-Security")}

    home = paths.CACHE / "apt" / suite
    for name in ("lists/partial", "cache/archives/partial", "empty"):
        (home / name).mkdir(parents=True, exist_ok=True)
    settings = {"Dir::Etc::SourceList": home / "sources.list",
                "Dir::Etc::SourceParts": home / "empty",
                "Dir::Etc::Preferences": home / "status",
                "Dir::Etc::PreferencesParts": home / "empty",
                "Dir::State": home, "Dir::State::Lists": home / "lists",
                "Dir::State::Status": home / "status", "Dir::Cache": home / "cache",
                "APT::Architectures": "amd64", "APT::Install-Recommends": "false",
                "APT::Sandbox::User": "root", "Acquire::Languages": "none",
                "Acquire::Retries": "3", "Debug::NoLocking": "true"}
    # The system's hooks would act on the system's own cache.
    config = "".join(f"#clear APT::Update::{hook};\n"
                     for hook in ("Pre-Invoke", "Post-Invoke", "Post-Invoke-Success"))
    config += "".join(f'{name} "{value}";\n' for name, value in settings.items())

    with open(home / "status", "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        (home / "apt.conf").write_text(config)
        (home / "sources.list").write_text("".join(
            f"deb [signed-by={KEYRING}] {uri} {name} main\n"
            for name, uri in sources.items() if uri))
        apt_get = ["apt-get", "-c", str(home / "apt.conf")]
        process.run([*apt_get, "update", "--error-on=any"], f"reading the package list of {suite}")
        yield apt_get + (["-t", suite] if suite != release else [])


def download(apt_get: Sequence[str], package: str, directory: Path) -> None:
    """Fetches one package into the directory."""
    command = [*apt_get, "download", package]
    say(f"downloading {package} ({megabytes(files_to_fetch(command))})")
    process.run(command, f"downloading {package}", cwd=directory)


def download_with_dependencies(suite: str, packages: Sequence[str], directory: Path) -> None:
    (directory / "partial").mkdir()
    with private(suite) as apt_get:
        command = [*apt_get, "-o", f"Dir::Cache::Archives={directory}", "install", "-y",
                   "--download-only", *packages]
        files = files_to_fetch(command)
        say(f"downloading {len(files)} packages ({megabytes(files)}) from Debian {suite}")
        process.run(command, f"downloading from Debian {suite}")


def unpack(package: Path, directory: Path) -> None:
    process.run(["sh", "-c", 'dpkg-deb --fsys-tarfile "$1" | '
                 'tar -x --keep-directory-symlink --no-same-owner -C "$2"',
                 "sh", package, directory], f"unpacking {package.name}")
