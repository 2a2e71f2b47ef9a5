"""The cells of a sheet, a text file or a DataFrame, as dictionary-encoded columns of text.

A column stores each distinct text (token) once, so the cost of parsing depends on the number of tokens, not
of rows. Empty rows and columns are dropped on construction; addresses still refer to the file.
"""

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, reduce
from itertools import islice, zip_longest
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ahpkit._typing import Bools, Ints
from ahpkit.errors import AhpError
from ahpkit.io.spreadsheet_escaping import escape_csv_text

MAX_SHEET_CELLS = 10_000_000
HEAD_ROWS = 60

_MAX_DISPLAYED_ADDRESSES = 100
_ADDRESS = re.compile(r"([A-Z]{1,3})([1-9][0-9]{0,7})")
_INVISIBLE_CHARACTERS = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\xad\x00"))
# Text that has only these bytes is unchanged by `normalize_cell`.
_NORMALIZED_BYTES = bytes(range(ord("!"), ord("~") + 1)).replace(b"'", b"")


def normalize_cell(text: str) -> str:
    """Remove extra whitespace, invisible characters, and the apostrophe that escapes a spreadsheet formula."""
    if not text.isascii() or "\0" in text:
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE_CHARACTERS))
    text = " ".join(text.split())
    return text[1:] if text[:1] == "'" and escape_csv_text(text[1:]) == text else text


def format_cell(value: object) -> str:
    """Return the text of a workbook's or a DataFrame's value, without a trailing ".0" or a midnight time."""
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def format_column_letters(index: int) -> str:
    """Return the spreadsheet letters of the column at `index`.

    >>> format_column_letters(0), format_column_letters(27)
    ('A', 'AB')
    """
    quotient, remainder = divmod(index, 26)
    return (format_column_letters(quotient - 1) if quotient else "") + chr(ord("A") + remainder)


def get_code_dtype(token_count: int) -> np.dtype[Any]:
    """Return the smallest signed integer type that can index `token_count` tokens."""
    return np.min_scalar_type(-token_count - 1)


class CellBox(NamedTuple):
    """A rectangle of cells, by zero-based indices in the file. `bottom` and `right` are inclusive.

    >>> str(CellBox(3, 1, 7, 5))
    'B4:F8'
    """

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def parse(cls, text: str) -> CellBox | None:
        """Parse a cell such as B4, or a range such as B4:F8."""
        cells = [_ADDRESS.fullmatch(part) for part in text.upper().replace("$", "").split(":")]
        matches = [match for match in cells if match]
        if len(matches) < len(cells) or len(cells) > 2:
            return None
        rows = sorted(int(match[2]) - 1 for match in matches)
        columns = sorted(
            reduce(lambda total, letter: 26 * total + ord(letter) - 64, match[1], 0) - 1 for match in matches
        )
        return cls(rows[0], columns[0], rows[-1], columns[-1])

    @property
    def first_address(self) -> str:
        return f"{format_column_letters(self.left)}{self.top + 1}"

    def overlaps(self, other: CellBox) -> bool:
        shares_rows = self.top <= other.bottom and other.top <= self.bottom
        return shares_rows and self.left <= other.right and other.left <= self.right

    def __str__(self) -> str:
        last_address = f"{format_column_letters(self.right)}{self.bottom + 1}"
        return ":".join(dict.fromkeys([self.first_address, last_address]))


