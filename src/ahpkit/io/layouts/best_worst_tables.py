"""Reading the respondents, comparisons and ratings of a best-worst table."""

import numpy as np

from ahpkit._typing import Ints
from ahpkit.errors import AhpError
from ahpkit.io.best_worst_labels import (
    parse_choice_label,
)
from ahpkit.io.cells.best_worst_ratings import FUZZY_BEST_WORST_REFUSAL, read_best_worst_panel
from ahpkit.io.context import ReadContext
from ahpkit.io.keywords import COMPARISON
from ahpkit.io.layouts.base import JudgmentBlock, Parsed
from ahpkit.io.layouts.best_worst_table_search import RatingTable, holds_ratings
from ahpkit.io.respondent_columns import find_id_column, read_respondents
from ahpkit.io.sources.grid import Grid, GridColumn
from ahpkit.study.names import normalize_name
from ahpkit.study.study import DEFAULT_COMPARISON, Comparison, Study


def _find_key_columns(
    ratings: RatingTable, context: ReadContext
) -> tuple[int | None, int | None, dict[int, int]]:
    """Return the columns of the respondent, of the comparison, and by vector of the best and the worst item."""
    table, used = ratings.table, {*ratings.columns, *ratings.label_columns}
    free = [index for index in range(table.width) if index not in used and any(table[index].tokens)]
    choices = {
        vector: index for index in free if (vector := parse_choice_label(table.header[index])) is not None
    }
    comparison = next((index for index in free if COMPARISON.fullmatch(table.labels[index])), None)
    if name := context.mapping.columns.get("comparison"):
        comparison = table.require_column(name)
    used |= {*choices.values(), *([] if comparison is None else [comparison])}
    respondent = find_id_column(table, used, context)
    is_row_number = (
        respondent is not None
        and len(table[respondent].tokens) == table.body.height
        and ratings.label_columns
    )
    if (respondent is None or is_row_number) and not context.options.id_column_name:
        # Under any header, a column with one distinct value for each pair of vectors names the respondents.
        candidates = (
            index
            for index in free
            if index not in used and index < min(ratings.columns) and ratings.label_columns
        )
        respondent = next(
            (index for index in candidates if _identifies_records(table[index], ratings.records)), None
        )
    return respondent, comparison, choices


def _identifies_records(column: GridColumn, records: Ints) -> bool:
    return bool(column[0]) and np.array_equal(column.fill_down().merge_tokens().codes, records)


def read_rating_table(ratings: RatingTable, sheet: Grid, context: ReadContext) -> Parsed:
    """Return a study or, for one unnamed respondent, a block for each comparison."""
    table = ratings.table
    unnamed = [
        index
        for index in range(ratings.columns[0], ratings.columns[-1])
        if not table.header[index] and holds_ratings(table[index])
    ]
    if unnamed and len(unnamed) == 2 * (len(ratings.columns) - 1):  # Each name spans three columns.
        raise AhpError(f"{table.body.locate_columns(unnamed[:2])}: {FUZZY_BEST_WORST_REFUSAL}")
    if unnamed:
        raise AhpError(
            f"{table.body.locate_columns(unnamed[:1])}: these ratings have no header. Name their item."
        )
    id_column, comparison_column, choice_columns = _find_key_columns(ratings, context)
    names = GridColumn([""], np.zeros(table.body.height, np.intp))
    if comparison_column is not None:
        names = table[comparison_column].fill_down().merge_tokens(normalize_name)
    ids = None if id_column is None else table[id_column].fill_down().merge_tokens()
    respondent_index = (
        (ratings.records if len(names.tokens) == 1 else names.codes * 0) if ids is None else ids.codes
    )
    comparisons = [
        _read_comparison(
            ratings, name, np.flatnonzero(names.codes == code), respondent_index, choice_columns, context
        )
        for code, name in enumerate(names.tokens)
    ]
    description = f"best-worst ratings, {ratings.description}"
    if ids is None and not respondent_index.any():
        address = table.body.get_address(0, ratings.columns[0])
        corners = [table.header[0]] if ratings.label_columns == [0] and ratings.vectors.ndim == 2 else []
        titles = ("", *filter(None, [*table.upper_header[:1], *corners]))
        return [build_block(sheet, address, comparison, titles) for comparison in comparisons], description
    used = {*ratings.columns, *ratings.label_columns, *choice_columns.values(), comparison_column} - {None}
    id_texts = None if ids is None or id_column is None else (id_column, ids.tokens)
    respondents = read_respondents(
        table, id_texts, respondent_index, [index for index in used if index is not None], context
    )
    return Study(tuple(comparisons), *respondents), description


def build_block(grid: Grid, address: str, comparison: Comparison, titles: tuple[str, ...]) -> JudgmentBlock:
    """Return the block of a comparison that has one respondent."""
    panel, name = comparison.panel, None if comparison.name == DEFAULT_COMPARISON else comparison.name
    judgments = panel.row_index, panel.column_index, panel.value
    return JudgmentBlock(grid, address, comparison.items, *judgments, titles, name, roles=panel.roles)


def _read_comparison(
    ratings: RatingTable,
    name: str,
    rows: Ints,
    respondent_index: Ints,
    choice_columns: dict[int, int],
    context: ReadContext,
) -> Comparison:
    table, body = ratings.table, ratings.table.body
    cells = np.column_stack([np.array(table[column].to_list(), object) for column in ratings.columns])
    indices = np.indices(cells.shape)
    arrays = np.broadcast_arrays(
        respondent_index[:, None], ratings.vectors, ratings.item_codes, *indices, cells
    )
    respondents, vectors, codes, cell_rows, cell_columns, texts = (array[rows].ravel() for array in arrays)
    # In a table of several comparisons, the items of the others are empty.
    item_codes = np.unique(codes if len(rows) == body.height else codes[texts != ""])
    cell_indices = np.flatnonzero(np.isin(codes, item_codes))
    shape = int(respondent_index.max()) + 1, 2, len(item_codes)
    targets = respondents[cell_indices], vectors[cell_indices], item_codes.searchsorted(codes[cell_indices])
    sources = np.full(shape, -1)
    sources[targets] = cell_indices

    def locate_cell(index: int) -> str:
        return body.locate_cell(cell_rows[index], ratings.columns[cell_columns[index]])

    if len(repeats := cell_indices[sources[targets] != cell_indices]):
        raise AhpError(
            f"{locate_cell(repeats[0])}: the same respondent gives this rating again further down. Keep one pair "
            "of vectors, or tell them apart in a column 'respondent' or 'comparison'."
        )

    def locate(respondent: int, vector: int, item: int | None) -> str:
        candidates = [*sources[respondent, vector, item or 0 :], sources[respondent].max()]
        return locate_cell(next(index for index in candidates if index >= 0))

    choices = np.full(shape[:2], "", object)
    for vector, column in choice_columns.items():
        filled = rows[table[column].filled[rows]]
        choices[respondent_index[filled], vector] = table[column].take(filled).to_list()
    items = [ratings.items[code] for code in item_codes]
    panel = read_best_worst_panel(np.append(texts, "")[sources], items, choices, locate, context)
    return Comparison.from_panel(name or DEFAULT_COMPARISON, items, panel)
