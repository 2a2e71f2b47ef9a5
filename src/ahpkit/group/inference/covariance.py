"""The sandwich covariance of log weights: respondents' influences, with small-sample corrections."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ahpkit._typing import Floats
from ahpkit.group.inference.intervals import compute_t_quantile
from ahpkit.group.respondent_weights import compute_effective_sample_size
from ahpkit.matrix.pair_indexing import get_pair_endpoints
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.priority_methods import normalize_weights

MIN_RESPONDENTS_FOR_INTERVALS = 3
FULL_LEVERAGE_THRESHOLD = 1 - 1e-4

_MIN_ITEM_SAMPLE_SIZE = 2.4  # Effective respondents; three with unequal weights count as fewer than 3.


class CorrectedInfluence(NamedTuple):
    """Influence (respondents, n), its degrees of freedom, and the items with too few respondents."""

    influence: Floats
    df: float
    low_support_items: tuple[int, ...] = ()


def compute_item_leverage(panel: Panel, respondent_weights: Floats) -> Floats:
    """Return each respondent's share (respondents, n) of the weighted judgments on each item."""
    n = panel.item_count
    leverage = np.zeros((panel.respondent_count, n))
    for rows, batch in panel.iter_batches():
        offset = batch.respondent_index * n
        for endpoint in batch.row_index, batch.column_index:
            counts = np.bincount(offset + endpoint, minlength=batch.respondent_count * n)
            leverage[rows] += counts.reshape(-1, n)
    leverage *= respondent_weights[:, None]
    leverage /= leverage.sum(axis=0)
    return leverage


def compute_degrees_of_freedom(respondent_weights: Floats) -> float:
    """Return the degrees of freedom of a weighted mean."""
    return max(round(compute_effective_sample_size(respondent_weights) - 1, 9), 1.0)


def compute_leverage_correction(leverage: Floats, *, linear: bool) -> Floats:
    """Return the factor for each residual: HC2 for a `linear` fit, and HC3 for a skewed or reweighted one."""
    complement = np.where(leverage < FULL_LEVERAGE_THRESHOLD, 1 - leverage, 1)
    return 1 / (np.sqrt(complement) if linear else complement)


def correct_influence(
    influence: Floats,
    panel: Panel,
    respondent_weights: Floats,
    weights: Floats,
    *,
    linear: bool = True,
    leverage: Floats | None = None,
) -> CorrectedInfluence:
    """Correct the first-order `influence` on the log `weights` for leverage and sample size.

    An item with fewer respondents has fewer degrees of freedom, so its column is scaled by the ratio of
    the t quantiles. An item with one respondent has no residual, so the mean squared residual is imputed.
    `leverage` is the result of `compute_item_leverage`, if the caller already has it.
    """
    if leverage is None:
        leverage = compute_item_leverage(panel, respondent_weights)
    df = compute_degrees_of_freedom(respondent_weights)
    is_sole_respondent = leverage >= FULL_LEVERAGE_THRESHOLD
    sample_sizes = 1 / np.einsum("ri,ri->i", leverage, leverage)
    item_dfs = np.clip(sample_sizes - 1, min(df, 2), df)
    quantiles = np.array([compute_t_quantile(item_df) for item_df in item_dfs])
    quantile_ratios = np.where(is_sole_respondent.any(axis=0), 1, quantiles / compute_t_quantile(df))
    corrected = influence * quantile_ratios * compute_leverage_correction(leverage, linear=linear)
    if is_sole_respondent.any():
        rows, columns = get_pair_endpoints(panel.item_count)
        residuals = panel.log_ratio - np.log(weights[rows] / weights[columns])[panel.pair_index]
        residual_sd = np.average(residuals**2, weights=respondent_weights[panel.respondent_index]) ** 0.5
        corrected[is_sole_respondent] = np.hypot(corrected[is_sole_respondent], residual_sd)
    low_support_items = np.flatnonzero(sample_sizes < _MIN_ITEM_SAMPLE_SIZE)
    return CorrectedInfluence(corrected, df, tuple(low_support_items.tolist()))


def compute_jackknife_influence(
    fit_weights: Callable[[Panel, Floats], Floats], panel: Panel, respondent_weights: Floats
) -> CorrectedInfluence:
    """Estimate influence by calling ``fit_weights(panel, respondent_weights)`` without each respondent."""
    indices = np.flatnonzero(respondent_weights)
    subsets = (indices[indices != index] for index in indices)
    fits = [fit_weights(panel.take(rows), normalize_weights(respondent_weights[rows])) for rows in subsets]
    logs = np.log(fits)
    logs -= logs.mean(axis=1, keepdims=True)
    influence = np.zeros((panel.respondent_count, panel.item_count))
    influence[indices] = (logs.mean(axis=0) - logs) * np.sqrt(1 - respondent_weights[indices, None])
    return CorrectedInfluence(influence, compute_degrees_of_freedom(respondent_weights))
