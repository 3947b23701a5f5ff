"""Puts a failure into words and pictures. Only what happened on public inputs may come here."""

from typing import Any

from llmlabs.checking.accidents import Accident, Raised
from llmlabs.checking.compare import Tolerance
from llmlabs.checking.difference import difference
from llmlabs.checking.display import EXPECTED, YOURS, draw, show
from llmlabs.pictures import Block, Code, Paragraph
from llmlabs.testing import Mismatch
from llmlabs.text import Text


def of_failure(error: BaseException) -> list[Block]:
    match error:
        case Accident():
            return [Paragraph(error.text)]
        case Raised():
            return of_exception(error)
        case Mismatch(values=(actual, expected)):
            return [Paragraph(error.text), *_both(actual, expected, actual, expected)]
        case Mismatch():
            return [Paragraph(error.text)]
    return []


def of_exception(error: Raised) -> list[Block]:
    if error.base == "NotImplementedError":
        text = Text(
            "It reached `raise NotImplementedError`. Remove that line once your code is there.",
            "执行到了 `raise NotImplementedError`。写好代码后请删掉这一行。",
        )
    else:
        text = Text(f"It raised `{error.summary}`", f"抛出了异常 `{error.summary}`")
    line = [Code(error.code, error.location.label())] if error.location else []
    return [Paragraph(text), *line]


def of_values(actual: Any, expected: Any, tolerance: Tolerance) -> list[Block]:
    part = difference(actual, expected, tolerance)
    return [Paragraph(part.text), *_both(actual, expected, part.actual, part.expected)]


def of_printing(printed: str) -> list[Block]:
    lines = printed.strip().splitlines()
    shown = "\n".join(lines[:10] + ["…"] * (len(lines) > 10))
    return [Code(shown, Text("your code printed", "你的代码打印了"))] if lines else []


def _both(actual: Any, expected: Any, actual_part: Any, expected_part: Any) -> list[Block]:
    picture = draw(actual_part, expected_part)
    return [picture] if picture else [Code(show(actual), YOURS), Code(show(expected), EXPECTED)]