@dataclass(frozen=True, eq=False)
class GridColumn:
    """A column whose row r holds ``tokens[codes[r]]``. Every token occurs, but two tokens may be equal."""

    tokens: Sequence[str]
    codes: Ints

    @classmethod
    def from_cells(cls, cells: Iterable[str]) -> GridColumn:
        token_codes: dict[str, int] = {}
        codes = [token_codes.setdefault(cell, len(token_codes)) for cell in cells]
        return cls(list(token_codes), np.array(codes, np.int32))

    @classmethod
    def from_codes(cls, tokens: Sequence[str], codes: Ints) -> GridColumn:
        """Build a column without those of `tokens` that `codes` does not refer to."""
        is_used = np.zeros(len(tokens), bool)
        is_used[codes] = True
        if is_used.all():
            return cls(tokens, codes)
        new_codes = (np.cumsum(is_used) - 1).astype(codes.dtype)
        return cls(np.array(tokens, object)[is_used].tolist(), new_codes[codes])

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int) -> str:
        return self.tokens[self.codes[row]]

    @cached_property
    def first_rows(self) -> Ints:
        """The row in which each token first occurs."""
        rows = np.full(len(self.tokens), len(self), np.int32)
        np.minimum.at(rows, self.codes, np.arange(len(self), dtype=np.int32))
        return rows

    @cached_property
    def filled(self) -> Bools:
        """The mask of the rows that are not empty."""
        return self.map_tokens(bool, bool) if "" in self.tokens else np.ones(len(self), bool)

    def normalize(self) -> GridColumn:
        text = "".join(self.tokens)
        is_normalized = text.isascii() and not text.encode().translate(None, _NORMALIZED_BYTES)
        return self if is_normalized else GridColumn(list(map(normalize_cell, self.tokens)), self.codes)

    def map_tokens(self, function: Callable[[str], Any], dtype: DTypeLike) -> NDArray[Any]:
        """Return `function` of each row's text, calling it once for each token."""
        return np.fromiter(map(function, self.tokens), dtype, len(self.tokens))[self.codes]

    def to_list(self) -> list[str]:
        return np.array(self.tokens, object)[self.codes].tolist()

    def take(self, rows: Ints | slice) -> GridColumn:
        return GridColumn.from_codes(self.tokens, self.codes[rows])

    def clear_rows(self, mask: Bools) -> GridColumn:
        """Return the column with the rows in `mask` emptied."""
        if not mask.any():
            return self
        codes = np.where(mask, len(self.tokens), self.codes.astype(np.int32))
        return GridColumn.from_codes([*self.tokens, ""], codes)

    def merge_tokens(self, key: Callable[[str], Hashable] = str) -> GridColumn:
        """Merge tokens with equal `key` into the first to occur, and order the tokens by first occurrence."""
        key_codes: dict[Hashable, int] = {}
        tokens: list[str] = []
        new_codes = [0] * len(self.tokens)
        for code in np.argsort(self.first_rows).tolist():
            token = self.tokens[code]
            new_codes[code] = key_codes.setdefault(key(token), len(key_codes))
            if len(key_codes) > len(tokens):
                tokens.append(token)
        return GridColumn(tokens, np.array(new_codes, get_code_dtype(len(tokens)))[self.codes])

    def split_tokens(self, *others: GridColumn) -> GridColumn:
        """Repeat a token for each combination of the tokens of `others` that it occurs with."""
        codes = self.codes.astype(np.int64)
        for other in others:
            joint_codes = codes * len(other.tokens) + other.codes
            _, first_rows, codes = np.unique(joint_codes, return_index=True, return_inverse=True)
        return GridColumn([self[row] for row in first_rows], codes)

    def fill_down(self) -> GridColumn:
        """Copy into each empty row the text above it, as for a merged cell."""
        if self.filled.all():
            return self
        return self.take(np.maximum.accumulate(np.where(self.filled, np.arange(len(self)), 0)))


