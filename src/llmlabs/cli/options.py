"""Options that several commands share."""

import argparse
from pathlib import Path

from llmlabs.course.course import Course
from llmlabs.text import LANGUAGES


def add_language(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--lang", type=str.lower, choices=LANGUAGES, help="language / 语言 (default: course.yaml)"
    )


def add_workdir(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--workdir",
        type=Path,
        metavar="DIR",
        help="holds the gradebook and all output (default: work/ in the course folder)",
    )


def open_course(args: argparse.Namespace) -> Course:
    """Load the course, and fill in the defaults of `--lang` and `--workdir` that depend on it."""
    course = Course.find(args.course)
    args.lang = getattr(args, "lang", None) or course.settings.language
    args.workdir = getattr(args, "workdir", None) or course.root / "work"
    return course
