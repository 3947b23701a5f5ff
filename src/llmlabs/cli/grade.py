"""`grade [SOURCE]`: collects, grades what is new or changed, and writes everyone's feedback."""

import argparse
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from rich.console import Console

from llmlabs.batch.lock import only_run
from llmlabs.batch.machines import Machines, ThisMachine
from llmlabs.batch.output import stream_json, write_if_changed
from llmlabs.batch.progress import progress
from llmlabs.batch.run import LabRun
from llmlabs.batch.summary import Summary
from llmlabs.cli.collect import add_source_arguments, collect_source
from llmlabs.cli.options import add_language, add_workdir, open_course
from llmlabs.course.course import Course
from llmlabs.course.secret import course_secret
from llmlabs.errors import InputError
from llmlabs.feedback import markdown
from llmlabs.gradebook.grades import Grades
from llmlabs.gradebook.store import Gradebook
from llmlabs.result import public_json
from llmlabs.text import Language

FEEDBACK = "feedback"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_arguments(parser)
    parser.add_argument(
        "--lab",
        action="append",
        help="grade this lab only, even if course.yaml does not list it; may be repeated",
    )
    parser.add_argument(
        "--jobs", type=int, metavar="N", help="submissions to grade at once (default: the cores)"
    )
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="grade on this Dask cluster, a job for each thread"
    )
    parser.add_argument("--fresh", action="store_true", help="reuse no earlier result")
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    add_language(parser)
    add_workdir(parser)


def run(args: argparse.Namespace) -> int:
    started = time.monotonic()
    course = open_course(args)
    labs = course.select(args.lab)
    if args.jobs is not None and args.jobs < 1:
        raise InputError("--jobs must be 1 or more.")
    console = Console(stderr=args.json, markup=False, emoji=False, highlight=False)

    def say(line: str) -> None:
        console.print(line, soft_wrap=True)

    with (
        Gradebook.open(args.workdir, create=bool(args.source or args.roster)) as book,
        only_run(args.workdir, say),
    ):
        collect_source(args, course, book, console)
        secret = course_secret(args.workdir)
        runs = [LabRun(book, course, lab, secret, args.fresh) for lab in labs]
        with _machines(args, say) as machines, ThreadPoolExecutor(1) as meanwhile:
            points = meanwhile.submit(_points_of_labs_without_work, Grades(book, course, labs))
            for lab_run in runs:
                with progress(console, lab_run.lab.id, len(lab_run.pending)) as advance:
                    lab_run.grade(machines, advance)
        grades = Grades(book, course, labs, points.result())
        summary = Summary(runs, grades, args.lang)
        entries = _hand_back(grades, summary, args.workdir / FEEDBACK, args.lang)
        if args.json:
            stream_json(entries, sys.stdout)
        else:
            deque(entries, maxlen=0)
        for section in summary.sections():
            console.print("", section, sep="\n")
        console.print()
        for lab_id in () if args.lab else _passed_over(course, book):
            say(f"course.yaml does not list {lab_id}. To grade its work, add --lab {lab_id}.")
    graded, reused = sum(r.tally.graded for r in runs), sum(r.tally.reused for r in runs)
    say(f"{graded:,} graded and {reused:,} reused in {time.monotonic() - started:.1f} s.")
    say(f"Feedback is in {args.workdir / FEEDBACK}")
    return 0


def _machines(
    args: argparse.Namespace, say: Callable[[str], None]
) -> AbstractContextManager[Machines]:
    if args.scheduler is None:
        return nullcontext(ThisMachine(args.jobs))
    from llmlabs.batch.cluster import Cluster

    return Cluster(args.scheduler, say)


def _points_of_labs_without_work(grades: Grades) -> dict[str, float]:
    """No job will tell these, and collecting the tests takes as long as starting a job."""
    return {lab.id: grades.max_score(lab) for lab in grades.labs if lab.id not in grades.begun}


def _hand_back(
    grades: Grades, summary: Summary, folder: Path, language: Language
) -> Iterator[dict[str, Any]]:
    """Write each student's feedback and count it in the summary. Yields the JSON entries."""
    for standing in grades:
        for grade in standing.labs:
            result = grades.result(grade, with_remarks=True)
            if grade.counted or grade.adjustments:
                path = folder / grades.file_names[grade.student] / f"{grade.lab}.md"
                write_if_changed(path, markdown.render(result, language, level=1))
            summary.add(grade, result)
            [entry] = public_json([result])["results"]
            policy = {"late_penalty": grade.penalty, "adjustment": grade.adjusted}
            yield entry | policy | {"final_score": grade.score}


def _passed_over(course: Course, book: Gradebook) -> list[str]:
    """The labs that are not turned on, yet have work that was never graded."""
    unlisted = (lab for lab in course.all_labs if lab not in course.settings.labs)
    return [lab for lab in unlisted if not all(a.grading for a in book.attempts(lab=lab))]
