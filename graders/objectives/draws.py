"""Looks at functions that draw at random, without assuming how they draw."""

import random
from collections.abc import Callable, Sequence
from typing import Any

from llmlabs import Text
from llmlabs.testing import Mismatch, assert_draws, assert_same, assert_sampler, repeat

Function = Callable[..., Any]
Exercise = tuple[Sequence[str], Sequence[str | None]]

FATES = {"<MASK>": 8, "random": 1, "kept": 1}
NOT_CHOSEN = Text(
    "A token without a label must be shown as it was.", "没有标签的位置必须保持原来的 token。"
)
NOT_A_PAIR = Text(
    "Return a list of tokens and a label, 0 or 1.", "应返回 token 列表和标签（0 或 1）。"
)


def require(holds: bool, complaint: Text) -> None:
    __tracebackhide__ = True
    if not holds:
        raise Mismatch(complaint)


def in_order(positions: Any) -> tuple[int, ...]:
    return tuple(sorted(positions))


def as_text(pair: Any) -> str:
    """A sentence pair and its label on one line, such as "<CLS> a <SEP> b -> 1"."""
    tokens, label = pair
    require(not isinstance(tokens, str) and label in (0, 1), NOT_A_PAIR)
    return f"{' '.join(tokens)} -> {int(label)}"


def assert_pairs(
    function: Function, times: int, args: tuple[Any, ...], weights: dict[str, int]
) -> None:
    """A small sample is there to meet every pair, so only a large one is cut short."""
    if times < 300:
        assert_draws(list(map(as_text, repeat(function, times, *args))), weights)
    else:
        assert_sampler(function, times, *args, weights=weights, outcome=as_text)


def asked_about(labels: Sequence[str | None]) -> tuple[int, ...]:
    return tuple(at for at, label in enumerate(labels) if label is not None)


def fate(original: str, shown: str, vocab: Sequence[str]) -> str:
    """What became of a chosen token that is not in `vocab`."""
    return "kept" if shown == original else "random" if shown in vocab else shown


def assert_exercise(exercise: Exercise, tokens: Sequence[str], count: int) -> None:
    """`count` positions are labelled with their original token, and the others are untouched."""
    inputs, labels = exercise
    asked = asked_about(labels)
    require(
        len(inputs) == len(labels) == len(tokens) and len(asked) == count,
        Text(
            f"Each pass should have {len(tokens)} inputs and labels, with {count} labels not None.",
            f"每一轮应有 {len(tokens)} 个输入和标签，其中 {count} 个标签不是 None。",
        ),
    )
    assert_same([labels[at] for at in asked], [tokens[at] for at in asked])
    others = set(range(len(tokens))) - set(asked)
    require(all(inputs[at] == tokens[at] for at in others), NOT_CHOSEN)


def assert_new_positions(exercises: Sequence[Exercise], passes: int) -> None:
    """For texts so long that two passes agree by chance less than once in 10**12."""
    require(
        len({asked_about(labels) for _, labels in exercises}) == len(exercises) == passes,
        Text(
            f"There should be {passes} passes, each with positions of its own.",
            f"应当有 {passes} 轮，且每一轮各自重新选择位置。",
        ),
    )


def assert_fates(exercises: Sequence[Exercise], tokens: Sequence[str], vocab: list[str]) -> None:
    """Each chosen position has a draw of its own, so these are independent."""
    fates = [
        fate(tokens[at], inputs[at], vocab)
        for inputs, labels in exercises
        for at in asked_about(labels)
    ]
    assert_draws(fates, FATES)


def assert_uses_generator(function: Function, times: int, seed: int, *args: Any) -> None:
    """`args` has `...` where the generator goes. `times` calls must be enough to see variety."""
    first, again = (
        repeat(function, times, *(random.Random(seed) if arg is ... else arg for arg in args))
        for _ in range(2)
    )
    shown = list(map(repr, first))
    require(
        shown == list(map(repr, again)),
        Text(
            "Two generators with the same seed gave different results. Draw only from `rng`.",
            "两个种子相同的生成器得到了不同的结果。请只从 `rng` 抽样。",
        ),
    )
    require(
        len(set(shown)) > 1,
        Text("Every call gave the same result.", "每次调用的结果都一样。"),
    )
