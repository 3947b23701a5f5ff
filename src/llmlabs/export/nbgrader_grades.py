"""`export nbgrader-grades`: our scores into nbgrader's gradebook, in place of its `autograde`.

Only what `autograde` would set is written. Manual scores, extra credit and comments stay.
"""

import argparse
import os
import sysconfig
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from llmlabs.checking.grader import Grader
from llmlabs.course.course import Course
from llmlabs.course.lab import Lab
from llmlabs.course.secret import course_secret
from llmlabs.errors import InputError
from llmlabs.export.bundle import add_labs
from llmlabs.export.nbgrader import CONFIG, require_nbgrader
from llmlabs.export.nbgrader_notebook import SET_UP, by_cell, cell_id
from llmlabs.gradebook.grades import Grades
from llmlabs.gradebook.policy import LabGrade
from llmlabs.gradebook.store import Gradebook
from llmlabs.result import Result, total

add_arguments = add_labs


def run(args: argparse.Namespace, course: Course) -> Iterator[str]:
    require_nbgrader()
    from sqlalchemy.exc import DatabaseError, SAWarning

    with Gradebook.open(args.workdir, create=False) as book:
        grades = Grades(book, course, course.select(args.lab) if args.lab else None)
        labs = [lab for lab in grades.labs if args.lab or lab.id in grades.begun]
        try:
            # nbgrader's own `add_submission` warns each time.
            with (
                warnings.catch_warnings(action="ignore", category=SAWarning),
                _open(args.out) as theirs,
            ):
                secret = course_secret(args.workdir)
                cells = {lab.id: _points_by_cell(course, lab, secret) for lab in labs}
                _prepare(theirs, cells, args.out)
                yield from _write_all(theirs, grades, labs, args.out)
        except DatabaseError as error:
            raise InputError(f"{args.out}: nbgrader's gradebook: {error.orig}.") from None


def _open(place: Path) -> Any:
    """The gradebook that nbgrader would use in this folder, or else this very file."""
    from nbgrader.api import Gradebook as TheirGradebook
    from nbgrader.coursedir import CourseDirectory
    from traitlets.config.loader import load_pyconfig_files

    if not place.exists():
        raise InputError(f"{place} does not exist. Give nbgrader's course folder with --out.")
    place = place.resolve()
    folder = place if place.is_dir() else place.parent
    settings = CourseDirectory(config=load_pyconfig_files([CONFIG], str(folder)), root=str(folder))
    # To make a new gradebook, nbgrader runs `alembic` by its bare name.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    url = settings.db_url if place.is_dir() else f"sqlite:///{place}"
    return TheirGradebook(url, settings.course_id)


def _points_by_cell(course: Course, lab: Lab, secret: str) -> dict[str, float]:
    with Grader(lab, course.settings.limits, secret) as grader:
        cells = by_cell(grader.not_started("").checks)
    return {name: total(check.max_score for check in checks) for name, checks in cells.items()}


def _prepare(theirs: Any, cells: dict[str, dict[str, float]], place: Path) -> None:
    """Adds the assignments that nbgrader lacks, once it is sure that all the others fit."""
    present = {
        assignment.name: {(n.name, c.name): c.max_score for n in notebooks for c in n.grade_cells}
        for assignment in theirs.assignments
        if (notebooks := assignment.notebooks) or assignment.submissions
    }
    for lab in cells.keys() & present.keys():
        if any(present[lab].get((lab, name)) != points for name, points in cells[lab].items()):
            raise InputError(
                f"{place}: its assignment '{lab}' has other test cells or points than the lab, so"
                " nothing was written. Run `export nbgrader` and `nbgrader generate_assignment`."
            )
    for lab in cells.keys() - present.keys():
        theirs.update_or_create_assignment(lab)
        theirs.add_notebook(lab, lab)
        for name, points in cells[lab].items():
            theirs.add_grade_cell(name, lab, lab, max_score=points, cell_type="code")


def _write_all(theirs: Any, grades: Grades, labs: Sequence[Lab], place: Path) -> Iterator[str]:
    written: Counter[str] = Counter()
    ungraded, overridden = [], []
    for standing in grades:
        theirs.update_or_create_student(standing.student.id)
        for grade in (g for g in standing.labs if any(g.lab == lab.id for lab in labs)):
            if grade.score is None:
                ungraded.append(f"{grade.student} ({grade.lab})")
            elif grade.counted or grade.adjustments:
                written[grade.lab] += 1
                if not _write(theirs, grade, grades.result(grade)):
                    overridden.append(f"{grade.student} ({grade.lab})")
    counts = ", ".join(f"{written[lab.id]:,} for {lab.id}" for lab in labs) or "none"
    yield f"Wrote scores into nbgrader's gradebook in {place}: {counts}."
    if overridden:
        yield f"Points given by hand in nbgrader still count for: {', '.join(overridden)}."
    if ungraded:
        yield f"Not graded, so not written. nbgrader may show 0 for: {', '.join(ungraded)}."


def _write(theirs: Any, grade: LabGrade, result: Result) -> bool:
    """Returns whether nbgrader now has our score, and none that someone gave by hand."""
    submitted = grade.counted and grade.counted.attempt.submitted
    time = {"timestamp": submitted.replace(tzinfo=None)} if submitted else {}
    submission = theirs.update_or_create_submission(grade.lab, grade.student, **time)
    [notebook] = (notebook for notebook in submission.notebooks if notebook.name == grade.lab)
    scores = {name: [c.score for c in checks] for name, checks in by_cell(result.checks).items()}
    # nbgrader has no place for an adjustment that is not also a grader's, so it joins this cell.
    scores.setdefault(cell_id(None), []).append(grade.adjusted)
    ours = [cell for cell in notebook.grades if cell.name in (SET_UP, *scores)]
    for cell in ours:
        cell.auto_score = total(scores.get(cell.name, ()))
        cell.needs_manual_grade = cell.manual_score is not None
    notebook.late_submission_penalty = grade.penalty or None
    theirs.db.commit()
    return all(cell.manual_score is None and not cell.extra_credit for cell in ours)
