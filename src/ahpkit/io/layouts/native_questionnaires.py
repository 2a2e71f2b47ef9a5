"""The responses to ahpkit's own questionnaires: the filled workbook, and Qualtrics's export of the survey."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from ahpkit.errors import AhpError
from ahpkit.io.cells.judgment_cells import CellRange, quote_cell
from ahpkit.io.cells.numbers import is_number
from ahpkit.io.cells.two_column_judgments import SideAndStrengthCells, read_sides_and_strengths
from ahpkit.io.context import ReadContext
from ahpkit.io.keywords import LESS, normalize_label
from ahpkit.io.layouts.base import JudgmentBlock, Parsed
from ahpkit.io.layouts.long import add_unanswered_note
from ahpkit.io.layouts.native_best_worst import read_best_worst_export, read_best_worst_sheet
from ahpkit.io.layouts.pair_columns import WideTable
from ahpkit.io.layouts.pair_questions import PairColumnGroup
from ahpkit.io.layouts.wide import read_wide
from ahpkit.io.native_format import (
    BEST_WORST_KEYS,
    HEADER_MARKER,
    PAIR_KEYS,
    QUALTRICS_BEST_WORST_TAG,
    QUALTRICS_SEEN,
    QUALTRICS_TAG,
    build_qualtrics_choices,
    parse_quoted_names,
    unescape_qualtrics_text,
)
from ahpkit.io.sources.grid import Grid, GridColumn, normalize_cell
from ahpkit.io.table import InputTable
from ahpkit.matrix.validation import validate_items
from ahpkit.messages import Option
from ahpkit.study.names import normalize_name
from ahpkit.study.study import DEFAULT_COMPARISON
lazy from ahpkit.survey.translation import LANGUAGES
lazy from ahpkit.survey.wording import COMPARATIVES, SAATY_GRADES, Wording

_REQUIRED_PAIR_KEYS = tuple(key for key in PAIR_KEYS if key != PAIR_KEYS.tie_label)
_GRADE_LABEL = re.compile(r"(\d) .+")
_REWORDED_CHOICE = re.compile(r"\s?[:：]\s?(.+) \(([2-9])\)")


def answer_sheet(grid: Grid, context: ReadContext) -> Parsed | None:
    """Read one respondent's workbook, of either design."""
    if table := _find_table(grid, _REQUIRED_PAIR_KEYS, [PAIR_KEYS.grade]):
        return _read_pair_sheet(table, context)
    if table := _find_table(
        grid, BEST_WORST_KEYS, [BEST_WORST_KEYS.best_to_item, BEST_WORST_KEYS.item_to_worst]
    ):
        return read_best_worst_sheet(table, context)
    return None


def _find_table(grid: Grid, keys: Collection[str], grade_keys: Sequence[str]) -> InputTable | None:
    """Return the rows under `keys`, without the displayed headers, and with a number for each grade's label."""
    row = next((index for index, cells in enumerate(grid.head) if set(keys) <= set(cells)), None)
    if row is None:
        return None
    table = InputTable.from_header_row(grid, row)
    is_header = np.any(
        [column.map_tokens(HEADER_MARKER.__eq__, bool) for column in table.body.columns], axis=0
    )
    body = table.body.take(np.flatnonzero(~is_header))
    numbers = {header: match[1] for header in table.header if (match := _GRADE_LABEL.fullmatch(header))}
    columns = [
        GridColumn([numbers.get(token, token) for token in column.tokens], column.codes)
        if key in grade_keys
        else column
        for key, column in zip(table.header, body.columns, strict=True)
    ]
    return replace(table, body=replace(body, columns=columns))


def _read_pair_sheet(table: InputTable, context: ReadContext) -> Parsed:
    """An item stays in its comparison even if the respondent skipped all its pairs."""
    name_column, a, b, choice_column, grade_column = map(table.header.index, _REQUIRED_PAIR_KEYS)
    is_answered = table[choice_column].filled | table[grade_column].filled
    is_pair = table[name_column].filled & table[a].filled & table[b].filled
    is_pair &= table[a].map_tokens(normalize_name, object) != table[b].map_tokens(normalize_name, object)
    if (invalid_rows := np.flatnonzero(is_answered & ~is_pair)).size:
        raise AhpError(
            f"{table.body.locate_rows(invalid_rows)}: an answer needs two different items, and what they are compared "
            "for. Type the names again, or delete the row."
        )
    body = table.drop_rows(~is_pair, "non_pair_rows_skipped", "Skipped: not a pair", context).body
    firsts, seconds = body.columns[a].to_list(), body.columns[b].to_list()

    def build_range(index: int, column: GridColumn) -> CellRange:
        return CellRange(
            body, column, lambda row: body.get_address(row, index), lambda row: (firsts[row], seconds[row])
        )

    has_tie_labels = PAIR_KEYS.tie_label in table.header
    ties = (
        body.columns[table.header.index(PAIR_KEYS.tie_label)].to_list()
        if has_tie_labels
        else ["="] * body.height
    )
    # A name from the drop-down list is that item, even if it is "Equal" or "2".
    sides = [
        {tie or "=": "=", first: "{first}", second: "{second}"}.get(text, text)
        for text, first, second, tie in zip(
            body.columns[choice_column].to_list(), firsts, seconds, ties, strict=True
        )
    ]
    side_cells = build_range(choice_column, GridColumn(sides, np.arange(len(sides))))
    cells = SideAndStrengthCells(side_cells, [build_range(grade_column, body.columns[grade_column])])
    [ratios] = read_sides_and_strengths([cells], context)
    add_unanswered_note(body, ~is_answered[is_pair], context)
    blocks, names = [], body.columns[name_column].merge_tokens(normalize_name)
    for code, name in enumerate(names.tokens):
        rows = np.flatnonzero(names.codes == code)
        items = GridColumn.from_cells(item for row in rows for item in (firsts[row], seconds[row]))
        items = items.merge_tokens(normalize_name)
        judgments = items.codes[::2], items.codes[1::2], ratios[rows]
        address = body.get_address(int(rows[0]), a)
        blocks.append(JudgmentBlock(body, address, validate_items(items.tokens), *judgments, name=name))
    return blocks, "an ahpkit questionnaire"


