"""Byte-pair encoding: learn a tokenizer by joining the commonest pair, again and again.

Left out: real tokenizers start from bytes, not characters, and give each symbol a number.
"""

from collections import Counter
from itertools import pairwise

END = "</w>"  # One symbol, which marks the end of a word.

Pair = tuple[str, str]
Vocab = dict[tuple[str, ...], int]


def init_vocab(corpus: list[str]) -> Vocab:
    """Split each word of `corpus` into symbols, and count how often the word occurs.

    A key is a tuple: the word's characters, exactly as they are, and then END.
    The words come in the order in which they were first seen. `corpus` is left as it was.

    >>> dict(init_vocab(["to", "be", "to"]))
    {('t', 'o', '</w>'): 2, ('b', 'e', '</w>'): 1}
    """
    # BEGIN SOLUTION: turn each word into a tuple of symbols, and count the tuples.
    return Counter((*word, END) for word in corpus)
    # END SOLUTION


def count_pairs(vocab: Vocab) -> dict[Pair, int]:
    """Count each pair of neighbouring symbols, as often as it occurs in the corpus.

    A word that occurs 5 times adds 5 for every place where it has the pair, so `a a a` adds to
    ('a', 'a') twice. No pair spans two words. The pairs come in the order in which they were
    first seen: word by word, from left to right. `vocab` is left as it was.

    >>> dict(count_pairs({("g", "o", "</w>"): 5, ("n", "o", "</w>"): 2}))
    {('g', 'o'): 5, ('o', '</w>'): 7, ('n', 'o'): 2}
    """
    # BEGIN SOLUTION: walk along each word, and add its frequency to every pair that you pass.
    occurrences: Counter[Pair] = Counter()
    for symbols, frequency in vocab.items():
        for neighbours in pairwise(symbols):
            occurrences[neighbours] += frequency
    return occurrences
    # END SOLUTION


def merge_pair(vocab: Vocab, pair: Pair) -> Vocab:
    """Return a new vocab in which every occurrence of `pair` is joined into one symbol.

    Only whole symbols match. Go from left to right and use no symbol twice, so that `a a a`
    becomes `aa a`. All words keep their frequency and their order. `vocab` is left as it was.

    >>> dict(merge_pair({("h", "a", "h", "a", "</w>"): 3, ("a", "h", "</w>"): 1}, ("h", "a")))
    {('ha', 'ha', '</w>'): 3, ('a', 'h', '</w>'): 1}
    """
    # BEGIN SOLUTION: rebuild each word from the left, joining the pair wherever you meet it.
    left, right = pair
    merged: Vocab = {}
    for symbols, frequency in vocab.items():
        rebuilt: list[str] = []
        for symbol in symbols:
            # A symbol that was just joined is longer than `left`, so it cannot match again.
            if rebuilt and (rebuilt[-1], symbol) == (left, right):
                rebuilt[-1] = left + right
            else:
                rebuilt.append(symbol)
        merged[tuple(rebuilt)] = frequency
    return merged
    # END SOLUTION


def train_bpe(
    corpus: list[str], num_merges: int = 10, verbose: bool = True
) -> tuple[list[Pair], Vocab]:
    """Learn up to `num_merges` merges. Return them in the order learned, and the final vocab.

    Each step merges the most frequent pair of the vocab as it is by then; on a tie, the pair that
    `count_pairs` sees first. Stop early when no pair occurs at least twice, or none is left.
    If `verbose`, print each step in any way you like: printing is not graded.
    `corpus` is left as it was.

    >>> merges, vocab = train_bpe(["go", "got", "got"], 2, verbose=False)
    >>> merges, dict(vocab)
    ([('g', 'o'), ('go', 't')], {('go', '</w>'): 1, ('got', '</w>'): 2})
    """
    # BEGIN SOLUTION: count the pairs, pick the best, merge it, and go round again.
    current = init_vocab(corpus)
    learned: list[Pair] = []
    for _ in range(num_merges):
        occurrences = count_pairs(current)
        if not any(count >= 2 for count in occurrences.values()):
            break
        best = max(occurrences, key=lambda pair: occurrences[pair])  # max keeps the first of a tie
        current = merge_pair(current, best)
        learned.append(best)
        if verbose:
            print(f"{' + '.join(best)} occurs {occurrences[best]} times")
    return learned, current
    # END SOLUTION


def encode(word: str, merges: list[Pair]) -> list[str]:
    """Cut `word` into tokens, by replaying `merges` in the order in which they were learned.

    Start from the word's characters and END. Each merge joins every occurrence of its pair, as
    in `merge_pair`. Return the symbols that are left, with END still there, alone or joined.
    The word need not be one from training. `merges` is left as it was.

    >>> encode("goat", [("g", "o"), ("o", "a"), ("t", "</w>")])
    ['go', 'a', 't</w>']
    """
    # BEGIN SOLUTION: do to this one word what training did to the whole corpus.
    alone = init_vocab([word])
    for pair in merges:
        alone = merge_pair(alone, pair)
    [symbols] = alone
    return list(symbols)
    # END SOLUTION


CORPUS = ["low"] * 5 + ["lower"] * 2 + ["newest"] * 6 + ["widest"] * 3


def main() -> None:
    merges, vocab = train_bpe(list(CORPUS), 10, False)
    print("merges, with their counts")
    before = init_vocab(list(CORPUS))
    for step, (left, right) in enumerate(merges, 1):
        print(f"{step:4}. {left + ' + ' + right:15}{count_pairs(before)[left, right]:2.0f}")
        before = merge_pair(before, (left, right))
    print("symbols left:", *sorted({symbol for symbols in vocab for symbol in symbols}))
    for word in ("low", "lowest", "newer", "widely"):
        print(f"{word:6} ->", *encode(word, merges))


if __name__ == "__main__":
    main()
