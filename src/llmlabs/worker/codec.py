"""Plain data to bytes and back: the only thing that crosses between grader and worker.

The format is JSON, in which an object `{"tag": payload}` stands for what JSON lacks.
`decode` reads bytes that a student may have written, so it builds only the types below,
in time and memory bounded by the size of its input, and fails only with `Garbled`.
"""

import binascii
import functools
import json
import math
import numbers
import random
import struct
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from llmlabs.course.declare import Recipe

MAX_BYTES = 8_000_000
MAX_VALUES = 300_000
MAX_DEPTH = 40

_PLAIN = frozenset({type(None), bool, int, float})
_MAX_DEFAULT_CHARACTERS = 200
_TWISTER = struct.Struct("<625I")
_DTYPES = {
    np.dtype(code).str: np.dtype(code)
    for code in ("?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c16")
}
_DTYPE_NAMES = {dtype: name for name, dtype in _DTYPES.items()}
_JSON = json.JSONEncoder(separators=(",", ":"), check_circular=False)


class Unsendable(Exception):
    """A value is too large or too deep to send; one that contains itself is endlessly deep."""


class Garbled(Exception):
    """Bytes that `encode` did not write."""


@dataclass(frozen=True)
class Handle:
    """Stands for an object that stayed on the other side. It can only be passed back."""

    number: int
    kind: str
    is_callback: bool = False

    def __repr__(self) -> str:
        return f"<{self.kind}>"


Export = Callable[[Any], Handle | Recipe]
Resolve = Callable[[Handle | Recipe], Any]


def _by_kind(value: Any) -> Handle:
    return Handle(-1, type(value).__name__)


def encode(value: Any, export: Export = _by_kind) -> bytes:
    """`export` chooses a stand-in for each object that is not plain data."""
    try:
        data = _JSON.encode(to_tree(value, export)).encode("ascii")
    except ValueError as error:  # an integer with more digits than Python will print
        raise Unsendable from error
    if len(data) > MAX_BYTES:
        raise Unsendable
    return data


def to_tree(value: Any, export: Export = _by_kind) -> Any:
    """A snapshot of `value` that JSON can write, and that equals another if their content does."""
    return _Encoder(export).tree(value, 0)


def snapshot(value: Any) -> Any:
    """Equals an earlier snapshot of `value` unless its content has changed since."""
    if type(value) is np.ndarray and value.dtype in _DTYPE_NAMES:
        return value.dtype, value.shape, value.tobytes()
    return to_tree(value)


def decode(data: bytes | str, resolve: Resolve = lambda reference: reference) -> Any:
    """`resolve` turns each handle and recipe into the object that it stands for on this side."""

    cells = 0

    def build(node: dict[str, Any]) -> Any:
        nonlocal cells
        [(tag, payload)] = node.items()
        if not isinstance(payload, list):
            raise TypeError(tag)
        value = _BUILDERS[tag](*payload)
        if tag == "array" and (cells := cells + (value.size or _cells(value.shape))) > MAX_VALUES:
            raise ValueError("cells")
        return resolve(value) if tag in ("handle", "recipe") else value

    try:
        return json.loads(data, object_hook=build)
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError, struct.error) as e:
        raise Garbled(type(e).__name__) from e


