"""Reading a table with one row for each respondent, and one to three columns for each pair."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.errors import AhpError
from ahpkit.io.cells.judgment_cells import CellRange
from ahpkit.io.cells.numbers import is_missing, is_number, is_text, parse_number
from ahpkit.io.cells.proportions import MAX_CODE, mentions_proportions
from ahpkit.io.cells.ratios import MISSING_CODES, read_ratios
from ahpkit.io.cells.two_column_judgments import (
    SHARES_DESCRIPTION,
    SideAndStrengthCells,
    read_share_ratios,
    read_sides_and_strengths,
)
from ahpkit.io.combine import deduplicate_names
from ahpkit.io.context import ReadContext
from ahpkit.io.errors import ReadingQuestion
from ahpkit.io.keywords import ASKS_FOR_LESS, COMPARISON, compile_keyword_pattern, normalize_label
from ahpkit.io.layouts.pair_columns import WideTable
from ahpkit.io.layouts.pair_questions import PairColumnGroup
from ahpkit.io.layouts.summary_rows import find_wide_summary_rows
from ahpkit.io.mapping import MAX_TEMPLATE_ENTRIES, UNFILLED
from ahpkit.io.platforms import Platform, detect_platform, drop_test_responses
from ahpkit.io.respondent_columns import find_id_column, read_respondents
from ahpkit.io.sources.grid import Grid, GridColumn
from ahpkit.io.table import InputTable, find_header_row
from ahpkit.matrix.pair_indexing import count_pairs, get_pair_endpoints
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.validation import MAX_ITEMS
from ahpkit.messages import Message
from ahpkit.study.names import normalize_name
from ahpkit.study.study import DEFAULT_COMPARISON, Comparison, Study

_EXAMPLE = compile_keyword_pattern(
    "example|e g|ejemplo|exemplo|exemple|beispiel|voorbeeld|contoh|пример|示例|例"
)
_SAMPLE_ROWS, _MAX_DISTINCT_RESPONSES = 50, 40


def read_wide(wide: WideTable, context: ReadContext) -> tuple[Study, str]:
    """Return the study, and the description of its layout."""
    table, used = wide.table, wide.used_columns
    table.check_overflow()
    platform, metadata_columns = detect_platform(table)
    id_column = find_id_column(table, used, context)
    if id_column is None and 0 not in used and 0 not in metadata_columns and not table.header[0]:
        id_column = 0
    table = drop_test_responses(table, context) if platform is Platform.QUALTRICS else table
    table = _drop_second_header(table.drop_non_data_rows(used, context), used, context)
    data_rows = table.body.row_numbers
    text = "Skipped: a summary of the respondents"
    table = table.drop_rows(
        find_wide_summary_rows(table, used, id_column), "summary_rows_skipped", text, context
    )
    if (
        id_column is not None
        and table.body.height > 1
        and _EXAMPLE.fullmatch(normalize_label(table[id_column][0]))
    ):
        is_first = np.arange(table.body.height) == 0
        table = table.drop_rows(is_first, "example_row_skipped", "Skipped: the form's example", context)
    ratios, description = _read_ratios(wide._replace(table=table), context)
    if not (is_answered := ~np.isnan(ratios).all(axis=0)).any():
        location = table.body.format_location()
        raise AhpError(
            f"{location} has no answers under its headers. Export it again once people have answered."
        )
    if not is_answered.all():
        table = table.drop_rows(
            ~is_answered, "empty_rows_skipped", "Skipped: no answers to any pair", context
        )
        ratios = ratios.T[is_answered].T
    parent_column = _find_parent_column(table, {*used, id_column}, context)
    ids, respondent_index = _identify_respondents(table, id_column, parent_column, context)
    row_labels = []
    if parent_column is None and table.body.height < len(data_rows):  # A skipped row must shift no serial ID.
        row_labels = (np.searchsorted(data_rows, table.body.row_numbers) + 1).astype(str).tolist()
    judgment_columns = used if parent_column is None else [*used, parent_column]
    respondents = read_respondents(table, ids, respondent_index, judgment_columns, context, row_labels)
    comparisons = _build_comparisons(wide._replace(table=table), ratios, respondent_index, parent_column)
    layout = f"one row for each respondent, {description}" + (f" ({platform})" if platform else "")
    return Study(comparisons, *respondents), layout


def _drop_second_header(table: InputTable, columns: Sequence[int], context: ReadContext) -> InputTable:
    """Drop the first row if it has the only text in each of `columns`."""
    if table.body.height < 2 or len(columns) < 2:
        return table
    if not all(
        is_text(table[column][0]) and sum(map(is_text, table[column].tokens)) == 1 for column in columns
    ):
        return table
    rows = range(1, min(table.body.height, _SAMPLE_ROWS))
    has_numbers = any(is_number(table[column][row]) for column in columns for row in rows)
    is_header = (np.arange(table.body.height) == 0) & has_numbers
    return table.drop_rows(is_header, "second_header_skipped", "Skipped: a second row of headers", context)


def _read_ratios(wide: WideTable, context: ReadContext) -> tuple[Floats, str]:
    """Return the ratios (groups, rows), and the description of their format."""
    table, groups = wide.table, wide.groups

    def get_cells(group: PairColumnGroup, columns: Sequence[int]) -> CellRange:
        """Take each row from whichever of the duplicated `columns` it fills."""
        cells, sources = table[columns[0]], np.broadcast_to(columns[0], table.body.height)
        if len(columns) > 1:
            sources = np.take(columns, np.argmax([table[column].filled for column in columns], axis=0))
            cells = GridColumn.from_cells(table[column][row] for row, column in enumerate(sources.tolist()))
        return CellRange(
            table.body,
            cells,
            lambda row: table.body.get_address(row, sources[row]),
            lambda _: (group.first, group.second),
            mentions_proportions(
                table.header[columns[0]], table.upper_header[columns[0]], table.upper_header[0]
            ),
        )

    if shares := [
        (get_cells(group, group.answer), get_cells(group, [group.divisor]))
        for group in groups
        if group.divisor
    ]:
        return np.stack([read_share_ratios(*cells, context) for cells in shares]), SHARES_DESCRIPTION
    rows: dict[int, Floats] = {}
    descriptions, is_literal = [], False
    if single := {
        index: get_cells(group, group.answer) for index, group in enumerate(groups) if not group.strengths
    }:
        parsed = read_ratios(list(single.values()), context, is_survey=True)
        rows.update(zip(single, parsed.values, strict=True))
        descriptions, is_literal = [parsed.description], parsed.is_literal
    if double := {index: group for index, group in enumerate(groups) if group.strengths}:
        questions = [
            SideAndStrengthCells(
                get_cells(group, group.answer), [get_cells(group, columns) for columns in group.strengths]
            )
            for group in double.values()
        ]
        rows.update(zip(double, read_sides_and_strengths(questions, context, is_survey=True), strict=True))
        descriptions.append("which item, then by how much")
    ratios = np.stack([rows[index] for index in range(len(groups))])
    inverted = {
        index: group.answer[0]
        for index, group in enumerate(groups)
        if not wide.mapped
        and (group.strengths or is_literal)
        and ASKS_FOR_LESS.fullmatch(table.labels[group.answer[0]])
    }
    if inverted:
        ratios[list(inverted)] = 1 / ratios[list(inverted)]
        text = "The question asks what is less important, so the answers count against that item."
        context.add_note("question_asks_for_less", text, table.body.locate_columns(list(inverted.values())))
    return ratios, " and ".join(descriptions)


def _find_parent_column(table: InputTable, used: set[int | None], context: ReadContext) -> int | None:
    """Return the column that names each row's comparison, if respondents have a row for each criterion."""
    if name := context.mapping.columns.get("comparison"):
        return table.require_column(name)
    matches = (column for column, label in enumerate(table.labels) if COMPARISON.fullmatch(label))
    return next((column for column in matches if column not in used and table[column].filled.all()), None)


