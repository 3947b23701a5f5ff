"""Loads a lab into this very process, where no score is at stake: plain pytest and experiments."""

import functools
from pathlib import Path
from types import ModuleType
from typing import Any

from llmlabs.course.declare import Recipe
from llmlabs.course.lab import Lab
from llmlabs.errors import InputError
from llmlabs.worker.loader import Loaded, Loader, Source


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
        path: Path = each.solution_file if solution else each.student_file
        if not path.exists():
            raise InputError(f"{path} is missing.")
        loader = Loader(Source(each.id, str(path), each.functions, path.read_bytes()), {})
        loader.load()
    return LocalModule(loader.module, loader.report)
