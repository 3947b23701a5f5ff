"""What `run_autograder` runs: collects one hand-in, grades it, and writes results.json.

What this prints, Gradescope shows to instructors only.
"""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from llmlabs.checking.grader import Grader
from llmlabs.checking.program import Files
from llmlabs.course.course import Course
from llmlabs.course.lab import Lab
from llmlabs.course.secret import course_secret
from llmlabs.gradebook.intake import collect
from llmlabs.gradebook.store import Gradebook
from llmlabs.hosted.gradescope_results import Entry, entries
from llmlabs.result import Result
from llmlabs.student.work import SELF
from llmlabs.text import Language, Text, printable
from llmlabs.worker.confine import unconfined

NOBODY = 65534

_NOT_GRADED = Text(
    "The autograder failed, so this work has no score yet. The fault is ours, and it is not a"
    " zero. Please tell your instructor.",
    "自动评分程序出现故障，这份作业暂时没有分数。问题出在评分系统一方，并不表示零分。请告知任课教师。",
)
_SCOPE = Text(
    "Hidden tests, and your total, are shown when grades are published.",
    "隐藏测试的结果和总分将在成绩发布后显示。",
)


def not_graded(language: Language) -> dict[str, Any]:
    """With no score at all, which Gradescope takes as the autograder's failure."""
    return _document(_NOT_GRADED(language))


def grade_submission(root: Path, course: Course) -> dict[str, Any]:
    language = course.settings.language
    work, notices = _collect(course, root / "submission")
    tests: list[Entry] = []
    for lab in course.labs:
        files = work.get(lab.id, {})
        self_check = _grade(root, course, lab, files, secret=None)
        graded = _grade(root, course, lab, files, course_secret(course.root / "work"))
        tests += entries(self_check, graded, language)
    numbered = [test | {"number": str(number)} for number, test in enumerate(tests, 1)]
    return _document("\n".join([*notices, _SCOPE(language)])) | {"tests": numbered}


def rehearse(root: Path, course: Course) -> None:
    """A grader tries the solution before any submission, and raises if that does not pass."""
    for lab in course.labs:
        _grade(root, course, lab, {lab.filename: b""}, course_secret(course.root / "work"))


def lock_away(root: Path, course: Course) -> None:
    """Keeps student code out where the kernel has no Landlock.

    A worker is root without capabilities, so it is bound by the modes of another user's files.
    This process keeps its capabilities, and is not.
    """
    if sys.platform == "linux" and os.geteuid() == 0:
        shared = [lab.data for lab in course.all_labs.values()]
        for path in _tree(root, course):
            is_shared = any(map(path.is_relative_to, shared))
            mode = 0o711 if path.is_dir() else path.stat().st_mode & 0o700
            path.chmod(0o755 if is_shared else mode)
            os.chown(path, NOBODY, NOBODY)


def _tree(root: Path, course: Course) -> Iterator[Path]:
    yield root
    for folder in (course.root, root / "results"):
        yield folder
        yield from (path for path in folder.rglob("*") if not path.is_symlink())


def _collect(course: Course, submission: Path) -> tuple[dict[str, Files], list[str]]:
    """The latest attempt at each lab, and what there is to say about the files."""
    with tempfile.TemporaryDirectory() as folder, Gradebook.open(Path(folder)) as book:
        account = collect(course, book, submission, student=SELF)
        work: dict[str, Files] = {a.lab: book.files(a.id) for a in book.attempts()}
    return work, [printable(f"{notice.where}: {notice.reason}.") for notice in account.notices]


def _grade(root: Path, course: Course, lab: Lab, files: Files, secret: str | None) -> Result:
    with Grader(lab, course.settings.limits, secret, private=[root]) as grader:
        result = grader.grade(files, SELF)
    if secret and result.status == "graded":
        print(f"{lab.id}: {unconfined(result.confinement)}")
    return result


def _document(output: str) -> dict[str, Any]:
    return {"output": output, "output_format": "text", "stdout_visibility": "hidden"}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("root", type=Path)
    parser.add_argument("--rehearse", action="store_true")
    args = parser.parse_args()
    course = Course(args.root / "source")
    if args.rehearse:
        rehearse(args.root, course)
        return
    lock_away(args.root, course)
    document = json.dumps(grade_submission(args.root, course), indent=1)
    (args.root / "results/results.json").write_text(document, encoding="utf-8")


if __name__ == "__main__":
    main()
