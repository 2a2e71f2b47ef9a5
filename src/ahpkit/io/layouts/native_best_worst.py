"""The responses to ahpkit's best-worst questionnaires: the filled workbook, and Qualtrics's export."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.errors import AhpError
from ahpkit.io.cells.judgment_cells import quote_cell
from ahpkit.io.cells.verbal_judgments import parse_strength
from ahpkit.io.combine import deduplicate_names
from ahpkit.io.context import ReadContext
from ahpkit.io.layouts.base import JudgmentBlock, Parsed
from ahpkit.io.native_format import (
    BEST_WORST_KEYS,
    QUALTRICS_GRADE_OFFSET,
    QUALTRICS_ITEM_OFFSET,
    QUALTRICS_SEEN,
    parse_quoted_names,
    unescape_qualtrics_text,
)
from ahpkit.io.platforms import drop_test_responses
from ahpkit.io.respondent_columns import find_id_column, read_respondents
from ahpkit.io.sources.grid import Grid
from ahpkit.io.table import InputTable
from ahpkit.matrix.best_worst_judgments import BestWorstVectors
from ahpkit.matrix.best_worst_validation import Locate, validate_best_worst_vectors
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.validation import validate_items
from ahpkit.study.names import normalize_name
from ahpkit.study.study import Comparison, Study

_EXTREMES = ("best", "worst")
_QUALTRICS_GRADE = re.compile(rf"{QUALTRICS_GRADE_OFFSET // 10}(\d)|.*\((\d)\)")


def _build_panel(
    vectors: BestWorstVectors, items: Sequence[str], locate: Locate, context: ReadContext
) -> Panel:
    vectors, notes = validate_best_worst_vectors(vectors, items, locate)
    context.notes.extend(notes)
    return vectors.to_panel()


def read_best_worst_sheet(table: InputTable, context: ReadContext) -> Parsed:
    """Read one respondent's workbook, whose `table` has the headers `BEST_WORST_KEYS`."""
    name_column, item_column = map(table.header.index, (BEST_WORST_KEYS.comparison, BEST_WORST_KEYS.item))
    is_item = table[name_column].filled & table[item_column].filled
    table = table.drop_rows(~is_item, "non_item_rows_skipped", "Skipped: not an item", context)
    names = table[name_column].merge_tokens(normalize_name)
    blocks = [
        _read_comparison_rows(table, table.body.take(np.flatnonzero(names.codes == code)), name, context)
        for code, name in enumerate(names.tokens)
    ]
    return blocks, "an ahpkit best-worst questionnaire"


def _read_comparison_rows(table: InputTable, body: Grid, name: str, context: ReadContext) -> JudgmentBlock:
    _, item_column, *label_columns, mark_column, best_column, worst_column = map(
        table.header.index, BEST_WORST_KEYS
    )
    items, rating_columns = validate_items(body.columns[item_column].to_list()), (best_column, worst_column)
    address = body.get_address(0, item_column)
    ratings = np.full((2, 1, len(items)), np.nan)
    for vector, column in enumerate(rating_columns):
        for row in np.flatnonzero(body.columns[column].filled).tolist():
            if (rating := parse_strength(text := body.columns[column][row], context.mapping)) is None:
                raise AhpError(
                    f"{body.locate_cell(row, column)}: found {quote_cell(text)}. Put a grade from 1 to 9 there."
                )
            ratings[vector, 0, row] = rating
    if np.isnan(ratings).all():
        context.add_note(
            "unanswered_pairs_skipped", t"Skipped: {name!r} has no answers.", body.locate_addresses(address)
        )
        indices = np.empty(0, np.intp)
        return JudgmentBlock(body, address, items, indices, indices, np.empty(0), name=name, roles=indices)
    marks = [normalize_name(mark) for mark in body.columns[mark_column].to_list()]
    picks = []
    for extreme, column in zip(_EXTREMES, label_columns, strict=True):
        label = body.columns[column][0]
        rows = [row for row, mark in enumerate(marks) if mark in (normalize_name(label), extreme)]
        if len(rows) != 1:
            raise AhpError(
                f"{body.locate_cell(rows[-1] if rows else 0, mark_column)}: {name!r} has {len(rows)} items marked "
                f"{label!r}. Mark one item as the {extreme}."
            )
        picks.append(np.array(rows))

    def locate(_: int, vector: int, item: int | None) -> str:
        return body.locate_cell(item or 0, rating_columns[vector])

    panel = _build_panel(BestWorstVectors(ratings[0], ratings[1], *picks), items, locate, context)
    return JudgmentBlock(
        body, address, items, panel.row_index, panel.column_index, panel.value, name=name, roles=panel.roles
    )


