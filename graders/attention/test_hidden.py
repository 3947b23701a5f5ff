"""Keys one column wide need no scaling, so tests of other things use them: a wrong scale then
costs the tests of the scale, and not the whole function.
"""

import numpy as np
import pytest

from llmlabs.testing import assert_same, call_unchanged, each


def agree(student, solution, function, cases, atol=1e-6):
    yours, right = (each(getattr(lab, function), cases) for lab in (student, solution))
    assert_same(yours, right, atol=atol)


def qkv(rng, m, n, d_k, d_v):
    return rng.normal(size=(m, d_k)), rng.normal(size=(n, d_k)), rng.normal(size=(n, d_v))


def layer(rng, n, d_model):
    """X and the four matrices, small enough that no weight is saturated."""
    return [rng.normal(size=(n, d_model)), *rng.normal(size=(4, d_model, d_model)) / d_model**0.5]


def ragged_mask(rng, m, n):
    """Rows allow different numbers of keys. The first sees the future, and not itself."""
    mask = np.array([rng.permutation(n) <= row % (n - 1) for row in range(m)])
    mask[0] = np.arange(n) == n - 1
    mask[-1, 0], mask[-1, 1] = False, True
    return mask


@pytest.mark.grades("softmax", points=0.75)
def test_softmax_defaults_to_last_axis(student, solution, rng):
    """By default, softmax works along the last axis of any array."""
    shapes = [(4, 4), (2, 300), (2, 3, 1), (2, 3, 2, 4)]
    agree(student, solution, "softmax", [(rng.normal(size=shape) * 3,) for shape in shapes])


@pytest.mark.grades("softmax", points=0.75)
def test_softmax_along_any_axis(student, solution, rng):
    """Softmax works along whichever axis is asked for."""
    axes = [((3, 3), 0), ((2, 5), 1), ((3, 3, 3), -2), ((2, 3, 4, 2), 2), ((3, 2, 2, 4, 2), 3)]
    cases = [(rng.normal(size=shape) * 3, axis) for shape, axis in axes]
    agree(student, solution, "softmax", cases)


@pytest.mark.grades("softmax", points=0.5)
def test_softmax_in_the_thousands(student, solution, rng):
    """Scores in the thousands give the right probabilities, the tiny ones too."""
    levels = [[8000] * 4, [-8000] * 4, [-3000, 3000, 0, 3000, 2980, 2970]]
    cases = [(rng.uniform(-2, 2, len(offsets)) + offsets,) for offsets in levels]
    agree(student, solution, "softmax", cases, atol=1e-18)


@pytest.mark.grades("softmax", points=0.5)
def test_softmax_of_distant_rows(student, solution, rng):
    """One row's scores may be far from another's."""
    x = rng.normal(size=(3, 4)) + np.array([[-4000], [5000], [0]])
    agree(student, solution, "softmax", [(x,), (x.T.copy(), 0)])


@pytest.mark.grades("softmax", points=0.5)
def test_softmax_keeps_its_argument(student, solution, rng):
    """The scores are left as they were."""
    x = rng.normal(size=6)
    assert_same(call_unchanged(student.softmax, x), solution.softmax(x))


@pytest.mark.grades("attention", points=1.5)
def test_scale_follows_key_width(student, solution, rng):
    """Scores are divided by √d_k, for any key width."""
    agree(student, solution, "attention", [qkv(rng, 3, 3, d_k, 6) for d_k in (2, 5, 64, 200)])


@pytest.mark.grades("attention", points=0.75)
def test_any_number_of_queries_and_keys(student, solution, rng):
    """Any number of queries can attend to any number of keys."""
    sizes = [(1, 2, 1), (4, 4, 4), (3, 70, 2), (40, 2, 3), (2, 1, 3)]
    agree(student, solution, "attention", [qkv(rng, m, n, 1, d_v) for m, n, d_v in sizes])


