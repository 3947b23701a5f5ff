"""Cases are written over the letters a to h, so that each holds its trap on every secret.

The secret then swaps the letters for characters in the same sorted order, and sets the numbers.
"""

from collections import defaultdict
from random import Random

import pytest

from llmlabs.testing import assert_draws, assert_same, call_unchanged, evaluate, repeat

from . import objects
from .tables import added, chain, coin, forgiving, on_either_kind, table_of

CHARACTERS = "今明天气心情很好不错我们去公园爬山春夏秋冬风花雪月BKQXbkqx479"
SPACES = " \t\n\r\u3000"
RARER_SPACES = [c for c in map(chr, range(0x3000)) if c.isspace() and c not in SPACES]
#: Controls, joiners, an accent and the like: as hard to see as white space, but not white space.
UNSEEN = "\0\a\x1b\x7f\u00ad\u0301\u200b\u200d\u2060\ue000\ufe0f\ufeff\ufffd"
MORE_FOLLOWERS = "".join(map(chr, range(0x3041, 0x3081)))


@pytest.fixture
def secret(rand):
    letters = str.maketrans("abcdefgh", "".join(sorted(rand.sample(CHARACTERS, 8))))
    return lambda text: text.translate(letters)


@pytest.fixture
def seed(rand):
    return rand.randrange(1000, 10**9)


def spaced(rand, text, spaces):
    """Every kind of space is used inside the text, and some at its ends."""
    gaps = [rand.choice(spaces), *rand.sample(spaces, len(spaces)), rand.choice(spaces) * 2]
    return "".join(gap + text for gap in gaps) + rand.choice(spaces)


@pytest.mark.grades("tokenize", points=0.5)
def test_any_character_is_kept(student, secret):
    """Letters of either case, digits, punctuation and emoji are all kept, in order."""
    for text in map(secret, ("haabHZzé_-.,!?'\\n", f"{UNSEEN}dcc，。！１２🙂20ab" * 45)):
        assert_same(student.tokenize(text), list(text))


@pytest.mark.grades("tokenize", points=0.75)
def test_any_spacing_is_dropped(student, secret, rand):
    """Spaces, tabs, new lines and wide spaces are dropped, wherever they stand."""
    for word in ("ab", "c"):
        text = spaced(rand, secret(word), SPACES)
        assert_same(student.tokenize(text), list(secret(word)) * (len(SPACES) + 2))


@pytest.mark.grades("tokenize", points=0.25)
def test_rarer_spaces_are_dropped(student, secret, rand):
    """Rarer kinds of white space are dropped too."""
    text = spaced(rand, secret("de"), RARER_SPACES)
    assert_same(student.tokenize(text), list(secret("de")) * (len(RARER_SPACES) + 2))
    assert_same(student.tokenize(rand.choice(SPACES) * 3), [])


@pytest.mark.grades("train", points=1)
def test_counts_for_any_n(student, solution, secret, rand):
    """Followers are counted for any n, also where runs overlap."""
    for n, run in [(2, 1100), (rand.randint(3, 5), 9), (rand.randint(17, 20), 24)]:
        tokens = list(secret("a" * run + "".join(rand.choices("abc", k=30)) + "a" * 6 + "gh"))
        found = {tuple(key): counts for key, counts in student.train(list(tokens), n).items()}
        # The last window, which alone holds g before its end, has a test of its own.
        *expected, _ = solution.train(tokens, n).items()
        assert_same({key: found.get(key) for key, _ in expected}, dict(expected))


@pytest.mark.grades("train", points=0.75)
def test_both_ends_of_the_text(student, solution, secret):
    """The first and last windows count, and nothing beyond them does."""
    for text, n in [("abcd", 4), ("ababh", 2), ("cde", 3), ("ab", 3)]:
        tokens = list(secret(text))
        assert_same(student.train(tokens, n), solution.train(tokens, n))


@pytest.mark.grades("train", points=0.5)
def test_prefixes_are_tuples_of_tokens(student, solution, secret):
    """A prefix is a tuple of n-1 tokens, n is 2 by default, and a token may be a whole word."""
    tokens = secret("ab c d a bc e ab c d a bc e ab c").split()
    assert_same(set(call_unchanged(student.train, tokens)), set(solution.train(tokens)))
    assert_same(set(call_unchanged(student.train, tokens, 3)), set(solution.train(tokens, 3)))


@pytest.mark.grades("train", points=0.5)
def test_table_is_in_first_seen_order(student, solution, secret):
    """The table is in first-seen order, not sorted by token or count."""

    def order(table):
        return [[*prefix, *followers] for prefix, followers in table.items()]

    stem = "cbgdcfbdgfb"
    long_prefixes = "".join(stem + follower for follower in "ehha"), len(stem) + 1
    for text, n in [("dedhdhdhdadadbdfcdeded", 2), long_prefixes]:
        tokens = list(secret(text))
        assert_same(order(student.train(tokens, n)), order(solution.train(tokens, n)))


