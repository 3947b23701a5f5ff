"""Merges by regular expression, encodes by rank, and renames every parameter."""

import re
from collections import defaultdict
from itertools import pairwise
from typing import Any


def init_vocab(words: list[str]) -> Any:
    return {(*w, "</w>"): words.count(w) for w in words}


def count_pairs(v: Any) -> Any:
    totals: Any = defaultdict(int)
    for bigram, n in ((bigram, v[key]) for key in v for bigram in pairwise(key)):
        totals[bigram] += n
    return totals


def merge_pair(v: Any, bigram: Any) -> Any:
    whole = re.compile(rf"(?<!\S){re.escape(' '.join(bigram))}(?!\S)")
    return {tuple(whole.sub(lambda _: "".join(bigram), " ".join(k)).split()): v[k] for k in v}


def train_bpe(words: list[str], limit: int = 10, chatty: bool = True) -> Any:
    v = init_vocab(words=words)
    rules: list[Any] = []
    while len(rules) < limit:
        ranked = sorted(count_pairs(v=v).items(), key=lambda item: -item[1])
        if not ranked or ranked[0][1] == 1:
            break
        rules.append(ranked[0][0])
        v = merge_pair(bigram=rules[-1], v=v)
    return tuple(rules), v


def encode(text: str, rules: Any) -> tuple[str, ...]:
    rank = {rule: number for number, rule in enumerate(rules)}
    pieces = (*text, "</w>")
    while known := rank.keys() & set(pairwise(pieces)):
        (pieces,) = merge_pair({pieces: 1}, min(known, key=rank.__getitem__))
    return pieces
