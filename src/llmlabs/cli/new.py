import argparse

from llmlabs.authoring.generate import generate
from llmlabs.authoring.scaffold import scaffold
from llmlabs.checking.grader import Grader
from llmlabs.cli.options import open_course


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("lab", metavar="LAB", help="the new lab's id, which is its file's stem")


def run(args: argparse.Namespace) -> int:
    course = open_course(args)
    lab = scaffold(course.root, args.lab)
    with Grader(lab, course.settings.limits) as grader:
        generate(grader)
    print(
        f"Made solutions/{lab.filename}, graders/{lab.id}/ and assignments/{lab.id}/.\n"
        f"After each change, run `generate {lab.id}` and `verify {lab.id}`.\n"
        f"To count it in the course, add `{lab.id}: {{weight: 1}}` under `labs` in course.yaml."
    )
    return 0
