"""A defaultdict of Counters, the plain formula, and a script at the bottom."""

import random
from collections import Counter, defaultdict
from typing import Any


def tokenize(text: str) -> list[str]:
    return [ch for ch in text if ch.strip()]


def train(tokens: list[str], n: int = 2) -> Any:
    table: Any = defaultdict(Counter)
    for i in range(len(tokens) - n + 1):
        table[tuple(tokens[i : i + n - 1])][tokens[i + n - 1]] += 1
    return table


def next_token(table: Any, prefix: Any, temperature: float = 1.0, rng: Any = random) -> Any:
    if prefix not in table:
        return None
    if temperature <= 0:
        return table[prefix].most_common(1)[0][0]
    words, counts = zip(*table[prefix].items(), strict=True)
    return rng.choices(words, weights=[c ** (1.0 / temperature) for c in counts], k=1)[0]


def generate(
    table: Any, start: str, n: int = 2, max_len: int = 20, temperature: float = 1.0, seed: int = 0
) -> str:
    rng = random.Random(seed)
    out = list(start)
    while len(out) - len(start) < max_len and table[tuple(out[-(n - 1) :])]:
        out.append(next_token(table, tuple(out[-(n - 1) :]), temperature, rng))
    print("生成了", len(out), "个字")
    return "".join(out)


if __name__ == "__main__":
    print(generate(train(tokenize(input("text: "))), "天"))
