"""Validation of a caller's triangular fuzzy matrices."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ahpkit._typing import Floats
from ahpkit.errors import AhpError
from ahpkit.matrix.fuzzy_judgments import FuzzyCells
from ahpkit.matrix.scales import MAX_RATIO, RECIPROCITY_TOLERANCE
from ahpkit.matrix.validation import convert_mapping, format_cell_location, is_within, resolve_items
from ahpkit.messages import Message

_UNSUPPORTED_KINDS = frozendict({2: "Interval", 4: "Trapezoidal fuzzy"})
_BATCH_CELLS = 1 << 15  # Fits in the CPU cache.


class ValidatedFuzzyMatrices(NamedTuple):
    """Matrices (..., n, n, 3) that share no memory with the input, with NaN for missing pairs.

    `reciprocity_error` bounds the relative error of the product of two transposed cells.
    """

    matrices: Floats
    items: tuple[str, ...]
    is_complete: bool
    notes: tuple[Message, ...] = ()
    reciprocity_error: float = np.inf


def describe_unsupported_number(length: int) -> str | None:
    """Return the sentences that refuse a judgment of `length` numbers, if it is of a known kind."""
    if length not in _UNSUPPORTED_KINDS:
        return None
    return (
        f"{_UNSUPPORTED_KINDS[length]} judgments are not supported. Give each as a triangular fuzzy number "
        "(lower, middle, upper), or as one ratio."
    )


def validate_fuzzy_matrices(data: Any, items: Sequence[str] | None = None) -> ValidatedFuzzyMatrices:
    """Validate one matrix, a stack or {(a, b): (l, m, u)}. Cells are kept as given; a missing mirror is filled."""
    if isinstance(data, Mapping):
        if items is not None:
            raise AhpError("The input names its items already. Omit `items`, or pass an unlabelled array.")
        length = max(map(np.size, data.values()), default=3)
        rows, items = convert_mapping(data)
        data = [[cell if np.ndim(cell) else [cell] * length for cell in row] for row in rows]
    matrices = _convert_to_array(data)
    shape = matrices.shape
    is_square = len(shape) > 2 and shape[-3] == shape[-2]
    if not is_square or shape[-1] != 3:
        refusal = describe_unsupported_number(shape[-1]) if is_square else None
        raise AhpError(refusal or f"A fuzzy comparison matrix has shape (..., n, n, 3); got {shape}.")
    names = resolve_items(items, shape[-2])
    if not matrices.size:
        raise AhpError(f"The stack of shape {shape} contains no matrix. Give at least one.")
    matrices, error = _copy_stack(matrices)
    if error > RECIPROCITY_TOLERANCE:
        return _validate_cells(matrices, names)
    return ValidatedFuzzyMatrices(matrices, names, True, (), error)


def _convert_to_array(data: Any) -> Floats:
    try:
        if isinstance(data, np.ma.MaskedArray):
            return np.ma.filled(data.astype(np.float64), np.nan)
        return np.asarray(data, np.float64)
    except TypeError, ValueError:
        raise AhpError(
            "A fuzzy comparison matrix has three numbers (lower, middle, upper) in each cell, or three NaN. "
            "Give an array of shape (..., n, n, 3) or {(a, b): (l, m, u)}. To read a file, use ahpkit.analyze."
        ) from None


def _copy_stack(matrices: Floats) -> tuple[Floats, float]:
    """Copy a stack with its matrices along the innermost memory axis, and return its reciprocity error too.

    NumPy is several times as fast along that one long axis as along the short axes of each matrix.
    """
    stack = matrices.reshape(-1, *matrices.shape[-3:])
    copy = np.empty((*stack.shape[1:], len(stack)))
    batch_size, error = max(1, _BATCH_CELLS // stack[0].size), 0.0
    for start in range(0, len(stack), batch_size):
        batch = np.ascontiguousarray(np.moveaxis(stack[start : start + batch_size], 0, -1))
        error = max(error, _measure_reciprocity_error(batch))
        copy[..., start : start + batch_size] = batch
    return np.moveaxis(copy, -1, 0).reshape(matrices.shape), error


def _measure_reciprocity_error(cells: Floats) -> float:
    """Return the error of `cells` (n, n, 3, ...); infinity unless they are complete, in range and ordered."""
    if not is_within(cells, 1 / MAX_RATIO, MAX_RATIO) or np.count_nonzero(cells[:, :, 1:] < cells[:, :, :2]):
        return np.inf
    products = cells * cells.swapaxes(0, 1)[:, :, ::-1]
    return max(products.item(products.argmax()) - 1, 1 - products.item(products.argmin()))


def _validate_cells(matrices: Floats, items: tuple[str, ...]) -> ValidatedFuzzyMatrices:
    cells = FuzzyCells.from_matrices(matrices)

    def locate(index: int) -> str:
        stack_index = np.unravel_index(cells.respondent_index[index], matrices.shape[:-3])
        return format_cell_location(
            [*map(int, stack_index), cells.row_index[index], cells.column_index[index]], items
        )

    notes = cells.validate(len(items), locate, max_excess=1)
    matrices = np.where(np.isnan(matrices), 1 / matrices.swapaxes(-3, -2)[..., ::-1], matrices)
    diagonal = np.einsum("...iik->...ik", matrices)
    diagonal[np.isnan(diagonal)] = 1
    is_complete = not np.isnan(matrices).any()
    return ValidatedFuzzyMatrices(
        matrices, items, is_complete, tuple(note.prefix_location() for note in notes)
    )
