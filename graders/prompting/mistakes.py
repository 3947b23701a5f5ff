import json
import re
from collections.abc import Callable
from typing import Any

import prompting as solution
from llmlabs import mistake, steps

Prompt = list[dict[str, str]]
Pairs = list[tuple[str, str]]
Count = Callable[[Prompt], int]
Ask = Callable[[Prompt], str]
Table = dict[str, Any]
Step = Callable[..., Any]


@mistake("empty-system-message", of="zero_shot")
def always_two(role: str, question: str) -> Prompt:
    return [solution.message("system", role), solution.message("user", question)]


@mistake("role-as-speaker", of="zero_shot")
def role_speaks(role: str, question: str) -> Prompt:
    return [solution.message(role or "user", question)]


@mistake("role-not-system", of="zero_shot")
def role_from_user(role: str, question: str) -> Prompt:
    return [solution.message("user", content) for content in (role, question) if content]


@mistake("empty-system-message", of="few_shot")
def opens_regardless(role: str, examples: Pairs, question: str) -> Prompt:
    return [solution.message("system", role), *solution.few_shot("", examples, question)]


@mistake("question-first", of="few_shot")
def examples_appended(role: str, examples: Pairs, question: str) -> Prompt:
    return solution.zero_shot(role, question) + solution.few_shot("", examples, "")[:-1]


@mistake("examples-before-role", of="few_shot")
def examples_prepended(role: str, examples: Pairs, question: str) -> Prompt:
    return solution.few_shot("", examples, "")[:-1] + solution.zero_shot(role, question)


@mistake("examples-reversed", of="few_shot")
def inserted_at_one_place(role: str, examples: Pairs, question: str) -> Prompt:
    return solution.few_shot(role, examples[::-1], question)


@mistake("outputs-as-user", of="few_shot")
def user_says_all(role: str, examples: Pairs, question: str) -> Prompt:
    right = solution.few_shot(role, examples, question)
    return [m | {"role": "user"} if m["role"] == "assistant" else m for m in right]


def at_most(size: int, budget: int) -> bool:
    return size <= budget


def leading(examples: Pairs, fits: Callable[[Pairs], bool]) -> Pairs:
    return examples[: sum(fits(examples[: k + 1]) for k in range(len(examples)))]


def whole_prompt(role: str, kept: Pairs, question: str, count: Count) -> int:
    return count(solution.few_shot(role, kept, question))


def refuse() -> None:
    raise ValueError("over budget")


@steps("fit_examples")
def fit(
    role: str,
    examples: Pairs,
    question: str,
    budget: int,
    count: Count,
    *,
    within: Step = at_most,
    measure: Step = whole_prompt,
    choose: Step = leading,
    impossible: Step = refuse,
) -> Prompt:
    def fits(kept: Pairs) -> Any:
        return within(measure(role, kept, question, count), budget)

    if not fits([]):
        impossible()
    return solution.few_shot(role, choose(examples, fits), question)


@mistake("exact-fit-refused", of="fit_examples", step="within")
def strictly_below(size: int, budget: int) -> bool:
    return size < budget


@mistake("exact-fit-refused", of="fit_examples")
def strict_for_examples(
    role: str, examples: Pairs, question: str, budget: int, count: Count
) -> Any:
    bare = count(solution.zero_shot(role, question))
    return solution.fit_examples(role, examples, question, budget - (budget != bare), count)


@mistake("counts-in-parts", of="fit_examples", step="measure")
def sum_of_pairs(role: str, kept: Pairs, question: str, count: Count) -> int:
    pairs = [solution.few_shot("", [pair], "")[:-1] for pair in kept]
    return sum(map(count, [solution.zero_shot(role, question), *pairs]))


@mistake("question-not-counted", of="fit_examples", step="measure")
def before_the_question(role: str, kept: Pairs, question: str, count: Count) -> int:
    return count(solution.few_shot(role, kept, question)[:-1])


@mistake("skips-long-examples", of="fit_examples", step="choose")
def whichever_fit(examples: Pairs, fits: Callable[[Pairs], bool]) -> Pairs:
    kept: Pairs = []
    for pair in examples:
        kept += [pair] * fits([*kept, pair])
    return kept


@mistake("keeps-last-examples", of="fit_examples", step="choose")
def trailing(examples: Pairs, fits: Callable[[Pairs], bool]) -> Pairs:
    return leading(examples[::-1], lambda kept: fits(kept[::-1]))[::-1]


@mistake("one-example-too-many", of="fit_examples", step="choose")
def checked_too_late(examples: Pairs, fits: Callable[[Pairs], bool]) -> Pairs:
    return examples[: len(leading(examples, fits)) + 1]


@mistake("never-all-examples", of="fit_examples", step="choose")
def range_too_short(examples: Pairs, fits: Callable[[Pairs], bool]) -> Pairs:
    return leading(examples[:-1], fits)


@mistake("over-budget-unnoticed", of="fit_examples", step="impossible")
def carry_on() -> None:
    pass


