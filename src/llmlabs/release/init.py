"""Makes a new course folder from the course that came with the engine."""

from pathlib import Path

from llmlabs.course.course import SETTINGS_FILE, Course
from llmlabs.errors import InputError
from llmlabs.release.kit import SHIPPED, TEMPLATES, Files, kit_files, tree
from llmlabs.release.workflow import WORKFLOW, grading_workflow


def course_files(root: Path) -> Files:
    """A whole course, private parts and engine included, without any of its work."""
    files = kit_files(root, for_students=False)
    files[SETTINGS_FILE] = (root / SETTINGS_FILE).read_bytes()
    for folder in ("assignments", "checkpoints", "graders", "solutions"):
        files |= tree(root, root / folder)
    return files


def init(folder: Path) -> None:
    files = course_files(SHIPPED)
    files[WORKFLOW] = grading_workflow(Course(SHIPPED))
    if taken := [name for name in files if (folder / name).exists()]:
        raise InputError(f"{folder / taken[0]} exists already. Choose a new or empty folder.")
    if not (folder / "README.md").exists():
        files["README.md"] = (TEMPLATES / "README.course.md").read_bytes()
    if not (folder / "docs").exists():
        files |= tree(SHIPPED, SHIPPED / "docs")
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
