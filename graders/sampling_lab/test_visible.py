"""Small cases that can be worked by hand."""

import math
import random

import pytest

from llmlabs.testing import assert_draws, assert_same, call_unchanged, evaluate, repeat

from .objects import returns_its_argument
from .reading import kept, possible

LOGITS = {"sun": math.log(2), "rain": math.log(4), "snow": 0.0, "fog": 0.0}
PROBS = {"hail": 0.15, "snow": 0.05, "fog": 0.2, "rain": 0.6}


@pytest.mark.grades("softmax", points=0.25)
def test_probabilities_in_order(student):
    """Logits become probabilities, in the same order."""
    expected = {"sun": 0.25, "rain": 0.5, "snow": 0.125, "fog": 0.125}
    assert_same(student.softmax(dict(LOGITS)), expected, ordered=True)
    assert_same(student.softmax({"a": 1.0}), {"a": 1.0})


@pytest.mark.grades("softmax", points=0.5)
def test_half_temperature_squares_the_odds(student):
    """Temperature 0.5 squares the odds, and the logits stay as they were."""
    expected = {"sun": 4 / 22, "rain": 16 / 22, "snow": 1 / 22, "fog": 1 / 22}
    assert_same(call_unchanged(student.softmax, dict(LOGITS), 0.5), expected)


@pytest.mark.grades("softmax", points=0.25)
def test_large_logits(student):
    """Logits near 2000 or -2000 do no harm."""
    for offset, temperature in [(2000.0, 1.0), (-2000.0, 1.0), (2000.0, 0.5)]:
        logits = {"a": offset, "b": offset}
        assert_same(student.softmax(logits, temperature), {"a": 0.5, "b": 0.5})


@pytest.mark.grades("softmax", points=0.5)
def test_zero_temperature(student):
    """Temperature 0 gives the best token everything, and a tie still sums to 1."""
    assert_same(possible(student.softmax(dict(LOGITS), 0)), {"rain": 1.0})
    tied = student.softmax({"a": 1.0, "b": 1.0}, 0)
    assert_same(sum(tied.values()), 1.0)


@pytest.mark.grades("top_k_filter", points=0.5)
def test_top_two(student):
    """Only the two likeliest tokens remain, rescaled, in a new dict."""
    assert_same(call_unchanged(student.top_k_filter, dict(PROBS), 2), {"rain": 0.75, "fog": 0.25})


@pytest.mark.grades("top_k_filter", points=0.5)
def test_k_is_a_limit(student):
    """No more than k tokens remain on a tie, and all remain when k is large."""
    assert_same(kept(student.top_k_filter({"a": 0.4, "b": 0.6}, 3)), ["a", "b"])
    assert_same(len(kept(student.top_k_filter({"a": 0.25, "b": 0.5, "c": 0.25}, 2))), 2)


@pytest.mark.grades("top_k_filter", points=0)
@pytest.mark.parametrize("k", [0, -1])
def test_k_below_one_is_refused(student, k):
    """A k below 1 raises ValueError."""
    with pytest.raises(ValueError):
        student.top_k_filter(dict(PROBS), k)


@pytest.mark.grades("top_k_filter", points=0)
def test_top_k_copies_when_all_stay(student):
    """Top-k returns a new dict even when every token stays."""
    assert not evaluate(student, returns_its_argument("top_k_filter", dict(PROBS), 9))


@pytest.mark.grades("top_p_filter", points=0)
def test_top_p_copies_when_all_stay(student):
    """Top-p returns a new dict even when every token stays."""
    assert not evaluate(student, returns_its_argument("top_p_filter", dict(PROBS), 1.0))


@pytest.mark.grades("top_p_filter", points=0.5)
def test_token_that_reaches_p_stays(student):
    """The token that takes the sum past p is the last one kept."""
    assert_same(kept(student.top_p_filter({"c": 0.09, "a": 0.5, "b": 0.41}, 0.9)), ["a", "b"])
    assert_same(kept(student.top_p_filter(dict(PROBS), 0.9)), ["fog", "hail", "rain"])


@pytest.mark.grades("top_p_filter", points=0.5)
def test_nucleus_is_rescaled(student):
    """Only the tokens kept remain, rescaled, in a new dict."""
    assert_same(call_unchanged(student.top_p_filter, dict(PROBS), 0.7), {"rain": 0.75, "fog": 0.25})


@pytest.mark.grades("top_p_filter", points=0.25)
def test_smallest_and_largest_p(student):
    """A tiny p keeps one token, and p = 1 keeps them all."""
    assert_same(kept(student.top_p_filter(dict(PROBS), 0.01)), ["rain"])
    tenths = dict.fromkeys("abcdefghij", 0.1)  # Added one by one, they make 0.9999999999999999.
    assert_same(kept(student.top_p_filter(tenths, 1.0)), list("abcdefghij"))


@pytest.mark.grades("top_p_filter", points=0)
def test_landing_on_p_is_enough(student):
    """A sum that equals p exactly has reached it, so no further token is kept."""
    assert_same(kept(student.top_p_filter({"a": 0.25, "b": 0.625, "c": 0.125}, 0.875)), ["a", "b"])


@pytest.mark.grades("sample", points=0.5)
def test_draws_follow_the_probabilities(student):
    """Each token is drawn about as often as its probability says."""
    assert_same(student.sample({"only": 1.0}, random.Random(0)), "only")
    assert_draws(repeat(student.sample, 1000, dict(PROBS), random.Random(1)), PROBS)


@pytest.mark.grades("sample", points=0.5)
def test_seed_decides_the_draws(student):
    """The same seed gives the same draws, and another seed gives others."""
    first, again, other = (
        repeat(student.sample, 60, {"a": 0.4, "b": 0.6}, random.Random(seed)) for seed in (1, 1, 2)
    )
    assert_same(again, first)
    assert other != first


@pytest.mark.grades("sample", points=0)
def test_every_draw_moves_the_generator(student):
    """Each draw makes one call to `rng.choices`, even when there is only one token."""
    given, twin = random.Random(3), random.Random(3)
    student.sample({"only": 1.0}, given)
    twin.choices(["only"], [1.0])
    assert given.getstate() == twin.getstate()


@pytest.mark.grades("greedy_with_penalty", points=0.25)
def test_no_penalty_repeats(student):
    """With no penalty, the best token is chosen every time."""
    assert_same(student.greedy_with_penalty(dict(LOGITS), 3, 0.0), "rainrainrain")
    assert_same(student.greedy_with_penalty({"no": 0.0, " ha": 1.0}, 2, 0.0), " ha ha")


@pytest.mark.grades("greedy_with_penalty", points=0.75)
def test_penalty_adds_up(student):
    """Each use of a token costs it one more penalty, and the logits stay as they were."""
    logits = {"a": 0.5, "ha": 2.75}  # "ha" scores 2.75, 1.75, 0.75, then -0.25.
    assert_same(call_unchanged(student.greedy_with_penalty, logits, 5, 1.0), "hahahaaha")
    assert_same(student.greedy_with_penalty({"a": 0.75, "b": 1.0, "c": 0.5}, 3, 1.0), "bac")


@pytest.mark.grades("greedy_with_penalty", points=0.25)
def test_first_wins_a_tie(student):
    """On a tie, the first token in the dict wins."""
    assert_same(student.greedy_with_penalty({"m": 1.0, "z": 1.0, "a": 1.0}, 1, 1.0), "m")
