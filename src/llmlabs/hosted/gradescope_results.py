"""One lab as the `tests` of Gradescope's results.json. Every piece of it is marked as text.

What is shown at once comes from a self-check, which has run no hidden test. The graded result
cannot serve for that: a hidden failure in a helper changes what happens in its callers' tests.
"""

from collections.abc import Iterator
from typing import Any

from llmlabs.feedback import outline, terminal
from llmlabs.result import Check, Result, total
from llmlabs.text import Language, Text

Entry = dict[str, Any]

AT_ONCE, LATER = "visible", "after_published"

_SELF_CHECK = Text("feedback from the visible tests", "可见测试的反馈")
_GRADED = Text("feedback from all tests", "全部测试的反馈")
_HIDDEN = Text(" (hidden test)", "（隐藏测试）")
_REVISED = Text("points revised in grading", "评分时修正的分数")
_WHY_REVISED = Text(
    "A mistake is charged once, so this was tried again with correct helper functions.",
    "同一个错误只扣一次分，因此评分时换用正确的辅助函数重新运行了这项测试。",
)


def entries(self_check: Result, graded: Result, language: Language) -> Iterator[Entry]:
    """Their scores add up to the graded score, and their maxima to the lab's."""
    if graded.status == "missing":
        yield _entry(f"{graded.lab}: {outline.headline(graded)(language)}", 0, graded.max_score)
        return
    yield _feedback(self_check, _SELF_CHECK, AT_ONCE, language)
    shown = {check.id: check for check in self_check.checks if not check.is_advice}
    for check in shown.values():
        yield _entry(_name(graded.lab, check, language), check.score, check.max_score)
    yield _feedback(graded, _GRADED, LATER, language)
    for check in (check for check in graded.checks if not check.is_advice):
        name = _name(graded.lab, check, language)
        if check.id not in shown:
            yield _entry(name + _HIDDEN(language), check.score, check.max_score, LATER)
        elif change := check.score - shown[check.id].score:
            why = _WHY_REVISED(language) if change > 0 else ""
            yield _entry(f"{name} ({_REVISED(language)})", change, 0, LATER, why)


def _name(lab: str, check: Check, language: Language) -> str:
    place = f"{lab}.{check.function}" if check.function else lab
    return f"{place}: {check.title(language).replace('`', '')}"


def _feedback(result: Result, title: Text, visibility: str, language: Language) -> Entry:
    output = terminal.plain_text([terminal.render(result, language)])
    entry = _entry(f"{result.lab}: {title(language)}", 0, 0, visibility, output)
    return entry | {"status": "passed" if result.passed else "failed"}


def _entry(
    name: str, score: float, out_of: float, visibility: str = AT_ONCE, output: str = ""
) -> Entry:
    return {
        "name": name,
        "name_format": "text",
        "score": total([score]),
        "max_score": total([out_of]),
        "status": "passed" if score >= out_of else "failed",
        "output": output,
        "output_format": "text",
        "visibility": visibility,
    }
