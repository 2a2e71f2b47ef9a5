"""The layouts of tables, with one row for each respondent or for each pair, and the scores of their evidence."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ahpkit.errors import AhpError
from ahpkit.formatting import format_count
from ahpkit.io.context import ReadContext
from ahpkit.io.layouts.base import Layout, MalformedLayoutError, Parsed, RegionProposal, Score
from ahpkit.io.layouts.bpmsg import BPMSG_LAYOUT
from ahpkit.io.layouts.column_roles import holds_responses
from ahpkit.io.layouts.item_columns import (
    VALUE,
    PairColumns,
    find_items_by_content,
    find_items_by_header,
    find_mapped_items,
    find_pair_list,
)
from ahpkit.io.layouts.long import read_pair_rows
from ahpkit.io.layouts.native_questionnaires import answer_sheet, qualtrics_export
from ahpkit.io.layouts.native_tables import (
    read_native_long_table,
    read_native_matrices,
    read_native_wide_table,
)
from ahpkit.io.layouts.pair_columns import (
    WideTable,
    build_wide_table,
    find_mapped_pairs,
    find_pair_header,
    find_pairs_in_responses,
)
from ahpkit.io.layouts.table_extent import trim_table
from ahpkit.io.layouts.tick_scale import find_tick_tables
from ahpkit.io.layouts.wide import read_wide
from ahpkit.io.sources.grid import Grid
from ahpkit.io.table import InputTable

# Headers that form a cycle of pairs outrank a matrix, since a few rows of a survey can be reciprocal by chance.
_CYCLIC_HEADERS = Score.ARITHMETIC + 5
_MAX_TABLES = 500  # Of one layout on one sheet; each costs a pass over the sheet.

# A table, and the cells that its detector saw.
type _Payload = tuple[WideTable | PairColumns, Grid]
type _Proposals = Iterator[RegionProposal[_Payload]]


def _parse_table(payload: _Payload, context: ReadContext) -> Parsed | None:
    table, grid = payload
    body = table.table.body
    columns = table.used_columns if isinstance(table, WideTable) else table.used
    stop = grid.row_numbers.searchsorted(body.row_numbers[-1]) + 1 if body.height else grid.height
    if stop < grid.height and any(grid.columns[column].filled[stop:].any() for column in columns):
        text = "The table ends at this row: below an empty row, the cells have another form."
        context.add_note("table_ends", text, body.locate_rows(np.array([body.height - 1])))
    return read_wide(table, context) if isinstance(table, WideTable) else read_pair_rows(table, context)


def _propose_wide(
    grid: Grid, wide: WideTable, score: int, evidence: str, context: ReadContext
) -> RegionProposal[_Payload]:
    table, box = trim_table(grid, wide.table, wide.used_columns, context, is_wide=True)
    return RegionProposal(box, score, evidence, (wide._replace(table=table), grid))


def _propose_long(
    grid: Grid, pairs: PairColumns, score: int, evidence: str, context: ReadContext
) -> RegionProposal[_Payload]:
    table = pairs.table
    others = [column for column in range(min(pairs.used), table.width) if column not in pairs.used]
    value_columns = (
        column for column in others if VALUE.fullmatch(table.labels[column]) or holds_responses(table[column])
    )
    columns = sorted({*pairs.used, next(value_columns, pairs.used[0])})
    table, box = trim_table(grid, table, columns, context, is_wide=False)
    a, b = (
        side if len(side) == table.body.height else side.take(slice(table.body.height))
        for side in (pairs.a, pairs.b)
    )
    return RegionProposal(box, score, evidence, (pairs._replace(table=table, a=a, b=b), grid))


def _detect_mapped(grid: Grid, context: ReadContext) -> _Proposals:
    evidence = "the mapping names its columns"
    try:
        if context.mapping.pairs:
            yield _propose_wide(grid, find_mapped_pairs(grid, context), Score.MAPPED, evidence, context)
        elif {"a", "b"} <= context.mapping.columns.keys():
            yield _propose_long(grid, find_mapped_items(grid, context), Score.MAPPED, evidence, context)
    except AhpError as error:  # Another sheet of the workbook may have the columns.
        raise MalformedLayoutError(error.message) from None


def _repeat_detection(
    propose: Callable[[Grid, ReadContext], RegionProposal[_Payload] | None],
) -> Callable[[Grid, ReadContext], _Proposals]:
    """Return a detector that calls `propose` on what its earlier proposals leave of the sheet."""

    def detect(grid: Grid, context: ReadContext) -> _Proposals:
        for _ in range(_MAX_TABLES):
            if not grid.height or (proposal := propose(grid, context)) is None:
                return
            yield proposal
            if proposal.box.bottom == grid.box.bottom and proposal.box.right == grid.box.right:
                return
            grid = grid.remove_boxes([proposal.box._replace(top=0)])

    return detect


def _propose_by_pair_header(grid: Grid, context: ReadContext) -> RegionProposal[_Payload] | None:
    if {"a", "b", "value"} <= set(grid.head[0]) or (header := find_pair_header(grid)) is None:
        return None
    row, reading = header
    score: int = Score.HEADERS if reading.is_explicit and len(reading.pairs) > 1 else Score.GUESS + 2
    table, box = trim_table(
        grid, InputTable.from_header_row(grid, row), list(reading.pairs), context, is_wide=True
    )
    wide = build_wide_table(table, reading.pairs, context)
    evidence = f"the headers name {format_count(len(wide.groups), 'pair')}"
    return RegionProposal(box, _CYCLIC_HEADERS if reading.cyclic else score, evidence, (wide, grid))


def _detect_ticks(grid: Grid, _context: ReadContext) -> _Proposals:
    for part, pairs in find_tick_tables(grid):
        yield RegionProposal(
            part.box, Score.HEADERS + 1, "one tick in each row under a symmetric scale", (pairs, part)
        )


def _propose_by_side_headers(grid: Grid, context: ReadContext) -> RegionProposal[_Payload] | None:
    pairs = find_items_by_header(grid)
    return pairs and _propose_long(
        grid, pairs, Score.HEADERS - 1, "two headers name the sides of a pair", context
    )


def _propose_pair_list(grid: Grid, context: ReadContext) -> RegionProposal[_Payload] | None:
    pairs = find_pair_list(grid)
    return pairs and _propose_long(grid, pairs, Score.HEADERS - 2, "a column lists pairs", context)


def _detect_choices(grid: Grid, context: ReadContext) -> _Proposals:
    if wide := find_pairs_in_responses(grid, context):
        yield _propose_wide(grid, wide, Score.GUESS + 1, "the responses name the items", context)


def _detect_long_by_content(grid: Grid, context: ReadContext) -> _Proposals:
    if pairs := find_items_by_content(grid):
        evidence = "two columns share their names" if len(pairs.used) > 1 else "a column lists pairs"
        yield _propose_long(grid, pairs, Score.GUESS, evidence, context)


def _build_native_layout(read: Callable[[Grid, ReadContext], Parsed | None]) -> Layout[Grid]:
    """Wrap a function that returns None unless the sheet has the exact wording that ahpkit writes."""
    evidence = "the wording that ahpkit writes"
    return Layout(
        lambda grid, _: [RegionProposal(grid.box, Score.SIGNATURE, evidence, grid)], read, Score.SIGNATURE
    )


TABLE_LAYOUTS: dict[str, Layout[Any]] = {
    "mapped table": Layout(_detect_mapped, _parse_table, Score.MAPPED),
    "BPMSG template": BPMSG_LAYOUT,
    "answer sheet": _build_native_layout(answer_sheet),
    "Qualtrics questionnaire": _build_native_layout(qualtrics_export),
    "native long table": _build_native_layout(read_native_long_table),
    "native wide table": _build_native_layout(read_native_wide_table),
    "native matrices": _build_native_layout(read_native_matrices),
    "wide table": Layout(_repeat_detection(_propose_by_pair_header), _parse_table, _CYCLIC_HEADERS),
    "tick scale": Layout(_detect_ticks, _parse_table, Score.HEADERS + 1),
    "long table": Layout(_repeat_detection(_propose_by_side_headers), _parse_table, Score.HEADERS - 1),
    "pair list": Layout(_repeat_detection(_propose_pair_list), _parse_table, Score.HEADERS - 2),
    "choice table": Layout(_detect_choices, _parse_table, Score.GUESS + 1),
    "long table by content": Layout(_detect_long_by_content, _parse_table, Score.GUESS),
}
