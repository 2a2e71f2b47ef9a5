"""Finding matrices whose cells each span several columns or rows, and collapsing them to one cell each."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ahpkit._typing import Floats, Ints
from ahpkit.io.cells.fuzzy_numbers import join_numbers
from ahpkit.io.cells.numbers import is_text, parse_number_or_nan
from ahpkit.io.layouts.fuzzy_columns import split_component
from ahpkit.io.sources.grid import Grid
from ahpkit.matrix.validation import MAX_ITEMS
from ahpkit.study.names import normalize_name

_SPANS = (3, 4, 2)  # Trapezoidal and interval matrices are found too, so that they are refused by name.
_MIRROR_TOLERANCE = 0.15
_MIN_VALID_SHARE = 0.6  # Below 1, so that a matrix with a wrong cell is found and that cell is reported.
_MIN_CONCLUSIVE_PAIRS = 3
_MAX_FAILURES = 40  # A table of mostly 1s has a candidate in every row.


class CollapsedSheet(NamedTuple):
    """A sheet's texts (rows, columns) and, for each, the flat indices (2) of its first and last original cell."""

    texts: NDArray[np.object_]
    origins: Ints

    @classmethod
    def from_grid(cls, grid: Grid) -> CollapsedSheet:
        texts = np.array(grid.rows, object)
        return cls(texts, np.arange(texts.size).reshape(*texts.shape, 1).repeat(2, axis=2))


def collapse_spanning_matrices(grid: Grid) -> CollapsedSheet | None:
    """Return the sheet with each such matrix in its first n columns or rows; None if there is none."""
    numbers = np.column_stack([column.map_tokens(parse_number_or_nan, float) for column in grid.columns])
    sheet, is_changed, failure_count = None, False, 0
    for axis, (values, addresses) in enumerate(
        ((numbers, grid.column_numbers), (numbers.T, grid.row_numbers))
    ):
        for span in _SPANS:
            for top, left in _find_corners(values, addresses, span):
                sheet = sheet or CollapsedSheet.from_grid(grid)
                view = CollapsedSheet(sheet.texts.T, sheet.origins.swapaxes(0, 1)) if axis else sheet
                if _collapse_matrix(view, values, top, left, span):
                    is_changed = True
                elif (failure_count := failure_count + 1) > _MAX_FAILURES and not is_changed:
                    return None
    return sheet if is_changed else None


