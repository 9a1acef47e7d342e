# SPDX-License-Identifier: MIT
"""Counts the results in a test program's TAP or KTAP output."""

import re
from dataclasses import dataclass, field
from typing import Iterable

_RESULT = re.compile(r"(\s*)(ok|not ok) \d+\b[ -]*(.*)")
_PLAN = re.compile(r"(\s*)1\.\.(\d+)(.*)")
_SKIP = re.compile(r"#\s*SKIP\b", re.I)
_SKIP_STATUS = 4  # kselftest's
_TIMEOUT_STATUS = 124


@dataclass
class Tally:
    passed: int = 0
    failed: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    def add(self, other: "Tally", prefix: str = "") -> None:
        self.passed += other.passed
        self.failed += [prefix + name for name in other.failed]
        self.skipped += [prefix + name for name in other.skipped]

    def __str__(self) -> str:
        return f"{self.passed} passed, {len(self.failed)} failed, {len(self.skipped)} skipped"


def count(lines: Iterable[str], status: int) -> Tally:
    """A program also fails by its exit status, by stopping short of its plan, or by silence."""
    tally = Tally()
    planned: dict[int, int] = {}
    reported: dict[int, int] = {}
    previous_depth = -1
    for line in lines:
        if plan := _PLAN.match(line):
            planned[len(plan[1])] = planned.get(len(plan[1]), 0) + int(plan[2])
            if plan[2] == "0" and not plan[1] and _SKIP.search(plan[3]):
                tally.skipped.append(plan[3].strip())
        elif line.startswith("Bail out!"):
            tally.failed.append(line)
        elif result := _RESULT.match(line):
            depth, verdict, name = len(result[1]), result[2], result[3]
            reported[depth] = reported.get(depth, 0) + 1
            sums_up_subtests = depth < previous_depth
            previous_depth = depth
            if sums_up_subtests and (verdict == "ok" or tally.failed):
                continue
            if _SKIP.search(name):
                tally.skipped.append(name)
            elif verdict == "ok":
                tally.passed += 1
            else:
                tally.failed.append(name)

    if status == _TIMEOUT_STATUS:
        tally.failed.append("timed out")
    elif tally.failed:
        pass
    elif status and not (status == _SKIP_STATUS and tally.skipped):
        tally.failed.append(f"exit status {status}")
    elif any(reported.get(depth, 0) != number for depth, number in planned.items()):
        tally.failed.append(f"{sum(planned.values())} results planned, "
                            f"{sum(reported.values())} reported")
    elif not tally.passed and not tally.skipped:
        tally.failed.append("no results")
    return tally
