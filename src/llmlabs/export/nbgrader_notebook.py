"""A lab as nbgrader's source notebook. Its test cells are one line each, and hold no test."""

import re
from collections.abc import Iterable
from typing import Any

from llmlabs.course.lab import Lab
from llmlabs.release.notebook import CHECK_HEADING, code_cell, markdown_cell, notebook, split_source
from llmlabs.result import CHECKPOINT, Check, total
from llmlabs.text import Language, Text

SET_UP = "set_up"

_SOLVED = re.compile(r"^ +# BEGIN SOLUTION.*\n((?:.*\n)*?) +# END SOLUTION", re.MULTILINE)
_UNSOLVED = re.compile(r"^(( +)# TODO.*\n(?: +#.*\n)*) +raise NotImplementedError$", re.MULTILINE)

_HOW = Text(
    "## Your work\n\nRun the cells from the top. Fill in each TODO, run its cell, and then run"
    " the check below. It takes the place of `python tasks.py check` here. Save the notebook,"
    " and hand it in through nbgrader.",
    "## 动手实现\n\n请从上到下依次运行单元格。每补全一个 TODO，就运行它所在的单元格，"
    "再运行下方的检查，它在这里代替 `python tasks.py check`。"
    "完成后保存笔记本，通过 nbgrader 提交。",
)
_TESTS = Text(
    "## Points\n\nFor you, each cell below runs the visible tests. Grading adds hidden ones.",
    "## 得分\n\n你运行下面的单元格时，只会执行可见测试；正式评分时还会加上隐藏测试。",
)


def by_cell(checks: Iterable[Check]) -> dict[str, list[Check]]:
    """The checks that each test cell stands for, by the cell's id."""
    cells: dict[str, list[Check]] = {}
    for check in checks:
        cells.setdefault(cell_id(check.function), []).append(check)
    return cells


def cell_id(function: str | None) -> str:
    return f"test_{function or CHECKPOINT}"


def source_notebook(lab: Lab, checks: Iterable[Check], language: Language) -> bytes:
    handout = lab.handout(language if lab.handout(language).exists() else "en")
    # As a test cell, the set-up is put back if a student changes or deletes it.
    set_up = f"%load_ext llmlabs_cells\n%llmlabs {lab.id} --set-up"
    cells = [
        markdown_cell(handout.read_text(encoding="utf-8")),
        markdown_cell(_HOW(language)),
        code_cell(set_up, nbgrader=_role(SET_UP, points=0)),
    ]
    for number, (name, text) in enumerate(_solved_parts(lab, language)):
        role = {"nbgrader": _role(name or f"part_{number}")} if "BEGIN SOLUTION" in text else {}
        cells.append(code_cell(text, **role))
    cells += [markdown_cell(CHECK_HEADING(language)), code_cell(f"%llmlabs {lab.id}")]
    cells.append(markdown_cell(_TESTS(language)))
    for name, its in by_cell(checks).items():
        role = {"nbgrader": _role(name, total(check.max_score for check in its))}
        cells.append(code_cell(f"%llmlabs_test {lab.id} {its[0].function or CHECKPOINT}", **role))
    return notebook(cells)


def _solved_parts(lab: Lab, language: Language) -> list[tuple[str | None, str]]:
    """The stub, for its translated prose, with each solution back in place below its TODO."""
    solutions = iter(_SOLVED.findall(lab.solution()))

    def solve(unsolved: re.Match[str]) -> str:
        todo, indent = unsolved.groups()
        return f"{todo}{indent}### BEGIN SOLUTION\n{next(solutions)}{indent}### END SOLUTION"

    parts = split_source(lab, lab.stub(language))
    return [(name, _UNSOLVED.sub(solve, text)) for name, text in parts]


def _role(name: str, points: float | None = None) -> dict[str, Any]:
    """A test cell has points, and a cell for the student's answer has none."""
    is_test = points is not None
    role = {"grade_id": name, "grade": is_test, "locked": is_test, "solution": not is_test}
    return role | {"schema_version": 3} | ({"points": points} if is_test else {})
