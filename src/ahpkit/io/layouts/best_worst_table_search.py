"""Finding tables of best-worst ratings, with a row for each vector, item, rating or respondent."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ahpkit._typing import Ints
from ahpkit.io.best_worst_labels import (
    has_both_vector_labels,
    parse_choice_label,
    parse_vector_label,
    split_vector_header,
)
from ahpkit.io.cells.fuzzy_numbers import parse_number_list
from ahpkit.io.cells.numbers import is_missing, is_number, is_text, parse_number_or_nan
from ahpkit.io.context import ReadContext
from ahpkit.io.keywords import DERIVED_LABEL, IDENTIFIER, is_summary_label
from ahpkit.io.layouts.item_columns import VALUE
from ahpkit.io.respondent_columns import find_attribute_columns
from ahpkit.io.sources.grid import Grid, GridColumn
from ahpkit.io.table import InputTable
from ahpkit.study.names import normalize_name

_MAX_SAMPLED_TOKENS = 200
_ITEM_HEADER = re.compile(r"(?:sub ?)?(?:criteri\w+|item|factor)(?: name)?")


@dataclass(frozen=True)
class RatingTable:
    """A table, and what the cells of its `columns` rate. `vectors` and `item_codes` broadcast to (rows, columns).

    Attributes
    ----------
    label_columns : the columns that name a row's vector or item
    records : each row's respondent, if no column names them
    """

    table: InputTable
    columns: Sequence[int]
    vectors: Ints
    item_codes: Ints
    items: Sequence[str]
    label_columns: Sequence[int]
    records: Ints
    description: str


def find_rating_table(grid: Grid, context: ReadContext) -> RatingTable | None:
    """Return the first table that `grid` holds."""
    finders = _find_vector_rows, _find_vector_columns, _find_affixed_columns
    return next((table for find in finders for table in find(grid, context)), None)


def holds_ratings(column: GridColumn) -> bool:
    """Tell whether at least half of the first tokens of `column` are numbers or lists of numbers."""
    tokens = [token for token in column.tokens[:_MAX_SAMPLED_TOKENS] if not is_missing(token)]
    return 2 * sum(is_number(token) or bool(parse_number_list(token)) for token in tokens) >= len(tokens) > 0


def _find_vector_rows(grid: Grid, context: ReadContext) -> Iterator[RatingTable]:
    """Find a column that says which vector each row holds, and a column for each item to its right."""
    for index, column in enumerate(grid.columns):
        if not {0, 1} <= set(map(parse_vector_label, column.tokens[:_MAX_SAMPLED_TOKENS])):
            continue
        vectors = column.map_tokens(lambda text: {0: 0, 1: 1, None: -1}[parse_vector_label(text)], np.intp)
        rows = np.flatnonzero(vectors >= 0)
        rows = rows[rows - rows[0] == np.arange(len(rows))]  # Later runs are tables of their own.
        vectors = vectors[rows]
        if not 0 < rows[0] <= len(grid.head) or not np.ptp(vectors):
            continue
        table = InputTable.from_header_row(grid.take(slice(int(rows[-1]) + 1)), int(rows[0]) - 1)
        if has_both_vector_labels([table.header]):
            continue  # A matrix whose items are called BO and OW.
        if rating_rows := _find_rating_rows(table, index, vectors):
            yield rating_rows
            continue
        excluded = find_attribute_columns(table, context)
        columns = [
            other
            for other in range(index + 1, table.width)
            if table.header[other]
            and other not in excluded
            and parse_choice_label(table.header[other]) is None
            if holds_ratings(table[other]) or len(set(table[other].codes[:2])) > 1
        ]
        columns = [other for other in columns if not _is_derived(table, other)]
        item_columns = [other for other in columns if not _is_numeric_attribute(table[other], vectors)]
        columns = item_columns if len(item_columns) > 1 else columns
        if len(columns) > 1:
            codes, items = np.arange(len(columns)), [table.header[other] for other in columns]
            yield RatingTable(
                table,
                columns,
                vectors[:, None],
                codes,
                items,
                [index],
                _count_repeats(vectors),
                "a row for each vector",
            )


def _count_repeats(keys: Ints) -> Ints:
    """Return, for each of `keys`, the number of earlier equal ones."""
    order = np.argsort(keys, kind="stable")
    return (np.arange(len(keys)) - keys[order].searchsorted(keys[order]))[order.argsort()]


def _find_rating_rows(table: InputTable, vector_column: int, vectors: Ints) -> RatingTable | None:
    """Return the table if it has a row for each rating, with one column for the item and one for the value."""
    value_columns, item_columns = (
        [
            index
            for index, label in enumerate(table.labels)
            if pattern.fullmatch(label) and index != vector_column
        ]
        for pattern in (VALUE, _ITEM_HEADER)
    )
    if len(value_columns) != 1 or len(item_columns) != 1 or holds_ratings(table[item_columns[0]]):
        return None
    names = table[item_columns[0]].merge_tokens(normalize_name)
    return RatingTable(
        table,
        value_columns,
        vectors[:, None],
        names.codes[:, None],
        names.tokens,
        [vector_column, *item_columns],
        _count_repeats(2 * names.codes.astype(np.intp) + vectors),
        "a row for each rating",
    )


def _is_numeric_attribute(column: GridColumn, vectors: Ints) -> bool:
    """Tell whether both vectors have the same values, and one that no item can have in both."""
    numbers = column.fill_down().map_tokens(parse_number_or_nan, float)
    is_repeated = np.array_equal(numbers[vectors == 0], numbers[vectors == 1], equal_nan=True)
    return is_repeated and bool(((numbers <= 1) | (numbers > 9)).any())


def _is_derived(table: InputTable, column: int) -> bool:
    """Tell a column of results or remarks from an item's. An item, too, may be called Weight."""
    tokens = [token for token in table[column].tokens[:_MAX_SAMPLED_TOKENS] if not is_missing(token)]
    is_graded = all(token.isdecimal() and 1 <= int(token) <= 9 for token in tokens)
    label = table.labels[column]
    is_remark = not holds_ratings(table[column]) and any(len(token) > 2 for token in tokens)
    return is_remark or (not is_graded and bool(DERIVED_LABEL.search(label) or label in ("xi", "ksi", "ξ")))


