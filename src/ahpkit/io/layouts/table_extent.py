"""Where a table ends, on a sheet that also holds legends, results or scratch calculations."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ahpkit.io.cells.numbers import is_missing, is_on_scale, parse_number_or_nan
from ahpkit.io.context import ReadContext
from ahpkit.io.keywords import COMPARISON, IDENTIFIER
from ahpkit.io.sources.grid import CellBox, Grid, GridColumn
from ahpkit.io.table import InputTable

_MIN_REFERENCE_ROWS, _MAX_REFERENCE_ROWS = 3, 60
_MAX_TRAILING_ROWS = 500  # Calculations under a table are typed by hand, so only its end is examined.
_MIN_MATCHING_SHARE = 2 / 3


def trim_table(
    grid: Grid, table: InputTable, columns: Sequence[int], context: ReadContext, *, is_wide: bool
) -> tuple[InputTable, CellBox]:
    """Return `table`, whose pairs and judgments are in `columns`, without the cells around it; and its box.

    Columns beside the table are emptied, so that indices stay valid.
    """
    if not table.body.height:
        return table, grid.box
    table, options = _drop_trailing_blocks(table, columns), context.options
    names_columns = (
        context.by
        or context.mapping.columns
        or options.id_column_name
        or options.weight_column
        or options.keep_columns
    )
    span = range(table.width) if names_columns else _find_table_columns(table, columns, is_wide=is_wide)
    if len(span) < table.width:
        rows = np.flatnonzero(np.logical_or.reduce([table[column].filled for column in span]))
        empty = GridColumn([""], np.zeros(table.body.height, np.int8))
        body = replace(
            table.body, columns=[table[index] if index in span else empty for index in range(table.width)]
        )
        headers = (
            [text if index in span else "" for index, text in enumerate(texts)]
            for texts in (table.header, table.upper_header)
        )
        # Rows that only the cells beside the table filled are now empty, and may end it earlier.
        body = body.take(rows) if 0 < len(rows) < body.height else body
        table = _drop_trailing_blocks(InputTable(next(headers), next(headers), body), columns)
    body = table.body
    top = int(grid.row_numbers.searchsorted(body.row_numbers[0])) - any(table.header)
    while top > 0 and all(grid.columns[column][top - 1] for column in columns):  # Further header rows.
        top -= 1
    box = body.get_box(0, span[0], body.height - 1, span[-1])
    return table, box._replace(top=int(grid.row_numbers[max(top, 0)]))


def _find_table_columns(table: InputTable, columns: Sequence[int], *, is_wide: bool) -> range:
    """Extend `columns` across empty columns, as long as each group beyond is aligned with the table."""
    bounds = [0, *(np.flatnonzero(np.diff(table.body.column_numbers) > 1) + 1).tolist(), table.width]
    if len(bounds) == 2 or not any(table.header[column] for column in columns):
        return range(table.width)
    is_table_row = np.logical_or.reduce([table[column].filled for column in columns])

    def is_foreign(group: range) -> bool:
        filled = np.logical_or.reduce([table[column].filled for column in group])
        if not is_wide and {table.header[column] for column in columns} <= set(
            table.header[group.start : group.stop]
        ):
            return True  # Another table with the same headers.
        if all(table.header[column] for column in group):
            has_role = len(group) == 1 and any(
                pattern.fullmatch(table.labels[column])
                for column in group
                for pattern in (IDENTIFIER, COMPARISON)
            )
            return not (is_wide or has_role or filled[is_table_row].all())
        return not (len(group) == 1 and (filled == is_table_row).all())

    foreign = [group for group in (range(*pair) for pair in pairwise(bounds)) if is_foreign(group)]
    start = max((group.stop for group in foreign if group.stop <= min(columns)), default=0)
    return range(
        start, min((group.start for group in foreign if group.start > max(columns)), default=table.width)
    )


def _drop_trailing_blocks(table: InputTable, columns: Sequence[int]) -> InputTable:
    """Return `table` without the blocks that follow an empty row and differ from the first rows in `columns`."""
    height = table.body.height
    offset = max(height - _MAX_TRAILING_ROWS, 0)
    if not (starts := (np.flatnonzero(np.diff(table.body.row_numbers[offset:]) > 1) + offset + 1).tolist()):
        return table

    def get_rows(start: int, stop: int) -> list[list[str]]:
        return [[table[column][row] for column in columns] for row in range(start, min(stop, height))]

    reference = get_rows(0, min(starts[0], _MAX_REFERENCE_ROWS))
    if not any(_classify_cell(text) in ("grade", "number") for row in reference for text in row):
        is_single_row = len(reference) == 1  # It may be a second header, so the next rows count too.
        reference = get_rows(0, _MIN_REFERENCE_ROWS + 1) if is_single_row else reference
    kinds = [set(map(_classify_cell, cells)) - {""} for cells in zip(*reference, strict=True)]
    kinds = [column_kinds or set().union(*kinds) for column_kinds in kinds]
    header, end = [table.header[column] for column in columns], starts[0]
    for start, stop in pairwise([*starts, height]):
        rows = [row for row in get_rows(start, stop) if row != header]
        row_kinds = [list(map(_classify_cell, row)) for row in rows]
        matches = [
            [kind in expected for kind, expected in zip(row, kinds, strict=True) if kind] for row in row_kinds
        ]
        is_header = (
            row.count("text") > 1 and not (all(flags) if set(row) == {"text"} else any(flags))
            for row, flags in zip(row_kinds[:2], matches, strict=False)
        )
        if any(is_header) or _starts_with_matrix(rows):
            break
        if (flags := [flag for row in matches for flag in row]) and np.mean(flags) >= _MIN_MATCHING_SHARE:
            end = stop
    return table if end == height else replace(table, body=table.body.take(slice(end)))


def _classify_cell(text: str) -> str:
    """Return "" for a missing value, "text", "grade" for a ratio or a code of a scale, or "number"."""
    if np.isnan(number := parse_number_or_nan(text)):
        return "" if is_missing(text) else "text"
    return "grade" if number.is_integer() or is_on_scale(np.array([number]))[0] else "number"


def _starts_with_matrix(rows: Sequence[Sequence[str]]) -> bool:
    """Tell whether the first numbers in `rows` form a reciprocal matrix of three items that is not all ones."""
    numbers = np.array([list(map(parse_number_or_nan, row)) for row in rows[:6]], ndmin=2)
    is_number = ~np.isnan(numbers)
    block = numbers[is_number.any(axis=1)][:3, is_number.any(axis=0)][:, :3]
    return block.shape == (3, 3) and np.allclose(block * block.T, 1, atol=0.11) and bool((block != 1).any())
