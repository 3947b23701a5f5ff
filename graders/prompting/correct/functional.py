"""Expressions, tuples, recursion and a binary search."""

import bisect
import itertools
import json
import re
from fractions import Fraction
from typing import Any

THINK = 'Think step by step. Then give the result on a last line that starts with "Answer:".'
GROUNDED = "Use only the passages, and cite each one you use, like [1]. Or say: I don't know."
NAMES = {str: "string", int: "integer", bool: "boolean", list: "list", dict: "object"}


def dialogue(role: str, *contents: str) -> Any:
    speakers = itertools.chain(["system"], itertools.cycle(["user", "assistant"]))
    pairs = zip(speakers, (role, *contents), strict=False)
    return tuple({"role": who, "content": what} for who, what in pairs)[not role :]


def zero_shot(role: str, question: str) -> Any:
    return dialogue(role, question)


def few_shot(role: str, examples: Any, question: str) -> Any:
    return dialogue(role, *itertools.chain(*examples), question)


def fit_examples(role: str, examples: Any, question: str, budget: int, count: Any) -> Any:
    prompts = [few_shot(role, examples[:k], question) for k in range(len(examples) + 1)]
    if fitting := bisect.bisect_right(prompts, budget, key=count):
        return prompts[fitting - 1]
    raise ValueError(budget)


def step_by_step(messages: Any) -> Any:
    return (*messages[:-1], messages[-1] | {"content": f"{messages[-1]['content']}\n\n{THINK}"})


def final_answer(reply: str) -> Any:
    return match[1].strip() if (match := re.match(r"(?s:.*)Answer:(.*)", reply)) else None


def parse_json(reply: str, fields: Any) -> Any:
    data, _ = json.JSONDecoder().raw_decode(re.sub(r"^[^{]*", "", reply))
    if wrong := fields.items() - {(key, NAMES.get(type(value))) for key, value in data.items()}:
        raise ValueError(wrong)
    return data


def ask_json(model: Any, messages: Any, fields: Any, attempts: int = 3) -> Any:
    reply = model(messages)
    try:
        return parse_json(reply, fields)
    except ValueError as error:
        if attempts == 1:
            raise
        added = dialogue("", "", reply, repr(error))[1:]
        return ask_json(model, (*messages, *added), fields, attempts - 1)


def answer_from(model: Any, passages: Any, question: str) -> Any:
    labelled = {f"[{n + 1}]": passage for n, passage in enumerate(passages)}
    text = "\n".join([*map(" ".join, labelled.items()), "", question])
    reply = model(dialogue(GROUNDED, text)) if labelled else ""
    return reply if set() < set(re.findall(r"\[\d+\]", reply)) <= labelled.keys() else None


def call_cost(usage: Any, prices: Any) -> Any:
    match usage:
        case {"prompt_tokens_details": {"cached_tokens": int(cached)}}:
            pass
        case _:
            cached = 0
    counts = (usage["prompt_tokens"] - cached, cached, usage["completion_tokens"])
    rates = (prices["input"], prices["cached"], prices["output"])
    return sum(Fraction(n, 10**6) * rate for n, rate in zip(counts, rates, strict=True))
