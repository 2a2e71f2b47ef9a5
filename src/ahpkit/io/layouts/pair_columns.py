"""Finding the header row and the columns of pairs, in a table with one row for each respondent."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ahpkit.errors import AhpError
from ahpkit.io.cells.numbers import (
    is_missing,
    is_number,
    is_on_scale,
    is_text,
    parse_date_parts,
    parse_number,
)
from ahpkit.io.cells.verbal_judgments import find_grades, parse_side, replace_item_names
from ahpkit.io.context import ReadContext
from ahpkit.io.errors import ReadingQuestion
from ahpkit.io.keywords import normalize_label
from ahpkit.io.layouts.grouping import name_column_groups
from ahpkit.io.layouts.headers import (
    HeaderPair,
    HeaderReading,
    contains_versus,
    find_cyclic_columns,
    find_header_readings,
)
from ahpkit.io.layouts.matrix_detection import is_matrix_header
from ahpkit.io.layouts.pair_questions import (
    PairColumnGroup,
    find_strength_columns,
    group_pair_columns,
    is_response_metadata,
    sample_responses,
)
from ahpkit.io.layouts.side_columns import attach_side_columns
from ahpkit.io.mapping import UNFILLED
from ahpkit.io.privacy import is_free_text_header
from ahpkit.io.sources.grid import Grid, GridColumn
from ahpkit.io.table import InputTable, find_header_row
from ahpkit.matrix.graph import group_edges_by_component
from ahpkit.messages import Message
from ahpkit.study.names import normalize_name
from ahpkit.study.study import DEFAULT_COMPARISON

_MAX_SEARCHED_ROWS, _MAX_FULL_ROWS = 25, 6
_AUXILIARY_HEADER = re.compile(
    r"(.+?) (?:(?:response |reaction )?time|duration|latency|rt|log|ln)(?: (?:s|secs?|ms))?"
)


class WideTable(NamedTuple):
    """A table and its pairs. If it is `mapped`, the names are exact and the headers' wording is ignored."""

    table: InputTable
    groups: Sequence[PairColumnGroup]
    mapped: bool = False

    @property
    def used_columns(self) -> list[int]:
        return sorted({column for group in self.groups for column in group.columns})


def find_mapped_pairs(grid: Grid, context: ReadContext) -> WideTable:
    pairs = context.mapping.pairs
    names = [name for pair in pairs for name in (pair.column, *pair.strength)]
    table = InputTable.from_header_row(grid, find_header_row(grid, names))
    if repeated := [
        column for column, count in Counter(map(table.require_column, names)).items() if count > 1
    ]:
        raise AhpError(
            f"{table.body.locate_columns(repeated)}: the mapping uses it twice. Give each pair its own column."
        )
    groups = []
    for pair in pairs:
        answer, *strengths = ((table.require_column(name),) for name in (pair.column, *pair.strength))
        groups.append(PairColumnGroup(pair.comparison, pair.first, pair.second, answer, strengths))
    return WideTable(table, groups, mapped=True)


def find_pair_header(grid: Grid) -> tuple[int, HeaderReading] | None:
    """Return the row that best names pairs, with the columns that hold judgments."""
    best, best_score, full_row_count = None, (0, 0), 0
    for row, cells in enumerate(grid.head[:_MAX_SEARCHED_ROWS]):
        number_count, filled_count = sum(map(is_number, cells)), sum(map(bool, cells))
        if best and (number_count > 1 or (best_score[0] and row > best[0] + 1)):
            break
        if 2 * number_count > filled_count or (number_count and row + 1 == grid.height):
            continue
        if (full_row_count := full_row_count + (2 * filled_count > len(cells))) > _MAX_FULL_ROWS:
            break
        if is_matrix_header(
            grid.head, row
        ):  # A matrix's labels name no pairs, but a survey may be beside it.
            labels = {normalize_name(cell) for lower in grid.head[row + 1 :] for cell in lower}
            cells = tuple("" if normalize_name(cell) in labels else cell for cell in cells)
        readings = find_header_readings(tuple(cell if is_text(cell) else "" for cell in cells))
        for reading in (
            [*readings, _read_stacked_headers(grid, row)] if row and not number_count else readings
        ):
            if best and best_score[0] and (best[0] == row or len(reading.cyclic) <= best_score[0]):
                continue
            pairs = _filter_judgment_columns(grid, row, reading)
            cyclic = reading.cyclic & pairs.keys()
            if (score := (len(cyclic), len(pairs) * (1 + reading.is_explicit))) > best_score:
                best, best_score = (row, HeaderReading(pairs, cyclic, reading.is_explicit)), score
    return best


