"""Tells a class from one student's hand-in, by a look at the names inside a folder.

`spring/s1/bpe.py` and `s1/spring/bpe.py` have the same shape. A roster settles which is which;
without one, the outer folder is a student's unless there are signs that it is a wrapper.
"""

import re
from contextlib import ExitStack

from llmlabs.submission.identity import Directory
from llmlabs.submission.manifest import is_release
from llmlabs.submission.names import MANIFEST, LabNames, label_of, split_code, split_copy, squashed
from llmlabs.submission.platforms import platform_of, work_of_several
from llmlabs.submission.reader import MAX_CLASS_ENTRIES, MAX_FOLDER_NESTING, Reader
from llmlabs.submission.tree import Node, Refused

SUBMIT_ZIP = re.compile(r"submission(?:-(?P<id>.+))?", re.IGNORECASE)

_BESIDE_NBGRADERS = {"source", "release", "autograded", "nbgrader_config.py", "outbound"}
_LIKE_AN_ID = re.compile(r"[a-z]{0,3}\d+|student\d+")
_LIKE_A_VERSION = re.compile(
    r"(?:old|new|final|draft|backup|copy|v|version|try|attempt|备份)\d{0,2}"
)


class Survey(ExitStack):
    """What was listed can be read until this is closed."""

    def __init__(self, directory: Directory, labs: LabNames) -> None:
        super().__init__()
        self.reader = self.enter_context(Reader(max_listed=MAX_CLASS_ENTRIES))
        self._directory, self._labs = directory, labs
        self._listed: dict[str, list[Node]] = {}

    def open_source(self, root: Node) -> list[Node]:
        """Only the source itself may be a zip as large as a class. Raises Refused."""
        reader = self.enter_context(Reader(MAX_CLASS_ENTRIES, MAX_CLASS_ENTRIES))
        self._listed[root.where] = reader.entries(root)
        return self._listed[root.where]

    def peek(self, node: Node) -> list[Node]:
        """What cannot be listed is reported later, when it is read as a student's."""
        if node.where not in self._listed:
            try:
                self._listed[node.where] = self.reader.entries(node)
            except Refused:
                self._listed[node.where] = []
        return self._listed[node.where]

    def is_hand_in(self, node: Node, depth: int = 0) -> bool:
        """Whether nothing inside names a student, so that it is one student's work."""
        entries = self.peek(node)
        if is_release(entries) or any(entry.name == MANIFEST for entry in entries):
            return True
        inner = _folders(entries)
        if self._directory.lists(label_of(node.name)) and sum(map(self._is_known, inner)) < 2:
            return not work_of_several(entries)
        if self._is_surely_a_class(entries):
            return False
        if self._has_lab_file(entries):
            # A stray `bpe.py` may lie among students' folders, or a student's beside their data.
            return not self._possible_students(entries)
        if sum(e.is_zip and bool(SUBMIT_ZIP.fullmatch(label_of(e.name))) for e in inner) > 1:
            return False
        if not inner or depth > MAX_FOLDER_NESTING:
            return depth > 0
        return all(
            self._labs.is_generic(entry.name) and self.is_hand_in(entry, depth + 1)
            for entry in inner
        )

    def is_wrapper(self, node: Node, siblings: list[Node], depth: int) -> bool:
        """Whether a folder holds students' hand-ins, instead of being one."""
        label = label_of(node.name)
        if depth > MAX_FOLDER_NESTING or self._is_known(node):
            return False
        if node.is_zip and SUBMIT_ZIP.fullmatch(label):
            return False
        if len(siblings) <= 20 and all(self._labs.is_generic(other.name) for other in siblings):
            return not self.is_hand_in(node, 1)
        if len(siblings) > 1:
            # A class in sections. Without a roster, these would look just like students' folders.
            return not node.is_zip and sum(map(self._is_known, _folders(self.peek(node)))) > 1
        if self.is_hand_in(node, 1):
            return False
        entries = self.peek(node)
        if self._is_surely_a_class(entries):
            return True
        if len(inner := _folders(entries)) == 1:
            return self.is_wrapper(inner[0], inner, depth + 1)
        students = self._possible_students(entries)
        if _is_like_an_id(node) and not any(map(_is_like_an_id, students)):
            return False
        return len(students) > 1

    def owner_of(self, file: Node) -> str | None:
        """The student on the roster after whom a loose file, such as `s042_bpe.py`, is named."""
        stem, _ = split_code(file.name) or ("", "")
        if self._labs.exactly(stem):
            return None  # `bpe-1.py` is a copy, not student 1's.
        labels = (self._labs.within(name)[1] for name in (stem, split_copy(stem)[0]))
        return next((label for label in labels if label and self._directory.lists(label)), None)

    def _is_known(self, node: Node) -> bool:
        label = label_of(node.name)
        # A zip that named nobody may have left a student called `submission`.
        return (self._directory.lists if self._labs.is_generic(label) else self._directory.knows)(
            label
        )

    def _is_surely_a_class(self, entries: list[Node]) -> bool:
        return bool(platform_of(entries) or nbgrader_folder(entries)) or any(
            self._is_known(entry) if entry.has_entries else self.owner_of(entry)
            for entry in entries
        )

    def _has_lab_file(self, entries: list[Node]) -> bool:
        return any(self._labs.exactly(code[0]) for e in entries if (code := split_code(e.name)))

    def _possible_students(self, entries: list[Node]) -> list[Node]:
        return [
            folder
            for folder in _folders(entries)
            if not _LIKE_A_VERSION.fullmatch(squashed(label_of(folder.name)))
            and (not self._labs.is_generic(folder.name) or not self.is_hand_in(folder, 1))
            and self._has_work(folder, levels=4)
        ]

    def _has_work(self, node: Node, levels: int) -> bool:
        if node.is_zip or any(split_code(entry.name) for entry in self.peek(node)):
            return True
        return levels > 0 and any(self._has_work(f, levels - 1) for f in _folders(self.peek(node)))


def nbgrader_folder(entries: list[Node]) -> Node | None:
    """Where the hand-ins are, if this is an nbgrader course or its part of the exchange."""
    if not any(entry.name in _BESIDE_NBGRADERS for entry in entries):
        return None
    return next((e for e in entries if e.name in ("submitted", "inbound") and e.children), None)


def _folders(entries: list[Node]) -> list[Node]:
    return [entry for entry in entries if entry.has_entries]


def _is_like_an_id(node: Node) -> bool:
    return bool(_LIKE_AN_ID.fullmatch(squashed(label_of(node.name))))
