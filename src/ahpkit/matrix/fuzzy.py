"""Priorities and consistency of one triangular fuzzy matrix or a stack."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from ahpkit._typing import Floats
from ahpkit.errors import require_choice
from ahpkit.formatting import format_list
from ahpkit.matrix.consistency import compute_consistency_ratio
from ahpkit.matrix.eigen import compute_principal_eigenpairs
from ahpkit.matrix.fuzzy_fast_path import solve_regular_matrix
from ahpkit.matrix.fuzzy_judgments import FuzzyCells
from ahpkit.matrix.fuzzy_methods import (
    DEFAULT_FUZZY_METHOD,
    FUZZY_METHODS,
    compute_fuzzy_weights,
    compute_gogus_boucher_ratios,
)
from ahpkit.matrix.fuzzy_validation import validate_fuzzy_matrices
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.priorities import compute_weights_and_lambda, describe_disconnected_matrices
from ahpkit.matrix.random_index import RandomIndex, describe_random_index, get_random_index
from ahpkit.matrix.validation import MAX_ITEMS, ROUNDING_TOLERANCE, enforce_reciprocity, resolve_items
from ahpkit.messages import Message, join_messages
from ahpkit.result import Result

FUZZY_COMPLETION_NOTE = Message(
    "fuzzy_pairs_completed",
    "Missing pairs were completed from the middle values by logarithmic least squares, with the mean width of "
    "the other judgments.",
)


@dataclass(frozen=True, eq=False, repr=False)
class FuzzyPriorities(Result):
    """Fuzzy and defuzzified weights. For a stack, each statistic has the stack's leading shape.

    Attributes
    ----------
    weights : ndarray (..., n)
        They sum to 1. NaN for a matrix of a stack whose comparison graph is disconnected.
    fuzzy_weights : ndarray (..., n, 3)
        Lower bound, middle value and upper bound; for extent analysis, the synthetic extents. The bounds
        express the vagueness of the judgments, and are not confidence limits.
    buckley_weights : ndarray (..., n)
        For extent analysis, the weights by Buckley's method; otherwise `weights`.
    matrix : ndarray (..., n, n, 3), the judgments, with NaN where missing
    """

    items: tuple[str, ...]
    weights: Floats
    fuzzy_weights: Floats
    buckley_weights: Floats
    matrix: Floats
    method: str
    random_index: RandomIndex
    notes: tuple[Message, ...] = ()
    _is_exactly_reciprocal: bool = False

    @cached_property
    def cr(self) -> Floats:
        """Saaty's CR of the middle values; by Harker's rule where pairs are missing."""
        if self._is_exactly_reciprocal:
            lambda_max = compute_principal_eigenpairs(self.matrix[..., 1].copy())[1]
        else:
            lambda_max = compute_weights_and_lambda(enforce_reciprocity(self.matrix[..., 1]), "eigenvector")[
                1
            ]
        return compute_consistency_ratio(lambda_max, len(self.items), self.random_index)

    @cached_property
    def gogus_boucher_cr(self) -> Floats:
        """Gogus and Boucher's CRs (..., 2): of the middle values, and of the geometric means of the bounds."""
        is_connected = ~np.isnan(self.weights[..., 0])
        ratios = np.full((*is_connected.shape, 2), np.nan)
        ratios[is_connected] = compute_gogus_boucher_ratios(self.matrix[is_connected])
        return ratios

    @property
    def zero_weight_items(self) -> tuple[str, ...]:
        """The items with the weight 0, in any matrix of a stack. Only extent analysis gives that weight."""
        return tuple(compress(self.items, (self.weights == 0).reshape(-1, len(self.items)).any(axis=0)))

    def to_panel(self) -> Panel:
        """Return the judgments, with one respondent for each matrix."""
        return FuzzyCells.from_matrices(self.matrix).to_panel(len(self.items), self.weights[..., 0].size)

    @property
    def caption(self) -> str:
        summary = f"{self.weights[..., 0].size:,} matrices"
        if self.weights.ndim == 1:
            random_index = describe_random_index(len(self.items), self.random_index)
            summary = f"CR of the middle values {self.cr:.3f}; {random_index}"
        return join_messages(
            [f"Priorities by {FUZZY_METHODS[self.method].description}; {summary}.", *self.notes]
        )


