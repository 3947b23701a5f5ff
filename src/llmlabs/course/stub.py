"""Turns a solution into the stub that students fill in."""

import ast
import re
import textwrap

from llmlabs.course.texts import StubTexts
from llmlabs.errors import InputError

_BEGIN = re.compile(r"(?P<indent> +)# BEGIN SOLUTION:? *(?P<todo>.*)")
_END = re.compile(r" +# END SOLUTION\s*")
_WIDTH = 100


def make_stub(solution: str, filename: str, translation: StubTexts | None = None) -> str:
    """Replace each marked block by a TODO, and put the prose in another language if given one."""
    translation = translation or StubTexts()
    solution = _translate_docstrings(solution, filename, translation)
    owners = {
        line: node.name
        for node in _parse(solution, filename).body
        if isinstance(node, ast.FunctionDef)
        for line in range(node.lineno, (node.end_lineno or 0) + 1)
    }
    kept: list[str] = []
    opened: int | None = None
    for number, line in enumerate(solution.splitlines(), 1):
        if begin := _BEGIN.fullmatch(line):
            if opened or number not in owners:
                raise InputError(f"{filename}, line {number}: BEGIN SOLUTION is out of place.")
            opened = number
            todo = translation.todos.get(owners[number], begin["todo"])
            kept += _todo(todo, begin["indent"])
        elif _END.fullmatch(line):
            if not opened:
                raise InputError(f"{filename}, line {number}: END SOLUTION without a BEGIN.")
            opened = None
        elif not opened:
            kept.append(_translate_comment(line, translation))
    if opened:
        raise InputError(f"{filename}, line {opened}: BEGIN SOLUTION without an END.")
    return "\n".join(kept) + "\n"


def without_markers(solution: str) -> str:
    """The solution as a student might have handed it in."""
    lines = solution.splitlines()
    return "".join(f"{x}\n" for x in lines if not (_BEGIN.fullmatch(x) or _END.fullmatch(x)))


def graded_functions(stub: str) -> list[str]:
    """The functions that a stub leaves to the student, in order."""
    return [
        node.name
        for node in ast.parse(stub).body
        if isinstance(node, ast.FunctionDef)
        and ast.unparse(node.body[-1]) == "raise NotImplementedError"
    ]


def _parse(source: str, filename: str) -> ast.Module:
    try:
        return ast.parse(source)
    except SyntaxError as error:
        raise InputError(f"{filename}, line {error.lineno}: {error.msg}.") from None


def _todo(text: str, indent: str) -> list[str]:
    comment = textwrap.wrap(
        f"TODO: {text.strip()}".rstrip(": "),
        _WIDTH,
        initial_indent=f"{indent}# ",
        subsequent_indent=f"{indent}# ",
    )
    return [*comment, f"{indent}raise NotImplementedError"]


def _translate_comment(line: str, translation: StubTexts) -> str:
    code, _, comment = line.rpartition("# ")
    return f"{code}# {translation.comments[comment]}" if comment in translation.comments else line


def _translate_docstrings(source: str, filename: str, translation: StubTexts) -> str:
    """Only the prose is replaced: the examples, from the first `>>>` on, are shared."""
    module = _parse(source, filename)
    prose: list[tuple[ast.Module | ast.FunctionDef | ast.ClassDef, str]] = [
        (node, translation.docstrings.get(node.name, ""))
        for node in module.body
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
    ]
    lines = source.splitlines()
    for node, text in reversed([(module, translation.module), *prose]):
        if not text or ast.get_docstring(node) is None:
            continue
        docstring = node.body[0]
        old = lines[docstring.lineno - 1 : docstring.end_lineno]
        indent = " " * docstring.col_offset
        opening = old[0][: old[0].index('"""') + 3]
        first_example = next((i for i, line in enumerate(old) if ">>>" in line), None)
        ending = ["", *old[first_example:]] if first_example else [f'{indent}"""']
        body = textwrap.indent(text.strip(), indent).lstrip()
        joint = "\n" if first_example or "\n" in body else ""
        new = opening + body + (joint + "\n".join(ending) if joint else '"""')
        lines[docstring.lineno - 1 : docstring.end_lineno] = [new]
    return "\n".join(lines) + "\n"
