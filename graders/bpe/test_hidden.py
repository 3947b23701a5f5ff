"""Cases are written over the letters a to h, so that each holds its trap on every secret.

The secret then swaps the letters for others in the same alphabetical order, and sets the counts.
"""

import string
from collections import Counter
from itertools import accumulate

import pytest

from llmlabs.testing import assert_same, call_unchanged, evaluate

from . import objects
from .notation import END, corpus_of, merges_of, spelling, symbols, vocab_of

#: Long, yet well within reach of code that recurses once for each symbol or merge.
LONG = 106
#: Large, yet small enough for code that counts a word's occurrences one by one.
FREQUENT = 66_000


class Disguise:
    def __init__(self, rand):
        self._rand = rand
        letters = sorted(rand.sample(string.ascii_lowercase + "éñ天气好很", 8))
        self._letters = str.maketrans("abcdefgh", "".join(letters))

    def __call__(self, text):
        return text.translate(self._letters)

    def vocab(self, text):
        """Frequencies differ, and neither rise nor fall along the first three words."""
        words = self(text).split(",")
        low, middle, high, *rest = sorted(self._rand.sample(range(2, 40), len(words) + 2))
        return vocab_of(dict(zip(words, [middle, high, low, *rest], strict=False)))

    def large_vocab(self):
        """Many words, and then a frequent one and a long one. `a b` is at every word's end."""
        words = {f"{letter} a b _": 2 for letter in self.long_word()[:33]}
        words["c a b _"] = FREQUENT + self._rand.randrange(1000)
        words[" ".join([*self._rand.choices("abc", k=LONG), "d a b _"])] = 3
        return vocab_of({self(word): frequency for word, frequency in words.items()})

    def long_word(self):
        """No character comes twice, so it takes one merge for each."""
        return "".join(map(chr, self._rand.sample(range(0x6000, 0x7000), LONG)))

    def corpus(self, **frequencies):
        """Every word once, which fixes their order, and then the repeats, shuffled."""
        repeats = corpus_of(**{word: count - 1 for word, count in frequencies.items()})
        self._rand.shuffle(repeats)
        return [*map(self, [*frequencies, *repeats])]


@pytest.fixture
def secret(rand):
    return Disguise(rand)


def random_corpus(rand, secret, words):
    """Few letters, so that repeats, overlaps and ties abound."""
    known = ["".join(rand.choices("abc", k=rand.randint(2, 8))) for _ in range(words)]
    return [*map(secret, known + rand.choices(known, k=2 * words))]


@pytest.mark.grades("init_vocab", points=0.5)
def test_any_word_becomes_symbols(student, solution, secret):
    """Any word keeps its characters, and gets one end marker."""
    unusual = "Ab ab AB c. 'd-e', _ 3f 苹果 w 🙂 \u200dg\u0301\a"
    for text in (f"a ba aab hgfedcbaabcdefgh {secret.long_word()}", unusual):
        corpus = secret(text).split()
        assert_same(call_unchanged(student.init_vocab, corpus), solution.init_vocab(corpus))


@pytest.mark.grades("init_vocab", points=0.5)
def test_scattered_repeats_are_counted(student, secret, rand):
    """Repeats of a word are counted, wherever they stand."""
    for many in (rand.randint(3, 12), rand.randint(260, 300)):
        corpus = secret.corpus(ab=many, ba=2, abc=1, a=rand.randint(3, 6))
        vocab = student.init_vocab(list(corpus))
        assert_same({spelling(key): count for key, count in vocab.items()}, Counter(corpus))


@pytest.mark.grades("init_vocab", points=0.5)
def test_vocab_is_in_first_seen_order(student, secret):
    """The vocab is in first-seen order, not sorted by spelling or count."""
    for text in ("dd h abc h g fe cb b dd ee h abc", "b c a c b c"):
        corpus = secret(text).split()
        assert_same([*map(spelling, student.init_vocab(list(corpus)))], list(Counter(corpus)))


@pytest.mark.grades("count_pairs", points=0.5)
def test_all_neighbours_are_pairs(student, solution, secret):
    """Every place in a word counts, with long symbols, repeats and overlaps."""
    for text in ("a b a b _, c c c c d _, b a _", "ab c _, a bc d_, e_, f gh_"):
        vocab = Counter(list(secret.vocab(text)))
        assert_same(call_unchanged(student.count_pairs, vocab), solution.count_pairs(vocab))


@pytest.mark.grades("count_pairs", points=0.75)
def test_pairs_are_weighted(student, solution, secret):
    """A pair's count is the sum of the frequencies of the words that have it."""
    for vocab in (secret.vocab("a a a b _, c a a _, de f a a _, g_"), secret.large_vocab()):
        assert_same(student.count_pairs(vocab), solution.count_pairs(vocab))


