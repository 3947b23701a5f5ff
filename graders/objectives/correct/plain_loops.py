"""A beginner's style: index loops, second draws, prints and a `__main__` block."""

import random
from typing import Any

SPECIAL = ["<CLS>", "<SEP>", "<PAD>", "<MASK>", "<UNK>"]


def wordpiece(w: str, known: set[str]) -> list[str]:
    out: list[str] = []
    while w:
        for size in range(len(w), 0, -1):
            piece = "##" + w[:size] if out else w[:size]
            if piece in known:
                break
        else:
            return ["<UNK>"]
        out.append(piece)
        w = w[size:]
    return out


def choose_positions(words: list[str], gen: random.Random, p: float = 0.15) -> list[int]:
    places = [i for i in range(len(words)) if words[i] not in SPECIAL]
    gen.shuffle(places)
    return sorted(places[: int(len(places) * p + 0.5) or 1])


def choose_replacement(word: str, words: list[str], gen: random.Random) -> str:
    if gen.random() <= 0.8:
        return "<MASK>"
    if gen.random() < 0.5:
        return word
    return words[gen.randint(0, len(words) - 1)]


def apply_masks(words: list[str], changes: dict[int, str]) -> Any:
    x = words[:]
    y: list[str | None] = [None] * len(words)
    for i in changes:
        y[i] = x[i]
        x[i] = changes[i]
    print("masked:", x)
    return [x, y]


def masked_passes(words: Any, vocab: Any, epochs: int, gen: random.Random, p: float = 0.15) -> Any:
    result: list[Any] = []
    while len(result) < epochs:
        changes = {}
        for i in choose_positions(words, gen, p):
            changes[i] = choose_replacement(words[i], vocab, gen)
        result.append(apply_masks(words, changes))
    return result


def next_sentence_pair(docs: Any, d: int, i: int, gen: random.Random) -> Any:
    label = gen.randint(0, 1)
    b = docs[d][i + 1]
    if label == 0:
        other = d
        while other == d:
            other = gen.randrange(len(docs))
        b = gen.choice(docs[other])
    return ["<CLS>", *docs[d][i], "<SEP>", *b], label


def sentence_order_pair(docs: Any, d: int, i: int, gen: random.Random) -> Any:
    label = gen.randint(0, 1)
    return ["<CLS>", *docs[d][i + 1 - label], "<SEP>", *docs[d][i + label]], label


def corrupt_spans(words: Any, spans: Any, names: Any = ("<X>", "<Y>", "<Z>")) -> Any:
    x = words[:]
    y: list[str] = []
    for k in range(len(spans) - 1, -1, -1):
        a, b = spans[k]
        y = [names[k], *words[a:b], *y]
        x[a:b] = [names[k]]
    return x, y


def causal_examples(words: list[str]) -> Any:
    result = []
    for i in range(len(words) - 1):
        result.append([words[: i + 1], words[i + 1]])
    return result


def infill_blanks(words: Any, spans: Any) -> Any:
    x = words[:]
    for a, b in reversed(spans):
        x[a:b] = ["<MASK>"]
    y: list[str | None] = [None] * len(x)
    for a, b in spans:
        x.append("<S>")
        for i in range(a, b):
            x.append(words[i])
            y.append(words[i])
        y.append("<E>")
    return x, y


def attention_mask(kind: str, m: int, n: int) -> Any:
    if kind == "cross":
        return [[True] * m] * n
    rows = []
    for i in range(m + n):
        seen = i + 1
        if kind == "full":
            seen = m + n
        elif kind == "prefix":
            seen = max(seen, m)
        rows.append([True] * seen + [False] * (m + n - seen))
    return rows


if __name__ == "__main__":
    print(wordpiece(input("word? "), {"a"}))
