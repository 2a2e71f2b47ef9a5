"""The rows of a table with one row for each pair: which are pairs, their section headings, and their ratios."""

import re
from dataclasses import replace

import numpy as np

from ahpkit._typing import Floats
from ahpkit.errors import AhpError
from ahpkit.io.cells.judgment_cells import CellRange, Responses
from ahpkit.io.cells.numbers import is_number, is_text, parse_number
from ahpkit.io.cells.proportions import may_be_proportions, mentions_proportions
from ahpkit.io.cells.ratios import read_ratios
from ahpkit.io.cells.two_column_judgments import (
    SHARES_DESCRIPTION,
    SideAndStrengthCells,
    read_share_ratios,
    read_sides_and_strengths,
)
from ahpkit.io.context import ReadContext
from ahpkit.io.keywords import ASKS_FOR_LESS
from ahpkit.io.layouts.column_roles import SAMPLE_SIZE, ColumnRoles
from ahpkit.io.layouts.item_columns import PairColumns
from ahpkit.io.layouts.summary_rows import find_long_summary_rows
from ahpkit.io.layouts.tick_scale import read_ticks
from ahpkit.io.sources.decimals import DecimalTokens
from ahpkit.io.sources.grid import GridColumn
from ahpkit.study.names import normalize_name
from ahpkit.study.study import DEFAULT_COMPARISON

MAX_TYPED_IDS, _MAX_TITLE_LENGTH = 5_000, 40
_B_OVER_A = re.compile(r"(?<![a-z])b[ _]?(?:/|:|over|to|vs)[ _]?a(?![a-z])", re.IGNORECASE)


def get_titles(pairs: PairColumns) -> tuple[str, ...]:
    texts = tuple(filter(None, pairs.table.upper_header))
    return pairs.titles or (texts if len(texts) == 1 and len(texts[0]) <= _MAX_TITLE_LENGTH else ())


def find_section_headings(pairs: PairColumns) -> GridColumn | None:
    """Return each row's heading, if rows with a single text divide the table into sections."""
    columns, is_pair = pairs.table.body.columns, pairs.a.filled & pairs.b.filled
    if is_pair.all():
        return None
    has_one_cell = np.sum([column.filled for column in columns], axis=0) == 1
    rows = np.flatnonzero(has_one_cell[:-1] & is_pair[1:])
    texts = ["".join(column[row] for column in columns) for row in rows.tolist()]
    if all(map(is_number, texts)):
        return None
    names = [text.rstrip(":") or DEFAULT_COMPARISON for text in (next(iter(get_titles(pairs)), ""), *texts)]
    return GridColumn.from_codes(names, np.searchsorted(rows, np.arange(len(is_pair)), "right"))


def fill_merged_cells(column: GridColumn) -> GridColumn:
    """Fill `column` down if it is written as merged cells are: each value once, with empty cells below."""
    if (filled := column.filled).all() or not filled[0]:
        return column
    return (
        column
        if (filled[1:] & filled[:-1] & (column.codes[1:] == column.codes[:-1])).any()
        else column.fill_down()
    )


