"""Finding best-worst forms, such as the BWM Solver's: each vector under its own label, in rows or columns."""

from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from ahpkit.io.best_worst_labels import (
    parse_choice_label,
    parse_vector_label,
)
from ahpkit.io.cells.fuzzy_numbers import parse_number_list
from ahpkit.io.cells.numbers import is_number, is_text, parse_number_or_nan
from ahpkit.io.keywords import DERIVED_LABEL, IDENTIFIER, is_summary_label, normalize_label
from ahpkit.io.sources.grid import Grid
from ahpkit.study.names import normalize_name_set

type _Cell = tuple[int, int]


class RatingLine(NamedTuple):
    """One respondent's cells of a vector, and the texts before them, such as an ID or the reference item."""

    cells: list[_Cell]
    labels: list[str]


class FormVector(NamedTuple):
    """The cell of a vector's label, its items, and a line of ratings for each respondent."""

    label_cell: _Cell
    items: list[str]
    lines: list[RatingLine]

    @property
    def cells(self) -> list[_Cell]:
        return [cell for line in self.lines for cell in line.cells]


class Form(NamedTuple):
    """`top` is the first row after the previous form."""

    grid: Grid
    vectors: tuple[FormVector, FormVector]
    top: int


def get_cell_text(grid: Grid, row: int, column: int) -> str:
    return grid.rows[row][column] if 0 <= row < grid.height and 0 <= column < len(grid.columns) else ""


def _is_rating(text: str) -> bool:
    return is_number(text) or parse_number_list(text) is not None or text[:1].isdecimal()


def _find_vector(grid: Grid, label_cell: _Cell) -> FormVector | None:
    """Find the names and the ratings that run to the right of a label, or down from it."""
    vectors = [
        vector for is_vertical in (False, True) for vector in _iter_vectors(grid, label_cell, is_vertical)
    ]
    return max(
        vectors,
        key=lambda vector: sum(_is_rating(get_cell_text(grid, *cell)) for cell in vector.lines[0].cells),
        default=None,
    )


def _iter_vectors(grid: Grid, label_cell: _Cell, is_vertical: bool) -> Iterator[FormVector]:
    """Yield the candidates in one direction. Lines, and positions along them, are offsets from the label."""
    step = -1 if is_vertical else 1
    line_numbers, position_numbers = (grid.row_numbers, grid.column_numbers)[::step]
    label_line, label_position = label_cell[::step]

    def get_cell(line: int, position: int) -> _Cell:
        row, column = (label_line + line, label_position + position)[::step]
        return row, column

    def get_texts(line: int, positions: Iterable[int]) -> Iterator[str]:
        return (get_cell_text(grid, *get_cell(line, position)) for position in positions)

    def iter_further_lines(start: int, positions: range) -> Iterator[int]:
        """Yield the adjacent lines of ratings, which are further respondents'."""
        for line in range(start, len(line_numbers) - label_line):
            labels, texts = list(get_texts(line, range(positions.start))), list(get_texts(line, positions))
            grade_count = sum(parse_number_or_nan(text) >= 1 for text in texts)
            if (
                line_numbers[label_line + line] - line_numbers[label_line + line - 1] > 1
                or any(parse_vector_label(label) is not None or _is_result_label(label) for label in labels)
                or 2 * grade_count < sum(map(bool, texts))
            ):
                return
            if grade_count:
                yield line

    earlier_lines = range(-1, -label_line - 1, -1)
    shared_name_line = next((line for line in earlier_lines if is_text(*get_texts(line, [1]))), -1)
    # The line of names, the first line of ratings, and the position of the first name.
    for name_line, rating_line, first in ((0, 1, 1), (1, 2, 0), (1, 2, 1), (shared_name_line, 0, 1)):
        texts = get_texts(name_line, range(first, len(position_numbers) - label_position))
        names = list(takewhile(lambda text: is_text(text) and parse_vector_label(text) is None, texts))
        gaps = np.flatnonzero(np.diff(position_numbers[label_position + first :][: len(names)]) > 1)
        names = names[: gaps[0] + 1] if len(gaps) else names
        # Before the items there may be columns such as "Expert" and "Best", unless they are rated themselves.
        is_label = (
            _is_label_header(name) and (position == 0 or not _is_rating(*get_texts(rating_line, [position])))
            for position, name in enumerate(names, first)
        )
        label_count = len(list(takewhile(bool, is_label)))
        positions = range(first + label_count, first + len(names))
        rating_texts = list(get_texts(rating_line, positions))
        # Names on an earlier line may belong to something else, so the ratings have to be evident.
        if len(positions) > 1 and (
            any(rating_texts) if rating_line else sum(map(_is_rating, rating_texts)) > 1
        ):
            lines = [
                RatingLine(
                    [get_cell(line, position) for position in positions],
                    list(get_texts(line, range(positions.start))) if rating_line else [],
                )
                for line in (
                    rating_line,
                    *(iter_further_lines(rating_line + 1, positions) if rating_line else ()),
                )
            ]
            yield FormVector(label_cell, names[label_count:], lines)


def _is_label_header(text: str) -> bool:
    """Tell whether `text` is the header of the respondents' IDs, or of their best or worst items."""
    return parse_choice_label(text) is not None or bool(IDENTIFIER.fullmatch(normalize_label(text)))


def _is_result_label(text: str) -> bool:
    return is_summary_label(text) or bool(DERIVED_LABEL.fullmatch(normalize_label(text)))


def find_forms(grid: Grid) -> Iterator[Form]:
    """Pair each vector of best to others with the next one of others to worst that shares most of its items."""
    vectors: tuple[list[FormVector], list[FormVector]] = [], []
    for row, texts in enumerate(grid.rows):
        for column, text in enumerate(texts):
            if (
                text
                and (index := parse_vector_label(text)) is not None
                and (vector := _find_vector(grid, (row, column)))
            ):
                vectors[index].append(vector)
    top = 0
    for first in vectors[0]:
        keys = normalize_name_set(first.items)
        matches = (
            other for other in vectors[1] if 2 * len(keys & normalize_name_set(other.items)) > len(keys)
        )
        if second := next(matches, None):
            vectors[1].remove(second)
            yield Form(grid, (first, second), top if top <= first.label_cell[0] else 0)
            top = max(row for row, _ in first.cells + second.cells) + 1
