"""A result as a student sees it in a terminal."""

import io
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TextIO

from rich.console import (
    Console,
    ConsoleOptions,
    ConsoleRenderable,
    Group,
    RenderableType,
    RenderHook,
)
from rich.padding import Padding
from rich.segment import Segment
from rich.text import Text as RichText

from llmlabs.feedback import outline
from llmlabs.feedback.drawing import draw, prose
from llmlabs.pictures import Block
from llmlabs.result import FunctionResult, Result, State
from llmlabs.text import Language

MAX_WIDTH = 100
_ROW_WIDTH = 75

_STYLES: dict[State, str] = {
    "passed": "green",
    "failed": "bold red",
    "waiting": "yellow",
    "not_started": "dim",
}
_PLAIN_MARKS: dict[State, str] = {"passed": "+", "failed": "x", "waiting": ".", "not_started": "o"}


class _Trim(RenderHook):
    """Rich pads lines with spaces, which make a mess of logs and of a resized window."""

    def process_renderables(self, renderables: list[ConsoleRenderable]) -> list[ConsoleRenderable]:
        return [_Trimmed(Group(*renderables))]


@dataclass
class _Trimmed:
    content: RenderableType

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Segment]:
        spaces = ""
        for segment in console.render(self.content, options):
            text = segment.text.rstrip(" ")
            if text:
                yield Segment("" if text.startswith("\n") else spaces)
                spaces = ""
            yield Segment(text, segment.style, segment.control)
            spaces += segment.text[len(text) :]


def make_console(file: TextIO | None = None) -> Console:
    console = Console(file=file, highlight=False, markup=False, emoji=False, force_jupyter=False)
    console.width = min(console.width, MAX_WIDTH) if console.is_terminal else MAX_WIDTH
    console.push_render_hook(_Trim())
    return console


def plain_text(content: Iterable[RenderableType]) -> str:
    buffer = io.StringIO()
    console = Console(file=buffer, width=MAX_WIDTH, color_system=None, force_jupyter=False)
    console.print(Group(*content))
    return "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())


def mark(state: State, name: str) -> RichText:
    can_draw = (sys.stdout.encoding or "").lower().startswith("utf")
    return RichText(
        f"{(outline.MARKS if can_draw else _PLAIN_MARKS)[state]} {name}", _STYLES[state]
    )


def in_rows(marks: Iterable[RichText]) -> list[RichText]:
    """Side by side. Rich's own wrapping could part a mark from its name."""
    rows: list[RichText] = []
    for each in marks:
        if rows and rows[-1].cell_len + each.cell_len < _ROW_WIDTH:
            each = RichText.assemble(rows.pop(), "   ", each)
        rows.append(each)
    return rows


def title(result: Result, language: Language) -> RichText:
    style = "green" if result.passed else "" if result.started else "dim"
    return RichText.assemble(
        (result.lab, "bold"), "   ", (outline.headline(result)(language), style)
    )


def render(result: Result, language: Language) -> RenderableType:
    return Group(
        title(result, language),
        Padding(Group(*_body(result, language)), (0, 0, 0, 2), expand=False),
    )


def function_lines(
    result: Result, function: FunctionResult, language: Language
) -> Iterator[RenderableType]:
    """One function that does not pass: where it is, and what is wrong with it."""
    located = function.location if function.state == "failed" else None
    aside = located.label() if located else outline.state_of(function)
    yield RichText.assemble(mark(function.state, function.name), "   ", (aside(language), "dim"))
    yield from _indented(outline.explanation(result, function), language)


def note_lines(result: Result, language: Language) -> Iterator[RenderableType]:
    for note in result.notes:
        yield from draw(outline.note_blocks(note), language)


def _body(result: Result, language: Language) -> Iterator[RenderableType]:
    yield from note_lines(result, language)
    if not result.started or not any(function.location for function in result.functions):
        return
    yield ""
    checkpoint = outline.checkpoint_state(result)
    passing = [mark("passed", f.name) for f in result.functions if f.state == "passed"]
    if checkpoint == "passed":
        passing.append(mark("passed", outline.CHECKPOINT(language)))
    yield from in_rows(passing)
    for function in result.functions:
        if function.state != "passed":
            yield from function_lines(result, function, language)
    if checkpoint == "failed":
        yield mark("failed", outline.CHECKPOINT(language))
        yield from _indented(result.checkpoint, language)
    for check in outline.advice(result):
        yield prose(f"`{check.function}`  {(outline.ADVICE + check.title)(language)}", "dim")


def _indented(blocks: Iterable[Block], language: Language) -> Iterator[RenderableType]:
    for drawn in draw(blocks, language):
        yield Padding(drawn, (0, 0, 0, 4), expand=False)
