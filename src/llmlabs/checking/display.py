"""Shows arguments and results to a student: as short text, and as a picture where one helps."""

import inspect
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from llmlabs.pictures import Bars, Block, Grid, Pieces, SideBySide
from llmlabs.text import Text, printable
from llmlabs.worker.codec import Handle
from llmlabs.worker.inplace import is_generator

YOURS = Text("yours", "你的结果")
EXPECTED = Text("expected", "预期结果")

_MAX_ITEMS = 24
_MAX_GRID_SIDE = 8


def show(value: Any) -> str:
    """Like `repr`, but bounded, with rounded numbers, and alike for every kind of mapping."""
    return printable(_show(value, depth=0), limit=1200)


def _show(value: Any, depth: int) -> str:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return repr(float(f"{value:.6g}"))
    if isinstance(value, np.ndarray):
        corner = value[(slice(_MAX_ITEMS + 1),) * value.ndim]
        return f"np.array({_show(corner.tolist(), depth)})"
    if isinstance(value, str | bytes) and len(value) > 400:
        return f"{value[:400]!r}…"
    if is_generator(value):
        return f"{type(value).__name__}(…)"
    if callable(value):
        # A test's double may describe itself, as a scripted model does by its replies.
        return repr(value) if inspect.isfunction(type(value).__repr__) else "<function>"
    if not isinstance(value, Mapping | list | tuple | set | frozenset):
        return repr(value)
    if depth > 4:
        return "…"
    if isinstance(value, Mapping):
        items = (f"{_show(k, depth + 1)}: {_show(v, depth + 1)}" for k, v in value.items())
    else:
        items = (_show(item, depth + 1) for item in value)
    inside = ", ".join(itertools.islice(items, _MAX_ITEMS)) + ", …" * (len(value) > _MAX_ITEMS)
    if isinstance(value, tuple):
        return f"({inside},)" if len(value) == 1 else f"({inside})"
    return f"[{inside}]" if isinstance(value, list) else f"{{{inside}}}"


def show_call(function: str, parameters: Sequence[str], args: Sequence[Any]) -> str:
    names = itertools.chain((f"{name}=" for name in parameters), itertools.repeat(""))
    parts = [name + show(arg) for name, arg in zip(names, args, strict=False)]
    line = f"{function}({', '.join(parts)})"
    return (
        line
        if len(line) <= 80
        else "".join([f"{function}(\n", *(f"    {p},\n" for p in parts), ")"])
    )


def kind_of(value: Any) -> Text:
    match value:
        case None:
            return Text("`None`", " `None`")
        case bool() | np.bool_():
            return Text("a truth value", "布尔值")
        case int() | float() | np.number():
            return Text("a number", "一个数")
        case str():
            return Text("a string", "字符串")
        case np.ndarray() if value.dtype == bool:
            return Text("a boolean array", "布尔数组")
        case np.ndarray():
            return Text("an array of numbers", "数值数组")
        case tuple():
            return Text(f"a tuple of {len(value)}", f"含 {len(value)} 项的元组")
        case list():
            return Text("a list", "列表")
        case Mapping():
            return Text("a dict", "字典")
    name = printable(value.kind if isinstance(value, Handle) else type(value).__name__)
    return Text(f"a `{name}` object", f" `{name}` 对象")


def draw(actual: Any, expected: Any) -> Block | None:
    """Yours beside expected: a small matrix, a text cut into pieces, or a distribution."""
    if _is_small_matrix(actual) and _is_small_matrix(expected):
        return SideBySide([_grid(YOURS, actual), _grid(EXPECTED, expected)])
    if _is_pieces(actual) and _is_pieces(expected):
        rows = [(YOURS, actual), (EXPECTED, expected)]
        return Pieces("", [(label, [printable(p, 40) for p in pieces]) for label, pieces in rows])
    if _is_distribution(actual) and _is_distribution(expected):
        tokens = list({**expected, **actual})
        heights = [[float(each.get(token, 0)) for token in tokens] for each in (actual, expected)]
        labels = [printable(token, 20) for token in tokens]
        return Bars("", labels, [(YOURS, heights[0]), (EXPECTED, heights[1])])
    return None


def _is_small_matrix(value: Any) -> bool:
    return (
        isinstance(value, np.ndarray)
        and value.dtype.kind in "biuf"
        and value.ndim == 2
        and 0 < min(value.shape) <= max(value.shape) <= _MAX_GRID_SIDE
    )


def _grid(title: Text, matrix: np.ndarray) -> Grid:
    rows = matrix.astype(float).tolist()
    return Grid(title, [[cell if math.isfinite(cell) else None for cell in row] for row in rows])


def _is_pieces(value: Any) -> bool:
    return (
        isinstance(value, list | tuple)
        and 0 < len(value) <= _MAX_ITEMS
        and all(isinstance(piece, str) for piece in value)
    )


def _is_distribution(value: Any) -> bool:
    return (
        isinstance(value, Mapping)
        and 0 < len(value) <= _MAX_GRID_SIDE
        and all(
            isinstance(k, str) and isinstance(p, float) and 0 <= p <= 1 for k, p in value.items()
        )
    )
