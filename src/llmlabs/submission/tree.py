"""Folders, zips and git commits as one kind of tree, which is read in place and never unpacked."""

import os
import re
import stat
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from llmlabs.submission.encoding import FILE_NAMES, encoding_of

MAX_NAME_LENGTH = 500

LINK = "it is a link, and links are never followed"
NOT_A_ZIP = "only zips are opened. Unpack it in place"
OUTSIDE = "its path leads outside the archive"


class Refused(Exception):
    """Something will not be read. The message says why, as a clause."""


@dataclass(slots=True)
class Node:
    """A file, which has `open`; a folder, which has `children`; or neither, for the reason `fault`.

    `where` is for people to read. `nesting` counts the zips that the node is inside.
    """

    name: str
    where: str
    open: Callable[[], IO[bytes]] | None = None
    children: Callable[[], list["Node"]] | None = None
    fault: str = ""
    size: int = 0
    nesting: int = 0
    on_disk: Path | None = None

    @property
    def is_zip(self) -> bool:
        return self.open is not None and self.name.lower().endswith(".zip")

    @property
    def has_entries(self) -> bool:
        return self.children is not None or self.is_zip


def from_disk(path: Path, where: str) -> Node:
    node = Node(path.name, where, on_disk=path)
    try:
        status = path.lstat()
    except OSError as error:
        node.fault = f"it cannot be read ({error.strerror})"
        return node
    # Python takes a Windows junction for a plain folder. Its reparse tag marks it as a link.
    if stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) & 0x20000000:
        node.fault = LINK
    elif stat.S_ISDIR(status.st_mode):
        node.children = partial(_list_folder, path, where)
    elif stat.S_ISREG(status.st_mode):
        node.open, node.size = lambda: path.open("rb"), status.st_size
    else:
        node.fault = "it is not an ordinary file"
    return node


def _list_folder(folder: Path, where: str) -> list[Node]:
    nodes = []
    for path in folder.iterdir():
        name = readable_name(path.name)
        nodes.append(from_disk(path, f"{where}/{name}"))
        nodes[-1].name = name
    return nodes


def from_paths(
    members: Sequence[tuple[str, int]], where: str, fill: Callable[[Node, int], None]
) -> list[Node]:
    """The top level of a flat list of paths, each with an index by which `fill` completes a file.

    Folders are split only when they are listed, so the thousands of files in a `.venv` cost little.
    """
    nodes = []
    folders = defaultdict(list)
    for path, index in members:
        name, slash, rest = path.removeprefix("./").partition("/")
        if name == ".." or (slash and not name) or name[1:] == ":":
            nodes.append(Node(path, f"{where}/{path}", fault=OUTSIDE))
        elif len(name) > MAX_NAME_LENGTH:
            fault = f"its name is longer than the limit of {MAX_NAME_LENGTH} characters"
            nodes.append(Node(name[:50], f"{where}/{name[:50]}…", fault=fault))
        elif slash:
            folders[name].append((rest.lstrip("/"), index))
        elif name:
            nodes.append(Node(name, f"{where}/{name}"))
            fill(nodes[-1], index)
    for name, inside in folders.items():
        place = f"{where}/{name}"
        nodes.append(Node(name, place, children=partial(from_paths, inside, place, fill)))
    return nodes


def readable_name(name: str) -> str:
    """A name from the disk as text. `unzip` leaves Chinese Windows' bytes in it, undecoded."""
    if re.search("[\udc80-\udcff]", name):
        [name] = decode_names([os.fsencode(name)])
    return unicodedata.normalize("NFC", name)


def decode_names(names: list[bytes]) -> list[str]:
    """File names in an unstated encoding. They are judged together, as one is too short to tell."""
    sample = b"\n".join(name for name in names if not name.isascii())
    encoding = encoding_of(sample, FILE_NAMES) or "cp437"
    return [name.decode(encoding, errors="replace") for name in names]
