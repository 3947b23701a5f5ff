"""Recursion, tuples, sets and weighted draws."""

from itertools import accumulate, chain
from random import Random
from typing import Any

SPECIAL = {"<CLS>", "<SEP>", "<PAD>", "<MASK>", "<UNK>"}


def _pieces(rest: str, vocab: set[str], mark: str) -> tuple[str, ...] | None:
    if not rest:
        return ()
    head = max((p for p in accumulate(rest) if mark + p in vocab), key=len, default="")
    tail = _pieces(rest.removeprefix(head), vocab, "##") if head else None
    return None if tail is None else (mark + head, *tail)


def wordpiece(word: str, vocab: set[str]) -> tuple[str, ...]:
    return _pieces(word, vocab, "") or ("<UNK>",)


def choose_positions(tokens: list[str], rng: Random, rate: float = 0.15) -> set[int]:
    pool = [i for i, t in enumerate(tokens) if t not in SPECIAL]
    chosen = {rng.choice(pool)}
    while len(chosen) < round(len(pool) * rate):
        chosen.add(rng.choice(pool))
    return chosen


def choose_replacement(token: str, vocab: list[str], rng: Random) -> str:
    return rng.choices([*vocab, token, "<MASK>"], [1 / len(vocab)] * len(vocab) + [1, 8])[0]


def apply_masks(tokens: list[str], replacements: dict[int, str]) -> Any:
    cells = ((replacements[i], t) if i in replacements else (t, None) for i, t in enumerate(tokens))
    return tuple(zip(*cells, strict=True))


def masked_passes(tokens: Any, vocab: Any, passes: int, rng: Random, rate: float = 0.15) -> Any:
    plans = [choose_positions(tokens, rng, rate) for _ in range(passes)]
    return tuple(
        apply_masks(tokens, {i: choose_replacement(tokens[i], vocab, rng) for i in plan})
        for plan in plans
    )


def _join(a: list[str], b: list[str]) -> tuple[str, ...]:
    return ("<CLS>", *a, "<SEP>", *b)


def next_sentence_pair(documents: Any, d: int, i: int, rng: Random) -> Any:
    pool = [s for k, document in enumerate(documents) if k != d for s in document]
    follows = rng.choice([True, False])
    return _join(documents[d][i], documents[d][i + 1] if follows else rng.choice(pool)), follows


def sentence_order_pair(documents: Any, d: int, i: int, rng: Random) -> Any:
    a, b = rng.sample([i, i + 1], 2)
    return _join(documents[d][a], documents[d][b]), a < b


def _blanked(tokens: Any, spans: Any, fillers: Any) -> tuple[str, ...]:
    starts = {start: filler for (start, _), filler in zip(spans, fillers, strict=False)}
    inside = {i for start, end in spans for i in range(start + 1, end)}
    return tuple(starts.get(i, t) for i, t in enumerate(tokens) if i not in inside)


def corrupt_spans(tokens: Any, spans: Any, sentinels: Any = ("<X>", "<Y>", "<Z>")) -> Any:
    parts = ((s, *tokens[slice(*span)]) for s, span in zip(sentinels, spans, strict=False))
    return _blanked(tokens, spans, sentinels), tuple(chain(*parts))


def causal_examples(tokens: list[str]) -> Any:
    return tuple(zip(accumulate((t,) for t in tokens), tokens[1:], strict=False))


def infill_blanks(tokens: Any, spans: Any) -> Any:
    first = _blanked(tokens, spans, ["<MASK>"] * len(spans))
    second = tuple(chain(*(("<S>", *tokens[a:b]) for a, b in spans)))
    ahead = tuple("<E>" if t == "<S>" else t for t in (*second[1:], "<S>"))
    return first + second, (None,) * len(first) + ahead


def attention_mask(kind: str, m: int, n: int) -> Any:
    rows, columns = (n, m) if kind == "cross" else (m + n, m + n)
    hidden_from = {"causal": 0, "prefix": m}.get(kind, columns)
    return tuple(tuple(int(c <= r or c < hidden_from) for c in range(columns)) for r in range(rows))
