"""What can be seen only beside your code: a result reaches the tests as a copy."""

import sys

from llmlabs import in_worker


@in_worker
def returns_its_argument(function: str, probs: dict[str, float], limit: float) -> bool:
    return getattr(sys.modules["sampling_lab"], function)(probs, limit) is probs
