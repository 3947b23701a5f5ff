"""Divides a source into bundles, each of which is what one student handed in at one time."""

import os
from dataclasses import replace
from datetime import UTC, tzinfo
from pathlib import Path

from llmlabs.errors import InputError
from llmlabs.submission.identity import Directory
from llmlabs.submission.manifest import declared_student
from llmlabs.submission.names import OTHER_ARCHIVES, LabNames, label_of, split_code, squashed
from llmlabs.submission.platforms import Bundle, read_time, split_download
from llmlabs.submission.reader import MB
from llmlabs.submission.records import Claim, Notice
from llmlabs.submission.survey import SUBMIT_ZIP, Survey, nbgrader_folder
from llmlabs.submission.tree import NOT_A_ZIP, Node, Refused, from_disk, readable_name

_INSTRUCTORS_FILES = (".csv", ".tsv", ".xlsx", ".xls", ".md")


class Layout:
    """Its bundles can be read for as long as the survey is open."""

    def __init__(self, survey: Survey, directory: Directory, labs: LabNames, zone: tzinfo) -> None:
        self.bundles: list[Bundle] = []
        self.notices: list[Notice] = []
        #: Folders that were taken to hold students, though their names do not say so.
        self.wrappers: list[str] = []
        self._survey, self._directory, self._labs, self._zone = survey, directory, labs, zone

    def divide(self, source: Path, student: str | None = None) -> None:
        """With `student`, the whole source is that student's hand-in."""
        name = readable_name(Path(os.path.normpath(source.absolute())).name)
        root = replace(from_disk(source.resolve(), name), name=name)
        if root.open and not root.is_zip and not split_code(name):
            root.name += ".zip"
        if student is not None:
            self.bundles.append(Bundle(Claim(id=student), name, [root]))
        elif not root.has_entries:
            self._add_class([root], root, 0)
        else:
            try:
                entries = self._survey.open_source(root)
            except Refused as refusal:
                advice = "Give a folder or a zip. Any archive can be unpacked first."
                raise InputError(f"{source}: {refusal}. {advice}") from None
            if self._survey.is_hand_in(root):
                self._add_hand_in(root, is_source=True)
            else:
                self._add_class(entries, root, 0)

    def _add_class(self, entries: list[Node], folder: Node, depth: int) -> None:
        if inside := nbgrader_folder(entries):
            entries, folder = self._survey.peek(inside), inside
        bundles, entries = split_download(entries, self._zone, self._directory.knows)
        self.bundles += bundles
        inner = [entry for entry in entries if entry.has_entries]
        # Anyone can write a timestamp.txt, so it is believed only where nbgrader put it.
        is_nbgrader = label_of(folder.name) == "submitted" or (
            len(inner) > 1 and all(entry.children and self._timestamps(entry) for entry in inner)
        )
        for entry in entries:
            if not entry.has_entries:
                self._add_file(entry)
            elif is_nbgrader and self._timestamps(entry):
                self._add_nbgrader(entry)
            elif not bundles and self._survey.is_wrapper(entry, inner, depth):
                self.wrappers += [] if self._labs.is_generic(entry.name) else [entry.where]
                self._add_class(self._survey.peek(entry), entry, depth + 1)
            else:
                self._add_hand_in(entry)

    def _add_hand_in(self, node: Node, *, is_source: bool = False) -> None:
        label = label_of(node.name)
        bundle = Bundle(Claim(id=label), node.where, [node])
        from_submit = SUBMIT_ZIP.fullmatch(label) if node.is_zip or is_source else None
        is_nameless = is_source and self._labs.is_generic(label)
        if from_submit or is_nameless:
            declared = _declared(from_submit["id"] if from_submit else None, declared_student(node))
            if declared:
                bundle.claim, bundle.self_declared = Claim(id=declared), True
            elif is_source:
                reason = f"it does not say whose it is, so it is kept as '{label}'. Use --student"
                self.notices.append(Notice(node.where, reason, stored=True))
            else:
                reason = "it does not say whose it is. Name it `<id>.zip`"
                self.notices.append(Notice(node.where, reason))
                return
        self.bundles.append(bundle)

    def _add_file(self, node: Node) -> None:
        if node.fault:
            self.notices.append(Notice(node.where, node.fault))
        elif owner := self._survey.owner_of(node):
            self.bundles.append(Bundle(Claim(id=owner), node.where, [node]))
        elif node.name.lower().endswith(OTHER_ARCHIVES):
            self.notices.append(Notice(node.where, NOT_A_ZIP))
        elif not node.name.lower().endswith(_INSTRUCTORS_FILES):
            reason = "it is in no student's folder, and is not a lab named after a listed student"
            self.notices.append(Notice(node.where, reason))

    def _timestamps(self, student: Node) -> dict[str, Node]:
        return {
            assignment.name: file
            for assignment in self._survey.peek(student)
            if assignment.children
            for file in self._survey.peek(assignment)
            if file.name == "timestamp.txt"
        }

    def _add_nbgrader(self, student: Node) -> None:
        timestamps = self._timestamps(student)
        for assignment in self._survey.peek(student):
            bundle = Bundle(Claim(id=student.name), assignment.where, [assignment], "nbgrader")
            if file := timestamps.get(assignment.name):
                try:
                    text = self._survey.reader.read(file, MB)[:100].decode("latin-1")
                    bundle.submitted = read_time(text, UTC)
                except Refused as refusal:
                    self.notices.append(Notice(file.where, str(refusal)))
            self.bundles.append(bundle)


def _declared(in_name: str | None, in_manifest: str | None) -> str | None:
    """The zip's name wins, unless it is the manifest's id made safe, or a download's number."""
    if in_name and in_manifest:
        is_number = in_name.isdigit() and len(in_name) == 1
        return in_manifest if is_number or squashed(in_name) == squashed(in_manifest) else in_name
    return in_name or in_manifest
