"""Tables as CSV."""

import csv
import io

from ahpkit.io.spreadsheet_escaping import escape_csv_text
from ahpkit.report.tables.spec import Table, format_text


def render_csv_table(table: Table) -> str:
    """Return `table` with numbers at full precision, and text escaped so that no spreadsheet evaluates it."""
    buffer = io.StringIO()
    buffer.write("\N{BYTE ORDER MARK}")  # Without it, Excel assumes the system's encoding.
    writer = csv.writer(buffer)
    writer.writerow(escape_csv_text(format_text(column.heading)) for column in table.columns)
    columns = (
        column.get_cells() if column.is_numeric else map(escape_csv_text, column.get_cells())
        for column in table.columns
    )
    writer.writerows(zip(*columns, strict=True))
    return buffer.getvalue()
