"""The weights and consistency indices that spreadsheets compute from one matrix."""

from typing import NamedTuple

import numpy as np

from ahpkit._typing import Floats
from ahpkit.matrix.priority_methods import (
    PRIORITY_METHODS,
    compute_eigenvector_weights,
    compute_weights,
    normalize_weights,
)


class Formula(NamedTuple):
    """A way to derive weights. `method` is its key in `PRIORITY_METHODS`, or None for an approximation."""

    description: str
    method: str | None = None


def compute_candidate_weights(matrix: Floats) -> dict[Formula, Floats]:
    """Return the weights of a complete `matrix` by each formula, the default method first."""
    methods = ("eigenvector", "column", "geometric", "harmonic")
    return {
        **{
            Formula(PRIORITY_METHODS[name].description, name): compute_weights(matrix, name)
            for name in methods
        },
        Formula("normalised row sums"): normalize_weights(matrix.sum(axis=1)),
        Formula("normalised reciprocals of the column sums"): normalize_weights(1 / matrix.sum(axis=0)),
        Formula("normalised row sums of the squared matrix"): normalize_weights(
            (matrix @ matrix).sum(axis=1)
        ),
    }


def compute_consistency_indices(matrix: Floats, weights: Floats) -> Floats:
    """Return the CI from the exact λmax, then from its two usual estimates by each row of `weights` (k, n)."""
    products = weights @ matrix.T
    lambdas = np.concatenate(
        [
            np.ravel(compute_eigenvector_weights(matrix)[1]),
            (products / weights).mean(axis=1),
            products.sum(axis=1),
        ]
    )
    return (lambdas - len(matrix)) / (len(matrix) - 1)
