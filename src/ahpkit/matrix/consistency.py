"""Consistency indices of reciprocal matrices (..., n, n). NaN is missing."""

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.matrix.least_squares import fit_log_least_squares
from ahpkit.matrix.pair_indexing import get_upper_triangle
from ahpkit.matrix.random_index import RandomIndex, get_random_index

CR_THRESHOLD = 0.1

_LAMBDA_TOLERANCE = 1e-12  # Relative to n.
_TIE_TOLERANCE = 1e-9


def compute_consistency_index(lambda_max: Floats, n: int) -> Floats:
    """Return Saaty's CI, which is exactly 0 for a matrix that is consistent up to rounding error."""
    excess = lambda_max - n
    # A mask, unlike np.where, keeps NaN and is fast on a scalar.
    return abs(excess) * (excess > _LAMBDA_TOLERANCE * n) / max(n - 1, 1)


def compute_consistency_ratio(lambda_max: Floats, n: int, table: RandomIndex = "saaty") -> Floats:
    """Return Saaty's CR, which is 0 for fewer than three items."""
    return compute_consistency_index(lambda_max, n) / (get_random_index(n, table) or np.inf)


def compute_geometric_consistency_index(matrices: Floats) -> Floats:
    """Return the residual variance of the log least-squares fit (Crawford and Williams, 1985)."""
    fit = fit_log_least_squares(matrices)
    residuals = get_upper_triangle(np.log(matrices) - fit[..., None] + fit[..., None, :])
    residual_df = (~np.isnan(residuals)).sum(axis=-1) - (matrices.shape[-1] - 1)
    return np.where(residual_df > 0, np.nansum(residuals**2, axis=-1) / np.maximum(residual_df, 1), 0.0)


def compute_koczkodaj_index(matrices: Floats) -> Floats:
    """Return the largest relative error of a fully observed triad (Koczkodaj, 1993), from 0 to 1."""
    logs = np.log(matrices)
    max_error = np.zeros(logs.shape[:-2])
    for j in range(1, logs.shape[-1] - 1):
        errors = logs[..., :j, j, None] + logs[..., j, None, j + 1 :] - logs[..., :j, j + 1 :]
        max_error = np.fmax(max_error, np.fmax.reduce(np.abs(errors), axis=(-2, -1)))
    return -np.expm1(-max_error)


def find_circular_triads(matrix: Floats) -> Ints:
    """Return the rows (i, j, k) of one matrix in which i is preferred to j, j to k, and k to i."""
    prefers = matrix > 1 + _TIE_TOLERANCE
    # A cycle is listed once, from its lowest index.
    is_first_edge, is_last_edge = np.triu(prefers), np.triu(prefers.T)
    return np.argwhere(is_first_edge[:, :, None] & prefers & is_last_edge[:, None])
