import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import blocks as solution
from attention import attention
from blocks import Config
from llmlabs import mistake, steps

Step = Callable[..., Any]

# The two norms have the same steps, so most mistakes are marked for both.


def along_last_axis(values: Any) -> Any:
    return values.mean(axis=-1, keepdims=True)


def whole_square(square: Any, x: Any) -> Any:
    return square


def root_of_sum(square: Any, eps: float) -> Any:
    return np.sqrt(square + eps)


def scaled_and_shifted(unit: Any, gain: Any, bias: Any = 0) -> Any:
    return unit * gain + bias


@steps("layer_norm")
def standardise(
    x: Any,
    gain: Any,
    bias: Any,
    eps: float = 1e-5,
    *,
    average: Step = along_last_axis,
    correct: Step = whole_square,
    spread: Step = root_of_sum,
    finish: Step = scaled_and_shifted,
) -> Any:
    offsets = x - average(x)
    return finish(offsets / spread(correct(average(offsets**2), x), eps), gain, bias)


@steps("rms_norm")
def rescale(
    x: Any,
    gain: Any,
    eps: float = 1e-6,
    *,
    average: Step = along_last_axis,
    correct: Step = whole_square,
    spread: Step = root_of_sum,
    finish: Step = scaled_and_shifted,
) -> Any:
    return finish(x / spread(correct(average(x**2), x), eps), gain)


@mistake("norm-wrong-axis", of="layer_norm", step="average")
@mistake("norm-wrong-axis", of="rms_norm", step="average")
def over_everything(values: Any) -> Any:
    return values.mean()


@mistake("norm-wrong-axis", of="layer_norm", step="average")
@mistake("norm-wrong-axis", of="rms_norm", step="average")
def over_tokens(values: Any) -> Any:
    return values.mean(axis=0, keepdims=True)


@mistake("norm-no-keepdims", of="layer_norm", step="average")
@mistake("norm-no-keepdims", of="rms_norm", step="average")
def axis_dropped(values: Any) -> Any:
    return values.mean(axis=-1)


@mistake("sample-variance", of="layer_norm", step="correct")
def over_one_less(square: Any, x: Any) -> Any:
    return square * x.shape[-1] / (x.shape[-1] - 1)


@mistake("sum-for-mean", of="layer_norm", step="correct")
@mistake("sum-for-mean", of="rms_norm", step="correct")
def summed_squares(square: Any, x: Any) -> Any:
    return square * x.shape[-1]


@mistake("rms-subtracts-mean", of="rms_norm", step="correct")
def variance_for_square(square: Any, x: Any) -> Any:
    return x.var(axis=-1, keepdims=True)


@mistake("rms-subtracts-mean", of="rms_norm")
def centred_as_well(x: Any, gain: Any, eps: float = 1e-6) -> Any:
    return solution.rms_norm(x - x.mean(axis=-1, keepdims=True), gain, eps)


@mistake("eps-outside-root", of="layer_norm", step="spread")
@mistake("eps-outside-root", of="rms_norm", step="spread")
def eps_after_root(square: Any, eps: float) -> Any:
    return np.sqrt(square) + eps


@mistake("eps-ignored", of="layer_norm", step="spread")
@mistake("eps-ignored", of="rms_norm", step="spread")
def without_eps(square: Any, eps: float) -> Any:
    return np.sqrt(square)


@mistake("norm-no-root", of="layer_norm", step="spread")
@mistake("norm-no-root", of="rms_norm", step="spread")
def without_root(square: Any, eps: float) -> Any:
    return square + eps


@mistake("gain-or-bias-misused", of="layer_norm", step="finish")
@mistake("gain-or-bias-misused", of="rms_norm", step="finish")
def left_plain(unit: Any, gain: Any, bias: Any = 0) -> Any:
    return unit


@mistake("gain-or-bias-misused", of="layer_norm", step="finish")
def bias_left_out(unit: Any, gain: Any, bias: Any) -> Any:
    return unit * gain


@mistake("gain-or-bias-misused", of="layer_norm", step="finish")
def shifted_first(unit: Any, gain: Any, bias: Any) -> Any:
    return (unit + bias) * gain


@mistake("changes-input", of="layer_norm")
def centred_in_place(x: Any, gain: Any, bias: Any, eps: float = 1e-5) -> Any:
    x -= x.mean(axis=-1, keepdims=True)
    return solution.layer_norm(x, gain, bias, eps)