@pytest.mark.grades("next_token", points=0.5)
def test_only_the_whole_prefix_matches(student, secret, seed):
    """An unknown prefix gives None at any temperature, even if a part of it is known."""
    long = "e" * 16 + "ab"
    followers = {"ab": "c", "cb": "d", "f" + long: "g", "g" + long: "h"}
    for prefix, temperature, token in [("g" + long, 1, "h"), ("ba", 1, None), ("db", 0, None)]:
        alike = (key for key in followers if len(key) == len(prefix))
        table = table_of(**{secret(key): secret(followers[key]) for key in alike})
        chosen = student.next_token(table, tuple(secret(prefix)), temperature, Random(seed))
        assert_same(chosen, token and secret(token))


@pytest.mark.grades("next_token", points=0.25)
def test_table_is_untouched(student, secret, seed):
    """The table stays as it was, for known and unknown prefixes."""
    table = table_of(**{secret("a"): secret("bcc"), secret("c"): secret("dd")})
    # Catching KeyError is right for whoever trains plain dicts, so the table is of their own kind.
    if isinstance(student.train(["a", "b", "c"], 2), defaultdict):
        table = forgiving(table)
    for prefix, tokens in [("a", secret("bc")), ("c", secret("d")), ("h", [None])]:
        args = table, (secret(prefix),), 0.5, Random(seed)
        assert call_unchanged(student.next_token, *args) in list(tokens)


@pytest.fixture
def check_greedy(student, secret, seed):
    def check(followers, temperature, token):
        table = table_of(x=secret(followers), y=secret("h" * 9))
        before = dict(table["x",])
        draws = repeat(student.next_token, 30, table, ("x",), temperature, Random(seed))
        assert_same((draws, table["x",]), ([secret(token)] * 30, before), ordered=True)

    return check


@pytest.mark.grades("next_token", points=0.5)
def test_zero_temperature_is_greedy(check_greedy):
    """Temperature 0 always gives the most frequent follower."""
    check_greedy("aadddhh", 0, "d")
    check_greedy("f" * 1400 + "c" * 1401, 0.0, "c")


@pytest.mark.grades("next_token", points=0.25)
def test_negative_temperature_is_greedy(check_greedy, rand):
    """So does any temperature below 0."""
    check_greedy("aadddhh", -1, "d")
    check_greedy("bbceee", -rand.uniform(0.1, 0.9), "e")


@pytest.mark.grades("next_token", points=0.25)
def test_ties_go_to_first_seen(check_greedy):
    """A tie goes to the first seen, not to the smallest, the largest or the last."""
    check_greedy("bddhhaaff", 0.0, "d")
    check_greedy("cagbh", 0.0, "c")


def assert_sampled(draw, student, solution, weights, few, many):
    """A few draws that equal the solution's are proof enough. Other ways to draw need many."""
    draws = draw(student, few)
    assert_draws(draws, weights)
    if draws != draw(solution, few):
        assert_draws(draw(student, many), weights)


@pytest.fixture
def check_draws(student, solution, secret, seed):
    def check(counts, *temperature):
        followers = dict(zip(secret("dhafbgce") + MORE_FOLLOWERS, counts, strict=False))
        args = table_of(x=followers, y=secret("b")), ("x",), *temperature

        def draw(module, times):
            return repeat(module.next_token, times, *args, *(Random(seed) for _ in temperature))

        power = 1 / (*temperature, 1)[0]
        weights = {token: count**power for token, count in followers.items()}
        assert_sampled(draw, student, solution, weights, 200, 4000)

    return check


@pytest.mark.grades("next_token", points=0.75)
def test_draws_follow_the_counts(check_draws, rand):
    """At temperature 1, the default, draws follow the counts."""
    check_draws([*[1] * 54, rand.randint(25, 35), 1], 1.0)
    check_draws([rand.randint(8, 10), 1, 2, 1, 1, 1, 2, 1])


@pytest.mark.grades("next_token", points=0.5)
def test_low_temperature_sharpens(check_draws, rand):
    """A temperature below 1 favours frequent followers, but still draws."""
    check_draws([1, 2, 1], rand.uniform(0.35, 0.45))
    check_draws([2000, 1900, 2200], rand.uniform(0.04, 0.06))


@pytest.mark.grades("next_token", points=0.5)
def test_high_temperature_flattens(check_draws, rand):
    """A temperature above 1 gives rare followers a better chance."""
    check_draws([1, rand.randint(25, 35), 2, 1], rand.uniform(2.3, 2.7))
    check_draws([10**9, 1], rand.uniform(31, 34))


@pytest.mark.grades("next_token", points=0.5)
def test_only_rng_is_used(student, secret, seed):
    """The generator that is passed in decides every draw."""
    table = table_of(x=secret("abcdefgh"))
    first, again, other = (
        repeat(student.next_token, 20, table, ("x",), 0.8, Random(each))
        for each in (seed, seed, seed + 1)
    )
    assert first == again != other


