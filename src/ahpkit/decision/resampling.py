"""Random perturbations of the log weights of many comparisons at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.matrix.least_squares import build_pair_laplacian, compute_matrix_root, compute_net_sums
from ahpkit.matrix.pair_indexing import count_pairs
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.scales import Rescaling, rescale_ratios

_MAX_POOLED_DF = 4  # The weight of the other comparisons in each comparison's residual variance.
_MIN_DF = 3  # With fewer, the tails of Student's t would dominate the known rounding variance.
_MAX_LOG_PERTURBATION = 30.0  # Beyond it a weight would round to 0 and remove a network link.
_MAX_BATCH_CELLS = 1 << 20
_MAX_CONSISTENT_RESIDUAL = 1e-3
_GRADE_TOLERANCE = 0.01
_MAX_RESCALED_GRADE = 8.5  # A rescaling is defined only up to 9, and each grade extends by 0.5.


class RespondentInfluence(NamedTuple):
    """The influence (respondents, n) of each respondent on one comparison's log weights."""

    respondent_indices: Ints
    influence: Floats
    df: float


def _scale_to_student_t(normal_draws: Floats, df: float, rng: np.random.Generator) -> Floats:
    """Widen normal draws, unless `df` is 0. Sorting the factors correlates them across comparisons."""
    count = len(normal_draws)
    factors = np.sqrt(df / np.sort(rng.chisquare(df, count))) if df > 0 else np.ones(count)
    return np.clip(normal_draws * factors[:, None], -_MAX_LOG_PERTURBATION, _MAX_LOG_PERTURBATION)


def draw_respondent_perturbations(
    comparisons: Sequence[RespondentInfluence], count: int, rng: np.random.Generator
) -> list[Floats]:
    """Draw perturbations (count, n) for each comparison by the multiplier bootstrap.

    In each draw a respondent has the same multiplier in every comparison, which preserves the correlation
    between their judgments.
    """
    if not comparisons:
        return []
    all_respondents = np.unique(np.concatenate([comparison.respondent_indices for comparison in comparisons]))
    offsets = np.cumsum([0, *(comparison.influence.shape[1] for comparison in comparisons)])

    def stack_influences(respondents: Ints) -> Floats:
        table = np.zeros((len(respondents), offsets[-1]))
        for (indices, influence, _), start, stop in zip(comparisons, offsets, offsets[1:], strict=False):
            rows = slice(*np.searchsorted(indices, [respondents[0], respondents[-1] + 1]))
            table[np.searchsorted(respondents, indices[rows]), start:stop] = influence[rows]
        return table

    if len(all_respondents) <= offsets[-1]:
        factor = stack_influences(all_respondents)
    else:
        # Normal multipliers act only through this covariance, whose size is independent of the sample size.
        batches = np.array_split(all_respondents, 1 + len(all_respondents) * offsets[-1] // _MAX_BATCH_CELLS)
        covariance = sum((table.T @ table for table in map(stack_influences, batches)), np.zeros(()))
        factor = compute_matrix_root(covariance)
    normal_draws = np.split(rng.standard_normal((count, len(factor))) @ factor, offsets[1:-1], axis=1)
    return [
        _scale_to_student_t(draws, comparison.df, rng)
        for draws, comparison in zip(normal_draws, comparisons, strict=True)
    ]


class _JudgmentNoise(NamedTuple):
    inverse_laplacian: Floats
    rss: float
    df: int
    rounding_variances: Floats


def _build_panel_laplacian(panel: Panel, judgment_weights: Floats) -> Floats:
    sums = np.bincount(panel.pair_index, judgment_weights, count_pairs(panel.item_count))
    return build_pair_laplacian(sums, panel.item_count)


def _estimate_judgment_noise(panel: Panel, rescaling: Rescaling) -> _JudgmentNoise | None:
    """Fit `panel` by log least squares. Return None for consistent off-scale ratios, which are measurements."""
    n, log_ratios = panel.item_count, np.log(rescale_ratios(panel.value, rescaling, panel.item_count))
    rows, columns = panel.row_index, panel.column_index
    inverse: Floats = np.linalg.inv(_build_panel_laplacian(panel, np.ones(len(log_ratios))) + 1 / n)
    log_weights = inverse @ compute_net_sums(rows, columns, log_ratios, n)
    residuals = log_ratios - log_weights[rows] + log_weights[columns]
    grades, df = np.exp(np.abs(panel.log_ratio)), len(log_ratios) - (n - 1)
    is_off_scale = np.abs(grades - grades.round()).max() > _GRADE_TOLERANCE
    if df and np.abs(residuals).max() < _MAX_CONSISTENT_RESIDUAL and is_off_scale:
        return None
    # Rounding error is uniform: grade 3 represents 2.5 to 3.5, and grade 1 represents 1/1.5 to 1.5.
    if rescaling != "linear":
        grades = np.minimum(grades, _MAX_RESCALED_GRADE)
    lower = np.where(grades < 1.5, grades**2 / (grades + 0.5), grades - 0.5)
    widths = np.log(rescale_ratios(grades + 0.5, rescaling, n) / rescale_ratios(lower, rescaling, n))
    return _JudgmentNoise(inverse, float(residuals @ residuals), df, widths**2 / 12)


def draw_judgment_perturbations(
    panels: Sequence[Panel], rescaling: Rescaling, count: int, rng: np.random.Generator
) -> list[Floats | None]:
    """Draw perturbations (count, n) for each comparison by varying every judgment independently.

    A judgment's variance is the comparison's residual variance, partly pooled with the other comparisons',
    and at least the scale's rounding variance. A comparison that holds measurements gets None.
    """
    noises = [_estimate_judgment_noise(panel, rescaling) for panel in panels]
    total_rss = sum(noise.rss for noise in noises if noise)
    total_df = sum(noise.df for noise in noises if noise)
    perturbations: list[Floats | None] = []
    for panel, noise in zip(panels, noises, strict=True):
        if noise is None:
            perturbations.append(None)
            continue
        inverse, rss, df, rounding_variances = noise
        pooled_df = min(_MAX_POOLED_DF, total_df - df)
        pooling_weight = pooled_df / max(total_df - df, 1)
        variance = (rss + pooling_weight * (total_rss - rss)) / max(df + pooled_df, 1)
        variances = rounding_variances + max(variance - rounding_variances.mean(), 0)
        satterthwaite_df = 0.0
        if total_df:
            satterthwaite_df = max((df + pooled_df) ** 2 / (df + pooling_weight * pooled_df), _MIN_DF)
        factor = compute_matrix_root(inverse @ _build_panel_laplacian(panel, variances) @ inverse)
        normal_draws = rng.standard_normal((count, panel.item_count)) @ factor
        perturbations.append(_scale_to_student_t(normal_draws, satterthwaite_df, rng))
    return perturbations
