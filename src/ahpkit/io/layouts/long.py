"""Reading a table with one row for each pair: ratios, a winner and a multiplier, or ticks on a scale."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ahpkit._typing import Bools, Floats, Ints
from ahpkit.errors import AhpError
from ahpkit.io.cells.judgment_cells import quote_cell
from ahpkit.io.context import ReadContext
from ahpkit.io.layouts.base import JudgmentBlock, Parsed
from ahpkit.io.layouts.column_roles import ColumnRoles, assign_roles, check_for_side_column
from ahpkit.io.layouts.item_columns import PairColumns
from ahpkit.io.layouts.long_rows import (
    MAX_TYPED_IDS,
    drop_non_pair_rows,
    fill_merged_cells,
    find_section_headings,
    get_titles,
    read_row_ratios,
)
from ahpkit.io.layouts.separating_columns import assign_separating_columns
from ahpkit.io.privacy import is_personal_name
from ahpkit.io.respondent_columns import read_respondents
from ahpkit.io.sources.grid import Grid, GridColumn, get_code_dtype
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.validation import MAX_ITEMS
from ahpkit.study.names import normalize_name
from ahpkit.study.study import DEFAULT_COMPARISON, Comparison, Study


class _ComparisonRows(NamedTuple):
    """The rows of one comparison. `first` and `second` index its own `items`."""

    name: str | None
    rows: Ints | slice
    items: tuple[str, ...]
    first: Ints
    second: Ints


class PairRows(NamedTuple):
    """One comparison's rows, as the arguments of `Panel.from_judgments` and then their numbers in the file."""

    item_count: int
    respondent_count: int
    respondent_index: Ints
    first: Ints
    second: Ints
    ratios: Floats
    row_numbers: Ints


type PanelBuilder = Callable[[PairRows], Panel]


def read_pair_rows(
    pairs: PairColumns, context: ReadContext, build_panel: PanelBuilder | None = None
) -> Parsed | None:
    """Return a study or, if the table names no respondents, blocks; and the description of the layout.

    `build_panel` adds what a ratio does not hold, such as fuzzy bounds.
    """
    if not pairs.table.body.height or not (roles := assign_roles(pairs, context)).values:
        return None
    pairs.table.check_overflow()
    headings = None if roles.comparisons else find_section_headings(pairs)
    if headings is not None:
        roles.comparisons = [pairs.table.width]
        pairs = pairs._replace(table=pairs.table.append_column(headings))
    roles.pairs = pairs = drop_non_pair_rows(pairs, roles, context)
    if not pairs.table.body.height:
        return None
    names, first, second = _encode_items(pairs)
    assign_separating_columns(roles, first, second, context)
    check_for_side_column(roles, context)
    ratios, description = read_row_ratios(roles, context)
    for column, values in zip(roles.values, ratios, strict=False):
        _check_rows(pairs, column, first == second, values, context)
    if roles.winner is not None or roles.has_ticks:  # A template has rows for more items than were used.
        judged_items = np.union1d(first[~np.isnan(ratios[0])], second[~np.isnan(ratios[0])])
        second = np.where(np.isin(first, judged_items) & np.isin(second, judged_items), second, first)
    parts = _split_comparisons(roles, names, first, second)
    layout = f"one row for each pair, {description}"
    if roles.respondent is None:
        blocks = _build_blocks(roles, parts, ratios, context, are_titles=headings is not None)
        if build_panel:
            row_numbers = [pairs.table.body.row_numbers[part.rows] for part in parts] * len(ratios)
            blocks = [_rebuild_block(*entry, build_panel) for entry in zip(blocks, row_numbers, strict=True)]
        return blocks, layout
    if headings is not None:
        context.titles.update(set(headings.tokens) - {DEFAULT_COMPARISON})
    return _build_study(roles, roles.respondent, parts, ratios[0], context, build_panel), layout


def _rebuild_block(block: JudgmentBlock, row_numbers: Ints, build_panel: PanelBuilder) -> JudgmentBlock:
    judgments = np.zeros(len(row_numbers), np.int32), block.first, block.second, block.value
    panel = build_panel(PairRows(len(block.items), 1, *judgments, row_numbers))
    block = block._replace(first=panel.row_index, second=panel.column_index, value=panel.value)
    return block._replace(bounds=panel.bounds, roles=panel.roles)


def _encode_items(pairs: PairColumns) -> tuple[list[str], Ints, Ints]:
    """Return the items in order of first occurrence, and the indices of each row's two."""
    sides = (pairs.a, pairs.b)
    occurrences = (
        (row, side, code) for side in (0, 1) for code, row in enumerate(sides[side].first_rows.tolist())
    )
    names = (
        GridColumn.from_cells(sides[side].tokens[code] for _, side, code in sorted(occurrences))
        .merge_tokens(normalize_name)
        .tokens
    )
    indices = {normalize_name(name): index for index, name in enumerate(names)}
    first, second = (
        side.map_tokens(lambda name: indices[normalize_name(name)], get_code_dtype(len(names)))
        for side in sides
    )
    return list(names), first, second


def add_unanswered_note(body: Grid, mask: Bools, context: ReadContext) -> None:
    if (rows := np.flatnonzero(mask)).size:
        text = t"Skipped: pairs without an answer ({len(rows):,})"
        context.add_note("unanswered_pairs_skipped", text, body.locate_rows(rows))


