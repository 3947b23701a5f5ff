"""The standard library does the work: Counter, heapq, bisect and accumulate."""

import bisect
import heapq
import itertools
import math
import random
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Mapping


def softmax(logits: Mapping[str, float], temperature: float = 1.0) -> Mapping[str, float]:
    peak = max(logits.values())
    if temperature <= 0:
        return {[token for token in logits if logits[token] == peak][-1]: 1}
    log_sum = math.log(math.fsum(math.exp((x - peak) / temperature) for x in logits.values()))
    return OrderedDict((t, math.exp((x - peak) / temperature - log_sum)) for t, x in logits.items())


def top_k_filter(probs: Mapping[str, float], k: int) -> Mapping[str, float]:
    top = dict(Counter(probs).most_common(k))
    return defaultdict(float, {t: probs[t] / sum(top.values()) for t in probs if t in top})


def top_p_filter(probs: Mapping[str, float], p: float) -> Mapping[str, float]:
    sums = list(itertools.accumulate(sorted(probs.values(), reverse=True)))
    return top_k_filter(probs, bisect.bisect_left(sums, p - 1e-12) + 1)


def sample(probs: Mapping[str, float], rng: random.Random) -> str:
    return rng.choices(tuple(probs), cum_weights=list(itertools.accumulate(probs.values()))).pop()


def greedy_with_penalty(logits: Mapping[str, float], steps: int, penalty: float) -> str:
    heap = sorted((-x, place, token) for place, (token, x) in enumerate(logits.items()))

    def take() -> str:
        cost, place, token = heap[0]
        heapq.heapreplace(heap, (cost + penalty, place, token))
        return token

    return "".join(take() for _ in range(steps))
