import numpy as np
import pytest

from llmlabs.testing import assert_same, call_unchanged

from . import objects
from .configs import small_config

GAIN, BIAS = np.array([2.0, 3.0]), np.array([0.5, 0.0])
# Small enough to show the default eps, on which the callers of a norm rely.
FAINT = np.array([0.001, 0.003, 0.008])


@pytest.mark.grades("layer_norm", points=0.5)
def test_layer_norm_by_hand(student):
    """Each row is standardised, scaled and shifted, and x is left as it was."""
    x = np.array([[1.0, 7.0], [4.0, -2.0], [5.0, 5.0]])
    result = call_unchanged(student.layer_norm, x, GAIN, BIAS, 16.0)
    assert_same(result, [[-0.7, 1.8], [1.7, -1.8], [0.5, 0.0]])
    for shape in ((3,), (2, 1, 4, 3)):
        result = student.layer_norm(np.full(shape, FAINT), np.ones(3), np.zeros(3))
        assert_same(result, np.full(shape, [-0.6944, -0.2315, 0.9258]), atol=1e-3)


@pytest.mark.grades("rms_norm", points=0.5)
def test_rms_norm_by_hand(student):
    """Each row is divided by its root mean square and scaled, and x is left as it was."""
    x = np.array([[1.0, 7.0], [-5.0, 5.0], [0.0, 0.0]])
    for shape in ((3,), (2, 1, 4, 3)):
        result = student.rms_norm(np.full(shape, FAINT), np.ones(3))
        assert_same(result, np.full(shape, [0.1974, 0.5922, 1.5791]), atol=1e-3)
    result = call_unchanged(student.rms_norm, x, GAIN, 75.0)
    assert_same(result, [[0.2, 2.1], [-1.0, 1.5], [0.0, 0.0]])


@pytest.mark.grades("gelu", points=0.5)
def test_gelu_known_values(student):
    """GELU has its known values."""
    result = student.gelu(np.array([[-2.0, -1.0, 0.0], [0.5, 2.0, 10.0]]))
    expected = [[-0.0455, -0.15866, 0.0], [0.34573, 1.9545, 10.0]]
    assert_same(result, expected, atol=1e-3)


@pytest.mark.grades("sinusoidal_positions", points=0.5)
def test_sines_and_cosines_alternate(student):
    """Sines and cosines alternate, and later pairs of columns turn more slowly."""
    expected = [[0.0, 1.0, 0.0, 1.0], [0.8415, 0.5403, 0.01, 1.0], [0.9093, -0.4161, 0.02, 0.9998]]
    assert_same(student.sinusoidal_positions(3, 4), expected, atol=1e-4)
    assert_same(student.sinusoidal_positions(1, 2), [[0.0, 1.0]])


@pytest.mark.grades("learned_positions", points=0.5)
def test_table_of_three_positions(student):
    """A table of three rows serves up to three tokens, and refuses four."""
    table = np.array([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]])
    assert_same(student.learned_positions(1, table), [[1.0, 2.0]])
    assert_same(student.learned_positions(3, table), table)
    with pytest.raises(ValueError):
        student.learned_positions(4, table)


@pytest.mark.grades("residual_block", points=0.25)
def test_pre_norm_by_hand(student):
    """Pre-norm adds the sublayer's result to x itself."""
    x = np.array([[1.0, 7.0], [4.0, -2.0]])
    result = call_unchanged(student.residual_block, x, objects.square(), GAIN, BIAS)
    assert_same(result, [[3.25, 16.0], [10.25, 7.0]], atol=1e-4)


@pytest.mark.grades("residual_block", points=0.25)
def test_post_norm_by_hand(student):
    """Post-norm normalises the sum."""
    x = np.array([[1.0, -7.0], [2.0, -2.5]])
    result = call_unchanged(student.residual_block, x, objects.square(), GAIN, BIAS, False)
    assert_same(result, [[-1.5, 3.0], [2.5, -3.0]], atol=1e-4)


@pytest.mark.grades("cross_attention", points=0.5)
def test_two_tokens_read_three(student):
    """Two tokens of the decoder read three of the encoder."""
    X, memory = np.array([[1.0, 0.0], [0.0, 0.0]]), np.array([[0.0, 1.0], [1.0, 0.0], [0.0, 4.0]])
    Wq, Wk, Wv = np.ones((2, 4)), np.array([[0.5] * 4, [0.0] * 4]), np.array([[1.0], [2.0]])
    weights = [[0.2119, 0.5761, 0.2119], [1 / 3, 1 / 3, 1 / 3]]
    result = student.cross_attention(X, memory, Wq, Wk, Wv)
    assert_same(result, ([[2.6955], [11 / 3]], weights), atol=1e-4)


@pytest.mark.grades("recurrent_step", points=0.5)
def test_one_step_by_hand(student):
    """The new state mixes the old state, the token and the bias."""
    h, Wh = np.array([1.0, 0.0]), np.array([[0.5, -1.0], [0.0, 2.0]])
    result = student.recurrent_step(h, np.array([2.0]), Wh, np.array([[0.5, 0.25]]), -BIAS)
    assert_same(result, [0.7616, -0.4621], atol=1e-4)
    result = student.recurrent_step(h, np.array([2000.0]), Wh, np.array([[0.5, -0.5]]), BIAS)
    assert_same(result, [1.0, -1.0])


@pytest.mark.grades("layer_parameters", points=0.5)
def test_layers_counted_by_hand(student):
    """A layer's matrices, biases and norms are all counted."""
    assert_same(student.layer_parameters(2, 3), 49)
    assert_same(student.layer_parameters(7, 5), 334)
    assert_same(student.layer_parameters(1024, 4096), 12_596_224)


@pytest.mark.grades("count_parameters", points=0.25)
def test_plain_model_counted(student):
    """Tables, layers, the outer norm and the pooler are counted."""
    assert_same(student.count_parameters(small_config()), 1365)
    assert_same(student.count_parameters(small_config(segments=2, outer_norm=True)), 1389)
    assert_same(student.count_parameters(small_config(pooler=True)), 1407)


@pytest.mark.grades("count_parameters", points=0.25)
def test_albert_savings_counted(student):
    """Shared layers and narrow tables are counted."""
    assert_same(student.count_parameters(small_config(shared=True)), 683)
    assert_same(student.count_parameters(small_config(embedding=2, outer_norm=True)), 1159)


@pytest.mark.grades("count_multiplications", points=0.5)
def test_work_counted_by_hand(student):
    """Every product of every layer that runs is counted."""
    assert_same(student.count_multiplications(small_config(), 1), 864)
    assert_same(student.count_multiplications(small_config(shared=True), 10), 11_880)


@pytest.mark.grades("fit_power_law", points=0.5)
def test_small_fits(student):
    """An exact law is recovered, and scattered points all count."""
    assert_same(student.fit_power_law([1, 4, 16], [8.0, 4.0, 2.0]), (8.0, 0.5), atol=1e-4)
    assert_same(student.fit_power_law([1, 10, 100], [8.0, 8.0, 0.08]), (17.2355, 1.0), atol=1e-3)
