"""Locating the cells of matrices: by their labels, or by their numbers alone."""

from collections.abc import Iterator, Sequence
from itertools import count, pairwise, takewhile
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ahpkit._typing import Bools, Floats
from ahpkit.io.cells.numbers import is_missing
from ahpkit.io.layouts.cell_index import PADDING, CellIndex
from ahpkit.io.layouts.matrix_region import ABSENT, count_block_mirrors, is_item_line, is_total_line
from ahpkit.io.sources.grid import GridColumn
from ahpkit.matrix.pair_indexing import count_pairs
from ahpkit.matrix.validation import MAX_ITEMS
from ahpkit.study.names import normalize_name

_MAX_SPACING = 4


class MatrixCells(NamedTuple):
    """Each item's row and column, and the row and the column that hold matching labels, if any."""

    rows: Sequence[int]
    columns: Sequence[int]
    header_row: int | None = None
    label_column: int | None = None
    is_declared: bool = False  # By the mapping, which outranks the cells around it.


def search_by_labels(index: CellIndex) -> Iterator[MatrixCells]:
    """Yield the tables whose rows and columns have the same labels, in any order. The caller claims each."""
    is_label, numbers = index.is_label, index.numbers
    is_body = ~index.is_word[1:]
    is_body[:-1, :-1] |= ~index.is_word[2:, 1:]
    has_header = is_label[:-1] & is_body
    is_seed = has_header.copy()  # The row labels may be on the right, as in right-to-left scripts.
    is_seed[:, 1:] &= is_label[1:, :-1] | index.is_blank[:-1, :-1]
    is_seed[:, 1:] |= (
        ~index.is_number[:-1, :-1] & (numbers[:-1, 1:] == numbers[1:, :-1]) & (numbers[1:, 1:] == 1)
    )
    for header_row, left in np.argwhere(is_seed).tolist():
        top = header_row + 1
        if index.is_claimed[top, left] or index.is_claimed[header_row, left]:
            continue
        if cells := _match_labels(index, top, left) or _match_triangle(index, top, left):
            yield from _split_diagonal_blocks(index, cells)
            yield from _search_shared_labels(index, cells)
        elif cells := _match_right_labels(index, top, left):
            yield cells


def _split_diagonal_blocks(index: CellIndex, cells: MatrixCells) -> list[MatrixCells]:
    """Split a table whose items are compared only within the groups that a column before their labels names."""
    if ABSENT in (*cells.rows, *cells.columns) or not cells.label_column:
        return [cells]
    groups = (
        GridColumn.from_cells(index.rows[row][cells.label_column - 1] for row in cells.rows).fill_down().codes
    )
    bounds = [0, *(np.flatnonzero(np.diff(groups)) + 1).tolist(), len(groups)]
    is_filled = index.get_block(cells.rows, cells.columns) > 0
    if min(np.diff(bounds)) < 2 or is_filled[groups[:, None] != groups].any():
        return [cells]
    return [
        cells._replace(rows=cells.rows[start:stop], columns=cells.columns[start:stop])
        for start, stop in pairwise(bounds)
    ]


def _get_key(index: CellIndex, row: int, column: int) -> str:
    """Return a label's key. A header often has underscores where the row label has spaces."""
    return normalize_name(index.get_text(row, column).replace("_", " "))


def _read_keys(index: CellIndex, row: int, column: int, down: int, across: int) -> list[str]:
    """Return the keys of the cells from here to the first that is empty or repeats another."""
    keys: dict[str, None] = {}
    while len(keys) <= MAX_ITEMS and (key := _get_key(index, row, column)) and key not in keys:
        if key == "0" and keys:  # A formula shows an unused label as 0.
            break
        keys[key] = None
        row, column = row + down, column + across
    return list(keys)


