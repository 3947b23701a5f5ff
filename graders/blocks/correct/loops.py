"""Plain loops and `math`, with lists for results and no use of the attention lab."""

import math
import statistics
from collections.abc import Callable
from typing import Any

import numpy as np


def each_vector(function: Callable[[Any], Any], x: Any) -> Any:
    return function(list(x)) if np.ndim(x) == 1 else [each_vector(function, part) for part in x]


def dot(first: Any, second: Any) -> float:
    return math.fsum(a * b for a, b in zip(first, second, strict=True))


def times(vector: Any, matrix: Any) -> list[float]:
    return [dot(vector, column) for column in zip(*matrix, strict=True)]


def layer_norm(x: Any, gamma: Any, beta: Any, epsilon: float = 1e-5) -> Any:
    def one(row: list[float]) -> list[float]:
        mean, deviation = statistics.fmean(row), math.sqrt(statistics.pvariance(row) + epsilon)
        return [(row[i] - mean) / deviation * gamma[i] + beta[i] for i in range(len(row))]

    return each_vector(one, x)


def rms_norm(x: Any, gamma: Any, epsilon: float = 1e-6) -> Any:
    def one(row: list[float]) -> list[float]:
        size = math.sqrt(dot(row, row) / len(row) + epsilon)
        return [row[i] / size * gamma[i] for i in range(len(row))]

    return each_vector(one, x)


def gelu(x: Any) -> Any:
    return each_vector(lambda row: [v * statistics.NormalDist().cdf(v) for v in row], x)


def sinusoidal_positions(length: int, size: int) -> list[list[float]]:
    rows = []
    for position in range(length):
        row = []
        for i in range(size // 2):
            angle = position / math.pow(10000, 2 * i / size)
            row += [math.sin(angle), math.cos(angle)]
        rows.append(row)
    return rows


def learned_positions(length: int, table: Any) -> list[Any]:
    try:
        return [table[position] for position in range(length)]
    except IndexError:
        raise ValueError("too long") from None


def residual_block(x: Any, f: Any, gamma: Any, beta: Any, pre: bool = True) -> Any:
    total = x + f(np.array(layer_norm(x, gamma, beta)) if pre else x)
    return total if pre else layer_norm(total, gamma, beta)


def cross_attention(decoder: Any, encoder: Any, Wq: Any, Wk: Any, Wv: Any) -> list[Any]:
    keys, values = [times(row, Wk) for row in encoder], [times(row, Wv) for row in encoder]
    weights = []
    for row in decoder:
        scores = [dot(times(row, Wq), key) / math.sqrt(len(key)) for key in keys]
        powers = [math.exp(score - max(scores)) for score in scores]
        weights.append([power / sum(powers) for power in powers])
    return [[times(row, values) for row in weights], weights]


def recurrent_step(state: Any, token: Any, U: Any, W: Any, b: Any) -> list[float]:
    return [math.tanh(sum(z)) for z in zip(times(state, U), times(token, W), b, strict=True)]


def layer_parameters(d: int, h: int) -> int:
    total = 4 * d
    for inputs, outputs in [(d, d)] * 4 + [(d, h), (h, d)]:
        total += (inputs + 1) * outputs
    return total


def count_parameters(c: dict[str, int]) -> int:
    total = 0
    for table in ("vocab", "positions", "segments"):
        total += c[table] * c["embedding"]
    for index in range(c["layers"]):
        if index == 0 or not c["shared"]:
            total += layer_parameters(c["width"], c["hidden"])
    total += (c["embedding"] + 1) * c["width"] if c["embedding"] != c["width"] else 0
    total += (c["width"] + 1) * c["width"] if c["pooler"] else 0
    return total + (2 * c["embedding"] if c["outer_norm"] else 0)


def count_multiplications(c: dict[str, int], n: int) -> int:
    d, h = c["width"], c["hidden"]
    products = [(n, d, d)] * 4 + [(n, d, h), (n, h, d), (n, d, n), (n, n, d)]
    return sum(map(math.prod, products * c["layers"]))


def fit_power_law(sizes: list[float], losses: list[float]) -> list[float]:
    line = statistics.linear_regression([*map(math.log2, sizes)], [*map(math.log2, losses)])
    return [2**line.intercept, -line.slope]