@pytest.mark.grades("attention", points=1)
def test_any_mask(student, solution, rng):
    """Only allowed keys get weight, whatever the mask's pattern."""
    masks = [ragged_mask(rng, 4, 4), ragged_mask(rng, 4, 40), np.ones((2, 3), dtype=bool)]
    cases = [(*qkv(rng, *mask.shape, 1, 2), mask) for mask in masks]
    for _, K, _, _ in cases:
        K[1] = 0  # A score of exactly 0 is not a blocked one.
    agree(student, solution, "attention", cases)


@pytest.mark.grades("attention", points=0.25)
def test_attention_in_the_thousands(student, solution, rng):
    """Attention is right for scores in the thousands."""
    _, K, V = qkv(rng, 3, 4, 1, 2)
    Q = np.array([[2.0], [-2.0], [0.01]])
    cases = [(Q, K + 1500, V), (Q[::-1].copy(), K + 1500, V.copy(), ragged_mask(rng, 3, 4))]
    agree(student, solution, "attention", cases)


@pytest.mark.grades("attention", points=0.5)
def test_scale_and_mask_together(student, solution, rng):
    """Scaling and masking work together."""
    masks = [np.tri(10, dtype=bool), ragged_mask(rng, 7, 4), np.array([[True]])]
    agree(student, solution, "attention", [(*qkv(rng, *mask.shape, 6, 3), mask) for mask in masks])


@pytest.mark.grades("attention", points=0.25)
def test_attention_keeps_its_arguments(student, solution, rng):
    """The arguments are left as they were."""
    # One key takes all the weight, so the result does not depend on the scale.
    args = (*qkv(rng, 3, 1, 4, 2), np.ones((3, 1), dtype=bool))
    assert_same(call_unchanged(student.attention, *args), solution.attention(*args))


@pytest.mark.grades("causal_mask", points=1)
def test_mask_of_any_size(student, solution, rand):
    """The past and the present are allowed, for any number of tokens."""
    for n in (1, rand.randint(130, 140)):
        assert_same(np.array(student.causal_mask(n), dtype=bool), solution.causal_mask(n))


@pytest.mark.grades("causal_mask", points=0.25)
def test_mask_is_boolean(student, solution, rand):
    """The mask is boolean."""
    agree(student, solution, "causal_mask", [(rand.randint(5, 12),)])


@pytest.mark.grades("multi_head_attention", points=0.75)
def test_four_projections(student, solution, rng):
    """With one head, each of the four matrices does its own job."""
    cases = [(*layer(rng, n, d_model), 1) for n, d_model in [(4, 4), (5, 3)]]
    agree(student, solution, "multi_head_attention", cases)


@pytest.mark.grades("multi_head_attention", points=1.25)
def test_heads_take_blocks_of_columns(student, solution, rng):
    """Each head takes its own block of columns, and is scaled by that block's width."""
    sizes = [(3, 4, 2), (5, 6, 3), (2, 12, 2), (4, 18, 9)]
    cases = [(*layer(rng, n, width)[:-1], np.eye(width), heads) for n, width, heads in sizes]
    agree(student, solution, "multi_head_attention", cases)


@pytest.mark.grades("multi_head_attention", points=0.75)
def test_mask_reaches_every_head(student, solution, rng):
    """Every head obeys the mask that was given."""
    masks = [np.tri(3, dtype=bool), ragged_mask(rng, 5, 5)]
    cases = [(*layer(rng, len(mask), 3)[:-1], np.eye(3), 3, mask) for mask in masks]
    agree(student, solution, "multi_head_attention", cases)


@pytest.mark.grades("multi_head_attention", points=0.75)
def test_whole_layer(student, solution, rng):
    """Projections, heads and mask work together."""
    masks = [ragged_mask(rng, 6, 6), np.tri(34, dtype=bool), np.array([[True]])]
    sizes = zip(masks, [15, 4, 4], [5, 2, 2], strict=True)
    cases = [(*layer(rng, len(mask), width), heads, mask) for mask, width, heads in sizes]
    X, *matrices = layer(rng, 3, 6)
    agree(student, solution, "multi_head_attention", [*cases, (X * 50, *matrices, 2)])
