import numpy as np
import pytest

from llmlabs.testing import assert_same, call_unchanged

from . import objects
from .configs import small_config

# Loose enough for an answer that computes in float32.
ATOL = 2e-5


def agree(student, solution, name, *args, atol=ATOL):
    assert_same(getattr(student, name)(*args), getattr(solution, name)(*args), atol=atol)


def norm_weights(name, rng, width):
    gain, bias = rng.uniform(1.2, 2, width), rng.uniform(0.5, 1, width)
    return (gain, bias) if name == "layer_norm" else (gain,)


def check_any_rank(student, solution, rng, name):
    for shape in ((5,), (4, 4), (2, 3, 6), (2, 3, 4, 5), (2, 130)):
        x = rng.normal(1, 3, shape)
        agree(student, solution, name, x, *norm_weights(name, rng, shape[-1]))


def check_eps(student, solution, rng, name):
    weights = norm_weights(name, rng, 6)
    agree(student, solution, name, rng.normal(size=(3, 6)), *weights, rng.uniform(0.3, 0.7))
    # Only a vector this small shows the default.
    agree(student, solution, name, rng.normal(0, 1e-3, (3, 6)), *weights)


def check_input_kept(student, solution, rng, name):
    args = rng.normal(1, 3, (3, 5)), *norm_weights(name, rng, 5)
    result = call_unchanged(getattr(student, name), *args)
    assert_same(result, getattr(solution, name)(*args), atol=1e-2)


@pytest.mark.grades("layer_norm", points=0.5)
def test_layer_norm_any_rank(student, solution, rng):
    """Vectors along the last axis are standardised, at any rank."""
    check_any_rank(student, solution, rng, "layer_norm")
    # Far from zero, yet near enough for float32, and for a variance taken from the mean square.
    far = rng.permutation([-1.0, 0.0, 1.0]) + rng.integers(500, 900)
    agree(student, solution, "layer_norm", far, *norm_weights("layer_norm", rng, 3))


@pytest.mark.grades("layer_norm", points=0.25)
def test_layer_norm_eps(student, solution, rng):
    """The given or default eps is added to the variance, under the root."""
    check_eps(student, solution, rng, "layer_norm")


@pytest.mark.grades("layer_norm", points=0.25)
def test_layer_norm_keeps_input(student, solution, rng):
    """The result is a new array."""
    check_input_kept(student, solution, rng, "layer_norm")


@pytest.mark.grades("rms_norm", points=0.5)
def test_rms_norm_any_rank(student, solution, rng):
    """Vectors along the last axis are rescaled and not centred, at any rank."""
    check_any_rank(student, solution, rng, "rms_norm")


@pytest.mark.grades("rms_norm", points=0.25)
def test_rms_norm_eps(student, solution, rng):
    """The given or default eps is added to the mean square, under the root."""
    check_eps(student, solution, rng, "rms_norm")


@pytest.mark.grades("rms_norm", points=0.25)
def test_rms_norm_keeps_input(student, solution, rng):
    """The result is a new array."""
    check_input_kept(student, solution, rng, "rms_norm")


@pytest.mark.grades("gelu", points=1)
def test_gelu_everywhere(student, solution, rng):
    """GELU is right from far below zero to far above it, at any rank."""
    curve = np.linspace(-4, 4, 48) + rng.uniform(-0.1, 0.1, 48)
    for x in (curve.reshape(2, 4, 6), rng.normal(0, 30, 7), rng.uniform(200, 300, (2, 1, 3, 1))):
        # The solution is itself up to 0.0005 from the exact curve.
        agree(student, solution, "gelu", x, atol=1.5e-3)


@pytest.mark.grades("sinusoidal_positions", points=1)
def test_sinusoids_any_size(student, solution, rand):
    """Position vectors are right for any length and width."""
    for n, d in ((rand.randint(3, 5), 2), (rand.randint(9, 20), 6), (rand.randint(90, 120), 16)):
        agree(student, solution, "sinusoidal_positions", n, d, atol=1e-4)
    agree(student, solution, "sinusoidal_positions", rand.randint(2100, 2200), 2, atol=1e-3)