def _find_corners(numbers: Floats, addresses: Ints, span: int) -> list[list[int]]:
    """Return the cells at which the first two cells of a diagonal start."""
    height, width = numbers.shape
    if height < 2 or width < 2 * span:
        return []
    count = width - span + 1
    is_diagonal = (numbers[:, span // 2 : span // 2 + count] == 1) & (numbers[:, :count] <= 1)
    is_diagonal &= numbers[:, span - 1 :] >= 1
    is_corner = is_diagonal[:-1, :-span] & is_diagonal[1:, span:]
    if not is_corner.any():
        return []
    # A matrix starts after labels, row numbers or an empty column.
    before = numbers[:, : count - span - 1]
    is_edge = np.isnan(before[:-1]) | np.isnan(before[1:]) | (np.diff(addresses[: count - span]) > 1)
    is_corner[:, 1:] &= is_edge | ((before[:-1] == 1) & (before[1:] == 2))
    return np.argwhere(is_corner).tolist()


def _collapse_matrix(sheet: CollapsedSheet, numbers: Floats, top: int, left: int, span: int) -> bool:
    """Collapse the matrix at this corner, if there is one, and remove it from `numbers`."""
    texts = sheet.texts
    max_size = min(len(numbers) - top, (numbers.shape[1] - left) // span, MAX_ITEMS + 1)
    cells = numbers[top : top + max_size, left : left + max_size * span].reshape(max_size, max_size, span)
    if np.isnan(cells[0, 0]).any():
        return False  # It lies within a matrix that is already collapsed.
    if top and (numbers[top - 1, left : left + 2 * span] == 1).all():
        return False  # It lies within a block of 1s, whose first row has been tried.
    has_subheader = top > 0 and _is_subheader(texts[top - 1, left : left + 2 * span].tolist(), span)
    header_row = top - 1 - has_subheader
    header = (
        texts[header_row, left : left + max_size * span] if header_row >= 0 else np.full(max_size * span, "")
    )
    header_texts = [set(filter(None, group)) for group in header.reshape(max_size, span).tolist()]
    names = [str(group.pop()) if len(group) == 1 else "" for group in map(set, header_texts)]
    labels = texts[top : top + max_size, left - 1].tolist() if left else [""] * max_size

    def has_matching_labels(index: int) -> bool:
        return is_text(names[index]) and normalize_name(names[index]) == normalize_name(labels[index])

    n = 2
    while n < max_size and _is_item(cells[: n + 1, : n + 1], has_matching_labels(n)):
        n += 1
    has_name = (header != "").reshape(max_size, span)[:n]
    is_labelled = has_subheader or (all(map(is_text, names[:n])) and bool((has_name == has_name[0]).all()))
    if not _is_fuzzy_matrix(cells[:n, :n], is_labelled, any(len(group) > 1 for group in header_texts[:n])):
        return False
    rows, columns, collapsed = slice(top, top + n), slice(left, left + n * span), slice(left, left + n)
    joined = [list(map(join_numbers, row)) for row in texts[rows, columns].reshape(n, n, span).tolist()]
    sheet.origins[rows, collapsed] = sheet.origins[rows, columns, 0].reshape(n, n, span)[..., [0, -1]]
    texts[rows, columns], numbers[rows, columns] = "", np.nan
    texts[rows, collapsed] = joined
    if is_labelled:
        texts[max(header_row, 0) : top, columns] = ""
        texts[top - 1, collapsed] = names[:n]
        if has_subheader and left and header_row >= 0 and not texts[top - 1, left - 1]:
            texts[top - 1, left - 1], texts[header_row, left - 1] = texts[header_row, left - 1], ""
    return True


def _is_subheader(texts: list[str], span: int) -> bool:
    """Tell whether `texts` repeat the names of the components, such as l, m, u or a, b, c."""
    is_repeated = texts[:span] == texts[span:] and len(set(texts)) == span and all(map(is_text, texts))
    return is_repeated or all(map(split_component, texts))


def _is_item(cells: Floats, has_matching_labels: bool) -> bool:
    """Tell whether the last row and column of `cells` (n, n, span) are an item's, even if its diagonal is wrong."""
    row, column, diagonal = cells[-1, :-1], cells[:-1, -1], cells[-1, -1]
    if np.isnan(row).all() and np.isnan(column).all():
        return has_matching_labels and not np.isnan(diagonal).all()
    is_mirrored = (np.abs(row * column[:, ::-1] - 1) < _MIRROR_TOLERANCE).all()
    is_unit = diagonal[len(diagonal) // 2] == 1
    return bool(is_mirrored or is_unit or (has_matching_labels and (diagonal == 1).any()))


def _is_fuzzy_matrix(cells: Floats, is_labelled: bool, has_name_for_each_column: bool) -> bool:
    n, span = cells.shape[1:]
    is_filled = ~np.isnan(cells).all(axis=-1) & ~np.eye(n, dtype=bool) & (cells != 0).any(axis=-1)
    is_ordered = (np.diff(cells) >= 0).all(axis=-1) & (cells[..., 0] > 0)
    is_wide = cells[..., -1] > cells[..., 0]
    if not is_filled.any():
        return False
    if is_labelled and span == 3:
        return bool((~np.isnan(cells).any(axis=-1))[is_filled].mean() >= _MIN_VALID_SHARE)
    is_paired = is_filled & is_filled.T
    is_reciprocal = (np.abs(cells * cells.swapaxes(0, 1)[..., ::-1] - 1) < _MIRROR_TOLERANCE).all(axis=-1)
    is_valid = is_ordered & (is_reciprocal | ~is_paired)
    if not is_wide.any() or is_valid[is_filled].mean() < (_MIN_VALID_SHARE if span > 2 else 1):
        return False
    pair_count = int(np.count_nonzero(is_paired & is_reciprocal & is_wide)) // 2
    if has_name_for_each_column:
        return span > 2 and pair_count >= _MIN_CONCLUSIVE_PAIRS
    return is_labelled or (span > 2 and (pair_count > 0 or (n > 2 and not is_paired.any())))
