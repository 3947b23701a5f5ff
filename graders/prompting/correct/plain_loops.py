"""A beginner's way: loops, copies, indices and a print or two."""

import copy
import json
from typing import Any

THINK = 'Think step by step. Then give the result on a last line that starts with "Answer:".'
GROUNDED = "Use only the passages, and cite each one you use, like [1]. Or say: I don't know."
TYPES = {"string": str, "integer": int, "boolean": bool, "list": list, "object": dict}


def zero_shot(persona: str, q: str) -> Any:
    result = []
    if persona != "":
        result.append({"content": persona, "role": "system"})
    result.append({"content": q, "role": "user"})
    return result


def few_shot(persona: str, shots: Any, q: str) -> Any:
    result = zero_shot(persona=persona, q=q)
    for shot in shots:
        result.insert(-1, {"role": "user", "content": shot[0]})
        result.insert(-1, {"role": "assistant", "content": shot[1]})
    return result


def fit_examples(persona: str, shots: Any, q: str, limit: int, size: Any) -> Any:
    if size(zero_shot(persona, q)) > limit:
        raise ValueError("too long")
    k = 0
    while k < len(shots) and size(few_shot(persona, shots[: k + 1], q)) <= limit:
        k += 1
    print("kept", k)
    return few_shot(persona, shots[:k], q)


def step_by_step(chat: Any) -> Any:
    chat = copy.deepcopy(chat)
    chat[-1]["content"] = chat[-1]["content"] + "\n\n" + THINK
    return chat


def final_answer(text: str) -> Any:
    answer = None
    for line in text.splitlines():
        if "Answer:" in line:
            answer = line.split("Answer:")[-1].strip()
    return answer


def parse_json(text: str, schema: Any) -> Any:
    start = text.index("{")
    for end in range(start, len(text) + 1):
        try:
            data = json.loads(text[start:end])
            break
        except json.JSONDecodeError:
            continue
    else:
        raise ValueError("no JSON")
    for key in schema:
        if key not in data or not isinstance(data[key], TYPES[schema[key]]):
            raise ValueError(key)
        if schema[key] == "integer" and isinstance(data[key], bool):
            raise ValueError(key)
    return data


def ask_json(llm: Any, chat: Any, schema: Any, tries: int = 3) -> Any:
    chat = chat.copy()
    while tries > 0:
        tries -= 1
        try:
            text = llm(chat)
            return parse_json(text, schema)
        except ValueError:
            chat.append({"role": "assistant", "content": text})
            chat.append({"role": "user", "content": "格式不对，请重试。"})
    raise ValueError("gave up")


def answer_from(llm: Any, docs: Any, q: str) -> Any:
    if len(docs) == 0:
        return None
    prompt = ""
    for i in range(len(docs)):
        prompt += "[" + str(i + 1) + "] " + docs[i] + "\n"
    text = llm(zero_shot(GROUNDED, prompt + "\n" + q))
    cited = False
    for part in text.split("[")[1:]:
        inside = part.split("]")[0]
        if "]" in part and inside.isdigit():
            if int(inside) < 1 or int(inside) > len(docs):
                return None
            cited = True
    return text if cited else None


def call_cost(used: Any, price: Any) -> Any:
    cost = used["prompt_tokens"] / 1e6 * price["input"]
    cost += used["completion_tokens"] / 1e6 * price["output"]
    details = used.get("prompt_tokens_details")
    if details is not None and details.get("cached_tokens") is not None:
        cost -= details["cached_tokens"] / 1e6 * (price["input"] - price["cached"])
    return cost


if __name__ == "__main__":
    print(final_answer(input()))