def drop_non_pair_rows(pairs: PairColumns, roles: ColumnRoles, context: ReadContext) -> PairColumns:
    """Drop headings, repeated headers, legends and summaries, and fill in merged cells of the first item."""
    table, a, b = pairs[:3]
    is_other = np.zeros(table.body.height, bool)
    if not b.filled.all():
        # A row with a known item and a judgment lacks its second item, which is an error.
        rows = np.flatnonzero(b.filled)
        item_keys = set(map(normalize_name, (*a.take(rows).tokens, *b.tokens))) - {""}
        is_answered = np.logical_or.reduce([table[column].filled for column in roles.values])
        is_other = ~b.filled & ~(
            is_answered & a.map_tokens(lambda text: normalize_name(text) in item_keys, bool)
        )
    if (header := table.header[last := roles.values[-1]]) and header in table[last].tokens:
        is_other |= table[last].map_tokens(header.__eq__, bool) & b.map_tokens(
            table.header[pairs.used[-1]].__eq__, bool
        )
    is_summary = np.zeros(len(is_other), bool)
    if roles.respondent is not None and 2 < len(table[roles.respondent].tokens) < MAX_TYPED_IDS:
        keys = [a, b, *map(table.__getitem__, roles.comparisons)]
        is_summary = find_long_summary_rows(table[roles.respondent], keys, table[roles.values[0]])
    table = table.drop_rows(is_other, "non_pair_rows_skipped", "Skipped: not a pair", context)
    table = table.drop_rows(
        is_summary[~is_other], "summary_rows_skipped", "Skipped: a summary of the respondents", context
    )
    if table is not pairs.table:
        a, b = (side.take(np.flatnonzero(~(is_other | is_summary))) for side in (a, b))
    a = fill_merged_cells(a)
    for side, column in ((a, pairs.used[0]), (b, pairs.used[-1])):
        if not side.filled.all():
            location = table.body.locate_cell(int(side.filled.argmin()), column)
            raise AhpError(f"{location}: an item's name is missing. Fill it in, or delete the row.")
    return pairs._replace(table=table, a=a, b=b)


def read_row_ratios(roles: ColumnRoles, context: ReadContext) -> tuple[list[Floats], str]:
    """Return the ratios of each column of judgments, and the description of their format."""
    table, a, b = roles.pairs[:3]

    def get_cells(index: int, column: GridColumn | None = None) -> CellRange:
        column = table[index] if column is None else column
        texts = column.tokens.texts if isinstance(column.tokens, DecimalTokens) else column.tokens
        return CellRange(
            table.body,
            column.split_tokens(a, b) if index == roles.winner or any(map(is_text, texts)) else column,
            lambda row: table.body.get_address(row, index),
            lambda row: (a[row], b[row]),
            mentions_proportions(table.header[index], *table.upper_header),
        )

    if roles.has_ticks:
        sides, strengths = (
            get_cells(roles.values[0], column) for column in read_ticks(table, roles.values, context)
        )
        return read_sides_and_strengths(
            [SideAndStrengthCells(sides, [strengths])], context
        ), "a tick on a scale"
    if roles.winner is not None:
        ratios = _read_winner_ratios(get_cells(roles.winner), get_cells(roles.values[0]), context)
        is_loser = ASKS_FOR_LESS.fullmatch(table.labels[roles.winner])
        return ([1 / ratios], "loser and strength") if is_loser else ([ratios], "winner and strength")
    if roles.divisor is not None:
        return [
            read_share_ratios(get_cells(roles.values[0]), get_cells(roles.divisor), context)
        ], SHARES_DESCRIPTION
    # A column for each respondent is a survey, whose whole numbers beyond the scale may be positions.
    is_survey = len(roles.values) > 1 and any(
        (parse_number(token) or 0) > 9
        for column in roles.values
        for token in table[column].tokens[:SAMPLE_SIZE]
    )
    parsed = read_ratios(list(map(get_cells, roles.values)), context, is_survey=is_survey)
    if parsed.is_literal and all(_B_OVER_A.search(table.header[column]) for column in roles.values):
        return [1 / values for values in parsed.values], "ratios of b to a"
    return parsed.values, parsed.description


def _read_winner_ratios(winners: CellRange, strengths: CellRange, context: ReadContext) -> Floats:
    """Return each row's ratio. A strength is a multiplier or, with codes="proportions", the winner's share."""
    codes = context.options.codes
    if codes != "proportions" and (codes or not may_be_proportions(Responses([strengths], context))):
        return read_sides_and_strengths([SideAndStrengthCells(winners, [strengths])], context)[0]
    [odds] = read_ratios(
        [replace(strengths, get_pair=lambda _: ("the chosen item", "the other"))], context
    ).values
    # A constant multiplier of 2 yields 2, 1 or 1/2, whose logarithm is the side.
    constant = replace(strengths, column=GridColumn(["2"], np.zeros(len(odds), np.int8)))
    return odds ** np.log2(read_sides_and_strengths([SideAndStrengthCells(winners, [constant])], context)[0])
