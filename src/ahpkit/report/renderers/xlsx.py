"""The report as a workbook: a summary, then a sheet for each table, with numeric cells and native charts."""

import io
from datetime import datetime
from itertools import cycle
from tempfile import TemporaryDirectory, gettempdir
from typing import Any

import numpy as np
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.utility import xl_range_abs

from ahpkit.errors import AhpError
from ahpkit.formatting import sanitize_names
from ahpkit.io.spreadsheet_escaping import write_cell_text
from ahpkit.messages import Option
from ahpkit.progress import track_progress
from ahpkit.report.builder import build_report
from ahpkit.report.charts.spec import GRID_COLOR, PALE_BLUE, SERIES_COLORS, TEXT_COLOR
from ahpkit.report.document import Bullets, Heading, Report, Verbatim, flatten_blocks
from ahpkit.report.tables.spec import Table, format_text
lazy from ahpkit.analysis.results import Analysis

_SUMMARY_SHEET, _ERROR_BARS_SHEET = "Summary", "Error bars"
_NUMBER_FORMATS = frozendict(
    weight="0.0000",
    decimal="0.000",
    ratio="0.000",
    percent="0%",
    integer="0",
    number="General",
    text="@",
    boolean="@",
)
_SCIENTIFIC_FORMAT = "0.000E+00"
# A fixed date makes the output reproducible. The overwrite policy recognizes ahpkit's workbooks by it.
_CREATION_DATE = datetime(2000, 1, 1)
_MAX_SHEET_ROWS, _MAX_SHEET_NAME_LENGTH, _MAX_ROW_HEIGHT = 1_048_575, 31, 409  # Excel's limits.
_MAX_IN_MEMORY_CELLS = 500_000
_MAX_OPEN_FILES = 200  # constant_memory keeps a file open for each sheet, and macOS allows 256.
_ROWS_PER_BATCH = 2000
_MAX_CHARTED_ROWS = 50
_SUMMARY_WIDTH, _MAX_COLUMN_WIDTH, _MAX_HEADING_WIDTH, _NUMBER_WIDTH = 85, 60, 20, 8  # In characters.
_LINE_HEIGHT = 16


def render_xlsx(analysis: Analysis, *, show_ids: bool = False) -> bytes:
    """Return the report as an xlsx file, with a row for every respondent."""
    report = build_report(analysis, show_ids=show_ids, suffix=".xlsx")
    tables = report.tables
    for table in tables:
        if len(table) > _MAX_SHEET_ROWS:
            raise AhpError(
                t"The table {table.title!r} has {len(table):,} rows, and a sheet holds {_MAX_SHEET_ROWS:,}. "
                t"Write the tables as CSV with {Option('tables', 'DIRECTORY')}."
            )
    cell_count = sum(len(table) * len(table.columns) for table in tables)
    if cell_count <= _MAX_IN_MEMORY_CELLS or len(tables) > _MAX_OPEN_FILES:
        return _render_workbook(report, {"in_memory": True})
    try:
        # A private directory, so that an interrupt leaves no respondent data behind.
        with TemporaryDirectory(ignore_cleanup_errors=True) as directory:
            return _render_workbook(report, {"constant_memory": True, "tmpdir": directory})
    except (OSError, FileCreateError) as error:
        raise AhpError(f"Cannot write the workbook's temporary files in {gettempdir()}: {error}.") from error


def _render_workbook(report: Report, options: dict[str, Any]) -> bytes:
    """Write each sheet from top to bottom, as constant_memory requires."""
    buffer, tables = io.BytesIO(), report.tables
    workbook = Workbook(buffer, options)
    workbook.set_properties({"created": _CREATION_DATE})
    names = [_SUMMARY_SHEET, _ERROR_BARS_SHEET, *(table.name for table in tables)]
    sheet_names = sanitize_names(names, length=_MAX_SHEET_NAME_LENGTH)[2:]
    title_rows = _add_summary(workbook, report, sheet_names)
    sheets = [workbook.add_worksheet(name) for name in sheet_names]
    for table, sheet, title_row in zip(tables, sheets, title_rows, strict=True):
        _write_table(workbook, sheet, table)
        if len(table) and any(column.is_charted for column in table.columns):
            chart = _build_chart(workbook, table, sheet.name, title_row)
            sheet.insert_chart(1, len(table.columns) + 1, chart)
    workbook.close()
    return buffer.getvalue()


