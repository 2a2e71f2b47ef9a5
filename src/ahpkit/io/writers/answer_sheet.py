"""The questionnaire as a workbook, answered from drop-down lists: a row for each pair, or for each item.

A hidden row above the headers holds the English keys and the grades' labels. The reader uses only that row,
so a workbook reads back in any language and wording, also after its catalogue has been corrected.
"""

import io
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from ahpkit.io.native_format import BEST_WORST_KEYS, HEADER_MARKER, PAIR_KEYS
from ahpkit.io.sources.grid import format_column_letters
from ahpkit.io.spreadsheet_escaping import write_cell_text
from ahpkit.io.writers.table_writers import create_workbook, escape_workbook_text
from ahpkit.study.names import normalize_name
from ahpkit.survey.questionnaire import ComparisonPrompt, Questionnaire
from ahpkit.survey.translation import get_text_direction

_KEY_ROW, _HEADER_ROW, _FIRST_BODY_ROW = 3, 4, 5
_MAX_TEXT_WIDTH, _COLUMN_PADDING = 22, 3
_GRADE_WIDTH = 32
_LINE_HEIGHT, _ROW_PADDING = 15, 6
_FIRST_WIDE_CHARACTER = "\u2e80"
_HEADER_COLOR, _BORDER_COLOR, _EMPTY_COLOR, _FILLED_COLOR = "#1B2430", "#C9CFD6", "#FFF4C2", "#FFFFFF"
_CELL_FORMAT = frozendict(
    num_format="@",  # The text format keeps a selected name such as 1/3 from becoming a date.
    valign="vcenter",
    text_wrap=True,
    bottom=1,
    bottom_color=_BORDER_COLOR,
)
_ITEM_FORMAT = frozendict(bold=True)
_RESPONSE_FORMAT = frozendict(bg_color=_EMPTY_COLOR, left=1, left_color=_BORDER_COLOR)


class _Column(NamedTuple):
    """A column. Without a `header` it is hidden, and without a `width` it fits its texts."""

    key: str
    header: str = ""
    format: frozendict[str, Any] = frozendict()
    width: int | None = None


class _SheetLayout(NamedTuple):
    """What differs between the designs. Formulas refer to the first body row, which is row 6.

    Attributes
    ----------
    columns : those after the row's number, comparison and question
    rows : for each comparison, its rows' texts, from the question on
    choice_source : the cells of a row from which its first response column is selected
    unused_formulas : for each grade column, which follow that one, when it needs no response
    """

    instructions: tuple[str, str]
    columns: list[_Column]
    rows: list[list[tuple[str, ...]]]
    choice_source: str
    unused_formulas: tuple[str, ...]


def _select_label(label: str, fallback: str, comparison: ComparisonPrompt) -> str:
    return fallback if normalize_name(label) in map(normalize_name, comparison.items) else label


def _build_pair_layout(questionnaire: Questionnaire) -> _SheetLayout:
    _ = questionnaire.wording.translations.gettext
    rows: list[list[tuple[str, ...]]] = []
    for comparison, pairs in zip(questionnaire.comparisons, questionnaire.pairs, strict=True):
        question, items = questionnaire.get_phrases(comparison).question, comparison.items
        tie_label = _select_label(_("Equal"), "=", comparison)
        rows.append([(question, items[i], items[j], tie_label) for i, j in pairs])
    instructions = (
        _(
            "Click each yellow cell and pick from its list: first your choice of the two items, then by how much."
        ),
        _("If the two are equal, say so and move on. Leave a row empty if you cannot tell."),
    )
    columns = [
        _Column(PAIR_KEYS.first, _("First item"), _ITEM_FORMAT),
        _Column(PAIR_KEYS.second, _("Second item"), _ITEM_FORMAT),
        _Column(PAIR_KEYS.tie_label),
        _Column(PAIR_KEYS.choice, _("Your choice"), _RESPONSE_FORMAT, _MAX_TEXT_WIDTH),
        _Column(PAIR_KEYS.grade, _("By how much?"), _RESPONSE_FORMAT, _GRADE_WIDTH),
    ]
    return _SheetLayout(instructions, columns, rows, "=$D6:$F6", ("=$G6=$F6",))


