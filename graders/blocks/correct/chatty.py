"""Guards, debug prints, helpers of its own and a `__main__` block."""

import math
from typing import Any

import numpy as np

from attention import attention as attend


def linear(inputs: int, outputs: int) -> int:
    return inputs * outputs + outputs


def layer_norm(x: Any, gain: Any, bias: Any, eps: float = 1e-5) -> Any:
    print("layer_norm", x.shape)
    mean = np.mean(x, axis=x.ndim - 1, keepdims=True)
    variance = np.mean(np.square(x), axis=x.ndim - 1, keepdims=True) - mean**2
    return bias + gain * (x - mean) / (variance + eps) ** 0.5


def rms_norm(x: Any, gain: Any, eps: float = 1e-6) -> Any:
    assert gain.shape == x.shape[-1:]
    length = np.linalg.norm(x, axis=-1, keepdims=True)
    return gain * x / np.hypot(length / math.sqrt(len(gain)), math.sqrt(eps))


def gelu(x: Any) -> Any:
    return x * np.vectorize(math.erfc)(-x / math.sqrt(2)) / 2


def sinusoidal_positions(n: int, d: int) -> Any:
    if d % 2:
        raise ValueError("d must be even")
    column = np.arange(d)
    phase = np.outer(np.arange(n), 1e-4 ** ((column - column % 2) / d))
    return np.sin(phase + column % 2 * np.pi / 2)


def learned_positions(n: int, table: Any) -> Any:
    rows = table[:n].copy()
    if len(rows) != n:
        raise ValueError(f"only {len(rows)} positions")
    return rows


def residual_block(x: Any, sublayer: Any, gain: Any, bias: Any, norm_first: bool = True) -> Any:
    def norm(v: Any) -> Any:
        return layer_norm(v, gain, bias, eps=1e-5)

    before, after = (norm, np.array) if norm_first else (np.array, norm)
    return after(sublayer(before(x)) + x)


def cross_attention(X: Any, memory: Any, Wq: Any, Wk: Any, Wv: Any) -> Any:
    everywhere = np.ones((len(X), len(memory)), dtype=bool)
    output, weights = attend(X.dot(Wq), memory.dot(Wk), memory.dot(Wv), everywhere)
    print(weights)
    return output, weights


def recurrent_step(h: Any, x: Any, Wh: Any, Wx: Any, bias: Any) -> Any:
    z = Wh.T @ h + Wx.T @ x + bias
    return 2 / (1 + np.exp(-2 * z)) - 1


def layer_parameters(width: int, hidden: int) -> int:
    return linear(width, 4 * width) + linear(width, hidden) + linear(hidden, width) + 4 * width


def count_parameters(config: dict[str, int]) -> int:
    narrow, wide = config["embedding"], config["width"]
    copies = min(config["layers"], 1) if config.get("shared") else config["layers"]
    parts = {
        "tables": narrow * sum(config[key] for key in ("vocab", "positions", "segments")),
        "widening": 0 if narrow == wide else linear(narrow, wide),
        "layers": copies * layer_parameters(hidden=config["hidden"], width=wide),
        "norm": narrow + narrow if config.get("outer_norm") else 0,
        "pooler": linear(wide, wide) if config.get("pooler") else 0,
    }
    print(parts)
    return sum(parts.values())


def count_multiplications(config: dict[str, int], tokens: int) -> int:
    width, hidden = config["width"], config["hidden"]
    in_matrices = layer_parameters(width, hidden) - 9 * width - hidden
    return (in_matrices + 2 * width * tokens) * tokens * config["layers"]


def fit_power_law(sizes: Any, losses: Any) -> Any:
    assert len(sizes) == len(losses) >= 2
    u, v = np.log(sizes), np.log(losses)
    alpha = -np.cov(u, v)[0, 1] / np.var(u, ddof=1)
    return np.exp(v.mean() + alpha * u.mean()), alpha


if __name__ == "__main__":
    print(gelu(np.arange(3.0)))
