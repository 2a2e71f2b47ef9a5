"""Reading the cells of matrices: row over column, with each mirror cell as a check."""

from collections.abc import Sequence

import numpy as np

from ahpkit._typing import Bools, Floats
from ahpkit.errors import AhpError
from ahpkit.io.cells.judgment_cells import CellRange, quote_cell
from ahpkit.io.cells.numbers import is_text, parse_date_parts, parse_number
from ahpkit.io.cells.proportions import mentions_proportions
from ahpkit.io.cells.ratios import read_ratios
from ahpkit.io.context import ReadContext
from ahpkit.io.keywords import normalize_label
from ahpkit.io.layouts.base import JudgmentBlock, MirrorClash
from ahpkit.io.layouts.matrix_region import NO_UNIT_DIAGONAL, MatrixRegion
from ahpkit.io.sources.grid import GridColumn
from ahpkit.matrix.pair_indexing import get_pair_endpoints
from ahpkit.matrix.scales import MAX_RATIO
from ahpkit.matrix.validation import are_reciprocal, enforce_reciprocity
from ahpkit.progress import track_progress


def read_matrices(matrices: Sequence[MatrixRegion], context: ReadContext) -> list[JudgmentBlock]:
    """Return the judgments of each matrix. The cells of all are parsed together, as they share their codes."""
    ranges = {}
    for matrix in matrices:
        if matrix.problem:
            raise AhpError(f"{matrix.location}: {matrix.problem}")
        context.notes += matrix.notes
        if matrix.panel is None:
            _check_diagonal(matrix, context, is_strict=len(matrices) == 1)
            ranges[matrix] = _get_cell_range(matrix, context)
    ratios = (
        dict(zip(ranges, read_ratios(list(ranges.values()), context).values, strict=True)) if ranges else {}
    )
    blocks = []
    clashes: tuple[MirrorClash, ...]
    for matrix in track_progress(matrices, "Reading matrices"):
        if (panel := matrix.panel) is not None:
            first, second, values, bounds, clashes = (
                panel.row_index,
                panel.column_index,
                panel.value,
                panel.bounds,
                (),
            )
        else:
            first, second = get_pair_endpoints(len(matrix.items))
            (values, clashes), bounds = _compare_mirrors(matrix, ratios[matrix], context), None
        labels = matrix.titles, matrix.name, matrix.respondent, matrix.region
        block = JudgmentBlock(matrix.grid, matrix.address, matrix.items, first, second, values, *labels)
        blocks.append(block._replace(bounds=bounds, aliases=matrix.aliases, clashes=clashes))
    return blocks


def _check_diagonal(matrix: MatrixRegion, context: ReadContext, *, is_strict: bool) -> None:
    for i in np.flatnonzero(np.abs(matrix.numbers.diagonal() - 1) > 0).tolist():
        text, location = matrix.texts[i][i], matrix.grid.locate_addresses(matrix.get_address(i, i))
        if matrix.doubt == NO_UNIT_DIAGONAL:
            raise AhpError(
                f"{location}: found {quote_cell(text)} on the diagonal. A comparison matrix has 1s there; give the "
                "judgments themselves, not a normalised copy."
            )
        if is_strict:
            raise AhpError(f"{location}: found {text} on the diagonal. Put 1 there.")
        context.add_note("diagonal_ignored", t"Ignored {text} on the diagonal, where 1 belongs.", location)


