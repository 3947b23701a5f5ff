"""One number at a time, in lists. Blocked keys are left out instead of being given a score."""

import math
from typing import Any

import numpy as np


def _shares(row: Any) -> list[float]:
    top = max(row)
    exps = [math.exp(score - top) for score in row]
    return [e / math.fsum(exps) for e in exps]


def softmax(x: Any, axis: int = -1) -> Any:
    return np.apply_along_axis(_shares, axis, x)


def attention(Q: Any, K: Any, V: Any, mask: Any = None) -> list[Any]:
    outputs, weights = [], []
    for i, query in enumerate(Q):
        seen = [j for j in range(len(K)) if mask is None or mask[i][j]]
        dots = [sum(a * b for a, b in zip(query, K[j], strict=True)) for j in seen]
        share = dict(zip(seen, _shares([d / len(query) ** 0.5 for d in dots]), strict=True))
        weights.append([share.get(j, 0) for j in range(len(K))])
        outputs.append([sum(share[j] * V[j][c] for j in seen) for c in range(len(V[0]))])
    return [outputs, weights]


def causal_mask(n: int) -> list[list[bool]]:
    return [[j <= i for j in range(n)] for i in range(n)]


def multi_head_attention(
    X: Any, Wq: Any, Wk: Any, Wv: Any, Wo: Any, num_heads: int, mask: Any = None
) -> Any:
    rows: list[list[float]] = [[] for _ in X]
    for columns in np.split(np.arange(len(Wq)), num_heads):
        Q, K, V = (np.dot(X, W)[:, columns].tolist() for W in (Wq, Wk, Wv))
        for row, part in zip(rows, attention(Q, K, V, mask)[0], strict=True):
            row.extend(part)
    return np.dot(rows, Wo).tolist()
