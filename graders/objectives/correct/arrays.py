"""numpy throughout, seeded from the given generator. No function calls another."""

import re
from random import Random
from typing import Any

import numpy as np

SPECIAL = ["<CLS>", "<SEP>", "<PAD>", "<MASK>", "<UNK>"]


def wordpiece(word: str, vocab: set[str]) -> Any:
    found: list[str] = []
    while word:
        mark = "##" * bool(found)
        texts = [v[len(mark) :] for v in vocab if v.startswith(mark) and v != mark]
        match = re.match("|".join(map(re.escape, sorted(texts, key=len, reverse=True))), word)
        if not match or not match[0]:
            return np.array(["<UNK>"])
        found.append(mark + match[0])
        word = word[match.end() :]
    return np.array(found)


def _positions(tokens: list[str], rng: Random, rate: float) -> Any:
    pool = np.flatnonzero([token not in SPECIAL for token in tokens])
    keys = np.array([rng.random() for _ in pool])
    return pool[keys.argsort()[: int(np.rint(rate * pool.size).clip(1))]]


def choose_positions(tokens: list[str], rng: Random, rate: float = 0.15) -> Any:
    return _positions(tokens, rng, rate)


def choose_replacement(token: str, vocab: list[str], rng: Random) -> Any:
    case, index = divmod(rng.randrange(10 * len(vocab)), len(vocab))
    return np.str_({0: token, 1: vocab[index]}.get(case, "<MASK>"))


def apply_masks(tokens: list[str], replacements: dict[int, str]) -> Any:
    inputs, labels, at = np.array(tokens, object), np.full(len(tokens), None), list(replacements)
    labels[at] = inputs[at]
    inputs[at] = list(replacements.values())
    return inputs, labels


def masked_passes(tokens: Any, vocab: Any, passes: int, rng: Random, rate: float = 0.15) -> Any:
    numbers = np.random.default_rng(rng.getrandbits(64))
    shape, text = (passes, len(tokens)), np.array(tokens, object)
    chosen = np.zeros(shape, bool)
    for row in chosen:
        row[_positions(tokens, rng, rate)] = True
    roll = numbers.random(shape)
    shown = np.where(roll < 0.1, numbers.choice(vocab, shape), np.where(roll < 0.2, text, "<MASK>"))
    labels = np.where(chosen, text, np.full(shape, None))
    return list(zip(np.where(chosen, shown, text), labels, strict=True))


def next_sentence_pair(documents: Any, d: int, i: int, rng: Random) -> Any:
    label = rng.getrandbits(1)
    other = documents[(d + rng.randrange(1, len(documents))) % len(documents)]
    b = [other[rng.randrange(len(other))], documents[d][i + 1]][label]
    return np.array(["<CLS>", *documents[d][i], "<SEP>", *b]), np.int64(label)


def sentence_order_pair(documents: Any, d: int, i: int, rng: Random) -> Any:
    step = rng.choice([1, -1])
    a, b = documents[d][i : i + 2][::step]
    return np.array(["<CLS>", *a, "<SEP>", *b]), np.int64(step > 0)


def _cut(tokens: Any, spans: Any) -> Any:
    parts = [part.tolist() for part in np.split(np.array(tokens), np.ravel(spans))]
    return parts[0], list(zip(parts[1::2], parts[2::2], strict=True))


def corrupt_spans(tokens: Any, spans: Any, sentinels: Any = ("<X>", "<Y>", "<Z>")) -> Any:
    inputs, rest = _cut(tokens, spans)
    target = []
    for name, (span, gap) in zip(sentinels, rest, strict=False):
        inputs.extend([name, *gap])
        target.extend([name, *span])
    return np.array(inputs), np.array(target)


def causal_examples(tokens: list[str]) -> Any:
    text = np.array(tokens)
    return [(text[:i], text[i]) for i in np.arange(1, text.size)]


def infill_blanks(tokens: Any, spans: Any) -> Any:
    first, rest = _cut(tokens, spans)
    first += [token for _, gap in rest for token in ("<MASK>", *gap)]
    framed = [np.array(["<S>", *span, "<E>"]) for span, _ in rest]
    inputs = np.concatenate([first, *(f[:-1] for f in framed)])
    return inputs, np.concatenate([np.full(len(first), None), *(f[1:] for f in framed)])


def attention_mask(kind: str, m: int, n: int) -> Any:
    if kind in ("full", "cross"):
        return np.ones((m + n, m + n) if kind == "full" else (n, m), bool)
    mask = np.tri(m + n, dtype=bool)
    mask[:, :m] |= kind == "prefix"
    return mask