def read_best_worst_export(grid: Grid, tags: dict[int, re.Match[str]], context: ReadContext) -> Parsed:
    """Read a Qualtrics export. `tags` holds each question's match of `QUALTRICS_BEST_WORST_TAG`, by column."""
    table = drop_test_responses(InputTable.from_header_row(grid, 1), context)
    responses = [
        table[column].map_tokens(lambda token: token not in ("", QUALTRICS_SEEN), bool) for column in tags
    ]
    if not (has_response := np.any(responses, axis=0)).any():
        raise AhpError(
            f"{table.body.format_location()} has no answers. Export it again once people have answered."
        )
    table = table.drop_rows(~has_response, "empty_rows_skipped", "Skipped: no answers", context)
    columns_by_comparison: dict[str, dict[tuple[str, int], int]] = defaultdict(dict)
    for column, tag in tags.items():
        columns_by_comparison[tag[1]][tag[2].lower(), int(tag[3] or 0)] = column
    comparisons = [
        _read_comparison_columns(table, columns, context) for columns in columns_by_comparison.values()
    ]
    id_column = find_id_column(table, tags, context)
    ids = None if id_column is None else (id_column, deduplicate_names(table[id_column].to_list()))
    respondents = read_respondents(table, ids, np.arange(table.body.height), tags, context)
    study = Study(
        tuple(comparison for comparison in comparisons if len(comparison.panel.value)), *respondents
    )
    return study, "the Qualtrics export of an ahpkit best-worst questionnaire"


def _read_comparison_columns(
    table: InputTable, columns: dict[tuple[str, int], int], context: ReadContext
) -> Comparison:
    """`columns` is by "best" or "worst" and the item's number, which is 0 for the question that picks the item."""
    numbers = range(1, max(number for _, number in columns) + 1)
    is_complete = len(numbers) > 1 and len(columns) == 2 * (len(numbers) + 1)
    names = [
        parse_quoted_names(unescape_qualtrics_text(table.header[columns["best", number]]))
        for number in (numbers if is_complete else ())
    ]
    if not is_complete or any(len(pair) != 2 for pair in names):
        raise AhpError(
            f"{table.body.locate_columns(list(columns.values()))}: these are not all of the questions that ahpkit "
            "wrote for one comparison. Export every question, with the names in their “quotation marks”."
        )
    items = validate_items([item for _, item in names])
    best, worst = (_read_picks(table, columns[extreme, 0], items) for extreme in _EXTREMES)
    ratings = np.array(
        [[_read_ratings(table, columns[extreme, number]) for number in numbers] for extreme in _EXTREMES]
    )
    is_valid = (best >= 0) & (worst >= 0) & (best != worst)
    if len(rows := np.flatnonzero(~is_valid & ~np.isnan(ratings).all(axis=(0, 1)))):
        text = t"Left out: ratings of {names[0][0]!r} without two different items as best and worst ({len(rows):,})."
        context.add_note("judgments_left_out", text, table.body.locate_rows(rows))
    # The other respondents get arbitrary items and no ratings, so that the rows keep their indices.
    best, worst = np.where(is_valid, best, 0), np.where(is_valid, worst, 1)
    best_to_others, others_to_worst = np.where(is_valid, ratings, np.nan).swapaxes(1, 2)

    def locate(row: int, vector: int, item: int | None) -> str:
        return table.body.locate_cell(row, columns[_EXTREMES[vector], 0 if item is None else item + 1])

    vectors = BestWorstVectors(best_to_others, others_to_worst, best, worst)
    for vector, picks in enumerate((best, worst)):
        own_ratings = vectors[vector][np.arange(len(picks)), picks]
        if len(rows := np.flatnonzero(own_ratings > 1)):
            text = t"Left out: a rating of the {_EXTREMES[vector]} item against itself ({len(rows):,})."
            context.add_note("judgments_left_out", text, locate(int(rows[0]), vector, int(picks[rows[0]])))
        vectors[vector][np.arange(len(picks)), picks] = 1
    return Comparison.from_panel(names[0][0], items, _build_panel(vectors, items, locate, context))


def _read_picks(table: InputTable, column: int, items: Sequence[str]) -> Ints:
    """Return each row's item index, or -1."""
    codes = {str(QUALTRICS_ITEM_OFFSET + index + 1): index for index in range(len(items))}
    indices = {"": -1, QUALTRICS_SEEN: -1} | codes | {item: index for index, item in enumerate(items)}
    values = [indices.get(unescape_qualtrics_text(token)) for token in table[column].tokens]
    _require_known_tokens(table, column, values)
    return np.array(values)[table[column].codes]


def _read_ratings(table: InputTable, column: int) -> Floats:
    values: list[float | None] = []
    for token in table[column].tokens:
        if match := _QUALTRICS_GRADE.fullmatch(token):
            values.append(int(match[1] or match[2]) or np.nan)
        else:
            values.append(np.nan if token in ("", QUALTRICS_SEEN) else None)
    _require_known_tokens(table, column, values)
    return np.array(values, float)[table[column].codes]


def _require_known_tokens(table: InputTable, column: int, values: Sequence[object]) -> None:
    if None in values:
        index = values.index(None)
        raise AhpError(
            f"{table.body.locate_cell(int(table[column].first_rows[index]), column)}: found "
            f"{quote_cell(table[column].tokens[index])}, which is none of the labels or codes that ahpkit wrote. "
            "Restore the question's choices, and export it again."
        )
