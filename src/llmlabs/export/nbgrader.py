"""`export nbgrader`: a course folder for nbgrader, with one assignment for each lab.

nbgrader releases every file beside a notebook as it is. So the graders and the secret lie in a
folder of their own, and each assignment is proved in the form in which nbgrader will release it.
"""

import argparse
import importlib.util
import shutil
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from llmlabs.checking.grader import Grader
from llmlabs.course.course import SETTINGS_FILE, Course
from llmlabs.course.lab import Lab
from llmlabs.course.secret import course_secret
from llmlabs.errors import InputError
from llmlabs.export import bundle
from llmlabs.export.nbgrader_notebook import source_notebook
from llmlabs.hosted.llmlabs_cells import KIT, PRIVATE
from llmlabs.release.kit import Files
from llmlabs.release.proof import leaks
from llmlabs.release.publish import Unsafe, course_secrets
from llmlabs.student.folder import MANIFEST
from llmlabs.text import Language

CONFIG, OUR_CONFIG = "nbgrader_config.py", "llmlabs_config.py"

add_arguments = bundle.add_labs


def require_nbgrader() -> None:
    if not importlib.util.find_spec("nbgrader"):
        raise InputError("nbgrader is not installed. Run `python tasks.py install nbgrader`.")


def run(args: argparse.Namespace, course: Course) -> Iterator[str]:
    require_nbgrader()
    out, secret = args.out, course_secret(args.workdir)
    if (out / MANIFEST).exists():
        raise InputError(f"{out} is a release for students. Export to a folder of its own.")
    labs = course.select(args.lab)
    files = {OUR_CONFIG: _template(OUR_CONFIG)}
    if not (out / CONFIG).exists():
        files[CONFIG] = _template(CONFIG)
    for lab in labs:
        _refuse_anothers(out / "source" / lab.id)
        assignment = _assignment(course, lab, args.lang, args.workdir, secret)
        files |= {f"source/{lab.id}/{name}": data for name, data in assignment.items()}
    # Assignments from earlier exports must still find their graders.
    held = [
        x for x in course.all_labs.values() if x in labs or (out / "source" / x.id / KIT).exists()
    ]
    private = bundle.private_course(course, held, args.lang, secret, course.settings.limits)
    if (out / PRIVATE / SETTINGS_FILE).exists():
        shutil.rmtree(out / PRIVATE)
    bundle.write_folder(out / PRIVATE, private)
    bundle.write_folder(out, files)
    yield f"Wrote {out}, with the assignments {', '.join(lab.id for lab in labs)}."
    yield f"Keep it private: source/ and {PRIVATE}/ hold the solutions and the secret."
    if OUR_CONFIG.encode() not in (out / CONFIG).read_bytes():
        yield f'Add this line to your {CONFIG}: load_subconfig("{OUR_CONFIG}")'
    yield f"Next, in that folder: nbgrader generate_assignment {labs[0].id}"


def _assignment(course: Course, lab: Lab, language: Language, workdir: Path, secret: str) -> Files:
    kit = bundle.self_check_kit(course, [lab], language, workdir, notebooks=True)
    with Grader(lab, course.settings.limits, secret) as grader:
        source = source_notebook(lab, grader.not_started("").checks, language)
    name, folder = lab.notebook_file.name, f"assignments/{lab.id}/"
    # The handout's pictures.
    files = {
        path.removeprefix(folder): data
        for path, data in kit.items()
        if path.startswith(folder) and PurePosixPath(path).suffix not in (".md", ".ipynb")
    }
    files["llmlabs_cells.py"] = (bundle.HOSTED / "llmlabs_cells.py").read_bytes()
    released = files | {name: _as_released(source)}
    if faults := list(leaks(released, course.all_labs.values(), course_secrets(workdir))):
        raise Unsafe("\n  - ".join(["Nothing was exported.", *faults]))
    return files | {name: source, KIT: bundle.zipped(kit)}


def _as_released(source: bytes) -> bytes:
    import nbformat
    from nbgrader.preprocessors import ClearSolutions

    notebook, _ = ClearSolutions().preprocess(nbformat.reads(source.decode(), as_version=4), {})
    return str(nbformat.writes(notebook)).encode()


def _refuse_anothers(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()) and not (folder / KIT).exists():
        raise InputError(
            f"{folder} is an assignment that llmlabs did not make. Move it away first."
        )


def _template(name: str) -> bytes:
    return (bundle.TEMPLATES / f"{name}.txt").read_bytes()
