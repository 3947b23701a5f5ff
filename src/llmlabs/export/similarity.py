"""`export similarity`: each lab's code, laid out for JPlag or MOSS, with the stubs as base code."""

import argparse
import shutil
from pathlib import Path

from llmlabs.course.course import Course
from llmlabs.errors import InputError
from llmlabs.export.grade_table import add_arguments as add_arguments
from llmlabs.export.grade_table import chosen_grades
from llmlabs.gradebook.concerns import Concern
from llmlabs.gradebook.store import Gradebook
from llmlabs.report.listing import code_of
from llmlabs.text import LANGUAGES, counted

_MARKER = "made-by-llmlabs.txt"


def run(args: argparse.Namespace, course: Course) -> list[str]:
    told: list[str] = []
    unreadable: list[str] = []
    with Gradebook.open(args.workdir, create=False) as book:
        grades = chosen_grades(book, course, args).without_future_labs()
        _start_afresh(args.out)
        standings = list(grades)
        for place, lab in enumerate(grades.labs):
            folder, count = args.out / lab.id, 0
            for grade in (standing.labs[place] for standing in standings):
                code = grade.counted and code_of(lab, book.files(grade.counted.attempt.id))
                if code:
                    own = folder / "submissions" / grades.file_names[grade.student]
                    _write(own / lab.filename, "\n\n".join(code.values()))
                    count += 1
                elif grade.counted:
                    unreadable.append(f"{grade.student} ({lab.id})")
            if count:
                for language in LANGUAGES:
                    _write(folder / "base" / f"{lab.id}_{language}.py", lab.stub(language))
                told.append(f"{lab.id}: {counted(count, 'submission')}")
    return [
        *told,
        *([str(Concern("Not readable as code", unreadable))] if unreadable else []),
        f"In a lab's folder under {args.out}, run one of:",
        "  java -jar jplag.jar -l python3 -bc base submissions",
        "  moss -l python -d -b base/*_en.py -b base/*_zh.py submissions/*/*.py",
        "Functions this short come out alike without any copying. A match alone proves nothing.",
    ]


def _start_afresh(folder: Path) -> None:
    """Work left over from an earlier export would be matched with its own author's."""
    if (folder / _MARKER).exists():
        for old in (*folder.glob("*/submissions"), *folder.glob("*/base")):
            shutil.rmtree(old)
    elif folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is in use. Choose a new or empty folder for --out.")
    _write(folder / _MARKER, "The next export replaces each lab's base/ and submissions/.\n")


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode("utf-8", "replace"))
