"""The tables that ahpkit writes. They are detected by their exact wording, so that no item's name can mislead."""

from collections.abc import Callable

import numpy as np

from ahpkit.errors import AhpError
from ahpkit.io.assembly.comparisons import build_study
from ahpkit.io.combine import deduplicate_names
from ahpkit.io.context import ReadContext
from ahpkit.io.layouts.base import Parsed
from ahpkit.io.layouts.item_columns import PairColumns
from ahpkit.io.layouts.long import read_pair_rows
from ahpkit.io.layouts.matrices import read_matrices
from ahpkit.io.layouts.matrix_region import MatrixRegion
from ahpkit.io.layouts.pair_columns import WideTable
from ahpkit.io.layouts.pair_questions import PairColumnGroup
from ahpkit.io.layouts.wide import read_wide
from ahpkit.io.native_format import COMPARISON, LONG_HEADER, RESPONDENT, is_exact_header, parse_quoted_names
from ahpkit.io.respondent_columns import read_respondents
from ahpkit.io.sources.grid import Grid, GridColumn
from ahpkit.io.table import InputTable
from ahpkit.study.names import normalize_name
from ahpkit.study.study import Study


def read_native_long_table(grid: Grid, context: ReadContext) -> Parsed | None:
    """Read a table that starts with the exchange format's header, even if its items are numbers."""
    if grid.head[0][: len(LONG_HEADER)] != LONG_HEADER:
        return None
    table = InputTable.from_header_row(grid, 0)
    return read_pair_rows(PairColumns.from_indices(table, *map(LONG_HEADER.index, "ab")), context)


def read_native_wide_table(grid: Grid, context: ReadContext) -> Parsed | None:
    """Read a table whose headers quote each pair, and state that its numbers are ratios."""
    if (
        row := next((row for row, cells in enumerate(grid.head) if any(map(is_exact_header, cells))), None)
    ) is None:
        return None
    names = {
        column: parse_quoted_names(text)
        for column, text in enumerate(grid.head[row])
        if is_exact_header(text)
    }
    groups = [
        PairColumnGroup(comparison, first, second, (column,))
        for column, (first, second, comparison) in names.items()
    ]
    wide = WideTable(InputTable.from_header_row(grid, row), groups, mapped=True)
    return read_wide(wide, context.replace_options(codes="ratios", negative=None))


def read_native_matrices(
    grid: Grid, context: ReadContext, parse_cells: Callable[[MatrixRegion], MatrixRegion] | None = None
) -> Parsed | None:
    """Read matrices that each follow a row 'comparison', in runs that each follow a row 'respondent'."""
    starts = (row for row, cells in enumerate(grid.head) if cells[0] == RESPONDENT and not any(cells[2:]))
    if len(grid.columns) < 3 or (row := next(starts, None)) is None:
        return None
    if not any(_is_comparison_row(grid, index) for index in range(row, grid.height)):
        return None
    records: list[dict[str, str]] = []  # Each respondent's ID and attributes.
    last_rows, matrices = [], []
    while row < grid.height:
        if _is_comparison_row(grid, row):
            matrices.append(matrix := _locate_matrix(grid, row, str(len(records) - 1)))
            row = matrix.top + len(matrix.items)
            continue
        label, text, *others = grid.rows[row]
        if label == RESPONDENT:
            records.append({})
            last_rows.append(row)
        if any(others) or not label or label in records[-1]:
            raise AhpError(
                f"{grid.locate_cell(row, 0)}: this row is neither a part of a matrix nor a fact about a "
                f"respondent. Delete it, or put a line '{COMPARISON}' with the name above its matrix."
            )
        records[-1][label], last_rows[-1] = text, row
        row += 1
    if parse_cells:
        matrices = list(map(parse_cells, matrices))
    study = build_study(read_matrices(matrices, context), context)
    if not study.comparisons:
        raise AhpError(
            f"{grid.format_location()} has no answers in its matrices. Fill them in, and save it again."
        )
    # As a table, the records pass through the usual privacy rules.
    indices = list(map(int, study.respondents))
    header = list(dict.fromkeys(label for index in indices for label in records[index]))
    columns = [GridColumn.from_cells(records[index].get(label, "") for index in indices) for label in header]
    body = Grid(
        grid.file,
        grid.sheet,
        columns,
        grid.row_numbers[last_rows][indices],
        np.full(len(header), grid.column_numbers[1]),
    )
    ids = deduplicate_names([text or str(number) for number, text in enumerate(columns[0].to_list(), 1)])
    respondents = read_respondents(
        InputTable(header, [""] * len(header), body), (0, ids), np.arange(len(ids)), (), context
    )
    return Study(study.comparisons, *respondents), "matrices under each respondent's name"


def _is_comparison_row(grid: Grid, row: int) -> bool:
    return grid.rows[row][0] == COMPARISON and row + 1 < grid.height and not grid.rows[row + 1][0]


def _locate_matrix(grid: Grid, row: int, respondent: str) -> MatrixRegion:
    items, top = tuple(filter(None, grid.rows[row + 1])), row + 2
    row_keys = [normalize_name(cells[0]) for cells in grid.rows[top : top + len(items)]]
    if row_keys != list(map(normalize_name, grid.rows[row + 1][1 : len(items) + 1])):
        raise AhpError(
            f"{grid.locate_cell(row + 1, 0)}: the names down this matrix differ from those across it. "
            "Give its rows and its columns the same names, in the same order."
        )
    address, name = grid.get_address(row + 1, 0), grid.rows[row][1] or None
    return MatrixRegion(grid, top, range(1, len(items) + 1), items, address, name=name, respondent=respondent)
