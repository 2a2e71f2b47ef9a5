"""The registry of priority methods: unvalidated functions of reciprocal matrices (..., n, n)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ahpkit._typing import Floats
from ahpkit.citations import Citation
from ahpkit.errors import AhpError
from ahpkit.formatting import format_list
from ahpkit.matrix.eigen import compute_principal_eigenpairs
from ahpkit.matrix.least_squares import build_laplacian, fit_log_least_squares
from ahpkit.matrix.pair_indexing import get_pair_endpoints, get_upper_triangle

_MIN_LOG_WEIGHT = -600.0
_FINITE_DIFFERENCE_STEP = 1e-5


@dataclass(frozen=True, kw_only=True)
class PriorityMethod:
    """A method that derives weights from a comparison matrix. Register it in `PRIORITY_METHODS`.

    Attributes
    ----------
    compute_weights : maps matrices (..., n, n) to positive weights (..., n) that sum to 1
    description : a noun phrase without an article
    supports_missing : whether `compute_weights` accepts NaN in a connected matrix
    is_least_squares : whether it is log least squares, and takes judgment counts as a second argument
    analytic_jacobian : replaces the finite differences of `compute_jacobian`
    """

    compute_weights: Callable[..., Floats]
    description: str
    citation: Citation | None = None
    supports_missing: bool = False
    is_least_squares: bool = False
    analytic_jacobian: Callable[[Floats, Floats, Floats], Floats] | None = None

    @property
    def is_eigenvector(self) -> bool:
        """Whether the weights are a by-product of computing lambda_max."""
        return self.compute_weights is _compute_saaty_weights

    @property
    def methods_text(self) -> str:
        """The clause that completes "Weights were" in a methods paragraph."""
        text = f"computed by the {self.description} method"
        return f"{text} ({self.citation.label})" if self.citation else text

    def apply(self, matrices: Floats, counts: Floats | None = None) -> Floats:
        """Call `compute_weights`, with `counts` if it takes them."""
        if self.is_least_squares:
            return self.compute_weights(matrices, counts)
        return self.compute_weights(matrices)

    def compute_jacobian(self, matrix: Floats, counts: Floats, weights: Floats) -> Floats:
        """Differentiate the log `weights` by each pair's log ratio: (pairs, n), up to a constant per row."""
        if self.analytic_jacobian is not None:
            return self.analytic_jacobian(matrix, counts, weights)
        rows, columns = get_pair_endpoints(len(matrix))
        factors = np.exp([_FINITE_DIFFERENCE_STEP, -_FINITE_DIFFERENCE_STEP])
        jacobian = np.zeros((len(rows), len(matrix)))
        for pair in np.flatnonzero(~np.isnan(get_upper_triangle(matrix))):
            perturbed = np.stack([matrix, matrix])
            perturbed[:, rows[pair], columns[pair]] *= factors
            perturbed[:, columns[pair], rows[pair]] /= factors
            forward, backward = np.log(self.apply(perturbed, counts))
            jacobian[pair] = (forward - backward) / (2 * _FINITE_DIFFERENCE_STEP)
        return jacobian


def compute_weights(matrices: Floats, method: str, counts: Floats | None = None) -> Floats:
    """Return the weights (..., n) of connected matrices. `counts` is the number of judgments in each cell."""
    priority_method = PRIORITY_METHODS[method]
    if not priority_method.supports_missing and np.isnan(matrices).any():
        alternatives = [name for name, entry in PRIORITY_METHODS.items() if entry.supports_missing]
        raise AhpError(
            f"The {method} method needs every pair answered. "
            f"Use the {format_list(alternatives, conjunction='or')} method, or complete the matrix first."
        )
    return priority_method.apply(matrices, counts)


def normalize_weights(weights: Floats) -> Floats:
    """Scale the last axis to sum to 1."""
    return weights / weights.sum(axis=-1, keepdims=True)


def compute_softmax(log_weights: Floats) -> Floats:
    """Convert log weights (..., n) to weights that sum to 1, none of which underflows to 0."""
    shifted = log_weights - log_weights.max(axis=-1, keepdims=True)
    return normalize_weights(np.exp(np.maximum(shifted, _MIN_LOG_WEIGHT)))


def compute_eigenvector_weights(matrices: Floats, *, complete: bool = False) -> tuple[Floats, Floats]:
    """Return Saaty's weights (..., n) and lambda_max (...), by Harker's rule for missing pairs.

    `complete` asserts that there is no NaN, which skips the search for one.
    """
    return compute_principal_eigenpairs(matrices) if complete else _apply_harker_rule(matrices, matrices)


