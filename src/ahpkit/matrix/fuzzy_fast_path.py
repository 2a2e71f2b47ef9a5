"""Buckley's weights of one small, regular fuzzy matrix, in as few NumPy calls as possible.

For one matrix the overhead of each call dominates, most of all on strided arrays. Any other input, and every
error, is left to the general code, with which the contract tests compare this.
"""

import struct
from functools import cache
from itertools import chain, starmap
from typing import Any, NamedTuple

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.matrix.eigen import compute_principal_eigenpairs

_MAX_ITEMS = 20
_MIN_RATIO = 1e-3  # Keeps the 32nd power of the matrix finite.
_MAX_LOG_ERROR = 1e-13
_EIGENVALUE_TOLERANCE = 2e-13
_CENTROID = np.ones(3)
_pack_cell = struct.Struct("3d").pack


class _Operators(NamedTuple):
    """Constants for flattened matrices (n, n, 3).

    Attributes
    ----------
    factor_indices, mirror_indices : the pairs whose product is at most 1: a number and its mirror's reciprocal
        component, and a lower bound and its mirror's middle value
    middle_indices : (n, n)
    row_means : maps a matrix to its flattened row means (n, 3)
    reversed_sums : maps those to the sum over all items of the opposite component
    """

    factor_indices: Ints
    mirror_indices: Ints
    middle_indices: Ints
    row_means: Floats
    reversed_sums: Floats
    flat_ones: Floats
    square_ones: Floats


@cache
def _get_operators(n: int) -> _Operators:
    indices, ones = np.arange(3 * n * n).reshape(n, n, 3), np.ones((n, n))
    return _Operators(
        indices[..., [0, 1, 0]].ravel(),
        indices.swapaxes(0, 1)[..., [2, 1, 1]].ravel(),
        indices[..., 1].copy(),
        np.kron(np.eye(n), np.tile(np.eye(3) / n, n)).astype(np.float64),
        np.kron(ones, np.eye(3)[::-1]).astype(np.float64),
        np.ones(indices.size),
        ones,
    )


def _copy_numbers(data: Any) -> Floats | None:
    """Return a flat, read-only copy of a float array (n, n, 3), or of n lists of n triples."""
    if type(data) is np.ndarray:
        is_matrix = data.ndim == 3 and data.shape == (n := len(data), n, 3) and 0 < n <= _MAX_ITEMS
        return np.frombuffer(data.tobytes()) if is_matrix and data.dtype == np.float64 else None
    if type(data) is not list or not 0 < (n := len(data)) <= _MAX_ITEMS:
        return None
    try:
        if {*map(list.__len__, data)} != {n} or type(data[0][0]) not in (tuple, list):
            return None
        return np.frombuffer(b"".join(starmap(_pack_cell, chain.from_iterable(data))))
    except TypeError, struct.error:
        return None


def solve_regular_matrix(data: Any) -> tuple[Floats, Floats, Floats, float] | None:
    """Return the read-only weights, fuzzy weights and matrix, and lambda_max of the middle values.

    Return None unless `data` is one complete, ordered and exactly reciprocal matrix.
    """
    # NaN fails each comparison. Reciprocity extends the lower limit and the order to the upper bounds.
    if (numbers := _copy_numbers(data)) is None or not numbers.item(numbers.argmin()) >= _MIN_RATIO:
        return None
    n = len(data)
    factors, mirrors, middle_indices, row_means, reversed_sums, flat_ones, square_ones = _get_operators(n)
    logs = np.log(numbers)
    log_products = logs[factors] + logs[mirrors]
    # If no product of reciprocals exceeds 1 and all numbers multiply to 1, then none is below 1 either.
    if log_products.item(log_products.argmax()) > _MAX_LOG_ERROR or logs.dot(flat_ones) < -_MAX_LOG_ERROR:
        return None
    means = np.exp(row_means.dot(logs))
    fuzzy_weights = (means / reversed_sums.dot(means)).reshape(n, 3)
    weights = fuzzy_weights.dot(_CENTROID)
    weights /= square_ones.dot(weights)
    weights.setflags(False)
    fuzzy_weights.setflags(False)
    # A row of a high power is the left eigenvector. The Collatz-Wielandt bounds check it, as in `matrix.eigen`.
    middles = power = numbers[middle_indices]
    for _ in range(5):
        power = power.dot(power)
    vector = power[0]
    bounds = sorted((vector.dot(middles) / vector).tolist())
    lambda_max = bounds[-1]
    if lambda_max - bounds[0] > _EIGENVALUE_TOLERANCE * lambda_max:
        lambda_max = compute_principal_eigenpairs(middles)[1]
    return weights, fuzzy_weights, numbers.reshape(n, n, 3), lambda_max