def _match_labels(index: CellIndex, top: int, left: int) -> MatrixCells | None:
    across = _read_keys(index, top - 1, left, 0, 1)
    if _get_key(index, top, left - 1) not in across:
        return None
    down = _read_keys(index, top, left - 1, 1, 0)
    n, unmatched = 0, set[str]()
    for size, keys in enumerate(zip(down, across, strict=False), 1):
        unmatched ^= {keys[0]} ^ {keys[1]}
        n = n if unmatched else size
    if n < 2:
        return None
    rows, columns = list(range(top, top + n)), [left + across.index(key) for key in down[:n]]
    block = index.get_block(rows, columns)
    if (
        columns != sorted(columns)
        and not (block.diagonal() == 1).all()
        and _has_unit_diagonal(index, top, left, n)
    ):
        return None  # The numbers contradict the order of the labels.
    if not index.is_label[
        top - 1, left : left + 2
    ].all():  # Numbers, such as years, are labels if all else fits.
        is_rising = (np.diff(index.numbers[top - 1, left : left + n]) > 0).all()
        if not (
            is_rising and (block.diagonal() == 1).all() and count_block_mirrors(block).is_mostly_reciprocal
        ):
            return None
    while n > 2 and columns[n - 1] == left + n - 1 and _is_margin(block[:n, :n]):
        n -= 1
    rows, columns = rows[:n], columns[:n]
    # The numbers outrank a label that is spelt in two ways.
    while n <= MAX_ITEMS and _are_new_labels(index, top, left, n):
        block = index.get_block([*rows, top + n], [*columns, left + n])
        if block[-1, -1] != 1 or not is_item_line(block, True) or is_total_line(block, may_be_graded=True):
            break
        rows, columns, n = [*rows, top + n], [*columns, left + n], n + 1
    return MatrixCells(rows, columns, top - 1, left - 1)


def _has_unit_diagonal(index: CellIndex, top: int, left: int, n: int) -> bool:
    return bool((index.numbers[top : top + n, left : left + n].diagonal() == 1).all())


def _are_new_labels(index: CellIndex, top: int, left: int, n: int) -> bool:
    labels = index.get_text(top + n, left - 1), index.get_text(top - 1, left + n)
    are_filled = not any(is_missing(label) or PADDING.fullmatch(label) for label in labels)
    return are_filled and not index.is_claimed[top + n, left + n]


def _is_margin(block: np.ndarray) -> bool:
    """Tell whether the last row and column are totals, although their labels match."""
    has_other_corner = abs(block[-1, -1] - 1) > 0 and (block.diagonal()[:-1] == 1).all()
    is_clashing = count_block_mirrors(block).clashing > count_block_mirrors(block[:-1, :-1]).clashing
    return is_total_line(block) or bool(has_other_corner and is_clashing)


def _match_triangle(index: CellIndex, top: int, left: int) -> MatrixCells | None:
    """Match one triangle that is printed without the row and the column that would be empty."""
    if not left or not index.is_label[top, left - 1] or index.is_blank[top, left]:
        return None
    down, across = _read_keys(index, top, left - 1, 1, 0), _read_keys(index, top - 1, left, 0, 1)
    for is_upper, first, second in ((True, down, across), (False, across, down)):
        size = 1 + sum(
            1 for _ in takewhile(lambda keys: keys[0] == keys[1], zip(first[1:], second[:-1], strict=False))
        )
        if size < 2 or first[0] in second[:size] or not index.is_label[top - 1, left : left + size].all():
            continue
        area = slice(top, top + size), slice(left, left + size)
        is_unused = index.is_blank[area] | index.is_padding[area] | (index.numbers[area] == 1)
        is_unused, is_number = (mask if is_upper else mask.T for mask in (is_unused, index.is_number[area]))
        if (
            is_unused[np.tril_indices(size, -1)].all()
            and 4 * np.triu(is_number).sum() > size * (size + 1)
            and not index.is_word[area].any()
        ):
            rows, columns = list(range(top, top + size)), list(range(left, left + size))
            if is_upper:
                return MatrixCells([*rows, ABSENT], [ABSENT, *columns], top - 1, left - 1)
            return MatrixCells([ABSENT, *rows], [*columns, ABSENT], top - 1, left - 1)
    return None


