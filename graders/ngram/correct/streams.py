"""Deques and iterators, numpy weights, and a draw by the running sum."""

import random
from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np


def tokenize(text: str) -> list[str]:
    return list("".join(text.split()))


def train(tokens: list[str], n: int = 2) -> Any:
    table: Any = defaultdict(lambda: defaultdict(int))
    window: deque[str] = deque(maxlen=n - 1)
    for token in tokens:
        if len(window) == window.maxlen:
            table[tuple(window)][token] += 1
        window.append(token)
    return table


def _pick(counts: Any, temperature: float, rng: Any) -> Any:
    values = np.array(list(counts.values()), dtype=float)
    if temperature <= 0:
        return list(counts)[values.argmax()]
    edges = np.cumsum(values ** (1 / temperature))
    return list(counts)[edges.searchsorted(rng.random() * edges[-1], side="right")]


def next_token(table: Any, prefix: Any, temperature: float = 1.0, rng: Any = random) -> Any:
    return _pick(table[prefix], temperature, rng) if prefix in table else None


def generate(
    table: Any, start: str, n: int = 2, max_len: int = 20, temperature: float = 1.0, seed: int = 0
) -> str:
    def stream(rng: random.Random) -> Iterator[str]:
        window = deque(start, maxlen=n - 1)
        while counts := table.get(tuple(window)):
            window.append(token := _pick(counts, temperature, rng))
            yield token

    return start + "".join(islice(stream(random.Random(seed)), max_len))
