"""Finds what a student would have to read in the wrong language, or could not read at all."""

import ast
import io
import re
import tokenize
from collections.abc import Iterator, Sequence

from llmlabs.authoring.catalogue import Catalogue
from llmlabs.checking.suite import Test
from llmlabs.course.lab import Lab
from llmlabs.course.texts import HINT_COUNT, MistakeTexts, StubTexts
from llmlabs.text import Language

_FOR_TOOLS = re.compile(r"TODO|noqa|type:|fmt:")


def missing_texts(
    catalogue: Catalogue, tests: Sequence[Test], languages: Sequence[Language]
) -> Iterator[str]:
    for language in languages:
        for gap in _gaps(catalogue, tests, language):
            yield f"texts.{language}.yaml {gap}."
        handout = catalogue.lab.handout(language)
        if not handout.exists():
            yield f"The handout {handout.relative_to(catalogue.lab.root)} is missing."


def _gaps(catalogue: Catalogue, tests: Sequence[Test], language: Language) -> Iterator[str]:
    lab = catalogue.lab
    texts = lab.texts.translations[language]
    if not texts.title:
        yield "lacks title"
    for name in lab.functions:
        if len(texts.hints.get(name, [])) != HINT_COUNT:
            yield f"needs {HINT_COUNT} entries in hints.{name}"
    for slug in catalogue.slugs:
        mistake = texts.mistakes.get(slug, MistakeTexts())
        if not (mistake.what and mistake.why and len(mistake.hints) == HINT_COUNT):
            yield f"needs what, why and {HINT_COUNT} hints in mistakes.{slug}"
    for slug in texts.mistakes.keys() - set(catalogue.slugs):
        yield f"has mistakes.{slug}, which is not in mistakes.py"
    for check in texts.checks.keys() - {test.id for test in tests}:
        yield f"has checks.{check}, which is not a test"
    if language != "en":
        yield from (f"lacks checks.{test.id}" for test in tests if test.id not in texts.checks)
        if lab.texts.translations["en"].checkpoint_alone and not texts.checkpoint_alone:
            yield "lacks checkpoint_alone"
        yield from _stub_gaps(lab, texts.stub)


def _stub_gaps(lab: Lab, texts: StubTexts) -> Iterator[str]:
    stub = lab.stub()
    module = ast.parse(stub)
    if ast.get_docstring(module) and not texts.module:
        yield "lacks stub.module"
    for node in module.body:
        documented = isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node)
        if documented and (name := getattr(node, "name", "")) not in texts.docstrings:
            yield f"lacks stub.docstrings.{name}"
    yield from (f"lacks stub.todos.{name}" for name in lab.functions if name not in texts.todos)
    solution_lines = set(lab.solution().splitlines())
    for token in tokenize.generate_tokens(io.StringIO(stub).readline):
        comment = token.string.removeprefix("# ")
        is_given = token.type == tokenize.COMMENT and token.line.rstrip("\n") in solution_lines
        if is_given and not _FOR_TOOLS.match(comment) and comment not in texts.comments:
            yield f"lacks stub.comments for '{comment}'"
