"""A lab's known mistakes, read from the source of `mistakes.py` without running it."""

import ast
import itertools
from dataclasses import dataclass

from llmlabs.course.lab import Lab
from llmlabs.course.yamlfile import suggestion
from llmlabs.errors import LabError


@dataclass(frozen=True)
class Variant:
    """One way of making a mistake: the function `name` in `mistakes.py`."""

    slug: str
    function: str
    step: str | None
    name: str


class Catalogue:
    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        path = lab.mistakes_file
        self.source = path.read_text(encoding="utf-8") if path.exists() else ""
        try:
            self.module = ast.parse(self.source)
        except SyntaxError as error:
            raise LabError(f"{path}, line {error.lineno}: {error.msg}.") from None
        self.variants: list[Variant] = []
        #: For each function that has one, its `@steps` version.
        self.stepwise: dict[str, ast.FunctionDef] = {}
        marked = [
            (node, mark)
            for node in self.module.body
            if isinstance(node, ast.FunctionDef)
            for mark in node.decorator_list
        ]
        for node, mark in marked:
            match mark:
                case ast.Call(ast.Name("steps"), [ast.Constant(str(function))]):
                    self.stepwise[self._known(function, mark)] = node
        for node, mark in marked:
            if isinstance(mark, ast.Call) and ast.unparse(mark.func) == "mistake":
                self.variants.append(self._variant(node, mark))

    @property
    def slugs(self) -> list[str]:
        return list(dict.fromkeys(variant.slug for variant in self.variants))

    def pairs(self) -> list[tuple[Variant, Variant]]:
        """Every two mistakes that lie in different steps of one function."""
        stepped = [variant for variant in self.variants if variant.step]
        return [
            (a, b)
            for a, b in itertools.combinations(stepped, 2)
            if a.function == b.function and a.step != b.step and a.slug != b.slug
        ]

    def _variant(self, node: ast.FunctionDef, mark: ast.Call) -> Variant:
        options = {option.arg: option.value for option in mark.keywords}
        match mark.args, options.pop("of", None), options.pop("step", ast.Constant(None)):
            case [ast.Constant(str(slug))], ast.Constant(str(function)), ast.Constant(
                str() | None as step
            ) if not options:
                self._known(function, mark)
            case _:
                raise self._fault(
                    mark, 'write @mistake("slug", of="function"), with plain strings.'
                )
        if step is not None:
            stepwise = self.stepwise.get(function)
            steps = [parameter.arg for parameter in stepwise.args.kwonlyargs] if stepwise else []
            if step not in steps:
                raise self._fault(
                    mark, f"{function} has no step '{step}'. {suggestion(step, steps)}"
                )
        return Variant(slug, function, step, node.name)

    def _known(self, function: str, mark: ast.expr) -> str:
        if function not in self.lab.functions:
            hint = suggestion(function, self.lab.functions)
            raise self._fault(mark, f"the lab has no function '{function}'. {hint}")
        return function

    def _fault(self, node: ast.expr, cause: str) -> LabError:
        return LabError(f"{self.lab.mistakes_file}, line {node.lineno}: {cause}")
