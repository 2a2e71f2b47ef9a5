"""The aggregators of best-worst judgments.

None pools the judgments pair by pair: respondents choose their own best and worst item, so each pair would
be rated mostly by those with an extreme view of it.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from ahpkit._typing import Floats
from ahpkit.errors import AhpError
from ahpkit.group.aggregators.base import Aggregator, AggregatorOptions, GroupEstimate
from ahpkit.group.aggregators.judgments import JUDGMENTS_AGGREGATOR
from ahpkit.group.aggregators.priorities import PRIORITIES_AGGREGATOR, PriorityMeanOptions
from ahpkit.group.aggregators.robust.aggregator import ROBUST_AGGREGATOR
from ahpkit.group.inference.covariance import CorrectedInfluence, compute_degrees_of_freedom
from ahpkit.matrix.best_worst import BestWorstPriorities, solve_best_worst
from ahpkit.matrix.best_worst_judgments import BestWorstVectors
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.priority_methods import normalize_weights
lazy from ahpkit.group.aggregators.robust.batches import StudyPanel
lazy from ahpkit.group.aggregators.robust.fit import fit_robust
lazy from ahpkit.group.aggregators.robust.parameters import DEFAULT_PARAMETERS

_MIN_RELIABILITY = 1e-6
# Ratings are never reciprocals, so random ones vary little. A noisier attentive class would absorb them.
_RANDOM_RATING_VARIANCE = np.log(np.arange(1, 10)).var()


def _get_log_vectors(vectors: BestWorstVectors, respondent_weights: Floats) -> tuple[Floats, Floats]:
    """Return the completed log ratings (respondents, 2, n), and the normalized weights of those who have them."""
    logs = np.log(np.stack(vectors.fill_missing()[:2], axis=1))
    weights = np.where(np.isnan(logs[:, 0, 0]), 0, respondent_weights)
    if not weights.any():
        raise AhpError(
            "No respondent's ratings give weights. Each item needs a rating against the best or the worst item, "
            "and a rating must link those two."
        )
    return np.nan_to_num(logs), normalize_weights(weights)


def _build_vectors(mean_logs: Floats, best_index: int, worst_index: int) -> BestWorstVectors:
    """Return the vectors for mean log ratings (..., 2, n), relative to the group's best and worst item."""
    b, o = mean_logs[..., 0, :], mean_logs[..., 1, :]
    indices = (np.full(b.shape[:-1], index)[()] for index in (best_index, worst_index))
    return BestWorstVectors(
        np.exp(b - b[..., best_index, None]), np.exp(o - o[..., worst_index, None]), *indices
    )


def solve_pooled_vectors(
    panel: Panel, respondent_weights: Floats, items: tuple[str, ...], model: str
) -> BestWorstPriorities:
    """Solve `model` for the geometric means of the two vectors.

    Either vector gives the ratios of all items, whichever item it refers to, so respondents need not agree on
    the best and the worst. If they do not, those are the group's first and last.
    """
    vectors = BestWorstVectors.from_panel(panel)
    logs, weights = _get_log_vectors(vectors, respondent_weights)
    rows = np.flatnonzero(weights)
    if len(rows) == 1:
        return solve_best_worst(BestWorstVectors(*(array[rows[0]] for array in vectors)), items, model)
    mean_logs = np.tensordot(weights, logs, 1)
    scores = mean_logs[1] - mean_logs[0]
    for indices, score in ((vectors.best_index[rows], np.inf), (vectors.worst_index[rows], -np.inf)):
        if not np.ptp(indices):
            scores[indices[0]] = score
    order = np.argsort(-scores, kind="stable")
    return solve_best_worst(_build_vectors(mean_logs, order[0], order[-1]), items, model)


def _fit_pooled_vectors(
    panel: Panel, respondent_weights: Floats, options: AggregatorOptions
) -> GroupEstimate:
    result = solve_pooled_vectors(panel, respondent_weights, options.items, options.best_worst_model)
    logs, weights = _get_log_vectors(BestWorstVectors.from_panel(panel), respondent_weights)
    rows = np.flatnonzero(weights)
    if not options.compute_intervals or len(rows) < 2:
        return GroupEstimate(result.weights, None, weights)
    # The jackknife, for all respondents in one stack.
    shares = weights[rows, None, None]
    mean_logs = (np.tensordot(weights, logs, 1) - shares * logs[rows]) / np.maximum(
        1 - shares, np.finfo(float).eps
    )
    vectors = _build_vectors(mean_logs, int(result.best_index), int(result.worst_index))
    fits = np.log(solve_best_worst(vectors, options.items, options.best_worst_model).weights)
    fits -= fits.mean(axis=1, keepdims=True)
    influence = np.zeros((panel.respondent_count, panel.item_count))
    influence[rows] = (fits.mean(axis=0) - fits) * np.sqrt(1 - weights[rows, None])
    return GroupEstimate(
        result.weights, CorrectedInfluence(influence, compute_degrees_of_freedom(weights)), weights
    )


def _fit_reliability_weighted_mean(
    panel: Panel, respondent_weights: Floats, options: AggregatorOptions
) -> GroupEstimate:
    weights = _get_log_vectors(BestWorstVectors.from_panel(panel), respondent_weights)[1]
    entry = StudyPanel(replace(panel, roles=None), respondent_weights, np.arange(panel.respondent_count))
    variances = tuple(
        value for value in DEFAULT_PARAMETERS.residual_variances if value < _RANDOM_RATING_VARIANCE
    )
    parameters = replace(DEFAULT_PARAMETERS, residual_variances=variances)
    [fit] = fit_robust([entry], compute_influence=False, parameters=parameters)
    # An individual's weights use all of their ratings, so a doubtful rating lowers the respondent's weight.
    rating_weights = np.bincount(panel.respondent_index, fit.answer_weights, panel.respondent_count)
    reliability = np.maximum(
        fit.counted * rating_weights / np.maximum(np.diff(panel.offsets), 1), _MIN_RELIABILITY
    )
    fit = replace(
        fit, counted=reliability, answer_weights=np.ones(len(panel.value)), faulty=np.zeros_like(fit.faulty)
    )
    mean_options = PriorityMeanOptions(**vars(options), mean="geometric")
    estimate = PRIORITIES_AGGREGATOR.fit(panel, normalize_weights(weights * reliability), mean_options)
    return estimate._replace(respondent_weights=weights, robust=fit)


BEST_WORST_AGGREGATORS: dict[str, Aggregator[Any]] = {
    "robust": replace(
        ROBUST_AGGREGATOR,
        fit=_fit_reliability_weighted_mean,
        requires_individual_weights=True,
        describe=lambda options: (
            f"the reliability-weighted geometric mean of individual priorities ({options.priority_method.description})"
        ),
        describe_for_methods=lambda options: (
            f"the weighted geometric mean of the individual priorities, each {options.priority_method.methods_text}. "
            "The reliability weights of that mean come from ahpkit's robust estimator, which discounts ratings that "
            "contradict the same respondent's other ratings, but not coherent dissent"
        ),
    ),
    "judgments": replace(JUDGMENTS_AGGREGATOR, fit=_fit_pooled_vectors, requires_individual_weights=True),
    "priorities": PRIORITIES_AGGREGATOR,
}
