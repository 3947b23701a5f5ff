"""`export workflow`: the workflow that `init` writes, with the course's present deadlines."""

import argparse
from collections.abc import Iterator

from llmlabs.course.course import Course
from llmlabs.export.saving import replacing
from llmlabs.release.workflow import WORKFLOW, grading_workflow


def run(args: argparse.Namespace, course: Course) -> Iterator[str]:
    with replacing(args.out) as draft:
        draft.write_bytes(grading_workflow(course))
    yield f"Wrote {args.out}. Commit it as {WORKFLOW} in the course's private repository."
    yield "It needs roster.csv there, and the repository secrets LLMLABS_SECRET and STUDENTS_TOKEN."
