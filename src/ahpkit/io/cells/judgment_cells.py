"""The cells that hold responses, and their tokens. Every layout passes its cells through this module."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from string.templatelib import Template
from typing import Any

import numpy as np

from ahpkit._typing import Bools, Floats
from ahpkit.errors import AhpError
from ahpkit.formatting import format_count
from ahpkit.io.cells.numbers import MAX_MAGNITUDE, is_missing, parse_date_parts, parse_number
from ahpkit.io.context import ReadContext
from ahpkit.io.mapping import normalize_response
from ahpkit.io.privacy import contains_address
from ahpkit.io.sources.decimals import DecimalTokens
from ahpkit.io.sources.grid import Grid, GridColumn
from ahpkit.messages import Message

_MAX_DISPLAYED_CHARACTERS = 60
_MAX_DISPLAYED_TOKENS = 8
_MAX_SAMPLED_TOKENS = 1000
_MAX_PLAUSIBLE_RATIO = 9 * 9
_MIN_DATE_SERIAL = 30_000
_SYMBOL = re.compile(r"[+<>]+")


@dataclass(frozen=True, eq=False)
class CellRange:
    """Cells that hold responses. Rows that share a non-numeric token must compare the same pair.

    Attributes
    ----------
    get_address, get_pair : return a row's cell address in the file, and the two items that it compares
    labelled_as_proportions : whether the header, or the shape of a matrix, says that the numbers are proportions
    """

    grid: Grid
    column: GridColumn
    get_address: Callable[[int], str]
    get_pair: Callable[[int], tuple[str, str]]
    labelled_as_proportions: bool = False


def quote_cell(text: str) -> str:
    """Quote a cell's text for a message, truncated. An e-mail or IP address is not repeated."""
    if contains_address(text):
        return "an address"
    return repr(text if len(text) <= _MAX_DISPLAYED_CHARACTERS else text[:_MAX_DISPLAYED_CHARACTERS] + "…")


@dataclass(frozen=True, eq=False)
class _ChainedTokens(Sequence[str]):
    """A view of the concatenation of `parts`. `offsets` has the start of each part, then the total length."""

    parts: Sequence[Sequence[str]]
    offsets: Sequence[int]

    def __len__(self) -> int:
        return self.offsets[-1]

    def __getitem__(self, index: Any) -> Any:
        part = bisect_right(self.offsets, index) - 1
        return self.parts[part][index - self.offsets[part]]


