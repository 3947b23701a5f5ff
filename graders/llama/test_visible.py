import random

import numpy as np
import pytest

from llmlabs.testing import Mismatch, assert_same, assert_sampler, call_unchanged, evaluate
from llmlabs.text import Text

from .choosers import scripted
from .objects import counting_model, tiny_layer, tiny_model, tokens_fed_at_most


def rows(n, first=0):
    """Token vectors of width 16, the same each time."""
    return np.sin(np.arange(16 * first, 16 * (first + n)) ** 2.0).reshape(n, 16)


def wavy(*shape):
    """An array without a pattern, the same each time."""
    return np.sin(np.arange(np.prod(shape)) ** 2.0).reshape(shape)


def assert_passes_through(array, shape, values):
    """`values` are evenly spaced entries, from the first to the last."""
    assert_same(np.shape(array), shape)
    places = np.linspace(0, np.size(array) - 1, len(values)).astype(int)
    assert_same(np.ravel(array)[places], values, atol=1e-3)


def assert_ends_with(matrix, shape, last_values):
    assert_same(np.shape(matrix), shape)
    assert_same(np.ravel(matrix)[-len(last_values) :], last_values, atol=1e-3)


@pytest.mark.grades("rotate", points=0.25)
def test_rows_turn_by_position(student):
    """Row p turns by p times each pair's angle."""
    x = np.array([[1.0, 0.0, 0.0, 2.0], [1.0, 0.0, 0.0, 2.0]])
    assert_same(student.rotate(x), [[1.0, 0.0, 0.0, 2.0], [0.5403, -0.02, 0.8415, 2.0]], atol=1e-3)


@pytest.mark.grades("rotate", points=0.5)
def test_heads_turn_alike(student):
    """Every head turns alike, from the given start and with the given base."""
    x = np.array([[[1.0, 1.0, 0.0, 0.0]], [[0.0, 0.0, 1.0, 1.0]]])
    expected = [[[-0.4161, 0.9801, 0.9093, 0.1987]], [[-0.9093, -0.1987, -0.4161, 0.9801]]]
    assert_same(student.rotate(x, 2, 100.0), expected, atol=1e-3)
    turned = student.rotate(wavy(3, 5, 6), 7, 50.0)
    assert_passes_through(turned, (3, 5, 6), [-0.2708, -0.0604, 0.8271, 0.8428, -0.1343])


@pytest.mark.grades("cache_mask", points=0.5)
def test_small_masks(student):
    """New tokens see all earlier tokens and themselves."""
    assert_same(student.cache_mask(2, 0), np.array([[1, 0], [1, 1]], dtype=bool))
    assert_same(student.cache_mask(2, 3), np.array([[1, 1, 1, 1, 0], [1] * 5], dtype=bool))
    assert_same(student.cache_mask(1, 7), np.ones((1, 8), dtype=bool))


@pytest.mark.grades("grouped_attention", points=0.5)
def test_neighbours_share_values(student):
    """Neighbouring query heads share one key-value head."""
    V = np.array([[[1.0]], [[2.0]]])
    output, weights = student.grouped_attention(np.ones((6, 1, 1)), np.ones((2, 1, 1)), V)
    assert_same(output, np.reshape([1.0, 1.0, 1.0, 2.0, 2.0, 2.0], (6, 1, 1)))
    assert_same(weights, np.ones((6, 1, 1)))


@pytest.mark.grades("grouped_attention", points=0.25)
def test_heads_are_masked_and_scaled(student):
    """Each head is scaled and masked as in `attention`."""
    K, mask = np.array([[[0.0] * 4, [0.5] * 4]]), np.array([[True, False], [True, True]])
    _, weights = student.grouped_attention(np.ones((2, 2, 4)), K, K.copy(), mask)
    assert_same(weights, [[[1.0, 0.0], [0.2689, 0.7311]]] * 2, atol=1e-3)
    K, mask = wavy(2, 5, 4), np.tri(3, 5, 2, dtype=bool)
    output, _ = call_unchanged(student.grouped_attention, wavy(6, 3, 4), K, np.cos(3 * K), mask)
    assert_passes_through(output, (6, 3, 4), [0.4013, -0.0777, -0.2571, -0.5582, 0.2889])


@pytest.mark.grades("self_attention", points=0.5)
def test_attention_without_cache(student):
    """Three tokens attend to each other, and leave their keys and values behind."""
    output, (K, V) = student.self_attention(rows(3), tiny_layer())
    assert_ends_with(output, (3, 16), [-0.3088, -0.6025, 0.3693])
    assert_ends_with(K, (2, 3, 4), [-1.03, -1.4856, -0.1707])
    assert_ends_with(V, (2, 3, 4), [-0.1303, -0.1846, -0.0179])
    assert_ends_with(output[0], (16,), [-0.3311, -0.1768, 0.6472])


