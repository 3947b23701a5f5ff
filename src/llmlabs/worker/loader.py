"""Runs a student's file statement by statement, and steps over each statement that fails."""

import __future__

import ast
import builtins
import contextlib
import functools
import importlib.util
import inspect
import random
import sys
import traceback
from collections.abc import Callable, Collection
from types import CodeType, ModuleType
from typing import Any, Literal

from msgspec import Struct

from llmlabs.worker.magics import plain_python
from llmlabs.worker.statements import (
    PARSE_FAILURES,
    Unparsed,
    is_groundwork,
    is_harmless,
    is_setup,
    is_unwritten,
    statements,
)

MAX_REMARKS = 20

#: A cell (0 in a plain file) and a line.
Place = tuple[int, int]
Function = Callable[..., Any]


class Source(Struct, frozen=True):
    """One module to load: the bytes of a file, or the cells of a notebook by their numbers."""

    module: str
    filename: str
    functions: list[str]
    content: bytes = b""
    cells: dict[int, str] | None = None


class Definition(Struct, frozen=True):
    """What became of a graded function. `cause` and `code` describe what broke it."""

    state: Literal["written", "unwritten", "absent", "broken"]
    place: Place = (0, 0)
    cause: str = ""
    code: str = ""


class Remark(Struct, frozen=True):
    """A statement that was stepped over, or a file that could not be read at all."""

    kind: Literal["failed", "undecodable"]
    place: Place
    cause: str
    code: str = ""


class Loaded(Struct):
    definitions: dict[str, Definition]
    remarks: list[Remark]


def describe(error: BaseException) -> str:
    try:
        return f"{type(error).__name__}: {error}".removesuffix(": ")[:1000]
    except BaseException:
        return type(error).__name__


def builtin_base(error: BaseException) -> str:
    """The nearest type of an exception that both ends of the channel know."""
    known = (kind for kind in type(error).__mro__ if vars(builtins).get(kind.__name__) is kind)
    return str(next(known).__name__)


