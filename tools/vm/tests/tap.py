# SPDX-License-Identifier: MIT
"""Runs a module's unittest cases and prints TAP."""

import sys
import unittest
from typing import NoReturn


def main() -> NoReturn:
    module = unittest.defaultTestLoader.loadTestsFromModule(sys.modules["__main__"])
    cases = [case for group in module if isinstance(group, unittest.TestSuite) for case in group
             if isinstance(case, unittest.TestCase)
             and (not sys.argv[1:] or any(word in case.id() for word in sys.argv[1:]))]
    print(f"TAP version 13\n1..{len(cases)}")
    failed = False
    for number, case in enumerate(cases, 1):
        result = unittest.TestResult()
        case.run(result)
        for _, trace in result.errors + result.failures:
            print("".join(f"# {line}\n" for line in trace.splitlines()), end="")
        skip = "".join(f" # SKIP {reason}" for _, reason in result.skipped)
        print(f"{'ok' if result.wasSuccessful() else 'not ok'} {number} "
              f"{case.id().rpartition('.test_')[2]}{skip}", flush=True)
        failed |= not result.wasSuccessful()
    sys.exit(failed)
