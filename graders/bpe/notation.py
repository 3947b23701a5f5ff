"""Short ways to write this lab's data in tests and probes. `_` stands for the end marker."""

from collections import Counter

END = "</w>"


def symbols(text: str) -> tuple[str, ...]:
    """`"lo w _"` is `("lo", "w", "</w>")`."""
    return tuple(text.replace("_", END).split())


def vocab_of(frequencies: dict[str, int]) -> Counter[tuple[str, ...]]:
    """A Counter, since code may count on what its own `init_vocab` returns. Pair counts too."""
    return Counter({symbols(text): count for text, count in frequencies.items()})


def merges_of(text: str) -> list[tuple[str, ...]]:
    """`"l o, lo w"` is `[("l", "o"), ("lo", "w")]`."""
    return [symbols(pair) for pair in text.split(",") if pair]


def corpus_of(**frequencies: int) -> list[str]:
    return [word for word, count in frequencies.items() for _ in range(count)]


def spelling(key: tuple[str, ...]) -> str:
    """The word that a key stands for, however it was cut and marked."""
    return "".join(key).replace(END, "").replace(" ", "")
