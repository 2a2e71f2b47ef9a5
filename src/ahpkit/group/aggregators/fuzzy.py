"""Any aggregator for fuzzy judgments: it fits the middle values, and the bounds follow.

Buckley's row means are those of the middle values times those of the relative bounds. So an aggregator's
weights can replace the first factor, while the relative bounds are pooled with that aggregator's weights.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ahpkit._typing import Floats
from ahpkit.errors import AhpError
from ahpkit.group.aggregators.base import Aggregator, AggregatorOptions, GroupEstimate
from ahpkit.group.inference.covariance import compute_leverage_correction
from ahpkit.matrix.fuzzy import FuzzyPriorities
from ahpkit.matrix.fuzzy_judgments import build_fuzzy_matrices, compute_log_spreads, get_cell_indices
from ahpkit.matrix.fuzzy_methods import (
    DEFAULT_FUZZY_METHOD,
    FUZZY_METHODS,
    compute_fuzzy_weights,
    divide_by_fuzzy_sum,
    fill_missing_pairs,
)
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.priorities import Priorities
from ahpkit.messages import Option

_FINITE_DIFFERENCE_STEP = 1e-6
_MIN_RELIABILITY = 1e-6  # Keeps the bounds of a pair whose judgments are all discounted.


def adapt_to_fuzzy(aggregator: Aggregator[Any]) -> Aggregator[Any]:
    """Return the aggregator for fuzzy panels."""
    if aggregator.requires_individual_weights:
        return replace(aggregator, fit=partial(_fit_individual_weights, aggregator))
    adapted = replace(aggregator, fit=partial(_fit_middle_values, aggregator))
    if aggregator.is_classical:
        return adapted
    return replace(
        adapted,
        describe=lambda options: (
            f"{aggregator.format_description(options)} and {options.priority_method.description}"
        ),
        describe_for_methods=lambda options: (
            f"{aggregator.format_methods_text(options)}. That fit used the middle values; the relative bounds were "
            f"pooled by a geometric mean with the same reliability weights, and the final weights were "
            f"{options.priority_method.methods_text}"
        ),
    )


def compute_pooled_fuzzy_weights(
    panel: Panel, respondent_weights: Floats, middles: Priorities, method: str
) -> Floats:
    """Return the weights of the geometric-mean fuzzy matrix, given the geometric priorities of its middle values."""
    matrix = build_fuzzy_matrices(panel, middles.matrix, respondent_weights[panel.respondent_index])
    return compute_fuzzy_weights(_align_matrix(matrix, middles.weights), method, complete=True)[0]


def _align_matrix(matrix: Floats, middle_weights: Floats) -> Floats:
    """Complete a fuzzy matrix, and scale it so that the row geometric means of its middle values are `middle_weights`."""
    log_weights = np.log(middle_weights)
    matrix = fill_missing_pairs(matrix, log_weights)
    shifts = log_weights - np.log(matrix[..., 1]).mean(axis=1)
    return matrix * np.exp(shifts[:, None] - shifts)[..., None]


def _fit_middle_values(
    aggregator: Aggregator[Any], panel: Panel, respondent_weights: Floats, options: AggregatorOptions
) -> GroupEstimate:
    estimate = aggregator.fit(replace(panel, bounds=None), respondent_weights, options)
    middles, judgment_weights = (
        panel.pool_judgments(respondent_weights)[0],
        respondent_weights[panel.respondent_index],
    )
    pooled = matrix = build_fuzzy_matrices(panel, middles, judgment_weights)
    if (fit := estimate.robust) is not None:
        reliability = fit.counted[panel.respondent_index] * fit.answer_weights
        judgment_weights = judgment_weights * np.maximum(reliability, _MIN_RELIABILITY)
        matrix = build_fuzzy_matrices(panel, middles, judgment_weights)
    aligned = _align_matrix(matrix, estimate.weights)
    weights, fuzzy_weights = compute_fuzzy_weights(aligned, options.fuzzy_method, complete=True)
    buckley_weights = weights
    if not FUZZY_METHODS[options.fuzzy_method].is_geometric:
        buckley_weights = compute_fuzzy_weights(aligned, DEFAULT_FUZZY_METHOD, complete=True)[0]
    if (corrected := estimate.influence) is not None:
        influence = corrected.influence[..., None] + _compute_spread_influence(
            panel, matrix, judgment_weights
        )
        jacobian = _compute_jacobian(np.log(aligned).mean(axis=1), options.fuzzy_method)
        corrected = corrected._replace(influence=influence.reshape(len(influence), -1) @ jacobian)
    fuzzy = FuzzyPriorities(
        options.items, weights, fuzzy_weights, buckley_weights, pooled, options.fuzzy_method, "saaty"
    )
    return estimate._replace(weights=weights, influence=corrected, fuzzy=fuzzy)


def _compute_spread_influence(panel: Panel, matrix: Floats, judgment_weights: Floats) -> Floats:
    """Return each respondent's influence (respondents, n, 3) on the row means of the log relative bounds."""
    n, (rows, columns) = panel.item_count, get_cell_indices(panel)
    totals = np.bincount((rows * n + columns).ravel(), judgment_weights.repeat(4), n * n).reshape(n, n)
    leverage = judgment_weights[:, None] / np.where(totals > 0, totals, 1)[rows, columns]
    residuals = compute_log_spreads(panel) - np.nan_to_num(np.log(matrix / matrix[..., 1:2]))[rows, columns]
    terms = residuals * (leverage * compute_leverage_correction(leverage, linear=True) / n)[..., None]
    nodes = (panel.respondent_index.astype(np.intp)[:, None] * n + rows).ravel()
    sums = [np.bincount(nodes, term, panel.respondent_count * n) for term in terms.reshape(-1, 3).T]
    return np.column_stack(sums).reshape(-1, n, 3)


