"""Validation of a caller's input, which yields exactly reciprocal matrices."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from numbers import Integral
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
lazy import narwhals as nw
lazy import pandas as pd

from ahpkit._typing import Bools, Floats
from ahpkit.errors import AhpError
from ahpkit.matrix.scales import MAX_RATIO, RECIPROCITY_TOLERANCE, format_ratio

MAX_ITEMS = 200
MAX_JUDGMENTS = 50_000_000

# An array (..., n, n), a DataFrame, {(a, b): ratio}, or a list of DataFrames or of such mappings.
type MatrixLike = Any

ROUNDING_TOLERANCE = 1e-14
_BATCH_CELLS = 1 << 15


class ValidatedMatrices(NamedTuple):
    """Matrices (..., n, n) that share no memory with the input, with NaN for missing pairs."""

    matrices: Floats
    items: tuple[str, ...]
    is_complete: bool


@cache
def get_default_items(n: int) -> tuple[str, ...]:
    """Name unlabelled items by their position, counting from 1."""
    return tuple(f"item {i + 1}" for i in range(n))


def validate_items(items: Sequence[object]) -> tuple[str, ...]:
    """Return the names as strings. Raise AhpError for a duplicate, or for more than `MAX_ITEMS`."""
    names = tuple(map(str, items))
    _require_valid_item_count(len(names))
    if len(set(names)) < len(names):
        duplicate = Counter(names).most_common(1)[0][0]
        raise AhpError(f"The name {duplicate!r} is repeated. Give each item its own.")
    return names


def resolve_items(items: Sequence[object] | None, n: int) -> tuple[str, ...]:
    """Return the validated names of `n` items, or the default names if `items` is None."""
    _require_valid_item_count(n)
    names = get_default_items(n) if items is None else validate_items(items)
    if len(names) != n:
        raise AhpError(f"Got {len(names)} names for {n} items. Give one name for each row.")
    return names


def require_valid_seed(seed: object) -> None:
    """Raise AhpError unless `seed` is a non-negative integer."""
    if not (isinstance(seed, Integral) and int(seed) >= 0):
        raise AhpError(f"The seed is a whole number of at least 0; got {seed!r}.")


def are_reciprocal(ratio: Floats | float, transposed_ratio: Floats | float) -> Bools:
    """Return whether the two ratios are reciprocal to within `RECIPROCITY_TOLERANCE`."""
    return np.abs(np.multiply(ratio, transposed_ratio) - 1) <= RECIPROCITY_TOLERANCE


def enforce_reciprocity(matrices: Floats) -> Floats:
    """Set the smaller or missing one of each two transposed cells to the reciprocal of the other."""
    transposed = matrices.swapaxes(-1, -2)
    is_retained = (matrices > transposed) | np.isnan(transposed)
    reciprocal = np.where(is_retained, matrices, np.where(matrices == transposed, 1.0, 1 / transposed))
    np.einsum("...ii->...i", reciprocal)[...] = 1
    return reciprocal


def validate_matrices(data: MatrixLike, items: Sequence[str] | None = None) -> ValidatedMatrices:
    """Validate one matrix or a stack. `items` names the rows of unlabelled input."""
    labels = None
    if not isinstance(data, np.ndarray):
        data, labels = _split_labels(data)
    matrices = _parse_cells(data, labels)
    shape = matrices.shape
    if not shape:
        raise AhpError(
            f"Expected a square array, a DataFrame or {{(a, b): ratio}}; got {type(data).__name__}. "
            "To use a Study, pass it to ahpkit.analyze or ahpkit.repair_study."
        )
    if len(shape) < 2 or shape[-1] != shape[-2]:
        raise AhpError(
            f"A comparison matrix is square, but the input has shape {shape}. "
            "Give one row and one column for each item, or a stack of shape (..., n, n)."
        )
    if items is not None and labels is not None:
        raise AhpError("The input names its items already. Omit `items`, or pass an unlabelled array.")
    names = labels or resolve_items(items, shape[-1])
    if not matrices.size:
        raise AhpError(f"The stack of shape {shape} contains no matrix. Give at least one.")
    if _is_exactly_reciprocal(matrices):
        return ValidatedMatrices(matrices, names, True)
    _require_valid_cells(matrices, names)
    matrices = enforce_reciprocity(matrices)
    return ValidatedMatrices(matrices, names, not np.isnan(matrices).any())


def _require_valid_item_count(n: int) -> None:
    if n == 0:
        raise AhpError("The comparison is empty. Give at least one item.")
    if n > MAX_ITEMS:
        raise AhpError(f"A comparison has at most {MAX_ITEMS} items; got {n}. Split them into groups.")


def _is_exactly_reciprocal(matrices: Floats) -> bool:
    """Return whether the matrices are complete, in range and reciprocal. NaN fails each comparison."""
    if matrices.size > _BATCH_CELLS and matrices.size > matrices.shape[-1] ** 2:
        stack = matrices.reshape(-1, *matrices.shape[-2:])
        size = max(1, _BATCH_CELLS // stack[0].size)
        batches = (stack[start : start + size] for start in range(0, len(stack), size))
        return all(map(_is_exactly_reciprocal, batches))
    if not is_within(matrices, 1 / MAX_RATIO, MAX_RATIO):
        return False
    products = matrices.mT.copy()  # Multiplying by a strided view is slower.
    products *= matrices
    return is_within(products, 1 - ROUNDING_TOLERANCE, 1 + ROUNDING_TOLERANCE)


def is_within(values: Floats, lower: float, upper: float) -> bool:
    """Return whether all `values` are between `lower` and `upper`, and none is NaN."""
    # On a small matrix, argmin takes a fifth of the time of min.
    return lower <= values.item(values.argmin()) and values.item(values.argmax()) <= upper


def format_cell_location(index: Sequence[int], items: Sequence[str]) -> str:
    """Name the cell at `index` (..., row, column), for the start of a message."""
    *stack_index, row, column = map(int, index)
    prefix = f"Matrix {stack_index}, row" if stack_index else "Row"
    return f"{prefix} {items[row]!r}, column {items[column]!r}"


def _require_valid_cells(matrices: Floats, items: Sequence[str]) -> None:
    is_out_of_range = (matrices < 1 / MAX_RATIO) | (matrices > MAX_RATIO)
    if is_out_of_range.any():
        index = tuple(np.argwhere(is_out_of_range)[0])
        raise AhpError(
            f"{format_cell_location(index, items)}: found {matrices[index]:g}. A judgment is a positive ratio of at "
            f"most {MAX_RATIO:g} to 1: use 1/3 for 'a third as important', and NaN for a missing pair."
        )
    transposed = matrices.swapaxes(-1, -2)
    is_conflicting = np.abs(matrices * transposed - 1) > RECIPROCITY_TOLERANCE
    if is_conflicting.any():
        index = tuple(np.argwhere(is_conflicting)[0])
        problem = f"{format_cell_location(index, items)}: found {format_ratio(matrices[index])}"
        if index[-1] == index[-2]:
            raise AhpError(f"{problem} on the diagonal. Put 1 there.")
        raise AhpError(
            f"{problem}, but its mirror cell holds {format_ratio(transposed[index])} instead of "
            f"{format_ratio(1 / matrices[index])}. Correct one of the two, or leave one empty (NaN)."
        )


def _parse_cells(data: Any, labels: Sequence[str] | None) -> Floats:
    if isinstance(data, np.ndarray) and data.dtype.kind in "fiu":
        if type(data) is not np.ndarray:
            data = np.ma.filled(data.astype(float), np.nan)  # A masked cell is missing.
        return np.array(data, dtype=np.float64, order="C")
    try:
        cells = np.asarray(data)
    except ValueError:
        raise AhpError(
            "The rows differ in length. Give n values in each of n rows, NaN if missing."
        ) from None
    if cells.dtype.kind in "fiu":
        return cells.astype(np.float64)
    numbers = np.empty(cells.shape)
    if cells.ndim < 2:  # The caller rejects the shape.
        return numbers
    for index, value in np.ndenumerate(cells.astype(object)):
        try:
            numbers[index] = _parse_cell(value)
        except TypeError, ValueError, ArithmeticError:
            location = format_cell_location(index, labels or get_default_items(max(cells.shape[-2:])))
            raise AhpError(
                f"{location}: found {value!r}. Put a ratio such as 3 or 1/3 there, or NaN."
            ) from None
    return numbers


def _parse_cell(value: Any) -> float:
    if isinstance(value, str):
        numerator, slash, denominator = value.strip().partition("/")
        return float(numerator) / float(denominator) if slash else float(numerator or "nan")
    if isinstance(value, bool):
        raise TypeError
    return np.nan if value is None else float(value)


def _is_frame(data: Any) -> bool:
    # Inspect the type, since reading the columns of a lazy frame resolves its query.
    return hasattr(type(data), "columns")


def is_labelled(data: Any) -> bool:
    """Return whether a matrix carries its item names."""
    return isinstance(data, Mapping) or _is_frame(data)


def _split_labels(data: Any) -> tuple[Any, tuple[str, ...] | None]:
    """Return the cells and the item names, if any."""
    if isinstance(data, str | PathLike):
        raise AhpError(f"Got {data!r} instead of a matrix. To read a file, use ahpkit.analyze.")
    if isinstance(data, Mapping):
        return convert_mapping(data)
    if _is_frame(data):
        return _convert_frame(data if hasattr(data, "iloc") else _to_pandas(data))
    if isinstance(data, list | tuple) and data and all(map(is_labelled, data)):
        return _stack_by_name([validate_matrices(matrix) for matrix in data])
    if isinstance(data, list | tuple) and any(map(is_labelled, data)):
        raise AhpError("Only some of the matrices name their items. Label all of them, or none.")
    return data, None


def convert_mapping(judgments: Mapping[Any, Any]) -> tuple[Any, tuple[str, ...]]:
    """Return the unvalidated rows of the matrix of {(a, b): judgment}, and its items."""
    for key in judgments:
        if not (isinstance(key, tuple) and len(key) == 2):
            raise AhpError(f"The key {key!r} is not a pair. Write judgments as {{('Cost', 'Time'): 3}}.")
    indices = {name: i for i, name in enumerate(dict.fromkeys(name for key in judgments for name in key))}
    names = validate_items(list(indices))
    rows = [[np.nan] * len(names) for _ in names]
    for (row_item, column_item), ratio in judgments.items():
        rows[indices[row_item]][indices[column_item]] = ratio
    return rows, names


def _to_pandas(data: Any) -> Any:
    """Convert a DataFrame that has no index. An extra first column holds the row names."""
    try:
        columns = nw.from_native(data).lazy().collect().to_dict(as_series=False)
    except TypeError:
        raise AhpError(
            f"Cannot read a matrix from a {type(data).__name__}. Pass an array, a DataFrame or {{(a, b): ratio}}."
        ) from None
    frame = pd.DataFrame(columns)
    if frame.shape[1] == len(frame) + 1:
        name_column = frame.columns[0]
        if set(map(str, frame[name_column])) == set(frame.columns[1:]) or frame[name_column].dtype == "str":
            return frame.set_index(name_column)
    if frame.shape[1] != len(frame):
        raise _build_shape_error(frame.shape, "Only its first column may hold the row names;")
    return frame


def _build_shape_error(shape: tuple[int, int], hint: str) -> AhpError:
    return AhpError(
        f"A comparison matrix is square, but the table has {shape[0]} rows and {shape[1]} columns. "
        f"{hint} pass other layouts to ahpkit.analyze."
    )


def _convert_frame(frame: Any) -> tuple[Any, tuple[str, ...] | None]:
    cells = frame.to_numpy()
    if cells.dtype == object:
        cells = np.where(frame.isna(), None, cells)
    if cells.shape[0] != cells.shape[1]:
        raise _build_shape_error(cells.shape, "Put the names in its index (index_col=0), or")
    rows, columns = validate_items(frame.index), validate_items(frame.columns)
    if set(rows) == set(columns):
        return cells[:, [columns.index(name) for name in rows]], rows
    range_index = tuple(map(str, range(len(rows))))
    if range_index in (rows, columns):
        return cells, columns if rows == range_index else rows
    unmatched = next(name for name in rows if name not in columns)
    raise AhpError(
        f"The row {unmatched!r} has no column of that name. Use the same names for rows and columns."
    )


def _stack_by_name(matrices: list[ValidatedMatrices]) -> tuple[Floats, tuple[str, ...]]:
    """Stack labelled matrices, each of which may list its items in a different order."""
    names = validate_items(list(dict.fromkeys(name for matrix in matrices for name in matrix.items)))
    indices = {name: i for i, name in enumerate(names)}
    stack = np.full((len(matrices), len(names), len(names)), np.nan)
    for layer, matrix in zip(stack, matrices, strict=True):
        rows = [indices[name] for name in matrix.items]
        layer[np.ix_(rows, rows)] = matrix.matrices
    return stack, names
