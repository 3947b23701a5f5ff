"""Cuts source into top-level statements, so that a syntax error spoils only the one that has it."""

import ast
import copy
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

# A line at the left margin starts a statement, unless it can only continue one.
_STARTS = re.compile(r"(?![\s#)\]}]|(?:else|elif|except|finally)\b).")
_DEFINES = re.compile(r"^[ \t]*def\s+(\w+)", re.MULTILINE)
_UNFINISHED = ("was never closed", "unterminated triple-quoted", "unexpected EOF")
_MOST_PIECES_IN_A_STATEMENT = 400
_NAMES = (ast.Name, ast.Attribute)

PARSE_FAILURES = (SyntaxError, ValueError, RecursionError, MemoryError)


@dataclass(frozen=True)
class Unparsed:
    """A stretch of source that is not Python. `function` is the one that it set out to define."""

    line: int
    cause: str
    function: str | None

    @classmethod
    def of(cls, error: Exception, first_line: int, function: str | None) -> "Unparsed":
        cause = f"{type(error).__name__}: {getattr(error, 'msg', error)}"
        return cls(getattr(error, "lineno", None) or first_line, cause, function)


def statements(source: str) -> Iterator[ast.stmt | Unparsed]:
    parsed: Iterable[ast.stmt | Unparsed]
    try:
        parsed = ast.parse(source).body
    except PARSE_FAILURES:
        parsed = _piecewise(source.split("\n"))
    for statement in parsed:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            # One name to an import, so that a name that is missing does not take the others along.
            for alias in statement.names:
                single = copy.copy(statement)
                single.names = [alias]
                yield single
        else:
            yield statement


def is_unwritten(function: ast.FunctionDef) -> bool:
    """Whether a body holds nothing but a docstring and placeholders."""
    return all(map(_is_placeholder, function.body))


def is_harmless(statement: ast.stmt) -> bool:
    """Whether the statement calls nothing and imports nothing new, and so cannot hang."""
    match statement:
        case ast.Expr(value) | ast.Assign([ast.Name()], value):
            return _only_looks_up(value)
        case ast.Import([name]):
            return name.name in sys.modules
        case ast.ImportFrom(str(module), [name], 0):
            return name.name in getattr(sys.modules.get(module), "__dict__", ())
        case ast.FunctionDef(decorator_list=[], args=args):
            defaults = [*args.defaults, *filter(None, args.kw_defaults)]
            return all(isinstance(d, ast.Constant | ast.Name | ast.UnaryOp) for d in defaults)
    return False


def is_groundwork(statement: ast.stmt | Unparsed) -> bool:
    """An import, or a name for a literal value."""
    if isinstance(statement, ast.Assign):
        return not any(isinstance(node, ast.Name) for node in ast.walk(statement.value))
    return isinstance(statement, ast.Import | ast.ImportFrom)


def is_setup(statement: ast.stmt) -> bool:
    """Whether functions may need the statement, though it calls nothing itself."""
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        return not any(isinstance(node, ast.Call) for node in ast.walk(statement))
    return isinstance(statement, ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef)


def _only_looks_up(value: ast.expr) -> bool:
    """As a constant or a type alias does."""
    match value:
        case ast.Subscript(ast.Name(), ast.Tuple(parts)):
            return all(isinstance(part, _NAMES) for part in parts)
        case ast.Subscript(ast.Name(), part):
            return isinstance(part, _NAMES)
    return isinstance(value, ast.Constant)


def _is_placeholder(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
        case ast.Raise(ast.Name(name) | ast.Call(ast.Name(name))):
            return name == "NotImplementedError"
    return False


def _piecewise(lines: list[str]) -> Iterator[ast.stmt | Unparsed]:
    starts = [
        number
        for number, line in enumerate(lines)
        if number == 0 or (_STARTS.match(line) and not lines[number - 1].startswith("@"))
    ]
    borders = [*starts, len(lines)]
    piece = 0
    while piece < len(starts):
        ends = borders[piece + 1 : piece + _MOST_PIECES_IN_A_STATEMENT]
        parsed, pieces_used = _shortest_statement(lines, starts[piece], ends)
        yield from parsed
        piece += pieces_used


def _shortest_statement(
    lines: list[str], start: int, ends: list[int]
) -> tuple[list[ast.stmt] | list[Unparsed], int]:
    """A string or a bracket may reach the margin, so an unfinished piece takes in the next ones."""
    failures = []
    for pieces_used, end in enumerate(ends, 1):
        try:
            # Blank lines in front keep every line number true, in messages too.
            return ast.parse("\n" * start + "\n".join(lines[start:end])).body, pieces_used
        except PARSE_FAILURES as error:
            failures.append(error)
            if not any(sign in str(error) for sign in _UNFINISHED):
                break
    defined = _DEFINES.search("\n".join(lines[start : ends[0]]))
    # Python gives no line for a NUL.
    line = next((number for number in range(start, ends[0]) if "\0" in lines[number]), start)
    return [Unparsed.of(failures[0], line + 1, defined[1] if defined else None)], 1
