"""Intervals and rank probabilities from draws of the scores, in memory proportional to the alternatives."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from ahpkit._typing import Floats, Ints

if TYPE_CHECKING:
    from ahpkit.decision.scoring import ScoringMethod

MAX_TRACKED_RANKS = 20
_MAX_ALTERNATIVES_FOR_PERCENTILES = 1000
_NORMAL_QUANTILES = (-1.959964, 1.959964)  # 2.5 % and 97.5 %
_RELATIVE_TIE_TOLERANCE = 1e-12


def compute_percentile_intervals(estimate: Floats, draws: Floats) -> Floats:
    """Return the central 95 % of `draws` (count, n) as (n, 2), extended where necessary to contain `estimate`."""
    lower, upper = np.quantile(draws, [0.025, 0.975], axis=0)
    return np.column_stack([np.minimum(lower, estimate), np.maximum(upper, estimate)])


def _find_top_indices(scores: Floats, count: int) -> Ints:
    """Return the indices (..., count) of the highest scores, in descending order of score."""
    indices = np.argpartition(scores, -count, axis=-1)[..., -count:]
    order = np.argsort(-np.take_along_axis(scores, indices, axis=-1), axis=-1)
    return np.take_along_axis(indices, order, axis=-1)


def count_higher_and_lower(values: Floats) -> tuple[Ints, Ints]:
    """Count the values along the last axis that are above and below each. Those within rounding error tie."""
    order, count = np.argsort(values, axis=-1), values.shape[-1]
    tolerance = _RELATIVE_TIE_TOLERANCE * np.abs(values).max(axis=-1, keepdims=True)
    is_step = np.diff(np.take_along_axis(values, order, axis=-1)) > tolerance
    higher, lower = np.zeros((2, *values.shape), np.intp)
    for counts, direction in (lower, 1), (higher, -1):
        run_starts = np.maximum.accumulate(is_step[..., ::direction] * np.arange(1, count), axis=-1)
        np.put_along_axis(counts, order[..., ::direction][..., 1:], run_starts, axis=-1)
    return higher, lower


def compute_ranks(scores: Floats) -> Ints:
    """Rank the last axis from 1 for the highest score. Equal scores share the better rank.

    >>> compute_ranks(np.array([0.1 + 0.2, 0.5, 0.3, 0.1])).tolist()
    [2, 1, 2, 4]
    """
    return count_higher_and_lower(scores)[0] + 1


def summarize_score_draws(
    method: ScoringMethod, estimate: Floats, batches: Iterable[Floats]
) -> tuple[Floats, Floats]:
    """Return 95 % intervals (m, 2), and the probabilities (m, ranks) of the first 20 ranks.

    Each of `batches` has shape (draws, m). Alternatives that tie in every draw share their ranks. Above 1,000
    alternatives the draws are not stored, and the intervals are normal: on the log scale if scores are shares.
    """
    m, rank_count = len(estimate), min(len(estimate), MAX_TRACKED_RANKS)
    rank_frequencies, stored_batches, draw_count = np.zeros((m, rank_count)), [], 0
    sums_of_squares, score_sums = np.zeros(m), np.zeros(m)
    positive_estimate = np.where(estimate > 0, estimate, 1)
    rng = np.random.default_rng(0)
    for batch in batches:
        oriented = method.orient_scores(batch)
        if (
            not method.scores_are_shares
        ):  # VIKOR and PROMETHEE tie in some draws only: break those ties evenly.
            oriented = oriented + _RELATIVE_TIE_TOLERANCE * np.abs(batch).max() * rng.random(batch.shape)
        top_indices = _find_top_indices(oriented, rank_count)
        np.add.at(rank_frequencies, (top_indices, np.arange(rank_count)), 1)
        score_sums += batch.sum(axis=0)
        draw_count += len(batch)
        if m <= _MAX_ALTERNATIVES_FOR_PERCENTILES:
            stored_batches.append(batch)
            continue
        if method.scores_are_shares:
            deviations = np.log(np.where(batch > 0, batch / positive_estimate, 1))
        else:
            deviations = batch - estimate
        sums_of_squares += np.einsum("dm,dm->m", deviations, deviations)
    offsets = np.sqrt(sums_of_squares / draw_count)[:, None] * _NORMAL_QUANTILES
    if stored_batches:
        intervals = compute_percentile_intervals(estimate, np.concatenate(stored_batches))
    elif method.scores_are_shares:
        intervals = np.minimum(estimate[:, None] * np.exp(offsets), 1)
    else:
        intervals = estimate[:, None] + offsets
    tie_group = np.unique(compute_ranks(score_sums), return_inverse=True)[1]
    group_draw_counts = np.bincount(tie_group) * draw_count
    probabilities = [np.bincount(tie_group, counts) / group_draw_counts for counts in rank_frequencies.T]
    return intervals, np.column_stack(probabilities)[tie_group]
