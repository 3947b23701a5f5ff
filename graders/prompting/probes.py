from collections.abc import Callable, Iterator
from typing import Any

from llmlabs import examples, probes

from .doubles import Characters, Script, turns, without_complaints

Function = Callable[..., Any]
Cases = Iterator[tuple[Any, ...]]

OPPOSITES = [("hot", "cold"), ("enormously big", "tiny"), ("up", "down"), ("in", "out")]
STARS = {"stars": "integer"}
PRICES = {"input": 2.0, "cached": 0.5, "output": 7.0}


def outcome(function: Function, *args: Any) -> Any:
    """Any kind of ValueError is as good as another."""
    try:
        return function(*args)
    except ValueError:
        return "raises ValueError"


@probes("zero_shot")
def zero_shot_probes() -> Cases:
    yield from [("Be brief.", "Hi"), ("", "Hi"), (" Be kind.\n", "Why?\n")]


@examples("zero_shot")
def zero_shot_examples() -> Cases:
    yield from zero_shot_probes.cases()


@probes("few_shot")
def few_shot_probes() -> Cases:
    yield from [("Be brief.", OPPOSITES[:3], "wet"), ("", [("a", "b"), ("a", "c")], "d")]


@examples("few_shot", keeps_arguments=True)
def few_shot_examples() -> Cases:
    yield from [("Be brief.", OPPOSITES[:k], "wet") for k in (1, 2, 0)]
    yield from [("", [("a", "b")], "c"), ("", [("a", "b"), ("a", "b")], " c\n")]


@probes("fit_examples", observe=outcome)
def fit_examples_probes() -> Cases:
    for budget in (10, 14, 17, 25, 28, 42, 51, 200):
        yield "Flip.", list(OPPOSITES), "wet", budget, Characters(2, 5)


@examples("fit_examples", keeps_arguments=True)
def fit_examples_examples() -> Cases:
    yield from (
        ("", OPPOSITES[:3], "wet", budget, Characters()) for budget in (99, 11, 10, 20, 3, 2)
    )
    yield from fit_examples_probes.cases()
    yield "", [], "wet", 3, Characters()


@probes("step_by_step")
def step_by_step_probes() -> Cases:
    yield from [(turns("7 * 8?"),), (turns("1 + 1?", "2", "7 * 8?", system="Be exact."),)]


@examples("step_by_step", keeps_arguments=True)
def step_by_step_examples() -> Cases:
    yield from step_by_step_probes.cases()
    yield from [(turns("Why?", "So.", "Why?"),), (turns(" Why?\n"),)]


@probes("final_answer")
def final_answer_probes() -> Cases:
    yield from [("Answer: 5\nNo.\nAnswer: 6",), ("So. Answer:  New York \nBye!",), ("I forget.",)]
    yield from [("Answer: 10:30",), ("Think.\nAnswer:7",)]


@examples("final_answer")
def final_answer_examples() -> Cases:
    yield ("Answer: 56",)
    yield from final_answer_probes.cases()
    yield from [("Answer: 1. Answer: 2.",), ("Answer: 1\nanswer: 2",), ("Answer:\n3",)]
    yield ("Answer:",)


@probes("parse_json", observe=outcome)
def parse_json_probes() -> Cases:
    yield '{"stars": 4, "seen": true}', STARS
    yield 'Here:\n```json\n{\n  "stars": 4\n}\n```', STARS
    yield '{"stars": 4, "by": {"id": 7}}', STARS
    yield '{"stars": 4} or {"stars": 5}', STARS
    yield '{"stars": 4, "note": ":-}"}', STARS
    yield from ((f'{{"stars": {value}}}', STARS) for value in ("0", "true", '"4"'))
    yield from [('{"rating": 4}', STARS), ('{"stars": 4', STARS), ("Four.", STARS)]