@mistake("changes-messages", of="step_by_step")
def shallow_copy(messages: Prompt) -> Prompt:
    copied = list(messages)
    copied[-1]["content"] += "\n\n" + solution.THINK
    return copied


@mistake("cue-as-new-message", of="step_by_step")
def extra_turn(messages: Prompt) -> Prompt:
    return [*messages, solution.message("user", solution.THINK)]


@mistake("cue-on-every-turn", of="step_by_step")
def each_user_message(messages: Prompt) -> Prompt:
    return [solution.step_by_step([m])[0] if m["role"] == "user" else m for m in messages]


@mistake("first-answer", of="final_answer")
def first_marker(reply: str) -> str | None:
    match = re.search("Answer:(.*)", reply)
    return match[1].strip() if match else None


@mistake("answer-runs-on", of="final_answer")
def to_the_end(reply: str) -> str | None:
    return reply.split("Answer:")[-1].strip() if "Answer:" in reply else None


@mistake("marker-not-required", of="final_answer")
def whatever_is_there(reply: str) -> str | None:
    return reply.split("Answer:")[-1].split("\n")[0].strip()


def first_object(reply: str) -> Any:
    return json.JSONDecoder().raw_decode(reply[reply.index("{") :])[0]


def is_there(found: Table, key: str) -> bool:
    return key in found


def exactly(value: Any, kind: type) -> bool:
    return type(value) is kind


def all_keys(found: Table, fields: Table) -> Table:
    return found


@steps("parse_json")
def parse(
    reply: str,
    fields: Table,
    *,
    extract: Step = first_object,
    present: Step = is_there,
    typed: Step = exactly,
    keep: Step = all_keys,
) -> Any:
    found = extract(reply)
    for key, kind in fields.items():
        if not (present(found, key) and typed(found[key], solution.JSON_TYPES[kind])):
            raise ValueError(key)
    return keep(found, fields)


@mistake("parses-whole-reply", of="parse_json", step="extract")
def nothing_around(reply: str) -> Any:
    return json.loads(reply)


@mistake("to-last-brace", of="parse_json", step="extract")
def greedy_braces(reply: str) -> Any:
    return json.loads(reply[reply.index("{") : reply.rindex("}") + 1])


@mistake("to-first-brace", of="parse_json", step="extract")
def lazy_braces(reply: str) -> Any:
    return json.loads(reply[reply.index("{") : reply.index("}") + 1])


@mistake("counts-braces", of="parse_json", step="extract")
def balanced_braces(reply: str) -> Any:
    rest = reply[reply.index("{") :]
    starts = (rest[:end] for end in range(1, len(rest) + 1))
    return json.loads(next((s for s in starts if s.count("{") == s.count("}")), ""))


@mistake("zero-taken-for-missing", of="parse_json", step="present")
def is_truthy(found: Table, key: str) -> bool:
    return bool(found.get(key))


@mistake("missing-key-error", of="parse_json", step="present")
def taken_for_granted(found: Table, key: str) -> bool:
    return True


@mistake("bool-as-integer", of="parse_json", step="typed")
def or_subclass(value: Any, kind: type) -> bool:
    return isinstance(value, kind)


@mistake("types-unchecked", of="parse_json", step="typed")
def any_type(value: Any, kind: type) -> bool:
    return True


@mistake("other-keys-dropped", of="parse_json", step="keep")
def listed_keys(found: Table, fields: Table) -> Table:
    return {key: found[key] for key in fields}


def as_given(attempts: int) -> int:
    return attempts


def exchange(reply: str) -> Prompt:
    return [solution.message("assistant", reply), solution.message("user", "Try again.")]


def longer(original: Prompt, so_far: Prompt, added: Prompt) -> Prompt:
    return so_far + added


def give_up() -> None:
    raise ValueError("no valid reply")


@steps("ask_json")
def retry(
    model: Ask,
    messages: Prompt,
    fields: Table,
    attempts: int = 3,
    *,
    calls: Step = as_given,
    feedback: Step = exchange,
    extend: Step = longer,
    caught: Step = lambda: ValueError,
    at_the_end: Step = give_up,
) -> Any:
    so_far = messages
    for _ in range(calls(attempts)):
        answer = None
        try:
            answer = model(so_far)
            return solution.parse_json(answer, fields)
        except caught():
            if answer is not None:
                so_far = extend(messages, so_far, feedback(answer))
    return at_the_end()


@mistake("one-attempt-too-many", of="ask_json", step="calls")
def first_is_free(attempts: int) -> int:
    return attempts + 1


@mistake("attempts-ignored", of="ask_json", step="calls")
def until_it_works(attempts: int) -> int:
    return 1000


@mistake("attempts-ignored", of="ask_json", step="calls")
def always_three(attempts: int) -> int:
    return 3


@mistake("retry-without-feedback", of="ask_json", step="feedback")
def same_again(reply: str) -> Prompt:
    return []