class _Encoder:
    def __init__(self, export: Export) -> None:
        self._export = export
        self._room = MAX_VALUES

    def tree(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind in _PLAIN:
            return value
        if kind is np.ndarray and depth <= MAX_DEPTH:  # the commonest, so it is asked first
            return self._array(value, depth)
        if isinstance(value, str):
            if len(value) > 32:
                self._spend(len(value) // 32)
            return str.__str__(value)
        if depth > MAX_DEPTH:
            raise Unsendable
        if isinstance(value, list):
            return self._items(value, depth)
        if isinstance(value, tuple):
            return {"tuple": self._items(value, depth)}
        if isinstance(value, np.ndarray):
            return self._array(np.asarray(value), depth)
        if isinstance(value, Mapping):
            return self._mapping(value, depth)
        return self._rarer(value, depth)

    def _rarer(self, value: Any, depth: int) -> Any:
        if isinstance(value, np.bool_):
            return bool(value)
        if isinstance(value, numbers.Integral):
            return int(value)
        if isinstance(value, numbers.Real | Decimal):
            return float(value)
        if value is random or type(value) is random.Random:
            _, words, gauss = value.getstate()
            return {"random": [_text(_TWISTER.pack(*words)), gauss]}
        if isinstance(value, np.random.Generator) and type(value.bit_generator) is np.random.PCG64:
            state = value.bit_generator.state
            return {"generator": [*state["state"].values(), state["has_uint32"], state["uinteger"]]}
        if isinstance(value, bytes | bytearray):
            self._spend(len(value) // 32)
            return {"bytes": [_text(value)]}
        if isinstance(value, set | frozenset):
            return {"set" if isinstance(value, set) else "frozenset": self._items(value, depth)}
        if isinstance(value, Sequence):
            return self._items(value, depth)
        if type(value).__name__ == "Tensor" and hasattr(value, "detach"):
            return self._array(value.detach().numpy(), depth)
        reference = value if isinstance(value, Handle | Recipe) else self._export(value)
        if isinstance(reference, Recipe):
            return {"recipe": [reference.name, *self._items(reference.args, depth)]}
        return {"handle": [reference.number, reference.kind, reference.is_callback]}

    def _spend(self, values: int) -> None:
        self._room -= values
        if self._room < 0:
            raise Unsendable

    def _items(self, items: Any, depth: int) -> list[Any]:
        self._spend(len(items))
        kinds = set(map(type, items)) if len(items) > 3 else None
        if kinds == {str}:  # Tokens, the commonest long list, need no call for each.
            self._spend(sum(map(len, items)) // 32)
            return list(items)
        return [item if type(item) in _PLAIN else self.tree(item, depth + 1) for item in items]

    def _array(self, array: np.ndarray, depth: int) -> Any:
        self._spend(array.size or _cells(array.shape))
        dtype = _DTYPE_NAMES.get(array.dtype)
        if dtype is None:
            plain = array.astype(float) if array.dtype.kind == "f" else array
            return self.tree(plain.tolist(), depth + 1)
        return {"array": [dtype, list(array.shape), _text(array.tobytes())]}

    def _mapping(self, mapping: Mapping[Any, Any], depth: int) -> Any:
        columns = [self._items(mapping.keys(), depth), self._items(mapping.values(), depth)]
        if isinstance(mapping, Counter):
            return {"counter": columns}
        if isinstance(mapping, defaultdict) and mapping.default_factory:
            # A factory is code, so an example of what it makes travels in its place.
            try:
                default = json.dumps(self.tree(mapping.default_factory(), max(depth + 1, 35)))
            except Exception:
                return {"dict": columns}
            if len(default) <= _MAX_DEFAULT_CHARACTERS:
                return {"defaultdict": [*columns, default]}
        return {"dict": columns}


def _text(data: bytes | bytearray) -> str:
    return binascii.b2a_base64(data, newline=False).decode("ascii")


def _cells(shape: Sequence[int]) -> int:
    """Counts an empty axis as 1: an array of shape (10**9, 0) is no safer for holding nothing."""
    return math.prod(max(side, 1) for side in shape)


def _array(dtype: str, shape: list[int], data: str) -> np.ndarray:
    if len(shape) > 16 or not set(map(type, shape)) <= {int} or min(shape, default=0) < 0:
        raise ValueError(shape)
    return np.frombuffer(binascii.a2b_base64(data), _DTYPES[dtype]).reshape(shape).copy()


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
    if not isinstance(default, str) or len(default) > _MAX_DEFAULT_CHARACTERS:
        raise ValueError("default")
    decode(default)
    return defaultdict(functools.partial(decode, default), _dict(keys, values))


def _random(words: str, gauss: float | None) -> random.Random:
    generator = random.Random(0)
    state = _TWISTER.unpack(binascii.a2b_base64(words))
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
    "set": lambda *items: set(_spread(items)),
    "frozenset": lambda *items: frozenset(_spread(items)),
    "bytes": lambda data: binascii.a2b_base64(data),
    "dict": _dict,
    "counter": _counter,
    "defaultdict": _defaultdict,
    "array": _array,
    "random": _random,
    "generator": _generator,
    "handle": _handle,
    "recipe": _recipe,
}
