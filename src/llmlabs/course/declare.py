"""The decorators with which a lab declares its mistakes and the objects that its tests need."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


def mistake(slug: str, *, of: str, step: str | None = None) -> Callable[[F], F]:
    """Mark a wrong version of the function `of`, or of one step of it.

    The mark is read from the source, never at run time: wrong versions only run in workers.
    """
    return lambda function: function


def steps(of: str) -> Callable[[F], F]:
    """Mark a right version of the function `of` whose keyword-only parameters are its steps.

    Mistakes in different steps are combined, so pairs are recognised without being written.
    """
    return lambda function: function


@dataclass(frozen=True)
class Recipe:
    """An object that the worker builds for itself, because it cannot travel as plain data."""

    name: str
    args: tuple[Any, ...] = ()
    factory: Callable[..., Any] | None = field(default=None, compare=False, repr=False)

    def __repr__(self) -> str:
        return self.name + (f"({', '.join(map(repr, self.args))})" if self.args else "")


def in_worker(factory: Callable[..., Any]) -> Callable[..., Any]:
    """In `objects.py`: calling the decorated function gives a recipe for what it would return."""

    @functools.wraps(factory)
    def recipe(*args: Any) -> Recipe:
        return Recipe(factory.__name__, args, factory)

    return recipe
