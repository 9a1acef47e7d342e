# SPDX-License-Identifier: MIT
"""Sums the gcov data that guests have sent."""

import json
import os
import tarfile
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from . import paths, process
from .errors import Failure


def _line_counts(archive: Path, counts: dict[str, Counter[int]]) -> None:
    """A data file's name in the archive is its object's path, beside which gcc left its notes."""
    with tarfile.open(archive) as members, tempfile.TemporaryDirectory() as name:
        files = []
        for number, member in enumerate(members):
            data = members.extractfile(member)
            if data and "/driver/" in member.name:
                file = Path(name) / f"{number}.gcda"
                file.write_bytes(data.read())
                file.with_suffix(".gcno").symlink_to(Path("/", member.name).with_suffix(".gcno"))
                files.append(file)
        if not files:
            return
        reports = process.run([paths.program("gcov", "gcc"), "--json-format", "--stdout", *files],
                              "gcov")
    for report in reports.splitlines():
        for source in json.loads(report)["files"]:
            _, found, relative = os.path.normpath(source["file"]).rpartition("/driver/")
            if found and not relative.endswith(("_test.c", "_kunit.c")):
                for line in source["lines"]:
                    counts[f"driver/{relative}"][line["line_number"]] += line["count"]


def _summary(name: str, reached: int, lines: int) -> str:
    return f"{100 * reached / lines:5.1f}%  {reached:5} of {lines:5}  {name}"


def report(directory: Path) -> None:
    """Prints each file's coverage, and writes its source with a count beside each line."""
    counts: dict[str, Counter[int]] = defaultdict(Counter)
    for archive in directory.glob("*.tar"):
        _line_counts(archive, counts)
    if not counts:
        raise Failure("no guest sent coverage data", 1)
    all_reached = 0
    for name, lines in sorted(counts.items()):
        reached = sum(map(bool, lines.values()))
        all_reached += reached
        print(_summary(name, reached, len(lines)))
        listing = directory / f"{name}.txt"
        listing.parent.mkdir(parents=True, exist_ok=True)
        listing.write_text("".join(
            f"{(lines[number] or '#####') if number in lines else '':>11} {number:4}  {text}\n"
            for number, text in enumerate((paths.SOURCE / name).read_text().splitlines(), 1)))
    print(_summary(f"in all; see {directory}/driver/", all_reached, sum(map(len, counts.values()))))