def _get_cell_range(matrix: MatrixRegion, context: ReadContext) -> CellRange:
    """Return the cells row by row, without the diagonal, and with the dates that a mirror explains as fractions."""
    items, n = matrix.items, len(matrix.items)
    texts = [text for row in matrix.texts for text in row]
    texts[:: n + 1] = [""] * n
    dates = {text: parts for text in set(texts) if len(text) > 3 and (parts := parse_date_parts(text))}
    addresses = []
    for cell, text in enumerate(texts if dates else ()):
        i, j = divmod(cell, n)
        if text in dates and (mirror := parse_number(matrix.texts[j][i])):
            for numerator, denominator in (dates[text], dates[text][::-1]):
                if are_reciprocal(numerator / denominator, mirror):
                    texts[cell] = f"{numerator}/{denominator}"
                    addresses.append(matrix.get_address(i, j))
                    break
    if addresses:
        note = "Dates were read as the fractions that their mirror cells confirm."
        context.add_note("dates_confirmed_by_mirror", note, matrix.grid.locate_addresses(*addresses))
    column = GridColumn.from_cells(texts)
    if any(map(is_text, column.tokens)):  # A phrase's meaning depends on its pair.
        column = GridColumn(texts, np.arange(n * n))
    return CellRange(
        matrix.grid,
        column,
        lambda cell: matrix.get_address(*divmod(cell, n)),
        lambda cell: (items[cell // n], items[cell % n]),
        matrix.holds_proportions or mentions_proportions(*matrix.titles[:3]),
    )


def _compare_mirrors(
    matrix: MatrixRegion, ratios: Floats, context: ReadContext
) -> tuple[Floats, tuple[MirrorClash, ...]]:
    """Return each pair's ratio, and the mirror cells that disagree. Of two that agree, the larger is more precise."""
    n = len(matrix.items)
    ratios, (first, second) = ratios.reshape(n, n), get_pair_endpoints(n)
    upper, lower = ratios[first, second], ratios[second, first]
    is_clash = ~are_reciprocal(upper, lower) & ~np.isnan(upper + lower)
    if is_clash.any():
        is_rounded = _find_rounded_mirrors(ratios)
        is_clash &= ~(is_rounded | is_rounded.T)[first, second]
    values = np.where(is_clash, upper, enforce_reciprocity(ratios)[first, second])
    if np.isnan(values).all():
        values = _read_direct_values(matrix, context)
    clashes = tuple(
        MirrorClash(
            k,
            upper[k],
            lower[k],
            (matrix.get_address(first[k], second[k]), matrix.get_address(second[k], first[k])),
        )
        for k in np.flatnonzero(is_clash).tolist()
    )
    return values, clashes


def _find_rounded_mirrors(ratios: Floats) -> Bools:
    """Return the mask of the cells below 1 that are their mirror's reciprocal, rounded to one or two decimals."""
    tenths = np.abs(ratios - np.round(ratios, 1)) < 1e-9
    # Where other cells have two decimals, 0.2 beside a 6 is 1/5, not a rounded 1/6.
    tenths &= (ratios != 0.2) | tenths[ratios < 1].all()
    error = np.abs(ratios - 1 / ratios.T)
    return (ratios < 1) & ((tenths & (error < 0.0501)) | (error < 0.00501))


def _read_direct_values(matrix: MatrixRegion, context: ReadContext) -> Floats:
    """Return the ratios of the values in a column "Direct values" beside an empty matrix, or else NaN."""
    grid, rows, column = matrix.grid, matrix.rows, max(matrix.columns) + 1
    first, second = get_pair_endpoints(len(rows))
    header = grid.rows[matrix.top - 1][column] if matrix.top > 0 and column < len(grid.columns) else ""
    texts = [grid.rows[row][column] for row in rows] if normalize_label(header).startswith("direct") else []
    if not any(texts):
        return np.full(len(first), np.nan)
    values = np.array([parse_number(text) or 0 for text in texts], float)
    if (is_invalid := ~((values > MAX_RATIO**-0.5) & (values < MAX_RATIO**0.5))).any():
        position = int(is_invalid.argmax())
        location = grid.locate_cell(rows[position], column)
        raise AhpError(
            f"{location}: found {quote_cell(texts[position])}. Give each item a direct value above 0."
        )
    note = "An empty matrix was filled with the ratios of the direct values beside it; more counts as better."
    context.add_note(
        "direct_values_used", note, grid.locate_addresses(*(grid.get_address(row, column) for row in rows))
    )
    return values[first] / values[second]
