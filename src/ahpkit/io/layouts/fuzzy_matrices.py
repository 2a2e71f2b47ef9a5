"""Fuzzy matrices. The crisp search runs on their middle values, so they get the same labels, titles and links."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ahpkit.errors import AhpError
from ahpkit.io.cells.fuzzy_numbers import FuzzyCellParser, join_numbers
from ahpkit.io.cells.numbers import is_text
from ahpkit.io.context import ReadContext
from ahpkit.io.layouts.base import Layout, Parsed, RegionProposal, Score
from ahpkit.io.layouts.fuzzy_blocks import CollapsedSheet, collapse_spanning_matrices
from ahpkit.io.layouts.fuzzy_columns import (
    LOWER,
    MIDDLE,
    join_component_columns,
    mentions_bound,
    split_component,
)
from ahpkit.io.layouts.fuzzy_diagonals import fill_blank_diagonals
from ahpkit.io.layouts.matrix_detection import detect_matrices
from ahpkit.io.layouts.matrix_region import ABSENT, MatrixRegion, count_block_mirrors
from ahpkit.io.layouts.native_tables import read_native_matrices
from ahpkit.io.native_format import RESPONDENT
from ahpkit.io.sources.grid import CellBox, Grid, GridColumn
from ahpkit.study.names import normalize_name
lazy from ahpkit.matrix.fuzzy_judgments import FuzzyCells
lazy from ahpkit.matrix.fuzzy_validation import describe_unsupported_number

_SCORE = Score.SIGNATURE + 1  # Above the native matrices too, whose cells may be fuzzy.
_MAX_SEARCHED_CELLS = 500_000
_BOUND_TITLE = re.compile(r"(?i)(?:[lu]|lower|upper)(?:[ _-]bounds?)?")


class _FuzzyMatrix(NamedTuple):
    """A matrix, and the text and the address of each of its cells, row by row."""

    matrix: MatrixRegion
    texts: list[str]
    addresses: list[str]


def _detect_fuzzy_matrices(grid: Grid, context: ReadContext) -> Iterator[RegionProposal[_FuzzyMatrix]]:
    if grid.height * len(grid.columns) > _MAX_SEARCHED_CELLS:
        return
    parser = FuzzyCellParser(context)
    if sheet := collapse_spanning_matrices(filled_grid := fill_blank_diagonals(grid)):
        yield from _propose_matrices(filled_grid, sheet, context)
    elif context.mapping.bounds or any(map(parser.is_fuzzy_column, grid.columns)):
        yield from _propose_matrices(grid, CollapsedSheet.from_grid(grid), context)
    if not mentions_bound(["\n".join(cells) for cells in grid.head]):
        return
    if (joined := join_component_columns(grid)) and len(joined[1]) > 1:
        for proposal in _propose_matrices(joined[0], CollapsedSheet.from_grid(joined[0]), context):
            yield proposal._replace(box=proposal.box._replace(right=grid.box.right), score=_SCORE - 1)
    yield from _propose_component_matrices(grid, context)


def _propose_matrices(
    grid: Grid, sheet: CollapsedSheet, context: ReadContext
) -> Iterator[RegionProposal[_FuzzyMatrix]]:
    parser, middles = FuzzyCellParser(context), {}
    for text in sorted(set(sheet.texts.flat), key=lambda text: text.endswith("*")):
        if numbers := parser.parse(text):
            middles[text] = repr(
                numbers[1] if len(numbers) == 3 else math.sqrt(abs(numbers[0] * numbers[-1]))
            )
    columns = [
        GridColumn.from_cells(middles.get(text, text) for text in texts) for texts in sheet.texts.T.tolist()
    ]
    for box, score, evidence, matrix in detect_matrices(replace(grid, columns=columns), context):
        cells = np.ix_(matrix.rows, matrix.columns)
        is_present = np.logical_and.outer(
            np.not_equal(matrix.rows, ABSENT), np.not_equal(matrix.columns, ABSENT)
        )
        texts = np.where(is_present, sheet.texts[cells], "").ravel().tolist()
        fuzzy_count = sum(text in middles for text in texts)
        if not fuzzy_count or (
            score < Score.LIKELY and (matrix.doubt or not all(map(is_text, matrix.items)))
        ):
            continue
        below = sheet.texts[max(matrix.rows) + 1 :, matrix.columns][:1].ravel()
        if len(matrix.items) == 2 and matrix.aliases and any(text in middles for text in below):
            continue  # The first rows of a scale's table of numbers and their reciprocals.
        rows, columns_of_cells = np.divmod(sheet.origins[cells][is_present], len(grid.columns))
        extent = grid.get_box(rows.min(), columns_of_cells.min(), rows.max(), columns_of_cells.max())
        origins = sheet.origins[cells][..., 0].ravel().tolist()
        addresses = [grid.get_address(*divmod(origin, len(grid.columns))) for origin in origins]
        payload = _FuzzyMatrix(matrix, texts, addresses)
        yield RegionProposal(_join_boxes(box, extent), _SCORE, f"fuzzy numbers; {evidence}", payload)


def _join_boxes(*boxes: CellBox) -> CellBox:
    tops, lefts, bottoms, rights = zip(*boxes, strict=True)
    return CellBox(min(tops), min(lefts), max(bottoms), max(rights))


def _propose_component_matrices(grid: Grid, context: ReadContext) -> Iterator[RegionProposal[_FuzzyMatrix]]:
    """Propose consecutive matrices whose titles say lower, middle and upper, in any order, as one."""
    runs: list[dict[int, RegionProposal[MatrixRegion]]] = [{}]
    for proposal in detect_matrices(grid, context):
        components = {parts[1] for parts in map(split_component, proposal.payload.titles[:2]) if parts}
        if len(components) != 1 or components & runs[-1].keys():
            runs.append({})
        if len(components) == 1:
            runs[-1][components.pop()] = proposal
    for run in runs:
        parts = {component: run[component].payload for component in sorted(run)}
        if len(parts) > 1 and _are_components(list(parts.values())):
            box = _join_boxes(*(proposal.box for proposal in run.values()))
            evidence = "matrices of lower bounds, middle values and upper bounds"
            yield RegionProposal(box, _SCORE, evidence, _join_components(parts))


def _are_components(parts: Sequence[MatrixRegion]) -> bool:
    """Tell the components of a fuzzy matrix, in ascending order, from crisp matrices such as those of scenarios."""
    mirrors = [count_block_mirrors(part.numbers) for part in parts if not part.doubt]
    if any(counts.clashing > max(counts.informative, 1) for counts in mirrors):
        return True  # A matrix of bounds is not reciprocal.
    if len({part.items for part in parts}) > 1:
        return False
    steps = np.diff([part.numbers for part in parts], axis=0)
    if len(parts) == 3 and np.count_nonzero((steps < 0).any(axis=0)) <= 1:
        return bool((steps > 0).any())
    is_triangle = not any(counts.reciprocal for counts in mirrors)
    return is_triangle and any(_BOUND_TITLE.fullmatch(title) for part in parts for title in part.titles[:2])


def _join_components(parts: dict[int, MatrixRegion]) -> _FuzzyMatrix:
    """Return the matrix of `parts`, which are by component in ascending order, or one that states their problem."""
    first, middle = next(iter(parts.values())), parts.get(MIDDLE)
    problem = ""
    if middle is None:
        problem = (
            f"found lower and upper bounds, but no matrix titled 'middle'. {describe_unsupported_number(2)}"
        )
    elif len(parts) < 3:
        title = "upper" if LOWER in parts else "lower"
        problem = (
            f"this fuzzy matrix has no {title} bounds. Put a matrix titled '{title}' next to the other two."
        )
    elif len({tuple(map(normalize_name, part.items)) for part in parts.values()}) > 1:
        problem = "the lower, middle and upper matrices have different items. Give all three the same, in the same order."
    if problem or middle is None:
        return _FuzzyMatrix(replace(first, problem=problem), [], [])
    cells = list(np.ndindex(middle.numbers.shape))
    texts = [join_numbers([part.texts[i][j] for part in parts.values()]) for i, j in cells]
    titles = tuple((split_component(title) or (title,))[0] for title in first.titles)
    return _FuzzyMatrix(replace(middle, titles=titles), texts, [middle.get_address(*cell) for cell in cells])


def _parse_fuzzy_matrix(payload: _FuzzyMatrix, context: ReadContext) -> Parsed:
    return [_attach_panel(payload, context)], "triangular fuzzy numbers in matrix form"


def _attach_panel(payload: _FuzzyMatrix, context: ReadContext) -> MatrixRegion:
    matrix, texts, addresses = payload
    n = len(matrix.items)
    if matrix.problem:
        raise AhpError(f"{matrix.location}: {matrix.problem}")
    numbers = FuzzyCellParser(context).read_numbers(
        texts, lambda index: matrix.grid.locate_addresses(addresses[index])
    )
    numbers = numbers.reshape(n, n, 3)
    is_lower = np.tri(n, k=-1, dtype=bool)
    for triangle, is_unused in (("upper", is_lower), ("lower", is_lower.T)):
        if context.options.triangle == triangle or not numbers[is_unused].any():  # Zeros are padding.
            numbers[is_unused] = np.nan
    cells = FuzzyCells.from_matrices(numbers)
    context.notes += cells.validate(
        n,
        lambda index: matrix.grid.locate_addresses(
            addresses[cells.row_index[index] * n + cells.column_index[index]]
        ),
    )
    return replace(matrix, panel=cells.to_panel(n, 1))


def _detect_native_matrices(grid: Grid, context: ReadContext) -> Iterator[RegionProposal[Grid]]:
    starts_with_id = grid.head[0][0] == RESPONDENT and not any(grid.head[0][2:])
    if starts_with_id and any(map(FuzzyCellParser(context).is_fuzzy_column, grid.columns)):
        yield RegionProposal(grid.box, _SCORE + 1, "the wording that ahpkit writes", grid)


def _parse_native_cells(matrix: MatrixRegion, context: ReadContext) -> MatrixRegion:
    """Return `matrix` with its panel if it has a fuzzy number, and otherwise unchanged."""
    texts = [text for row in matrix.texts for text in row]
    if not any(map(FuzzyCellParser(context).parse, texts)):
        return matrix
    addresses = [matrix.get_address(*cell) for cell in np.ndindex(len(matrix.items), len(matrix.items))]
    return _attach_panel(_FuzzyMatrix(matrix, texts, addresses), context)


def _parse_native_matrices(grid: Grid, context: ReadContext) -> Parsed | None:
    return read_native_matrices(grid, context, partial(_parse_native_cells, context=context))


FUZZY_MATRIX_LAYOUTS: dict[str, Layout[Any]] = {
    "native fuzzy matrices": Layout(_detect_native_matrices, _parse_native_matrices, _SCORE + 1),
    "fuzzy matrix": Layout(_detect_fuzzy_matrices, _parse_fuzzy_matrix, _SCORE),
}
