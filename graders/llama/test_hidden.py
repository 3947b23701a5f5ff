import random

import numpy as np
import pytest

from llmlabs.testing import assert_same, assert_sampler, call_unchanged, each, repeat

from .choosers import scripted
from .objects import model_of_360_tokens, tiny_layer, tiny_model

# Loose enough for an answer that computes in float32.
ATOL = 1e-4


def agree(student, solution, name, *args):
    expected = getattr(solution, name)(*args)
    assert_same(getattr(student, name)(*args), expected, atol=ATOL)


def agree_on_each(student, solution, name, cases):
    assert_same(*(each(getattr(lab, name), cases) for lab in (student, solution)), atol=ATOL)


def agree_unchanged(student, solution, name, *args):
    expected = getattr(solution, name)(*args)
    assert_same(call_unchanged(getattr(student, name), *args), expected, atol=ATOL)


def seed(rng):
    return int(rng.integers(10**9))


def random_cache(rng, kv_heads, past, d=4):
    return rng.normal(size=(kv_heads, past, d)), rng.normal(size=(kv_heads, past, d))


@pytest.mark.grades("rotate", points=0.75)
def test_rotation_any_width(student, solution, rng):
    """Columns half a row apart turn together, at any width."""
    shapes = (3, 2), (5, 6), (70, 16)
    agree_on_each(student, solution, "rotate", [(rng.normal(size=shape),) for shape in shapes])


@pytest.mark.grades("rotate", points=0.25)
def test_rotation_of_heads(student, solution, rng):
    """Positions run along the rows of each head."""
    shapes = (3, 3, 4), (2, 5, 8)
    agree_on_each(student, solution, "rotate", [(rng.normal(size=shape),) for shape in shapes])


@pytest.mark.grades("rotate", points=0.25)
def test_rotation_from_start(student, solution, rng):
    """Positions are counted from `start`."""
    cases = [(rng.normal(size=(n, 8)), int(rng.integers(5, 40))) for n in (1, 3)]
    agree_on_each(student, solution, "rotate", cases)
    # This far out, float32 has few digits left for an angle.
    x, far = rng.normal(size=(2, 6)), int(rng.integers(8200, 9000))
    assert_same(student.rotate(x.copy(), far), solution.rotate(x, far), atol=2e-2)


@pytest.mark.grades("rotate", points=0.25)
def test_rotation_any_base(student, solution, rng):
    """The angles follow `base`."""
    agree(student, solution, "rotate", rng.normal(size=(5, 8)), 0, rng.uniform(20, 200))


@pytest.mark.grades("cache_mask", points=0.25)
def test_mask_without_past(student, solution, rand):
    """With no past, the mask is the causal one."""
    sizes = 1, rand.randint(3, 9), rand.randint(66, 70)
    agree_on_each(student, solution, "cache_mask", [(new, 0) for new in sizes])


@pytest.mark.grades("cache_mask", points=0.5)
def test_mask_after_any_past(student, solution, rand):
    """The diagonal is shifted by the number of past tokens."""
    cases = [(1, 7), (3, rand.randint(520, 600)), (rand.randint(5, 9), 3)]
    agree_on_each(student, solution, "cache_mask", cases)


def random_heads(rng, heads, kv_heads, m, n):
    return rng.normal(size=(heads, m, 5)), *random_cache(rng, kv_heads, n, 5)


@pytest.mark.grades("grouped_attention", points=0.5)
def test_one_or_all_heads_shared(student, solution, rng):
    """Query heads may all have their own keys, or all share one head."""
    cases = [random_heads(rng, 3, kv_heads, 2, 4) for kv_heads in (3, 1)]
    agree_on_each(student, solution, "grouped_attention", cases)


@pytest.mark.grades("grouped_attention", points=0.75)
def test_groups_are_neighbours(student, solution, rng):
    """Each key-value head serves a run of neighbouring query heads."""
    cases = [random_heads(rng, *sizes) for sizes in ((6, 2, 3, 3), (18, 9, 3, 7))]
    agree_on_each(student, solution, "grouped_attention", cases)


@pytest.mark.grades("grouped_attention", points=0.25)
def test_mask_reaches_every_head(student, solution, rng):
    """Any mask holds in every head."""
    mask = rng.permuted(np.tile([True, True, False, False], (3, 1)), axis=1)
    agree_unchanged(student, solution, "grouped_attention", *random_heads(rng, 5, 1, 3, 4), mask)


