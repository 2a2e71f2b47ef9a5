"""Priorities and consistency by the best-worst method, for one respondent or a stack."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ahpkit._typing import Bools, Floats, Ints
from ahpkit.errors import AhpError, require_choice
from ahpkit.matrix.best_worst_judgments import BestWorstVectors
from ahpkit.matrix.best_worst_models import (
    BEST_WORST_MODELS,
    DEFAULT_BEST_WORST_MODEL,
    compute_input_cr,
    get_input_cr_threshold,
)
from ahpkit.matrix.best_worst_validation import validate_best_worst_vectors
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.scales import format_ratio
from ahpkit.matrix.validation import resolve_items
from ahpkit.messages import Message, join_messages
from ahpkit.result import Result

_VECTOR_NAMES = ("best_to_others", "others_to_worst")


@dataclass(frozen=True, eq=False, repr=False)
class BestWorstPriorities(Result):
    """Weights and consistency by the best-worst method. For a stack, each statistic has the stack's leading shape.

    Attributes
    ----------
    weights : ndarray (..., n)
        They sum to 1. NaN for a respondent of a stack who left an item out of both vectors.
    xi : ndarray (...), the optimum of `model`. The linear model's is on the scale of the weights.
    weight_ranges : ndarray (..., n, 2) or None
        For the non-linear model, each weight's minimum and maximum over all optima.
    cr, threshold : ndarray (...)
        The input-based CR and its limit (Liang, Brunelli and Rezaei, 2020). No limit is published, and
        `threshold` is NaN, unless both the item count and best over worst are from 3 to 9.
    revisit_index : ndarray (...), the item whose two ratings determine `cr`; -1 if all are consistent
    best_to_others, others_to_worst : ndarray (..., n), the ratings, with NaN where missing
    """

    items: tuple[str, ...]
    weights: Floats
    xi: Floats
    weight_ranges: Floats | None
    cr: Floats
    threshold: Floats
    revisit_index: Ints
    best_to_others: Floats
    others_to_worst: Floats
    best_index: Ints
    worst_index: Ints
    model: str
    notes: tuple[Message, ...] = ()

    @property
    def vectors(self) -> BestWorstVectors:
        """The ratings, with the best and the worst item."""
        return BestWorstVectors(self.best_to_others, self.others_to_worst, self.best_index, self.worst_index)

    @property
    def is_inconsistent(self) -> Bools:
        """Whether `cr` exceeds a published `threshold`."""
        return self.cr > self.threshold

    @property
    def revisit_advice(self) -> str:
        """For one respondent, a sentence on the ratings that determine `cr`; "" if they are consistent."""
        if self.weights.ndim > 1 or (index := int(self.revisit_index)) < 0:
            return ""
        b, o, best_index, worst_index = (array.tolist() for array in self.vectors.fill_missing())
        item, best, worst = (self.items[k] for k in (index, best_index, worst_index))
        direct = format_ratio(b[worst_index])
        if index == best_index:
            return f"{best} over {worst} is rated both {direct} and {format_ratio(o[index])}."
        return (
            f"{best} over {item} ({format_ratio(b[index])}) times {item} over {worst} ({format_ratio(o[index])}) "
            f"is {format_ratio(b[index] * o[index])}, but {best} over {worst} is rated {direct}."
        )

    @property
    def consistency_description(self) -> str:
        """A sentence on `cr` and `threshold`."""
        if self.weights.ndim > 1:
            return f"{self.is_inconsistent.sum():,} of {self.cr.size:,} have an input-based CR above its threshold."
        if np.isnan(self.threshold):
            limit = "; thresholds are published only for 3 to 9 items and best over worst from 3 to 9"
        else:
            limit = f", {'above' if self.is_inconsistent else 'within'} the threshold of {self.threshold:.4f}"
        return f"Input-based CR {self.cr:.3f}{limit}."

    def to_panel(self) -> Panel:
        """Return the judgments, with one respondent for each pair of vectors."""
        return self.vectors.to_panel()

    @property
    def caption(self) -> str:
        summary = f"Priorities by {BEST_WORST_MODELS[self.model].description}"
        if self.weights.ndim > 1:
            return join_messages([f"{summary}.", self.consistency_description, *self.notes])
        advice = [self.revisit_advice] if self.is_inconsistent else []
        return join_messages(
            [f"{summary}; xi {self.xi:.4f}.", self.consistency_description, *advice, *self.notes]
        )


def solve_best_worst(vectors: BestWorstVectors, items: tuple[str, ...], model: str) -> BestWorstPriorities:
    """Solve `model` for validated `vectors`, which may have gaps."""
    filled = vectors.fill_missing()
    b, o = filled.best_to_others, filled.others_to_worst
    weights, xi, ranges = BEST_WORST_MODELS[model].solve(b, o, filled.is_best, filled.is_worst)
    ratio = b.sum(axis=-1, where=filled.is_worst)
    cr, revisit_index = compute_input_cr(b * o, ratio)
    threshold = get_input_cr_threshold(ratio, len(items))
    return BestWorstPriorities(
        items, weights, xi[()], ranges, cr[()], threshold[()], revisit_index[()], *vectors, model
    )


def compute_best_worst_priorities(
    best_to_others: ArrayLike,
    others_to_worst: ArrayLike,
    model: str = DEFAULT_BEST_WORST_MODEL,
    *,
    best_index: ArrayLike | None = None,
    worst_index: ArrayLike | None = None,
    items: Sequence[str] | None = None,
) -> BestWorstPriorities:
    """Compute the exact optimum of a best-worst model, for one respondent or each of a stack.

    Parameters
    ----------
    best_to_others, others_to_worst : array (..., n), or {item: rating}
        The importance of the best item relative to each item, and of each item relative to the worst.
        NaN is missing; it is completed from the item's other rating and best over worst.
    model : {"linear", "nonlinear"}
        Rezaei's linear model (2016) has one optimum. The non-linear one (2015) usually has many, which
        `weight_ranges` spans.
    best_index, worst_index : int or array (...)
        By default the items rated 1; of several, the pair on whose ratio both vectors agree, else the extremes.
    items : names for unlabelled vectors

    Examples
    --------
    >>> result = compute_best_worst_priorities([2, 1, 4, 3, 8], [4, 8, 2, 3, 1])
    >>> result.weights.round(3).tolist(), round(float(result.cr), 3), float(result.threshold)
    ([0.23, 0.448, 0.115, 0.153, 0.055], 0.018, 0.2958)
    """
    require_choice("best-worst model", model, BEST_WORST_MODELS)
    b, o, labels = _convert_vectors(best_to_others, others_to_worst)
    if items is not None and labels is not None:
        raise AhpError("The input names its items already. Omit `items`, or pass unlabelled vectors.")
    names = resolve_items(labels or items, b.shape[-1])

    def locate(respondent: int, vector: int, item: int | None) -> str:
        stack_index = [int(index) for index in np.unravel_index(respondent, b.shape[:-1])]
        location = f"{_VECTOR_NAMES[vector]}{stack_index or ''}"
        return location if item is None else f"{location}, item {names[item]!r}"

    indices = (_convert_index(index, b.shape) for index in (best_index, worst_index))
    vectors, notes = validate_best_worst_vectors(BestWorstVectors(b, o, *indices), names, locate)
    result = solve_best_worst(vectors, names, model)
    notes = [note.prefix_location() for note in notes]
    if (is_unsolved := np.isnan(result.weights[..., 0])).any():
        text = "an item has no rating in either vector, or no rating links the best item to the worst"
        if is_unsolved.all():
            raise AhpError(f"There are no weights: {text}. Add the missing ratings.")
        notes.append(Message("best_worst_unsolved", f"The weights of {is_unsolved.sum():,} are NaN: {text}."))
    return replace(result, notes=tuple(notes)) if notes else result


def _convert_vectors(*vectors: Any) -> tuple[Floats, Floats, list[str] | None]:
    """Return copies of the two vectors as arrays and, for mappings or Series, their items."""
    labels = None
    if any(is_labelled := [hasattr(vector, "keys") and np.ndim(vector) < 2 for vector in vectors]):
        if not all(is_labelled):
            raise AhpError("Only one of the two vectors names its items. Label both, or neither.")
        mappings = [dict(vector) for vector in vectors]
        labels = list(mappings[0] | mappings[1])
        vectors = tuple([mapping.get(label) for label in labels] for mapping in mappings)
    elif all(hasattr(vector, "reindex") for vector in vectors):
        first, second = vectors
        labels = list(first.columns)
        if set(labels) != set(second.columns):
            raise AhpError("The two DataFrames have different columns. Give each a column for each item.")
        vectors = first, second[labels]
    try:
        b, o = (np.array(vector, np.float64) for vector in vectors)
    except TypeError, ValueError:
        raise AhpError(
            "Each best-worst rating is one number, or NaN if missing. Fuzzy best-worst ratings are not supported."
        ) from None
    if b.shape != o.shape or not b.ndim or not b.size or b.shape[-1] < 2:
        raise AhpError(
            f"The two vectors have shapes {b.shape} and {o.shape}. Give both as (..., n), for at least two items."
        )
    return b, o, labels


def _convert_index(index: ArrayLike | None, shape: tuple[int, ...]) -> Ints:
    if index is None:
        return np.full(shape[:-1], -1)
    indices = np.asarray(index)
    is_valid = indices.dtype.kind in "iu" and indices.shape in ((), shape[:-1])
    if not (is_valid and ((indices >= 0) & (indices < shape[-1])).all()):
        raise AhpError(
            f"`best_index` and `worst_index` are integers from 0 to {shape[-1] - 1}, one for each respondent; "
            f"got {index!r}."
        )
    return np.broadcast_to(indices, shape[:-1]).astype(np.intp)