def _compute_jacobian(log_row_means: Floats, method: str) -> Floats:
    """Differentiate the log weights by the log row geometric means (n, 3), and return (3n, n)."""
    steps = _FINITE_DIFFERENCE_STEP * np.eye(log_row_means.size).reshape(-1, *log_row_means.shape)
    fuzzy_weights = divide_by_fuzzy_sum(np.exp([log_row_means + steps, log_row_means - steps]))
    forward, backward = np.log(FUZZY_METHODS[method].defuzzify(fuzzy_weights))
    return (forward - backward) / (2 * _FINITE_DIFFERENCE_STEP)


def _fit_individual_weights(
    aggregator: Aggregator[Any], panel: Panel, respondent_weights: Floats, options: AggregatorOptions
) -> GroupEstimate:
    is_geometric_mean = getattr(options, "mean", None) == "geometric"
    is_buckley = FUZZY_METHODS[options.fuzzy_method].is_geometric
    if is_geometric_mean and not is_buckley:
        raise AhpError(
            t"Extent analysis gives weights of 0, so it takes no {Option('mean', 'geometric')}. Drop one."
        )
    estimate = buckley_estimate = aggregator.fit(panel, respondent_weights, options)
    if not is_buckley:
        buckley_estimate = aggregator.fit(
            panel, respondent_weights, replace(options, fuzzy_method=DEFAULT_FUZZY_METHOD)
        )
    numbers = options.compute_individuals(panel).fuzzy_weights
    assert numbers is not None
    shares = respondent_weights if estimate.respondent_weights is None else estimate.respondent_weights
    numbers, shares = numbers[shares > 0], shares[shares > 0]
    if is_geometric_mean:
        fuzzy_weights = np.exp(np.average(np.log(numbers), axis=0, weights=shares))
        fuzzy_weights /= fuzzy_weights[:, 1].sum()
    else:
        fuzzy_weights = np.average(numbers, axis=0, weights=shares)
    middles = panel.pool_judgments(respondent_weights)[0]
    pooled = build_fuzzy_matrices(panel, middles, respondent_weights[panel.respondent_index])
    statistics = estimate.weights, fuzzy_weights, buckley_estimate.weights
    return estimate._replace(
        fuzzy=FuzzyPriorities(options.items, *statistics, pooled, options.fuzzy_method, "saaty")
    )
