from random import Random

import pytest

from llmlabs import Text
from llmlabs.testing import assert_draws, assert_same, assert_sampler, call_unchanged, repeat

from . import draws

DOCUMENTS = [[["v"], ["w"]], [["a"], ["b", "c"], ["d"], ["e"]], [["y"], ["z"]]]
# `masked_passes` is tried on these, so the functions that it calls must be too.
LONG = [f"t{number}" for number in range(100)]


@pytest.mark.grades("wordpiece", points=0.5)
def test_cuts_words(student):
    """Words are cut into the longest pieces, or are unknown as a whole."""
    vocab = {"u", "un", "play", "##p", "##play", "##able", "s"}
    assert_same(student.wordpiece("unplayable", vocab), ["un", "##play", "##able"])
    assert_same(student.wordpiece("plays", vocab), ["<UNK>"])


@pytest.mark.grades("choose_positions", points=0.5)
def test_draws_ordinary_positions(student):
    """The right number of ordinary positions is drawn, evenly."""
    tokens = ["<CLS>", "你", "好", "<SEP>", "你", "<PAD>"]
    pairs, singles = [(1, 2), (1, 4), (2, 4)], [(1,), (2,), (4,)]
    for rate, outcomes in [(0.6, pairs), (0.4, singles), (0.1, singles)]:
        args, even = (tokens, Random(1), rate), dict.fromkeys(outcomes, 1)
        assert_sampler(student.choose_positions, 120, *args, weights=even, outcome=draws.in_order)
    positions = call_unchanged(student.choose_positions, LONG, Random(1), 0.4)
    draws.require(
        len(positions) == len(set(positions) & set(range(100))) == 40,
        Text(
            "100 ordinary tokens at rate 0.4 should give 40 different positions.",
            "100 个普通 token、比例为 0.4 时，应当选出 40 个不同的位置。",
        ),
    )


@pytest.mark.grades("choose_positions", points=0.25)
def test_positions_repeat_with_seed(student):
    """The same seed gives the same positions."""
    draws.assert_uses_generator(student.choose_positions, 12, 1, list("abcdefghijklmn"), ...)


@pytest.mark.grades("choose_replacement", points=0.5)
def test_eighty_ten_ten(student):
    """A chosen token is masked, replaced and kept in the ratio 80 : 10 : 10."""
    weights = {"<MASK>": 80, "猫": 5, "狗": 5, "好": 10}
    assert_sampler(student.choose_replacement, 2000, "好", ["猫", "狗"], Random(1), weights=weights)
    drawn = repeat(student.choose_replacement, 300, LONG[0], ["猫"], Random(1))
    assert_draws(drawn, {"<MASK>": 8, "猫": 1, LONG[0]: 1})


@pytest.mark.grades("choose_replacement", points=0.25)
def test_replacements_repeat_with_seed(student):
    """The same seed gives the same replacements."""
    draws.assert_uses_generator(student.choose_replacement, 200, 1, "好", list("abcdefgh"), ...)


@pytest.mark.grades("apply_masks", points=0.5)
def test_labels_chosen_places(student):
    """Chosen places are replaced and labelled with the original, in new lists."""
    result = call_unchanged(student.apply_masks, list("abac"), {2: "<MASK>", 1: "z", 3: "c"})
    assert_same(result, (["a", "z", "<MASK>", "c"], [None, "b", "a", "c"]))
    assert_same(student.apply_masks(["a"], {0: "b"}), (["b"], ["a"]))
    result = student.apply_masks(LONG, dict.fromkeys(range(99, 49, -1), "<MASK>"))
    assert_same(result, (LONG[:50] + ["<MASK>"] * 50, [None] * 50 + LONG[50:]))


@pytest.mark.grades("masked_passes", points=0.5)
def test_passes_differ(student):
    """Each pass is a new exercise on the original tokens."""
    exercises = call_unchanged(student.masked_passes, LONG, ["猫"], 3, Random(1), 0.4)
    draws.assert_new_positions(exercises, 3)
    for exercise in exercises:
        draws.assert_exercise(exercise, LONG, 40)
    draws.assert_fates(exercises, LONG, ["猫"])


@pytest.mark.grades("masked_passes", points=0.25)
def test_passes_repeat_with_seed(student):
    """The same seed gives the same passes."""
    draws.assert_uses_generator(
        student.masked_passes, 8, 1, list("abcdefghijklmnop"), ["猫"], 1, ...
    )


@pytest.mark.grades("next_sentence_pair", points=0.5)
def test_next_or_elsewhere(student):
    """B follows A half of the time, and otherwise comes from another document."""
    weights = {"<CLS> b c <SEP> d -> 1": 4} | {f"<CLS> b c <SEP> {b} -> 0": 1 for b in "vwyz"}
    draws.assert_pairs(student.next_sentence_pair, 300, (DOCUMENTS, 1, 1, Random(1)), weights)
    draws.assert_uses_generator(student.next_sentence_pair, 40, 1, DOCUMENTS, 0, 0, ...)


@pytest.mark.grades("sentence_order_pair", points=0.5)
def test_in_order_or_swapped(student):
    """The two sentences are in order half of the time, and otherwise swapped."""
    weights = {"<CLS> b c <SEP> d -> 1": 1, "<CLS> d <SEP> b c -> 0": 1}
    draws.assert_pairs(student.sentence_order_pair, 200, (DOCUMENTS, 1, 1, Random(1)), weights)
    draws.assert_uses_generator(student.sentence_order_pair, 40, 1, DOCUMENTS, 0, 0, ...)


@pytest.mark.grades("corrupt_spans", points=0.5)
def test_one_sentinel_per_span(student):
    """Each span gets one sentinel of its own."""
    result = call_unchanged(student.corrupt_spans, list("abcdefg"), [(1, 3), (4, 6)], ["1", "2"])
    assert_same(result, (list("a1d2g"), list("1bc2ef")))
    assert_same(student.corrupt_spans(["a", "b"], [(0, 1)]), (["<X>", "b"], ["<X>", "a"]))
    result = student.corrupt_spans(list("abcde"), [(0, 2), (3, 4)], ["_", "_"])
    assert_same(result, (list("_c_e"), list("_ab_d")))


@pytest.mark.grades("causal_examples", points=0.25)
def test_prefixes_predict_next(student):
    """Every prefix predicts the token after it."""
    expected = [(["a"], "b"), (["a", "b"], "a"), (["a", "b", "a"], "c")]
    assert_same(student.causal_examples(list("abac")), expected)
    assert_same(student.causal_examples(["x", "y"]), [(["x"], "y")])


@pytest.mark.grades("infill_blanks", points=0.5)
def test_blanks_then_spans(student):
    """Spans are blanked, then written out with shifted labels."""
    inputs = ["<MASK>", "c", "<MASK>", "e", "<S>", "a", "b", "<S>", "d"]
    labels = [None, None, None, None, "a", "b", "<E>", "d", "<E>"]
    assert_same(student.infill_blanks(list("abcde"), [(0, 2), (3, 4)]), (inputs, labels))


@pytest.mark.grades("attention_mask", points=0.5)
@pytest.mark.parametrize(
    ("kind", "m", "n", "rows"),
    [
        ("full", 2, 1, "111 111 111"),
        ("causal", 2, 1, "100 110 111"),
        ("prefix", 2, 3, "11000 11000 11100 11110 11111"),
        ("cross", 3, 2, "111 111"),
    ],
)
def test_four_small_masks(student, kind, m, n, rows):
    """The four masks are right for a short text."""
    expected = [[cell == "1" for cell in row] for row in rows.split()]
    assert_same(student.attention_mask(kind, m, n), expected)
