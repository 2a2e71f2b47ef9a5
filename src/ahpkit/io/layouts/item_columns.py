"""Finding the two items of each row, in a table with one row for each pair."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from ahpkit.io.cells.numbers import is_number, is_text, parse_date_parts, parse_number
from ahpkit.io.context import ReadContext
from ahpkit.io.keywords import normalize_label
from ahpkit.io.layouts.headers import contains_versus, find_header_readings
from ahpkit.io.layouts.matrix_detection import is_matrix_header
from ahpkit.io.sources.grid import Grid, GridColumn
from ahpkit.io.table import InputTable, find_header_row
from ahpkit.study.names import normalize_name

_MAX_SEARCHED_COLUMNS, _MAX_PAIR_TEXT_COLUMNS, _MAX_DISTINCT_NAMES = 40, 5, 40_000
_MIN_SHARED_NAMES = 0.2  # As a share of all names in the two columns.

_FIRST_SIDE_WORDS = ("a", "1", "i", "x", "left", "first", "row", "from", "winner", "source", "more")
_SECOND_SIDE_WORDS = ("b", "2", "j", "y", "right", "second", "col", "to", "loser", "target", "less")
_SIDE_WORDS = frozendict(zip(_FIRST_SIDE_WORDS, _SECOND_SIDE_WORDS, strict=True))
_ITEM_NOUNS = re.compile(
    r"(?:items?|[ck]riteri\w+|crit|c|id|factors?|alternati\w+|alt|options?|elements?|objects?|attributes?|name|label|important|side| )*"
)
VALUE = re.compile(
    r"(?:saaty |ahp )?(?:values?|val|ratios?|judge?ments?|scores?|intensity|strength|multiplier|importance|ratings?|"
    r"scale|answer|response|preference|how much|times|valor|valeur|wert|valore|waarde|nilai|a ?ij)(?: (?:of|1|a|more|by)\b.*)?"
)

# The two cells of each row.
type _CellPairs = Sequence[tuple[str, str]]


class PairColumns(NamedTuple):
    """A table and the two items of each row. `used` are the one or two columns that name the items."""

    table: InputTable
    a: GridColumn
    b: GridColumn
    used: tuple[int, ...]
    titles: tuple[str, ...] = ()  # The texts above the table, nearest first.

    @classmethod
    def from_indices(cls, table: InputTable, a: int, b: int) -> PairColumns:
        return cls(table, table[a], table[b], (a, b))


def find_mapped_items(grid: Grid, context: ReadContext) -> PairColumns:
    names = context.mapping.columns
    row = find_header_row(grid, names.values())
    table = InputTable.from_header_row(grid, row)
    if "value" in names and is_number(table.header[table.require_column(names["value"])]):
        table = InputTable.from_header_row(grid, row - 1)
    return PairColumns.from_indices(table, table.require_column(names["a"]), table.require_column(names["b"]))


def get_opposite_label(words: Sequence[str], index: int) -> str:
    """Return the second side's label, if the word at `index` marks the first side."""
    return " ".join([*words[:index], _SIDE_WORDS.get(words[index], "?"), *words[index + 1 :]])


def find_items_by_header(grid: Grid) -> PairColumns | None:
    """Find two headers that name opposite sides, such as a and b, row and col, or repo_1 and repo_2."""
    for row, cells in enumerate(grid.head):
        labels = [
            re.sub(r"(?<=[a-z])(?=\d)", " ", normalize_label(cell)).replace("column", "col")
            for cell in cells[:_MAX_SEARCHED_COLUMNS]
        ]
        for a, words in enumerate(map(str.split, labels)):
            for index in {0, len(words) - 1} if 0 < len(words) < 5 and is_name(cells[a]) else ():
                if (opposite := get_opposite_label(words, index)) not in labels or is_matrix_header(
                    grid.head, row
                ):
                    continue
                b, has_item_noun = (
                    labels.index(opposite),
                    _ITEM_NOUNS.fullmatch(" ".join(words[:index] + words[index + 1 :])),
                )
                pairs = [(lower[a], lower[b]) for lower in grid.head[row + 1 :]]
                texts = {text for pair in pairs for text in pair}
                if texts & {cells[a], cells[b]} and any(map(is_number, cells)):
                    continue  # A data row of a table without a header, whose items are called A and B.
                are_codes = all((parse_number(text) or 0) % 1 == 0 for text in texts)
                is_standard = has_item_noun and are_codes and any(map(VALUE.fullmatch, labels))
                if is_standard or (
                    pairs
                    and all(map(_are_names, zip(*pairs, strict=True)))
                    and (
                        has_item_noun
                        or (_score_overlap(pairs) and not _repeats_choices(grid.head[row:], a, b))
                    )
                ):
                    return PairColumns.from_indices(InputTable.from_header_row(grid, row), a, b)
    return None


