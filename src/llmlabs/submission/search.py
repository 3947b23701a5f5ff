"""Looks through one student's hand-in for the files that could be a lab's."""

import re
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from llmlabs.course.lab import Lab
from llmlabs.submission.manifest import is_release, read_manifest
from llmlabs.submission.names import (
    MANIFEST,
    OTHER_ARCHIVES,
    LabNames,
    split_code,
    split_copy,
    without_zip,
)
from llmlabs.submission.platforms import Bundle, work_of_several
from llmlabs.submission.reader import MAX_FOLDER_NESTING, MB, Reader
from llmlabs.submission.records import Notice
from llmlabs.submission.tree import NOT_A_ZIP, Node, Refused

MAX_FILE_BYTES = {".py": MB, ".ipynb": 50 * MB}
MAX_WORK_BYTES = {".py": 3 * MB, ".ipynb": 150 * MB}
MAX_WORK_FILES = 200
MAX_OTHER_SCRIPTS = 100

_DOWNLOAD = "it holds what looks like a platform's download. Collect that by itself"
_KITS_OWN = {"graders", "checkpoints", "src", "solutions", "tests", "docs", "work", "tasks.py"}
# In a notebook's JSON, a line starts after a quotation mark or an escaped line end.
_DEFINITION = rb'def (?:(?<![^\n\r"\xbf]def )|(?<=\\ndef ))[ \t]{0,9}(%s)\b'


class Evidence(IntEnum):
    """Why a file is taken for a lab's, from the best reason to the worst."""

    NAMED = 0  # bpe.py, BPE (2).py, bpe.py.txt
    MENTIONED = 1  # 张三_bpe.py, which defines some of the lab's functions
    CONTENT = 2  # 作业.py, which defines all of them


class Place(NamedTuple):
    """A path in a hand-in, without the marks of copying, whose numbers are in `copies`."""

    upload: int
    parts: tuple[str, ...] = ()
    copies: tuple[int, ...] = ()
    release: str | None = None

    def inside(self, name: str) -> "Place":
        stem, copy = split_copy(name.casefold())
        return self._replace(parts=(*self.parts, stem), copies=(*self.copies, copy))


@dataclass
class Candidate:
    lab: str
    evidence: Evidence
    node: Node
    place: Place
    suffix: str
    content: bytes
    defines_any: bool


@dataclass
class Findings:
    candidates: list[Candidate] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    #: Files that are not work, but have something to do with a lab, by that lab.
    near_misses: dict[str, list[Node]] = field(default_factory=dict)
    others: list[Node] = field(default_factory=list)
    is_download: bool = False


class Search:
    def __init__(self, labs: Mapping[str, Lab]) -> None:
        self.names = LabNames(labs)
        self._functions = {key: {f.encode() for f in lab.functions} for key, lab in labs.items()}
        every = {function for functions in self._functions.values() for function in functions}
        self._definition = re.compile(_DEFINITION % b"|".join(sorted(every)))

    def run(self, bundle: Bundle) -> Findings:
        found = Findings()
        with Reader() as reader:
            try:
                scripts = self._walk(bundle, reader, found)
                self._read(scripts, reader, found)
            except Refused as refusal:
                found.candidates.clear()
                found.notices.append(Notice(bundle.where, str(refusal)))
        return found

    def _walk(self, bundle: Bundle, reader: Reader, found: Findings) -> list[tuple[Node, Place]]:
        """Shallow files come first, so a limit that is reached spares them."""
        uploads = bundle.uploads or [0] * len(bundle.nodes)
        queue = deque(zip(bundle.nodes, map(Place, uploads), strict=True))
        scripts = []
        while queue:
            node, place = queue.popleft()
            if node.fault:
                found.notices.append(Notice(node.where, node.fault))
            elif node.has_entries:
                try:
                    entries = _entries(node, place, reader)
                except Refused as refusal:
                    found.notices.append(Notice(node.where, str(refusal)))
                    continue
                if theirs := {entry.name for entry in work_of_several(entries)}:
                    found.is_download = True
                    found.notices.append(Notice(node.where, _DOWNLOAD))
                    entries = [entry for entry in entries if entry.name not in theirs]
                release = read_manifest(entries, reader).release or place.release
                place = place.inside(without_zip(node.name))._replace(release=release)
                queue.extend((entry, place) for entry in entries if entry.name != MANIFEST)
            elif split_code(node.name):
                scripts.append((node, place))
            else:
                self._pass_over(node, found)
        return scripts

    def _pass_over(self, node: Node, found: Findings) -> None:
        found.others.append(node)
        if node.name.lower().endswith(OTHER_ARCHIVES):
            found.notices.append(Notice(node.where, NOT_A_ZIP))
        elif lab := self.names.exactly(node.name.partition(".")[0]):
            found.near_misses.setdefault(lab, []).append(node)

    def _read(self, scripts: list[tuple[Node, Place]], reader: Reader, found: Findings) -> None:
        unnamed = 0
        sizes = dict.fromkeys(MAX_WORK_BYTES, 0)
        for node, place in scripts:
            stem, suffix = split_code(node.name) or ("", "")
            unnamed += (is_unnamed := not self.names.within(stem)[0])
            if is_unnamed and unnamed > MAX_OTHER_SCRIPTS:
                found.others.append(node)
                continue
            try:
                content = reader.read(node, MAX_FILE_BYTES[suffix])
            except Refused as refusal:
                found.notices.append(Notice(node.where, str(refusal)))
                continue
            defined = {match[1] for match in self._definition.finditer(content)}
            touched = [lab for lab, functions in self._functions.items() if functions & defined]
            if (recognised := self._recognise(stem, defined, touched)) is None:
                found.others.append(node)
                for lab in touched:
                    found.near_misses.setdefault(lab, []).append(node)
                continue
            lab, evidence = recognised
            found.candidates.append(
                Candidate(lab, evidence, node, place.inside(stem), suffix, content, lab in touched)
            )
            sizes[suffix] += len(content)
            if len(found.candidates) > MAX_WORK_FILES:
                raise Refused(f"it goes past the limit of {MAX_WORK_FILES} lab files")
            if sizes[suffix] > (limit := MAX_WORK_BYTES[suffix]):
                raise Refused(f"its {suffix} files go past the limit of {limit // MB} MB in all")

    def _recognise(
        self, stem: str, defined: set[bytes], touched: list[str]
    ) -> tuple[str, Evidence] | None:
        if lab := self.names.exactly(stem):
            return lab, Evidence.NAMED
        if len(mentioned := [lab for lab in self.names.within(stem)[0] if lab in touched]) == 1:
            return mentioned[0], Evidence.MENTIONED
        if len(whole := [lab for lab in touched if self._functions[lab] <= defined]) == 1:
            return whole[0], Evidence.CONTENT
        return None


def _entries(node: Node, place: Place, reader: Reader) -> list[Node]:
    if len(place.parts) >= MAX_FOLDER_NESTING:
        raise Refused(f"it is more than {MAX_FOLDER_NESTING} folders deep")
    entries = reader.entries(node)
    return [e for e in entries if e.name not in _KITS_OWN] if is_release(entries) else entries