def _build_best_worst_layout(questionnaire: Questionnaire) -> _SheetLayout:
    _ = questionnaire.wording.translations.gettext
    rows: list[list[tuple[str, ...]]] = []
    for comparison in questionnaire.comparisons:
        questions = iter(questionnaire.get_phrases(comparison).extreme_questions)
        rows.append([(next(questions, ""), item, _("Best"), _("Worst")) for item in comparison.items])
    instructions = (
        _("In each group, mark one item as the best and one as the worst."),
        _("Then fill in the cells that stay yellow. Leave a cell empty if you cannot tell."),
    )
    columns = [
        _Column(BEST_WORST_KEYS.item, _("Item"), _ITEM_FORMAT),
        _Column(BEST_WORST_KEYS.best_label),
        _Column(BEST_WORST_KEYS.worst_label),
        _Column(BEST_WORST_KEYS.mark, _("Best or worst?"), _RESPONSE_FORMAT, _MAX_TEXT_WIDTH),
        _Column(BEST_WORST_KEYS.best_to_item, _("The best over this item"), _RESPONSE_FORMAT, _GRADE_WIDTH),
        _Column(BEST_WORST_KEYS.item_to_worst, _("This item over the worst"), _RESPONSE_FORMAT, _GRADE_WIDTH),
    ]
    return _SheetLayout(instructions, columns, rows, "=$E6:$F6", ("=$G6=$E6", '=$G6<>""'))


def render_answer_sheet(questionnaire: Questionnaire) -> bytes:
    """Return the workbook that one respondent fills in."""
    _ = questionnaire.wording.translations.gettext
    build_layout = _build_best_worst_layout if questionnaire.design == "best-worst" else _build_pair_layout
    layout = build_layout(questionnaire)
    columns = [
        _Column("No.", _("No."), frozendict(num_format="0", align="center"), 6),
        _Column(PAIR_KEYS.comparison, _("With respect to")),
        _Column("Question", _("Question")),
        *layout.columns,
    ]
    groups = [
        [(comparison.name, *texts) for texts in rows]
        for comparison, rows in zip(questionnaire.comparisons, layout.rows, strict=True)
    ]
    widths = [
        column.width
        or _compute_column_width([column.header, *(row[index - 1] for rows in groups for row in rows)])
        for index, column in enumerate(columns)
    ]
    with create_workbook(file := io.BytesIO()) as workbook:
        sheet = workbook.add_worksheet("Questionnaire")
        _write_heading(workbook, sheet, questionnaire.get_model().goal, layout.instructions)
        _write_headers(workbook, sheet, columns, widths)
        last_row = _write_rows(workbook, sheet, columns, widths, groups)
        choice_column = len(columns) - len(layout.unused_formulas) - 1
        choice_rule = {
            "validate": "list",
            "source": layout.choice_source,
            "error_message": _("Pick from the list."),
        }
        sheet.data_validation(_FIRST_BODY_ROW, choice_column, last_row, choice_column, choice_rule)
        _add_grade_lists(
            sheet, questionnaire, [len(rows) for rows in groups], range(choice_column + 1, len(columns))
        )
        white = {"format": workbook.add_format({"bg_color": _FILLED_COLOR})}
        gray = {"type": "formula", "format": workbook.add_format({"bg_color": _BORDER_COLOR})}
        for column, formula in enumerate(layout.unused_formulas, choice_column + 1):
            sheet.conditional_format(_FIRST_BODY_ROW, column, last_row, column, gray | {"criteria": formula})
        sheet.conditional_format(
            _FIRST_BODY_ROW, choice_column, last_row, len(columns) - 1, white | {"type": "no_blanks"}
        )
        if get_text_direction(questionnaire.wording.language) == "rtl":
            sheet.right_to_left()
        sheet.hide_gridlines(2)
        sheet.freeze_panes(_FIRST_BODY_ROW, 0)
        sheet.set_selection(_FIRST_BODY_ROW, choice_column, _FIRST_BODY_ROW, choice_column)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        sheet.print_area(0, 0, last_row, len(columns) - 1)
        sheet.repeat_rows(_HEADER_ROW)
    return file.getvalue()


