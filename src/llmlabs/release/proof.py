"""Proves, before anything is written, that files for students give nothing away and work alone."""

import ast
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from llmlabs.course.lab import Lab
from llmlabs.release.build import is_private

# Shorter code than this, such as `return total`, turns up anywhere by chance.
_TELLING_BODY = 24
_TELLING_LINE = 48
_TELLING_RUN = 64
_MIN_SECRET = 8

_CHECK = (
    "import pathlib, sys; sys.path.insert(0, 'src'); from llmlabs.cli import main; "
    "sys.exit(main(['check', '--json'], course=pathlib.Path.cwd()))"
)


def leaks(files: Mapping[str, bytes], labs: Iterable[Lab], secrets: Iterable[str]) -> Iterator[str]:
    """A sentence for each private thing found, whatever file it is in and however it is spaced."""
    squeezed = {name: _squeeze(_text_of(name, data)) for name, data in files.items()}
    needles = {_squeeze(secret): "the secret" for secret in secrets if len(secret) >= _MIN_SECRET}
    for lab in labs:
        needles |= _private_code(lab)
    for name, text in squeezed.items():
        top, *rest = name.split("/", 2)
        if top == "solutions" or (top == "graders" and is_private(rest[-1])):
            yield f"{name} is private."
        found = dict.fromkeys(what for needle, what in needles.items() if needle in text)
        yield from (f"{name} holds {what}." for what in found)


def failure_alone(files: Mapping[str, bytes]) -> str | None:
    """Runs a self-check from these files only, and returns its complaint if it has one."""
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(data)
        run = subprocess.run(
            [sys.executable, "-c", _CHECK],
            cwd=folder,
            env={**os.environ, "PYTHONUTF8": "1", "GITHUB_ACTIONS": ""},
            capture_output=True,
            encoding="utf-8",
        )
    if run.returncode == 0:
        return None
    return "Its self-check fails: " + (run.stderr.strip().rpartition("\n")[2] or run.stdout[:500])


def _text_of(name: str, data: bytes) -> str:
    text = data.decode("utf-8", "replace")
    if name.endswith(".ipynb"):
        return "\n".join("".join(cell["source"]) for cell in json.loads(text)["cells"])
    return text


def _squeeze(text: str) -> str:
    return "".join(text.split())


def _private_code(lab: Lab) -> dict[str, str]:
    needles: dict[str, str] = {}
    given = _squeeze(lab.stub())
    for function, lines in _bodies(lab.solution_file):
        if function in lab.functions:
            runs = ["".join(lines[start : start + 3]) for start in range(len(lines))]
            telling = [line for line in lines if len(line) >= _TELLING_LINE]
            telling += [run for run in runs if len(run) >= _TELLING_RUN]
            if len(body := "".join(lines).removeprefix("return")) >= _TELLING_BODY:
                telling.append(body)
            what = f"part of the solution of {lab.id}.{function}"
            needles |= {needle: what for needle in telling if needle not in given}
    for path in lab.grader_files():
        relative = path.relative_to(lab.graders).as_posix()
        if path.suffix == ".py" and is_private(relative):
            # Tests share helpers and set-up with each other, so only a whole one counts.
            for function, lines in _bodies(path):
                is_helper = path.name.startswith("test_") and not function.startswith("test_")
                if not is_helper and len(body := "".join(lines)) >= _TELLING_RUN:
                    needles[body] = f"{function} from graders/{lab.id}/{relative}"
    return needles


def _bodies(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Each function's lines of code, squeezed, without its docstring and comments."""
    source = path.read_text(encoding="utf-8")
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef):
            code = node.body[bool(ast.get_docstring(node)) :]
            lines = source.split("\n")[code[0].lineno - 1 : node.end_lineno] if code else []
            yield node.name, [x for x in map(_squeeze, lines) if x and not x.startswith("#")]
