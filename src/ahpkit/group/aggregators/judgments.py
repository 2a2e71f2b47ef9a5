"""Aggregation of individual judgments (AIJ): the weights of the geometric-mean matrix."""

import numpy as np
lazy from scipy.sparse import csr_array

from ahpkit._typing import Floats
from ahpkit.citations import Citation
from ahpkit.group.aggregators.base import Aggregator, AggregatorOptions, GroupEstimate
from ahpkit.group.inference.covariance import (
    FULL_LEVERAGE_THRESHOLD,
    compute_item_leverage,
    compute_leverage_correction,
    correct_influence,
)
from ahpkit.matrix.pair_indexing import count_pairs, get_pair_endpoints, get_upper_triangle
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.priority_methods import PRIORITY_METHODS, compute_weights
from ahpkit.matrix.scales import SAATY_MAX, Rescaling, rescale_ratios

_CITATION = Citation(
    "Aczél and Saaty, 1983",
    "Aczél, J., & Saaty, T. L. (1983). Procedures for synthesizing ratio judgements. "
    "Journal of Mathematical Psychology, 27(1), 93–102.",
)
POOLING_METHODS_TEXT = (
    f"after aggregation of individual judgments (AIJ) by their geometric mean ({_CITATION.label})"
)

_FINITE_DIFFERENCE_STEP = 1e-6


def fit_pooled_judgments(
    panel: Panel, respondent_weights: Floats, options: AggregatorOptions
) -> GroupEstimate:
    """Pool the judgments, rescale the pooled matrix, and return its weights with their influence."""
    n, method = panel.item_count, PRIORITY_METHODS[options.method]
    pooled, counts = panel.pool_judgments(respondent_weights)
    matrix = rescale_ratios(pooled, options.rescale, n)
    weights = compute_weights(matrix, options.method, counts)
    if not options.compute_intervals:
        return GroupEstimate(weights)
    pair_means, pair_totals = np.nan_to_num(np.log(get_upper_triangle(pooled))), get_upper_triangle(counts)
    pair_residuals = np.nan_to_num(get_upper_triangle(np.log(matrix * weights / weights[:, None])))
    item_leverage = compute_item_leverage(panel, respondent_weights)

    cell_influence = _sum_by_cell(panel, panel.log_ratio - pair_means[panel.pair_index])
    pairs = cell_influence.indices
    respondents = np.repeat(np.arange(panel.respondent_count, dtype=np.int32), np.diff(cell_influence.indptr))
    leverage = respondent_weights[respondents] / np.where(pair_totals > 0, pair_totals, 1)[pairs]
    cell_influence.data *= leverage * _differentiate_rescaling(pair_means, options.rescale, n)[pairs]
    leverage *= _sum_by_cell(panel, np.ones(len(panel.value))).data
    if method.is_least_squares:
        # Least squares weights each pair by its count, which also depends on the respondent.
        cell_influence.data += leverage * pair_residuals[pairs]
    else:
        # Leverage is the respondent's share of the pair. Without its only respondent, a pair is missing.
        rows, columns = get_pair_endpoints(n)
        leverage_sum = item_leverage[respondents, rows[pairs]] + item_leverage[respondents, columns[pairs]]
        item_correction = compute_leverage_correction(leverage_sum / 2, linear=True)
        cell_influence.data *= compute_leverage_correction(leverage, linear=True) / item_correction
        is_sole_respondent = leverage >= FULL_LEVERAGE_THRESHOLD
        cell_influence.data[is_sole_respondent] = pair_residuals[pairs[is_sole_respondent]]
    influence = cell_influence @ method.compute_jacobian(matrix, counts, weights)
    influence -= influence.mean(axis=1, keepdims=True)
    corrected = correct_influence(influence, panel, respondent_weights, weights, leverage=item_leverage)
    return GroupEstimate(weights, corrected)


def _sum_by_cell(panel: Panel, values: Floats) -> csr_array:
    """Sum one value for each judgment into a sparse array (respondents, pairs)."""
    shape = panel.respondent_count, count_pairs(panel.item_count)
    cells = csr_array((values, panel.pair_index.copy(), panel.offsets.copy()), shape)
    cells.sum_duplicates()
    return cells


def _differentiate_rescaling(log_ratios: Floats, rescale: Rescaling, n: int) -> Floats:
    """Differentiate the rescaled log ratios by a backward difference, which stays within the scale."""
    if rescale == "linear":
        return np.ones_like(log_ratios)
    magnitudes = np.minimum(np.abs(log_ratios), np.log(SAATY_MAX))
    ratios = np.exp([magnitudes, magnitudes - _FINITE_DIFFERENCE_STEP])
    upper, lower = np.log(rescale_ratios(ratios, rescale, n))
    return np.asarray((upper - lower) / _FINITE_DIFFERENCE_STEP)


JUDGMENTS_AGGREGATOR = Aggregator(
    fit=fit_pooled_judgments,
    description="the geometric mean of judgments",
    citation=_CITATION,
    is_classical=True,
    describe=lambda options: (
        f"aggregation of individual judgments (AIJ; {options.priority_method.description})"
    ),
    describe_for_methods=lambda options: f"{options.priority_method.methods_text} {POOLING_METHODS_TEXT}",
)
