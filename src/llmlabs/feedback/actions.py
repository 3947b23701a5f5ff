"""Results for GitHub Actions: annotations on lines, a summary page, and a log that is only text."""

import re
from collections.abc import Iterator, Sequence

from llmlabs.feedback import markdown, outline
from llmlabs.result import Location, Result
from llmlabs.text import Language, Text

MAX_SUMMARY_BYTES = 1_000_000

# The runner obeys `::` at the start of a line, even after spaces, and the older `##[` anywhere.
_COMMAND = re.compile(r"(?<=:)(?=:)|(?<=##)(?=\[)")


def defused(log: str) -> str:
    """Text that may quote a student's prints, in which the runner will find no command."""
    return _COMMAND.sub(" ", log)


def annotations(result: Result, folder: str, language: Language) -> Iterator[str]:
    """`folder` is the lab's, from the root of the repository."""

    def command(level: str, location: Location | None, title: str, message: Text) -> str:
        properties = {"title": title}
        if location and location.cell is None:
            properties = {
                "file": f"{folder}/{location.file}",
                "line": str(location.line),
                **properties,
            }
        elif location:
            properties = {"file": f"{folder}/{location.file}", **properties}
            message = location.label() + message
        listed = ",".join(f"{key}={_encoded(value, ':,')}" for key, value in properties.items())
        return f"::{level} {listed}::{_encoded(defused(message(language)))}"

    for function in result.functions:
        if function.state == "failed" and function.location:
            title = ", ".join(m.id for m in function.mistakes) or f"{result.lab}.{function.name}"
            message = sum((m.why for m in function.mistakes), outline.summary(result, function))
            yield command("error", function.location, title, message)
    if result.checks and outline.checkpoint_state(result) == "failed":
        yield command("error", None, result.lab, outline.CHECKPOINT_DIFFERS)
    for note in result.notes:
        yield command("warning" if note.location else "error", note.location, result.lab, note.text)


def summary(results: Sequence[Result], language: Language) -> str:
    header = Text("| Lab | Points | State | Mistakes |", "| 实验 | 得分 | 状态 | 错误 |")
    rows = [header(language), "|---|---|---|---|"]
    for result in results:
        cells = [
            result.lab,
            outline.points(result.score, result.max_score),
            outline.headline(result)(language),
            " ".join(mistake.what(language) for mistake in result.mistakes),
        ]
        rows.append(f"| {' | '.join(map(markdown.prose, cells))} |")
    scope = Text("These are the visible tests only.", "这里只包含可见测试。")
    page = "\n".join([*rows, "", scope(language), "", ""])
    for result in results:
        details = markdown.render(result, language, level=3) + "\n"
        if (
            result.started
            and not result.passed
            and len((page + details).encode()) < MAX_SUMMARY_BYTES
        ):
            page += details
    return page


def _encoded(text: str, also: str = "") -> str:
    return re.sub(f"[%\r\n{also}]", lambda match: f"%{ord(match[0]):02X}", text)