def qualtrics_export(grid: Grid, context: ReadContext) -> Parsed | None:
    """Read the export of a survey that ahpkit wrote, as choice labels or as numeric values."""
    if grid.height < 2:
        return None
    if tags := _match_tags(grid, QUALTRICS_BEST_WORST_TAG):
        return read_best_worst_export(grid, tags, context)
    if not (tags := _match_tags(grid, QUALTRICS_TAG)):
        return None
    table = InputTable.from_header_row(grid, 1)
    has_custom_codes = context.options.codes or context.mapping.answers
    columns, groups = list(table.body.columns), []
    names_by_key: dict[tuple[str, ...], str] = {}
    for column, tag in tags.items():
        names = parse_quoted_names(unescape_qualtrics_text(table.header[column]))
        if len(names) == 2:
            names = [DEFAULT_COMPARISON, *names]
        keys = ((tag[1],), (tag[1], tag[2]), (tag[1], tag[3]))
        if len(names) != 3 or any(
            names_by_key.setdefault(key, name) != name for key, name in zip(keys, names, strict=True)
        ):
            raise AhpError(
                t"{grid.locate_cell(1, column)}: this question does not name its items as the others that ahpkit wrote "
                t"do. Keep the names in their “quotation marks”, in their order and spelt alike throughout, or "
                t"explain the columns in a mapping file ({Option('mapping')})."
            )
        groups.append(PairColumnGroup(names[0], names[1], names[2], (column,)))
        if not has_custom_codes:
            columns[column] = _convert_choices(table, column, names[1], names[2])
    wide = WideTable(replace(table, body=replace(table.body, columns=columns)), groups, mapped=True)
    if has_custom_codes:
        return read_wide(wide, context)
    study, _ = read_wide(wide, context.replace_options(codes="ratios", negative=None))
    return study, "the Qualtrics export of an ahpkit questionnaire"


def _match_tags(grid: Grid, pattern: re.Pattern[str]) -> dict[int, re.Match[str]]:
    return {column: tag for column, text in enumerate(grid.head[0]) if (tag := pattern.fullmatch(text))}


def _convert_choices(table: InputTable, column: int, first: str, second: str) -> GridColumn:
    """Replace each of ahpkit's labels and codes by its ratio. Other text is left to be read as any phrase is."""
    texts = [unescape_qualtrics_text(token) for token in table[column].tokens]
    ratios = {"": "", QUALTRICS_SEEN: ""}
    for language, comparative in product(LANGUAGES, COMPARATIVES):
        phrases = Wording(language).get_phrases(comparative)
        for choice in build_qualtrics_choices(first, second, SAATY_GRADES[1:], phrases):
            ratios[str(choice.code)] = ratios[normalize_cell(choice.label)] = repr(choice.ratio)
        if all(text in ratios or is_number(text) for text in texts):
            break  # The other catalogues need not be loaded.
    for index, text in enumerate(texts):
        if text not in ratios and is_number(text):
            raise AhpError(
                f"{table.body.locate_cell(int(table[column].first_rows[index]), column)}: found {quote_cell(text)}, but "
                "ahpkit gave this survey's answers the codes 101 to 109 and 202 to 209. Export it again with choice labels."
            )
    tokens = [
        ratios[text] if text in ratios else _convert_reworded_choice(text, first, second) for text in texts
    ]
    return GridColumn(tokens, table[column].codes)


def _convert_reworded_choice(text: str, first: str, second: str) -> str:
    """Return the ratio for "Cost: a little (3)" or "the same (1)", and any other `text` unchanged."""
    for item, exponent in sorted([(first, 1), (second, -1)], key=lambda side: -len(side[0])):
        match = text.startswith(item) and _REWORDED_CHOICE.fullmatch(text.removeprefix(item))
        if match and not LESS.search(normalize_label(match[1])):
            return repr(float(match[2]) ** exponent)
    return "1" if text.endswith(" (1)") else text
