import pytest

from llmlabs import Text
from llmlabs.testing import Mismatch, assert_same, call_unchanged, evaluate

from . import objects
from .notation import corpus_of, merges_of, spelling, symbols, vocab_of

SAME_DICT = Text(
    "When no word has the pair, you return the vocab that you were given, not a new one.",
    "没有词含有这一对时，你返回的是传入的那个词表，而不是新词表。",
)


@pytest.mark.grades("init_vocab", points=0.5)
def test_words_become_symbols(student):
    """A word becomes a tuple of its characters and the end marker."""
    assert_same(student.init_vocab(["hi"]), vocab_of({"h i _": 1}))
    assert_same(student.init_vocab(["I", "see"]), vocab_of({"I _": 1, "s e e _": 1}))


@pytest.mark.grades("init_vocab", points=0.25)
def test_words_are_counted(student):
    """A word is counted as often as it occurs."""
    for corpus, counts in [("to be to", {"to": 2, "be": 1}), ("a a a", {"a": 3})]:
        vocab = student.init_vocab(corpus.split())
        assert_same({spelling(key): count for key, count in vocab.items()}, counts)


@pytest.mark.grades("init_vocab", points=0.25)
def test_words_keep_their_order(student):
    """Words come in the order in which they were first seen."""
    for corpus, order in [
        ("to be or not to be be at all", "to be or not at all"),
        ("b a a", "b a"),
    ]:
        assert_same([*map(spelling, student.init_vocab(corpus.split()))], order.split())


@pytest.mark.grades("count_pairs", points=0.5)
def test_neighbours_are_counted(student):
    """Every two neighbouring symbols of a word are a pair."""
    pairs = student.count_pairs(vocab_of({"lo w _": 1, "w _": 1}))
    assert_same(pairs, vocab_of({"lo w": 1, "w _": 2}))
    assert_same(student.count_pairs(vocab_of({"a a a _": 1})), vocab_of({"a a": 2, "a _": 1}))


@pytest.mark.grades("count_pairs", points=0.25)
def test_frequent_words_count_more(student):
    """A pair counts as often as its word occurs."""
    assert_same(student.count_pairs(vocab_of({"g o _": 5}))["g", "o"], 5)
    assert_same(student.count_pairs(vocab_of({"g o _": 4, "g o t _": 2}))["g", "o"], 6)


@pytest.mark.grades("count_pairs", points=0.25)
def test_pairs_keep_their_order(student):
    """Pairs come in the order in which they were first seen."""
    pairs = student.count_pairs(vocab_of({"n o _": 1, "g o _": 3}))
    assert_same(list(pairs), merges_of("n o, o _, g o"))
    assert_same(list(student.count_pairs(vocab_of({"b a _": 1}))), merges_of("b a, a _"))


def check_merge(student, before, pair, after):
    assert_same(student.merge_pair(vocab_of(before), symbols(pair)), vocab_of(after))


@pytest.mark.grades("merge_pair", points=0.5)
def test_pair_is_joined(student):
    """The pair becomes one symbol, and the rest of the vocab stays."""
    check_merge(student, {"l o w _": 5, "o l d _": 2}, "l o", {"lo w _": 5, "o l d _": 2})
    check_merge(student, {"g o _": 1, "n o _": 3}, "o _", {"g o_": 1, "n o_": 3})


@pytest.mark.grades("merge_pair", points=0.25)
def test_repeats_are_joined(student):
    """Every occurrence is joined, from the left and without overlap."""
    check_merge(student, {"h a h a _": 1}, "h a", {"ha ha _": 1})
    check_merge(student, {"a a a _": 1}, "a a", {"aa a _": 1})


@pytest.mark.grades("merge_pair", points=0.25)
def test_symbols_match_whole(student):
    """A part of a symbol does not match."""
    check_merge(student, {"ab c b c _": 1}, "b c", {"ab c bc _": 1})
    check_merge(student, {"a bc _": 2, "x ab c _": 1}, "ab c", {"a bc _": 2, "x abc _": 1})


@pytest.mark.grades("merge_pair", points=0.25)
def test_merge_makes_a_new_vocab(student):
    """The result is a new vocab in the same order."""
    for before, after in [
        ({"n o _": 2, "g o _": 1, "u p _": 3}, {"n o_": 2, "g o_": 1, "u p _": 3}),
        ({"s o _": 1, "a _": 2}, {"s o_": 1, "a _": 2}),
    ]:
        merged = call_unchanged(student.merge_pair, vocab_of(before), symbols("o _"))
        assert_same(merged, vocab_of(after), ordered=True)
    if evaluate(student, objects.merge_gives_same_dict(vocab_of({"u p _": 1}), symbols("o _"))):
        raise Mismatch(SAME_DICT)


def check_merges(student, corpus, steps, merges):
    assert_same(student.train_bpe(corpus, steps, False)[0], merges_of(merges))


@pytest.mark.grades("train_bpe", points=0.5)
def test_commonest_pair_is_merged(student):
    """Each step merges the pair that is the most frequent by then."""
    corpus = corpus_of(up=2, got=3, god=1, goth=2)
    check_merges(student, corpus, 1, "g o")
    check_merges(student, corpus, 3, "g o, go t, got _")


@pytest.mark.grades("train_bpe", points=0.25)
def test_vocab_is_returned(student):
    """The second result is the vocab after the merges."""
    for corpus, vocab in [
        (corpus_of(go=1, got=2), {"go _": 1, "go t _": 2}),
        (corpus_of(hahaha=2, ah=1), {"ha ha ha _": 2, "a h _": 1}),
    ]:
        assert_same(student.train_bpe(corpus, 1, False)[1], vocab_of(vocab), ordered=True)


@pytest.mark.grades("train_bpe", points=0.25)
def test_first_pair_wins_a_tie(student):
    """On a tie, the pair that was seen first is merged."""
    check_merges(student, corpus_of(me=3, at=3, up=3), 1, "m e")
    check_merges(student, corpus_of(cat=3), 2, "c a, ca t")


@pytest.mark.grades("train_bpe", points=0.5)
def test_training_stops_early(student):
    """Training stops when no pair occurs twice, or none is left."""
    check_merges(student, corpus_of(got=1, god=1), 3, "g o")
    check_merges(student, corpus_of(a=2), 3, "a _")


def check_tokens(student, word, merges, tokens):
    assert_same(student.encode(word, merges_of(merges)), symbols(tokens))


@pytest.mark.grades("encode", points=0.25)
def test_unmerged_word_is_characters(student):
    """Where no merge applies, the tokens are the characters and the end marker."""
    check_tokens(student, "hi", "", "h i _")
    check_tokens(student, "cat", "l o", "c a t _")


@pytest.mark.grades("encode", points=0.25)
def test_merges_apply_everywhere(student):
    """Each merge applies wherever its two symbols meet."""
    check_tokens(student, "banana", "x y, a n", "b an an a _")
    check_tokens(student, "goat", "g o, o a, t _", "go a t_")


@pytest.mark.grades("encode", points=0.75)
def test_merges_follow_learned_order(student):
    """Merges are replayed in the order learned."""
    check_tokens(student, "low", "l o, lo w", "low _")
    check_tokens(student, "abc", "b c, a b", "a bc _")