@pytest.mark.grades("self_attention", points=0.75)
def test_output_for_a_prompt(student, solution, rng):
    """A prompt is projected, rotated, masked and mixed, for any number of heads."""
    for n, heads, kv_heads, d in ((7, 10, 5, 4), (3, 2, 2, 6)):
        args = rng.normal(size=(n, heads * d)), tiny_layer(seed(rng), heads, kv_heads, d)
        output, _ = student.self_attention(*args)
        assert_same(output, solution.self_attention(*args)[0], atol=ATOL)


@pytest.mark.grades("self_attention", points=0.5)
def test_cache_holds_rotated_keys(student, solution, rng):
    """The cache holds rotated keys and plain values, once for each key-value head."""
    args = rng.normal(size=(3, 16)), tiny_layer(seed(rng))
    _, cache = student.self_attention(*args)
    assert_same(cache, solution.self_attention(*args)[1], atol=ATOL)


@pytest.mark.grades("self_attention", points=0.5)
def test_one_token_after_cache(student, solution, rng):
    """One new token takes the next position, sees the cache and extends it."""
    x, layer = rng.normal(size=(1, 16)), tiny_layer(seed(rng))
    agree(student, solution, "self_attention", x, layer, random_cache(rng, 2, 140))


@pytest.mark.grades("self_attention", points=0.5)
def test_several_tokens_after_cache(student, solution, rng):
    """Several new tokens see the cache, and each other causally."""
    x, layer = rng.normal(size=(3, 12)), tiny_layer(seed(rng), 2, 1, 6)
    agree_unchanged(student, solution, "self_attention", x, layer, random_cache(rng, 1, 5, 6))


@pytest.mark.grades("gated_feed_forward", points=1)
def test_gate_any_size(student, solution, rng):
    """The gated part is right at any size."""
    cases = []
    for n, width, hidden in ((4, 4, 4), (3, 5, 9)):
        shapes = (n, width), (width, hidden), (width, hidden), (hidden, width)
        cases.append([rng.normal(size=shape) for shape in shapes])
    # One gate is so far open that e^z overflows.
    W_gate, W_up = np.array([[rng.uniform(800, 900), -60.0, 0.0]]), rng.uniform(0.01, 0.02, (1, 3))
    cases.append([np.ones((1, 1)), W_gate, W_up, rng.normal(size=(3, 1))])
    agree_on_each(student, solution, "gated_feed_forward", cases)


@pytest.mark.grades("decoder_block", points=1)
def test_block_on_a_prompt(student, solution, rng):
    """Both parts are pre-norm residuals, each with its own gain and the layer's eps."""
    agree(student, solution, "decoder_block", rng.normal(size=(3, 16)), tiny_layer(seed(rng)))


@pytest.mark.grades("decoder_block", points=0.5)
def test_block_after_cache(student, solution, rng):
    """The cache goes to attention, and the longer one comes back."""
    x, layer = rng.normal(size=(2, 12)), tiny_layer(seed(rng), 3, 1)
    agree_unchanged(student, solution, "decoder_block", x, layer, random_cache(rng, 1, 37))


@pytest.mark.grades("forward", points=0.75)
def test_logits_for_a_prompt(student, solution, rng):
    """Every token gets its logits, through all layers and the final norm."""
    for depth, heads, kv_heads in ((1, 4, 2), (5, 2, 1)):
        tokens = rng.permutation(12)[:3].tolist()
        args = tiny_model(seed(rng), depth, heads, kv_heads), [*tokens, tokens[0]]
        logits, _ = student.forward(*args)
        assert_same(logits, solution.forward(*args)[0], atol=ATOL)


@pytest.mark.grades("forward", points=0.5)
def test_each_layer_has_its_cache(student, solution, rng):
    """Each layer reads and extends its own cache."""
    model, tokens = tiny_model(seed(rng), 3, 2, 1), rng.permutation(12)[:2].tolist()
    caches = [random_cache(rng, 1, 7) for _ in range(3)]
    agree_unchanged(student, solution, "forward", model, tokens, caches)