@pytest.mark.grades("learned_positions", points=0.5)
def test_first_rows_of_table(student, rng):
    """A text gets the table's first rows."""
    table = rng.normal(size=(9, 3))
    for n in (1, int(rng.integers(4, 8))):
        assert_same(student.learned_positions(n, table.copy()), table[:n])


@pytest.mark.grades("learned_positions", points=0.5)
def test_table_ends(student, rng):
    """A text may fill the table, and may not be longer."""
    rows = int(rng.integers(2100, 2200))
    table = rng.normal(size=(rows, 1))
    assert_same(student.learned_positions(rows, table.copy()), table)
    for n in (rows + 1, 3 * rows):
        with pytest.raises(ValueError):
            student.learned_positions(n, table)


def check_residual(student, solution, rng, *placement):
    # Only the last x is small enough to show the norm's eps.
    for shape, size, sublayer in (
        ((5,), 1, objects.square()),
        ((3, 4), 1, objects.sine()),
        ((2, 3, 6), 1e-3, objects.sine()),
    ):
        weights = norm_weights("layer_norm", rng, shape[-1])
        args = size * rng.normal(1, 2, shape), sublayer, *weights, *placement
        result = call_unchanged(student.residual_block, *args)
        assert_same(result, solution.residual_block(*args), atol=ATOL)


@pytest.mark.grades("residual_block", points=0.5)
def test_pre_norm_any_sublayer(student, solution, rng):
    """Pre-norm, the default, wraps any sublayer and leaves x as it was."""
    check_residual(student, solution, rng)


@pytest.mark.grades("residual_block", points=0.5)
def test_post_norm_any_sublayer(student, solution, rng):
    """Post-norm wraps any sublayer and leaves x as it was."""
    check_residual(student, solution, rng, False)


def check_cross(student, solution, rng, m, n, widths):
    own, other, d_k, d_v = widths
    shapes = (m, own), (n, other), (own, d_k), (other, d_k), (other, d_v)
    X, memory, *projections = (rng.normal(0, 0.7, shape) for shape in shapes)
    if n > m:
        memory[rng.integers(n)] = 0  # A token like any other, and not padding.
    agree(student, solution, "cross_attention", X, memory, *projections)


@pytest.mark.grades("cross_attention", points=0.5)
def test_texts_of_equal_length(student, solution, rng):
    """Queries come from the decoder, and keys and values from the encoder."""
    check_cross(student, solution, rng, 4, 4, (5, 5, 5, 5))


@pytest.mark.grades("cross_attention", points=0.5)
def test_texts_of_any_length(student, solution, rng):
    """The two texts may differ in length, and the projections in width."""
    check_cross(student, solution, rng, 2, 6, (5, 5, 3, 4))
    check_cross(student, solution, rng, 5, 3, (4, 6, 7, 2))
    check_cross(student, solution, rng, 3, 70, (2, 4, 5, 6))


@pytest.mark.grades("recurrent_step", points=1)
def test_any_recurrent_step(student, solution, rng):
    """A step is right for states and tokens of any width."""
    for state, token in ((4, 4), (5, 3)):
        shapes = state, token, (state, state), (token, state), state
        agree(student, solution, "recurrent_step", *(rng.normal(0, 0.6, s) for s in shapes))
    h, x, Wh, Wx = (rng.normal(0, 0.6, shape) for shape in (3, 7, (3, 3), (7, 3)))
    agree(student, solution, "recurrent_step", h, x, Wh, Wx, rng.permutation([-800.0, 0.0, 800.0]))