@dataclass(frozen=True, eq=False)
class Grid:
    """A sheet, a text file or a DataFrame.

    Attributes
    ----------
    sheet : the sheet's name; "" outside a workbook
    row_numbers, column_numbers : the zero-based index in the file of each row and column
    separator : the delimiter of a text file
    """

    file: str
    sheet: str
    columns: Sequence[GridColumn]
    row_numbers: Ints
    column_numbers: Ints
    separator: str = ""

    @classmethod
    def from_columns(cls, file: str, sheet: str, columns: Sequence[GridColumn], separator: str = "") -> Grid:
        """Normalize the cells, and drop the rows and columns that are empty."""
        columns = [column.normalize() for column in columns]
        row_numbers = np.arange(len(columns[0]) if columns else 0, dtype=np.int32)
        return cls(file, sheet, columns, row_numbers, np.arange(len(columns)), separator).drop_empty_lines()

    @classmethod
    def from_rows(cls, file: str, sheet: str, rows: Sequence[Sequence[str]], separator: str = "") -> Grid:
        """Build a grid from rows, which may differ in length."""
        width = max(map(len, rows), default=0)
        if len(rows) * width > MAX_SHEET_CELLS:
            raise AhpError(
                f"{file} spans {len(rows):,} rows and {width:,} columns; the limit is {MAX_SHEET_CELLS:,} "
                "cells. Delete what is not part of the table."
            )
        columns = [GridColumn.from_cells(cells) for cells in zip_longest(*rows, fillvalue="")]
        return cls.from_columns(file, sheet, columns, separator)

    @property
    def height(self) -> int:
        return len(self.row_numbers)

    @cached_property
    def head(self) -> list[tuple[str, ...]]:
        """The first `HEAD_ROWS` rows, which are searched for a header."""
        cells = (map(column.tokens.__getitem__, column.codes[:HEAD_ROWS].tolist()) for column in self.columns)
        return list(zip(*cells, strict=True))

    @cached_property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.to_list() for column in self.columns), strict=True))

    def take(self, rows: Ints | slice) -> Grid:
        columns = [column.take(rows) for column in self.columns]
        return replace(self, columns=columns, row_numbers=self.row_numbers[rows])

    @property
    def box(self) -> CellBox:
        """The bounding box of all cells."""
        return self.get_box(0, 0, self.height - 1, len(self.columns) - 1)

    def get_box(self, top: int, left: int, bottom: int, right: int) -> CellBox:
        """Convert inclusive indices into this grid to a box in the file."""
        columns = self.column_numbers[left : right + 1]
        return CellBox(
            int(self.row_numbers[top]), int(columns.min()), int(self.row_numbers[bottom]), int(columns.max())
        )

    def get_slices(self, box: CellBox) -> tuple[slice, slice]:
        """Return the rows and the columns of this grid that lie in `box`."""
        top, bottom = self.row_numbers.searchsorted(
            np.array([box.top, box.bottom + 1], self.row_numbers.dtype)
        )
        left, right = self.column_numbers.searchsorted([box.left, box.right + 1])
        return slice(int(top), int(bottom)), slice(int(left), int(right))

    def crop(self, box: CellBox) -> Grid:
        """Return the cells in `box`, without empty rows and columns."""
        rows, columns = self.get_slices(box)
        grid = replace(self, columns=self.columns[columns], column_numbers=self.column_numbers[columns])
        return grid.take(rows).drop_empty_lines()

    def remove_boxes(self, boxes: Sequence[CellBox]) -> Grid:
        """Return the cells outside `boxes`, without empty rows and columns."""
        if self.box in boxes:
            return replace(
                self, columns=[], row_numbers=self.row_numbers[:0], column_numbers=self.column_numbers[:0]
            )
        is_removed = np.zeros((self.height, len(self.columns)), bool, order="F")
        for box in boxes:
            is_removed[self.get_slices(box)] = True
        # Dropping whole rows first leaves few tokens of a large table to rebuild.
        rows = np.flatnonzero(~is_removed.all(axis=1))
        masks = is_removed[rows].T
        grid = self.take(rows) if len(rows) else replace(self, columns=[], row_numbers=self.row_numbers[:0])
        columns = [column.clear_rows(mask) for column, mask in zip(grid.columns, masks, strict=False)]
        return replace(grid, columns=columns).drop_empty_lines()

    def drop_empty_lines(self) -> Grid:
        """Return the grid without its empty rows and columns."""
        indices = np.flatnonzero([any(column.tokens) for column in self.columns])
        columns = [self.columns[index] for index in indices.tolist()]
        filled = np.zeros(self.height, bool)
        for column in columns:
            filled |= column.filled
            if filled.all():
                break
        grid = replace(self, columns=columns, column_numbers=self.column_numbers[indices])
        return grid if filled.all() else grid.take(np.flatnonzero(filled))

    def get_column_letters(self, column: int) -> str:
        return format_column_letters(int(self.column_numbers[column]))

    def get_address(self, row: int, column: int) -> str:
        """Return a cell's address in the file, such as C4."""
        return f"{self.get_column_letters(column)}{self.row_numbers[row] + 1}"

    def format_location(self, noun: str = "", addresses: Iterable[str] = (), count: int = 0) -> str:
        """Return the file, the sheet and the first of `count` `addresses`; `noun` is cell, row or column."""
        parts = [self.file, f"sheet {self.sheet!r}"] if self.sheet else [self.file]
        if displayed := list(islice(addresses, _MAX_DISPLAYED_ADDRESSES)):
            remainder = f" and {count - len(displayed):,} more" if count > len(displayed) else ""
            parts.append(f"{noun}{'s' if len(displayed) > 1 else ''} {', '.join(displayed)}{remainder}")
        return ", ".join(parts)

    def qualify_address(self, address: str) -> str:
        return f"{self.sheet}!{address}" if self.sheet else address

    def locate_addresses(self, *addresses: str) -> str:
        return self.format_location("cell", addresses, len(addresses))

    def locate_cell(self, row: int, column: int) -> str:
        return self.locate_addresses(self.get_address(row, column))

    def locate_rows(self, rows: Ints) -> str:
        return self.format_location("row", (str(self.row_numbers[row] + 1) for row in rows), len(rows))

    def locate_columns(self, columns: Sequence[int]) -> str:
        return self.format_location("column", map(self.get_column_letters, columns), len(columns))
