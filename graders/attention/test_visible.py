"""Small cases, most of which can be worked by hand: the softmax of log 1 and log 3 is ¼ and ¾."""

import numpy as np
import pytest

from llmlabs.testing import assert_same, call_unchanged

# With d_k = 1 there is nothing to scale, so these test all the rest of `attention`.
QUERIES = np.array([[1.0], [2.0]])
KEYS = np.log([[1.0], [3.0], [4.0]])
VALUES = np.array([[8.0, 0.0], [0.0, 8.0], [16.0, 16.0]])
WEIGHTS = np.array([[1 / 8, 3 / 8, 4 / 8], [1 / 26, 9 / 26, 16 / 26]])


@pytest.mark.grades("softmax", points=0.5)
def test_softmax_of_rows(student):
    """Each row of scores becomes probabilities, and the scores stay as they were."""
    assert_same(call_unchanged(student.softmax, np.log([1.0, 3.0])), np.array([0.25, 0.75]))
    rows = np.log([[1.0, 3.0, 4.0], [2.0, 2.0, 6.0]])
    assert_same(student.softmax(rows), np.array([[0.125, 0.375, 0.5], [0.2, 0.2, 0.6]]))


@pytest.mark.grades("softmax", points=0.5)
def test_softmax_of_columns(student):
    """With axis 0 the columns sum to 1, and with axis -1 the rows do."""
    x = np.log([[1.0, 4.0], [3.0, 1.0]])
    assert_same(student.softmax(x.copy(), 0), np.array([[0.25, 0.8], [0.75, 0.2]]))
    assert_same(student.softmax(x.copy(), -1), np.array([[0.2, 0.8], [0.75, 0.25]]))


@pytest.mark.grades("softmax", points=0.5)
def test_softmax_of_large_scores(student):
    """Scores of 2000 in one row and -2000 in the next do no harm."""
    x = np.log([[1.0, 3.0], [4.0, 1.0]]) + np.array([[2000.0], [-2000.0]])
    assert_same(student.softmax(x), np.array([[0.25, 0.75], [0.8, 0.2]]))


@pytest.mark.grades("attention", points=0.5)
def test_two_queries_three_keys(student):
    """Each query gets a weighted average of the values."""
    assert_same(student.attention(QUERIES, KEYS, VALUES), (WEIGHTS @ VALUES, WEIGHTS))


@pytest.mark.grades("attention", points=0.75)
def test_four_wide_keys_halve_the_scores(student):
    """When d_k is 4 the scores are halved, and the arguments stay as they were."""
    Q, K = np.ones((1, 4)), np.array([[0.0] * 4, [np.log(3) / 2] * 4])
    result = call_unchanged(student.attention, Q, K, np.array([[4.0], [8.0]]))
    assert_same(result, (np.array([[7.0]]), np.array([[0.25, 0.75]])))


@pytest.mark.grades("attention", points=0.5)
def test_blocked_key_gets_no_weight(student):
    """A blocked key gets no weight, and the other keys share all of it."""
    mask = np.array([[True, True, False], [False, True, True]])
    weights = np.array([[0.25, 0.75, 0.0], [0.0, 0.36, 0.64]])
    assert_same(student.attention(QUERIES, KEYS, VALUES, mask), (weights @ VALUES, weights))


@pytest.mark.grades("attention", points=0.25)
def test_distant_keys(student):
    """Moving every key by the same large amount changes nothing."""
    assert_same(student.attention(QUERIES, KEYS + 1500, VALUES), (WEIGHTS @ VALUES, WEIGHTS))


@pytest.mark.grades("attention", points=0)
def test_blocked_key_with_a_huge_score(student):
    """A blocked key does not disturb the others, even with a far higher score."""
    keys = KEYS + np.array([[-9998.0], [-9998.0], [9000.0]])
    _, weights = student.attention(QUERIES[:1], keys, VALUES, np.array([[True, True, False]]))
    assert_same(weights, np.array([[0.25, 0.75, 0.0]]))


@pytest.mark.grades("causal_mask", points=0.5)
def test_small_masks(student):
    """A token may look at itself and at those before it."""
    for rows in ([[1]], [[1, 0, 0], [1, 1, 0], [1, 1, 1]]):
        assert_same(np.array(student.causal_mask(len(rows)), dtype=bool), np.array(rows) == 1)


@pytest.mark.grades("causal_mask", points=0.25)
def test_mask_of_two_is_boolean(student):
    """The mask holds True and False, not numbers."""
    assert_same(student.causal_mask(2), np.array([[True, False], [True, True]]))


@pytest.mark.grades("multi_head_attention", points=0.5)
def test_one_token(student):
    """A lone token gets its own value back, multiplied by Wo."""
    X, unused = np.array([[1.0, 2.0]]), np.ones((2, 2))
    Wv, Wo = np.array([[1.0, 0.0], [3.0, 1.0]]), np.array([[0.0, 1.0], [2.0, 0.0]])
    output = student.multi_head_attention(X, unused, unused, Wv, Wo, 1)
    assert_same(output, np.array([[4.0, 7.0]]))


@pytest.mark.grades("multi_head_attention", points=0.75)
def test_two_heads_look_at_different_tokens(student):
    """Each of two heads uses its own half of the columns, and its own scale."""
    X = np.eye(2, 8)  # So the two tokens' queries, keys and values are the top rows of each W.
    Wq, Wk, Wv = np.zeros((3, 8, 8))
    Wq[0] = 1  # The second token's query is 0, so it weighs both tokens alike.
    Wk[0, 4:], Wk[1, :4] = np.log(3) / 2, np.log(3) / 2
    Wv[0], Wv[1] = np.arange(8), 8
    first = [6, 6.25, 6.5, 6.75, 5, 5.75, 6.5, 7.25]  # Weights ¼ ¾ in head 0, and ¾ ¼ in head 1.
    expected = np.array([first, (Wv[0] + Wv[1]) / 2])
    assert_same(student.multi_head_attention(X, Wq, Wk, Wv, np.eye(8), 2), expected)


@pytest.mark.grades("multi_head_attention", points=0.5)
def test_heads_obey_the_mask(student):
    """Both heads obey the mask."""
    X = np.array([[2.0, 4.0], [6.0, 0.0], [0.0, 8.0]])
    zero, identity = np.zeros((2, 2)), np.eye(2)  # Equal scores give plain averages.
    mask = np.array([[True, False, False], [True, True, False], [False, True, True]])
    output = student.multi_head_attention(X, zero, zero, identity, identity, 2, mask)
    assert_same(output, np.array([[2.0, 4.0], [4.0, 2.0], [3.0, 4.0]]))
