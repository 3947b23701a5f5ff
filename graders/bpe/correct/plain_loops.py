"""Index loops, Counter's own methods, and a script at the bottom."""

from collections import Counter
from typing import Any


def init_vocab(corpus: list[str]) -> Any:
    words: Any = Counter()
    for word in corpus:
        words[(*list(word), "</w>")] += 1
    return words


def count_pairs(vocab: Any) -> Any:
    stats: Any = Counter()
    for word, freq in vocab.items():
        for i in range(len(word) - 1):
            stats[(word[i], word[i + 1])] += freq
    return stats


def join(word: Any, pair: Any) -> list[str]:
    out, i = [], 0
    while i < len(word):
        if word[i] == pair[0] and i + 1 < len(word) and word[i + 1] == pair[1]:
            out.append(word[i] + word[i + 1])
            i += 2
        else:
            out.append(word[i])
            i += 1
    return out


def merge_pair(vocab: Any, pair: Any) -> Any:
    new: Any = Counter()
    for word, freq in vocab.items():
        new[tuple(join(word, pair))] += freq
    return new


def train_bpe(corpus: list[str], num_merges: int = 10, verbose: bool = True) -> Any:
    vocab, merges = init_vocab(corpus), []
    for step in range(num_merges):
        stats = count_pairs(vocab)
        if not stats:
            break
        best, freq = stats.most_common(1)[0]
        if freq < 2:
            break
        vocab = merge_pair(vocab, best)
        merges.append(best)
        print("第", step + 1, "步", best, freq)
    return merges, vocab


def encode(word: str, merges: Any) -> list[str]:
    pieces = [*word, "</w>"]
    for pair in merges:
        pieces = join(pieces, pair)
    return pieces


if __name__ == "__main__":
    print(train_bpe(input("words: ").split()))
