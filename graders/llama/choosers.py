"""A `choose` for `generate` that follows a script, and keeps the logits that it is shown."""

from collections.abc import Callable, Sequence
from typing import Any


def scripted(
    generate: Callable[..., Any], script: Sequence[int], *args: Any
) -> tuple[Any, list[Any]]:
    """The reply of `generate(*args, choose)`, and each call's logits. The script repeats."""
    shown: list[Any] = []

    def choose(logits: Any) -> int:
        shown.append(logits)
        return script[(len(shown) - 1) % len(script)]

    return generate(*args, choose), shown
