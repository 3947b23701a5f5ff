"""A conversation class, errors of its own, and a scanner written by hand."""

import contextlib
import json
import re
from typing import Any, Self

THINK = 'Think step by step. Then give the result on a last line that starts with "Answer:".'
GROUNDED = "Use only the passages, and cite each one you use, like [1]. Or say: I don't know."
BLANKS: dict[str, Any] = {"string": "", "integer": 0, "boolean": False, "list": [], "object": {}}


class RejectedError(ValueError):
    pass


class Chat(list[dict[str, str]]):
    def say(self, role: str, content: str) -> Self:
        self.append({"role": role, "content": content})
        return self


def zero_shot(role: str, question: str) -> Chat:
    return (Chat().say("system", role) if role else Chat()).say("user", question)


def few_shot(role: str, examples: Any, question: str) -> Chat:
    chat = Chat(zero_shot(role, question)[:-1])
    for source, target in examples:
        chat.say("user", source).say("assistant", target)
    return chat.say("user", question)


def fit_examples(role: str, examples: Any, question: str, budget: int, count: Any) -> Chat:
    chat = few_shot(role, examples, question)
    while count(chat) > budget:
        if len(chat) < 3:
            raise RejectedError("nothing left to drop")
        del chat[-3:-1]
    return chat


def step_by_step(messages: Any) -> Chat:
    chat = Chat(messages)
    return chat.say("user", "\n\n".join([chat.pop()["content"], THINK]))


def final_answer(reply: str) -> str | None:
    if (at := reply.rfind("Answer:")) < 0:
        return None
    return reply[at:].removeprefix("Answer:").split("\n", 1)[0].strip()


def object_text(reply: str) -> str:
    rest, depth = "{" + reply.partition("{")[2], 0
    for token in re.finditer(r'"(?:\\.|[^"\\])*"|[{}]', rest):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return rest[: token.end()]
    raise RejectedError("no complete object")


def parse_json(reply: str, fields: Any) -> Any:
    data = json.loads(object_text(reply))
    for name, kind in fields.items():
        if name not in data or data[name].__class__ != BLANKS[kind].__class__:
            raise RejectedError(f"{name} must be {kind}")
    return data


def ask_json(model: Any, messages: Any, fields: Any, attempts: int = 3) -> Any:
    chat = Chat(messages)
    for attempt in range(1, attempts + 1):
        reply = model(chat)
        with contextlib.suppress(ValueError):
            return parse_json(reply, fields)
        chat.say("assistant", reply).say("user", f"Attempt {attempt} does not match {fields}.")
    raise RejectedError("out of attempts")


def answer_from(model: Any, passages: Any, question: str) -> Any:
    if not passages:
        return None
    listing = "\n".join(f"[{i}] {passages[i - 1]}" for i in range(1, len(passages) + 1))
    reply = model(zero_shot(GROUNDED, listing + "\n\n" + question))
    numbers = sorted(int(found[1]) for found in re.finditer(r"\[([0-9]+)\]", reply))
    return reply if numbers and numbers[0] > 0 and numbers[-1] <= len(passages) else None


def call_cost(usage: Any, prices: Any) -> Any:
    try:
        cached = int(usage["prompt_tokens_details"]["cached_tokens"])
    except (KeyError, TypeError):
        cached = 0
    read = (usage["prompt_tokens"] - cached) * prices["input"] + cached * prices["cached"]
    return (read + usage["completion_tokens"] * prices["output"]) * 1e-6
