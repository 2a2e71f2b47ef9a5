"""Writing a table of text and numbers as CSV, TSV or xlsx, one batch of rows at a time."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cache, partial
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple
lazy from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray
lazy from xlsxwriter import Workbook
lazy from xlsxwriter.exceptions import FileCreateError

from ahpkit._typing import Floats
from ahpkit.errors import AhpError
from ahpkit.io.spreadsheet_escaping import escape_csv_text, write_cell_text
from ahpkit.progress import track_progress
lazy from ahpkit.io.sources.workbook_limits import MAX_UNPACKED_BYTES

type Cells = NDArray[np.object_]

CELLS_PER_BATCH = 200_000

_MAX_CSV_CELLS = 1_000_000_000
_MAX_SHEET_ROWS, _MAX_SHEET_COLUMNS, _MAX_CELL_LENGTH = 1_048_576, 16_384, 32_767
_ESTIMATED_BYTES_PER_CELL = 50
_COLUMN_WIDTH = 18
_CSV_HINT = "Write a .csv file instead."
# Every common separator is quoted, so that a program that detects the wrong one cannot split a name.
_NEEDS_QUOTES = re.compile(r'[\t;,|"\r\n]')


class CellEncoder(NamedTuple):
    """The conversion of texts and of numbers to a file format's cells. An empty cell, and NaN, is ""."""

    escape_text: Callable[[str], str]
    encode_numbers: Callable[[Floats], Cells]

    def encode_texts(self, texts: Iterable[str]) -> Cells:
        return np.array(list(map(cache(self.escape_text), texts)), object)


class OutputSheet(NamedTuple):
    """A table whose rows are generated while it is written.

    `iter_batches` yields the `row_count` rows below `header` (which may be empty) in batches of columns.
    Unless `is_ascii`, a CSV file needs a byte-order mark for Excel.
    """

    header: Sequence[str]
    row_count: int
    column_count: int
    iter_batches: Callable[[CellEncoder], Iterator[Sequence[Cells]]]
    is_ascii: bool


def write_csv(sheet: OutputSheet, file: IO[bytes], separator: str = ",") -> None:
    """Write `sheet` as delimited UTF-8 text."""
    if (cell_count := sheet.row_count * sheet.column_count) > _MAX_CSV_CELLS:
        raise AhpError(
            f"This table would have {cell_count:,} cells; the limit is {_MAX_CSV_CELLS:,}. "
            "The long table has no empty cells, and may be much smaller."
        )
    if not sheet.is_ascii:
        file.write("\ufeff".encode())
    # `csv.writer` is several times slower, and cannot quote a separator other than its own.
    for rows in _iter_row_batches(sheet, CellEncoder(_quote_csv_text, _encode_csv_numbers)):
        file.write("\r\n".join([*map(separator.join, rows), ""]).encode(errors="replace"))


def write_xlsx(sheet: OutputSheet, file: IO[bytes]) -> None:
    """Write `sheet` to a readable and seekable `file`, within the limits of spreadsheets and of the reader."""
    row_count = sheet.row_count + bool(sheet.header)
    cell_count = row_count * sheet.column_count
    for unit, count, limit in (
        ("rows", row_count, _MAX_SHEET_ROWS),
        ("columns", sheet.column_count, _MAX_SHEET_COLUMNS),
        ("cells", cell_count, MAX_UNPACKED_BYTES // _ESTIMATED_BYTES_PER_CELL),
    ):
        if count > limit:
            raise AhpError(f"This table has {count:,} {unit}; a sheet's limit is {limit:,}. {_CSV_HINT}")
    with create_workbook(file, constant_memory=cell_count > CELLS_PER_BATCH) as workbook:
        _write_worksheet(workbook, sheet)
    with ZipFile(file) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise AhpError(f"This workbook would unpack to over {MAX_UNPACKED_BYTES / 1e6:g} MB. {_CSV_HINT}")


TABLE_WRITERS: frozendict[str, Callable[[OutputSheet, IO[bytes]], None]] = frozendict(
    {".csv": write_csv, ".tsv": partial(write_csv, separator="\t"), ".xlsx": write_xlsx}
)


@contextmanager
def create_workbook(file: IO[bytes], *, constant_memory: bool = False) -> Iterator[Any]:
    """Yield an XlsxWriter workbook, and save it on success. `constant_memory` requires rows in order."""
    # XlsxWriter removes its temporary files only if it finishes.
    with TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        options = {"constant_memory": constant_memory, "in_memory": not constant_memory, "tmpdir": directory}
        workbook = Workbook(file, options)
        workbook.set_properties({"created": datetime(2000, 1, 1)})  # The same input gives the same bytes.
        yield workbook
        try:
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None  # The underlying OSError.


def escape_workbook_text(text: str) -> str:
    """Return the cell value from which the reader recovers `text`."""
    if len(text) >= _MAX_CELL_LENGTH:
        raise AhpError(f"{text[:40]!r}… is longer than a workbook's cell can hold. Shorten it.")
    return escape_csv_text(text) if text.startswith("'") else text


def _quote_csv_text(text: str) -> str:
    text = escape_csv_text(text)
    return '"{}"'.format(text.replace('"', '""')) if _NEEDS_QUOTES.search(text) else text


def _encode_csv_numbers(numbers: Floats) -> Cells:
    # Numbers are decimals, since a spreadsheet would convert 1/3 to a date.
    unique_numbers, inverse = np.unique(numbers, return_inverse=True)
    cells = np.array([repr(number).removesuffix(".0") for number in unique_numbers.tolist()], object)
    cells[np.isnan(unique_numbers)] = ""
    return cells[inverse.reshape(numbers.shape)]


def _encode_xlsx_numbers(numbers: Floats) -> Cells:
    return np.where(np.isnan(numbers), "", numbers.astype(object))


def _write_worksheet(workbook: Any, sheet: OutputSheet) -> None:
    worksheet = workbook.add_worksheet("Judgments")
    # With the text format "@", a name such as 1/3 stays text even when its cell is edited.
    text_format = workbook.add_format({"num_format": "@"})
    header_format = workbook.add_format({"num_format": "@", "bold": True, "bottom": 1, "text_wrap": True})
    worksheet.set_column(0, sheet.column_count - 1, _COLUMN_WIDTH)
    if sheet.header:
        worksheet.freeze_panes(1, 0)
    batches = _iter_row_batches(sheet, CellEncoder(escape_workbook_text, _encode_xlsx_numbers))
    for row_index, row in enumerate(row for rows in batches for row in rows):
        cell_format = header_format if sheet.header and row_index == 0 else text_format
        for column_index, cell in enumerate(row):
            if type(cell) is str:
                write_cell_text(worksheet, row_index, column_index, cell, cell_format)
            else:
                worksheet.write_number(row_index, column_index, cell)


def _iter_row_batches(sheet: OutputSheet, encoder: CellEncoder) -> Iterator[Iterable[Sequence[Any]]]:
    if sheet.header:
        yield [encoder.encode_texts(sheet.header).tolist()]
    batch_count = sheet.row_count * sheet.column_count // CELLS_PER_BATCH + 1
    for columns in track_progress(sheet.iter_batches(encoder), "Writing", batch_count):
        yield zip(*(column.tolist() for column in columns), strict=True)
