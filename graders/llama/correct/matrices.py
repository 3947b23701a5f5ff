"""Rotation by matrices, a named tuple for the cache, and generation that recomputes everything."""

from typing import Any, NamedTuple

import numpy as np

from attention import softmax
from blocks import rms_norm
from sampling_lab import softmax as distribution
from sampling_lab import top_p_filter


class KV(NamedTuple):
    keys: Any
    values: Any


def rotation_matrix(angles: Any) -> Any:
    cos, sin = np.diag(np.cos(angles)), np.diag(np.sin(angles))
    return np.block([[cos, sin], [-sin, cos]])


def rotate(vectors: Any, first: int = 0, base: float = 1e4) -> Any:
    *_, n, d = np.shape(vectors)
    rates = 1 / np.power(base, 2 * np.arange(d // 2) / d)
    matrices = np.array([rotation_matrix((first + row) * rates) for row in range(n)])
    return (vectors[..., None, :] @ matrices)[..., 0, :]


def cache_mask(new: int, past: int) -> list[list[bool]]:
    return [[key <= past + query for key in range(past + new)] for query in range(new)]


def grouped_attention(Q: Any, K: Any, V: Any, mask: Any = None) -> Any:
    if len(Q) % len(K):
        raise ValueError("kv_heads must divide heads")
    K, V = (np.repeat(each, len(Q) // len(K), axis=0) for each in (K, V))
    scores = Q / np.sqrt(Q.shape[2]) @ K.transpose(0, 2, 1)
    if mask is not None:
        scores[:, np.logical_not(mask)] = -np.inf
    weights = softmax(scores)
    return weights @ V, weights


def self_attention(x: Any, layer: Any, cache: Any = None) -> Any:
    n, start = len(x), np.shape(cache)[2] if cache is not None else 0
    Q = np.moveaxis((x @ layer["Wq"]).reshape(n, layer["heads"], -1), 1, 0)
    K = np.moveaxis((x @ layer["Wk"]).reshape(n, layer["kv_heads"], -1), 1, 0)
    V = np.moveaxis((x @ layer["Wv"]).reshape(n, layer["kv_heads"], -1), 1, 0)
    kv = KV(rotate(K, start, layer["rope_base"]), V)
    if cache is not None:
        kv = KV(*np.concatenate([cache, kv], axis=2))
    mask = cache_mask(n, start) if n > 1 else None
    mixed = grouped_attention(rotate(Q, start, layer["rope_base"]), kv.keys, kv.values, mask)[0]
    return np.moveaxis(mixed, 0, 1).reshape(x.shape) @ layer["Wo"], kv


def gated_feed_forward(x: Any, W_gate: Any, W_up: Any, W_down: Any) -> Any:
    gate, up = np.hsplit(x @ np.hstack([W_gate, W_up]), 2)
    return np.matmul(up * gate / (1 + np.exp(-gate)), W_down)


def decoder_block(x: Any, layer: Any, cache: Any = None) -> Any:
    def norm(v: Any, part: str) -> Any:
        return rms_norm(v, layer[f"{part}_norm"], eps=layer["eps"])

    update, kv = self_attention(norm(x, "attention"), layer, cache=cache)
    weights = {name: layer[name] for name in ("W_up", "W_down", "W_gate")}
    return x + update + gated_feed_forward(norm(x + update, "feed_forward"), **weights), kv


def forward(model: Any, tokens: Any, caches: Any = None) -> Any:
    state, kept = model["embedding"][np.array(tokens)], []
    waiting = iter(caches or ())
    for layer in model["layers"]:
        state, kv = decoder_block(state, layer, next(waiting, None))
        kept.append(kv)
    return rms_norm(state, model["final_norm"], eps=model["eps"]) @ model["W_out"], kept


def choose_token(logits: Any, temperature: float, top_p: float, rng: Any) -> Any:
    named = {f"token {index}": float(logit) for index, logit in enumerate(logits)}
    nucleus = sorted(top_p_filter(distribution(named, temperature), top_p).items())
    names, weights = zip(*nucleus, strict=True)
    return int(rng.choices(names, weights)[0].split()[1])


def generate(
    model: Any, prompt: Any, max_new_tokens: int, stop: Any = None, choose: Any = np.argmax
) -> Any:
    if max_new_tokens == 0:
        return ()
    token = choose(forward(model, prompt)[0][-1])
    if token == stop:
        return ()
    return token, *generate(model, [*prompt, token], max_new_tokens - 1, stop, choose)
