"""Keeps the platform's sheet that work was last collected with, for `export` to fill in."""

import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import msgspec

from llmlabs.errors import InputError
from llmlabs.submission.columns import Sheet, find_columns
from llmlabs.submission.table import heading_key, read_table

Platform = Literal["canvas", "moodle"]

# An instructor who may not see SIS ids gets no columns for them.
_WITHOUT_SIS = ["student", "id", "section"]


class Kept(msgspec.Struct, frozen=True):
    """The sheet's own name, and the labs in the download that came with it."""

    name: str
    labs: list[str]
    version: int = 1


def read_sheet(path: Path, platform: Platform) -> Sheet:
    if platform == "moodle":
        return Sheet.read(path, [{"moodle"}], "the header of Moodle's grading worksheet")

    def is_canvas(row: list[str]) -> bool:
        keys = [heading_key(cell) for cell in row]
        return {"canvas", "sis"} <= find_columns(row).keys() or keys[:3] == _WITHOUT_SIS

    sheet = Sheet(read_table(path, is_canvas, "the header of Canvas's gradebook export"))
    if "id" in sheet.columns:
        sheet.columns["canvas"] = sheet.columns["sis"] = sheet.columns.pop("id")
    return sheet


def keep(workdir: Path, paths: Iterable[Path], labs: Iterable[str]) -> None:
    """Copy those of the files that are a platform's own."""
    platforms: tuple[Platform, ...] = ("canvas", "moodle")
    for path, platform in itertools.product(paths, platforms):
        try:
            read_sheet(path, platform)
        except InputError:
            continue
        copy = _copy(workdir, platform)
        copy.parent.mkdir(exist_ok=True)
        copy.write_bytes(path.read_bytes())
        copy.with_suffix(".json").write_bytes(msgspec.json.encode(Kept(path.name, sorted(labs))))


def kept(workdir: Path, platform: Platform) -> tuple[Path, Kept]:
    copy = _copy(workdir, platform)
    try:
        return copy, msgspec.json.decode(copy.with_suffix(".json").read_bytes(), type=Kept)
    except (FileNotFoundError, msgspec.DecodeError):
        raise InputError(
            f"No sheet from {platform.title()} has been collected with. Download one, and name it:"
            f" `export {platform} --sheet FILE`."
        ) from None


def _copy(workdir: Path, platform: Platform) -> Path:
    return workdir / "sheets" / f"{platform}.sheet"
