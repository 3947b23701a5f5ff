"""How the tests read a distribution."""

from collections.abc import Mapping
from typing import Any


def possible(probs: Any) -> Any:
    """The tokens that can be drawn, so that a token at 0 and an absent one read alike."""
    if not isinstance(probs, Mapping):
        return probs
    return {token: p for token, p in probs.items() if not abs(p) < 1e-12}


def kept(probs: Any) -> list[str]:
    """Which tokens a filter let through, whatever it did to their probabilities."""
    return sorted(possible(probs).keys())
