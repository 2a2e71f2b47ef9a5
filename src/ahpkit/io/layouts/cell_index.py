"""A sheet as arrays, for the search for matrices and their titles."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from ahpkit._typing import Bools, Floats
from ahpkit.io.cells.numbers import is_missing, parse_date_parts, parse_number, parse_number_or_nan
from ahpkit.io.sources.grid import Grid

# What fills an unused triangle or diagonal, apart from a missing value.
PADDING = re.compile(r"0(?:[.,]0*)?|[xX×*]")

_WORD_CHARACTER = re.compile(r"\w|[^\x00-\x7f–—]")
_MAX_TITLE_DISTANCE = 40
_MAX_TITLES = 8
_MAX_LEFT_OFFSET = 2


def is_label(text: str) -> bool:
    """Tell whether a cell could be a name."""
    return bool(_WORD_CHARACTER.search(text)) and parse_number(text) is None


def parse_matrix_cell(text: str) -> float:
    """Parse a cell as `parse_number_or_nan` does, and 1 January, which a spreadsheet makes of 1/1, as 1."""
    number = parse_number_or_nan(text)
    return 1.0 if math.isnan(number) and parse_date_parts(text) == (1, 1) else number


class CellIndex:
    """The cells of `grid` as arrays (rows, columns).

    Attributes
    ----------
    numbers : NaN where a cell is not a number
    is_claimed : the cells, labels included, of the matrices found so far
    """

    def __init__(self, grid: Grid) -> None:
        self.grid, self.rows = grid, grid.rows
        tokens = dict.fromkeys(token for column in grid.columns for token in column.tokens)
        lookup = {
            text: (
                parse_matrix_cell(text),
                is_label(text),
                not text,
                len(text) > 1,
                bool(text) and _is_padding(text),
            )
            for text in tokens
        }
        tables = [np.array([lookup[text] for text in column.tokens])[column.codes] for column in grid.columns]
        numbers, *masks = np.stack(tables, axis=1).transpose(2, 0, 1)
        self.numbers: Floats = numbers.copy()
        self.is_label, self.is_blank, is_long, self.is_padding = (mask != 0 for mask in masks)
        self.is_word: Bools = self.is_label & is_long & ~self.is_padding
        self.is_number = ~np.isnan(self.numbers)
        self.is_claimed = np.zeros(self.numbers.shape, bool)
        self.height, self.width = self.numbers.shape

    def get_text(self, row: int, column: int) -> str:
        """Return a cell's text, or "" outside the sheet."""
        return self.rows[row][column] if 0 <= row < self.height and 0 <= column < self.width else ""

    def get_block(self, rows: Sequence[int], columns: Sequence[int]) -> Floats:
        return self.numbers[np.array(rows)[:, None], np.array(columns)]

    def find_titles(self, top: int, left: int, bottom: int, right: int, has_header: bool) -> list[str]:
        """Return the free texts around the claimed cells in these inclusive bounds, nearest first."""
        start = left
        while (
            start > max(left - _MAX_LEFT_OFFSET, 0) and not self.is_claimed[top : bottom + 1, start - 1].any()
        ):
            start -= 1
        is_adjacent = np.diff(self.grid.column_numbers[right : right + 2]).tolist() == [1]
        # Several texts after the header are the headers of other columns.
        is_single = not (
            np.diff(self.grid.column_numbers[right + 1 : right + 3]).tolist() == [1]
            and self._get_free_texts([top], [right + 2])
        )
        titles = self._get_free_texts([top], [right + 1]) if has_header and is_adjacent and is_single else []
        for column in range(left - 1, start - 1, -1):
            # A criterion column repeats one text, or has it once. Different texts are a list.
            texts = {self.rows[row][column] for row in range(top, bottom + 1)} - {""}
            if len(texts - {self.rows[top][column] if has_header else ""}) <= 1:
                titles += self._get_free_texts(range(bottom, top - 1, -1), [column])
        for row in range(top - 1, max(top - _MAX_TITLE_DISTANCE, 0) - 1, -1):
            if self.is_claimed[row, left : right + 1].any() or len(titles) >= _MAX_TITLES:
                break
            texts_in_row = self._get_free_texts([row], range(left, right + 1))
            texts_in_row = texts_in_row or self._get_free_texts([row], range(start, left))
            if len(texts_in_row) <= 2:
                titles += texts_in_row[::-1]
        return list(dict.fromkeys(titles))

    def find_caption(self, bottom: int, left: int, right: int) -> list[str]:
        """Return a text that lies directly under row `bottom` and has an empty row under it."""
        numbers = self.grid.row_numbers[bottom : bottom + 3]
        if (
            len(numbers) < 2
            or numbers[1] > numbers[0] + 1
            or (len(numbers) > 2 and numbers[2] == numbers[1] + 1)
        ):
            return []
        texts = self._get_free_texts([bottom + 1], range(left, right + 1))
        if len(texts) != 1 or self.is_number[bottom + 1, left : right + 1].any():
            return []
        return texts

    def _get_free_texts(self, rows: Iterable[int], columns: Sequence[int]) -> list[str]:
        cells = [(row, column) for row in rows for column in columns if column < self.width]
        return [
            self._join_number(*cell) for cell in cells if self._is_free[cell] and not self.is_claimed[cell]
        ]

    def _join_number(self, row: int, column: int) -> str:
        """Return a cell's text with a small integer that follows it, as in "Expert", "3"."""
        text, following = self.rows[row][column], self.get_text(row, column + 1)
        is_serial = following.isdecimal() and len(following) < 3 and not self.is_claimed[row, column + 1]
        return f"{text} {following}" if is_serial and not self.get_text(row, column + 2) else text

    @cached_property
    def _is_free(self) -> Bools:
        """The labels that belong to no table: outside any 2 x 2 block, and heading no row or column of numbers."""
        is_filled = ~self.is_blank & ~self.is_claimed
        is_block = is_filled[:-1, :-1] & is_filled[:-1, 1:] & is_filled[1:, :-1] & is_filled[1:, 1:]
        is_adjacent = np.diff(self.grid.row_numbers)[:, None] == 1
        is_block &= is_adjacent
        for row, column in np.argwhere(is_block & self.is_word[:-1, :-1] & self.is_label[:-1, 1:]).tolist():
            is_block[row, column] = not self.rows[row][column].endswith(
                ":"
            )  # A form, as in "Criterion:", "Cost".
        is_table = np.zeros_like(is_filled)
        for rows in (slice(None, -1), slice(1, None)):
            is_table[rows, :-1] |= is_block
            is_table[rows, 1:] |= is_block
        is_table[:-1] |= (self.is_number & is_filled)[1:] & is_adjacent
        is_table[:, :-2] |= (self.is_number & is_filled)[:, 1:-1] & self.is_number[:, 2:]
        return self.is_label & ~is_table


def _is_padding(text: str) -> bool:
    return is_missing(text) or bool(PADDING.fullmatch(text))