@pytest.mark.grades("self_attention", points=0.5)
def test_attention_in_two_parts(student):
    """A text gives the same result at once as in two parts, and the old cache is left as it was."""
    whole, whole_cache = student.self_attention(rows(8), tiny_layer())
    _, cache = student.self_attention(rows(5), tiny_layer())
    rest, cache = call_unchanged(student.self_attention, rows(3, first=5), tiny_layer(), cache)
    assert_same(rest, np.asarray(whole)[5:], atol=1e-4)
    assert_same(cache, whole_cache, atol=1e-4)
    assert_same(np.shape(cache), (2, 2, 8, 4))
    cache = wavy(3, 7, 4), -wavy(3, 7, 4)
    output, _ = student.self_attention(wavy(1, 24), tiny_layer(0, 6, 3, 4), cache)
    assert_passes_through(output, (1, 24), [-0.269, 0.26, -0.6667, 0.355, 0.3246])


@pytest.mark.grades("gated_feed_forward", points=0.5)
def test_gate_by_hand(student):
    """SiLU of the gate multiplies the other projection."""
    W_gate, W_up, W_down = np.array([[1.0, 2.0]]), np.array([[10.0, 1.0]]), np.array([[1.0], [3.0]])
    result = student.gated_feed_forward(np.array([[1.0], [-1.0]]), W_gate, W_up, W_down)
    assert_same(result, [[12.5954], [3.4046]], atol=1e-3)
    result = student.gated_feed_forward(wavy(3, 4), wavy(4, 5), np.cos(wavy(4, 5)), wavy(5, 4))
    assert_passes_through(result, (3, 4), [0.0526, 0.3685, -0.3737, 0.1533, 0.1489])


@pytest.mark.grades("decoder_block", points=0.75)
def test_tiny_block(student):
    """A tiny block gives the known numbers, with and without a cache, and changes no argument."""
    first, cache = student.decoder_block(rows(2), tiny_layer())
    assert_ends_with(first, (2, 16), [-0.3047, 0.5448, -1.302])
    second, cache = call_unchanged(student.decoder_block, rows(1, first=2), tiny_layer(), cache)
    assert_ends_with(second, (1, 16), [0.4467, -1.3277, -0.3779])
    assert_passes_through(cache, (2, 2, 3, 4), [-0.0489, -0.1146, -0.4696, -1.0183, -0.1535])


@pytest.mark.grades("forward", points=0.75)
def test_tiny_logits(student):
    """A tiny model gives the known logits, with and without caches, and changes no argument."""
    first, caches = student.forward(tiny_model(), [3, 1, 4])
    assert_ends_with(first, (3, 12), [1.3103, -1.6053, 2.1583])
    second, caches = call_unchanged(student.forward, tiny_model(), [1], caches)
    assert_ends_with(second, (1, 12), [1.94, -1.0712, 0.8992])
    assert_passes_through(caches, (2, 2, 2, 4, 4), [-0.9943, -0.2722, 1.0149, -0.6702, 1.029])
    deeper, _ = student.forward(tiny_model(0, 3, 2, 1), [3, 1, 4, 1, 5])
    assert_passes_through(deeper, (5, 12), [0.5203, 0.5004, -0.515, 0.4649, -0.5816])


@pytest.mark.grades("choose_token", points=0.25)
def test_best_token_at_zero(student):
    """Temperature 0 gives the index of the best logit."""
    assert_same(student.choose_token(np.array([0.0, 1.0, 0.9]), 0.0, 1.0, random.Random(0)), 1)
    assert_same(student.choose_token(np.array([0.0, 0.9, 1.0]), 0.0, 1.0, random.Random(0)), 2)


@pytest.mark.grades("choose_token", points=0.25)
def test_nucleus_after_temperature(student):
    """Tokens are drawn with `rng`, from the nucleus that the temperature leaves."""
    logits, rng = np.array([-50.0, 0.0, 1.0, 4.0]), random.Random(0)
    assert_sampler(student.choose_token, 80, logits, 10.0, 0.6, rng, weights={2: 0.4256, 3: 0.5744})
    if rng.getstate() == random.Random(0).getstate():
        raise Mismatch(Text("It did not draw from `rng`.", "它没有使用 `rng` 来抽样。"))


@pytest.mark.grades("generate", points=0.25)
def test_greedy_reply(student):
    """The reply is greedy by default, and as long as was asked for."""
    assert_same(student.generate(tiny_model(4, 1, 2, 1), [3, 1, 4], 4), [1, 7, 11, 8])


@pytest.mark.grades("generate", points=0.25)
def test_reply_follows_choices(student):
    """`choose` picks each token, and the stop token ends the reply."""
    reply, shown = scripted(student.generate, [5, 2, 0], tiny_model(0, 2, 2, 1), [3, 1], 6, 0)
    assert_same(reply, [5, 2])
    assert_ends_with(shown, (3, 12), [-0.046, -0.2066, -0.5736])


@pytest.mark.grades("generate", points=0)
def test_each_token_is_fed_once(student):
    """With the caches, each token passes through the model only once, which is far quicker."""
    student.generate(counting_model(0, 1, 1, 1), [3, 1, 4], 4)
    assert evaluate(student, tokens_fed_at_most(7))