@pytest.mark.grades("count_pairs", points=0.25)
def test_pairs_are_in_first_seen_order(student, solution, secret):
    """Pairs are in first-seen order, not sorted by spelling or count."""
    for text in ("d b h _, f a b h c _, a g d b _", "c a _, b _, h c a e _"):
        vocab = secret.vocab(text)
        assert_same(list(student.count_pairs(vocab)), list(solution.count_pairs(vocab)))


@pytest.fixture
def check_merge(student, solution, secret):
    def check(words, pair):
        args = secret.vocab(words), symbols(secret(pair))
        assert_same(student.merge_pair(*args), solution.merge_pair(*args))

    return check


@pytest.mark.grades("merge_pair", points=0.75)
def test_pair_is_joined_anywhere(check_merge):
    """The pair is joined at the start, in the middle and at the end, and nothing else is."""
    check_merge("a b c _, c a a b b _, b a _, a c b _, d_", "a b")
    check_merge("a bc _, d e bc _, bc d _, bc _", "bc _")


@pytest.mark.grades("merge_pair", points=0.5)
def test_every_occurrence_is_joined(check_merge, student, solution, secret):
    """A word may hold the pair many times, even back to back."""
    check_merge("c de c de f c de g c de _, c de c de c de _", "c de")
    args = secret.large_vocab(), symbols(secret("a b"))
    assert_same(student.merge_pair(*args), solution.merge_pair(*args))


@pytest.mark.grades("merge_pair", points=0.25)
def test_runs_are_joined_from_the_left(check_merge):
    """In a run of one symbol, merging goes from the left and does not overlap."""
    check_merge("a a a _, b a a a a _, a a a a a b _", "a a")
    check_merge("bc bc bc _", "bc bc")


@pytest.mark.grades("merge_pair", points=0.5)
def test_symbol_borders_are_respected(check_merge):
    """Only whole symbols match, whatever characters they hold."""
    check_merge("ab c _, b cd _, ab cd e _, e b c _, b c_", "b c")
    check_merge("a bc _, d ab c _, abc e _", "ab c")
    check_merge("a . _, a b _, a .b _", "a .")


@pytest.mark.grades("merge_pair", points=0.25)
def test_merged_vocab_keeps_its_order(student, secret):
    """Words keep their order and their frequencies."""
    for text in ("d a b _, h _, a b _, c c _, b a b e _", "c _, e a b _, a _"):
        vocab = secret.vocab(text)
        frequencies = list(vocab.values())
        merged = student.merge_pair(vocab, symbols(secret("a b")))
        assert_same(list(merged.values()), frequencies)
        assert any(secret("ab") in word for word in merged)


@pytest.mark.grades("merge_pair", points=0.25)
def test_old_vocab_is_untouched(student, solution, secret):
    """The vocab that was passed in stays as it was."""
    for pair in ("a b", "g h"):
        args = secret.vocab("c a b _, d _"), symbols(secret(pair))
        assert_same(call_unchanged(student.merge_pair, *args), solution.merge_pair(*args))
    # The result is a new vocab even for the last pair, which no word has.
    assert not evaluate(student, objects.merge_gives_same_dict(*args))


@pytest.fixture
def check_merges(student, solution):
    def check(corpus, steps):
        args = corpus, steps, False
        assert_same(student.train_bpe(*args)[0], solution.train_bpe(*args)[0])

    return check


@pytest.mark.grades("train_bpe", points=0.75)
def test_counts_follow_each_merge(check_merges, secret, rand):
    """Pairs are counted afresh after each merge, so merges build on each other."""
    # There is no tie in these steps, and only the frequencies put `c d` ahead of `h a`.
    many = rand.randint(7, 9)
    check_merges(secret.corpus(ha=1, hb=1, hag=1, hae=1, cde=many, cdf=2, cdeg=3), 3)
    # `a b` leads by coming twice in its word, and `c d` is just ahead of `f g`.
    check_merges(secret.corpus(fg=104, fgh=5, abab=52 + many, cde=107, cdf=5), 2)


@pytest.mark.grades("train_bpe", points=0.5)
def test_ties_go_to_first_seen(check_merges, secret, rand):
    """A tie goes to the pair seen first, in the vocab as it is at that step."""
    tied = rand.randint(3, 6)
    check_merges(secret.corpus(cd=tied, gh=tied, ab=tied), 1)
    # After the first merge, a new pair in an early word ties with older ones in later words.
    check_merges(secret.corpus(cde=tied, cdf=1, a=tied, gh=tied), 3)
    # Here the earliest pair is old and short, and in the rarest word.
    check_merges(secret.corpus(dac=1, efg=tied, dah=tied - 1, efb=1), 2)


