"""`report`: writes pages for the class and for each student."""

import argparse
from pathlib import Path

from llmlabs.cli.options import add_language, add_workdir, open_course
from llmlabs.export import grade_table
from llmlabs.gradebook.store import Gradebook
from llmlabs.report.site import write_report
from llmlabs.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    grade_table.add_arguments(parser)
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: work/report")
    add_language(parser)
    add_workdir(parser)


def run(args: argparse.Namespace) -> int:
    course = open_course(args)
    folder = args.out or args.workdir / "report"
    with Gradebook.open(args.workdir, create=False) as book:
        grades = grade_table.chosen_grades(book, course, args).without_future_labs()
        for concern in write_report(grades, folder, args.lang):
            print(printable(str(concern)))
    if args.lab:
        print(f"The pages now cover only {', '.join(lab.id for lab in grades.labs)}.")
    print(f"The class: {folder / 'index.html'}")
    print(f"A page for each student, to send to them: {folder / 'students'}")
    return 0