@mistake("changes-input", of="rms_norm")
def divided_in_place(x: Any, gain: Any, eps: float = 1e-6) -> Any:
    x /= np.sqrt(np.mean(x**2, axis=-1, keepdims=True) + eps)
    return x * gain


@mistake("gelu-sigmoid", of="gelu")
def silu_instead(x: Any) -> Any:
    return x / (1 + np.exp(-x))


@mistake("gelu-sigmoid", of="gelu")
def quick_gelu(x: Any) -> Any:
    return x / (1 + np.exp(-1.702 * x))


@mistake("gelu-share-only", of="gelu")
def share_alone(x: Any) -> Any:
    return (1 + np.vectorize(math.erf)(x / 2**0.5)) / 2


@mistake("gelu-inner-term", of="gelu")
def erf_of_x(x: Any) -> Any:
    return x * (1 + np.vectorize(math.erf)(x)) / 2


@mistake("gelu-inner-term", of="gelu")
def constant_not_rooted(x: Any) -> Any:
    return x * (1 + np.tanh(2 / np.pi * (x + 0.044715 * x**3))) / 2


@mistake("gelu-inner-term", of="gelu")
def brackets_lost(x: Any) -> Any:
    return x * (1 + np.tanh(np.sqrt(2 / np.pi) * x + 0.044715 * x**3)) / 2


@mistake("gelu-inner-term", of="gelu")
def squared_not_cubed(x: Any) -> Any:
    return x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**2))) / 2


def counted_from_zero(n: int) -> Any:
    return np.arange(n)


def one_rate_for_a_pair(d: int) -> Any:
    return np.arange(d) // 2 * 2 / d


def alternating(turns: Any) -> Any:
    return np.where(np.arange(turns.shape[1]) % 2, np.cos(turns), np.sin(turns))


@steps("sinusoidal_positions")
def waves(
    n: int,
    d: int,
    *,
    count: Step = counted_from_zero,
    exponents: Step = one_rate_for_a_pair,
    arrange: Step = alternating,
) -> Any:
    return arrange(np.outer(count(n), 10000.0 ** -exponents(d)))


@mistake("positions-from-one", of="sinusoidal_positions", step="count")
def counted_from_one(n: int) -> Any:
    return np.arange(1, n + 1)


@mistake("positions-exponent", of="sinusoidal_positions", step="exponents")
def even_column_doubled(d: int) -> Any:
    return np.arange(d) // 2 * 4 / d


@mistake("positions-exponent", of="sinusoidal_positions", step="exponents")
def each_column_doubled(d: int) -> Any:
    return np.arange(d) * 2 / d


@mistake("positions-exponent", of="sinusoidal_positions", step="exponents")
def each_column_its_own(d: int) -> Any:
    return np.arange(d) / d


@mistake("positions-exponent", of="sinusoidal_positions", step="exponents")
def pair_not_doubled(d: int) -> Any:
    return np.arange(d) // 2 / d


@mistake("positions-column-order", of="sinusoidal_positions", step="arrange")
def sines_then_cosines(turns: Any) -> Any:
    return np.hstack([np.sin(turns[:, ::2]), np.cos(turns[:, 1::2])])


@mistake("positions-column-order", of="sinusoidal_positions", step="arrange")
def cosine_first(turns: Any) -> Any:
    return np.where(np.arange(turns.shape[1]) % 2, np.sin(turns), np.cos(turns))


@mistake("table-overrun", of="learned_positions")
def cut_short(n: int, table: Any) -> Any:
    return table[:n]


@mistake("table-overrun", of="learned_positions")
def index_error(n: int, table: Any) -> Any:
    return table[np.arange(n)]


@mistake("table-last-row", of="learned_positions")
def full_table_refused(n: int, table: Any) -> Any:
    return solution.learned_positions(n + 1, table)[:n]


@mistake("residual-from-norm", of="residual_block")
def x_overwritten(x: Any, sublayer: Step, gain: Any, bias: Any, norm_first: bool = True) -> Any:
    if not norm_first:
        return solution.residual_block(x, sublayer, gain, bias, False)
    x = solution.layer_norm(x, gain, bias)
    return x + sublayer(x)


