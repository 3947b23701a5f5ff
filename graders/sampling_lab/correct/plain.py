"""Plain loops, a tiny temperature in place of 0, and a working copy of the logits."""

import math
import random


def softmax(scores: dict[str, float], t: float = 1.0) -> dict[str, float]:
    t = max(t, 1e-6)
    scaled = {}
    for word in scores:
        scaled[word] = scores[word] / t
    top = max(scaled.values())
    total = 0.0
    for word in scaled:
        scaled[word] = math.exp(scaled[word] - top)
        total += scaled[word]
    return {word: value / total for word, value in scaled.items()}


def normalise(pairs: list[tuple[str, float]]) -> dict[str, float]:
    total = sum(pair[1] for pair in pairs)
    return {word: value / total for word, value in pairs}


def top_k_filter(dist: dict[str, float], n: int) -> dict[str, float]:
    return normalise(sorted(dist.items(), key=lambda pair: pair[1])[-n:])


def top_p_filter(dist: dict[str, float], threshold: float) -> dict[str, float]:
    pairs: list[tuple[str, float]] = []
    so_far = 0.0
    for value, word in sorted(((value, word) for word, value in dist.items()), reverse=True):
        if so_far > threshold:
            break
        pairs.append((word, value))
        so_far += value
    print("kept", len(pairs))
    return normalise(pairs)


def sample(dist: dict[str, float], generator: random.Random) -> str:
    words = list(dist.keys())
    return generator.choices(words, weights=[dist[word] for word in words], k=1)[0]


def greedy_with_penalty(scores: dict[str, float], n: int, cost: float) -> str:
    scores = scores.copy()
    text = ""
    for _ in range(n):
        best = next(iter(scores))
        for word in scores:
            if scores[word] > scores[best]:
                best = word
        text += best
        scores[best] -= cost
    return text


if __name__ == "__main__":
    print(softmax({"yes": float(input("Logit? ")), "no": 0.0}))
