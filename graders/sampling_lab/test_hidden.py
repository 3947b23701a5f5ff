"""The secret varies names and values, never the ranks and margins that expose a mistake."""

import itertools
import random

import pytest

from llmlabs.testing import assert_draws, assert_same, call_unchanged, repeat

from .reading import kept, possible

# In no order of size, and the names that `named` gives them are in no order either.
UNEVEN = [9, 2, 34, 5, 23, 1, 15, 11]
STEEP = [1e-3, 1e-8, 60, 1e-6, 40, 1e-9, 1]
# Tokens as a real vocabulary has them, which stripping or lower-casing would run together.
SPACED = ["the", " ", " The\n", "The", " the", "</s>", "the ", "\n"]


def named(rand, values):
    initials = itertools.cycle("mcxatfqjwdoh")
    return {f"{next(initials)}{rand.randrange(100)}_{i}": x for i, x in enumerate(values)}


def spaced(scores):
    return dict(zip(SPACED, scores.values(), strict=True))


def logits_near(rand, offset=0.0, spread=0.1):
    return named(rand, [offset + (x + rand.uniform(-0.3, 0.3)) * spread for x in UNEVEN])


def distribution(rand, weights=UNEVEN, jitter=0.05):
    varied = [weight * (1 + rand.uniform(-jitter, jitter)) for weight in weights]
    whole = sum(varied)
    return named(rand, [weight / whole for weight in varied])


def running_sums(probs):
    return list(itertools.accumulate(sorted(probs.values(), reverse=True)))


def keep_alike(student, solution, function, probs, limit):
    actual, expected = (getattr(each, function)(dict(probs), limit) for each in (student, solution))
    assert_same(kept(actual), kept(expected))


def assert_rescaled(filtered, probs):
    """Whichever tokens were kept, they are in their old proportions, and sum to 1."""
    tokens = kept(filtered)
    assert 0 < len(tokens) < len(probs)
    mass = sum(probs[token] for token in tokens)
    assert_same(possible(filtered), {token: probs[token] / mass for token in tokens}, atol=1e-12)


def assert_ranks(filtered, probs, count):
    """Which of the tied tokens were kept is free, so only their probabilities are compared."""
    assert_same(sorted(probs[token] for token in kept(filtered)), sorted(probs.values())[-count:])


@pytest.mark.grades("softmax", points=0.5)
def test_default_temperature(student, solution, rand):
    """By default, probabilities are proportional to exp(logit), the tiny ones too."""
    steep = named(rand, [1.5, 0.0, 1.5, -9.0, -18.0, -28.0])
    for logits in (spaced(logits_near(rand, -2)), steep, named(rand, [-3.0])):
        assert_same(student.softmax(dict(logits)), solution.softmax(logits), atol=1e-18)


@pytest.mark.grades("softmax", points=1)
def test_any_temperature(student, solution, rand):
    """Logits are divided by the temperature, whether it is low or high."""
    for temperature in (2e-4, 0.02, rand.uniform(0.3, 0.8), 2, rand.uniform(110, 150)):
        logits = logits_near(rand, spread=temperature / 10)
        assert_same(
            student.softmax(dict(logits), temperature), solution.softmax(logits, temperature)
        )


@pytest.mark.grades("softmax", points=0.5)
def test_no_overflow(student, solution, rand):
    """Huge logits and tiny temperatures do not overflow."""
    cases = [(logits_near(rand, offset), 1.0) for offset in (5000, -5000)]
    cases += [(logits_near(rand, spread=200), 1.0), (logits_near(rand), 0.001)]
    for logits, temperature in cases:
        assert_same(
            student.softmax(dict(logits), temperature), solution.softmax(logits, temperature)
        )
    level = named(rand, [3000.0] * 3)
    assert_same(student.softmax(dict(level), 4.0), solution.softmax(level, 4.0))


@pytest.mark.grades("softmax", points=0.5)
def test_zero_temperature_is_greedy(student, solution, rand):
    """Temperature 0 puts all the probability on a best token."""
    for logits, zero in [(logits_near(rand), 0), (logits_near(rand, -9, 0.005), 0.0)]:
        actual = student.softmax(dict(logits), zero)
        assert_same(possible(actual), possible(solution.softmax(logits, zero)))
    tied = named(rand, [1.0, 2.0, 0.0, 2.0])
    shares = possible(student.softmax(dict(tied), 0))
    assert {tied[token] for token in shares} == {2.0}
    assert_same(sum(shares.values()), 1.0)