@mistake("norm-misplaced", of="residual_block")
def orders_swapped(x: Any, sublayer: Step, gain: Any, bias: Any, norm_first: bool = True) -> Any:
    return solution.residual_block(x, sublayer, gain, bias, not norm_first)


@mistake("norm-misplaced", of="residual_block")
def always_pre_norm(x: Any, sublayer: Step, gain: Any, bias: Any, norm_first: bool = True) -> Any:
    return solution.residual_block(x, sublayer, gain, bias)


@mistake("norm-misplaced", of="residual_block")
def norm_before_sum(x: Any, sublayer: Step, gain: Any, bias: Any, norm_first: bool = True) -> Any:
    if norm_first:
        return solution.residual_block(x, sublayer, gain, bias)
    return x + solution.layer_norm(sublayer(x), gain, bias)


@mistake("missing-residual", of="residual_block")
def nothing_added(x: Any, sublayer: Step, gain: Any, bias: Any, norm_first: bool = True) -> Any:
    return solution.residual_block(x, lambda seen: sublayer(seen) - x, gain, bias, norm_first)


@mistake("changes-input", of="residual_block")
def added_in_place(x: Any, sublayer: Step, gain: Any, bias: Any, norm_first: bool = True) -> Any:
    x += sublayer(solution.layer_norm(x, gain, bias) if norm_first else x)
    return x if norm_first else solution.layer_norm(x, gain, bias)


@mistake("cross-wrong-source", of="cross_attention")
def texts_swapped(X: Any, memory: Any, Wq: Any, Wk: Any, Wv: Any) -> Any:
    return solution.cross_attention(memory, X, Wq, Wk, Wv)


@mistake("cross-wrong-source", of="cross_attention")
def memory_unread(X: Any, memory: Any, Wq: Any, Wk: Any, Wv: Any) -> Any:
    return solution.cross_attention(X, X, Wq, Wk, Wv)


@mistake("cross-wrong-source", of="cross_attention")
def values_from_decoder(X: Any, memory: Any, Wq: Any, Wk: Any, Wv: Any) -> Any:
    return attention(X @ Wq, memory @ Wk, X @ Wv)


@mistake("cross-wrong-source", of="cross_attention")
def queries_from_encoder(X: Any, memory: Any, Wq: Any, Wk: Any, Wv: Any) -> Any:
    return attention(memory @ Wq, memory @ Wk, X @ Wv)


@mistake("cross-masked", of="cross_attention")
def causal_across(X: Any, memory: Any, Wq: Any, Wk: Any, Wv: Any) -> Any:
    return attention(X @ Wq, memory @ Wk, memory @ Wv, np.tri(len(X), len(memory), dtype=bool))


@mistake("no-scale", of="cross_attention")
def scale_left_out(X: Any, memory: Any, Wq: Any, Wk: Any, Wv: Any) -> Any:
    return solution.cross_attention(X, memory, Wq * Wq.shape[1] ** 0.5, Wk, Wv)


@mistake("tanh-misplaced", of="recurrent_step")
def never_squashed(h: Any, x: Any, Wh: Any, Wx: Any, bias: Any) -> Any:
    return bias + x @ Wx + h @ Wh


@mistake("tanh-misplaced", of="recurrent_step")
def bias_after_tanh(h: Any, x: Any, Wh: Any, Wx: Any, bias: Any) -> Any:
    return solution.recurrent_step(h, x, Wh, Wx, 0 * bias) + bias


@mistake("matrix-on-the-left", of="recurrent_step")
def both_as_columns(h: Any, x: Any, Wh: Any, Wx: Any, bias: Any) -> Any:
    return solution.recurrent_step(h, x, Wh.T, Wx.T, bias)


@mistake("matrix-on-the-left", of="recurrent_step")
def state_as_column(h: Any, x: Any, Wh: Any, Wx: Any, bias: Any) -> Any:
    return solution.recurrent_step(h, x, Wh.T, Wx, bias)


@mistake("biases-uncounted", of="layer_parameters")
def no_biases(width: int, hidden: int) -> int:
    return solution.layer_parameters(width, hidden) - 5 * width - hidden


@mistake("biases-uncounted", of="layer_parameters")
def no_attention_biases(width: int, hidden: int) -> int:
    # Leaving out both norms gives the same number, so this slug's texts name both causes.
    return solution.layer_parameters(width, hidden) - 4 * width


