"""Divides a source among students: what is a wrapper, what a download, and what one hand-in."""

import re
from dataclasses import replace
from datetime import UTC, tzinfo
from pathlib import Path

from llmlabs.errors import InputError
from llmlabs.submission.identity import Directory
from llmlabs.submission.manifest import is_release, read_manifest
from llmlabs.submission.names import (
    MANIFEST,
    OTHER_ARCHIVES,
    LabNames,
    label_of,
    split_code,
    split_copy,
    squashed,
)
from llmlabs.submission.platforms import Bundle, platform_of, read_time, split_download
from llmlabs.submission.reader import MAX_CLASS_ENTRIES, MAX_FOLDER_NESTING, MB, Reader
from llmlabs.submission.records import Claim, Notice
from llmlabs.submission.tree import Node, Refused, from_disk, readable_name

_SUBMIT_ZIP = re.compile(r"submission(?:-(?P<id>.+))?", re.IGNORECASE)
_NBGRADER_FOLDERS = {"source", "release", "autograded", "nbgrader_config.py", "outbound"}


class Layout(Reader):
    """The bundles in a source. They can be read until this is closed."""

    def __init__(self, directory: Directory, labs: LabNames, zone: tzinfo) -> None:
        super().__init__(MAX_CLASS_ENTRIES)
        self.bundles: list[Bundle] = []
        self.notices: list[Notice] = []
        self._directory, self._labs, self._zone = directory, labs, zone
        self._listed: dict[str, list[Node]] = {}

    def divide(self, source: Path, student: str | None = None) -> None:
        """With `student`, the whole source is that student's hand-in."""
        if not source.exists():
            raise InputError(f"{source}: there is no such file or folder.")
        name = readable_name(
            source.absolute().name if source.name != ".." else source.resolve().name
        )
        root = replace(from_disk(source.resolve(), name), name=name)
        if root.open and not split_code(name) and not root.is_zip:
            root.name += ".zip"
        if student is not None:
            self.bundles.append(Bundle(Claim(id=student), name, [root]))
            return
        if not root.has_entries:
            self._add_class([root], root, 0)
            return
        try:
            entries = self._listed[root.where] = self.entries(root)
        except Refused as refusal:
            advice = "Give a folder or a zip. A very large zip can be unpacked first."
            raise InputError(f"{source}: {refusal}. {advice}") from None
        is_students = self._directory.knows(label_of(name)) and not platform_of(entries)
        if entries and ((is_students and not self._known(entries)) or self._is_hand_in(root, 0)):
            self._add_hand_in(root, is_source=True)
        else:
            self._add_class(entries, root, 0)

    def _peek(self, node: Node) -> list[Node]:
        """What cannot be listed is reported later, when it is read as a student's."""
        if node.where not in self._listed:
            try:
                self._listed[node.where] = self.entries(node)
            except Refused:
                self._listed[node.where] = []
        return self._listed[node.where]

    def _known(self, entries: list[Node]) -> int:
        return sum(e.has_entries and self._directory.knows(label_of(e.name)) for e in entries)

    def _is_hand_in(self, node: Node, depth: int) -> bool:
        """Whether nothing inside names a student, so that it is one student's work."""
        entries = self._peek(node)
        if is_release(entries) or any(entry.name == MANIFEST for entry in entries):
            return True
        if platform_of(entries) or self._known(entries) or self._nbgrader_folder(entries):
            return False
        inner = [entry for entry in entries if entry.has_entries]
        stems = [code[0] for entry in entries if (code := split_code(entry.name))]
        if any(self._labs.exactly(stem) for stem in stems):
            # A stray `bpe.py` may lie among students' folders, or a student's beside their data.
            return not any(self._has_work(e) for e in inner if not self._labs.is_generic(e.name))
        if any(self._owner_of_file(stem) for stem in stems):
            return False
        if sum(e.is_zip and bool(_SUBMIT_ZIP.fullmatch(label_of(e.name))) for e in inner) > 1:
            return False
        if not inner or depth > MAX_FOLDER_NESTING:
            return depth > 0
        return all(self._labs.is_generic(e.name) and self._is_hand_in(e, depth + 1) for e in inner)

    def _has_work(self, node: Node, depth: int = 3) -> bool:
        return node.is_zip or any(
            self._labs.exactly(code[0])
            if (code := split_code(entry.name))
            else depth and entry.has_entries and self._has_work(entry, depth - 1)
            for entry in self._peek(node)
        )

    def _is_wrapper(self, node: Node, siblings: list[Node], depth: int) -> bool:
        """Whether a folder holds students' hand-ins, instead of being one."""
        label = label_of(node.name)
        if depth > MAX_FOLDER_NESTING or self._directory.knows(label):
            return False
        if _SUBMIT_ZIP.fullmatch(label) and node.is_zip:
            return False
        if len(siblings) <= 20 and all(self._labs.is_generic(other.name) for other in siblings):
            return not self._is_hand_in(node, 1)
        if len(siblings) > 1:
            # A class in sections. Without a roster, these would look just like students' folders.
            return node.children is not None and self._known(self._peek(node)) > 1
        if self._is_hand_in(node, 1):
            return False
        entries = self._peek(node)
        inner = [entry for entry in entries if entry.has_entries]
        if platform_of(entries) or self._known(entries) or self._nbgrader_folder(entries):
            return True
        if len(inner) == 1:
            return self._is_wrapper(inner[0], inner, depth + 1)
        return not any(self._labs.is_generic(entry.name) for entry in inner) or (
            sum(not self._labs.is_generic(entry.name) for entry in inner) > len(inner) / 2
        )

    def _add_class(self, entries: list[Node], folder: Node, depth: int) -> None:
        if inside := self._nbgrader_folder(entries):
            entries, folder = self._peek(inside), inside
        bundles, entries = split_download(entries, self._zone, self._directory.knows)
        self.bundles += bundles
        inner = [entry for entry in entries if entry.has_entries]
        # Anyone can write a timestamp.txt, so it is believed only where nbgrader put it.
        is_nbgrader = label_of(folder.name) == "submitted" or (
            len(inner) > 1 and all(e.children and self._timestamps(e) for e in inner)
        )
        for entry in entries:
            if not entry.has_entries:
                self._add_file(entry)
            elif is_nbgrader and self._timestamps(entry):
                self._add_nbgrader(entry)
            elif not bundles and self._is_wrapper(entry, inner, depth):
                self._add_class(self._peek(entry), entry, depth + 1)
            else:
                self._add_hand_in(entry)

    def _add_hand_in(self, node: Node, *, is_source: bool = False) -> None:
        label = label_of(node.name)
        bundle = Bundle(Claim(id=label), node.where, [node])
        named = _SUBMIT_ZIP.fullmatch(label) if node.is_zip or is_source else None
        if named or (
            is_source and not self._directory.knows(label) and self._labs.is_generic(label)
        ):
            declared = (named and named["id"]) or None
            in_manifest = self._declared_in(node)
            # `submission-1.zip` may be a second download, and `submit` makes ids safe for names.
            if in_manifest and (not declared or _alike(declared, in_manifest)):
                declared = in_manifest
            if declared:
                bundle.claim, bundle.self_declared = Claim(id=declared), True
            elif is_source:
                reason = (
                    f"it does not say whose it is, so it is kept as '{label}'. Use --student ID"
                )
                self.notices.append(Notice(node.where, reason, stored=True))
            else:
                reason = "it does not say whose it is. Name it `<id>.zip`"
                self.notices.append(Notice(node.where, reason))
                return
        self.bundles.append(bundle)

    def _declared_in(self, node: Node) -> str | None:
        try:
            with Reader() as reader:
                entries = reader.entries(node)
                if len(entries) == 1 and entries[0].has_entries:
                    entries = reader.entries(entries[0])
                return read_manifest(entries, reader).student
        except Refused:
            return None

    def _add_file(self, node: Node) -> None:
        """A file among the students' folders. Sheets, notes and the like are passed over."""
        code = split_code(node.name)
        if code and (owner := self._owner_of_file(code[0])):
            self.bundles.append(Bundle(Claim(id=owner), node.where, [node]))
        elif node.fault:
            self.notices.append(Notice(node.where, node.fault))
        elif node.name.lower().endswith(OTHER_ARCHIVES):
            self.notices.append(Notice(node.where, "only zips are opened. Unpack it in place"))
        elif not node.name.lower().endswith((".csv", ".tsv", ".xlsx", ".xls", ".md")):
            reason = "it is in no student's folder, and its name is no known student's"
            self.notices.append(Notice(node.where, reason))

    def _owner_of_file(self, stem: str) -> str | None:
        for label in (stem, split_copy(stem)[0]):
            rest = self._labs.within(label)[1]
            if rest and self._directory.knows(rest):
                return rest
        return None

    def _nbgrader_folder(self, entries: list[Node]) -> Node | None:
        """Where the hand-ins are, if this is an nbgrader course or its part of the exchange."""
        if any(entry.name in _NBGRADER_FOLDERS for entry in entries):
            return next(
                (e for e in entries if e.name in ("submitted", "inbound") and e.children), None
            )
        return None

    def _timestamps(self, student: Node) -> dict[str, Node]:
        return {
            assignment.name: file
            for assignment in self._peek(student)
            if assignment.children
            for file in self._peek(assignment)
            if file.name == "timestamp.txt"
        }

    def _add_nbgrader(self, student: Node) -> None:
        timestamps = self._timestamps(student)
        for assignment in self._peek(student):
            bundle = Bundle(Claim(id=student.name), assignment.where, [assignment], "nbgrader")
            if file := timestamps.get(assignment.name):
                try:
                    bundle.submitted = read_time(self.read(file, MB)[:100].decode("latin-1"), UTC)
                except Refused as refusal:
                    self.notices.append(Notice(file.where, str(refusal)))
            self.bundles.append(bundle)


def _alike(in_name: str, in_manifest: str) -> bool:
    return (in_name.isdigit() and len(in_name) < 3) or squashed(in_name) == squashed(in_manifest)
