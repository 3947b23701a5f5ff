"""A release on disk, and how a newer one is laid over it without losing anyone's edits."""

import hashlib
import itertools
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath, PureWindowsPath

import msgspec

from llmlabs.errors import InputError
from llmlabs.text import Text

MANIFEST = "release.json"
FORMAT = 1
#: The parts of a release that must match each other for a self-check to work.
_KIT = (
    "src/",
    "graders/",
    "checkpoints/",
    "tasks.py",
    "check_notebook.py",
    "pyproject.toml",
    "course.yaml",
)


class Manifest(msgspec.Struct, frozen=True):
    """`files` holds each file's digest as released, which tells an edit from an old version."""

    format: int
    version: str
    built: str
    labs: list[str]
    files: dict[str, str]

    @classmethod
    def parse(cls, data: bytes, origin: object) -> "Manifest":
        try:
            manifest = msgspec.json.decode(data, type=cls)
        except msgspec.DecodeError as error:
            text = Text(f"{origin} is damaged: {error}.", f"{origin} 已损坏：{error}。")
            raise InputError(text) from None
        if manifest.format > FORMAT:
            raise InputError(
                Text(
                    f"{origin} is in a newer format. Copy your files into the new release instead.",
                    f"{origin} 的格式较新。请改为把你的文件复制到新版本中。",
                )
            )
        for name in manifest.files:
            if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts:
                text = Text(
                    f"{origin} names a path outside it: {name}", f"{origin} 含有越界路径：{name}"
                )
                raise InputError(text)
        return manifest

    @classmethod
    def of(cls, folder: Path) -> "Manifest | None":
        path = folder / MANIFEST
        return cls.parse(path.read_bytes(), path) if path.is_file() else None


def digest(content: bytes) -> str:
    """Line ends are ignored, since git on Windows changes them."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


@dataclass
class Changes:
    written: list[str] = field(default_factory=list)
    notices: list[Text] = field(default_factory=list)


def lay_over(
    folder: Path, manifest: Manifest, files: Mapping[str, bytes], keep: Collection[str] = ()
) -> Changes:
    """An edited file stays, with the new one beside it; an edited part of the kit is set aside."""
    previous = Manifest.of(folder)
    before = previous.files if previous else {}
    changes = Changes()
    for name, content in files.items():
        path = folder / PurePosixPath(name)
        present = digest(path.read_bytes()) if path.exists() else None
        if present == digest(content):
            continue
        if present not in (None, before.get(name)):
            if not name.startswith(_KIT):
                if digest(content) != before.get(name):
                    _write(path.with_name(f"{path.name}.new"), content)
                    changes.notices.append(_kept(name))
                continue
            changes.notices.append(_replaced(name, set_aside(path).name))
        _write(path, content)
        changes.written.append(name)
    for name in before.keys() - files.keys() - set(keep):
        path = folder / PurePosixPath(name)
        if path.is_file() and digest(path.read_bytes()) == before[name]:
            path.unlink()
    _write(folder / MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
    return changes


def set_aside(path: Path) -> Path:
    """Rename a file to a name that is not yet taken."""
    names = (path.with_name(f"{path.name}.orig{number or ''}") for number in itertools.count())
    return path.rename(next(name for name in names if not name.exists()))


def _write(path: Path, content: bytes) -> None:
    # By way of a rename, so that an interrupted run leaves no half file that looks like an edit.
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(content)
    partial.replace(path)


def _kept(name: str) -> Text:
    return Text(
        f"Kept the edited {name}. Its new version is in {name}.new: compare the two.",
        f"已保留修改过的 {name}。新版本在 {name}.new 中，请对照查看。",
    )


def _replaced(name: str, backup: str) -> Text:
    return Text(
        f"Replaced {name}, which is part of the kit. The edited copy is now {backup}.",
        f"{name} 属于工具本身，已被替换。修改过的副本已另存为 {backup}。",
    )
