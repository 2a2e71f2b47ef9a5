"""Completing the diagonal of a matrix with three columns for each item, since the search starts from its 1s."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ahpkit.io.cells.numbers import is_missing, is_number, is_text
from ahpkit.io.layouts.cell_index import PADDING
from ahpkit.io.sources.grid import Grid, GridColumn

_SPAN = 3


def fill_blank_diagonals(grid: Grid) -> Grid:
    """Return `grid` with (1, 1, 1) in each such diagonal cell that is blank or a single 1.

    Columns that were dropped as empty, such as the first item's beside an upper triangle, are restored.
    """
    cells = [cell for header in _find_headers(grid) for cell in _list_blank_diagonal_cells(grid, *header)]
    if not cells:
        return grid
    column_numbers = np.union1d(grid.column_numbers, [number for _, number in cells])
    texts = np.full((grid.height, len(column_numbers)), "", object)
    texts[:, column_numbers.searchsorted(grid.column_numbers)] = grid.rows
    for row, number in cells:
        texts[row, column_numbers.searchsorted(number)] = "1"
    return replace(grid, columns=list(map(GridColumn.from_cells, texts.T)), column_numbers=column_numbers)


def _find_headers(grid: Grid) -> Iterator[tuple[int, int, int]]:
    """Yield the row, label column and name column where a name recurs as the next row's label."""
    columns, numbers = grid.columns, grid.column_numbers.tolist()
    for name_column in range(1, len(columns) - 2):
        if columns[name_column + 1].filled.all():
            continue  # A name that spans three columns leaves the next one empty.
        for label_column in range(max(name_column - 2, 0), name_column):
            if numbers[name_column] - numbers[label_column] > 2:
                continue
            if not any(map(is_text, set(columns[name_column].tokens) & set(columns[label_column].tokens))):
                continue
            names, labels = columns[name_column].to_list(), columns[label_column].to_list()
            for row, (name, label) in enumerate(zip(names, labels[1:], strict=False)):
                if name == label and is_text(name):
                    yield row, label_column, name_column


def _list_blank_diagonal_cells(
    grid: Grid, header_row: int, label_column: int, name_column: int
) -> list[tuple[int, int]]:
    """Return the row index and column number of each cell to fill; none unless the judgments have three numbers."""
    numbers = grid.column_numbers.tolist()
    header = dict(zip(numbers, grid.rows[header_row], strict=True))
    rows: list[dict[int, str]] = []
    for row in range(header_row + 1, grid.height):
        name = header.get(numbers[name_column] + _SPAN * len(rows))
        if not name or name != grid.rows[row][label_column]:
            break
        rows.append(dict(zip(numbers, grid.rows[row], strict=True)))
    first_number = numbers[label_column] + 1
    spans = [
        range(first_number + _SPAN * item, first_number + _SPAN * (item + 1)) for item in range(len(rows))
    ]
    cells = [[[row.get(number, "") for number in span] for span in spans] for row in rows]
    if len(rows) < 2 or not any(all(map(is_number, cell)) for row in cells for cell in row):
        return []
    return [
        (header_row + 1 + item, number)
        for item, span in enumerate(spans)
        if _is_blank_diagonal(cells[item][item])
        for number in span
    ]


def _is_blank_diagonal(texts: list[str]) -> bool:
    return [text for text in texts if not (is_missing(text) or PADDING.fullmatch(text))] in ([], ["1"])