@pytest.mark.grades("softmax", points=0.25)
def test_order_is_kept(student, solution, rand):
    """Probabilities come in the order of the logits."""
    logits = named(rand, [rand.uniform(-3, 3) for _ in range(300)])
    assert_same(student.softmax(dict(logits), 1.0), solution.softmax(logits, 1.0), ordered=True)


@pytest.mark.grades("softmax", points=0.25)
def test_softmax_keeps_its_argument(student, rand):
    """Softmax leaves the logits as they were."""
    logits = named(rand, [rand.uniform(1, 2)] * 4)
    assert_same(call_unchanged(student.softmax, logits, 0.5), dict.fromkeys(logits, 0.25))


@pytest.mark.grades("top_k_filter", points=0.75)
def test_k_likeliest_are_kept(student, solution, rand):
    """The k likeliest tokens are kept, wherever they stand."""
    for k in (1, 3, 7):
        keep_alike(student, solution, "top_k_filter", distribution(rand), k)
    keep_alike(student, solution, "top_k_filter", distribution(rand, UNEVEN * 40), 260)


@pytest.mark.grades("top_k_filter", points=0.5)
def test_top_k_is_rescaled(student, rand):
    """What top-k keeps is rescaled to sum to 1."""
    for probs, k in [(spaced(distribution(rand)), 2), (distribution(rand, STEEP), 5)]:
        assert_rescaled(student.top_k_filter(dict(probs), k), probs)


@pytest.mark.grades("top_k_filter", points=0.25)
def test_never_more_than_k(student, rand):
    """A tie does not change how many tokens top-k keeps."""
    probs = distribution(rand, [2, 1, 5, 2, 5, 2], jitter=0)
    for k in (1, 2, 4):
        assert_ranks(student.top_k_filter(dict(probs), k), probs, k)


@pytest.mark.grades("top_k_filter", points=0.25)
def test_k_may_exceed_the_tokens(student, solution, rand):
    """All tokens are kept once k reaches their number."""
    for k in (6, 7, 8, 50):
        keep_alike(student, solution, "top_k_filter", distribution(rand, STEEP), k)


@pytest.mark.grades("top_p_filter", points=1)
def test_fewest_tokens_that_reach_p(student, solution, rand):
    """The fewest likeliest tokens that reach p are kept."""
    probs = distribution(rand)
    sums = running_sums(probs)
    for p in (sums[1] - 1e-4, sums[1] + 1e-4, sums[4] - 0.02, sums[6] + 1e-4):
        keep_alike(student, solution, "top_p_filter", probs, p)
    flat = distribution(rand, UNEVEN * 40)
    keep_alike(student, solution, "top_p_filter", flat, running_sums(flat)[259] - 1e-4)


@pytest.mark.grades("top_p_filter", points=0.75)
def test_top_p_is_rescaled(student, rand):
    """What top-p keeps is rescaled to sum to 1."""
    for index in (2, 4):
        probs = spaced(distribution(rand))
        assert_rescaled(student.top_p_filter(dict(probs), running_sums(probs)[index] - 0.03), probs)


@pytest.mark.grades("top_p_filter", points=0.5)
def test_both_ends_of_p(student, solution, rand):
    """Top-p is never empty, and keeps everything when p is 1."""
    for p in (1e-6, 0.3, 1.0):
        keep_alike(student, solution, "top_p_filter", distribution(rand), p)
    keep_alike(student, solution, "top_p_filter", distribution(rand, [60, 0.003, 40]), 1.0)
    short = named(rand, [0.1] * 10)
    assert running_sums(short)[-1] < 1
    keep_alike(student, solution, "top_p_filter", short, 1.0)


@pytest.mark.grades("top_p_filter", points=0.25)
def test_top_p_on_a_tie(student, rand):
    """Top-p keeps no more of the tied tokens than it needs."""
    probs = distribution(rand, [2, 1, 5, 2, 5, 2], jitter=0)
    for p, count in [(0.2, 1), (0.65, 3), (0.8, 4)]:
        assert_ranks(student.top_p_filter(dict(probs), p), probs, count)


def assert_new_dict_of_survivors(function, probs, limit):
    filtered = call_unchanged(function, probs, limit)
    assert set() < filtered.keys() < probs.keys()
    assert_same(sorted(filtered), kept(filtered))