def _identify_respondents(
    table: InputTable, id_column: int | None, parent_column: int | None, context: ReadContext
) -> tuple[tuple[int, Sequence[str]] | None, Ints]:
    """Return the ID column with its IDs, and each row's respondent index."""
    rows = np.arange(table.body.height, dtype=np.int32)
    if id_column is None:
        is_one_respondent = parent_column is not None and len(
            table[parent_column].merge_tokens(normalize_name).tokens
        ) == len(rows)
        return None, np.zeros_like(rows) if is_one_respondent else rows
    if parent_column is not None:
        column = table[id_column].fill_down().merge_tokens()
        return (id_column, column.tokens), column.codes
    ids = table[id_column].to_list()
    if "" in table[id_column].tokens:
        ids = [
            text or f"row {number + 1}"
            for text, number in zip(ids, table.body.row_numbers.tolist(), strict=True)
        ]
    if (distinct_count := len(set(ids))) == len(ids):
        return (id_column, ids), rows
    if 2 * distinct_count <= len(ids) and not (
        context.options.id_column_name or "respondent" in context.mapping.columns
    ):
        problem = Message(
            "repeated_ids",
            t"{table.body.locate_columns([id_column])}: most IDs have several rows. If these are for different "
            t"criteria, name the column that says so; if each row is another respondent, delete that line.",
        )
        columns = {"respondent": table.get_column_reference(id_column), "comparison": UNFILLED}
        raise ReadingQuestion(problem, "mapping", template=context.mapping.build_template(columns=columns))
    unique_ids = deduplicate_names(ids)
    text = "An ID comes again; each of its rows was read as another respondent."
    context.add_note(
        "repeated_id_rows", text, table.body.locate_rows(np.flatnonzero(np.array(ids, object) != unique_ids))
    )
    return (id_column, unique_ids), rows