def _find_vector_columns(grid: Grid, _context: ReadContext) -> Iterator[RatingTable]:
    """Find a column for each vector, and before them one that names each row's item."""
    for row, cells in enumerate(grid.head[:-2]):
        vectors = list(map(parse_vector_label, cells))
        if vectors.count(0) != 1 or vectors.count(1) != 1:
            continue
        columns = [vectors.index(0), vectors.index(1)]
        table = InputTable.from_header_row(grid, row)
        if not all(
            is_number(table[column][0]) or not is_text(table[column][1]) or holds_ratings(table[column])
            for column in columns
        ):
            continue  # Two forms side by side, with names under their labels.
        # In a table that is sorted by item, the respondents recur instead.
        sorted_id_columns = [
            index
            for index in range(min(columns))
            if IDENTIFIER.fullmatch(table.labels[index]) and _has_cycling_values(table, index, min(columns))
        ]
        candidates = [
            index
            for index in range(min(columns))
            if table[index][0]
            and (table[index][0] != table[index][1] or sorted_id_columns)
            and index not in sorted_id_columns
            and parse_choice_label(cells[index]) is None
        ]
        if not candidates:
            continue
        index = max(candidates, key=lambda index: (is_text(table[index][0]), index))
        is_item = table[index].map_tokens(lambda text: bool(text) and not is_summary_label(text), bool)
        is_item[1:] &= (np.diff(table.body.row_numbers) == 1) | np.isin(
            table[index].codes[1:], table[index].codes[:1]
        )
        table = InputTable(
            table.header, table.upper_header, table.body.take(slice(int(np.append(is_item, False).argmin())))
        )
        if table.body.height > 1 and not has_both_vector_labels([table[index].tokens]):
            names = table[index].merge_tokens(normalize_name)
            records = (
                _count_repeats(names.codes)
                if sorted_id_columns
                else np.cumsum(names.codes == names.codes[0]) - 1
            )
            yield RatingTable(
                table,
                columns,
                np.arange(2),
                names.codes[:, None],
                names.tokens,
                [index],
                records,
                "a row for each item",
            )


def _has_cycling_values(table: InputTable, index: int, stop: int) -> bool:
    """Tell whether column `index` is the only one before `stop` whose first rows differ, and its first value recurs."""
    differing = [other for other in range(stop) if table[other][0] != table[other][1]]
    return differing == [index] and int(np.count_nonzero(table[index].codes == table[index].codes[0])) > 1


def _find_affixed_columns(grid: Grid, _context: ReadContext) -> Iterator[RatingTable]:
    """Find headers that each name a vector and an item, such as BO_Cost."""
    for row, cells in enumerate(grid.head[:-1]):
        headers = {index: parts for index, text in enumerate(cells) if (parts := split_vector_header(text))}
        if len(headers) < 4:
            continue
        names = GridColumn.from_cells(item for _, item in headers.values()).merge_tokens(normalize_name)
        vectors = np.array([vector for vector, _ in headers.values()])
        if 2 * len(names.tokens) == len(headers) == 2 * vectors.sum():
            table = InputTable.from_header_row(grid, row)
            records = np.arange(table.body.height)
            yield RatingTable(
                table,
                list(headers),
                vectors,
                names.codes,
                names.tokens,
                [],
                records,
                "a row for each respondent",
            )