def _measure_text(text: str) -> int:
    """Return the width of `text` in Latin characters; East Asian characters count twice."""
    return len(text) + sum(character >= _FIRST_WIDE_CHARACTER for character in text)


def _compute_column_width(texts: list[str]) -> int:
    return min(_MAX_TEXT_WIDTH + 2, max(map(_measure_text, texts))) + _COLUMN_PADDING


def _count_lines(text: str, column_width: int) -> int:
    line_count = math.ceil(_measure_text(text) / max(1, column_width - _COLUMN_PADDING))
    return line_count + 1 if line_count > 2 else line_count  # Long text wraps early, at word boundaries.


def _write_heading(workbook: Any, sheet: Any, title: str, instructions: Sequence[str]) -> None:
    write_cell_text(sheet, 0, 0, title, workbook.add_format({"bold": True, "font_size": 16}))
    sheet.set_row(0, 28)
    sheet.write_column(1, 0, instructions, workbook.add_format({"valign": "top"}))
    sheet.set_row(len(instructions), 2 * _LINE_HEIGHT)


def _write_headers(workbook: Any, sheet: Any, columns: Sequence[_Column], widths: Sequence[int]) -> None:
    sheet.set_row(_KEY_ROW, None, None, {"hidden": True})
    sheet.write_row(_KEY_ROW, 0, [column.key for column in columns])
    header_format = {"bold": True, "font_color": "white", "bg_color": _HEADER_COLOR, "valign": "vcenter"}
    sheet.set_row(_HEADER_ROW, 22)
    headers = [column.header or HEADER_MARKER for column in columns]
    sheet.write_row(_HEADER_ROW, 0, headers, workbook.add_format(header_format))
    for index, (column, width) in enumerate(zip(columns, widths, strict=True)):
        sheet.set_column(index, index, width, None, {"hidden": not column.header})


def _write_rows(
    workbook: Any,
    sheet: Any,
    columns: Sequence[_Column],
    widths: Sequence[int],
    groups: list[list[tuple[str, ...]]],
) -> int:
    """Write each comparison's rows under a thick line, and return the index of the last row."""
    first_formats, other_formats = (
        [workbook.add_format({**_CELL_FORMAT, **column.format, "top": border}) for column in columns]
        for border in (2, 0)
    )
    row = _HEADER_ROW
    for rows in groups:
        for index, texts in enumerate(rows):
            row += 1
            formats = other_formats if index else first_formats
            sheet.write_number(row, 0, row - _HEADER_ROW, formats[0])
            for column in range(1, len(columns)):
                if column <= len(texts) and texts[column - 1]:
                    write_cell_text(
                        sheet, row, column, escape_workbook_text(texts[column - 1]), formats[column]
                    )
                else:
                    sheet.write_blank(row, column, None, formats[column])
            sheet.set_row(
                row, _ROW_PADDING + _LINE_HEIGHT * max(map(_count_lines, texts, widths[1:], strict=False))
            )
    return row


def _add_grade_lists(
    sheet: Any, questionnaire: Questionnaire, row_counts: Sequence[int], columns: range
) -> None:
    """Write the labels into the key row, since a list that is typed into the rule holds only 255 characters."""
    grades = (1, *questionnaire.grades) if questionnaire.design == "best-worst" else questionnaire.grades
    sources: dict[tuple[str, ...], str] = {}
    row = _FIRST_BODY_ROW
    for comparison, row_count in zip(questionnaire.comparisons, row_counts, strict=True):
        get_label = questionnaire.get_phrases(comparison).get_grade_label
        labels = tuple(f"{grade:g} {get_label(grade)}" for grade in grades)
        if labels not in sources:
            start = columns.stop + len(sources) * len(labels)
            sheet.write_row(_KEY_ROW, start, labels)
            first, last = (
                f"${format_column_letters(index)}${_KEY_ROW + 1}"
                for index in (start, start + len(labels) - 1)
            )
            sources[labels] = f"={first}:{last}"
        # Without an error alert, a number can be typed, which is quicker when copying from paper.
        rule = {"validate": "list", "source": sources[labels], "show_error": False}
        sheet.data_validation(row, columns[0], row + row_count - 1, columns[-1], rule)
        row += row_count
