"""Plain data to bytes and back: the only thing that crosses between grader and worker.

The format is the JSON of a tagged tree. `decode` reads bytes that a student may have written, so
it builds only the types below, in time and memory bounded by the size of its input, and fails
only with `Garbled`.
"""

import binascii
import functools
import json
import random
import struct
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from llmlabs.course.declare import Recipe
from llmlabs.worker.trees import (
    DTYPES,
    MAX_DEFAULT_CHARACTERS,
    MAX_DEPTH,
    MAX_VALUES,
    TWISTER,
    Export,
    Handle,
    Unsendable,
    by_kind,
    cells,
    snapshot,
    to_tree,
)

__all__ = [
    "MAX_BYTES", "MAX_DEPTH", "MAX_VALUES", "Export", "Garbled", "Handle", "Resolve",
    "Unsendable", "decode", "encode", "pack", "snapshot", "to_tree",
]  # fmt: skip

MAX_BYTES = 8_000_000

_JSON = json.JSONEncoder(separators=(",", ":"), check_circular=False)
_END_OF_JSON = b"\0"
#: Where in its payload each of these tags has binary data.
_BINARY = {"array": 2, "bytes": 0, "random": 0}

#: Turns a handle or a recipe into the object that it stands for on this side.
Resolve = Callable[[Handle | Recipe], Any]


class Garbled(Exception):
    """Bytes that neither `encode` nor `pack` wrote."""


def encode(value: Any, export: Export = by_kind) -> bytes:
    """As ASCII text, for files. Binary data is written in base64."""
    return _joined(to_tree(value, export), [])


def pack(value: Any, export: Export = by_kind) -> bytes:
    """For the channel. Binary data follows the JSON as it is, and the tree holds its size."""
    attachments: list[bytes] = []

    def attach(data: bytes) -> int:
        attachments.append(data)
        return len(data)

    tree = to_tree(value, export, attach)
    return _joined(tree, [_END_OF_JSON, *attachments])


def decode(data: bytes | str, resolve: Resolve = lambda reference: reference) -> Any:
    try:
        text, _, rest = (data.encode() if isinstance(data, str) else data).partition(_END_OF_JSON)
        return json.JSONDecoder(object_hook=_Builder(rest, resolve).build).decode(text.decode())
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError, struct.error) as e:
        raise Garbled(type(e).__name__) from e


def _joined(tree: Any, rest: list[bytes]) -> bytes:
    try:
        data = b"".join([_JSON.encode(tree).encode("ascii"), *rest])
    except ValueError as error:  # an integer with more digits than Python will print
        raise Unsendable from error
    if len(data) > MAX_BYTES:
        raise Unsendable
    return data


class _Builder:
    """Builds the tagged nodes of one message, innermost first."""

    def __init__(self, attachments: bytes, resolve: Resolve) -> None:
        self._unread = memoryview(attachments)
        self._resolve = resolve
        self._room = MAX_VALUES

    def build(self, node: dict[str, Any]) -> Any:
        [(tag, payload)] = node.items()
        if not isinstance(payload, list):
            raise TypeError(tag)
        if tag in _BINARY:
            payload[_BINARY[tag]] = self._binary(payload[_BINARY[tag]])
        elif tag == "rows":
            self._spend(sum(map(len, payload)))
        value = _BUILDERS[tag](*payload)
        if tag == "array":
            self._spend(cells(value))
        return self._resolve(value) if tag in ("handle", "recipe") else value

    def _binary(self, stored: Any) -> memoryview:
        if type(stored) is not int:
            return memoryview(binascii.a2b_base64(stored))
        if not 0 <= stored <= len(self._unread):
            raise ValueError("size")
        data, self._unread = self._unread[:stored], self._unread[stored:]
        return data

    def _spend(self, values: int) -> None:
        """Only arrays and rows can hold more than their message's length would suggest."""
        self._room -= values
        if self._room < 0:
            raise ValueError("too many values")


def _array(dtype: str, shape: list[int], data: memoryview) -> np.ndarray:
    if len(shape) > 16:
        raise ValueError(shape)
    return np.frombuffer(data, DTYPES[dtype]).reshape(shape).copy()


def _rows(*columns: list[Any]) -> list[tuple[Any, ...]]:
    if set(map(type, columns)) != {list}:
        raise TypeError("rows")
    return list(zip(*columns, strict=True))


def _spread(keys: Sequence[Any]) -> Sequence[Any]:
    """Keys chosen to share one hash would take quadratic time to store."""
    if len(keys) > 64 and len(set(map(hash, keys))) < len(keys) - 64:
        raise ValueError("colliding keys")
    return keys


def _dict(keys: list[Any], values: list[Any]) -> dict[Any, Any]:
    return dict(zip(_spread(keys), values, strict=True))


def _counter(keys: list[Any], values: list[Any]) -> Counter[Any]:
    return Counter(_dict(keys, values))


def _defaultdict(keys: list[Any], values: list[Any], default: str) -> defaultdict[Any, Any]:
    if not isinstance(default, str) or len(default) > MAX_DEFAULT_CHARACTERS:
        raise ValueError("default")
    decode(default)
    return defaultdict(functools.partial(decode, default), _dict(keys, values))


def _random(words: memoryview, gauss: float | None) -> random.Random:
    generator = random.Random.__new__(random.Random)  # Seeding it would be work thrown away.
    state = TWISTER.unpack(words)
    generator.setstate((3, state, None if gauss is None else float(gauss)))
    return generator


def _generator(state: int, increment: int, has_spare: int, spare: int) -> np.random.Generator:
    bits = np.random.PCG64(0)
    bits.state = {
        "bit_generator": "PCG64",
        "state": {"state": state, "inc": increment},
        "has_uint32": has_spare,
        "uinteger": spare,
    }
    return np.random.Generator(bits)


def _handle(number: int, kind: str, is_callback: bool) -> Handle:
    if (type(number), type(kind), type(is_callback)) != (int, str, bool):
        raise TypeError("handle")
    return Handle(number, kind[:80], is_callback)


def _recipe(name: str, *args: Any) -> Recipe:
    if not isinstance(name, str):
        raise TypeError("recipe")
    return Recipe(name, args)


_BUILDERS: dict[str, Callable[..., Any]] = {
    "tuple": lambda *items: items,
    "rows": _rows,
    "set": lambda *items: set(_spread(items)),
    "frozenset": lambda *items: frozenset(_spread(items)),
    "bytes": lambda data: bytes(data),
    "dict": _dict,
    "counter": _counter,
    "defaultdict": _defaultdict,
    "array": _array,
    "random": _random,
    "generator": _generator,
    "handle": _handle,
    "recipe": _recipe,
}
