"""Complex numbers, einsum and float32, with nothing imported from the other labs."""

from typing import Any

import numpy as np


def normalise(x: Any, weight: Any, eps: float) -> Any:
    return (weight * x * (np.square(x).mean(-1)[:, None] + eps) ** -0.5).astype(np.float32)


def probabilities(scores: Any) -> Any:
    powers = np.exp(scores - scores.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def rotate(x: Any, offset: int = 0, theta: float = 10000.0) -> Any:
    half = x.shape[-1] // 2
    phase = np.outer(offset + np.arange(x.shape[-2]), theta ** -np.linspace(0, 1, half + 1)[:-1])
    z = (x[..., :half] + 1j * x[..., half:]) * np.exp(1j * phase)
    return np.concatenate((z.real, z.imag), -1).astype(np.float32)


def cache_mask(q_len: int, offset: int) -> Any:
    return np.tri(q_len, offset + q_len, offset, dtype=bool)


def grouped_attention(q: Any, k: Any, v: Any, mask: Any = None) -> Any:
    grouped = q.reshape(len(k), -1, *q.shape[1:])
    scores = np.einsum("grmd,gnd->grmn", grouped, k) * q.shape[-1] ** -0.5
    weights = probabilities(scores if mask is None else scores - 1e9 * ~mask)
    output = np.einsum("grmn,gnd->grmd", weights, v)
    return output.reshape(q.shape), weights.reshape(*q.shape[:2], -1)


def self_attention(x: Any, p: Any, past: Any = None) -> Any:
    d = x.shape[1] // p["heads"]
    q, k, v = ((x @ p[w]).reshape(len(x), -1, d).transpose(1, 0, 2) for w in ("Wq", "Wk", "Wv"))
    old_k, old_v = (k[:, :0], v[:, :0]) if past is None else past
    offset = old_k.shape[1]
    k, v = np.hstack([old_k, rotate(k, offset, p["rope_base"])]), np.hstack([old_v, v])
    heads, _ = grouped_attention(
        rotate(q, offset=offset, theta=p["rope_base"]), k, v, mask=cache_mask(len(x), offset)
    )
    return np.einsum("hnd,hdw->nw", heads, p["Wo"].reshape(len(q), d, -1)), np.stack([k, v])


def gated_feed_forward(x: Any, w1: Any, w3: Any, w2: Any) -> Any:
    z = (x @ w1).astype(np.float32)
    return (z * np.exp(-np.logaddexp(0, -z)) * (x @ w3)) @ w2


def decoder_block(x: Any, p: Any, past: Any = None) -> Any:
    delta, present = self_attention(normalise(x, p["attention_norm"], p["eps"]), p, past)
    h = x + delta
    mlp = [p[name] for name in ("W_gate", "W_up", "W_down")]
    return h + gated_feed_forward(normalise(h, p["feed_forward_norm"], p["eps"]), *mlp), present


def forward(model: Any, ids: Any, pasts: Any = None) -> Any:
    h = np.take(model["embedding"], ids, axis=0).astype(np.float32)
    presents = [None] * len(model["layers"]) if pasts is None else list(pasts)
    for i, p in enumerate(model["layers"]):
        h, presents[i] = decoder_block(h, p, presents[i])
    return normalise(h, model["final_norm"], model["eps"]) @ model["W_out"], tuple(presents)


def choose_token(logits: Any, temperature: float, top_p: float, rng: Any) -> Any:
    order = np.argsort(-logits)
    if temperature <= 0:
        return order[0]
    mass = np.cumsum(probabilities(logits[order] / temperature))
    mass = mass[: np.searchsorted(mass, top_p) + 1]
    return order[np.searchsorted(mass, rng.random() * mass[-1])]


def generate(model: Any, ids: Any, limit: int, eos: Any = None, pick: Any = np.argmax) -> Any:
    logits, pasts = forward(model, ids)
    out: list[int] = []
    while len(out) < limit and (token := pick(logits[-1])) != eos:
        out.append(token)
        logits, pasts = forward(model, [token], pasts)
    return np.array(out)
