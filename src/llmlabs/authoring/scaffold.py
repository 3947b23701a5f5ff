"""Writes a small working lab for an author to turn into their own."""

import importlib.util
import keyword
import re
import sys
from pathlib import Path

from llmlabs.course.lab import Lab, files_under
from llmlabs.errors import InputError

_TEMPLATE = Path(__file__).parent / "template"
_PLACEHOLDER = "LAB"


def scaffold(root: Path, lab_id: str) -> Lab:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", lab_id) or keyword.iskeyword(lab_id):
        raise InputError(f"'{lab_id}' cannot name a lab. Use lower-case letters, digits and _.")
    if lab_id in sys.modules or importlib.util.find_spec(lab_id):
        raise InputError(
            f"'{lab_id}' cannot name a lab: it would hide Python's module of that name."
        )
    lab = Lab(root, lab_id)
    for path in (lab.solution_file, lab.graders, lab.assignment):
        if path.exists():
            raise InputError(f"{path} exists already.")
    for template in files_under(_TEMPLATE):
        relative = template.relative_to(_TEMPLATE).with_suffix("").as_posix()
        target = root / relative.replace(_PLACEHOLDER, lab_id)
        target.parent.mkdir(parents=True, exist_ok=True)
        text = template.read_text(encoding="utf-8").replace(_PLACEHOLDER, lab_id)
        target.write_text(text, encoding="utf-8", newline="\n")
    return lab
