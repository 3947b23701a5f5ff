"""The time to grade one correct submission to each extension lab, as a ratio to attention's.

The graders are warm, as in a batch, and take turns, so that all meet the same load.
"""

import argparse
import contextlib
import statistics
import sys
import time
from pathlib import Path

from llmlabs.checking.grader import Grader
from llmlabs.course.course import Course

BASELINE = "attention"
EXTENSIONS = ["objectives", "blocks", "llama", "prompting"]
TARGET = 3


def seconds(grader: Grader) -> float:
    files = {lab.filename: lab.solution().encode() for lab in (*grader.lab.uses, grader.lab)}
    start = time.perf_counter()
    result = grader.grade(files)
    elapsed = time.perf_counter() - start
    assert result.passed, grader.lab
    return elapsed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labs", nargs="*", default=EXTENSIONS)
    parser.add_argument("--runs", type=int, default=30)
    args = parser.parse_args()
    course = Course(Path(__file__).resolve().parent.parent)
    names = [BASELINE, *args.labs]
    with contextlib.ExitStack() as stack:
        graders = [
            stack.enter_context(Grader(course.lab(name), course.settings.limits, "benchmark"))
            for name in names
        ]
        _, *rounds = [[seconds(grader) for grader in graders] for _ in range(args.runs + 1)]
    medians = [statistics.median(column) for column in zip(*rounds, strict=True)]
    for name, median in zip(names, medians, strict=True):
        print(f"{name:12}{median * 1000:5.0f} ms = {median / medians[0]:.2f}x {BASELINE}")
    return int(max(medians) >= TARGET * medians[0])


if __name__ == "__main__":
    sys.exit(main())
