"""Native Word tables with horizontal rules only, as journals set them. Lengths are in points."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any
from xml.sax.saxutils import escape

from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from ahpkit.report.tables.spec import Column, Table, format_text

TABLE_TEXT_STYLE, TABLE_FONT_SIZE = "Table Text", 9

_CHARACTER_WIDTH, _CELL_PADDING = 0.53 * TABLE_FONT_SIZE, 3
_MAX_UNBROKEN_LENGTH, _MIN_WRAPPED_LENGTH, _MAX_LINE_LENGTH = 16, 14, 60  # In characters.
_MIN_WIDTH_FRACTION = 0.6
_MAX_UNSPLIT_ROWS = 25  # A longer table may continue on the next page.
_TWIPS_PER_POINT = 20
_RULE = 'w:val="single" w:sz="6" w:space="0" w:color="000000"'


def split_table(table: Table, max_width: float) -> Iterator[Table]:
    """Yield parts of `table` that fit `max_width`. Each repeats the first column."""
    if sum(_measure_column(column)[1] for column in table.columns) > max_width:
        table = _number_matrix_items(table)
    first, *others = table.columns
    columns, width = [first], _measure_column(first)[0]
    for column in others:
        column_width = _measure_column(column)[0]
        if width + column_width > max_width and len(columns) > 1:
            yield replace(table, columns=columns)
            columns, width = [first], _measure_column(first)[0]
        columns.append(column)
        width += column_width
    yield replace(table, columns=columns)


def _number_matrix_items(table: Table) -> Table:
    """If the column headings repeat the row labels, number the rows and use the numbers as headings."""
    first, *others = table.columns
    size = len(table)
    if [column.heading for column in others[:size]] != list(first.values):
        return table
    labels = [f"{number}. {label}" for number, label in enumerate(first.values, 1)]
    numbered = [column._replace(heading=str(number)) for number, column in enumerate(others[:size], 1)]
    return replace(table, columns=[first._replace(values=labels), *numbered, *others[size:]])


def _measure_column(column: Column) -> tuple[float, float]:
    """Return the minimum width of `column`, and its width without wrapping."""
    cells = column.format_cells()
    cell_length = max(map(len, cells), default=0)
    word_length = max((len(word) for text in (column.heading, *cells) for word in text.split()), default=1)
    min_length = max(
        min(word_length + 0.5, _MAX_UNBROKEN_LENGTH),
        cell_length if column.is_numeric else min(cell_length, _MIN_WRAPPED_LENGTH),
    )
    max_length = max(min_length, min(max(cell_length, len(column.heading)) + 1, _MAX_LINE_LENGTH))
    return (
        min_length * _CHARACTER_WIDTH + 2 * _CELL_PADDING,
        max_length * _CHARACTER_WIDTH + 2 * _CELL_PADDING,
    )


def _compute_column_widths(columns: Sequence[Column], max_width: float) -> list[float]:
    min_widths, full_widths = zip(*map(_measure_column, columns), strict=True)
    if (full_width := sum(full_widths)) <= max_width:
        table_width = min(max_width, max(1.3 * full_width, _MIN_WIDTH_FRACTION * max_width))
        return [width + (table_width - full_width) / len(columns) for width in full_widths]
    fraction = (max_width - sum(min_widths)) / (full_width - sum(min_widths))
    return [low + fraction * (high - low) for low, high in zip(min_widths, full_widths, strict=True)]


def add_table(document: Any, table: Table, max_width: float, style_id: str) -> None:
    """Append `table` as one XML fragment, since python-docx takes about a millisecond for each cell."""
    widths = [round(width * _TWIPS_PER_POINT) for width in _compute_column_widths(table.columns, max_width)]
    alignments = ['<w:jc w:val="right"/>' if column.is_numeric else "" for column in table.columns]
    for index, (previous, column) in enumerate(pairwise(table.columns), 1):
        if previous.is_numeric and not column.is_numeric:  # The text would touch the right-aligned number.
            alignments[index] = f'<w:ind w:left="{2 * _CELL_PADDING * _TWIPS_PER_POINT}"/>'

    def format_row(texts: Sequence[str], is_header: bool) -> str:
        keep_next = "<w:keepNext/>" if is_header or len(table) <= _MAX_UNSPLIT_ROWS else ""
        border = (
            f'<w:tcBorders><w:bottom {_RULE}/></w:tcBorders><w:vAlign w:val="bottom"/>' if is_header else ""
        )
        bold = "<w:rPr><w:b/></w:rPr>" if is_header else ""
        cells = "".join(
            f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{border}</w:tcPr>'
            f'<w:p><w:pPr><w:pStyle w:val="{style_id}"/>{keep_next}{alignment}</w:pPr>'
            f'<w:r>{bold}<w:t xml:space="preserve">{escape(text)}</w:t></w:r></w:p></w:tc>'
            for text, width, alignment in zip(texts, widths, alignments, strict=True)
        )
        return f"<w:tr><w:trPr><w:cantSplit/>{'<w:tblHeader/>' if is_header else ''}</w:trPr>{cells}</w:tr>"

    padding = f'w:w="{_CELL_PADDING * _TWIPS_PER_POINT}" w:type="dxa"'
    grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    header = format_row([format_text(column.heading) for column in table.columns], True)
    body = "".join(format_row(row, False) for row in table.format_rows())
    element = parse_xml(
        f'<w:tbl {nsdecls("w")}><w:tblPr><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
        f'<w:tblBorders><w:top {_RULE}/><w:bottom {_RULE}/></w:tblBorders><w:tblLayout w:type="fixed"/>'
        f"<w:tblCellMar><w:left {padding}/><w:right {padding}/></w:tblCellMar></w:tblPr>"
        f"<w:tblGrid>{grid}</w:tblGrid>{header}{body}</w:tbl>"
    )
    document.element.body.sectPr.addprevious(element)
