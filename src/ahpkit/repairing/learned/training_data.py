"""Inconsistent matrices, each paired with a consistent target (the paper's "ideal"), for training and testing.

The paper gives only their mean CR. Here a matrix has random weights and log-normal errors. Its ideal is
the matrix shrunk towards its least-squares fit, and rounded to the scale, until its CR is low.
"""

from typing import NamedTuple

import numpy as np

from ahpkit._typing import Floats
from ahpkit.matrix.consistency import CR_THRESHOLD, compute_consistency_ratio
from ahpkit.matrix.least_squares import fit_log_least_squares
from ahpkit.matrix.pair_indexing import build_reciprocal_matrices, get_pair_endpoints, get_upper_triangle
from ahpkit.matrix.priority_methods import compute_eigenvector_weights
from ahpkit.matrix.scales import parse_scale

SCALE = parse_scale("saaty")
# The paper's Table 2. Other orders take the nearest.
MEAN_CR = {4: 0.152962688, 5: 0.159132193, 6: 0.166571810, 7: 0.174561902, 8: 0.180507865}

_TRAINING_SIZE, _VALIDATION_SIZE, _TEST_SIZE = 560, 140, 300
_OVERSAMPLING = 8  # Matrices drawn for each one retained.
_RESIDUAL_SD_RANGE = 0.5, 1.2
_SHRINKAGE_STEPS = np.linspace(0.05, 1, 20)
_MAX_IDEAL_CR, _MAX_SMALL_IDEAL_CR = 0.06, 0.05  # The second is for n <= 4.


class MatrixPairs(NamedTuple):
    """Matrices (count, n, n) and the ideal of each."""

    matrices: Floats
    ideals: Floats


class DatasetSplit(NamedTuple):
    """The paper's 700 matrices for training and validation, and its 300 for testing."""

    training: MatrixPairs
    validation: MatrixPairs
    test: MatrixPairs


def compute_wharton_cr(matrices: Floats) -> Floats:
    """Return CR by the paper's random index, Wharton's, which is a little stricter than the default."""
    lambda_max = compute_eigenvector_weights(matrices, complete=True)[1]
    return compute_consistency_ratio(lambda_max, matrices.shape[-1], "wharton")


def draw_split(n: int, seed: int) -> DatasetSplit:
    """Draw the three sets for order `n`. No test matrix is in the other two, even with its items reordered."""
    streams = np.random.default_rng([seed, n]).spawn(2)
    examples = draw_examples(n, _TRAINING_SIZE + _VALIDATION_SIZE, streams[0])
    training = MatrixPairs(*(array[:_TRAINING_SIZE] for array in examples))
    validation = MatrixPairs(*(array[_TRAINING_SIZE:] for array in examples))
    test = draw_examples(n, _TEST_SIZE, streams[1], exclude=examples.matrices)
    return DatasetSplit(training, validation, test)


def draw_examples(
    n: int, count: int, rng: np.random.Generator, *, exclude: Floats | None = None
) -> MatrixPairs:
    """Draw `count` matrices with CR above 0.1 and the paper's mean, and their ideals."""
    rows, columns = get_pair_endpoints(n)
    log_weights = rng.uniform(0, SCALE.logs[-1], (_OVERSAMPLING * count, n))
    residual_sd = rng.uniform(*_RESIDUAL_SD_RANGE, (len(log_weights), 1))
    noise = residual_sd * rng.standard_normal((len(log_weights), len(rows)))
    grade_indices = SCALE.find_nearest_index(log_weights[:, rows] - log_weights[:, columns] + noise)
    pool = build_reciprocal_matrices(SCALE.grades[grade_indices], n)
    if exclude is not None:
        pool = pool[~np.isin(_compute_fingerprints(pool), _compute_fingerprints(exclude))]
    cr = compute_wharton_cr(pool)
    order = np.argsort(cr, kind="stable")[np.count_nonzero(cr <= CR_THRESHOLD) :]
    # Truncate the CR distribution where its mean equals the paper's, and sample evenly spaced ranks.
    means = np.cumsum(cr[order]) / np.arange(1, len(order) + 1)
    target_mean = MEAN_CR[min(max(n, min(MEAN_CR)), max(MEAN_CR))]
    retained_count = min(int(np.searchsorted(means, target_mean)) + 1, len(order))
    ranks = ((np.arange(count) + 0.5) * retained_count / count).astype(int)
    matrices = pool[rng.permutation(order[ranks])]
    return MatrixPairs(matrices, _compute_ideals(matrices))


def _compute_fingerprints(matrices: Floats) -> Floats:
    """Return a hash of each matrix that is invariant to the order of its items."""
    return np.sqrt(np.sqrt(matrices).sum(axis=-1)).sum(axis=-1).round(9)


def _compute_ideals(matrices: Floats) -> Floats:
    n = matrices.shape[-1]
    rows, columns = get_pair_endpoints(n)
    observed, fit = np.log(get_upper_triangle(matrices)), fit_log_least_squares(matrices)
    consistent = fit[:, rows] - fit[:, columns]
    ideals, pending = matrices.copy(), np.arange(len(matrices))
    max_cr = _MAX_SMALL_IDEAL_CR if n <= 4 else _MAX_IDEAL_CR
    for shrinkage in _SHRINKAGE_STEPS:
        shrunk = observed[pending] + shrinkage * (consistent - observed)[pending]
        ideals[pending] = build_reciprocal_matrices(SCALE.grades[SCALE.find_nearest_index(shrunk)], n)
        pending = pending[compute_wharton_cr(ideals[pending]) > max_cr]
        if not len(pending):
            break
    return ideals
