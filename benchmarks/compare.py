"""The attention lab through llmlabs, nbgrader, Otter and a pytest process per student.

    python tasks.py benchmark compare

Each tool grades the same generated class, one submission at a time, with the same tests and no
reuse. The slow tools get the first few submissions only. So that their start-up does not count
against them, their time for a class of three is taken off. Ours stays in.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks import classes
from benchmarks.rivals import Rivals
from llmlabs.course.lab import Lab

SMALL_CLASS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--students", type=int, default=500, help="the class that llmlabs grades")
    parser.add_argument("--others", type=int, default=23, help="the class that the others grade")
    tools = ["nbgrader", "otter", "pytest"]
    parser.add_argument("--tools", nargs="*", choices=tools, default=tools)
    parser.add_argument("--otter", type=Path, help="its command (default: install one)")
    args = parser.parse_args()
    if args.others <= SMALL_CLASS or args.students < 1:
        parser.error(f"--others must be more than {SMALL_CLASS}, and --students at least 1")

    lab = Lab(classes.ROOT, "attention")
    sources = classes.generated_class(lab, max(args.students, args.others))
    run = classes.checked(classes.llmlabs(lab, sources[: args.students]), "llmlabs")
    ours = run.seconds / args.students
    print(f"{'':10}{'class':>7}{'whole run':>12}{'per submission':>17}{'ratio':>8}")
    show("llmlabs", args.students, run.seconds, ours, ours)
    with tempfile.TemporaryDirectory() as scratch:
        rivals = Rivals(lab, Path(scratch), args.otter and args.otter.absolute())
        for tool in args.tools:
            # A tool's first run is slowed by cold caches, and is thrown away.
            _, small, whole = (
                classes.checked(getattr(rivals, tool)(sources[:size]), tool).seconds
                for size in (1, SMALL_CLASS, args.others)
            )
            show(tool, args.others, whole, (whole - small) / (args.others - SMALL_CLASS), ours)


def show(tool: str, size: int, seconds: float, each: float, ours: float) -> None:
    print(
        f"{tool:10}{size:7}{seconds:10.1f} s{each * 1000:14.0f} ms{each / ours:7.1f}×", flush=True
    )


if __name__ == "__main__":
    main()