def _build_comparisons(
    wide: WideTable, ratios: Floats, respondent_index: Ints, parent_column: int | None
) -> tuple[Comparison, ...]:
    indices_by_name = defaultdict(list)
    for index, group in enumerate(wide.groups):
        indices_by_name[group.comparison].append(index)
    comparisons = []
    for name, indices in indices_by_name.items():
        names = (item for index in indices for item in (wide.groups[index].first, wide.groups[index].second))
        items = GridColumn.from_cells(names).merge_tokens(str if wide.mapped else normalize_name)
        if (item_count := len(items.tokens)) > MAX_ITEMS:
            raise AhpError(
                f"{wide.table.body.format_location()}: a comparison has at most {MAX_ITEMS} items, not {item_count}. "
                "Split them into groups."
            )
        values = ratios.T if len(indices_by_name) == 1 else ratios.T[:, indices]
        panel = Panel.from_columns(item_count, items.codes[::2], items.codes[1::2], values)
        if parent_column is None:
            comparisons.append(Comparison.from_panel(name, items.tokens, panel))
            continue
        parents = wide.table[parent_column].fill_down().merge_tokens(normalize_name)
        for code, parent in enumerate(parents.tokens):
            part = panel.take(rows := np.flatnonzero(parents.codes == code))
            if len(part.value):
                judgments = (
                    respondent_index[rows][part.respondent_index],
                    part.row_index,
                    part.column_index,
                    part.value,
                )
                part = Panel.from_judgments(item_count, int(respondent_index.max()) + 1, *judgments)
                comparisons.append(Comparison.from_panel(parent or name, items.tokens, part))
    unique_names = deduplicate_names([comparison.name for comparison in comparisons])
    return tuple(
        replace(comparison, name=name) for comparison, name in zip(comparisons, unique_names, strict=True)
    )


def build_unknown_layout_error(grid: Grid, context: ReadContext) -> AhpError:
    """Build the error for a sheet without judgments, with a mapping template if its columns could be pairs."""
    table = InputTable.from_header_row(grid, find_header_row(grid))
    platform, metadata_columns = detect_platform(table)
    excluded = {*metadata_columns, find_id_column(table, (), ReadContext())}
    columns = [
        column
        for column in range(table.width)
        if column not in excluded and _may_hold_responses(table[column])
    ]
    columns = columns[: 10 * MAX_TEMPLATE_ENTRIES]
    problem = (
        f"{grid.format_location()}: found no judgments. Give a matrix with the same names for its rows and columns, "
        "headers such as 'Cost vs Time', or the columns a, b and value."
    )
    if not columns or not any(table.header):
        return AhpError(problem)
    entries = [
        {"pair": [UNFILLED, UNFILLED], "column": table.get_column_reference(column)} for column in columns
    ]
    sections: dict[str, Any] = {"missing": ["-9"]} if platform is Platform.SOSCI else {}
    codes = {parse_number(token) for column in columns for token in table[column].tokens}
    if missing_codes := [str(code) for code in MISSING_CODES if code in codes]:
        sections["missing"] = [*sections.get("missing", ()), *missing_codes]
    # Columns that only some respondents filled are follow-up questions, so their count is not that of the pairs.
    filled_counts = [np.count_nonzero(~table[column].map_tokens(is_missing, bool)) for column in columns]
    if 2 * min(filled_counts) >= max(filled_counts):
        items, item_count = context.mapping.items, int((1 + (1 + 8 * len(columns)) ** 0.5) / 2)
        if len(items) < 2 and count_pairs(item_count) == len(columns):
            items = tuple(f"item {number}" for number in range(1, item_count + 1))
            sections["names"] = dict.fromkeys(items, UNFILLED)
        if len(items) > 1 and count_pairs(len(items)) <= len(columns):
            for entry, first, second in zip(entries, *get_pair_endpoints(len(items)), strict=False):
                entry["pair"] = [items[first], items[second]]
    question = Message("unknown_layout", t"{problem} If each column is a pair, a mapping file can say which.")
    template = context.mapping.build_template(comparisons={DEFAULT_COMPARISON: entries}, **sections)
    return ReadingQuestion(question, "mapping", template=template)


def _may_hold_responses(column: GridColumn) -> bool:
    """Tell whether `column` holds a few distinct small numbers, or texts that repeat."""
    tokens = [token for token in column.tokens[: 2 * _MAX_DISTINCT_RESPONSES] if not is_missing(token)]
    numbers = [number for token in tokens if (number := parse_number(token)) is not None]
    are_codes = len(numbers) == len(tokens) and all(
        abs(number) <= MAX_CODE or number in MISSING_CODES for number in numbers
    )
    are_phrases = not numbers and 2 * len(tokens) <= len(column)
    return 0 < len(tokens) <= _MAX_DISTINCT_RESPONSES and (are_codes or are_phrases)