@mistake("bad-reply-not-shown", of="ask_json", step="feedback")
def complaint_alone(reply: str) -> Prompt:
    return exchange(reply)[1:]


@mistake("changes-messages", of="ask_json", step="extend")
def in_place(original: Prompt, so_far: Prompt, added: Prompt) -> Prompt:
    so_far += added
    return so_far


@mistake("earlier-failures-lost", of="ask_json", step="extend")
def latest_only(original: Prompt, so_far: Prompt, added: Prompt) -> Prompt:
    return original + added


@mistake("catches-everything", of="ask_json", step="caught")
def any_error() -> type:
    return Exception


@mistake("gives-up-silently", of="ask_json", step="at_the_end")
def fall_off_the_end() -> None:
    return None


def from_one() -> int:
    return 1


def bracketed_numbers(reply: str) -> list[int]:
    return list(map(int, re.findall(r"\[([0-9]+)]", reply)))


def is_a_passage(number: int, total: int) -> bool:
    return 0 < number <= total


def some_and_all(verdicts: list[bool]) -> bool:
    return set(verdicts) == {True}


@steps("answer_from")
def ground(
    model: Ask,
    passages: list[str],
    question: str,
    *,
    worth_asking: Step = bool,
    start: Step = from_one,
    find: Step = bracketed_numbers,
    real: Step = is_a_passage,
    accept: Step = some_and_all,
) -> str | None:
    if not worth_asking(passages):
        return None
    lines = [f"[{number}] {each}" for number, each in enumerate(passages, start())]
    answer = model(solution.zero_shot(solution.GROUNDED, "\n".join(lines) + "\n\n" + question))
    return answer if accept([real(number, len(passages)) for number in find(answer)]) else None


@mistake("asks-without-passages", of="answer_from", step="worth_asking")
def ask_anyway(passages: list[str]) -> bool:
    return True


@mistake("numbered-from-zero", of="answer_from", step="start")
def from_zero() -> int:
    return 0


@mistake("one-digit-citations", of="answer_from", step="find")
def single_digits(reply: str) -> list[int]:
    return list(map(int, re.findall(r"\[([0-9])]", reply)))


@mistake("citation-range", of="answer_from", step="real")
def zero_allowed(number: int, total: int) -> bool:
    return number <= total


@mistake("citation-range", of="answer_from", step="real")
def like_an_index(number: int, total: int) -> bool:
    return number < total


@mistake("citation-range", of="answer_from", step="real")
def last_excluded(number: int, total: int) -> bool:
    return 0 < number < total


@mistake("citations-unchecked", of="answer_from", step="real")
def any_number(number: int, total: int) -> bool:
    return True


@mistake("uncited-accepted", of="answer_from", step="accept")
def none_is_wrong(verdicts: list[bool]) -> bool:
    return all(verdicts)


@mistake("one-real-citation-enough", of="answer_from", step="accept")
def one_is_right(verdicts: list[bool]) -> bool:
    return any(verdicts)


def cached_count(usage: Table) -> Any:
    details = usage.get("prompt_tokens_details")
    return (details.get("cached_tokens") if details else 0) or 0


def input_bill(prompt: int, cached: int, prices: Table) -> Any:
    return (prompt - cached) * prices["input"] + cached * prices["cached"]


def output_bill(usage: Table, prices: Table) -> Any:
    return usage["completion_tokens"] * prices["output"]


def in_millions(bill: float) -> float:
    return bill / 1e6


@steps("call_cost")
def charge(
    usage: Table,
    prices: Table,
    *,
    read: Step = cached_count,
    for_input: Step = input_bill,
    for_output: Step = output_bill,
    scale: Step = in_millions,
) -> Any:
    return scale(for_input(usage["prompt_tokens"], read(usage), prices) + for_output(usage, prices))


@mistake("details-assumed", of="call_cost", step="read")
def indexed(usage: Table) -> Any:
    return usage["prompt_tokens_details"]["cached_tokens"]


@mistake("details-assumed", of="call_cost", step="read")
def default_for_absent_only(usage: Table) -> Any:
    return usage.get("prompt_tokens_details", {}).get("cached_tokens", 0)


@mistake("cached-charged-twice", of="call_cost", step="for_input")
def on_top(prompt: int, cached: int, prices: Table) -> Any:
    return prompt * prices["input"] + cached * prices["cached"]


@mistake("cache-ignored", of="call_cost", step="for_input")
def full_price(prompt: int, cached: int, prices: Table) -> Any:
    return prompt * prices["input"]


@mistake("reasoning-charged-twice", of="call_cost", step="for_output")
def reasoning_added(usage: Table, prices: Table) -> Any:
    thought = usage.get("completion_tokens_details", {}).get("reasoning_tokens", 0)
    return output_bill(usage, prices) + thought * prices["output"]


@mistake("wrong-price-unit", of="call_cost", step="scale")
def in_thousands(bill: float) -> float:
    return bill / 1000


@mistake("wrong-price-unit", of="call_cost", step="scale")
def per_token(bill: float) -> float:
    return bill
