"""Priorities and consistency of one matrix or a stack."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ahpkit._typing import Bools, Floats
from ahpkit.errors import AhpError, require_choice
from ahpkit.matrix import consistency
from ahpkit.matrix.graph import is_connected, require_connected
from ahpkit.matrix.priority_methods import PRIORITY_METHODS, compute_eigenvector_weights, compute_weights
from ahpkit.matrix.random_index import RandomIndex, describe_random_index
from ahpkit.matrix.scales import Rescaling, append_rescaling, rescale_ratios
from ahpkit.matrix.validation import MatrixLike, validate_matrices
from ahpkit.messages import Message
from ahpkit.result import Result

MISSING_PAIRS_NOTE = Message("missing_pairs", "Some pairs are unanswered, so CR is optimistic.")


@dataclass(frozen=True, eq=False, repr=False)
class Priorities(Result):
    """Weights and consistency. For a stack, each statistic has the stack's leading shape.

    Attributes
    ----------
    weights : ndarray (..., n)
        They sum to 1. NaN for a matrix of a stack whose comparison graph is disconnected.
    cr, lambda_max : ndarray (...)
        From the principal eigenvalue, whatever the method; by Harker's rule where pairs are missing.
    matrix : ndarray (..., n, n)
        The judgments as used: exactly reciprocal, after any rescaling, and NaN where missing.
    """

    items: tuple[str, ...]
    weights: Floats
    cr: Floats
    lambda_max: Floats
    matrix: Floats
    method: str
    random_index: RandomIndex
    rescale: Rescaling = "linear"
    notes: tuple[Message, ...] = ()

    @property
    def ci(self) -> Floats:
        """Saaty's consistency index."""
        return consistency.compute_consistency_index(self.lambda_max, len(self.items))

    @property
    def optimistic(self) -> Bools:
        """Whether pairs are missing, which biases CR downwards."""
        return np.asarray(np.isnan(self.matrix).any(axis=(-2, -1)))[()]

    @cached_property
    def gci(self) -> Floats:
        """The geometric consistency index."""
        return self._compute_if_connected(consistency.compute_geometric_consistency_index)

    @cached_property
    def koczkodaj(self) -> Floats:
        """Koczkodaj's index: the largest relative error of a triad."""
        return self._compute_if_connected(consistency.compute_koczkodaj_index)

    @cached_property
    def circular_triads(self) -> tuple[tuple[str, str, str], ...]:
        """Each (a, b, c) of one matrix in which a is preferred to b, b to c, and c to a."""
        if self.matrix.ndim > 2:
            raise AhpError("Circular triads are listed for one matrix. Use priorities(stack[k]).")
        names = np.array(self.items, object)[consistency.find_circular_triads(self.matrix)]
        return tuple(zip(*names.T.tolist(), strict=True))

    def _compute_if_connected(self, compute_index: Callable[[Floats], Floats]) -> Floats:
        connected = ~np.isnan(self.lambda_max)
        values = np.full(np.shape(connected), np.nan)
        values[connected] = compute_index(self.matrix[connected])
        return values[()]

    @property
    def caption(self) -> str:
        method = append_rescaling(PRIORITY_METHODS[self.method].description, self.rescale)
        random_index = describe_random_index(len(self.items), self.random_index)
        summary = f"CR {self.cr:.3f}" if self.matrix.ndim == 2 else f"{self.cr.size:,} matrices"
        return " ".join([f"Priorities by {method}; {summary}; {random_index}.", *self.notes])


def priorities(
    matrix: MatrixLike,
    method: str = "eigenvector",
    *,
    items: Sequence[str] | None = None,
    random_index: RandomIndex = "saaty",
    rescale: Rescaling = "linear",
) -> Priorities:
    """Compute the weights of one comparison matrix, or of each matrix in a stack.

    Parameters
    ----------
    matrix : array (..., n, n), DataFrame or {(a, b): ratio}
        A cell is the importance of its row relative to its column. NaN is missing; one triangle is
        enough. Of two transposed cells that are reciprocal to within 5 %, the larger is used.
    method : {"eigenvector", "geometric", "harmonic", "ppm", "column"}
        They agree on a consistent matrix, and differ in how they average inconsistent judgments.
    items : names for the rows of an unlabelled array
    random_index : the table by which CI is divided
    rescale : a transformation of the 1 to 9 scale, as in AHP-OS

    Examples
    --------
    >>> result = priorities({("Cost", "Time"): 3, ("Cost", "Risk"): 6, ("Time", "Risk"): 2})
    >>> result.weights.round(3).tolist(), float(result.cr)
    ([0.667, 0.222, 0.111], 0.0)
    """
    require_choice("method", method, PRIORITY_METHODS)
    matrices, names, is_complete = validate_matrices(matrix, items)
    n = len(names)
    matrices = rescale_ratios(matrices, rescale, n)
    weights, lambda_max = compute_weights_and_lambda(matrices, method, complete=is_complete)
    notes = []
    if not is_complete:
        notes = [MISSING_PAIRS_NOTE, *describe_disconnected_matrices(matrices, np.isnan(lambda_max), names)]
        lambda_max = lambda_max[()]
    cr = consistency.compute_consistency_ratio(lambda_max, n, random_index)
    return Priorities(names, weights, cr, lambda_max, matrices, method, random_index, rescale, tuple(notes))


def describe_disconnected_matrices(
    matrices: Floats, is_disconnected: Bools, items: Sequence[str]
) -> list[Message]:
    """Return a note if some matrices of a stack are disconnected. Raise AhpError if all are."""
    if is_disconnected.all():
        require_connected(~np.isnan(matrices.reshape(-1, len(items), len(items))[0]), items)
    if not (count := np.count_nonzero(is_disconnected)):
        return []
    first_index = np.argwhere(is_disconnected)[0].tolist()
    text = (
        t"The answers of {count:,} of the matrices do not link all items, so their weights "
        t"are NaN; the first is matrix {first_index}."
    )
    return [Message("disconnected_matrices", text)]


def compute_weights_and_lambda(
    matrices: Floats, method: str, counts: Floats | None = None, *, complete: bool = False
) -> tuple[Floats, Floats]:
    """Return the weights (..., n) and lambda_max (...) of reciprocal matrices; NaN where disconnected."""
    if not complete and not (connected := is_connected(~np.isnan(matrices))).all():
        weights, lambda_max = np.full(matrices.shape[:-1], np.nan), np.full(matrices.shape[:-2], np.nan)
        if connected.any():
            weights[connected], lambda_max[connected] = compute_weights_and_lambda(
                matrices[connected], method, None if counts is None else counts[connected]
            )
        return weights, lambda_max
    weights, lambda_max = compute_eigenvector_weights(matrices, complete=complete)
    if not PRIORITY_METHODS[method].is_eigenvector:
        weights = compute_weights(matrices, method, counts)
    return weights, lambda_max