@pytest.mark.grades("layer_parameters", points=0.5)
def test_usual_layer(student, solution, rand):
    """A layer whose hidden part is four times its width is counted exactly."""
    for width in (rand.randint(20, 99), rand.randint(2100, 9000)):
        agree(student, solution, "layer_parameters", width, 4 * width)


@pytest.mark.grades("layer_parameters", points=0.5)
def test_any_layer(student, solution, rand):
    """A layer of any proportions is counted exactly."""
    for hidden in (rand.randint(5, 19), rand.randint(500, 900)):
        agree(student, solution, "layer_parameters", rand.randint(20, 99), hidden)


def random_config(rand, **changes):
    """All sizes differ, and the widths are too large for Python to share equal integers."""
    width = rand.randint(300, 400)
    sizes = {"vocab": rand.randint(5000, 9000), "positions": rand.randint(30, 90)}
    stack = {"width": width, "hidden": rand.randint(500, 900), "layers": rand.randint(4, 9)}
    return small_config(**sizes, **stack, embedding=width) | changes


@pytest.mark.grades("count_parameters", points=0.25)
def test_gpt_like(student, solution, rand):
    """Models like GPT are counted, with and without the outer norm."""
    for outer_norm in (False, True):
        agree(student, solution, "count_parameters", random_config(rand, outer_norm=outer_norm))


@pytest.mark.grades("count_parameters", points=0.25)
def test_bert_like(student, solution, rand):
    """Segments and the pooler are counted."""
    agree(student, solution, "count_parameters", random_config(rand, segments=3))
    agree(student, solution, "count_parameters", random_config(rand, pooler=True))


@pytest.mark.grades("count_parameters", points=0.25)
def test_shared_layers_count_once(student, solution, rand):
    """Shared layers are counted once."""
    agree(student, solution, "count_parameters", random_config(rand, shared=True))


@pytest.mark.grades("count_parameters", points=0.25)
def test_tables_of_another_width(student, solution, rand):
    """Tables of another width are counted, with their projection."""
    for embedding in (rand.randint(100, 200), rand.randint(401, 499)):
        config = random_config(rand, embedding=embedding, segments=2, outer_norm=True, pooler=True)
        agree(student, solution, "count_parameters", config)


@pytest.mark.grades("count_multiplications", points=0.75)
def test_work_for_any_text(student, solution, rand):
    """Multiplications are counted for short and long texts."""
    for tokens in (rand.randint(3, 9), rand.randint(10, 29), rand.randint(33_000, 60_000)):
        config = random_config(rand, embedding=64, pooler=True)
        agree(student, solution, "count_multiplications", config, tokens)


@pytest.mark.grades("count_multiplications", points=0.25)
def test_sharing_saves_no_work(student, solution, rand):
    """A shared layer is counted each time that it runs."""
    config = random_config(rand, shared=True)
    agree(student, solution, "count_multiplications", config, rand.randint(3, 29))


@pytest.mark.grades("fit_power_law", points=0.5)
def test_exact_law_recovered(student, rand):
    """Points on a power law give back its two numbers."""
    for sizes, sign in (([30, 500], 1), ([10, 300, 2000, 70_000], 1), ([2, 5, 9], -1)):
        a, alpha = rand.uniform(4, 20), sign * rand.uniform(0.1, 0.8)
        losses = [a * size**-alpha for size in sizes]
        assert_same(student.fit_power_law(sizes, losses), (a, alpha), rtol=1e-3)


@pytest.mark.grades("fit_power_law", points=0.5)
def test_scattered_points_fitted(student, solution, rand):
    """Scattered points, in any order, get the least-squares line of their logarithms."""
    sizes = [400, 10, 90_000, 60, 3000]
    scatter = [rand.uniform(1.5, 2), 1, 1, rand.uniform(1.2, 1.4), rand.uniform(0.7, 0.9)]
    losses = [9 * size**-0.3 * factor for size, factor in zip(sizes, scatter, strict=True)]
    agree(student, solution, "fit_power_law", sizes, losses, atol=1e-3)
