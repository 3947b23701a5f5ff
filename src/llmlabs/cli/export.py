"""`export FORMAT`: writes grades, or graders, for another system.

Each format is a module of `llmlabs.export`, imported only when it is chosen. It has
`run(args, course)`, which writes to `args.out` and returns what to tell the instructor,
and may have `add_arguments(parser)` for options of its own.
"""

import argparse
import importlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from llmlabs.cli.options import add_language, add_workdir, open_course
from llmlabs.text import printable


class Format(NamedTuple):
    module: str
    #: Where it goes without --out, under `export/` in the work folder.
    default_name: str
    summary: str


FORMATS = {
    "csv": Format("csv", "grades.csv", "every grade and the course total"),
    "xlsx": Format("xlsx", "grades.xlsx", "the same as a workbook, with details and adjustments"),
    "canvas": Format("canvas", "canvas.csv", "Canvas's gradebook export, filled in"),
    "moodle": Format("moodle", "moodle.csv", "Moodle's grading worksheet, filled in"),
    "feedback": Format("feedback", "feedback.zip", "a zip with a page for each student"),
    "similarity": Format("similarity", "similarity", "a folder for JPlag or MOSS"),
    "gradescope": Format("gradescope", "autograder.zip", "an autograder for Gradescope"),
    "classroom50": Format("classroom50", "classroom50", "the visible tests, for Classroom 50"),
    "nbgrader": Format("nbgrader", "nbgrader", "a course folder for nbgrader"),
    "nbgrader-grades": Format("nbgrader_grades", "nbgrader", "scores, into nbgrader's gradebook"),
    "workflow": Format("workflow", "grade.yml", "a GitHub Actions workflow that grades the class"),
}


class _FormatParser(argparse.ArgumentParser):
    """Imports its format, and takes on its options, only when it is asked to parse."""

    module = ""

    def parse_known_args(self, args: Iterable[str] | None = None, namespace: Any = None) -> Any:
        module = importlib.import_module(f"llmlabs.export.{self.module}")
        if hasattr(module, "add_arguments"):
            module.add_arguments(self)
        self.set_defaults(export=module.run)
        return super().parse_known_args(args, namespace)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _add_common(parser)
    formats = parser.add_subparsers(
        dest="format", required=True, metavar="FORMAT", parser_class=_FormatParser
    )
    for name, row in FORMATS.items():
        command = formats.add_parser(name, help=row.summary, description=row.summary)
        command.module = row.module
        # Without defaults here, an option means the same before the format as after it.
        command.argument_default = argparse.SUPPRESS
        _add_common(command)
        command.add_argument("--course", type=Path, metavar="DIR", help="the course folder")
        command.argument_default = None


def _add_common(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, metavar="PATH", help="where to write (default: in work/export/)"
    )
    add_workdir(parser)
    add_language(parser)


def run(args: argparse.Namespace) -> int:
    course = open_course(args)
    default_name = FORMATS[args.format].default_name
    args.out = args.out or args.workdir / "export" / default_name
    if args.out.is_dir() and Path(default_name).suffix:
        args.out /= default_name
    for line in args.export(args, course):
        print(printable(line, limit=10_000))
    return 0