class Responses:
    """The concatenated tokens of several cell ranges, so that their encoding is inferred once for all.

    A `mask` parameter selects tokens, and `index` is a position in `tokens`.

    Attributes
    ----------
    numbers : each token as a number; NaN if it is text or missing
    is_missing : the mask of the tokens that mean "no answer"
    text_tokens : by index, the tokens that are stored as text; the others are floats of a `DecimalColumn`
    """

    def __init__(self, ranges: Sequence[CellRange], context: ReadContext) -> None:
        self.ranges, self.context = ranges, context
        self._offsets: list[int] = np.cumsum([0, *(len(cells.column.tokens) for cells in ranges)]).tolist()
        self.tokens = _ChainedTokens([cells.column.tokens for cells in ranges], self._offsets)
        self.numbers: Floats = np.full(len(self.tokens), np.nan)
        self.is_missing = np.zeros(len(self.tokens), bool)
        self.text_tokens: dict[int, str] = {}
        for texts, (start, stop) in zip(self.tokens.parts, pairwise(self._offsets), strict=True):
            if isinstance(texts, DecimalTokens):
                self.numbers[stop - len(texts.numbers) : stop] = texts.numbers
                self.is_missing[stop - len(texts.numbers) : stop] = np.isnan(texts.numbers)
                texts = texts.texts
            self.text_tokens.update(enumerate(texts, start))
        lookup = {token: parse_number(token) for token in set(self.text_tokens.values())}
        numbers = [lookup[token] for token in self.text_tokens.values()]
        magnitudes = np.abs(values := np.array(numbers, float))
        values[magnitudes > MAX_MAGNITUDE], values[magnitudes < 1 / MAX_MAGNITUDE] = (
            np.inf,
            0,
        )  # Both are rejected.
        self.numbers[list(self.text_tokens)] = values
        self._mark_missing()

    def _mark_missing(self) -> None:
        mapping = self.context.mapping
        indices = np.flatnonzero(self.is_text).tolist()
        meaningful = mapping.answers.keys() | mapping.sides.keys()
        if any(_SYMBOL.fullmatch(self.tokens[index]) for index in indices):
            meaningful |= {"-", "--", "---"}  # On a scale with + and ++, a dash is a response.
        self.is_missing[indices] = [
            is_missing(text := self.tokens[index])
            and normalize_response(text) not in meaningful
            and not (text.isalpha() and text in self.get_pair(index))  # An item may be called None.
            for index in indices
        ]
        if mapping.missing:
            keys = map(normalize_response, self.tokens)
            self.is_missing |= np.array([key in mapping.missing for key in keys], bool)
            self.numbers[self.is_missing] = np.nan

    @property
    def is_text(self) -> Bools:
        """The mask of the tokens that are neither numbers nor missing."""
        return np.isnan(self.numbers) & ~self.is_missing

    def expand_to_rows(self, values: Floats) -> list[Floats]:
        """Return the value of each row of each range, given `values` for the tokens."""
        parts = zip(self.ranges, self._offsets[:-1], strict=True)
        return [values[start:][cells.column.codes] for cells, start in parts]

    def count_cells(self, mask: Bools) -> int:
        return sum(int(np.count_nonzero(rows)) for _, rows in self._find_rows(mask))

    def get_pair(self, index: int) -> tuple[str, str]:
        """Return the items that the first cell with this token compares."""
        cells, row = self._find_first_cell(index)
        return cells.get_pair(row)

    def locate_token(self, index: int) -> str:
        """Return the location and the pair of the first cell with this token."""
        cells, row = self._find_first_cell(index)
        first, second = cells.get_pair(row)
        return f"{cells.grid.locate_addresses(cells.get_address(row))} ({first} against {second})"

    def describe_token(self, index: int, *, quote: bool = True) -> str:
        """Return the start of a message about a token: its location and its text."""
        token = self.tokens[index]
        return f"{self.locate_token(index)}: found {quote_cell(token) if quote else token}"

    def find_first(self, mask: Bools) -> int:
        """Return the index of the selected token that occurs first."""
        indices = np.flatnonzero(mask)
        part = bisect_right(self._offsets, indices[0]) - 1
        indices = indices[indices < self._offsets[part + 1]]
        return int(indices[self.ranges[part].column.first_rows[indices - self._offsets[part]].argmin()])

    def reject(self, mask: Bools, remedy: Template | str) -> None:
        """Raise AhpError for the first selected token, if there is one."""
        if mask.any():
            raise AhpError(t"{self.describe_token(self.find_first(mask))}. {Message('remedy', remedy)}")

    def add_note(self, mask: Bools, code: str, text: str) -> None:
        """Add a note that locates the cells with the selected tokens, if there are any."""
        add_cell_notes(self._find_rows(mask), code, text, self.context)

    def format_tokens(self, mask: Bools) -> str:
        indices = np.flatnonzero(mask)[:_MAX_SAMPLED_TOKENS]
        tokens = list(dict.fromkeys(self.tokens[index] for index in indices))
        suffix = " and others" if len(tokens) > _MAX_DISPLAYED_TOKENS else ""
        return ", ".join(tokens[:_MAX_DISPLAYED_TOKENS]) + suffix

    def find_dates(self) -> dict[int, tuple[int, int]]:
        """Return, by index, the month and day of each token that is a date."""
        candidates, is_large = self.is_text, self.numbers > _MAX_PLAUSIBLE_RATIO
        # A large number is a spreadsheet's date serial only if all large numbers are in that range.
        if (self.numbers[is_large] > _MIN_DATE_SERIAL).all():
            candidates |= is_large
        indices = np.flatnonzero(candidates).tolist()
        return {index: parts for index in indices if (parts := parse_date_parts(self.tokens[index]))}

    def _find_first_cell(self, index: int) -> tuple[CellRange, int]:
        part = bisect_right(self._offsets, index) - 1
        return self.ranges[part], int(self.ranges[part].column.first_rows[index - self._offsets[part]])

    def _find_rows(self, mask: Bools) -> list[tuple[CellRange, Bools]]:
        parts = np.flatnonzero(np.diff(np.searchsorted(np.flatnonzero(mask), self._offsets))).tolist()
        return [(self.ranges[i], mask[self._offsets[i] :][self.ranges[i].column.codes]) for i in parts]


def add_cell_notes(
    row_masks: Sequence[tuple[CellRange, Bools]], code: str, text: str, context: ReadContext
) -> None:
    """Add one note for each sheet in which `row_masks` select cells."""
    by_grid = defaultdict(list)
    for cells, rows in row_masks:
        if rows.any():
            by_grid[cells.grid].append((cells, rows))
    for grid, selected in by_grid.items():
        count = sum(int(np.count_nonzero(rows)) for _, rows in selected)
        addresses = (cells.get_address(int(row)) for cells, rows in selected for row in np.flatnonzero(rows))
        location = grid.format_location("cell", addresses, count)
        context.add_note(code, t"{text} ({format_count(count, 'cell')})", location)
