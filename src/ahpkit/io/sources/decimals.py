"""Columns of mostly distinct decimals, as sliders and simulations give, stored as an array of floats.

Dictionary encoding saves nothing there, and would create a string for each cell.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ahpkit._typing import Bools, Floats, Ints
from ahpkit.io.sources.grid import GridColumn, format_cell, normalize_cell

# The number of rows from which a column's type is inferred.
SAMPLE_ROWS = 300


@dataclass(frozen=True, eq=False)
class DecimalTokens(Sequence[str]):
    """`texts`, followed by `numbers`, which are formatted on access. NaN is an empty cell."""

    texts: Sequence[str]
    numbers: Floats

    def __len__(self) -> int:
        return len(self.texts) + len(self.numbers)

    def __getitem__(self, key: Any) -> Any:
        index = range(len(self))[key]
        if isinstance(index, range):
            return list(map(self.__getitem__, index))
        text_count = len(self.texts)
        return self.texts[index] if index < text_count else _format_number(self.numbers[index - text_count])

    def __iter__(self) -> Iterator[str]:
        yield from self.texts
        yield from map(_format_number, self.numbers)

    def __contains__(self, text: object) -> bool:
        if text in self.texts:
            return True
        if not text:
            return bool(np.isnan(self.numbers).any())
        return str(text)[0] in "-0123456789" and super().__contains__(text)


def _format_number(number: float) -> str:
    return "" if math.isnan(number) else format_cell(number)


@dataclass(frozen=True, eq=False)
class DecimalColumn(GridColumn):
    """A column with one token for each row."""

    tokens: DecimalTokens

    @classmethod
    def from_numbers(cls, texts: Sequence[str], numbers: Floats) -> DecimalColumn:
        """Build the column whose first rows hold `texts`, and whose other rows hold `numbers`."""
        return cls(DecimalTokens(texts, numbers), np.arange(len(texts) + len(numbers), dtype=np.int32))

    @cached_property
    def filled(self) -> Bools:
        return np.append(np.array(list(map(bool, self.tokens.texts)), bool), ~np.isnan(self.tokens.numbers))

    def normalize(self) -> GridColumn:
        return self.from_numbers(list(map(normalize_cell, self.tokens.texts)), self.tokens.numbers)

    def take(self, rows: Ints | slice) -> GridColumn:
        texts, numbers, codes = self.tokens.texts, self.tokens.numbers, self.codes[rows]
        if (codes[1:] <= codes[:-1]).any():
            return GridColumn.from_codes(list(self.tokens), codes)
        text_codes, number_codes = np.split(codes, [np.searchsorted(codes, len(texts))])
        return self.from_numbers([texts[code] for code in text_codes], numbers[number_codes - len(texts)])