def _check_rows(
    pairs: PairColumns, column: int, is_diagonal: Bools, values: Floats, context: ReadContext
) -> None:
    """Note the unanswered pairs, and set `values` to NaN where an item is compared with itself."""
    add_unanswered_note(pairs.table.body, np.isnan(values) & ~is_diagonal, context)
    for row in np.flatnonzero(is_diagonal)[np.abs(values[is_diagonal] - 1) > 1e-9].tolist():
        raise AhpError(
            f"{pairs.table.body.locate_cell(row, column)}: {quote_cell(pairs.a[row])} is compared with itself, and the "
            "answer is not 1. Correct one of the names. (Names that differ only in case or spacing are one item.)"
        )
    values[is_diagonal] = np.nan


def _split_comparisons(
    roles: ColumnRoles, names: Sequence[str], first: Ints, second: Ints
) -> list[_ComparisonRows]:
    table = roles.pairs.table
    groups: list[tuple[str | None, Ints | slice]] = [(None, slice(None))]
    if columns := [fill_merged_cells(table[column]) for column in roles.comparisons]:
        column = columns[0]
        if len(columns) > 1:
            column = column.split_tokens(*columns[1:])
            column = GridColumn(
                [
                    " / ".join(filter(None, (part[row] for part in columns[::-1])))
                    for row in column.first_rows
                ],
                column.codes,
            )
        column = column.merge_tokens(lambda name: normalize_name(name or DEFAULT_COMPARISON))
        row_groups: Sequence[Ints | slice] = [slice(None)]
        if len(column.tokens) > 1:
            row_groups = np.split(
                np.argsort(column.codes, kind="stable"), np.cumsum(np.bincount(column.codes))[:-1]
            )
        groups = [
            (name or DEFAULT_COMPARISON, rows) for name, rows in zip(column.tokens, row_groups, strict=True)
        ]
    parts = []
    for name, rows in groups:
        sides = [first[rows], second[rows]]
        is_pair = sides[0] != sides[1]
        sequence = np.column_stack(sides if is_pair.all() else [side[is_pair] for side in sides]).ravel()
        starts = GridColumn(names, sequence).first_rows
        if len(order := np.flatnonzero(starts < len(sequence))) > MAX_ITEMS:
            raise AhpError(
                f"{table.body.format_location()}: a comparison has at most {MAX_ITEMS} items, but {name or 'this one'} "
                f"has {len(order):,}. Split them into groups, named in a column 'comparison'."
            )
        order = order[np.argsort(starts[order])]
        indices = np.zeros(len(names), np.int16)
        indices[order] = np.arange(len(order))
        if len(order):
            parts.append(
                _ComparisonRows(
                    name,
                    rows,
                    tuple(names[index] for index in order.tolist()),
                    indices[sides[0]],
                    indices[sides[1]],
                )
            )
    return parts


def _build_blocks(
    roles: ColumnRoles,
    parts: Sequence[_ComparisonRows],
    ratios: list[Floats],
    context: ReadContext,
    *,
    are_titles: bool,
) -> list[JudgmentBlock]:
    """If `are_titles`, the names of `parts` are headings, which may name a criterion or a respondent."""
    table, blocks = roles.pairs.table, []
    if columns := roles.unassigned:
        text = t"Skipped, as not judgments: {table.format_headers(columns)}."
        context.add_note("non_judgment_columns_skipped", text, table.body.locate_columns(columns))
    for number, (column, values) in enumerate(zip(roles.values, ratios, strict=False), 1):
        for part in parts:
            address = table.body.get_address(
                0 if isinstance(part.rows, slice) else int(part.rows[0]), roles.pairs.used[0]
            )
            titles, name = ((part.name or "",), None) if are_titles else (get_titles(roles.pairs), part.name)
            block = JudgmentBlock(
                table.body,
                address,
                part.items,
                part.first,
                part.second,
                values[part.rows],
                ("", *titles),
                name,
            )
            header = table.header[column]
            if len(ratios) > 1 and context.options.pool is False:
                block = block._replace(name=f"{part.name}: {header}" if part.name else header or None)
            elif len(ratios) > 1:
                block = block._replace(
                    respondent=header if header and not is_personal_name(header) else str(number)
                )
            blocks.append(block)
    return blocks


def _build_study(
    roles: ColumnRoles,
    id_column: int,
    parts: Sequence[_ComparisonRows],
    ratios: Floats,
    context: ReadContext,
    build_panel: PanelBuilder | None,
) -> Study:
    table = roles.pairs.table
    if not (ids := fill_merged_cells(table[id_column])).filled.all():
        location = table.body.locate_cell(int(ids.filled.argmin()), id_column)
        raise AhpError(f"{location}: the respondent is missing. Fill it in, or delete the row.")

    def normalize_id(text: str) -> str:
        """Initials that differ in case are different respondents."""
        return text if len(text) <= 2 and text.isalpha() else normalize_name(text)

    spelling_count = len(set(ids.tokens))
    ids = ids.merge_tokens(normalize_id if spelling_count < MAX_TYPED_IDS else str)
    if len(ids.tokens) < spelling_count:
        text = "IDs that differ only in case or spacing were read as one person."
        context.add_note("ids_merged", text, table.body.locate_columns([id_column]))
    respondents = read_respondents(table, (id_column, ids.tokens), ids.codes, roles.used, context)
    comparisons = []
    for part in parts:
        judgments = ids.codes[part.rows], part.first, part.second, ratios[part.rows]
        rows = PairRows(len(part.items), len(ids.tokens), *judgments, table.body.row_numbers[part.rows])
        panel = build_panel(rows) if build_panel else Panel.from_judgments(*rows[:-1])
        comparisons.append(Comparison.from_panel(part.name or DEFAULT_COMPARISON, part.items, panel))
    return Study(tuple(comparisons), *respondents)
