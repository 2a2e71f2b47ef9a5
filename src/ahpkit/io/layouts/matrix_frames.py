"""The surroundings of a matrix's cells: its labels, its caption, and the adjacent lines of numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ahpkit.io.cells.numbers import is_on_scale
from ahpkit.io.keywords import DERIVED_LABEL, normalize_label
from ahpkit.io.layouts.cell_index import CellIndex, is_label
from ahpkit.io.layouts.matrix_region import (
    ABSENT,
    count_block_mirrors,
    holds_judgments,
    is_total_line,
)
from ahpkit.io.layouts.matrix_search import (
    MatrixCells,
)

_MAX_LABEL_OFFSET = 4


class MatrixFrame(NamedTuple):
    """A matrix with its labels, and the inclusive bounds of the cells that it claims."""

    cells: MatrixCells
    down: list[str]
    across: list[str]
    bounds: tuple[int, int, int, int]


def claim_frame(index: CellIndex, cells: MatrixCells) -> MatrixFrame:
    """Read the labels of `cells`, and claim them with the matrix."""
    rows, columns = ([line for line in lines if line != ABSENT] for lines in cells[:2])
    header_row, label_column = cells.header_row, cells.label_column
    if header_row is None:
        header_row, label_column = (
            _find_label_line(index, rows, columns, 0),
            _find_label_line(index, columns, rows, 1),
        )
        # One text along a line is a title, but along both lines it is a repeated name.
        corners = {
            index.get_text(rows[0] - 1, columns[-1]),
            *(index.get_text(row, columns[0] - 1) for row in rows),
        }
        if len(corners) == 1 and is_label(corners.pop()):
            header_row, label_column = rows[0] - 1, columns[0] - 1
    elif label_column is not None and label_column < columns[0] and index.is_number[rows, label_column].all():
        names_column = _find_label_line(index, columns, rows, 1)  # Names may stand before the items' numbers.
        label_column = label_column if names_column is None else names_column
    down = (
        []
        if label_column is None
        else ["" if row == ABSENT else index.rows[row][label_column] for row in cells.rows]
    )
    across = (
        []
        if header_row is None
        else ["" if column == ABSENT else index.rows[header_row][column] for column in cells.columns]
    )
    last_labels = [normalize_label(labels[-1]) for labels in (down, across) if labels]
    if (
        cells.header_row is None
        and len(rows) > 2
        and any(map(DERIVED_LABEL.search, last_labels))
        and is_total_line(index.get_block(rows, columns), may_be_graded=True)
    ):
        return claim_frame(index, MatrixCells(rows[:-1], columns[:-1]))
    top, left, right = rows[0], min(columns), max(columns)
    # Labels that an earlier matrix has claimed, or that lie beyond one, are shared and stay outside the bounds.
    if label_column is not None:
        span = min(left, label_column), max(right, label_column)
        if not index.is_claimed[top : rows[-1] + 1, span[0] : span[1] + 1].any():
            left, right = span
    if header_row is not None and not index.is_claimed[header_row:top, left : right + 1].any():
        top = header_row
    shifted = [index.get_text(top - 1, left + offset) for offset in range(len(rows))]
    if down and not across and shifted == down:  # Pasted text, and R, leave the corner out.
        top, across = top - 1, down
    index.is_claimed[top : rows[-1] + 1, left : right + 1] = True
    return MatrixFrame(
        cells._replace(header_row=header_row, label_column=label_column),
        down,
        across,
        (top, left, rows[-1], right),
    )


def _find_label_line(
    index: CellIndex, lines: Sequence[int], positions: Sequence[int], axis: int
) -> int | None:
    """Return the row (`axis` 0) or column (1) before `lines` that has a label at each of `positions`."""
    arrays = index.is_label, index.is_blank, index.is_claimed, index.numbers
    is_text_cell, is_blank, is_claimed, numbers = (array.T if axis else array for array in arrays)
    for line in range(lines[0] - 1, max(lines[0] - _MAX_LABEL_OFFSET, 0) - 1, -1):
        if is_claimed[line, positions].any():
            break
        if is_text_cell[line, positions].all():
            texts = {
                index.rows[position][line] if axis else index.rows[line][position] for position in positions
            }
            return line if len(texts) > 1 else None
        if not (is_blank[line, positions].all() or (np.diff(numbers[line, positions]) == 1).all()):
            break
    return None


def claim_captions(index: CellIndex, frames: Sequence[MatrixFrame]) -> list[list[str]]:
    """Return the text under each matrix, unless these texts are the titles of the matrices that follow."""
    captions = [
        index.find_caption(bottom, left, right)
        for _, left, bottom, right in (frame.bounds for frame in frames)
    ]
    entries = [
        (frame, caption[0].casefold()) for frame, caption in zip(frames, captions, strict=True) if caption
    ]
    names_own_item = any(
        len(item) > 2 and item.casefold() in text
        for frame, text in entries
        for item in frame.down or frame.across
    )
    if not entries or not captions[-1] or names_own_item:
        return [[] for _ in frames]
    for frame, _ in entries:
        _, left, bottom, right = frame.bounds
        index.is_claimed[bottom + 1, left : right + 1] = True
    return captions


def continues_header(index: CellIndex, previous: MatrixFrame, frame: MatrixFrame) -> bool:
    """Tell whether an unlabelled matrix follows, without a gap, one that has only a header."""
    if (
        frame.down
        or frame.across
        or previous.down
        or list(previous.cells.columns) != list(frame.cells.columns)
    ):
        return False
    return bool(index.grid.row_numbers[frame.bounds[0]] == index.grid.row_numbers[previous.bounds[2]] + 1)


def find_neighbours(
    index: CellIndex, cells: MatrixCells, is_matrix: np.ndarray
) -> list[tuple[int, int, bool]]:
    """Return the axis and index of each adjacent row (0) or column (1) of numbers, and whether they are judgments."""
    block, neighbours = index.get_block(cells.rows, cells.columns), []
    for axis, lines, positions in ((0, cells.rows, cells.columns), (1, cells.columns, cells.rows)):
        numbers, is_excluded = (index.numbers.T, is_matrix.T) if axis else (index.numbers, is_matrix)
        addresses = index.grid.column_numbers if axis else index.grid.row_numbers
        first, last = min(lines), max(lines)
        spacing = np.diff(addresses[first : last + 1]).max()
        for edge, line in ((first, first - 1), (last, last + 1)):
            if 0 <= line < len(addresses) and abs(addresses[line] - addresses[edge]) <= spacing:
                values = np.where(is_excluded[line, positions], np.nan, numbers[line, positions])
                if not np.isnan(values).all() and not (line < first and (np.diff(values) == 1).all()):
                    neighbours.append((axis, line, holds_judgments(values, block if axis else block.T)))
    return neighbours


def stands_alone(index: CellIndex, cells: MatrixCells, is_matrix: np.ndarray) -> bool:
    """Tell an unlabelled matrix from a patch of a larger table that happens to have a diagonal."""
    block = index.get_block(cells.rows, cells.columns)
    mirrors, neighbours = count_block_mirrors(block), find_neighbours(index, cells, is_matrix)
    if mirrors.informative and mirrors.is_mostly_reciprocal:
        return sum(is_graded for *_, is_graded in neighbours) <= (mirrors.informative + 1 >= len(block))
    sides = [column for column in (cells.columns[0] - 1, cells.columns[-1] + 1) if 0 <= column < index.width]
    if (block == 1).all() and sides and (index.get_block(cells.rows, sides) == 1).all(axis=0).any():
        return False  # Constant columns of a table.
    if len(block) > 2:
        return not any(is_graded for *_, is_graded in neighbours)
    if np.count_nonzero(index.is_number) <= block.size:
        return True
    lines = (
        _find_label_line(index, cells.columns, cells.rows, 1),
        _find_label_line(index, cells.rows, cells.columns, 0),
    )
    is_graded = is_on_scale(block[block > 0]).all() and not mirrors.clashing
    return bool(is_graded) and not any(is_graded or lines == (None, None) for *_, is_graded in neighbours)
