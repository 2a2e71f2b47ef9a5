"""Writing text so that a spreadsheet neither evaluates it nor converts it."""

import re
from typing import Any

_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
# Text that a spreadsheet converts to a number, date or boolean. The lookahead exempts text that it saves unchanged.
_AUTO_CONVERTED = re.compile(
    r"(?!(?:0|[1-9]\d{0,10}|(?:0|[1-9]\d{0,3})\.\d{0,3}[1-9]|(?:1[3-9]|[2-9]\d) ?- ?(?:1[3-9]|[2-9]\d)|TRUE|FALSE)\Z)"
    r"(?i:[($€£.]?\d[-\d.,/: ]*(?:e[-+]?\d+|[%)€]|[ap]m)?|true|false|"
    rf"\d{{1,4}}[-/. ]?{_MONTH}[-/., \d]*|{_MONTH}[-/ ]?\d[-/., \d]*)"
)


def escape_csv_text(text: str) -> str:
    """Prefix an apostrophe to text that a spreadsheet would evaluate as a formula or convert to another type.

    >>> print(*map(escape_csv_text, ["=A1", "1/3", "007", "Cost", "12", "25-34"]))
    '=A1 '1/3 '007 Cost 12 25-34
    """
    unprefixed = text.lstrip("'")
    needs_prefix = unprefixed.startswith(_FORMULA_PREFIXES) or _AUTO_CONVERTED.fullmatch(unprefixed)
    return f"'{text}" if needs_prefix else text


def write_cell_text(sheet: Any, row: int, column: int, text: str, cell_format: Any) -> None:
    """Write `text` to an XlsxWriter sheet as a string, never as a formula, number or markup."""
    # XlsxWriter would treat text of this form as rich-string markup, and copy it into the file unescaped.
    if text.startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], cell_format)
    elif text:
        sheet.write_string(row, column, text, cell_format)
