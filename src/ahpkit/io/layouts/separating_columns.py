"""The columns of a long table that tell its repeated pairs apart: respondents, criteria, projects or tasks."""

from collections.abc import Sequence
from itertools import chain, islice

import numpy as np

from ahpkit._typing import Ints
from ahpkit.io.context import ReadContext
from ahpkit.io.errors import Choice, ReadingQuestion
from ahpkit.io.keywords import (
    COMPARISON,
    normalize_label,
)
from ahpkit.io.layouts.column_roles import (
    SAMPLE_SIZE,
    ColumnRoles,
    is_attribute_column,
    is_function_of,
    starts_with_respondent,
)
from ahpkit.io.privacy import PersonalData, classify_personal_data, is_free_text_header
from ahpkit.io.sources.grid import GridColumn
from ahpkit.messages import Message
from ahpkit.study.names import normalize_name

_MAX_KEY = 1 << 32


def assign_separating_columns(roles: ColumnRoles, first: Ints, second: Ints, context: ReadContext) -> None:
    """Give a role to each column that separates repeated pairs, or ask for one. The arrays index each row's items."""
    table, a, b = roles.pairs[:3]
    candidates = [
        column
        for column in roles.unassigned
        if 1 < len(table[column].tokens) <= max(3, table.body.height // 2)
        if not is_free_text_header(table.header[column]) and not is_attribute_column(roles, column)
    ]
    item_keys = set(map(normalize_name, (*a.tokens, *b.tokens, *context.parents)))

    def names_items(column: int) -> bool:
        keys = {normalize_name(token) for token in table[column].tokens[:SAMPLE_SIZE] if token}
        return 2 * len(keys & item_keys) >= len(keys)

    if not roles.comparisons:
        partitions = (column for column in candidates if _partitions_items(table[column], first, second))
        roles.comparisons = list(islice(chain(filter(names_items, candidates), partitions), 1))
    for column in roles.unassigned:
        may_be_id = roles.respondent is None and len(table[column].tokens) > 1 and table[column].filled.all()
        if may_be_id and _classify_column(roles, column) is PersonalData.CONTACT:
            roles.respondent = column
    while column_and_share := _find_separating_column(
        roles, [column for column in candidates if column not in roles.used], first, second
    ):
        _assign_separating_column(roles, *column_and_share, context)


def _partitions_items(column: GridColumn, first: Ints, second: Ints) -> bool:
    """Tell whether the rows of different values in `column` share no item."""
    codes = column.fill_down().codes
    return (
        is_function_of(codes, first)
        and is_function_of(np.tile(codes, 2), np.concatenate([first, second]))
        and bool(codes.min() < codes.max())
    )


def _classify_column(roles: ColumnRoles, column: int) -> PersonalData | None:
    table = roles.pairs.table
    return classify_personal_data(
        table.header[column], list(filter(None, table[column].tokens[:SAMPLE_SIZE]))
    )


def _find_separating_column(
    roles: ColumnRoles, columns: Sequence[int], first: Ints, second: Ints
) -> tuple[int, float] | None:
    """Return the column that separates the most repeats, and the share of the rows that it makes distinct.

    A property of each judgment, such as its response time, also separates a few by chance. So a column counts
    only if its values come in runs, or if at least a third of the rows are repeats and it separates most.
    """
    if not columns:
        return None
    table, row_count = roles.pairs.table, len(first)

    item_count = int(max(first.max(), second.max())) + 1
    keys: Ints = np.minimum(first, second).astype(np.int64) * item_count + np.maximum(first, second)
    for column in roles.comparisons + ([] if roles.respondent is None else [roles.respondent]):
        keys = _extend_keys(keys, table[column])
    distinct_count, gains = _count_distinct(keys), {}
    for column in columns if (repeat_count := row_count - distinct_count) else ():
        codes = table[column].fill_down().codes
        gain = _count_distinct(_extend_keys(keys, table[column])) - distinct_count
        has_runs = 3 * np.count_nonzero(np.diff(codes)) <= row_count
        describes_item = any(
            is_function_of(codes, side) and _count_distinct(side) < row_count for side in (first, second)
        )
        if (
            gain
            and not describes_item
            and (has_runs or (3 * repeat_count >= row_count and 2 * gain > repeat_count))
        ):
            gains[column] = gain / row_count
    return max(gains.items(), key=lambda entry: entry[1], default=None)


def _extend_keys(keys: Ints, column: GridColumn) -> Ints:
    """Return integers that are equal where both `keys` and `column` are."""
    if keys.max() > _MAX_KEY:  # The product below must not overflow.
        keys = np.unique(keys, return_inverse=True)[1]
    return keys * len(column.tokens) + column.fill_down().codes


def _count_distinct(keys: Ints) -> int:
    """Count the distinct non-negative `keys`, without sorting if they are dense."""
    if keys.max() > 16 * len(keys):
        return len(np.unique(keys))
    is_present = np.zeros(int(keys.max()) + 1, bool)
    is_present[keys] = True
    return int(np.count_nonzero(is_present))


def _assign_separating_column(roles: ColumnRoles, column: int, share: float, context: ReadContext) -> None:
    table = roles.pairs.table
    location, reference = table.body.locate_columns([column]), table.get_column_reference(column)
    tokens = list(filter(None, table[column].tokens[:SAMPLE_SIZE]))
    is_personal = _classify_column(roles, column) in (PersonalData.NAMES, PersonalData.CONTACT)
    if roles.respondent is None and (
        is_personal or all(starts_with_respondent(normalize_label(text)) for text in tokens)
    ):
        roles.respondent = column
    elif COMPARISON.fullmatch(table.labels[column]) or (
        roles.respondent is not None and 4 * share >= 1 and not is_personal
    ):
        roles.comparisons.append(column)
        text = (
            t"The same pairs recur for each value of {reference!r}, so each was read as another comparison."
        )
        context.add_note("comparisons_split_by_column", text, location)
    else:
        problem = Message(
            "unknown_column_role",
            t"{location}: the same pairs recur for each value of {reference!r}, which may name respondents, "
            t"comparisons or repeated judgments. In the draft, its role can be respondent, comparison or repeat.",
        )
        choices = (
            [Choice(reference, f"its {len(tokens):,} values are respondents")]
            if roles.respondent is None
            else []
        )
        template = roles.build_template(
            context, **{"repeat" if roles.comparisons and not choices else "comparison": column}
        )
        raise ReadingQuestion(problem, "id_column" if choices else "mapping", choices, template)