def build_wide_table(table: InputTable, pairs: dict[int, HeaderPair], context: ReadContext) -> WideTable:
    """Group the columns in `pairs` into questions, and those into comparisons."""
    pairs = _add_irregular_columns(table, pairs)
    groups = attach_side_columns(table, group_pair_columns(table, pairs), context)
    columns = [next(filter(pairs.__contains__, group.columns)) for group in groups]
    names = name_column_groups(table, {column: pairs[column] for column in columns}, context)
    return WideTable(
        table,
        [group._replace(comparison=names[column]) for group, column in zip(groups, columns, strict=True)],
    )


def _read_stacked_headers(grid: Grid, row: int) -> HeaderReading:
    """Read `row` as the second items, and the row above, whose cells may be merged, as the first."""
    firsts = GridColumn.from_cells(grid.head[row - 1]).fill_down().to_list()
    candidates = (
        HeaderPair("", first, second, "") for first, second in zip(firsts, grid.head[row], strict=True)
    )
    pairs = {
        column: pair
        for column, pair in enumerate(candidates)
        if pair.first and pair.second and len(pair.key) == 2
    }
    cyclic = find_cyclic_columns(pairs)
    below = grid.head[row + 1 : row + 1 + _MAX_FULL_ROWS]
    if not below or any(is_text(cells[column]) for cells in below for column in cyclic):
        cyclic = set()
    return HeaderReading({column: pairs[column] for column in sorted(cyclic)}, cyclic)


def _filter_judgment_columns(grid: Grid, row: int, reading: HeaderReading) -> dict[int, HeaderPair]:
    """Return the pairs of the columns that are cyclic, or whose cells are judgments."""
    pairs, ambiguous = {}, {}
    auxiliary_columns = _find_auxiliary_columns(grid.head[row], reading)
    for column, pair in reading.pairs.items():
        header, wording = grid.head[row][column], normalize_label(f"{pair.before} {pair.after}")
        cells = [lower[column] for lower in grid.head[row + 1 :]]
        cells = [cell for cell in cells if not is_missing(cell) and '{"ImportId"' not in cell]
        if header in cells and find_grades(wording):  # The row holds responses, not headers.
            return {}
        is_metadata = is_response_metadata(wording)
        lists_pairs = cells and all(map(contains_versus, cells))
        if column in auxiliary_columns or is_metadata or lists_pairs or _holds_comments(header, cells, pair):
            continue
        if column in reading.cyclic or _holds_judgments(cells, pair, is_explicit=reading.is_explicit):
            pairs[column] = pair
        elif not _is_question_code(pair) and all(map(is_number, cells)):
            ambiguous[column] = pair
    # Integers are judgments too if they lie between columns of judgments, or are connected to one by their items.
    components = group_edges_by_component(
        {column: pair.items for column, pair in (pairs | ambiguous).items()}
    )
    accepted = {column for component in components if pairs.keys() & component for column in component}
    accepted.update(range(min(pairs, default=0), max(pairs, default=0)))
    return {column: pair for column, pair in sorted((pairs | ambiguous).items()) if column in accepted}


def _find_auxiliary_columns(headers: Sequence[str], reading: HeaderReading) -> set[int]:
    """Return the columns that repeat a pair's header to give the response time, or the logarithm."""
    pairs_by_label = {normalize_label(headers[column]): pair for column, pair in reading.pairs.items()}
    second_items = {
        column: pairs_by_label[match[1]].second
        for column in reading.pairs
        if (match := _AUXILIARY_HEADER.fullmatch(normalize_label(headers[column])))
        and match[1] in pairs_by_label
    }
    # After only one item, the suffix is part of another's name: Travel, and Travel time.
    return set(second_items) if len(set(second_items.values())) > 1 else set()


def _holds_comments(header: str, cells: Sequence[str], pair: HeaderPair) -> bool:
    if not is_free_text_header(header) or any(map(is_number, cells)):
        return False
    return not cells or None in (
        parse_side(replace_item_names(cell, pair.first, pair.second)) for cell in cells
    )