def describe_zero_weights(items: Sequence[str], weights: Floats, buckley_weights: Floats) -> list[Message]:
    """Return a note that names each item with the weight 0, if there is one."""
    is_zero = (weights == 0).reshape(-1, len(items))
    if not is_zero.any():
        return []
    if weights.ndim == 1:
        details = [f"{weight:.1%} by Buckley's method" for weight in buckley_weights]
    else:
        details = [f"in {count:,} of {len(is_zero):,} matrices" for count in is_zero.sum(axis=0)]
    names = format_list(
        compress(map("{} ({})".format, items, details, strict=True), is_zero.any(axis=0)), MAX_ITEMS
    )
    text = (
        t"Extent analysis gives the weight 0 to {names}. It measures overlap, not importance, so a zero does "
        t"not mean that an item is irrelevant."
    )
    return [Message("extent_zero_weights", text)]


def compute_fuzzy_priorities(
    matrix: Any,
    method: str = DEFAULT_FUZZY_METHOD,
    *,
    items: Sequence[str] | None = None,
    random_index: RandomIndex = "saaty",
) -> FuzzyPriorities:
    """Compute the weights of one triangular fuzzy comparison matrix, or of each matrix in a stack.

    Parameters
    ----------
    matrix : array (..., n, n, 3) or {(a, b): (l, m, u)}
        A cell is the importance of its row relative to its column: lower bound, middle value, upper bound.
        Three NaN are a missing pair; one triangle is enough. Cells are used as given. The middle values of
        two transposed cells must be reciprocal to within 5 %; bounds that are not get a note.
    method : {"buckley", "buckley-graded-mean", "extent", "extent-wang-elhag"}
        Buckley's (1985) geometric mean, defuzzified by the centroid or the graded mean. Chang's (1996) extent
        analysis often gives weights of 0, so use it only to reproduce a paper.
    items : names for the rows of an unlabelled array
    random_index : the table by which the CI of the middle values is divided

    Examples
    --------
    >>> result = compute_fuzzy_priorities({("Cost", "Time"): (2, 3, 4)})
    >>> result.weights.round(3).tolist(), result.fuzzy_weights[0].round(3).tolist()
    ([0.742, 0.258], [0.522, 0.75, 1.045])
    """
    if method == DEFAULT_FUZZY_METHOD and (solution := solve_regular_matrix(matrix)):
        return _build_frozen_result(*solution, items, random_index)
    require_choice("fuzzy method", method, FUZZY_METHODS)
    get_random_index(1, random_index)  # Validates the name now, since CR is computed on demand.
    matrices, names, is_complete, notes, reciprocity_error = validate_fuzzy_matrices(matrix, items)
    weights, fuzzy_weights = compute_fuzzy_weights(matrices, method, complete=is_complete)
    buckley_weights = weights
    if not is_complete:
        disconnection_notes = describe_disconnected_matrices(
            matrices[..., 1], np.isnan(weights[..., 0]), names
        )
        notes = (*notes, FUZZY_COMPLETION_NOTE, *disconnection_notes)
    if not FUZZY_METHODS[method].is_geometric:
        buckley_weights = compute_fuzzy_weights(matrices, DEFAULT_FUZZY_METHOD, complete=is_complete)[0]
        notes = (*notes, *describe_zero_weights(names, weights, buckley_weights))
    return FuzzyPriorities(
        names,
        weights,
        fuzzy_weights,
        buckley_weights,
        matrices,
        method,
        random_index,
        notes,
        reciprocity_error <= ROUNDING_TOLERANCE,
    )


def _build_frozen_result(
    weights: Floats,
    fuzzy_weights: Floats,
    matrix: Floats,
    lambda_max: Any,
    items: Sequence[str] | None,
    random_index: RandomIndex,
) -> FuzzyPriorities:
    """Build the fast path's result without `__init__`, whose freezing would add a quarter to its time."""
    n, result = len(weights), object.__new__(FuzzyPriorities)
    vars(result).update(
        items=resolve_items(items, n),
        weights=weights,
        fuzzy_weights=fuzzy_weights,
        buckley_weights=weights,
        matrix=matrix,
        method=DEFAULT_FUZZY_METHOD,
        random_index=random_index,
        cr=np.float64(compute_consistency_ratio(lambda_max, n, random_index)),
    )
    return result