@mistake("biases-uncounted", of="layer_parameters")
def half_of_the_norms(width: int, hidden: int) -> int:
    return solution.layer_parameters(width, hidden) - 2 * width


@mistake("biases-uncounted", of="layer_parameters")
def matrices_alone(width: int, hidden: int) -> int:
    return 2 * width * (2 * width + hidden)


@mistake("three-projections", of="layer_parameters")
def no_output_projection(width: int, hidden: int) -> int:
    return solution.layer_parameters(width, hidden) - width * (width + 1)


@mistake("hidden-assumed", of="layer_parameters")
def always_four_times(width: int, hidden: int) -> int:
    return solution.layer_parameters(width, 4 * width)


@mistake("hidden-assumed", of="count_multiplications")
def twelve_squares(config: Config, tokens: int) -> int:
    return solution.count_multiplications(config | {"hidden": 4 * config["width"]}, tokens)


@mistake("sharing-ignored", of="count_parameters")
def every_copy_counted(config: Config) -> int:
    return solution.count_parameters(config | {"shared": False})


@mistake("output-layer-counted", of="count_parameters")
def table_counted_twice(config: Config) -> int:
    return solution.count_parameters(config | {"vocab": 2 * config["vocab"]})


@mistake("output-layer-counted", of="count_parameters")
def own_output_matrix(config: Config) -> int:
    return solution.count_parameters(config) + config["vocab"] * config["width"]


@mistake("embedding-projection", of="count_parameters")
def never_projected(config: Config) -> int:
    narrow, wide = config["embedding"], config["width"]
    return solution.count_parameters(config) - (narrow != wide) * (narrow + 1) * wide


@mistake("embedding-projection", of="count_parameters")
def always_projected(config: Config) -> int:
    narrow, wide = config["embedding"], config["width"]
    return solution.count_parameters(config) + (narrow == wide) * (narrow + 1) * wide


@mistake("embedding-projection", of="count_parameters")
def projected_without_bias(config: Config) -> int:
    narrow, wide = config["embedding"], config["width"]
    return solution.count_parameters(config) - (narrow != wide) * wide


@mistake("width-for-embedding", of="count_parameters")
def wide_outer_norm(config: Config) -> int:
    gap = config["width"] - config["embedding"]
    return solution.count_parameters(config) + 2 * gap * config["outer_norm"]


@mistake("width-for-embedding", of="count_parameters")
def wide_position_tables(config: Config) -> int:
    gap = config["width"] - config["embedding"]
    return solution.count_parameters(config) + gap * (config["positions"] + config["segments"])


@mistake("sharing-saves-work", of="count_multiplications")
def shared_layer_runs_once(config: Config, tokens: int) -> int:
    runs = 1 if config["shared"] else config["layers"]
    return solution.count_multiplications(config | {"layers": runs}, tokens)


def one_product_of_attention(config: Config, tokens: int) -> int:
    return config["layers"] * tokens**2 * config["width"]


@mistake("attention-work-uncounted", of="count_multiplications")
def projections_alone(config: Config, tokens: int) -> int:
    whole = solution.count_multiplications(config, tokens)
    return whole - 2 * one_product_of_attention(config, tokens)


@mistake("attention-work-uncounted", of="count_multiplications")
def scores_but_no_mixing(config: Config, tokens: int) -> int:
    whole = solution.count_multiplications(config, tokens)
    return whole - one_product_of_attention(config, tokens)


@mistake("exponent-sign", of="fit_power_law")
def slope_as_alpha(sizes: Sequence[float], losses: Sequence[float]) -> Any:
    a, alpha = solution.fit_power_law(sizes, losses)
    return a, -alpha


@mistake("intercept-not-undone", of="fit_power_law")
def intercept_as_a(sizes: Sequence[float], losses: Sequence[float]) -> Any:
    a, alpha = solution.fit_power_law(sizes, losses)
    return math.log(a), alpha


@mistake("intercept-not-undone", of="fit_power_law")
def bases_mixed(sizes: Sequence[float], losses: Sequence[float]) -> Any:
    a, alpha = solution.fit_power_law(sizes, losses)
    return math.exp(math.log10(a)), alpha


@mistake("fit-through-ends", of="fit_power_law")
def first_and_last(sizes: Sequence[float], losses: Sequence[float]) -> Any:
    return solution.fit_power_law([sizes[0], sizes[-1]], [losses[0], losses[-1]])