def _is_question_code(pair: HeaderPair) -> bool:
    """Tell whether the pair is a code such as Q2_1."""
    return is_number(pair.first) or is_number(pair.second)


def _holds_judgments(cells: Sequence[str], pair: HeaderPair, *, is_explicit: bool) -> bool:
    numbers = np.array([number for cell in cells if (number := parse_number(cell)) is not None])
    patterns = [replace_item_names(cell, pair.first, pair.second) for cell in cells if not is_number(cell)]
    if is_explicit:
        parsed = [
            text
            for text in patterns
            if parse_side(text) is not None or find_grades(text) or parse_date_parts(text)
        ]
        return 2 * (len(numbers) + len(parsed)) >= len(cells) or len(set(cells)) < len(cells)
    if _is_question_code(pair):
        return False
    if not patterns:
        return bool(is_on_scale(np.abs(numbers)).all() and ((numbers < 1) & (numbers != -1)).any())
    return (
        not len(numbers) and None not in map(parse_side, patterns) and any("{" in text for text in patterns)
    )


def _add_irregular_columns(table: InputTable, pairs: dict[int, HeaderPair]) -> dict[int, HeaderPair]:
    """Add the columns whose header is worded unlike the others, but names exactly two of the items."""
    names = {
        normalize_name(name): name
        for pair in pairs.values()
        for name in (pair.first, pair.second)
        if len(name) > 1
    }
    existing_keys = {pair.key for pair in pairs.values()}
    added = {}
    for column in set(range(table.width)) - pairs.keys():
        if (
            len(
                mentioned := [
                    name for key, name in names.items() if key in normalize_name(table.header[column])
                ]
            )
            != 2
        ):
            continue
        pattern = replace_item_names(table.header[column], *mentioned)
        order = re.findall(r"\{(first|second)\}", pattern)
        if sorted(order) == ["first", "second"] and not is_free_text_header(pattern):
            first, second = mentioned if order[0] == "first" else mentioned[::-1]
            pair = HeaderPair("", first, second, "")
            if pair.key not in existing_keys and _holds_judgments(
                sample_responses(table, column), pair, is_explicit=True
            ):
                added[column] = pair
    return dict(sorted((pairs | added).items()))


def find_pairs_in_responses(grid: Grid, context: ReadContext) -> WideTable | None:
    """Find columns "Which?" and "How much?" whose items are named only in the responses."""
    table = InputTable.from_header_row(grid, find_header_row(grid))
    names_by_column = {}
    for column in range(table.width - 1):
        names = {
            normalize_name(text): text for text in sample_responses(table, column) if parse_side(text) != 0
        }
        are_names = 0 < len(names) < 3 and not any(
            is_number(name) or find_grades(name) for name in names.values()
        )
        if are_names and sample_responses(table, column + 1) and find_strength_columns(table, column, ()):
            names_by_column[column] = list(names.values())
    pairs = {
        column: HeaderPair("", names[0], names[1], "")
        for column, names in names_by_column.items()
        if names[1:]
    }
    items = {normalize_name(name): name for pair in pairs.values() for name in (pair.first, pair.second)}
    unanimous = [
        column
        for column, names in names_by_column.items()
        if column not in pairs and normalize_name(names[0]) in items
    ]
    if len(items) < 3 or len(pairs) + len(unanimous) < 3 or len(items) == 2 * len(pairs):
        return None
    if not unanimous:
        return build_wide_table(table, pairs, context)
    missing_pairs = set(map(frozenset, combinations(items, 2))) - {pair.key for pair in pairs.values()}
    entries = []
    for column in sorted({*pairs, *unanimous}):
        key = normalize_name(names_by_column[column][0])
        candidates = [items[other] for pair in missing_pairs if key in pair for other in pair - {key}]
        pair_names = [*names_by_column[column], *(candidates if len(candidates) == 1 else [UNFILLED])][:2]
        side, strength = map(table.get_column_reference, (column, column + 1))
        entries.append({"pair": pair_names, "column": side, "strength": strength})
    text = t"{table.body.locate_columns(unanimous)}: everybody chose the same item, so the other is named nowhere."
    template = context.mapping.build_template(comparisons={DEFAULT_COMPARISON: entries})
    raise ReadingQuestion(Message("unnamed_item", text), "mapping", template=template)