@pytest.mark.grades("generate", points=0.5)
def test_any_start_is_kept(student, secret, seed):
    """All of `start` is kept, and its last n-1 characters are the first prefix."""
    for n, start, first in [(2, " H,\ng" * 60 + "cab", "c"), (3, "abcca", "b"), (2, "ab ", "")]:
        args = chain(secret("abcab"), n), secret(start), n, 7, 1.0, seed
        text = on_either_kind(student.generate, *args)
        assert_same(text[: len(start) + 1], secret(start + first))


@pytest.mark.grades("generate", points=0.5)
def test_context_slides_for_any_n(student, secret, seed):
    """For any n, the prefix is the last n-1 characters so far."""
    # In each loop, a shorter prefix would have two followers.
    for n, loop in [(2, "abc"), (3, "aba。d"), (18, "abcd" * 4 + "e" + "abcd" * 4 + "f")]:
        start, rest = secret(loop[: n - 1]), secret(loop * 3)[n - 1 :][:6]
        text = student.generate(chain(secret(loop * 2), n), start, n, 10, 1.0, seed)
        assert_same(added(text, start)[:6], rest)


@pytest.mark.grades("generate", points=0.5)
def test_length_is_max_len(student, secret, rand):
    """There are `max_len` new characters, however long `start` is."""
    for start, max_len in [("a", 0), ("hhgb", 2), ("c", rand.randint(260, 280))]:
        text = student.generate(chain(secret("abca"), 2), secret(start), 2, max_len, 1.0, 0)
        assert_same(len(added(text, secret(start))), max_len)


@pytest.mark.grades("generate", points=0.5)
def test_dead_end_stops_generation(student, secret, seed):
    """Generation stops at an unknown prefix, at the start or later."""
    for start, temperature, rest in [("ab", 1.0, "cdb"), ("hb", 1.0, ""), ("b", 0.0, "")]:
        args = chain(secret("abcdb"), 3), secret(start), 3, 12, temperature, seed
        assert_same(added(on_either_kind(student.generate, *args), secret(start)), secret(rest))


@pytest.mark.grades("generate", points=0.25)
def test_greedy_text(student, secret, seed):
    """At temperature 0, each character is the commonest follower, the first seen on a tie."""
    followers = {"a": "bddhhaa", "d": "ahhhdd", "h": "bbaaah", "b": "bbbh"}
    table = table_of(**{secret(prefix): secret(seen) for prefix, seen in followers.items()})
    text = student.generate(table, "-" + secret("a"), 2, 15, 0, seed)
    assert_same(added(text, "-" + secret("a"))[:12], secret("dha" * 4))


@pytest.mark.grades("generate", points=0.5)
def test_each_step_is_a_fresh_draw(student, solution, secret, seed, rand):
    """Each character is a fresh draw at the given temperature."""
    heads, tails = secret("ab")
    for count, temperature in [(200, rand.uniform(4, 5)), (2, rand.uniform(0.35, 0.45))]:
        table = coin(heads, tails, (1, count))

        def draw(module, texts, table=table, temperature=temperature):
            size, start = 30 if texts == 1 else 150, "-" + heads
            seeds = range(seed, seed + 1000 * texts, 1000)
            runs = (module.generate(table, start, 2, size, temperature, each) for each in seeds)
            return "".join(added(text, start)[: size - 3] for text in runs)

        weights = {heads: 1, tails: count ** (1 / temperature)}
        assert_sampled(draw, student, solution, weights, 1, 4)


@pytest.fixture
def dice(secret):
    return table_of(**dict.fromkeys(secret("abcdefgh"), secret("aabbbcdeefgh"))), secret("a")


@pytest.mark.grades("generate", points=0.25)
def test_generator_is_not_restarted(student, dice, seed):
    """One generator serves the whole text, so a prefix does not always get the same follower."""
    table, start = dice
    text = student.generate(table, start, 2, 24, 1.0, seed)
    assert len(set(text[-20:])) > 1 and set(text) <= set(table[start,])


@pytest.mark.grades("generate", points=0.5)
def test_one_generator_per_call(student, dice, seed):
    """Each call makes its own generator from the seed."""
    texts, global_draws = [], []
    for each in (seed, seed):
        texts.append(student.generate(*dice, 2, 10, 1.0, each))
        global_draws.append(evaluate(student, objects.global_draw(64)))
    assert texts[0] == texts[1] and global_draws[0] != global_draws[1]
    assert any(student.generate(*dice, 2, 10, 1.0, seed + k) != texts[0] for k in range(1, 20))


@pytest.mark.grades("generate", points=0.25)
def test_default_arguments(student, dice):
    """The defaults are n=2, 20 characters, temperature 1 and seed 0."""
    table, start = dice
    text = student.generate(table, start)
    assert len(text) > 15 and set(text) <= set(table[start,])
    assert_same(text, student.generate(table, start, 2, 20, 1.0, 0))
