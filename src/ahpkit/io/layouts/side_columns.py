"""Finding the direction in a survey whose pair columns hold only strengths, because a neighbour has the rest."""

from collections.abc import Collection, Sequence

import numpy as np

from ahpkit._typing import Floats
from ahpkit.io.cells.numbers import is_number, parse_number_or_nan
from ahpkit.io.cells.verbal_judgments import parse_side, replace_item_names
from ahpkit.io.context import ReadContext
from ahpkit.io.layouts.pair_questions import PairColumnGroup, is_response_metadata, sample_responses
from ahpkit.io.privacy import is_free_text_header
from ahpkit.io.table import InputTable

_MAX_SIDES = 3  # The first item, the second, and a tie.


def attach_side_columns(
    table: InputTable, groups: list[PairColumnGroup], context: ReadContext
) -> list[PairColumnGroup]:
    """Return `groups` with the adjacent columns that give the direction, if every pair has one."""
    if len(groups) < 3 or any(group.strengths for group in groups):
        return groups
    responses = {
        text for group in groups for column in group.answer for text in sample_responses(table, column)
    }
    if any(parse_number_or_nan(text) < 1 for text in responses):
        return groups
    used_columns = {column for group in groups for column in group.answer}
    return (
        _attach_divisors(table, groups, used_columns)
        or _attach_choices(table, groups, used_columns, needs_known_words=True)
        # Unknown words may be other answers, such as a confidence; `codes` states that the numbers are complete.
        or (
            not context.options.codes
            and _attach_choices(table, groups, used_columns, needs_known_words=False)
        )
        or groups
    )


def _attach_divisors(
    table: InputTable, groups: Sequence[PairColumnGroup], used_columns: Collection[int]
) -> list[PairColumnGroup] | None:
    """Find two columns for each pair, of which a row uses the left or the right one, as the preferred item is."""
    lefts: dict[int, PairColumnGroup] = {}
    for group in groups:
        column = group.answer[0]
        if column - 1 not in lefts:
            lefts[column] = group
        elif lefts[column - 1][1:3] != group[1:3]:
            return None
    if any(
        column + 1 == table.width or (table.header[column + 1] and column + 1 not in used_columns)
        for column in lefts
    ):
        return None
    left, right = (_parse_columns(table, [column + offset for column in lefts]) > 1 for offset in (0, 1))
    # A duplicated form also fills one of two columns, but the same one throughout a row.
    if (left & right).any() or not (left.any(axis=0) & right.any(axis=0)).any():
        return None
    return [group._replace(answer=(column,), divisor=column + 1) for column, group in lefts.items()]


def _parse_columns(table: InputTable, columns: Sequence[int]) -> Floats:
    return np.array([table[column].map_tokens(parse_number_or_nan, float) for column in columns])


def _attach_choices(
    table: InputTable,
    groups: Sequence[PairColumnGroup],
    used_columns: Collection[int],
    *,
    needs_known_words: bool,
) -> list[PairColumnGroup] | None:
    """Find a column of chosen sides before, or after, each pair's column."""

    def holds_sides(group: PairColumnGroup, column: int) -> bool:
        if (
            not 0 <= column < table.width
            or column in used_columns
            or is_free_text_header(table.header[column])
        ):
            return False
        texts = [] if is_response_metadata(table.labels[column]) else sample_responses(table, column)
        sides = (parse_side(replace_item_names(text, group.first, group.second)) for text in texts)
        are_words = 0 < len(texts) <= _MAX_SIDES and not any(map(is_number, texts))
        return are_words and not (needs_known_words and None in sides)

    for offset in (-1, 1):
        if all(holds_sides(group, group.answer[0] + offset) for group in groups):
            return [
                group._replace(answer=(group.answer[0] + offset,), strengths=[group.answer])
                for group in groups
            ]
    return None
