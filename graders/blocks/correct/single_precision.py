"""einsum and float32, as someone who comes from torch would write it."""

from typing import Any

import numpy as np

import attention


def layer_norm(x: Any, weight: Any, bias: Any, eps: float = 1e-5) -> Any:
    x = np.asarray(x, dtype=np.float32)
    return rms_norm(x - np.mean(x, -1)[..., None], weight, eps) + bias


def rms_norm(x: Any, weight: Any, eps: float = 1e-6) -> Any:
    x = np.asarray(x, dtype=np.float32)
    power = np.einsum("...i,...i->...", x, x) / x.shape[-1]
    return weight * x * (power[..., None] + eps) ** -0.5


def gelu(x: Any) -> Any:
    x = x.astype(np.float32)
    return 0.5 * x * (1.0 + np.tanh(x * 0.7978845608 * (1.0 + 0.044715 * x * x)))


def sinusoidal_positions(max_len: int, d_model: int) -> Any:
    pe = np.zeros((max_len, d_model), dtype=np.float32)
    position = np.arange(max_len, dtype=np.float32).reshape(-1, 1)
    rate = np.exp(np.arange(0, d_model, 2, dtype=np.float32) * -np.log(1e4) / d_model)
    pe[:, 0::2] = np.sin(position * rate)
    pe[:, 1::2] = np.cos(position * rate)
    return pe


def learned_positions(seq_len: int, weight: Any) -> Any:
    if weight.shape[0] < seq_len:
        raise ValueError
    return np.take(weight, np.arange(seq_len), axis=0).astype(np.float32)


def residual_block(x: Any, module: Any, weight: Any, bias: Any, norm_first: bool = True) -> Any:
    residual = x.copy()
    residual += module(layer_norm(x, weight=weight, bias=bias) if norm_first else x)
    return residual if norm_first else layer_norm(residual, weight=weight, bias=bias)


def cross_attention(tgt: Any, src: Any, Wq: Any, Wk: Any, Wv: Any) -> Any:
    scores = np.einsum("mi,ik,nj,jk->mn", tgt, Wq, src, Wk) * Wq.shape[1] ** -0.5
    weights = attention.softmax(scores)
    return np.einsum("mn,nj,jv->mv", weights, src, Wv), weights


def recurrent_step(h: Any, x: Any, W_hh: Any, W_ih: Any, b: Any) -> Any:
    return np.tanh(np.concatenate([h, x, [1]]) @ np.vstack([W_hh, W_ih, b])).astype(np.float32)


def layer_parameters(d_model: int, d_ff: int) -> Any:
    return np.int64(4 * d_model**2 + 2 * d_model * d_ff + 9 * d_model + d_ff)


def count_parameters(cfg: dict[str, int]) -> Any:
    e, d = cfg["embedding"], cfg["width"]
    rows = cfg["vocab"] + cfg["positions"] + cfg["segments"] + 2 * cfg["outer_norm"]
    extras = (e != d) * (e + 1) + cfg["pooler"] * (d + 1)
    stack = cfg["layers"] ** (not cfg["shared"]) * layer_parameters(d, cfg["hidden"])
    return rows * e + extras * d + stack


def count_multiplications(cfg: dict[str, int], seq_len: int) -> float:
    d = cfg["width"]
    return 2.0 * cfg["layers"] * seq_len * d * (2 * d + cfg["hidden"] + seq_len)


def fit_power_law(sizes: Any, losses: Any) -> Any:
    design = np.column_stack([np.ones(len(sizes)), -np.log10(sizes)])
    log_a, alpha = np.linalg.lstsq(design, np.log10(losses), rcond=None)[0]
    return np.array([10**log_a, alpha])
