"""Delimited text to a grid, with detection of the encoding and the separator."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import filterfalse, islice

lazy import chardet

from ahpkit.errors import AhpError
from ahpkit.io.cells.numbers import is_number
from ahpkit.io.sources.fixed_width import parse_aligned_rows, parse_array_rows
from ahpkit.io.sources.grid import Grid
from ahpkit.io.sources.large_csv import parse_columns
from ahpkit.io.sources.number_lists import mask_number_lists, quote_number_lists
from ahpkit.messages import Option

# pandas parses a file that exceeds both. For fewer bytes its import dominates; for fewer rows, its columns.
MAX_SMALL_BYTES = 1_500_000
MAX_SMALL_ROWS = 400

# The encodings that spreadsheets save. With all of chardet's, a rare one often wins on a small matrix.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{code_page}" for code_page in (*range(1250, 1259), 866, 874, 932, 949)),
    *("gb18030", "big5hkscs", "euc-jp", "koi8-r", "mac-roman"),
)
_MAX_PASTED_CHARACTERS = 300_000
_SAMPLE_CHARACTERS = 1 << 16
_SAMPLE_ROWS = 100
_SEPARATORS = "\t;,|"
_ANY_SEPARATOR = re.compile(r"[\t;|]|,(?!\d)|(?<!\d),")
_COMMENT = re.compile(r"\s*(?:#|//|%|(?:[^\s,;]+ ){2}(?:[^\W\d]+ ){3}[^\W\d]+\D*$)")
_SEPARATOR_DECLARATION = re.compile(r'"?sep=(.)"?[ \t,;]*[\r\n]', re.IGNORECASE)
_MARKDOWN_RULE = re.compile(r"^[ |:]*---[-|: ]*(?=\r?$)", re.MULTILINE)


def decode_text(name: str, data: bytes, encoding: str | None = None) -> str:
    """Return the text of the file `name`. Without `encoding`, it is detected."""
    encoding = encoding or detect_encoding(name, data)
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except (LookupError, ValueError) as error:
        raise AhpError(
            t"Cannot read {name} as text: {str(error)}. Save it as CSV UTF-8 or xlsx, or name its encoding, "
            t"such as {Option('encoding', 'cp1251')}."
        ) from None


def detect_encoding(name: str, data: bytes) -> str:
    """Return the Python codec name of `data`. Raise AhpError if `data` is binary."""
    # Rows of digits dilute chardet's statistics. The first line may hold a signature; zero bytes mark UTF-16.
    if data.isascii():
        data = data[:_SAMPLE_CHARACTERS]
    elif b"\0" not in data:
        first_line, *lines = data.splitlines()
        data = b"\n".join([first_line, *filterfalse(bytes.isascii, lines)])
    result = chardet.detect(data, max_bytes=len(data) or 1, include_encodings=_ENCODINGS, compat_names=False)
    if result["encoding"] is None:
        raise build_non_table_error(name, f"binary data ({result['mime_type']})")
    return result["encoding"]


def build_non_table_error(name: str, content: str) -> AhpError:
    """Build the error for a file that is neither text nor a workbook. `content` says what it holds."""
    return AhpError(f"{name} is not a table: it holds {content}. Give a CSV, TSV, xlsx, xls or ods file.")


def read_text_grid(name: str, data: bytes, encoding: str | None) -> Grid:
    """Read CSV, TSV or pasted text."""
    text = decode_text(name, data, encoding)
    declaration = _SEPARATOR_DECLARATION.match(text)
    sample = mask_number_lists(text[:_SAMPLE_CHARACTERS])
    separator = declaration[1] if declaration else _detect_separator(sample)
    if not text.startswith(sample) and not parse_array_rows(text[:_MAX_PASTED_CHARACTERS]):
        text = quote_number_lists(text, separator)
    try:
        if len(data) > MAX_SMALL_BYTES and (text.count("\n") or text.count("\r")) > MAX_SMALL_ROWS:
            grid = Grid.from_columns(name, "", parse_columns(*_encode_for_pandas(text, separator)), separator)
            return grid.take(slice(1, None)) if declaration else grid
        rows = _parse_pasted_rows(text, separator) or _parse_rows(text, separator)
    except (csv.Error, ValueError) as error:
        raise AhpError(
            f"{name} is not a regular table ({str(error).strip()}). Check for an unclosed quotation mark "
            "or a row with too many cells, or save it again from a spreadsheet."
        ) from None
    if declaration:
        rows[0] = []
    return Grid.from_rows(name, "", rows, separator)


def _parse_pasted_rows(text: str, separator: str) -> list[list[str]]:
    """Return the rows of a printed array, aligned columns or a Markdown table; none for other text."""
    if len(text) > _MAX_PASTED_CHARACTERS:
        return []
    if rows := parse_array_rows(text):
        return rows
    if separator == "|":
        return _parse_rows(_MARKDOWN_RULE.sub("", text), separator)
    return parse_aligned_rows(text) if separator == " " else []


def _iterate_rows(text: str, separator: str) -> Iterator[list[str]]:
    stream = io.StringIO(text, newline="")
    lines = map(str.strip, stream) if separator == " " else stream
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _parse_rows(text: str, separator: str) -> list[list[str]]:
    rows = list(_iterate_rows(text, separator))
    if rows and rows[-1] and "\n" in rows[-1][-1].strip() and text.count('"') % 2:
        raise csv.Error(f"the quotation mark in row {len(rows)} is never closed")
    return rows


def _encode_for_pandas(text: str, separator: str) -> tuple[bytes, str]:
    """Return `text` as UTF-8, and its separator, which becomes a comma if pandas's C parser cannot use it."""
    text = text.replace("\0", "")
    if separator != " " and separator.isascii():
        return text.encode(), separator
    stream = io.StringIO()
    csv.writer(stream).writerows(_iterate_rows(text, separator))
    return stream.getvalue().encode(), ","


def _detect_separator(sample: str) -> str:
    """Return the separator that yields the most numeric cells and rows of equal length.

    Counting occurrences instead would be misled by titles and decimal commas.
    """

    def score_separator(separator: str) -> int:
        try:
            rows = [row for row in islice(_iterate_rows(sample, separator), _SAMPLE_ROWS) if len(row) > 1]
        except csv.Error:
            return 0
        cells = Counter(cell for row in rows for cell in row[:_SAMPLE_ROWS])
        number_count = sum(count for cell, count in cells.items() if is_number(cell.strip()))
        return number_count + max(Counter(map(len, rows)).values(), default=0)

    best = max(_SEPARATORS, key=score_separator)
    # Any sentence has spaces, so a space is a candidate only if most lines have no other separator.
    lines = [line for line in sample.splitlines()[:_SAMPLE_ROWS] if line.strip()]
    # Comments have no say, since there may be more of them than rows.
    lines = [line for line in lines if not _COMMENT.match(line)] or lines
    delimited_count = sum(bool(_ANY_SEPARATOR.search(line)) for line in lines)
    if 2 * delimited_count < len(lines) and score_separator(" ") > max(score_separator(best), len(lines)):
        return " "
    return best