@pytest.mark.grades("top_k_filter", points=0.25)
def test_top_k_makes_a_new_dict(student, rand):
    """Top-k returns a new dict, without the tokens that it drops."""
    assert_new_dict_of_survivors(student.top_k_filter, distribution(rand), 3)


@pytest.mark.grades("top_p_filter", points=0.25)
def test_top_p_makes_a_new_dict(student, rand):
    """Top-p returns a new dict, without the tokens that it drops."""
    assert_new_dict_of_survivors(student.top_p_filter, distribution(rand), 0.65)


@pytest.mark.grades("sample", points=0.25)
def test_long_tail(student, rand):
    """Hundreds of very rare tokens get their share of the draws between them."""
    common = {" the\n": 0.955}
    rare = named(rand, [0.045 / 500] * 500)
    # Just enough draws that never drawing a rare token always fails.
    draws = repeat(student.sample, 520, common | rare, random.Random(rand.random()))
    assert_draws(["rare" if t in rare else t for t in draws], common | {"rare": 0.045})


@pytest.mark.grades("sample", points=0.75)
def test_frequencies(student, rand):
    """Likely, rare and impossible tokens are each drawn as often as they should be."""
    for weights, times in [([22, 0, 55, 3, 20], 4000), ([0, 80, 19.5, 0.5], 600)]:
        probs = distribution(rand, weights)
        assert_draws(
            repeat(student.sample, times, dict(probs), random.Random(rand.random())), probs
        )


@pytest.mark.grades("sample", points=0.75)
def test_only_the_given_generator(student, rand):
    """Draws depend on the given generator alone, and leave the probabilities as they were."""
    probs, seed = distribution(rand), rand.getrandbits(32)
    first, again, other = (
        repeat(student.sample, 60, dict(probs), random.Random(each))
        for each in (seed, seed, seed + 1)
    )
    assert first == again != other
    assert len(set(first)) > 1
    assert call_unchanged(student.sample, probs, random.Random(seed)) == first[0]


def choose_alike(student, solution, logits, steps, penalty):
    actual = student.greedy_with_penalty(dict(logits), steps, penalty)
    assert_same(actual, solution.greedy_with_penalty(logits, steps, penalty))


@pytest.mark.grades("greedy_with_penalty", points=0.5)
def test_steps_are_joined(student, solution, rand):
    """The result is one string of exactly `steps` tokens."""
    for steps, penalty in [(1, 3.0), (rand.randint(4, 9), 0.0)]:
        choose_alike(student, solution, spaced(logits_near(rand)), steps, penalty)


@pytest.mark.grades("greedy_with_penalty", points=1)
def test_each_use_is_penalised(student, solution, rand):
    """A token's score falls by the penalty once for each earlier use."""
    for steps, penalty in [(12, 0.45), (130, rand.uniform(1.5, 2.5))]:
        choose_alike(student, solution, logits_near(rand), steps, penalty)


@pytest.mark.grades("greedy_with_penalty", points=0.25)
def test_scores_may_be_negative(student, solution, rand):
    """The best token is found however low the scores are."""
    choose_alike(student, solution, logits_near(rand, -5000), 3, 10.0)


@pytest.mark.grades("greedy_with_penalty", points=0.25)
def test_tokens_inside_tokens(student, solution, rand):
    """A token is not penalised for being part of another."""
    a, b, c = rand.sample("天地人山水火", 3)
    choose_alike(student, solution, {c: 1.0, a: 2.0, a + b: 3.0}, 2, 5.0)


@pytest.mark.grades("greedy_with_penalty", points=0.25)
def test_ties_go_to_the_first(student, solution, rand):
    """Ties go to the first token in the dict, also those that a penalty makes."""
    # Halves are exact in binary, so every way of doing the arithmetic meets the same ties.
    choose_alike(student, solution, named(rand, [2.0, 2.0, 2.0]), 3, 0.5)
    choose_alike(student, solution, named(rand, [1.5, 0.0, 2.0]), 2, 0.5)
    choose_alike(student, solution, named(rand, [2.0, 0.0, 1.5]), 2, 0.5)


@pytest.mark.grades("greedy_with_penalty", points=0.25)
def test_penalty_keeps_its_argument(student, solution, rand):
    """The penalty leaves the logits as they were."""
    logits = logits_near(rand)
    actual = call_unchanged(student.greedy_with_penalty, logits, 2, 0.25)
    assert_same(actual, solution.greedy_with_penalty(logits, 2, 0.25))