@pytest.mark.grades("choose_token", points=0.25)
def test_zero_temperature_is_greedy(student, rng):
    """Temperature 0 gives the best token, however close the others are."""
    for best in (0, int(rng.integers(10, 30))):
        logits = rng.uniform(-3.1, -3, 30)
        logits[best] = -2.99
        args = logits, 0.0, 0.9, random.Random(seed(rng))
        assert_same(repeat(student.choose_token, 3, *args, copies=True), [best] * 3)


@pytest.mark.grades("choose_token", points=0.25)
def test_draws_follow_temperature(student, rand):
    """Tokens are drawn by their probabilities at the given temperature, with the given `rng`."""
    untouched = random.Random(start := rand.random())
    used, draw = random.Random(start), student.choose_token
    ids, logits = rand.sample(range(4, 16), 2), np.full(16, -10.0)
    logits[ids] = 0.25 * np.log([0.9, 0.1])
    assert_sampler(draw, 150, logits, 0.25, 1.0, used, weights={ids[0]: 0.9, ids[1]: 0.1})
    assert used.getstate() != untouched.getstate()
    logits = 9 + 0.002 * np.log([0.45, 1e-13, 0.55])
    assert_sampler(draw, 48, logits, 0.002, 1.0, used, weights={0: 0.45, 2: 0.55})
    # However many tokens tie, and however small their share, each can be drawn.
    halves = {False: 1, True: 1}
    assert_sampler(draw, 40, np.zeros(22), 1.0, 1.0, used, weights=halves, outcome=lambda t: t > 10)


@pytest.mark.grades("choose_token", points=0.25)
def test_nucleus_follows_temperature(student, rand):
    """The nucleus is cut after the temperature is applied."""
    # The first nucleus is far from the whole, and the second needs the exact temperature.
    for temperature, top_p, kept, dropped, times in (
        (1.0, 0.3, [0.2, 0.19], [0.122] * 5, 180),
        (8.0, 0.71, [0.26, 0.24, 0.22], [0.15, 0.13], 100),
    ):
        ids, logits = rand.sample(range(4, 13), len(kept + dropped)), np.full(13, -400.0)
        logits[ids] = temperature * np.log(kept + dropped)
        args = logits, temperature, top_p, random.Random(rand.random())
        weights = dict(zip(ids, kept, strict=False))
        assert_sampler(student.choose_token, times, *args, weights=weights)


@pytest.mark.grades("generate", points=0.5)
def test_logits_follow_the_reply(student, solution, rng):
    """Each choice is made from the logits after the prompt and the reply so far."""
    prompt, model = rng.integers(12, size=10).tolist(), tiny_model(seed(rng), 2, 1, 1)
    first, *others = rng.permutation(range(1, 12))[:3].tolist()
    script = [first, 0, *others]
    logits, _ = solution.forward(model, prompt + script)
    reply, shown = scripted(student.generate, script, model, prompt, 4, None)
    assert_same(reply, script)
    assert_same(shown, logits[-5:-1], atol=ATOL)


@pytest.mark.grades("generate", points=0.5)
def test_stop_token_ends_the_reply(student, rng):
    """A chosen stop token ends the reply and is left out. One in the prompt ends nothing."""
    model, (a, b) = model_of_360_tokens(seed(rng), 1, 1, 1), rng.integers(1, 6, 2).tolist()
    for stop, expected in ((0, [a, b]), (300, [359]), (7, [])):
        reply, _ = scripted(student.generate, [*expected, stop], model, [b, stop], 6, stop)
        assert_same(reply, expected)


@pytest.mark.grades("generate", points=0.25)
def test_long_reply(student, rng):
    """A long reply reaches the length that was asked for."""
    length = int(rng.integers(13, 16))
    model = tiny_model(seed(rng), 1, 1, 1)
    replies = each(student.generate, [(model, [3], length), (model, [3], 0)])
    assert_same(list(map(len, replies)), [length, 0])


@pytest.mark.grades("generate", points=0.25)
def test_greedy_by_default(student, solution, rng):
    """By default the best token is chosen, until the reply has its full length."""
    while True:
        model, prompt = tiny_model(seed(rng), 1, 2, 1), rng.permutation(12)[:2].tolist()
        expected = solution.generate(model, prompt, 5)
        ranked = np.sort(solution.forward(model, prompt + expected)[0])
        # Rounding must not be able to change a choice.
        if len(set(expected)) > 2 and np.min(ranked[:, -1] - ranked[:, -2]) > 10 * ATOL:
            break
    assert_same(student.generate(model, prompt, 5), expected)
