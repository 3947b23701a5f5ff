"""Tables for tests and probes, in containers that suit whatever a student's `train` returns."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import Any

Table = dict[tuple[str, ...], Counter[str]]


def table_of(**followers: str | Mapping[str, int]) -> Table:
    """`table_of(ab="cdc")`: after a and b come c twice and d once.

    A Counter is a dict too, so it suits code that expects either.
    """
    return {tuple(prefix): Counter(seen) for prefix, seen in followers.items()}


def forgiving(table: Table) -> Table:
    return defaultdict(Counter, table)


def chain(text: str, n: int) -> Table:
    """The one way through `text`, in which a prefix must always have the same follower."""
    return table_of(**{text[at - n + 1 : at]: text[at] for at in range(n - 1, len(text))})


def coin(heads: str, tails: str, counts: tuple[int, int]) -> Table:
    """The same two followers after either character, so that draws are independent."""
    sides = dict(zip((heads, tails), counts, strict=True))
    return table_of(**{heads: sides, tails: sides})


def on_either_kind(generate: Callable[..., Any], table: Table, *args: Any) -> Any:
    """`generate` may count on the defaultdict that its author's `train` returns."""
    try:
        return generate(table, *args)
    except KeyError:
        return generate(forgiving(table), *args)


def added(text: Any, start: str) -> str:
    """The new characters alone, so that a slip with `start` does not fail every test."""
    return "".join(text).removeprefix(start)
