"""TOPSIS and VIKOR, which score alternatives by their distance from the best value on each criterion.

Each method has two stages. The terms come from the values (..., k, m), for which higher is better, and do
not depend on the weights (..., k). A batch of weights therefore costs only a few matrix products.
"""

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.decision.ranks import compute_ranks
from ahpkit.decision.value_functions import apply_min_max, is_constant_range

_TOLERANCE = 1e-12


def sum_weighted_terms(weights: Floats, terms: Floats) -> Floats:
    """Return the sums (..., m) of `terms` (..., k, m), weighted by `weights` (..., k)."""
    if weights.ndim == terms.ndim == 2:
        # Column-major order makes a reduction over few alternatives several times faster.
        return (terms.T @ weights.T).T
    return np.vecmat(weights, terms)


def compute_topsis_terms(values: Floats) -> Floats:
    """Return the squared distances (2, ..., k, m) from the best and from the worst value of each criterion."""
    worst, best = values.min(axis=-1, keepdims=True), values.max(axis=-1, keepdims=True)
    return np.stack([best - values, values - worst]) ** 2 * ~is_constant_range(worst, best)


def combine_topsis_terms(weights: Floats, terms: Floats) -> Floats:
    """Return the relative closeness D- / (D+ + D-) of Hwang and Yoon (1981); 0.5 where all alternatives tie."""
    totals, to_worst = (sum_weighted_terms(weights**2, squares) for squares in terms)
    np.sqrt(totals, out=totals)
    totals += np.sqrt(to_worst, out=to_worst)
    if not totals.all():
        to_worst[totals == 0], totals[totals == 0] = 0.5, 1
    return np.divide(to_worst, totals, out=to_worst)


def compute_vikor_terms(values: Floats) -> Floats:
    """Return the regrets (..., k, m): 0 for the best value of a criterion, and 1 for the worst."""
    return apply_min_max(values, values.max(axis=-1, keepdims=True), values.min(axis=-1, keepdims=True))


def _compute_vikor_measures(weights: Floats, regrets: Floats) -> tuple[Floats, Floats]:
    """Return S and R (..., m): the sum and the maximum of the weighted regrets."""
    sums = sum_weighted_terms(weights, regrets)
    maxima, products = np.zeros_like(sums), np.empty_like(sums)
    for criterion_weights, row in zip(
        np.moveaxis(weights, -1, 0).copy(), np.moveaxis(regrets, -2, 0), strict=True
    ):
        np.maximum(maxima, np.multiply(criterion_weights[..., None], row, out=products), out=maxima)
    return sums, maxima


def combine_vikor_terms(weights: Floats, terms: Floats, v: float = 0.5) -> Floats:
    """Return Q of Opricovic and Tzeng (2004), with the weight `v` on S. A term whose range is 0 counts as 0."""
    sums, maxima = _compute_vikor_measures(weights, terms)
    for measure, factor in (sums, v), (maxima, 1 - v):
        lowest, highest = measure.min(axis=-1, keepdims=True), measure.max(axis=-1, keepdims=True)
        measure -= lowest
        measure /= np.where(is_constant_range(lowest, highest), np.inf, highest - lowest)
        measure *= factor
    return np.add(sums, maxima, out=sums)


def find_compromise_set(weights: Floats, values: Floats) -> Ints:
    """Return the indices of VIKOR's compromise solutions, best first, for one vector of `weights`.

    The leader stands alone if its Q is at least 1 / (m - 1) below the second's, and it also leads in S or R.
    """
    regrets = compute_vikor_terms(values)
    q = combine_vikor_terms(weights, regrets)
    order = np.argsort(q, kind="stable")
    close = order[q[order] - q.min() < 1 / max(len(q) - 1, 1) - _TOLERANCE]
    is_stable = any(
        compute_ranks(-measure)[order[0]] == 1 for measure in _compute_vikor_measures(weights, regrets)
    )
    return close if len(close) > 1 or is_stable else order[:2]
