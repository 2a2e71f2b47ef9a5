"""A grid with a header row."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ahpkit._typing import Bools
from ahpkit.errors import AhpError, find_nearest_name
from ahpkit.formatting import format_count
from ahpkit.io.cells.judgment_cells import quote_cell
from ahpkit.io.cells.numbers import is_number
from ahpkit.io.context import ReadContext
from ahpkit.io.keywords import normalize_label
from ahpkit.io.privacy import is_personal_name
from ahpkit.io.sources.grid import Grid, GridColumn
from ahpkit.study.names import normalize_name

_MAX_DISPLAYED_HEADERS = 8
_MAX_REFERENCE_LENGTH = 40
_MAX_SUGGESTION_LENGTH = 200
_MAX_FOOTER_ROWS = 20
_UNNAMED = re.compile(r"Unnamed: \d+(?:_level_\d)?|\.\.\.\d+")
_CODE_AND_TEXT = re.compile(r"([A-Za-z][\w\[\]]*)\s?[.:|_-] (.+)")


@dataclass(frozen=True, eq=False)
class InputTable:
    """A header and the rows under it.

    Attributes
    ----------
    header : each column's text; "" where there is none
    upper_header : the row above the header, which may hold codes or the names of groups of columns
    """

    header: Sequence[str]
    upper_header: Sequence[str]
    body: Grid

    @classmethod
    def from_header_row(cls, grid: Grid, row: int) -> InputTable:
        """Split `grid` at the header `row`; -1 if there is none. Qualtrics's three header rows count as one."""
        start = row + 1
        for index in range(row + 1, min(row + 3, len(grid.head))):
            if any(cell.startswith('{"ImportId"') for cell in grid.head[index]):
                row, start = index - 1, index + 1

        def get_labels(index: int) -> list[str]:
            if index < 0:
                return [""] * len(grid.columns)
            return ["" if _UNNAMED.fullmatch(cell) else cell for cell in grid.head[index]]

        return cls(get_labels(row), get_labels(row - 1), grid.take(slice(start, None)))

    @property
    def width(self) -> int:
        return len(self.header)

    @cached_property
    def labels(self) -> list[str]:
        """`normalize_label` of each header."""
        return list(map(normalize_label, self.header))

    def __getitem__(self, column: int) -> GridColumn:
        return self.body.columns[column]

    def split_header(self, column: int) -> tuple[str, str]:
        """Return the normalized code and text of a header such as "id. Response ID". The code may be ""."""
        match = _CODE_AND_TEXT.fullmatch(self.header[column])
        code, text = match.groups() if match else ("", self.header[column])
        return normalize_label(code), normalize_label(text)

    def find_column(self, name: str) -> int | None:
        """Return the column whose header, upper header or letter is `name`."""
        key = normalize_name(name)
        for texts in (self.header, self.upper_header):
            matches = [column for column, text in enumerate(texts) if text == name]
            matches = matches or [i for i, text in enumerate(texts) if text and normalize_name(text) == key]
            if len(matches) > 1:
                location = self.body.locate_columns(matches)
                raise AhpError(f"{location}: each has the header {quote_cell(name)}. Name one by its letter.")
            if matches:
                return matches[0]
        letters = list(map(self.body.get_column_letters, range(self.width)))
        return letters.index(name) if name in letters else None

    def require_column(self, name: str) -> int:
        if (column := self.find_column(name)) is None:
            texts = filter(None, (*self.header, *self.upper_header))
            nearest = find_nearest_name(name, (text for text in texts if len(text) < _MAX_SUGGESTION_LENGTH))
            hint = f"Did you mean {nearest!r}?" if nearest else "Give its header or its letter."
            raise AhpError(f"{self.body.format_location()} has no column {quote_cell(name)}. {hint}")
        return column

    def get_column_reference(self, column: int) -> str:
        """Return a name for `find_column`: a header if it is short, unique and impersonal, else the letter."""
        for texts in (self.header, self.upper_header):
            text = texts[column]
            is_unique = texts.count(text) == 1 and (texts is self.header or text not in self.header)
            if 0 < len(text) <= _MAX_REFERENCE_LENGTH and is_unique and not is_personal_name(text):
                return text
        return self.body.get_column_letters(column)

    def format_headers(self, columns: Sequence[int]) -> str:
        headers = [self.header[column] for column in columns[:_MAX_DISPLAYED_HEADERS]]
        text = ", ".join(quote_cell(header) if header else "one without a header" for header in headers)
        return f"{text} and {len(columns) - len(headers):,} more" if len(columns) > len(headers) else text

    def append_column(self, column: GridColumn) -> InputTable:
        """Return the table with a derived column, which has no header."""
        numbers = np.append(self.body.column_numbers, self.body.column_numbers[-1] + 1)
        body = replace(self.body, columns=[*self.body.columns, column], column_numbers=numbers)
        return InputTable([*self.header, ""], [*self.upper_header, ""], body)

    def drop_rows(self, mask: Bools, code: str, text: str, context: ReadContext) -> InputTable:
        """Return the table without the rows in `mask`, and add the note `code` if there are any."""
        if not len(rows := np.flatnonzero(mask)):
            return self
        context.add_note(code, t"{text} ({format_count(len(rows), 'row')})", self.body.locate_rows(rows))
        return replace(self, body=self.body.take(np.flatnonzero(~mask)))

    def drop_non_data_rows(self, columns: Sequence[int], context: ReadContext) -> InputTable:
        """Drop the rows that repeat the header in `columns`, and footer rows that hold a single text."""
        if len(columns) < 2:
            return self
        mask = np.zeros(self.body.height, bool)
        if all(self.header[column] and self.header[column] in self[column].tokens for column in columns):
            matches = [self[column].map_tokens(self.header[column].__eq__, bool) for column in columns]
            mask |= np.all(matches, axis=0)
        for row in range(self.body.height - 1, max(self.body.height - _MAX_FOOTER_ROWS, 0), -1):
            cells = [column[row] for column in self.body.columns]
            if any(cells[1:]) or is_number(cells[0]):
                break
            mask[row] = True
        text = "Skipped: a repeated header, or a remark under the table"
        return self.drop_rows(mask, "non_data_rows_skipped", text, context)

    def check_overflow(self) -> None:
        """Raise AhpError if an unquoted decimal comma has shifted a row's cells past the header."""
        last = max((column for column, text in enumerate(self.header) if text), default=self.width)
        if self.body.separator != "," or last + 1 >= self.width:
            return
        is_adjacent = self.body.column_numbers[last + 1] == self.body.column_numbers[last] + 1
        are_integers = all(token.lstrip("-").isdecimal() for token in self[last + 1].tokens if token)
        if is_adjacent and are_integers and len(rows := np.flatnonzero(self[last + 1].filled)):
            raise AhpError(
                f"{self.body.locate_rows(rows[:1])} has more cells than the header. If a decimal comma split a "
                "number, write it with a point or in quotation marks; otherwise give the column a header."
            )


def find_header_row(grid: Grid, names: Iterable[str] = ()) -> int:
    """Return the first row that holds the most `names`. Ties go to a row over half as full as the fullest."""
    keys = set(map(normalize_name, names))
    max_filled_count = max(sum(map(bool, cells)) for cells in grid.head)

    def score_row(row: int) -> tuple[int, bool]:
        cells = grid.head[row]
        return len(keys & set(map(normalize_name, cells))), 2 * sum(map(bool, cells)) > max_filled_count

    return max(range(len(grid.head)), key=score_row)
