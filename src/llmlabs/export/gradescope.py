"""`export gradescope`: the zip from which Gradescope builds an autograder."""

import argparse
import importlib.metadata
import json
import re
import sys
import tomllib
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from llmlabs.checking.grader import Grader
from llmlabs.course.course import Course
from llmlabs.course.secret import course_secret
from llmlabs.errors import InputError
from llmlabs.export.bundle import TEMPLATES, add_labs, extras_of, private_course, zipped
from llmlabs.export.saving import replacing
from llmlabs.hosted.gradescope import not_graded

#: In MB: the container to ask for, and what grading needs of it apart from a student's code.
PLAIN_MEMORY, MEMORY_WITH_EXTRAS = (768, 256), (3072, 1024)
# Visible and hidden tests each have a worker, and both are alive at once.
_WORKERS = 2
_LEAST_FOR_A_WORKER = 64


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_labs(parser)
    parser.add_argument(
        "--memory",
        type=int,
        metavar="MB",
        help=f"the container's memory (default: {PLAIN_MEMORY[0]};"
        f" {MEMORY_WITH_EXTRAS[0]} if a lab needs an extra)",
    )


def run(args: argparse.Namespace, course: Course) -> Iterator[str]:
    labs = course.select(args.lab)
    extras = extras_of(labs)
    usual, ours = MEMORY_WITH_EXTRAS if extras else PLAIN_MEMORY
    memory = usual if args.memory is None else args.memory
    if memory < (least := ours + _WORKERS * _LEAST_FOR_A_WORKER):
        raise InputError(f"--memory must be at least {least} MB for these labs.")
    limits = course.settings.limits
    limits = replace(limits, memory_mb=min(limits.memory_mb, (memory - ours) // _WORKERS))
    secret = course_secret(args.workdir)
    worth = {}
    for lab in labs:
        with Grader(lab, limits, secret) as grader:
            worth[lab.id] = grader.max_score
    bonus = [lab for lab, options in course.settings.labs.items() if options.bonus and lab in worth]
    points = sum(worth[lab] for lab in worth if lab not in bonus) or sum(worth.values())
    files = private_course(course, labs, args.lang, secret, limits)
    files["requirements.txt"] = _requirements(files["pyproject.toml"], extras)
    files[".python-version"] = f"{sys.version_info.major}.{sys.version_info.minor}\n".encode()
    files["not-graded.json"] = json.dumps(not_graded(args.lang)).encode()
    for script in ("setup.sh", "run_autograder"):
        # Read as text, since bash takes no Windows line ends.
        files[script] = (TEMPLATES / script).read_text(encoding="utf-8").encode()
    with replacing(args.out) as draft:
        draft.write_bytes(zipped(files))
    yield f"Wrote {args.out}, for {', '.join(lab.id for lab in labs)}."
    yield "It holds the solutions and the secret: upload it to Gradescope, and nowhere else."
    yield f"Give the autograder {points:g} points, and a container of at least {memory} MB."
    if extra := sum(worth.values()) - points:
        yield f"The bonus ({', '.join(bonus)}) can add {extra:g} points beyond that."
    if limits != course.settings.limits:
        yield f"Student code gets {limits.memory_mb} MB of that. --memory raises both."


def _requirements(pyproject: bytes, extras: Sequence[str]) -> bytes:
    """The versions installed here, since another numpy may draw other inputs from the secret."""
    project = tomllib.loads(pyproject.decode("utf-8"))["project"]
    offered = project["optional-dependencies"]
    wanted = [*project["dependencies"], *(r for extra in extras for r in offered.get(extra, ()))]
    return "".join(f"{_pinned(requirement)}\n" for requirement in wanted).encode()


def _pinned(requirement: str) -> str:
    name = re.split(r"[^\w.-]", requirement)[0]
    try:
        version = importlib.metadata.version(name).partition("+")[0]
    except importlib.metadata.PackageNotFoundError:
        return requirement
    return f"{re.split('[<>=~!; ]', requirement)[0]}=={version}"
