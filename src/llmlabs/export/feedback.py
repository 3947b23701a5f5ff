"""`export feedback`: a zip that holds each student's own page."""

import argparse
import zipfile

from llmlabs.course.course import Course
from llmlabs.export.grade_table import add_arguments as add_arguments
from llmlabs.export.grade_table import chosen_grades
from llmlabs.export.saving import replacing
from llmlabs.gradebook.concerns import concerns
from llmlabs.gradebook.store import Gradebook
from llmlabs.report.site import with_progress
from llmlabs.report.student_page import student_page


def run(args: argparse.Namespace, course: Course) -> list[str]:
    with (
        Gradebook.open(args.workdir, create=False) as book,
        replacing(args.out) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        grades = chosen_grades(book, course, args).without_future_labs()
        standings = list(grades)
        for standing in with_progress(standings):
            results = [grades.result(grade) for grade in standing.labs]
            page = student_page(grades, standing, results, args.lang)
            archive.writestr(f"{grades.file_names[standing.student.id]}.html", page)
    wrote = f"Wrote the pages of {len(standings):,} students to {args.out}"
    return [*map(str, concerns(grades, standings)), wrote]
