"""Completion of matrices with missing pairs, and the selection of the next pair to ask."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from ahpkit._typing import Bools, Floats
from ahpkit.errors import AhpError, require_choice
from ahpkit.matrix.consistency import compute_consistency_ratio
from ahpkit.matrix.eigen import compute_principal_eigenpairs
from ahpkit.matrix.graph import is_connected, require_connected
from ahpkit.matrix.least_squares import compute_effective_resistance, fit_log_least_squares
from ahpkit.matrix.pair_indexing import get_pair_endpoints, get_upper_triangle
from ahpkit.matrix.random_index import RandomIndex, describe_random_index
from ahpkit.matrix.scales import MAX_RATIO, Scale, ScaleLike, parse_scale
from ahpkit.matrix.validation import MatrixLike, validate_matrices
from ahpkit.result import Result

type CompletionMethod = Literal["eigenvalue", "least-squares"]

_DESCRIPTIONS = frozendict({"eigenvalue": "for the smallest lambda", "least-squares": "by log least squares"})
_MAX_NEWTON_STEPS = 200
_MAX_STEP_HALVINGS = 40
_STEP_TOLERANCE = 5e-4  # A Newton step of size s leaves an error of s**2 in the logs, and s**4 in lambda.
_BATCH_CELLS = 1 << 17
_MAX_SEARCH_CELLS = 1 << 23  # The total size of the candidates that rounding one matrix may evaluate.
_MAX_NEIGHBOUR_CELLS = 1 << 20  # The size of the single-grade moves in one iteration.


@dataclass(frozen=True, eq=False, repr=False)
class Completion(Result):
    """Matrices with every pair filled in. For a stack, each statistic has the stack's leading shape.

    Attributes
    ----------
    matrix : ndarray (..., n, n)
        The original judgments, and a value for each missing pair.
    filled : ndarray (..., n, n) of bool
    weights, lambda_max, cr : ndarray
        Of the completed matrix. Filled values add no inconsistency, so this CR is biased downwards.
    converged : ndarray (...) of bool
        Whether the minimum was reached, before any rounding to `scale`.
    """

    items: tuple[str, ...]
    matrix: Floats
    filled: Bools
    weights: Floats
    lambda_max: Floats
    cr: Floats
    converged: Bools
    method: CompletionMethod
    scale: Scale | None
    random_index: RandomIndex

    @cached_property
    def next_pair(self) -> Any:
        """The missing (a, b) whose fitted ratio has the largest variance, or None. For a stack, one each.

        If all judgments have equal variance, it is the D-optimal choice. Item names break ties.
        """
        return _select_next_pairs(self.filled, self.items)

    @property
    def caption(self) -> str:
        method = _DESCRIPTIONS[self.method] + (f", on the scale {self.scale.name}" if self.scale else "")
        summary = f"CR {self.cr:.3f}" if self.matrix.ndim == 2 else f"{self.cr.size:,} matrices"
        random_index = describe_random_index(len(self.items), self.random_index)
        text = f"Pairs filled {method}: {self.filled.sum() // 2:,}; {summary}; {random_index}."
        if self.matrix.ndim == 2 and self.next_pair:
            text += f" Filled pairs make CR optimistic. Most worth asking next: {' against '.join(self.next_pair)}."
        if not self.converged.all():
            text += " The search for the smallest lambda did not converge."
        return text


def complete(
    matrix: MatrixLike,
    method: CompletionMethod = "eigenvalue",
    *,
    scale: ScaleLike | None = None,
    items: Sequence[str] | None = None,
    random_index: RandomIndex = "saaty",
) -> Completion:
    """Fill the missing pairs of one matrix, or of each matrix in a stack.

    Parameters
    ----------
    matrix : array (..., n, n), DataFrame or {(a, b): ratio}
        NaN is missing. The comparison graph must be connected.
    method : {"eigenvalue", "least-squares"}
        Minimize the principal eigenvalue, and so CR (Bozóki, Fülöp and Rónyai, 2010), or take the
        ratios of the log least-squares weights.
    scale : a name such as "saaty", or the grades themselves
        Round the filled values to these grades; "eigenvalue" then improves them by local search.
    items : names for the rows of an unlabelled array
    random_index : the table by which CI is divided

    Examples
    --------
    >>> result = complete({("Cost", "Time"): 3, ("Time", "Risk"): 2})
    >>> result.matrix[0].round(6).tolist(), result.next_pair
    ([1.0, 3.0, 6.0], ('Cost', 'Risk'))
    """
    require_choice("completion method", method, _DESCRIPTIONS)
    scale = None if scale is None else parse_scale(scale)
    matrices, names, _ = validate_matrices(matrix, items)
    is_missing, n = np.isnan(matrices), len(names)
    _require_all_connected(~is_missing, names)
    stack, converged = matrices.reshape(-1, n, n), np.ones(matrices.shape[:-2], bool)
    incomplete_indices = np.flatnonzero(is_missing.reshape(len(stack), -1).any(axis=1))
    batch_size = max(1, _BATCH_CELLS // n**2)
    for start in range(0, len(incomplete_indices), batch_size):
        batch = incomplete_indices[start : start + batch_size]
        stack[batch], converged.reshape(-1)[batch] = _fill_missing(stack[batch], method, scale, names)
    weights, lambda_max = compute_principal_eigenpairs(matrices)
    cr = compute_consistency_ratio(lambda_max[()], n, random_index)
    return Completion(
        names, matrices, is_missing, weights, lambda_max[()], cr, converged[()], method, scale, random_index
    )


def _select_next_pairs(is_missing: Bools, items: Sequence[str]) -> Any:
    if is_missing.ndim > 2:
        return tuple(_select_next_pairs(layer, items) for layer in is_missing)
    if not is_missing.any():
        return None
    variances = get_upper_triangle(np.where(is_missing, compute_effective_resistance(~is_missing), 0))
    tied_pairs = np.column_stack(get_pair_endpoints(len(items)))[variances >= variances.max() * (1 - 1e-9)]
    return min(((items[i], items[j]) for i, j in tied_pairs), key=sorted)


def _require_all_connected(adjacency: Bools, items: Sequence[str]) -> None:
    connected = is_connected(adjacency)
    if not connected.all():
        index = np.argwhere(~connected)[0].tolist()
        try:
            require_connected(adjacency[tuple(index)], items)
        except AhpError as error:
            raise AhpError(t"Matrix {index}: {error.message}" if index else error.message) from None


def _fill_missing(
    stack: Floats, method: CompletionMethod, scale: Scale | None, items: Sequence[str]
) -> tuple[Floats, Bools]:
    is_missing = np.isnan(stack)
    theta, converged = fit_log_least_squares(stack), np.ones(len(stack), bool)
    if method == "eigenvalue":
        theta, converged = _minimize_lambda(np.log(np.where(is_missing, 1.0, stack)), 1.0 - is_missing, theta)
    fitted_logs = theta[:, :, None] - theta[:, None, :]
    if scale is not None:
        filled = np.where(is_missing, _round_to_scale(fitted_logs, scale), stack)
        if method == "eigenvalue":
            for matrix, mask in zip(filled, is_missing, strict=True):
                matrix[:] = _search_grades(matrix, mask, scale)
        return filled, converged
    if (is_out_of_range := is_missing & (fitted_logs > np.log(MAX_RATIO))).any():
        _, i, j = np.argwhere(is_out_of_range)[0]
        raise AhpError(
            f"The judgments imply that {items[i]!r} is more than {MAX_RATIO:g} times as important as {items[j]!r}. "
            "Check their direction, or fill on a scale."
        )
    return np.where(is_missing, np.exp(fitted_logs), stack), converged


def _minimize_lambda(logs: Floats, observed: Floats, theta: Floats) -> tuple[Floats, Bools]:
    """Return the log priorities whose ratios are the optimal completion, by Newton's method from `theta`.

    Lambda is the minimum over theta of the largest eigenvalue of the symmetric matrix
    cosh(log a_ij - theta_i + theta_j). A missing cell is optimal at cosh 0, so the problem is convex and
    has n unknowns, however many pairs are missing. `observed` is 1 or 0, and `logs` is 0 where missing.
    """

    def compute_spectrum(theta: Floats) -> tuple[Floats, Floats, Floats]:
        residuals = logs - observed * (theta[:, :, None] - theta[:, None, :])
        return residuals, *np.linalg.eigh(np.cosh(residuals))

    residuals, values, vectors = compute_spectrum(theta)
    for _ in range(_MAX_NEWTON_STEPS):
        step = _compute_newton_step(residuals, observed, values, vectors)
        max_step = np.abs(step).max()
        if max_step < _STEP_TOLERANCE:
            return theta + step, np.ones(len(theta), bool)
        if max_step > 1:
            step /= np.maximum(np.abs(step).max(axis=1, keepdims=True), 1)
        upper_bound = values[:, -1] * (1 + 1e-14)
        for _ in range(_MAX_STEP_HALVINGS):
            residuals, values, vectors = compute_spectrum(theta + step)
            is_worse = values[:, -1] > upper_bound
            if not is_worse.any():
                break
            step[is_worse] /= 2
        theta = theta + step
    step = _compute_newton_step(residuals, observed, values, vectors)
    return theta, np.abs(step).max(axis=1) < _STEP_TOLERANCE


def _compute_newton_step(residuals: Floats, observed: Floats, values: Floats, vectors: Floats) -> Floats:
    matrix_count, n, _ = residuals.shape
    principal, ones = vectors[:, :, -1:], np.ones(n)
    principal_row = principal.swapaxes(1, 2)
    # Column k is the derivative of the symmetric matrix by theta_k, applied to its principal eigenvector.
    derivatives = np.sinh(residuals) * principal_row
    derivatives.reshape(matrix_count, -1)[:, :: n + 1] -= derivatives @ ones
    projected = vectors.swapaxes(1, 2) @ derivatives
    coupling = projected[:, :-1]
    eigengaps = values[:, -1:, None] * (1 + 1e-12) - values[:, :-1, None]
    curvature = np.cosh(residuals) * observed * (principal * principal_row)
    hessian = coupling.swapaxes(1, 2) @ (coupling / eigengaps) - curvature + 1 / n**2
    hessian.reshape(matrix_count, -1)[:, :: n + 1] += curvature @ ones
    return np.linalg.solve(hessian, projected[:, -1, :, None])[:, :, 0] * -0.5


def _round_to_scale(logs: Floats, scale: Scale) -> Floats:
    """Round log ratios (..., n, n) to a reciprocal matrix of grades."""
    upper = np.triu(scale.find_nearest_index(logs), 1)
    return scale.grades[upper + np.tril(len(scale.grades) - 1 - upper.swapaxes(-1, -2), -1)]


def _search_grades(matrix: Floats, is_missing: Bools, scale: Scale) -> Floats:
    """Lower lambda by local search. A move rounds all filled cells again, or changes one by one grade."""
    rows, columns = np.nonzero(np.triu(is_missing))
    evaluated_cells = 0
    while evaluated_cells < _MAX_SEARCH_CELLS:
        (right, left), values = compute_principal_eigenpairs(np.stack([matrix, matrix.T]))
        theta = 0.5 * np.log(right / left)
        candidates = np.where(is_missing, _round_to_scale(theta[:, None] - theta, scale), matrix)[None]
        if 2 * len(rows) * matrix.size < _MAX_NEIGHBOUR_CELLS:
            i, j, moves = np.tile(rows, 2), np.tile(columns, 2), np.arange(1, 2 * len(rows) + 1)
            grades = scale.find_nearest_index(np.log(matrix[i, j])) + np.repeat([-1, 1], len(rows))
            grades = np.clip(grades, 0, len(scale.grades) - 1)
            candidates = np.concatenate([candidates, np.repeat(matrix[None], len(moves), axis=0)])
            candidates[moves, i, j], candidates[moves, j, i] = scale.grades[grades], scale.grades[-1 - grades]
        lambdas = compute_principal_eigenpairs(candidates)[1]
        if lambdas.min() > values[0] * (1 - 1e-12):
            break
        matrix = candidates[lambdas.argmin()]
        evaluated_cells += candidates.size + 2 * matrix.size
    return matrix
