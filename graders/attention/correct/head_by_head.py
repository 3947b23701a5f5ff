"""The plain way: two-dimensional products, a large negative fill, and a loop over the heads."""

import math
from typing import Any

import numpy as np


def softmax(scores: Any, dim: int = -1) -> Any:
    e = np.exp(scores - scores.max(dim, keepdims=True))
    e /= e.sum(dim, keepdims=True)
    return e


def attention(q: Any, k: Any, v: Any, allowed: Any = None) -> Any:
    s = (q / math.sqrt(q.shape[1])).dot(k.T)
    if allowed is not None:
        s[~allowed] = -1e9
    w = softmax(s, dim=1)
    print("weights:", w.shape)
    return w.dot(v), w


def causal_mask(size: int) -> Any:
    return np.tril(np.ones((size, size), dtype=bool))


def multi_head_attention(
    x: Any, wq: Any, wk: Any, wv: Any, wo: Any, h: int, allowed: Any = None
) -> Any:
    width = x.shape[1] // h
    joined = np.zeros_like(x)
    for i in range(h):
        cols = slice(i * width, (i + 1) * width)
        q, k, v = x @ wq[:, cols], x @ wk[:, cols], x @ wv[:, cols]
        joined[:, cols], _ = attention(q, k, v, allowed=allowed)
    return joined @ wo


if __name__ == "__main__":
    print(causal_mask(int(input("How many tokens? "))))