class Loader:
    """Builds one module. Its graded functions can later be swapped for stand-ins by name."""

    def __init__(self, source: Source, stand_ins: dict[str, Function]) -> None:
        self.source = source
        self.module = ModuleType(source.module)
        self.module.__file__ = source.filename
        self.report = Loaded({name: Definition("absent") for name in source.functions}, [])
        self._stand_ins = stand_ins
        self._switches: dict[str, Function] = {}
        self._lines: dict[int, list[str]] = {}

    def load(
        self,
        announce: Callable[[Place, bool], None] = lambda place, is_import: None,
        skip: Collection[Place] = (),
        definitions_only: bool = False,
    ) -> ModuleType:
        """`announce` hears of each statement that might hang, so that a next try can `skip` it."""
        sys.modules[self.source.module] = self.module
        for cell, statement in self._in_running_order():
            if isinstance(statement, Unparsed):
                self._broke(statement.function, (cell, statement.line), statement.cause)
                continue
            place = (cell, statement.lineno)
            if not is_harmless(statement):
                if place in skip or (definitions_only and not is_setup(statement)):
                    continue
                announce(place, isinstance(statement, ast.Import | ast.ImportFrom))
            self._run(statement, place)
        for name in self.source.functions:
            # Scratch code such as `softmax = softmax(x)` does not take a function away.
            setattr(self.module, name, self._switches.get(name) or self._switch(name, _unwritten))
        return self.module

    def place_of(self, error: BaseException) -> Place | None:
        """The last line of this module that the error passed through."""
        cells = {self._code_name(cell): cell for cell in self._lines}
        frames = reversed(list(traceback.walk_tb(error.__traceback__)))
        places = ((cells.get(frame.f_code.co_filename), line) for frame, line in frames)
        return next(((cell, line) for cell, line in places if cell is not None), None)

    def line_at(self, place: Place) -> str:
        cell, line = place
        return "".join(self._lines[cell][line - 1 : line]).strip()[:200]

    def _in_running_order(self) -> list[tuple[int, ast.stmt | Unparsed]]:
        cells = self._cells()
        self._lines = {cell: text.split("\n") for cell, text in cells.items()}
        found = [
            (cell, statement) for cell, text in cells.items() for statement in statements(text)
        ]
        if self.source.cells is None:
            return found
        # Cells may have been moved since they were run, so what others rely on also runs first.
        return [item for item in found if is_groundwork(item[1])] + found

    def _cells(self) -> dict[int, str]:
        if self.source.cells is not None:
            return {number: plain_python(cell) for number, cell in self.source.cells.items()}
        try:
            return {0: importlib.util.decode_source(self.source.content)}
        except (SyntaxError, ValueError, LookupError) as error:
            self.report.remarks.append(Remark("undecodable", (0, 1), describe(error)))
            return {}

    def _code_name(self, cell: int) -> str:
        return f"{self.source.filename}, cell {cell}" if cell else self.source.filename

    def _compile(self, statement: ast.stmt, cell: int) -> CodeType:
        # Annotations are left unevaluated: a type that was never imported harms no result.
        flags = __future__.annotations.compiler_flag
        module = ast.Module([statement], [])
        code: CodeType = compile(module, self._code_name(cell), "exec", flags, dont_inherit=True)
        return code

    def _run(self, statement: ast.stmt, place: Place) -> None:
        function = statement.name if isinstance(statement, ast.FunctionDef) else None
        try:
            code = self._compile(statement, place[0])
        except PARSE_FAILURES as error:
            unparsed = Unparsed.of(error, place[1], function)
            self._broke(function, (place[0], unparsed.line), unparsed.cause)
            return
        try:
            exec(code, vars(self.module))
        except NotImplementedError:
            pass  # Trying out a function before writing it deserves no remark.
        except BaseException as error:
            self._broke(function, place, describe(error))
        for name in self.source.functions:
            bound = vars(self.module).get(name)
            if callable(bound) and bound is not self._switches.get(name):
                setattr(self.module, name, self._switch(name, bound))
                empty = isinstance(statement, ast.FunctionDef) and is_unwritten(statement)
                self.report.definitions[name] = Definition(
                    "unwritten" if empty else "written", place
                )

    def _broke(self, function: str | None, place: Place, cause: str) -> None:
        definition = self.report.definitions.get(function or "")
        if function and definition and definition.state != "written":
            broken = Definition("broken", place, cause, self.line_at(place))
            self.report.definitions[function] = broken
            return
        remark = Remark("failed", place, cause, self.line_at(place))
        if len(self.report.remarks) < MAX_REMARKS and remark not in self.report.remarks:
            self.report.remarks.append(remark)

    def _switch(self, name: str, own: Function) -> Function:
        """Wrapped as soon as it is defined, so that aliases and default arguments switch too."""
        qualified, stand_ins = f"{self.source.module}.{name}", self._stand_ins

        @functools.wraps(own)
        def switch(*args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            if qualified not in stand_ins:
                return own(*args, **kwargs)
            args, kwargs = _by_position(own, args, kwargs)
            return stand_ins[qualified](*args, **kwargs)

        self._switches[name] = switch
        return switch


def _unwritten(*args: Any, **kwargs: Any) -> Any:
    raise NotImplementedError


def _by_position(
    function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """A student may rename parameters, so a stand-in is called by position where possible.

    A default of `random` is passed too, since it means this worker's generator and no other.
    """
    if kwargs or any(value is random for value in getattr(function, "__defaults__", None) or ()):
        with contextlib.suppress(TypeError, ValueError):
            bound = inspect.signature(function).bind(*args, **kwargs)
            parameters = list(bound.signature.parameters.values())
            while parameters and parameters[-1].name not in bound.arguments:
                if parameters[-1].default is random:
                    break
                parameters.pop()
            if all(p.kind is p.POSITIONAL_OR_KEYWORD for p in parameters):
                return tuple(bound.arguments.get(p.name, p.default) for p in parameters), {}
    return args, kwargs