def _match_right_labels(index: CellIndex, top: int, left: int) -> MatrixCells | None:
    across = _read_keys(index, top - 1, left, 0, 1)
    n = next((k for k in range(len(across) + 1) if _get_key(index, top, left + k) in across), 0)
    down = _read_keys(index, top, left + n, 1, 0)[:n] if n > 1 else []
    if n < 2 or set(down) != set(across[:n]) or index.is_word[top, left : left + n].any():
        return None
    return MatrixCells(range(top, top + n), [left + across.index(key) for key in down], top - 1, left + n)


def _search_shared_labels(index: CellIndex, first: MatrixCells) -> Iterator[MatrixCells]:
    """Yield the matrices that follow `first` under its header, or beside its row labels."""
    n, top, left = len(first.rows), first.rows[0], min(first.columns)
    if ABSENT in (top, left):
        return
    down, across = _read_keys(index, top, left - 1, 1, 0)[:n], _read_keys(index, top - 1, left, 0, 1)[:n]
    for row in count(top + n, n):
        if _read_keys(index, row, left - 1, 1, 0)[:n] != down or not _may_start_matrix(index, row, left, n):
            break
        yield first._replace(rows=range(row, row + n))
    for offset in count(n, n):
        if _read_keys(index, top - 1, left + offset, 0, 1)[:n] != across or not _may_start_matrix(
            index, top, left + offset, n
        ):
            break
        yield first._replace(columns=[column + offset for column in first.columns])


def _may_start_matrix(index: CellIndex, top: int, left: int, n: int) -> bool:
    """Tell a matrix from a table of results under the same labels, which lacks a diagonal cell in each row and column."""
    area = slice(top, top + n), slice(left, left + n)
    is_neutral = (index.numbers[area] == 1) | index.is_blank[area] | index.is_padding[area]
    return not (index.is_claimed[top, left] or index.is_word[area].any()) and bool(
        is_neutral.any(axis=0).all() and is_neutral.any(axis=1).all()
    )


def search_by_diagonal(index: CellIndex) -> list[MatrixCells]:
    """Return the unclaimed blocks along a diagonal of 1s or of padding; of two that overlap, the better supported."""
    numbers, candidates = index.numbers, []
    is_reciprocal = np.abs(numbers[:-1, 1:] * numbers[1:, :-1] - 1) < 0.15
    is_one_sided = (numbers[:-1, 1:] > 0) != (numbers[1:, :-1] > 0)
    # Inside a table of numbers only a reciprocal pair starts a search, which would otherwise take long.
    is_inside = np.zeros_like(is_reciprocal)
    is_inside[:, 1:] = index.is_number[:-1, :-2] & index.is_number[1:, :-2]
    is_inside[:, 1:] &= np.diff(index.grid.column_numbers[:-1]) == 1
    searches = (
        (numbers == 1, is_reciprocal | is_one_sided | ~is_inside, 2),
        (index.is_padding, is_reciprocal | (is_one_sided & ~is_inside), 3),
        (index.is_blank, is_reciprocal, 3),
    )
    is_covered = index.is_claimed | _find_ratings(numbers)
    for is_diagonal, is_start, min_size in searches:
        for top, left in np.argwhere(is_diagonal[:-1, :-1] & is_diagonal[1:, 1:] & is_start).tolist():
            if is_covered[top, left]:
                continue
            stop = min(index.height - top, index.width - left, MAX_ITEMS + 1)
            n = _measure_size(index, range(top, top + stop), range(left, left + stop), is_diagonal)
            if n >= min_size:
                mirrors = count_block_mirrors(numbers[top : top + n, left : left + n])
                # A whole triangle outranks a chance pair of reciprocals inside it.
                cell_count = np.count_nonzero(numbers[top : top + n, left : left + n] > 0)
                support = (
                    n
                    if n > 3 and not any(mirrors) and cell_count >= count_pairs(n)
                    else 2 * mirrors.informative
                )
                candidates.append((mirrors.clashing - support, -n, top, left))
                if n > 2 and 4 * mirrors.clashing <= mirrors.reciprocal:
                    is_covered[top : top + n, left : left + n] = True
                np.fill_diagonal(is_covered[top : top + n, left : left + n], mirrors.is_mostly_reciprocal)
    selected, is_covered = [], index.is_claimed.copy()
    for _, negative_size, top, left in sorted(candidates):
        area = is_covered[top : top - negative_size, left : left - negative_size]
        if not area.any():
            area[:] = True
            selected.append(MatrixCells(range(top, top - negative_size), range(left, left - negative_size)))
    return sorted(selected, key=lambda cells: (cells.rows[0], cells.columns[0]))


