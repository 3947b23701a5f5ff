"""Chooses the hints for where a student is now, and remembers how many they have seen."""

import contextlib

import msgspec

from llmlabs.course.lab import Lab
from llmlabs.result import FunctionResult
from llmlabs.text import Text


def next_hints(lab: Lab, function: FunctionResult) -> list[Text]:
    """The hints seen so far and one more, each with its number."""
    if function.mistakes:
        topic = function.mistakes[0].id
        hints = lab.texts.mistake_hints(topic.partition("/")[2])
    else:
        topic = f"{lab.id}.{function.name}"
        hints = lab.texts.function_hints(function.name)
    path = lab.root / ".llmlabs" / "hints.json"
    seen: dict[str, int] = {}
    # Losing count only starts the hints again, which is no reason to withhold one.
    with contextlib.suppress(OSError, msgspec.DecodeError):
        seen = msgspec.json.decode(path.read_bytes(), type=dict[str, int])
    seen[topic] = min(seen.get(topic, 0) + 1, len(hints))
    with contextlib.suppress(OSError):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(msgspec.json.encode(seen))
    return [
        Text(f"Hint {number}/{len(hints)}:", f"提示 {number}/{len(hints)}：") + hint
        for number, hint in enumerate(hints[: seen[topic]], 1)
    ]
