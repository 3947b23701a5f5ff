"""Writes an export whole or not at all, and never over what is not one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from llmlabs.errors import InputError
from llmlabs.gradebook.store import FILENAME


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write to, which takes the place of `path` if all goes well."""
    if path.name in (FILENAME, "course.yaml"):
        raise InputError(f"{path}: an export must not replace this file. Choose another --out.")
    if path.exists() and not path.is_file():
        yield path  # A pipe or a device, such as /dev/stdout, is written to and never replaced.
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        yield draft
        draft.replace(path)
    except PermissionError:
        raise InputError(f"{path}: cannot be written. Is it open in a spreadsheet?") from None
    finally:
        draft.unlink(missing_ok=True)
