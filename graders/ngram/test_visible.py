from random import Random

import pytest

from llmlabs import Text
from llmlabs.testing import Mismatch, assert_draws, assert_same, call_unchanged, evaluate, repeat

from . import objects
from .tables import added, chain, coin, forgiving, on_either_kind, table_of

SAME_SEED = Text("The same seed gave different results.", "相同的种子得到了不同的结果。")
OTHER_SEED = Text("Different seeds gave the same result.", "不同的种子得到了相同的结果。")
GLOBAL_SEED = Text(
    "The call reset the `random` module's own generator.",
    "这次调用重置了 `random` 模块的全局生成器。",
)


@pytest.mark.grades("tokenize", points=0.5)
def test_characters_are_tokens(student):
    """Each character is a token, exactly as it is."""
    assert_same(student.tokenize("天天好。"), ["天", "天", "好", "。"])
    assert_same(student.tokenize("Hi!"), ["H", "i", "!"])


@pytest.mark.grades("tokenize", points=0.5)
def test_white_space_is_dropped(student):
    """White space of every kind is dropped."""
    assert_same(student.tokenize(" a b\nc\td\r\n"), list("abcd"))
    assert_same(student.tokenize("你\u3000好\u00a0吗\u2003"), list("你好吗"))


@pytest.mark.grades("train", points=0.5)
def test_followers_are_counted(student):
    """A token is counted each time that it follows a prefix."""
    assert_same(student.train(list("abacabx"), 2)[("a",)], {"b": 2, "c": 1})
    assert_same(student.train(list("abcabcabdx"), 3)["a", "b"], {"c": 2, "d": 1})


@pytest.mark.grades("train", points=0.5)
def test_every_window_counts(student):
    """Every run of n tokens counts, from the first to the last."""
    assert_same(student.train(["a", "b"]), table_of(a="b"))
    assert_same(student.train(list("abcd"), 3), table_of(ab="c", bc="d"))


@pytest.mark.grades("train", points=0.25)
def test_table_keeps_its_order(student):
    """Prefixes and followers come in the order in which they were first seen."""
    for text, table in [
        ("bcbababab", table_of(b="caaa", c="b", a="bbb")),
        ("zzyzyzy", table_of(z="zyyy", y="zz")),
    ]:
        found = student.train(list(text), 2)
        assert_same([[*key, *found[key]] for key in found], [[*key, *table[key]] for key in table])


@pytest.mark.grades("next_token", points=0.25)
def test_unknown_prefix_gives_none(student):
    """An unknown prefix gives None, and is not added to the table."""
    table = table_of(a="b")
    assert_same(student.next_token(table, ("a",), 1.0, Random(0)), "b")
    assert_same(call_unchanged(student.next_token, table, ("b",), 1.0, Random(0)), None)


@pytest.mark.grades("next_token", points=0.5)
def test_cold_choice_is_the_commonest(student):
    """At temperature 0 or below, the most frequent follower is chosen."""
    table = table_of(a="xyyz", b="xxy")
    assert_same(repeat(student.next_token, 20, table, ("a",), 0.0, Random(0)), ["y"] * 20)
    assert_same(repeat(student.next_token, 20, table, ("b",), -1.0, Random(0)), ["x"] * 20)


@pytest.mark.grades("next_token", points=0.25)
def test_first_follower_wins_a_tie(student):
    """At temperature 0, a tie goes to the follower that was seen first."""
    table = table_of(a="mza", b="xyyzz")
    assert_same(student.next_token(table, ("a",), 0.0, Random(0)), "m")
    assert_same(student.next_token(table, ("b",), 0.0, Random(0)), "y")


@pytest.mark.grades("next_token", points=0.75)
def test_temperature_shapes_the_draws(student):
    """Followers are drawn with weight count ** (1 / temperature)."""
    for count, temperature, weight in [(3, 0.5, 9), (16, 4.0, 2)]:
        table = table_of(a={"x": 1, "y": count})
        draws = repeat(student.next_token, 700, table, ("a",), temperature, Random(0))
        assert_draws(draws, {"x": 1, "y": weight})


