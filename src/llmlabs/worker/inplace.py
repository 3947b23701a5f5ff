"""What a call does to its arguments: repeated across the channel, or kept from the next call."""

import copy
import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from llmlabs.worker.trees import snapshot

_CONTAINERS = (list, tuple, dict, set, np.ndarray)


def is_generator(value: Any) -> bool:
    return value is random or isinstance(value, random.Random | np.random.Generator)


def on_copies(function: Callable[..., Any], times: int, args: Sequence[Any]) -> list[Any]:
    """Each call gets the data as it is now, and the generators as the last call left them."""
    data = [index for index, arg in enumerate(args) if isinstance(arg, _CONTAINERS)]

    def copies() -> list[Any]:
        return [copy.deepcopy(arg) if i in data else arg for i, arg in enumerate(args)]

    used = copies()
    results = [function(*used) for _ in range(min(times, 1))]
    # A copy costs more than many a call, so only a function that changes its data gets more.
    changes = any(snapshot(used[i]) != snapshot(args[i]) for i in data)
    return results + [function(*(copies() if changes else used)) for _ in range(times - 1)]


def overwrite(target: Any, content: Any) -> Any:
    """Give `target` new content in place. Returns the old content, with which to undo it."""
    old: Any
    if isinstance(target, tuple) and isinstance(content, tuple):
        old = tuple(map(overwrite, target, content))
    elif isinstance(target, list) and isinstance(content, list):
        old, target[:] = target.copy(), content
    elif isinstance(target, dict) and isinstance(content, dict):
        old = target.copy()
        target.clear()
        dict.update(target, content)  # A Counter's own `update` would add.
    elif isinstance(target, set) and isinstance(content, set):
        old = target.copy()
        target.clear()
        target.update(content)
    elif isinstance(target, np.ndarray) and isinstance(content, np.ndarray):
        old = target.copy()
        if target.flags.writeable and (target.size, target.dtype) == (content.size, content.dtype):
            target[...] = content.reshape(target.shape)
    elif isinstance(target, np.random.Generator) and isinstance(content, np.random.Generator):
        old = np.random.default_rng(0)
        old.bit_generator.state = target.bit_generator.state
        target.bit_generator.state = content.bit_generator.state
    elif (target is random or type(target) is random.Random) and type(content) is random.Random:
        old = random.Random.__new__(random.Random)
        old.setstate(target.getstate())
        target.setstate(content.getstate())
    else:
        old = target
    return old