def _apply_harker_rule(cells: Floats, matrices: Floats) -> tuple[Floats, Floats]:
    """Return the eigenpairs of `cells`. A pair missing from `matrices` is 0, and adds 1 to the diagonal."""
    is_missing = np.isnan(matrices)
    if not is_missing.any():
        return compute_principal_eigenpairs(cells)
    # On a path graph the weights can span hundreds of orders of magnitude. Balancing by an initial
    # estimate is a similarity transform, and prevents overflow in the matrix powers.
    estimate = fit_log_least_squares(matrices)
    log_factors = np.where(is_missing, 0.0, estimate[..., None, :] - estimate[..., None])
    balanced = np.where(is_missing, 0.0, cells * np.exp(log_factors))
    np.einsum("...ii->...i", balanced)[...] += is_missing.sum(axis=-1)
    vectors, values = compute_principal_eigenpairs(balanced)
    return compute_softmax(np.log(vectors) + estimate), values


def _solve_jacobian(coefficients: Floats, system: Floats) -> Floats:
    """Solve ``(system @ d log w)[i] = sum(coefficients[i, j] * d log a[i, j] for j)`` for each pair."""
    i, j = get_pair_endpoints(len(system))
    inverse = np.linalg.inv(system).T
    return coefficients[i, j, None] * inverse[i] - coefficients[j, i, None] * inverse[j]


def _solve_laplacian_jacobian(coefficients: Floats, edge_weights: Floats) -> Floats:
    return _solve_jacobian(coefficients, build_laplacian(edge_weights) + edge_weights.mean())


def _get_off_diagonal(matrix: Floats) -> Floats:
    return np.nan_to_num(matrix) * (1 - np.eye(len(matrix)))


def _compute_saaty_weights(matrices: Floats) -> Floats:
    return compute_eigenvector_weights(matrices)[0]


def _compute_saaty_jacobian(matrix: Floats, _counts: Floats, weights: Floats) -> Floats:
    error_ratios = _get_off_diagonal(matrix) * (weights / weights[:, None])
    return _solve_laplacian_jacobian(error_ratios, error_ratios)


def _compute_ppm_weights(matrices: Floats) -> Floats:
    """Return the principal eigenvector of B + diag(B 1), where b = a / (1 + a)."""
    proportions = matrices / (1 + matrices)
    np.einsum("...ii->...i", proportions)[...] += np.nansum(proportions, axis=-1)
    return _apply_harker_rule(proportions, matrices)[0]


def _compute_ppm_jacobian(matrix: Floats, _counts: Floats, weights: Floats) -> Floats:
    cells, weight_ratios = _get_off_diagonal(matrix), weights / weights[:, None]
    coefficients = cells / (1 + cells) ** 2 * (1 + weight_ratios)
    return _solve_laplacian_jacobian(coefficients, cells / (1 + cells) * weight_ratios)


def _compute_harmonic_jacobian(matrix: Floats, _counts: Floats, _weights: Floats) -> Floats:
    return _solve_jacobian((matrix / matrix.sum(axis=0)).T, np.eye(len(matrix)))


def _compute_column_jacobian(matrix: Floats, _counts: Floats, weights: Floats) -> Floats:
    n = len(matrix)
    i, j = get_pair_endpoints(n)
    normalized, identity = matrix / matrix.sum(axis=0), np.eye(n)
    upper_term = normalized[i, j, None] * (identity[i] - normalized.T[j])
    lower_term = normalized[j, i, None] * (identity[j] - normalized.T[i])
    return (upper_term - lower_term) / (n * weights)


PRIORITY_METHODS: dict[str, PriorityMethod] = {
    # No citation: every methods paragraph cites Saaty (1980) in its first sentence.
    "eigenvector": PriorityMethod(
        compute_weights=_compute_saaty_weights,
        analytic_jacobian=_compute_saaty_jacobian,
        supports_missing=True,
        description="principal eigenvector",
    ),
    "geometric": PriorityMethod(
        compute_weights=lambda matrices, counts: compute_softmax(fit_log_least_squares(matrices, counts)),
        analytic_jacobian=lambda _matrix, counts, _weights: _solve_laplacian_jacobian(counts, counts),
        supports_missing=True,
        is_least_squares=True,
        description="row geometric mean",
        citation=Citation(
            "Crawford and Williams, 1985",
            "Crawford, G., & Williams, C. (1985). A note on the analysis of subjective judgment matrices. "
            "Journal of Mathematical Psychology, 29(4), 387–405.",
        ),
    ),
    "harmonic": PriorityMethod(
        compute_weights=lambda matrices: normalize_weights(1 / matrices.sum(axis=-2)),
        analytic_jacobian=_compute_harmonic_jacobian,
        description="row harmonic mean",
    ),
    "ppm": PriorityMethod(
        compute_weights=_compute_ppm_weights,
        analytic_jacobian=_compute_ppm_jacobian,
        supports_missing=True,
        description="pairwise proportion matrix",
        citation=Citation(
            "Lipovetsky and Conklin, 2002",
            "Lipovetsky, S., & Conklin, W. M. (2002). Robust estimation of priorities in the AHP. "
            "European Journal of Operational Research, 137(1), 110–122.",
        ),
    ),
    "column": PriorityMethod(
        compute_weights=lambda matrices: (matrices / matrices.sum(axis=-2, keepdims=True)).mean(axis=-1),
        analytic_jacobian=_compute_column_jacobian,
        description="mean of normalised columns",
    ),
}
