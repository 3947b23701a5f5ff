"""Builds a release, proves it, and only then writes it."""

import os
from collections.abc import Sequence
from pathlib import Path

from llmlabs.authoring.generate import generate
from llmlabs.checking.behaviour import record_is_current
from llmlabs.checking.grader import Grader
from llmlabs.course import secret
from llmlabs.course.course import Course
from llmlabs.course.lab import Lab
from llmlabs.errors import InputError, Problem
from llmlabs.release.build import manifest_for, release_files
from llmlabs.release.kit import Files
from llmlabs.release.proof import failure_alone, leaks
from llmlabs.student.folder import Changes, Manifest, lay_over
from llmlabs.text import Language


class Unsafe(Problem):
    """The release failed its proof, and was not written."""


def publish(
    course: Course,
    labs: Sequence[Lab],
    out: Path,
    language: Language,
    workdir: Path,
    notebooks: bool = False,
) -> tuple[Manifest, Changes]:
    """Labs already released into `out` stay in it, so that a course can come out week by week."""
    refuse_private_folder(course, out.resolve(), workdir.resolve())
    previous = Manifest.of(out)
    earlier = (
        [lab for name in previous.labs if (lab := course.all_labs.get(name))] if previous else []
    )
    labs = with_used(course, [*earlier, *labs])
    files = proved_files(course, labs, language, workdir, notebooks)
    manifest = manifest_for(files, labs, previous)
    return manifest, lay_over(out, manifest, files)


def with_used(course: Course, labs: Sequence[Lab]) -> list[Lab]:
    """These labs and those that they use, in the course's order."""
    wanted = {each.id for lab in labs for each in (*lab.uses, lab)}
    return [lab for lab in course.all_labs.values() if lab.id in wanted]


def proved_files(
    course: Course, labs: Sequence[Lab], language: Language, workdir: Path, notebooks: bool = False
) -> Files:
    """What students may have of these labs. Raises Unsafe rather than return anything else."""
    refresh(course, labs)
    files = release_files(course, labs, language, notebooks)
    faults = list(leaks(files, course.all_labs.values(), course_secrets(workdir)))
    if faults or (faults := list(filter(None, [failure_alone(files)]))):
        raise Unsafe("\n  - ".join(["Nothing was released.", *faults]))
    return files


def refresh(course: Course, labs: Sequence[Lab]) -> list[Path]:
    """Bring the generated files of these labs up to date. Returns those that were written."""
    written = []
    for lab in labs:
        if not (record_is_current(lab) and lab.checkpoint_file.exists()):
            with Grader(lab, course.settings.limits) as grader:
                written += generate(grader)
    return written


def course_secrets(workdir: Path) -> list[str]:
    stored = workdir / secret.FILE
    secrets = [stored.read_text(encoding="utf-8")] if stored.exists() else []
    return [*secrets, os.environ.get(secret.VARIABLE, "")]


def refuse_private_folder(course: Course, out: Path, workdir: Path) -> None:
    holds_private = any(path.is_relative_to(out) for path in (course.root, workdir))
    sources = ("solutions", "graders", "assignments", "checkpoints", "src")
    if holds_private or (out / "solutions").exists():
        raise InputError(
            f"{out} holds a course or its work folder. Release to a folder of its own."
        )
    if any(out.is_relative_to(course.root / source) for source in sources):
        raise InputError(f"{out} is among the course's own files. Release to a folder of its own.")
