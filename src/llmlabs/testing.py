"""What a lab's tests import. Each works alike under the grader and under plain pytest."""

import copy
import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

from llmlabs.checking.compare import Tolerance, same
from llmlabs.checking.difference import difference
from llmlabs.checking.display import show
from llmlabs.text import Text
from llmlabs.worker.codec import snapshot
from llmlabs.worker.inplace import is_generator, on_copies

__all__ = [
    "Mismatch",
    "assert_draws",
    "assert_same",
    "assert_sampler",
    "call_unchanged",
    "each",
    "evaluate",
    "repeat",
]

#: The most that one `assert_draws` can fail a correct sampler.
FALSE_ALARM = 1e-9
# After this share of the calls, a fit within so many standard errors is enough.
_LOOKS = ((0.25, 2), (0.5, 3), (1, 0))


class Mismatch(AssertionError):
    """A failure with a sentence for the student, which is shown if the test is visible."""

    def __init__(
        self, text: Text | Callable[[], Text], values: tuple[Any, Any] | None = None
    ) -> None:
        super().__init__()
        self._text = text
        self.values = values

    @property
    def text(self) -> Text:
        """Most failures are never shown, so the sentence may be left to be worked out here."""
        return self._text if isinstance(self._text, Text) else self._text()

    def __str__(self) -> str:
        if self.values is None:
            return self.text.en
        return f"{self.text.en}\nyours:    {show(self.values[0])}\nexpected: {show(self.values[1])}"


def assert_same(
    actual: Any, expected: Any, *, atol: float = 1e-6, rtol: float = 1e-5, ordered: bool = False
) -> None:
    """Compare by content, whatever the container types. `ordered` also checks a mapping's order."""
    __tracebackhide__ = True
    tolerance = Tolerance(atol, rtol, ordered)
    if not same(actual, expected, tolerance):
        raise Mismatch(lambda: difference(actual, expected, tolerance).text, (actual, expected))


def call_unchanged(function: Callable[..., Any], *args: Any) -> Any:
    """Call `function` and return its result, failing if it changed any argument but a generator."""
    __tracebackhide__ = True
    data = [arg for arg in args if not is_generator(arg)]
    before = snapshot(data)
    result = function(*args)
    if snapshot(data) != before:
        raise Mismatch(Text("The call changed one of its arguments.", "这次调用修改了传入的参数。"))
    return result


def repeat(function: Callable[..., Any], times: int, *args: Any, copies: bool = False) -> list[Any]:
    """The results of `times` calls with the same arguments, made in one trip to the worker.

    With `copies`, what a call does to its data shows neither in the next call nor in the test.
    """
    if in_one_trip := getattr(function, "repeat", None):
        results = in_one_trip(times, *args, copies=copies)
        assert isinstance(results, list) and len(results) == times
        return results
    return on_copies(function, times, args) if copies else [function(*args) for _ in range(times)]


def each(function: Callable[..., Any], cases: Iterable[Sequence[Any]]) -> Any:
    """The result of `function(*args)` for each case, in one trip. The cases are left unchanged."""
    if in_one_trip := getattr(function, "each", None):
        return in_one_trip(list(cases))
    return [function(*args) for args in copy.deepcopy(list(cases))]


def evaluate(module: Any, recipe: Any) -> Any:
    """Build a recipe from `objects.py` beside `module`, to look into an object that it returned."""
    return module._evaluate(recipe)


def assert_draws(draws: Sequence[Hashable], weights: Mapping[Any, float]) -> None:
    """Fail unless independent draws could have come from these weights.

    By Chernoff's bound, an outcome of probability p is seen with frequency f, or one further off,
    with probability at most exp(-n KL(f, p)). Summed over both sides of every outcome, that
    keeps the chance of failing a correct sampler under FALSE_ALARM at any sample size.
    """
    __tracebackhide__ = True
    if len(draws) == 0:
        raise Mismatch(Text("Nothing was drawn.", "没有得到任何抽样结果。"))
    if _surprise(draws, weights) > math.log(2 * len(weights) / FALSE_ALARM):
        text = Text(
            f"In {len(draws)} draws, the frequencies do not follow the probabilities.",
            f"抽样 {len(draws)} 次，得到的频率与应有的概率不符。",
        )
        raise Mismatch(text, (_shares(Counter(draws)), _shares(weights)))


def assert_sampler(
    function: Callable[..., Any],
    times: int,
    *args: Any,
    weights: Mapping[Any, float],
    outcome: Callable[[Any], Hashable] = lambda result: result,
) -> list[Any]:
    """`assert_draws` on the `outcome` of each of `times` calls. Returns the calls' results.

    It stops early if the calls so far fit closely, as most do, or hold an impossible outcome.
    A fault that the whole sample would show is well past the bound by then, so few are let off.
    """
    __tracebackhide__ = True
    results: list[Any] = []
    draws: list[Hashable] = []
    for share, standard_errors in _LOOKS:
        results += repeat(function, math.ceil(share * times) - len(results), *args, copies=True)
        draws += map(outcome, results[len(draws) :])
        if not standard_errors**2 / 2 < _surprise(draws, weights) < math.inf:
            break
    assert_draws(draws, weights)
    return results


def _surprise(draws: Sequence[Hashable], weights: Mapping[Any, float]) -> float:
    """n KL(f, p), for the outcome whose frequency is furthest from its probability."""
    seen, expected = _shares(Counter(draws)), _shares(weights)
    outcomes = {*seen, *expected}
    return len(draws) * max(_divergence(seen.get(o, 0), expected.get(o, 0)) for o in outcomes)


def _shares(weights: Mapping[Any, float]) -> dict[Any, float]:
    whole = sum(weights.values())
    return {outcome: weight / whole for outcome, weight in weights.items()}


def _divergence(f: float, p: float) -> float:
    terms = ((f, p), (1 - f, 1 - p))
    return sum(a * math.log(a / b) if b > 0 else math.inf for a, b in terms if a > 0)
