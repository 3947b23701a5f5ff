"""Results as JUnit XML, which GitLab shows beside a pipeline."""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from llmlabs.feedback import outline
from llmlabs.feedback.drawing import draw
from llmlabs.feedback.terminal import plain_text
from llmlabs.pictures import Block
from llmlabs.result import Check, Result
from llmlabs.text import Language, Text


def render(results: Sequence[Result], language: Language) -> bytes:
    root = Element("testsuites")
    for result in results:
        cases = list(_cases(result, language))
        suite = SubElement(root, "testsuite", name=result.lab, tests=str(len(cases)))
        for tag, count in (("failure", "failures"), ("error", "errors"), ("skipped", "skipped")):
            suite.set(count, str(sum(case.find(tag) is not None for case in cases)))
        suite.extend(cases)
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document


def _cases(result: Result, language: Language) -> Iterator[Element]:
    def case(name: str, verdict: tuple[str, Text, list[Block]] | None) -> Element:
        element = Element("testcase", classname=result.lab, name=name)
        if verdict:
            tag, message, blocks = verdict
            detail = SubElement(element, tag, message=message(language))
            detail.text = plain_text(draw(blocks, language)) or message(language)
        return element

    if result.status != "graded":
        yield case(result.lab, ("error", outline.headline(result), _notes(result)))
    for check in result.checks:
        # GitLab drops tests of the same name, and two titles may be alike.
        name = f"{result.lab}/{check.id}: {check.title(language)}"
        yield case(name, None if check.passed else _verdict(result, check))


def _verdict(result: Result, check: Check) -> tuple[str, Text, list[Block]]:
    """Only a function that fails is a failure: the rest is not yet reached, or only advice."""
    function = next((f for f in result.functions if f.name == check.function), None)
    if function is None:
        tag = "failure" if outline.checkpoint_state(result) == "failed" else "skipped"
        return tag, outline.CHECKPOINT_DIFFERS, outline.checkpoint_explanation(result)
    if check.is_advice:
        return "skipped", check.title, []
    if function.state != "failed":
        return "skipped", outline.state_of(function), []
    blocks = outline.explanation(result, function) + _notes(result)
    return "failure", outline.summary(result, function), blocks


def _notes(result: Result) -> list[Block]:
    return [block for note in result.notes for block in outline.note_blocks(note)]
