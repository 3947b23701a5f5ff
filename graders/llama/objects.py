"""The stub's `tiny_layer` and `tiny_model`, built in the worker where no student can edit them.

Feedback then shows `tiny_model(3)`, which a student can type, in place of thousands of weights.
"""

import functools
from typing import Any

import numpy as np

from llmlabs import in_worker

_rows_looked_up: list[int] = []


def _layer(*settings: int) -> dict[str, Any]:
    """A copy, since a student's code may change it."""
    drawn = _drawn_layer(*settings)
    return drawn | {name: W.copy() for name, W in drawn.items() if isinstance(W, np.ndarray)}


@functools.lru_cache
def _drawn_layer(seed: int = 0, heads: int = 4, kv_heads: int = 2, d: int = 4) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    wide, shared, hidden = heads * d, kv_heads * d, 10
    layer: dict[str, Any] = {"heads": heads, "kv_heads": kv_heads}
    layer |= {"rope_base": rng.uniform(20, 100), "eps": rng.uniform(0.1, 0.3)}
    parts = {
        "attention_norm": {"Wq": wide, "Wk": shared, "Wv": shared, "Wo": wide},
        "feed_forward_norm": {"W_gate": hidden, "W_up": hidden},
    }
    for norm, columns in parts.items():
        layer[norm] = rng.uniform(0.5, 1.5, wide)
        layer |= {name: rng.normal(0, 0.3, (wide, count)) for name, count in columns.items()}
    return layer | {"W_down": rng.normal(0, 0.3, (hidden, wide))}


def _model(seed: int = 0, depth: int = 2, heads: int = 4, kv_heads: int = 2) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    shape = (12, heads * 4)
    return {
        "embedding": rng.normal(0, 1, shape),
        "layers": [_layer(seed + number, heads, kv_heads) for number in range(1, depth + 1)],
        "eps": rng.uniform(0.4, 0.6),
        "final_norm": rng.uniform(0.5, 1.5, shape[1]),
        "W_out": rng.normal(0, 0.3, shape[::-1]),
    }


@in_worker
def tiny_layer(*settings: int) -> dict[str, Any]:
    return _layer(*settings)


@in_worker
def tiny_model(*settings: int) -> dict[str, Any]:
    return _model(*settings)


@in_worker
def model_of_360_tokens(*settings: int) -> dict[str, Any]:
    """Python keeps one copy of each small number, so `is` passes for `==` only on small ids."""
    model = _model(*settings)
    tables = np.tile(model["embedding"], (30, 1)), np.tile(model["W_out"], 30)
    return model | dict(zip(("embedding", "W_out"), tables, strict=True))


class _CountingTable(np.ndarray):
    def __getitem__(self, tokens: Any) -> Any:
        _rows_looked_up.append(np.size(tokens))
        return np.asarray(self)[tokens]


@in_worker
def counting_model(*settings: int) -> dict[str, Any]:
    """A tiny model that counts the tokens which it is fed."""
    _rows_looked_up.clear()
    model = _model(*settings)
    return model | {"embedding": model["embedding"].view(_CountingTable)}


@in_worker
def tokens_fed_at_most(limit: int) -> bool:
    return sum(_rows_looked_up) <= limit