def find_items_by_content(grid: Grid) -> PairColumns | None:
    """Find two columns that share their names, or one that holds "A vs B"."""
    searched = enumerate(grid.columns[:_MAX_SEARCHED_COLUMNS])
    columns = [index for index, column in searched if len(column.tokens) < _MAX_DISTINCT_NAMES]
    # Only columns of mostly names can be sides, which spares most of the combinations.
    sides = {column: [cells[column] for cells in grid.head] for column in columns}
    sides = {column: cells for column, cells in sides.items() if _are_names(cells)}
    scores = {
        (a, b): score
        for a, b in combinations(sides, 2)
        if (score := _score_overlap(list(zip(sides[a], sides[b], strict=True))))
    }
    if not scores:
        return next(
            filter(None, (_split_pair_column(grid, column) for column in columns[:_MAX_PAIR_TEXT_COLUMNS])),
            None,
        )
    a, b = max(scores, key=scores.__getitem__)
    if _repeats_choices(grid.head, a, b):
        return None
    name_counts = Counter(normalize_name(cells[column]) for cells in grid.head for column in (a, b))

    def is_data_row(cells: Sequence[str]) -> bool:
        if cells[a] == cells[b]:  # Both columns may have one header; an item on the diagonal recurs.
            return bool(cells[a]) and name_counts[normalize_name(cells[a])] > 2
        is_repeated = any(name_counts[normalize_name(cells[column])] > 1 for column in (a, b))
        return bool(cells[a] and cells[b]) and (is_repeated or any(map(is_number, cells[a:])))

    row = next((row for row, cells in enumerate(grid.head) if is_data_row(cells)), 0)
    table = InputTable.from_header_row(grid, row - 1)
    if 2 * sum(map(bool, table.header)) < table.width:  # A title, not a header.
        table = InputTable([""] * table.width, table.header, table.body)
    return PairColumns.from_indices(table, a, b)


def find_pair_list(grid: Grid) -> PairColumns | None:
    """Find a column of texts such as "A vs B", unless two other columns repeat its sides."""
    searched = range(min(len(grid.columns), _MAX_SEARCHED_COLUMNS))
    columns = (
        column for column in searched if sum(contains_versus(cells[column]) for cells in grid.head) > 2
    )
    for pairs in filter(None, (_split_pair_column(grid, column) for column in columns)):
        rows = range(min(len(pairs.a), len(grid.head)))
        texts = {tuple(column[row] for row in rows) for column in pairs.table.body.columns}
        return (
            None if all(tuple(side[row] for row in rows) in texts for side in (pairs.a, pairs.b)) else pairs
        )
    return None


def _split_pair_column(grid: Grid, index: int) -> PairColumns | None:
    """Split the column at `index` into two items, if most of its cells name a pair."""
    column = grid.columns[index]
    # Down a column, the labels CI, CR and RI would pass for concatenated codes.
    readings = find_header_readings(tuple(column.tokens[:_MAX_DISTINCT_NAMES]), split_codes=False)
    candidates = (
        pairs for pairs, cyclic, is_explicit in readings if cyclic or (is_explicit and len(pairs) > 1)
    )
    if not (pairs := next(candidates, None)):
        return None
    is_pair = np.isin(column.codes, list(pairs))
    if (
        not 0 < (start := int(is_pair.argmax())) <= len(grid.head)
        or 2 * is_pair.sum() < column.filled[start:].sum()
    ):
        return None
    table = InputTable.from_header_row(grid, start - 1)
    codes = column.codes[len(column) - table.body.height :]
    names = [pairs[code][1:3] if code in pairs else ("", "") for code in range(len(column.tokens))]
    a, b = (GridColumn.from_codes(list(side), codes) for side in zip(*names, strict=True))
    return PairColumns(table, a, b, (index,))


def _repeats_choices(rows: Sequence[Sequence[str]], a: int, b: int) -> bool:
    """Tell whether columns `a` and `b` are two of several "which item?" columns, each followed by a strength."""
    columns = [set(map(normalize_name, filter(is_name, cells))) for cells in zip(*rows[1:], strict=True)]
    has_items = [not names.isdisjoint(columns[a] | columns[b]) for names in columns[:_MAX_SEARCHED_COLUMNS]]
    return sum(first and not second for first, second in pairwise(has_items)) > 2


def is_name(text: str) -> bool:
    return is_text(text) and not (text[0].isdecimal() and parse_date_parts(text))


def _are_names(cells: Sequence[str]) -> bool:
    return 2 * sum(map(is_name, cells)) > sum(map(bool, cells))


def _score_overlap(pairs: _CellPairs) -> float:
    """Score two columns as the sides of pairs, from 0 to 1: they share names, but differ within most rows."""
    keys = [(normalize_name(a), normalize_name(b)) for a, b in pairs if b]
    lefts, rights = {a for a, _ in keys if a}, {b for _, b in keys}
    if len(lefts | rights) < 3 or (share := len(lefts & rights) / len(lefts | rights)) < _MIN_SHARED_NAMES:
        return 0.0
    return share * sum(a != b for a, b in keys) / len(keys)
