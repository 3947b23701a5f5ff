"""Generated submissions: files that stand alone, right or wrong in a known way."""

import ast
import copy
from collections.abc import Iterator, Mapping, Sequence

from llmlabs.authoring.catalogue import Catalogue, Variant
from llmlabs.course.lab import Lab
from llmlabs.course.stub import without_markers
from llmlabs.errors import LabError


def with_used_labs(lab: Lab, source: str) -> dict[str, bytes]:
    """The files of a submission in which the labs that this one uses are right."""
    used = {other.filename: other.solution().encode() for other in lab.uses}
    return used | {lab.filename: source.encode()}


def correct_styles(lab: Lab) -> dict[str, str]:
    """The solution and the other right answers in `graders/<lab>/correct/`, by name."""
    styles = sorted((lab.graders / "correct").glob("*.py"))
    others = {path.stem: path.read_text(encoding="utf-8") for path in styles}
    return {"solution": without_markers(lab.solution()), **others}


def replacing(source: str, functions: Mapping[str, str]) -> str:
    """`source` with other text in place of the named top-level functions."""
    lines = source.split("\n")
    for node in reversed(ast.parse(source).body):
        if isinstance(node, ast.FunctionDef) and node.name in functions:
            first = min([node.lineno, *(mark.lineno for mark in node.decorator_list)])
            lines[first - 1 : node.end_lineno] = [functions[node.name].rstrip()]
    return "\n".join(lines)


def with_unwritten(lab: Lab, source: str, functions: Sequence[str]) -> str:
    """`source` with the named functions as the stub has them."""
    stub = lab.stub()
    nodes = [node for node in ast.parse(stub).body if isinstance(node, ast.FunctionDef)]
    texts = {n.name: ast.get_source_segment(stub, n) or "" for n in nodes if n.name in functions}
    return replacing(source, texts)


def with_mistakes(catalogue: Catalogue, variants: Sequence[Variant]) -> str:
    """The solution with these mistakes in it: at most one to a function, or to a step of one."""
    source = without_markers(catalogue.lab.solution())
    return replacing(source, _Grafter(catalogue, source).functions(variants))


def _bound_names(statement: ast.stmt) -> Iterator[str]:
    match statement:
        case ast.FunctionDef() | ast.ClassDef():
            yield statement.name
        case ast.Import() | ast.ImportFrom():
            yield from ((alias.asname or alias.name).split(".")[0] for alias in statement.names)
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            yield name


class _Grafter(ast.NodeTransformer):
    """Rewrites parts of `mistakes.py` to live inside the solution's own file."""

    def __init__(self, catalogue: Catalogue, solution: str) -> None:
        self._catalogue = catalogue
        self._solution = {n: s for s in ast.parse(solution).body for n in _bound_names(s)}
        self._parts = {n: s for s in catalogue.module.body for n in _bound_names(s)}
        self._parts.pop("solution", None)
        self._function = ""
        self._placed: set[str] = set()

    def functions(self, variants: Sequence[Variant]) -> dict[str, str]:
        texts = {}
        for name in self._catalogue.lab.functions:
            if chosen := [variant for variant in variants if variant.function == name]:
                self._function = name
                wrong = self._wrong_function(chosen)
                parts = [*self._needed_by(wrong), wrong]
                texts[name] = "\n\n\n".join(map(ast.unparse, parts))
        return texts

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        match node.value:
            case ast.Name("solution") if node.attr == self._function:
                return ast.Name(f"plain_{node.attr}")
            case ast.Name("solution"):
                return ast.Name(node.attr)
        return self.generic_visit(node)

    def _adapted(self, statement: ast.stmt) -> ast.stmt:
        adapted: ast.stmt = self.visit(copy.deepcopy(statement))
        if isinstance(adapted, ast.FunctionDef):
            marks = ("mistake(", "steps(")
            kept = [d for d in adapted.decorator_list if not ast.unparse(d).startswith(marks)]
            adapted.decorator_list = kept
        return adapted

    def _wrong_function(self, chosen: Sequence[Variant]) -> ast.FunctionDef:
        stepwise = chosen[0].step and self._catalogue.stepwise[self._function]
        wrong = self._adapted(stepwise or self._parts[chosen[0].name])
        assert isinstance(wrong, ast.FunctionDef)
        wrong.name = self._function
        steps = [parameter.arg for parameter in wrong.args.kwonlyargs]
        for variant in chosen:
            if variant.step:
                wrong.args.kw_defaults[steps.index(variant.step)] = ast.Name(variant.name)
        return wrong

    def _needed_by(self, statement: ast.stmt) -> Iterator[ast.stmt]:
        """Each definition that `statement` uses, after those that it uses in turn."""
        plain = f"plain_{self._function}"
        for name in [node.id for node in ast.walk(statement) if isinstance(node, ast.Name)]:
            if name in self._placed or (name != plain and name not in self._parts):
                continue
            self._placed.add(name)
            if name == plain:
                original = copy.deepcopy(self._solution[self._function])
                assert isinstance(original, ast.FunctionDef)
                original.name = plain
                yield original
            elif name not in self._solution:
                part = self._adapted(self._parts[name])
                yield from self._needed_by(part)
                yield part
            elif not isinstance(self._parts[name], ast.Import | ast.ImportFrom):
                raise LabError(
                    f"{self._catalogue.lab.mistakes_file}, line {self._parts[name].lineno}: the"
                    f" solution has a '{name}' too. Rename this one, or use solution.{name}."
                )