def _find_ratings(numbers: Floats) -> Bools:
    """Return the cells amid whole numbers that are not all 1. A matrix has a fraction for each of these."""
    is_whole = (numbers >= 1) & (numbers == np.rint(numbers))
    is_rating = np.zeros_like(is_whole)
    if len(numbers) > 3:
        # The cell and its right neighbour, from the row above to the second row below.
        windows = sliding_window_view(is_whole, (4, 2)).all(axis=(2, 3))
        is_tied = sliding_window_view(numbers == 1, (2, 2)).all(axis=(2, 3))[1:-1]
        is_rating[1:-2, :-1] = windows & ~is_tied
    return is_rating


def _measure_size(index: CellIndex, rows: Sequence[int], columns: Sequence[int], is_diagonal: Bools) -> int:
    """Return how many of the leading `rows` and `columns` form a matrix."""
    n = 1
    for row, column in zip(rows[1:], columns[1:], strict=False):
        block = index.get_block(rows[: n + 1], columns[: n + 1])
        if index.is_claimed[row, column] or not is_item_line(block, bool(is_diagonal[row, column])):
            break
        is_unmirrored = np.isnan(block[-1, :-1] * block[:-1, -1]).all()
        if (
            n > 1
            and is_unmirrored
            and index.is_label[rows[0], column]
            and index.is_label[rows[0], column : column + 2].sum() > 1
        ):
            break  # The header of a neighbouring matrix, which touches this one's corner.
        n += 1
    return n


def search_spaced_cells(index: CellIndex) -> Iterator[MatrixCells]:
    """Yield the reciprocal matrices that have empty cells between their rows or columns, as merged cells leave."""
    is_one = index.numbers == 1
    is_seed = is_one.copy()
    is_seed[1:] &= ~index.is_number[:-1]
    is_seed[:, 1:] &= ~index.is_number[:, :-1]
    for top, left in np.argwhere(is_seed).tolist():
        if index.is_claimed[top, left]:
            continue
        rows = _find_spaced_numbers(index.is_number[:, left], index.is_blank[:, left], top)
        columns = _find_spaced_numbers(index.is_number[top], index.is_blank[top], left)
        n = sum(1 for _ in takewhile(is_one.__getitem__, zip(rows, columns, strict=False)))
        if n > 2 and (rows[n - 1] - top >= n or columns[n - 1] - left >= n):
            n = _measure_size(index, rows[:n], columns[:n], is_one)
            mirrors = count_block_mirrors(index.get_block(rows[:n], columns[:n]))
            is_spaced = rows[n - 1] - top >= n or columns[n - 1] - left >= n
            if is_spaced and mirrors.informative > 1 and 10 * mirrors.reciprocal >= 4 * n * (n - 1):
                yield MatrixCells(rows[:n], columns[:n])


def _find_spaced_numbers(is_number: Bools, is_blank: Bools, start: int) -> list[int]:
    indices = [start]
    for position in range(start + 1, len(is_number)):
        if is_number[position]:
            indices.append(position)
        if (
            len(indices) > MAX_ITEMS
            or position - indices[-1] >= _MAX_SPACING
            or not (is_number[position] or is_blank[position])
        ):
            break
    return indices
