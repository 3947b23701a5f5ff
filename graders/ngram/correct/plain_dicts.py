"""Plain dicts, a caught KeyError, weights through logarithms, and renamed parameters."""

import math
import random
import re
from typing import Any


def tokenize(s: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\S", s))


def train(seq: Any, order: int = 2) -> Any:
    model: Any = {}
    for gram in zip(*(seq[k:] for k in range(order)), strict=False):
        row = model.setdefault(gram[:-1], {})
        row[gram[-1]] = row.get(gram[-1], 0) + 1
    return model


def next_token(model: Any, key: Any, t: float = 1.0, source: Any = None) -> Any:
    try:
        row = model[tuple(key)]
    except KeyError:
        return None
    if t <= 0:
        return sorted(row, key=lambda token: -row[token])[0]
    top = math.log(max(row.values()))
    odds = [math.exp((math.log(count) - top) / t) for count in row.values()]
    return (source or random).choices([*row], [each / sum(odds) for each in odds]).pop()


def generate(
    model: Any, prompt: str, order: int = 2, limit: int = 20, t: float = 1.0, seed: int = 0
) -> str:
    source = random.Random(seed)

    def extend(text: str, left: int) -> str:
        key = list(text)[max(0, len(text) - order + 1) :]
        token = next_token(model, key, source=source, t=t) if left else None
        return text if token is None else extend(text + token, left - 1)

    return extend(prompt, limit)