def _write_paragraph(sheet: Any, row: int, text: str, cell_format: Any) -> None:
    sheet.set_row(row, min(_MAX_ROW_HEIGHT, _LINE_HEIGHT * (1 + len(text) // _SUMMARY_WIDTH)))
    write_cell_text(sheet, row, 0, format_text(text), cell_format)


def _add_summary(workbook: Any, report: Report, sheet_names: list[str]) -> list[int]:
    """Write the report's text and a link to each sheet. Return the row of each table's title."""
    sheet = workbook.add_worksheet(_SUMMARY_SHEET)
    sheet.hide_gridlines(2)
    sheet.set_column(0, 0, _SUMMARY_WIDTH)
    sheet.fit_to_pages(1, 0)
    properties = {"text_wrap": True, "valign": "top", "num_format": "@"}
    regular, bold = workbook.add_format(properties), workbook.add_format(properties | {"bold": True})
    summary = report.summary
    paragraphs = [(report.title, bold), (report.subtitle, regular), ("", regular), (summary.headline, bold)]
    paragraphs += [(text, regular) for text in (summary.certainty, *summary.warnings)]
    for section in report.sections:
        paragraphs += [("", regular), (section.title, bold)]
        for block in flatten_blocks(section.blocks):
            match block:
                case Bullets(entries):
                    paragraphs += [(entry, regular) for entry in entries]
                case Heading(text):
                    paragraphs.append((text, bold))
                case Verbatim(text) | str(text):
                    paragraphs.append((text, regular))
    paragraphs += [("", regular), ("Sheets", bold)]
    for row, (text, cell_format) in enumerate(paragraphs):
        _write_paragraph(sheet, row, text, cell_format)
    row, title_rows = len(paragraphs), []
    for table, name in zip(report.tables, sheet_names, strict=True):
        sheet.write_url(row, 0, f"internal:'{name}'!A1", string=format_text(table.title))
        title_rows.append(row)
        _write_paragraph(sheet, row + 1, table.note, regular)
        row += 2 if table.note else 1
    return title_rows


def _write_table(workbook: Any, sheet: Any, table: Table) -> None:
    sheet.freeze_panes(1, 1)
    sheet.set_row(0, 2 * _LINE_HEIGHT)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    cell_formats = []
    for index, column in enumerate(table.columns):
        number_format = _SCIENTIFIC_FORMAT if column.is_scientific else _NUMBER_FORMATS[column.style]
        cell_formats.append(workbook.add_format({"num_format": number_format}))
        sample = column.take(range(min(len(table), _MAX_CHARTED_ROWS))).get_cells()
        cell_width = _NUMBER_WIDTH if column.is_numeric else max(map(len, sample), default=0)
        width = min(max(cell_width, min(len(column.heading), _MAX_HEADING_WIDTH)), _MAX_COLUMN_WIDTH)
        sheet.set_column(index, index, width + 3, cell_formats[index])
        alignment = "right" if column.is_numeric else "left"
        properties = {"bold": True, "bottom": 1, "text_wrap": True, "align": alignment, "num_format": "@"}
        write_cell_text(sheet, 0, index, format_text(column.heading), workbook.add_format(properties))
    for start in track_progress(range(0, len(table), _ROWS_PER_BATCH), "Writing the workbook"):
        batch = table.take(range(start, min(start + _ROWS_PER_BATCH, len(table))))
        rows = zip(*(column.get_cells() for column in batch.columns), strict=True)
        for row, cells in enumerate(rows, start=start + 1):
            for index, cell in enumerate(cells):
                if isinstance(cell, str):
                    write_cell_text(sheet, row, index, cell, cell_formats[index])
                elif cell is not None:
                    sheet.write_number(row, index, cell, cell_formats[index])


def _write_error_bars(workbook: Any, table: Table, estimates: Any, first_row: int) -> dict[str, Any]:
    """Write the error bars' lengths to two rows of a hidden sheet, since a chart cannot subtract."""
    sheet = workbook.get_worksheet_by_name(_ERROR_BARS_SHEET) or workbook.add_worksheet(_ERROR_BARS_SHEET)
    sheet.hide()
    error_bars: dict[str, Any] = {"type": "custom", "line": {"color": TEXT_COLOR}}
    for row, side, key in (first_row, "minus_values", "low"), (first_row + 1, "plus_values", "high"):
        lengths = np.abs(np.subtract(table[key], estimates))[:_MAX_CHARTED_ROWS]
        sheet.write_row(row, 0, np.nan_to_num(lengths).tolist())
        error_bars[side] = f"='{_ERROR_BARS_SHEET}'!{xl_range_abs(row, 0, row, len(lengths) - 1)}"
    return error_bars


def _build_chart(workbook: Any, table: Table, sheet_name: str, title_row: int) -> Any:
    row_count = min(len(table), _MAX_CHARTED_ROWS)
    column_indices = [index for index, column in enumerate(table.columns) if column.is_charted]
    first_series, has_intervals = table.columns[column_indices[0]], "low" in table
    chart = workbook.add_chart({"type": "bar", "subtype": "stacked"} if table.is_stacked else {"type": "bar"})
    colors = [PALE_BLUE, *SERIES_COLORS[1:]] if has_intervals else SERIES_COLORS
    for index, color in zip(column_indices, cycle(colors)):
        series = {
            "name": [sheet_name, 0, index],
            "categories": [sheet_name, 1, 0, row_count, 0],
            "values": [sheet_name, 1, index, row_count, index],
            "fill": {"color": color},
            "gap": 60,
        }
        if has_intervals and index == column_indices[0]:
            series["x_error_bars"] = _write_error_bars(workbook, table, first_series.values, 2 * title_row)
        chart.add_series(series)
    # The title is a cell reference, since XlsxWriter could interpret literal text as a formula.
    chart.set_title({"name": [_SUMMARY_SHEET, title_row, 0], "name_font": {"size": 11}})
    chart.set_y_axis({"reverse": True, "interval_unit": 1})
    number_format = "0.0000%" if first_series.is_scientific else "0%"
    gridlines = {"visible": True, "line": {"color": GRID_COLOR}}
    chart.set_x_axis({"num_format": number_format, "min": 0, "major_gridlines": gridlines})
    chart.set_legend({"position": "bottom"} if len(column_indices) > 1 else {"none": True})
    row_height = 22 if table.is_stacked else 12 + 10 * len(column_indices)
    chart.set_size({"width": 620, "height": 150 + row_count * row_height})
    return chart