@pytest.mark.grades("train_bpe", points=0.5)
def test_single_pairs_are_not_merged(check_merges, secret, rand):
    """A pair that occurs twice is merged, and one that occurs once is not."""
    check_merges(secret.corpus(abc=1, abd=1, efgh=1), rand.randint(2, 4))
    check_merges(secret.corpus(bcd=1, a=2), 3)
    check_merges(secret.corpus(abc=1), 2)


@pytest.mark.grades("train_bpe", points=0.25)
def test_pairs_may_run_out(check_merges, secret):
    """Training stops when every word is a single symbol."""
    check_merges(secret.corpus(a=3, b=4), 5)
    check_merges(secret.corpus(cd=3, d=2), 40)


@pytest.mark.grades("train_bpe", points=0.25)
def test_number_of_merges(student, secret, rand):
    """There are `num_merges` merges, 10 by default, with or without printing."""
    corpus = secret.corpus(abcdefgh=3, hgfedcba=4, acegbdfh=5)
    assert_same(len(student.train_bpe(list(corpus))[0]), 10)
    corpus = [secret.long_word()] * 2
    for steps, verbose in [(0, True), (LONG - rand.randint(1, 5), False)]:
        assert_same(len(student.train_bpe(list(corpus), steps, verbose)[0]), steps)


@pytest.mark.grades("train_bpe", points=0.75)
def test_training_on_any_corpus(student, solution, secret, rand):
    """Merges and final vocab are right for any corpus."""
    for corpus, steps in [
        (random_corpus(rand, secret, 10), 14),
        # The pair `b c_` is learned while the rarest word reads `ab c_`.
        (secret.corpus(abd=12, abc=1, ebc=4, fbc=4, hhh=2, ghgh=2, Z=1), 30),
    ]:
        merges, vocab = call_unchanged(student.train_bpe, corpus, steps, False)
        assert_same((merges, vocab), solution.train_bpe(corpus, steps, False), ordered=True)


@pytest.fixture
def check_tokens(student, solution, secret):
    """Each list of merges is one that training can produce."""

    def check(word, merges):
        args = secret(word), merges_of(secret(merges))
        assert_same(student.encode(*args), solution.encode(*args))

    return check


@pytest.mark.grades("encode", points=1.25)
def test_merges_are_not_reversed(check_tokens):
    """Merges are replayed from first to last, never in reverse."""
    check_tokens("edcb", "e d, ed c, edc b, edcb _")
    check_tokens("habc", "b c, bc _, a bc_")
    check_tokens("abc", "a b, b c")


@pytest.mark.grades("encode", points=0.75)
def test_earlier_merge_wins(check_tokens):
    """Where merges compete, the earlier one wins, not the leftmost or the longest."""
    check_tokens("abc", "b c, a b")
    check_tokens("abcd", "a b, c d, ab c")
    check_tokens("dcba", "d c, dc b, b a")


@pytest.mark.grades("encode", points=0.5)
def test_each_merge_applies_throughout(check_tokens):
    """A merge joins every occurrence of its two symbols, from the left."""
    check_tokens("ababcab", "g h, a b")
    check_tokens("dddeddddd", "d d")


@pytest.mark.grades("encode", points=0.25)
def test_end_marker_is_a_symbol(check_tokens):
    """The end marker is one symbol, which stays and can be merged."""
    check_tokens("aba", "a _, b a")
    check_tokens(".Hé\u200d天c,", "a b")
    check_tokens("h", "")


@pytest.mark.grades("encode", points=0.75)
def test_any_word_is_encoded(student, solution, secret, rand):
    """Any word is encoded with merges from real training, which stay as they were."""
    merges, _ = solution.train_bpe(random_corpus(rand, secret, 12), 16, False)
    cases = [(secret("".join(rand.choices("abc", k=size))), merges) for size in (9, 40)]
    # Here a later pair is spelt across the border of a symbol, on one side and then the other.
    cases.append((secret("abcgbde"), merges_of(secret("a b, d e, b c, b d"))))
    for args in cases:
        assert_same(call_unchanged(student.encode, *args), solution.encode(*args))
    # Training on one long word alone makes it grow from the left, into a single token.
    word = secret.long_word()
    merges = list(zip(accumulate(word), [*word[1:], END], strict=True))
    assert_same(student.encode(word, merges), [word + END])
