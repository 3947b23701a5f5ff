import argparse

from llmlabs.authoring.generate import generate
from llmlabs.checking.grader import Grader
from llmlabs.cli.options import open_course


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("labs", nargs="*", metavar="LAB", help="default: the course's labs")


def run(args: argparse.Namespace) -> int:
    course = open_course(args)
    for lab in course.select(args.labs):
        if not args.labs and (advice := lab.missing_packages()):
            print(advice.en)
            continue
        with Grader(lab, course.settings.limits) as grader:
            written = [str(path.relative_to(course.root)) for path in generate(grader)]
        print(f"{lab.id}: wrote {', '.join(written)}" if written else f"{lab.id}: up to date")
    return 0
