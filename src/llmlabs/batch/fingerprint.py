"""All that a score depends on, apart from the submission. A result is reused until this changes."""

import functools
import hashlib
from collections.abc import Iterable
from pathlib import Path

import msgspec

import llmlabs
from llmlabs.course.lab import Lab
from llmlabs.course.settings import Limits

SCORING_PACKAGES = ("course", "worker", "checking")


def fingerprint(lab: Lab, limits: Limits, secret: str) -> str:
    parts = [engine_version(), _digest(lab.root, lab_files(lab)), limits, secret]
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()


def lab_files(lab: Lab) -> list[Path]:
    """The files that grading a lab reads, with those of the labs that it uses."""
    shared = sorted(lab.graders.parent.glob("*.py"))
    own = (
        path
        for part in (*lab.uses, lab)
        for path in (part.solution_file, part.checkpoint_file, *part.grader_files())
    )
    return [path for path in (*shared, *own) if path.exists()]


@functools.cache
def engine_version() -> str:
    """The code counts as well as the number, which stays the same between installs from git."""
    root = Path(llmlabs.__file__).parent
    files = (path for name in SCORING_PACKAGES for path in (root / name).rglob("*.py"))
    return f"{llmlabs.__version__}+{_digest(root, files)[:12]}"


def _digest(root: Path, paths: Iterable[Path]) -> str:
    """The same wherever the files are, and whichever line ends a checkout gave them."""
    contents = {
        path.relative_to(root).as_posix(): path.read_bytes().replace(b"\r\n", b"\n")
        for path in paths
    }
    return hashlib.sha256(msgspec.msgpack.encode(contents, order="sorted")).hexdigest()