@pytest.mark.grades("next_token", points=0.25)
def test_draws_come_from_rng(student):
    """Draws come from the generator that is passed in."""
    table = table_of(a="stuvwxyz")
    first, again, other = (
        repeat(student.next_token, 20, table, ("a",), 1.0, Random(seed)) for seed in (1, 1, 2)
    )
    if first != again or first == other:
        raise Mismatch(SAME_SEED if first != again else OTHER_SEED)


@pytest.mark.grades("next_token", points=0)
def test_tiny_temperature(student):
    """A temperature of 0.001 does not overflow. Try dividing by the largest count first."""
    assert_same(student.next_token(table_of(a={"x": 4, "y": 6}), ("a",), 0.001, Random(0)), "y")


@pytest.mark.grades("generate", points=0.25)
def test_text_begins_with_start(student):
    """The result is a string that begins with `start`."""
    assert_same(student.generate(chain("abab", 2), "a", 2, 4, 1.0, 0)[:3], "aba")
    assert_same(student.generate(chain("abab", 2), "xyb", 2, 6, 1.0, 0)[:4], "xyba")


@pytest.mark.grades("generate", points=0.25)
def test_prefix_moves_on(student):
    """Each character follows the n-1 before it."""
    for n, start, rest in [(2, "a", "bcab"), (3, "ab", "acabac")]:
        text = student.generate(chain(start + rest, n), start, n, 8, 1.0, 0)
        assert_same(added(text, start)[: len(rest)], rest)


@pytest.mark.grades("generate", points=0.25)
def test_max_len_counts_new_characters(student):
    """`max_len` counts only the new characters."""
    for start, max_len in [("a", 3), ("xyb", 1)]:
        text = student.generate(chain("abab", 2), start, 2, max_len, 1.0, 0)
        assert_same(len(added(text, start)), max_len)


@pytest.mark.grades("generate", points=0.25)
def test_unknown_prefix_ends_the_text(student):
    """The text ends at an unknown prefix."""
    for start, rest in [("a", "bc"), ("z", "")]:
        text = on_either_kind(student.generate, chain("abc", 2), start, 2, 9, 1.0, 0)
        assert_same(added(text, start), rest)


@pytest.mark.grades("generate", points=0.25)
def test_temperature_is_passed_on(student):
    """The temperature decides how characters are chosen."""
    greedy = student.generate(coin("a", "b", (4, 5)), "-a", 2, 12, 0.0, 0)
    assert_same(added(greedy, "-a")[:10], "b" * 10)
    hot = student.generate(coin("a", "b", (1, 2**20)), "-a", 2, 48, 40.0, 0)
    assert_draws(added(hot, "-a"), {"a": 1, "b": 2**0.5})


@pytest.mark.grades("generate", points=0.5)
def test_seed_decides_the_text(student):
    """The seed alone decides the text, and the global generator is left alone."""
    table = table_of(**dict.fromkeys("abcdefgh", "abcdefgh"))
    texts, global_draws = [], []
    for seed in (1, 1):
        texts.append(student.generate(table, "a", 2, 8, 1.0, seed))
        global_draws.append(evaluate(student, objects.global_draw(64)))
    if texts[0] != texts[1]:
        raise Mismatch(SAME_SEED)
    if global_draws[0] == global_draws[1]:
        raise Mismatch(GLOBAL_SEED)
    # Two other seeds, since even a text of one repeated character should depend on its seed.
    if all(student.generate(table, "a", 2, 8, 1.0, seed) == texts[0] for seed in (2, 5)):
        raise Mismatch(OTHER_SEED)


@pytest.mark.grades("generate", points=0)
def test_no_context_at_all(student):
    """With n=1 the prefix is always empty. Mind that a slice from `-0` is the whole text."""
    assert_same(student.generate(forgiving(table_of(**{"": "a"})), "x", 1, 3, 1.0, 0), "xaaa")
