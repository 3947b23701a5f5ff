"""A student's own files, and the self-check on them."""

import contextlib
from typing import Self

from llmlabs.checking.grader import Grader
from llmlabs.checking.program import Files, is_untouched, work_file
from llmlabs.course.course import Course
from llmlabs.course.lab import Lab
from llmlabs.errors import LabError
from llmlabs.result import Note, Result

#: The `student` of a self-check's result.
SELF = "me"


def work_files(lab: Lab) -> dict[str, bytes]:
    """All that a check of this lab reads: its own file, and those of the labs that it uses."""
    return {name: data for each in (*lab.uses, lab) for name, data in work_file(each).items()}


def is_started(lab: Lab) -> bool:
    return any(not is_untouched(lab, name, data) for name, data in work_file(lab).items())


def labs_in_play(course: Course) -> list[Lab]:
    """The course's labs, and any other that the student has begun."""
    return [lab for lab in course.all_labs.values() if lab in course.labs or is_started(lab)]


class SelfCheck:
    """Checks labs again and again, keeping each one's tests and workers warm."""

    def __init__(self, course: Course) -> None:
        self._limits = course.settings.limits
        self._graders: dict[str, Grader] = {}
        self._open = contextlib.ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._open.close()

    def check(self, lab: Lab, files: Files | None = None) -> Result:
        """Check the student's files as they are on disk, or else the ones given."""
        grader = self._grader(lab)
        files = work_files(lab) if files is None else files
        # An untouched lab needs no worker, and so none of the lab's packages.
        if any(is_untouched(lab, name, data) for name, data in files.items()):
            return grader.not_started(SELF)
        try:
            return grader.grade(files, SELF)
        except LabError as error:
            return Result(SELF, lab.id, "error", grader.max_score, notes=[Note(error.text)])

    def warm_up(self, lab: Lab) -> None:
        """Start a lab's workers ahead of its first save."""
        with contextlib.suppress(LabError):
            self._grader(lab).grade({lab.filename: lab.stub().encode("utf-8")})

    def _grader(self, lab: Lab) -> Grader:
        if lab.id not in self._graders:
            self._graders[lab.id] = self._open.enter_context(Grader(lab, self._limits))
        return self._graders[lab.id]
