"""With numpy, as in a real decoder. The temperature is a power of the probabilities."""

import random
from typing import Any

import numpy as np


def _split(scores: dict[str, float]) -> tuple[Any, Any]:
    return np.array(list(scores)), np.array(list(scores.values()))


def _distribution(tokens: Any, weights: Any) -> dict[str, float]:
    return dict(zip(tokens, weights / weights.sum(), strict=True))


def softmax(logits: dict[str, float], temperature: float = 1.0) -> dict[str, float]:
    tokens, x = _split(logits)
    if not temperature:
        return _distribution(tokens, x == x.max())
    return _distribution(tokens, np.exp(x - x.max()) ** (1 / temperature))


def top_k_filter(probs: dict[str, float], k: int) -> dict[str, float]:
    tokens, values = _split(probs)
    top = np.argsort(values)[::-1][:k]
    return _distribution(tokens[top], values[top])


def top_p_filter(probs: dict[str, float], p: float) -> dict[str, float]:
    tokens, values = _split(probs)
    order = np.argsort(-values)
    nucleus = order[np.cumsum(values[order]) - values[order] < p]
    return _distribution(tokens[nucleus], values[nucleus])


def sample(probs: dict[str, float], rng: random.Random) -> str:
    tokens, point = list(probs), rng.random()
    for token in tokens:
        point -= probs[token]
        if point < 0:
            return token
    return tokens[-1]


def greedy_with_penalty(logits: dict[str, float], steps: int, penalty: float) -> str:
    tokens, x = _split(logits)
    picks: list[int] = []
    while len(picks) < steps:
        uses = np.bincount(np.array(picks, dtype=int), minlength=len(x))
        picks.append(int(np.argmax(x - penalty * uses)))
    return "".join(tokens[picks])
