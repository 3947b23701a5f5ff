"""Loops, debug prints, and arguments changed in place wherever the contract allows it."""

import math
from typing import Any

import numpy as np

import attention
import blocks
import sampling_lab


def rotate(x: Any, start: int = 0, base: float = 10000.0) -> Any:
    d = x.shape[-1]
    for row in range(x.shape[-2]):
        for i in range(d // 2):
            t = (start + row) / base ** (2 * i / d)
            a, b = x[..., row, i].copy(), x[..., row, i + d // 2].copy()
            x[..., row, i] = a * math.cos(t) - b * math.sin(t)
            x[..., row, i + d // 2] = a * math.sin(t) + b * math.cos(t)
    return x


def cache_mask(new: int, past: int) -> Any:
    return attention.causal_mask(past + new)[past:]


def grouped_attention(Q: Any, K: Any, V: Any, mask: Any = None) -> Any:
    outputs, weights = [], []
    for head, queries in enumerate(Q):
        shared = head * len(K) // len(Q)
        output, weight = attention.attention(queries, K[shared], V[shared], mask)
        outputs.append(output)
        weights.append(weight)
    return [outputs, weights]


def self_attention(x: Any, layer: Any, cache: Any = None) -> Any:
    d = x.shape[1] // layer["heads"]
    past = len(cache[0][0]) if cache else 0
    print("past", past)

    def heads(name: str) -> Any:
        whole = x.dot(layer[name])
        return np.array([whole[:, first : first + d] for first in range(0, whole.shape[1], d)])

    Q, K, V = heads("Wq"), heads("Wk"), heads("Wv")
    Q, K = rotate(Q, past, layer["rope_base"]), rotate(K, past, layer["rope_base"])
    if cache:
        K, V = np.append(cache[0], K, axis=1), np.append(cache[1], V, axis=1)
    outputs = grouped_attention(Q, K, V, cache_mask(len(x), past))[0]
    return np.hstack(outputs).dot(layer["Wo"]), [K, V]


def gated_feed_forward(x: Any, W_gate: Any, W_up: Any, W_down: Any) -> Any:
    hidden = x.dot(W_gate)
    hidden /= 1 + np.exp(-hidden)
    hidden *= x.dot(W_up)
    return hidden.dot(W_down)


def decoder_block(x: Any, layer: Any, cache: Any = None) -> Any:
    eps = layer["eps"]
    result = self_attention(blocks.rms_norm(x, layer["attention_norm"], eps), layer, cache)
    x = x + result[0]
    second = blocks.rms_norm(x, layer["feed_forward_norm"], eps)
    x += gated_feed_forward(second, layer["W_gate"], layer["W_up"], layer["W_down"])
    return x, result[1]


def forward(model: Any, tokens: Any, caches: Any = None) -> Any:
    x = np.array([model["embedding"][token] for token in tokens])
    caches = [None for _ in model["layers"]] if caches is None else caches[:]
    for i in range(len(caches)):
        x, caches[i] = decoder_block(x, model["layers"][i], caches[i])
    return blocks.rms_norm(x, model["final_norm"], model["eps"]).dot(model["W_out"]), caches


def choose_token(logits: Any, temperature: float, top_p: float, rng: Any) -> Any:
    if temperature == 0:
        return logits.argmax()
    logits /= temperature
    scores: Any = dict(enumerate(logits))
    probs = sampling_lab.softmax(scores)
    return sampling_lab.sample(sampling_lab.top_p_filter(probs, top_p), rng)


def generate(
    model: Any, prompt: Any, max_new_tokens: int, stop: Any = None, choose: Any = np.argmax
) -> Any:
    length, fed, caches = len(prompt), 0, None
    while len(prompt) < length + max_new_tokens:
        logits, caches = forward(model, prompt[fed:], caches)
        fed = len(prompt)
        prompt.append(choose(logits[-1]))
        if prompt[-1] == stop:
            prompt.pop()
            break
    return prompt[length:]


if __name__ == "__main__":
    print(cache_mask(2, 1))
