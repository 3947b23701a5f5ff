import sys
from typing import Any

from llmlabs import in_worker


@in_worker
def merge_gives_same_dict(vocab: Any, pair: Any) -> bool:
    """Asked where the student's code runs, since a test is only ever sent a copy of a result."""
    return sys.modules["bpe"].merge_pair(vocab, pair) is vocab
