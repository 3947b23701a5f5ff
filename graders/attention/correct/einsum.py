"""All heads at once, with einsum, an additive mask and a log-sum-exp."""

from typing import Any, NamedTuple

import numpy as np


class Attended(NamedTuple):
    output: Any
    weights: Any


def softmax(x: Any, axis: int = -1) -> Any:
    return np.exp(x - np.logaddexp.reduce(x, axis=axis, keepdims=True))


def attention(Q: Any, K: Any, V: Any, mask: Any = None) -> Attended:
    bias = 0 if mask is None else (1 - mask.astype(float)) * -1e9
    weights = softmax(np.einsum("...id,...jd->...ij", Q, K) * Q.shape[-1] ** -0.5 + bias)
    return Attended(np.einsum("...ij,...jd->...id", weights, V), weights)


def causal_mask(n: int) -> Any:
    return np.triu(np.ones((n, n)), k=1) == 0


def multi_head_attention(
    X: Any, Wq: Any, Wk: Any, Wv: Any, Wo: Any, num_heads: int, mask: Any = None
) -> Any:
    n, d_model = X.shape
    Q, K, V = ((X @ W).reshape(n, num_heads, -1).transpose(1, 0, 2) for W in (Wq, Wk, Wv))
    heads, _ = attention(Q, K, V, None if mask is None else mask[None])
    return np.einsum("hnd,hdo->no", heads, Wo.reshape(num_heads, -1, d_model))
