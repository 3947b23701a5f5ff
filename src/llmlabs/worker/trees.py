"""Copies a value into a tree that JSON can write. `{"tag": payload}` stands for what JSON lacks."""

import binascii
import json
import math
import numbers
import random
import struct
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain
from operator import length_hint
from typing import Any

import numpy as np

from llmlabs.course.declare import Recipe

MAX_VALUES = 300_000
MAX_DEPTH = 40
MAX_DEFAULT_CHARACTERS = 200

TWISTER = struct.Struct("<625I")
DTYPES = {
    np.dtype(code).str: np.dtype(code)
    for code in ("?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c16")
}

_DTYPE_NAMES = {dtype: name for name, dtype in DTYPES.items()}
_SCALARS = frozenset({type(None), bool, int, float, str})
_CHARACTERS_PER_VALUE = 32
_FEW = 8


class Unsendable(Exception):
    """A value is too large or too deep to send; one that contains itself is endlessly deep."""


@dataclass(frozen=True)
class Handle:
    """Stands for an object that stayed on the other side. It can only be passed back."""

    number: int
    kind: str
    is_callback: bool = False

    def __repr__(self) -> str:
        return f"<{self.kind}>"


#: Chooses a stand-in for an object that is not plain data.
Export = Callable[[Any], Handle | Recipe]


def by_kind(value: Any) -> Handle:
    return Handle(-1, type(value).__name__)


def as_base64(data: bytes) -> str:
    return binascii.b2a_base64(data, newline=False).decode("ascii")


def to_tree(value: Any, export: Export = by_kind, store: Callable[[bytes], Any] = as_base64) -> Any:
    """`store` is given all binary data, in the tree's order, and says what takes its place."""
    return _Copier(export, store).tree(value, 0)


def snapshot(value: Any) -> Any:
    """Equals an earlier snapshot of `value` unless its content has changed since."""
    if type(value) is np.ndarray and value.dtype in _DTYPE_NAMES:
        return value.dtype, value.shape, value.tobytes()
    if type(value) is random.Random:
        return value.getstate()
    return _Copier(by_kind, bytes).tree(value, 0)


def cells(array: np.ndarray) -> int:
    """Counts an empty axis as 1: an array of shape (10**9, 0) is no safer for holding nothing."""
    return array.size or math.prod(max(side, 1) for side in array.shape)


class _Copier:
    def __init__(self, export: Export, store: Callable[[bytes], Any]) -> None:
        self._export, self._store = export, store
        self._room = MAX_VALUES

    def tree(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind in _SCALARS:
            if kind is str and len(value) > _CHARACTERS_PER_VALUE:
                self._spend(len(value) // _CHARACTERS_PER_VALUE)
            return value
        if depth > MAX_DEPTH:
            raise Unsendable
        if isinstance(value, np.ndarray):
            return self._array(value if kind is np.ndarray else np.asarray(value), depth)
        if isinstance(value, list):
            return self._items(value, depth)
        if isinstance(value, tuple):
            return {"tuple": self._items(value, depth)}
        if isinstance(value, dict):
            return self._mapping(value, depth)
        if isinstance(value, float):  # numpy's, too common to count among the rarer
            return float(value)
        return self._rarer(value, depth)

    def _rarer(self, value: Any, depth: int) -> Any:
        if value is random or type(value) is random.Random:
            _, words, gauss = value.getstate()
            return {"random": [self._store(TWISTER.pack(*words)), gauss]}
        if isinstance(value, str):
            return self.tree(str.__str__(value), depth)
        if isinstance(value, np.bool_):
            return bool(value)
        if isinstance(value, numbers.Integral):
            return int(value)
        if isinstance(value, numbers.Real | Decimal):
            return float(value)
        if isinstance(value, np.random.Generator) and type(value.bit_generator) is np.random.PCG64:
            state = value.bit_generator.state
            return {"generator": [*state["state"].values(), state["has_uint32"], state["uinteger"]]}
        if isinstance(value, bytes | bytearray):
            self._spend(len(value) // _CHARACTERS_PER_VALUE)
            return {"bytes": [self._store(bytes(value))]}
        if isinstance(value, set | frozenset):
            return {"set" if isinstance(value, set) else "frozenset": self._items(value, depth)}
        if isinstance(value, Mapping):
            return self._mapping(value, depth)
        if isinstance(value, Sequence):
            return self._items(value, depth)
        if type(value).__name__ == "Tensor" and hasattr(value, "detach"):
            return self._array(value.detach().numpy(), depth)
        reference = value if isinstance(value, Handle | Recipe) else self._export(value)
        if isinstance(reference, Recipe):
            return {"recipe": self._items([reference.name, *reference.args], depth)}
        return {"handle": [reference.number, reference.kind, reference.is_callback]}

    def _spend(self, values: int) -> None:
        self._room -= values
        if self._room < 0:
            raise Unsendable

    def _items(self, items: Collection[Any], depth: int) -> Any:
        """The tree of a list. Long, regular ones are common, and need no call for each item."""
        self._spend(len(items))
        if len(items) > _FEW and depth < MAX_DEPTH:
            kinds = set(map(type, items))
            if kinds <= _SCALARS:
                return self._scalars(list(items), kinds)
            if kinds == {tuple} and 0 < max(sizes := set(map(len, items))) == min(sizes) <= _FEW:
                return {"rows": [self._items(c, depth + 1) for c in zip(*items, strict=True)]}
            if kinds == {list} and sum(map(len, items)) <= self._room:
                inner = list(chain.from_iterable(items))
                if (kinds := set(map(type, inner))) <= _SCALARS:
                    self._spend(len(self._scalars(inner, kinds)))
                    return list(map(list, items))
        return [self.tree(item, depth + 1) for item in items]

    def _scalars(self, scalars: list[Any], kinds: set[type]) -> list[Any]:
        if str in kinds:
            self._spend(sum(map(length_hint, scalars)) // _CHARACTERS_PER_VALUE)
        return scalars

    def _array(self, array: np.ndarray, depth: int) -> Any:
        self._spend(cells(array))
        dtype = _DTYPE_NAMES.get(array.dtype)
        if dtype is None:
            plain = array.astype(float) if array.dtype.kind == "f" else array
            return self.tree(plain.tolist(), depth + 1)
        return {"array": [dtype, array.shape, self._store(array.tobytes())]}

    def _mapping(self, mapping: Mapping[Any, Any], depth: int) -> Any:
        columns = [self._items(mapping.keys(), depth), self._items(mapping.values(), depth)]
        if isinstance(mapping, Counter):
            return {"counter": columns}
        if isinstance(mapping, defaultdict) and mapping.default_factory:
            # A factory is code, so an example of what it makes travels in its place.
            try:
                copier = _Copier(self._export, as_base64)
                copier._room = MAX_DEFAULT_CHARACTERS
                default = json.dumps(copier.tree(mapping.default_factory(), max(depth + 1, 35)))
            except Exception:
                return {"dict": columns}
            if len(default) <= MAX_DEFAULT_CHARACTERS:
                return {"defaultdict": [*columns, default]}
        return {"dict": columns}
