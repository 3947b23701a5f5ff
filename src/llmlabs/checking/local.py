"""Loads a lab into this very process, where no score is at stake: plain pytest and experiments."""

import functools
from types import ModuleType
from typing import Any

from msgspec.structs import replace

from llmlabs.checking.program import source_of, work_file
from llmlabs.course.declare import Recipe
from llmlabs.course.lab import Lab
from llmlabs.errors import InputError
from llmlabs.text import Text
from llmlabs.worker.loader import Loaded, Loader


class LocalModule:
    """A lab's module, whose functions build any recipes that they are passed."""

    def __init__(self, module: ModuleType, report: Loaded) -> None:
        self._module = module
        self._report = report

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._module, name)
        if not callable(value):
            return value

        @functools.wraps(value)
        def call(*args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            definition = self._report.definitions.get(name)
            if definition and definition.state == "broken":
                raise SyntaxError(f"{name}, line {definition.place[1]}: {definition.cause}")
            return value(*map(self._evaluate, args), **kwargs)

        return call

    def _evaluate(self, value: Any) -> Any:
        if isinstance(value, Recipe) and value.factory:
            return value.factory(*map(self._evaluate, value.args))
        return value


def load_locally(lab: Lab, *, solution: bool = False) -> LocalModule:
    """The student's file, or the solution, after the labs that it uses."""
    for each in (*lab.uses, lab):
        files = {each.filename: each.solution().encode("utf-8")} if solution else work_file(each)
        source = source_of(each, files)
        if source is None:
            raise InputError(
                Text(f"{each.student_file} is missing.", f"找不到 {each.student_file}。")
            )
        # Under its whole path, so that a debugger finds the file.
        path = each.solution_file if solution else each.assignment / source.filename
        loader = Loader(replace(source, filename=str(path)), {})
        loader.load()
    return LocalModule(loader.module, loader.report)
