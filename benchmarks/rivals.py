"""A lab's own tests, set up for nbgrader, for Otter, and for a pytest process per student.

They get the tests' code unchanged, with light helpers in place of this kit's, so that none of
them pays for importing it.
"""

import ast
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import nbformat
from nbgrader.api import Gradebook

from benchmarks.classes import Run, student, write
from llmlabs.course.lab import Lab

OTTER = "otter-grader==7.0.0"
HELPERS = """
import copy, inspect, random, types
import numpy as np
import reference

def assert_same(actual, expected, **_):
    if isinstance(expected, (tuple, list)):
        for part, wanted in zip(actual, expected, strict=True):
            assert_same(part, wanted)
        return
    assert np.shape(actual) == np.shape(expected)
    assert (np.asarray(actual).dtype == bool) == (np.asarray(expected).dtype == bool)
    np.testing.assert_allclose(actual, expected, atol=1e-6, rtol=1e-5)

def call_unchanged(function, *args):
    before = copy.deepcopy(args)
    result = function(*args)
    assert_same(args, before)
    return result

def each(function, cases):
    return [function(*args) for args in cases]

def run(test, names):
    fixtures = dict(student=types.SimpleNamespace(**names), solution=reference)
    fixtures.update(rng=np.random.default_rng(0), rand=random.Random(0))
    test(*(fixtures[name] for name in inspect.signature(test).parameters))
"""


class Rivals:
    """Each method sets its tool up in a new folder, and times only the grading."""

    def __init__(self, lab: Lab, scratch: Path, otter: Path | None) -> None:
        self._lab, self._scratch, self._otter = lab, scratch, otter
        self._tests: list[str] = []
        code = [HELPERS]
        for path in sorted(lab.graders.glob("test_*.py")):
            for node in ast.parse(path.read_text(encoding="utf-8")).body:
                if isinstance(node, ast.FunctionDef) and node.name.startswith("test_"):
                    marks, node.decorator_list = ast.unparse(node.decorator_list[0]), []
                    self._tests += [] if marks.endswith("points=0)") else [node.name]
                if not isinstance(node, ast.Import | ast.ImportFrom):
                    code.append(ast.unparse(node))
        self._support = {"checks.py": "\n".join(code), "reference.py": lab.solution()}

    def nbgrader(self, sources: Sequence[str]) -> Run:
        folder = self._folder("source/lab")
        answer = _cell("pass", "answer", solution=True, grade=False, locked=False)
        graded = {"solution": False, "grade": True, "locked": True, "points": 1}
        tests = [
            _cell(f"import checks\nchecks.run(checks.{name}, globals())", name, **graded)
            for name in self._tests
        ]
        write(folder / "source/lab/lab.ipynb", _notebook([answer, *tests]))
        command = [sys.executable, "-m", "nbgrader"]
        _run(folder, *command, "generate_assignment", "lab")
        for number, source in enumerate(sources):
            handed_in = folder / "submitted" / student(number) / "lab"
            shutil.copytree(folder / "release/lab", handed_in)
            notebook = nbformat.read(handed_in / "lab.ipynb", as_version=4)
            notebook.cells[0].source = _without_main(source)
            nbformat.write(notebook, handed_in / "lab.ipynb")
        seconds = sum(_run(folder, *command, s, "lab") for s in ("autograde", "generate_feedback"))
        with Gradebook(f"sqlite:///{folder / 'gradebook.db'}") as book:
            scores = [book.find_submission("lab", student(n)).score for n in range(len(sources))]
        return Run(seconds, [score == len(self._tests) for score in scores])

    def otter(self, sources: Sequence[str]) -> Run:
        otter, folder = self._otter or _install_otter(), self._folder()
        for name in self._tests:
            write(
                folder / "tests" / f"{name}.py",
                f"from otter.test_files import test_case\nOK_FORMAT = False\nname = {name!r}\n"
                "@test_case(points=1)\ndef test(env):\n"
                f"    import checks\n    checks.run(checks.{name}, env)\n",
            )
        _run(folder, otter, "generate", *self._support)
        seconds, full_marks = 0.0, []
        for source in sources:
            write(folder / "lab.ipynb", _notebook([_cell(_without_main(source))]))
            seconds += _run(folder, otter, "run", "--no-logo", "lab.ipynb")
            tests = json.loads((folder / "results.json").read_bytes())["tests"]
            full_marks.append(sum(test.get("score", 0) for test in tests) == len(self._tests))
        return Run(seconds, full_marks)

    def pytest(self, sources: Sequence[str]) -> Run:
        folder = self._folder()
        tests = (f"def {name}(): checks.run(checks.{name}, vars(work))" for name in self._tests)
        write(folder / "test_lab.py", "\n".join(["import checks, work", *tests]))
        environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        started, full_marks = time.perf_counter(), []
        for number, source in enumerate(sources):
            write(folder / student(number) / "work.py", source)
            ended = subprocess.run(
                [sys.executable, "-m", "pytest", "-q", "test_lab.py"],
                cwd=folder,
                env=environment | {"PYTHONPATH": student(number)},
                capture_output=True,
            )
            full_marks.append(ended.returncode == 0)
        return Run(time.perf_counter() - started, full_marks)

    def _folder(self, support_in: str = "") -> Path:
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        for name, code in self._support.items():
            write(folder / support_in / name, code)
        return folder


def _install_otter() -> Path:
    """In an environment of its own, since it pins packages that nbgrader uses too."""
    home = Path(sys.prefix, "otter")
    if not (home / "bin/otter").exists():
        print(f"Installing {OTTER} in {home}", file=sys.stderr)
        venv.create(home, with_pip=True)
        _run(home, home / "bin/pip", "install", OTTER, "ipykernel", "numpy")
    return home / "bin/otter"


def _run(folder: Path, *command: str | Path) -> float:
    # A kernel is started by the name `python`, which must be the tool's own.
    path = f"{Path(command[0]).parent}{os.pathsep}{os.environ['PATH']}"
    started = time.perf_counter()
    ended = subprocess.run(
        command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    if ended.returncode:
        raise SystemExit(f"{command} failed:\n{ended.stderr}")
    return time.perf_counter() - started


def _without_main(source: str) -> str:
    return source.replace('__name__ == "__main__"', "False")


def _cell(source: str, name: str = "", **role: object) -> Any:
    metadata = {"nbgrader": {"grade_id": name, "schema_version": 3, **role}} if name else {}
    return nbformat.v4.new_code_cell(source, metadata=metadata)


def _notebook(cells: list[Any]) -> str:
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return str(
        nbformat.writes(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}))
    )
