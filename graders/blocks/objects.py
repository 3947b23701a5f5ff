"""Sublayers for `residual_block`, built in the worker so that feedback can show their names."""

from collections.abc import Callable
from typing import Any

import numpy as np

from llmlabs import in_worker


@in_worker
def square() -> Callable[[Any], Any]:
    return np.square


@in_worker
def sine() -> Callable[[Any], Any]:
    return np.sin
