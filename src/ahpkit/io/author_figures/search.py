"""Searching a sheet for a vector of known numbers, and for the figures that its labels announce."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ahpkit._typing import Floats
from ahpkit.io.cells.numbers import is_text, parse_number_or_nan
from ahpkit.io.keywords import normalize_label
from ahpkit.io.sources.grid import CellBox, Grid

# Sheets round intermediate results, and 1/3 to 0.33; that moves a weight by up to this much.
EXACT_TOLERANCE, APPROXIMATE_TOLERANCE = 0.0015, 0.01

_SUM_TOLERANCE = 0.025


class Vector(NamedTuple):
    """Consecutive cells of a column or, if `is_horizontal`, of a row. `values` are shares of 1."""

    row: int
    column: int
    is_horizontal: bool
    values: Floats
    rounding: float  # Half a unit of the last decimal.

    def get_position(self, index: int) -> tuple[int, int]:
        return (self.row, self.column + index) if self.is_horizontal else (self.row + index, self.column)


def _parse_figure(text: str) -> float:
    return parse_number_or_nan(text.removesuffix("%").strip()) / (100 if text.endswith("%") else 1)


def get_rounding(values: Floats) -> float:
    """Return half a unit of the last decimal that `values` use, taking at least two."""
    scaled = np.multiply.outer(10.0 ** np.arange(2, 6), values)
    is_exact = (np.abs(scaled - np.rint(scaled)) < 1e-7).all(axis=1)
    return 0.5 * 10.0 ** -(2 + int(np.append(is_exact, True).argmax()))


class FigureSheet:
    """A sheet's numbers, with NaN for text and for the cells in `excluded`."""

    def __init__(self, grid: Grid, excluded: Sequence[CellBox]) -> None:
        self.grid = grid
        self.numbers: Floats = np.column_stack(
            [column.map_tokens(_parse_figure, float) for column in grid.columns]
        )
        for box in excluded:
            self.numbers[grid.get_slices(box)] = np.nan
        self._vectors: dict[int, list[Vector]] = {}

    def get_text(self, row: int, column: int) -> str:
        is_inside = 0 <= row < self.grid.height and 0 <= column < len(self.grid.columns)
        return self.grid.columns[column][row] if is_inside else ""

    def get_box(self, vector: Vector) -> CellBox:
        return self.grid.get_box(vector.row, vector.column, *vector.get_position(len(vector.values) - 1))

    def find_unit_vectors(self, length: int) -> list[Vector]:
        """Return the runs of `length` positive numbers that sum to 1 or 100, ordered by row."""
        if length not in self._vectors:
            self._vectors[length] = sorted(self._scan_vectors(length), key=lambda vector: vector[:3])
        return self._vectors[length]

    def _scan_vectors(self, length: int) -> Iterator[Vector]:
        for axis in (axis for axis in (0, 1) if self.numbers.shape[axis] >= length):
            windows = np.lib.stride_tricks.sliding_window_view(
                np.where(self.numbers > 0, self.numbers, np.nan), length, axis
            )
            sums = windows.sum(axis=-1)
            for total in (1, 100):
                for row, column in np.argwhere(np.abs(sums / total - 1) <= _SUM_TOLERANCE).tolist():
                    values = windows[row, column] / total
                    yield Vector(row, column, bool(axis), values, get_rounding(values))

    def get_heading(self, vector: Vector) -> str:
        """Return the normalized text in the cell before `vector`, or in the one before that if it is empty."""
        texts = (self.get_text(*vector.get_position(index)) for index in (-1, -2))
        return normalize_label(text) if is_text(text := next(filter(None, texts), "")) else ""

    def get_labels(self, vector: Vector) -> list[str]:
        """Return the nearest line of texts to the left of a vertical `vector`, or above a horizontal one."""
        for offset in range(1, (vector.row if vector.is_horizontal else vector.column) + 1):
            shift = (offset, 0) if vector.is_horizontal else (0, offset)
            positions = map(vector.get_position, range(len(vector.values)))
            if all(
                map(
                    is_text,
                    texts := [self.get_text(row - shift[0], column - shift[1]) for row, column in positions],
                )
            ):
                return texts
        return []

    def find_labelled_numbers(self, label: re.Pattern[str]) -> list[tuple[int, int]]:
        """Return the positions of the numbers to the right of, or else under, a cell that matches `label`."""
        positions = []
        for column, cells in enumerate(self.grid.columns):
            is_label = cells.map_tokens(
                lambda text: text[:1] > "9" and bool(label.fullmatch(normalize_label(text))), bool
            )
            for row in np.flatnonzero(is_label).tolist():
                step = 2 if self.get_text(row, column + 1) == "=" else 1
                neighbours = ((row, column + step), (row + 1, column))
                positions += [
                    at for at in neighbours if self.get_text(*at) and not np.isnan(self.numbers[at])
                ][:1]
        return sorted(positions)


def match_vector[K](vector: Vector, candidates: Mapping[K, Sequence[Floats]]) -> tuple[K, float]:
    """Return the nearest of `candidates`, which each have several variants, and its error beyond rounding.

    Of those that agree up to rounding, the first is returned.
    """
    errors = {
        key: max(
            float(np.abs(np.subtract(variants, vector.values)).max(axis=1).min()) - vector.rounding - 1e-6, 0
        )
        for key, variants in candidates.items()
    }
    return min(errors.items(), key=lambda entry: entry[1])
