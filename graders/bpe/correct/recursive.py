"""Recursion and folds, with ordered dicts, numpy counts and lists for pairs."""

from collections import OrderedDict
from functools import reduce
from typing import Any

import numpy as np


def _totals(items: Any) -> Any:
    totals: Any = OrderedDict()
    for key, amount in items:
        totals[key] = totals.get(key, np.int64(0)) + amount
    return totals


def _fuse(word: tuple[str, ...], pair: Any) -> tuple[str, ...]:
    if len(word) < 2:
        return word
    if list(word[:2]) == list(pair):
        return ("".join(pair), *_fuse(word[2:], pair))
    return (word[0], *_fuse(word[1:], pair))


def init_vocab(corpus: list[str]) -> Any:
    return _totals(((*word, "</w>"), 1) for word in corpus)


def count_pairs(vocab: Any) -> Any:
    return _totals((w[i - 1 : i + 1], vocab[w]) for w in vocab for i in range(1, len(w)))


def merge_pair(vocab: Any, pair: Any) -> Any:
    return _totals((_fuse(word, pair), count) for word, count in vocab.items())


def _learn(vocab: Any, budget: int) -> Any:
    pairs = count_pairs(vocab)
    if budget == 0 or not pairs or max(pairs.values()) <= 1:
        return [[], vocab]
    winner = list(list(pairs)[int(np.argmax(list(pairs.values())))])
    later, final = _learn(merge_pair(vocab, winner), budget - 1)
    return [[winner, *later], final]


def train_bpe(corpus: list[str], num_merges: int = 10, verbose: bool = True) -> Any:
    return _learn(init_vocab(corpus), num_merges)


def encode(word: str, merges: Any) -> Any:
    return reduce(_fuse, merges, (*word, "</w>"))
