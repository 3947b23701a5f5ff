import pytest

from llmlabs import Text
from llmlabs.testing import Mismatch, assert_same, call_unchanged

from .doubles import Characters, Script, turns, without_complaints
from .probes import OPPOSITES, PRICES, STARS, outcome, usage

THINK = 'Think step by step. Then give the result on a last line that starts with "Answer:".'
GROUNDED = "Use only the passages, and cite each one you use, like [1]. Or say: I don't know."
REFUSED = "raises ValueError"


def assert_sent(heard, prompts):
    """For what the model was given, which must not be mistaken for what the function returned."""
    if len(heard) != len(prompts):
        count = Text(
            f"Calls to the model: yours made {len(heard)}, and there should be {len(prompts)}.",
            f"你的函数调用了模型 {len(heard)} 次，应当是 {len(prompts)} 次。",
        )
        raise Mismatch(count)
    for number, (sent, expected) in enumerate(zip(heard, prompts, strict=True), 1):
        try:
            assert_same(sent, expected)
        except Mismatch:
            text = Text(
                f"Call {number} sent the model the wrong messages. They are shown here.",
                f"第 {number} 次调用时，发给模型的消息不对。下面显示的是这些消息。",
            )
            if any(message["content"] == "…" for message in expected):
                text += Text("`…` is a complaint in any words.", "`…` 代表措辞不限的错误说明。")
            raise Mismatch(text, (sent, expected)) from None


@pytest.mark.grades("zero_shot", points=0.5)
def test_role_and_question(student):
    """The role, if there is one, is a system message before the question."""
    assert_same(student.zero_shot("Be brief.", "Hi"), turns("Hi", system="Be brief."))
    assert_same(student.zero_shot("", "Why?"), turns("Why?"))
    assert_same(student.zero_shot(GROUNDED, "[1] A\n\nB"), turns("[1] A\n\nB", system=GROUNDED))


@pytest.mark.grades("few_shot", points=0.5)
def test_examples_are_turns(student):
    """Examples become turns between the role and the question."""
    prompt = student.few_shot("Flip.", [("hot", "cold"), ("up", "down")], "wet")
    assert_same(prompt, turns("hot", "cold", "up", "down", "wet", system="Flip."))
    assert_same(student.few_shot("", [("a", "b"), ("a", "c")], "d"), turns(*"abacd"))
    for examples in ([], OPPOSITES):
        contents = [content for example in examples for content in example]
        prompt = call_unchanged(student.few_shot, "Flip.", list(examples), "wet")
        assert_same(prompt, turns(*contents, "wet", system="Flip."))


@pytest.mark.grades("fit_examples", points=0.75)
def test_leading_examples_that_fit(student):
    """As many leading examples are kept as fit, and an impossible budget is refused."""
    for budget, kept in [(28, ["hot", "cold"]), (42, ["hot", "cold"]), (27, []), (16, None)]:
        args = "Flip.", list(OPPOSITES), "wet", budget, Characters(2, 5)
        expected = REFUSED if kept is None else turns(*kept, "wet", system="Flip.")
        assert_same(outcome(call_unchanged, student.fit_examples, *args), expected)


@pytest.mark.grades("step_by_step", points=0.5)
def test_cue_joins_the_last_message(student):
    """The cue is added to a copy of the last message."""
    for earlier in ([], ["1 + 1?", "2"]):
        prompt = call_unchanged(student.step_by_step, turns(*earlier, "7 * 8?"))
        assert_same(prompt, turns(*earlier, f"7 * 8?\n\n{THINK}"))


@pytest.mark.grades("final_answer", points=0.5)
def test_reads_the_last_answer(student):
    """The answer is the rest of the last marker's line, or None without a marker."""
    assert_same(student.final_answer("Answer: 9:00\nNo.\nAnswer: 10:30\nBye!"), "10:30")
    assert_same(student.final_answer("I forget."), None)
    assert_same(student.final_answer("So.\nAnswer:"), "")


@pytest.mark.grades("parse_json", points=0.5)
def test_finds_the_object(student):
    """The object is found, whatever is around it or inside it."""
    assert_same(student.parse_json('```json\n{"stars": 0}\n```', STARS), {"stars": 0})
    reply = '{"stars": 4, "by": {"note": ":-}"}} or {"stars": 5}'
    assert_same(student.parse_json(reply, STARS), {"stars": 4, "by": {"note": ":-}"}})


@pytest.mark.grades("parse_json", points=0.5)
def test_refuses_a_bad_reply(student):
    """A reply without the right fields raises ValueError."""
    assert_same(student.parse_json('{"stars": 1}', STARS), {"stars": 1})
    wrong_fields = '{"rating": 4}', '{"stars": "4"}', '{"stars": true}'
    for reply in ("Four.", "4", '{"stars": 4', *wrong_fields):
        assert_same(outcome(student.parse_json, reply, STARS), REFUSED)


@pytest.mark.grades("ask_json", points=0.5)
def test_retries_with_feedback(student):
    """A bad reply goes back to the model, with a complaint."""
    model = Script("Four.\n", "4", '{"stars": 4}')
    assert_same(call_unchanged(student.ask_json, model, turns("Rate it."), STARS), {"stars": 4})
    whole = turns("Rate it.", "Four.\n", "…", "4", "…")
    assert_sent(without_complaints(model.heard, 1), [whole[:1], whole[:3], whole])


@pytest.mark.grades("ask_json", points=0.25)
def test_gives_up(student):
    """It gives up after `attempts` calls, or at once if the model itself fails."""
    model = Script("A", "B", '{"stars": 4}')
    assert_same(outcome(student.ask_json, model, turns("Rate it."), STARS, 2), REFUSED)
    whole = turns("Rate it.", "A", "…")
    assert_sent(without_complaints(model.heard, 1), [whole[:1], whole])
    with pytest.raises(ConnectionError):
        student.ask_json(Script(ConnectionError(), '{"stars": 4}'), turns("Rate it."), STARS)


@pytest.mark.grades("answer_from", points=0.25)
def test_passages_are_numbered(student):
    """The model is shown the numbered passages, and is not called if there are none."""
    model = Script("Yes [1].")
    student.answer_from(model, ["Dogs may.", "Cats may."], "Pets?")
    assert_sent(model.heard, [turns("[1] Dogs may.\n[2] Cats may.\n\nPets?", system=GROUNDED)])
    model = Script("Yes [1].")
    assert_same(student.answer_from(model, [], "Pets?"), None)
    assert_sent(model.heard, [])


@pytest.mark.grades("answer_from", points=0.5)
def test_citations_are_checked(student):
    """Only a reply whose citations are all real comes back."""
    passages = ["Dogs may.", "Cats may."]
    assert_same(student.answer_from(Script("Yes [1][2]."), passages, "Pets?"), "Yes [1][2].")
    for reply in ("Yes.", "Yes [3].", "Yes [0].", "Yes [1][12]."):
        assert_same(student.answer_from(Script(reply), passages, "Pets?"), None)


@pytest.mark.grades("call_cost", points=0.75)
def test_each_token_is_charged_once(student):
    """Input, cached and output tokens each have their own price."""
    cached = {"prompt_tokens_details": {"cached_tokens": 2000}}
    reasoning = {"total_tokens": 3500, "completion_tokens_details": {"reasoning_tokens": 200}}
    assert_same(student.call_cost(usage(3000, 500, **cached, **reasoning), PRICES), 0.0065)
    for more in ({}, {"prompt_tokens_details": None}):
        assert_same(student.call_cost(usage(3, 1, **more), PRICES), 13e-6, atol=1e-12)