@examples("parse_json", keeps_arguments=True)
def parse_json_examples() -> Cases:
    yield '{"stars": 4}', STARS
    yield from parse_json_probes.cases()
    yield from ((f'{{"stars": {value}}}', STARS) for value in ("4.0", "null"))
    kinds = {"a": "string", "b": "boolean", "c": "list", "d": "object"}
    yield '{"code": "```"}', {"code": "string"}
    yield '{"a": "", "b": false, "c": [], "d": {}}', kinds
    yield from [('{"a": 1, "b": 1}', {"a": "integer", "b": "boolean"}), ('{x} {"stars": 4}', STARS)]


def retries(ask_json: Function, model: Script, messages: Any, *rest: Any) -> Any:
    opening = len(messages)
    try:
        result = outcome(ask_json, model, messages, *rest)
    except ConnectionError:
        result = "raises ConnectionError"
    # What was added to the caller's list is the student's own wording, which must not matter.
    changed = len(messages) != opening
    del messages[opening:]
    heard = without_complaints(model.heard, opening)
    prompts = [[f"{m['role']}: {m['content']}" for m in prompt] for prompt in heard]
    return {"result": result, "prompts": prompts, "messages changed": changed}


@probes("ask_json", observe=retries)
def ask_json_probes() -> Cases:
    good = '{"stars": 4}'
    yield Script(good), turns("Rate it."), STARS
    yield Script("Four.", '{"stars": "4"}', good), turns("Rate it."), STARS, 5
    yield Script("A", "B", "C", "D", good), turns("Rate it."), STARS, 1
    yield Script(ConnectionError(), good), turns("Rate it."), STARS


# Examples show just what is returned. The visible tests put what the model was sent into words.
@examples("ask_json", keeps_arguments=True)
def ask_json_examples() -> Cases:
    yield from ask_json_probes.cases()
    yield Script("A", "B", "C", '{"stars": 4}'), turns("Rate it."), STARS
    yield Script("{}"), turns("Rate it."), {}


def grounding(answer_from: Function, model: Script, *rest: Any) -> Any:
    result = answer_from(model, *rest)
    return {"result": result, "prompts": model.heard}


@probes("answer_from", observe=grounding)
def answer_from_probes() -> Cases:
    for reply in ("Yes [1].", "Yes [2].", "Yes.", "Yes [3].", "Yes [0].", "Yes [1][3].", "[1][12]"):
        yield Script(reply), ["Dogs may.", "Cats may."], "Pets?"
    yield Script("Yes [1]."), [], "Pets?"


@examples("answer_from", keeps_arguments=True)
def answer_from_examples() -> Cases:
    yield from answer_from_probes.cases()
    for reply in (" 3 may [1] [sic]\n", "[10]"):
        yield Script(reply), list("abcdefghij")[: 10 if "0" in reply else 1], "Pets?"
    yield Script("Yes [1] [2024]."), ["Dogs may."], "Pets?"


def usage(prompt: int, completion: int, **more: Any) -> dict[str, Any]:
    return {"prompt_tokens": prompt, "completion_tokens": completion, **more}


@probes("call_cost", atol=1e-12)
def call_cost_probes() -> Cases:
    more = {"total_tokens": 3562, "completion_tokens_details": {"reasoning_tokens": 200}}
    for cached in (0, 2048):
        yield usage(3051, 511, prompt_tokens_details={"cached_tokens": cached}, **more), PRICES
    yield usage(31, 7, total_tokens=38), PRICES
    yield usage(31, 7, total_tokens=38, prompt_tokens_details=None), PRICES


@examples("call_cost", atol=1e-12)
def call_cost_examples() -> Cases:
    yield from [(usage(1_000_000, 0), PRICES), (usage(0, 1_000_000), PRICES), (usage(3, 1), PRICES)]
    for details in ({"cached_tokens": 400}, None, {}, {"cached_tokens": None}):
        yield usage(1000, 0, prompt_tokens_details=details), PRICES
    yield from call_cost_probes.cases()
    yield usage(1000, 0, prompt_tokens_details={"cached_tokens": 400}), PRICES | {"cached": 0.0}
