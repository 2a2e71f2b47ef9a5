"""The excerpt of a sheet that is drawn with its regions, bounded in size however large the sheet is."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ahpkit._typing import Ints
from ahpkit.io.annotations import PersonalRegion
from ahpkit.io.cells.numbers import parse_number
from ahpkit.io.privacy import contains_address
from ahpkit.io.regions import Region
from ahpkit.io.sources.grid import Grid

MAX_SHEETS, MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 40, 300, 50, 60_000

_LEADING_LINES, _TRAILING_LINES = 16, 3  # The rows or columns that are drawn at each end of a long region.
_MAX_COMPLETE_ROWS = 80
_MAX_TEXT_LENGTH = 28


class PictureCell(NamedTuple):
    """`classes` are the CSS classes for the role and the borders; `label` is set in a region's first cell."""

    text: str
    classes: str
    label: str


class PictureLine(NamedTuple):
    """The heading of a row or column. `gap` is "omitted" or "empty" if such lines precede it, else ""."""

    heading: str
    gap: str


class SheetPicture(NamedTuple):
    title: str
    rows: list[PictureLine]
    columns: list[PictureLine]
    cells: list[list[PictureCell]]
    is_excerpt: bool


def build_sheet_pictures(grids: Sequence[Grid], regions: Sequence[Region]) -> list[SheetPicture]:
    """Return a picture of each sheet, up to the limits. Regions are numbered from 1 in the order of `regions`."""
    by_grid: dict[Grid, dict[int, Region]] = defaultdict(dict)
    for number, region in enumerate(regions, 1):
        by_grid[region.grid][number] = region
    has_judgments = {region.grid for region in regions if region.role == "judgments"}
    selected = set(sorted(grids, key=lambda grid: grid not in has_judgments)[:MAX_SHEETS])
    max_cells = MAX_CELLS // max(len(selected), 1)
    return [_build_picture(grid, by_grid[grid], max_cells) for grid in grids if grid in selected]


def _build_picture(grid: Grid, regions: dict[int, Region], max_cells: int) -> SheetPicture:
    slices = [grid.get_slices(region.box) for region in regions.values()]
    columns = _select_lines(len(grid.columns), [spans[1] for spans in slices], MAX_COLUMNS, MAX_COLUMNS)
    max_rows = min(MAX_ROWS, max_cells // len(columns))
    rows = _select_lines(grid.height, [spans[0] for spans in slices], _MAX_COMPLETE_ROWS, max_rows)
    # The margin of zeros lets a cell compare itself with its four neighbours.
    numbers = np.zeros((len(rows) + 2, len(columns) + 2), int)
    # A region that lies inside another is drawn over it.
    for number, spans in sorted(
        zip(regions, slices, strict=True), key=lambda entry: -_count_cells(*entry[1])
    ):
        (top, bottom), (left, right) = (
            np.searchsorted(lines, [span.start, span.stop]) + 1
            for lines, span in zip((rows, columns), spans, strict=True)
        )
        numbers[top:bottom, left:right] = number
    unlabelled = set(regions)

    def build_cell(i: int, j: int) -> PictureCell:
        text = grid.columns[columns[j - 1]][rows[i - 1]]
        classes, label = ["number"] if parse_number(text) is not None else [], ""
        if number := int(numbers[i, j]):
            neighbours = {"top": (i - 1, j), "bottom": (i + 1, j), "left": (i, j - 1), "right": (i, j + 1)}
            classes += [
                regions[number].role,
                *(side for side, at in neighbours.items() if numbers[at] != number),
            ]
            if isinstance(regions[number], PersonalRegion):
                text = text and "(hidden)"
            if number in unlabelled:
                unlabelled.remove(number)
                label = f"{number}. {_shorten_text(regions[number].name or regions[number].role)}"
        return PictureCell(_format_cell_text(text), " ".join(classes), label)

    return SheetPicture(
        grid.format_location(),
        _describe_lines(rows, grid.row_numbers, [str(grid.row_numbers[row] + 1) for row in rows]),
        _describe_lines(columns, grid.column_numbers, list(map(grid.get_column_letters, columns.tolist()))),
        [[build_cell(i + 1, j + 1) for j in range(len(columns))] for i in range(len(rows))],
        len(rows) < grid.height or len(columns) < len(grid.columns),
    )


def _count_cells(rows: slice, columns: slice) -> int:
    return (rows.stop - rows.start) * (columns.stop - columns.start)


def _select_lines(count: int, spans: Sequence[slice], max_complete_count: int, max_count: int) -> Ints:
    """Return the indices of the rows or columns to draw: all of a few, or else the ends of each of `spans`."""
    if count <= min(max_complete_count, max_count):
        return np.arange(count)
    is_selected = np.zeros(count, bool)
    for span in (slice(0, count), *spans):
        # The two lines before a region may hold its title.
        is_selected[max(span.start - 2, 0) : min(span.start + _LEADING_LINES, span.stop)] = True
        is_selected[max(span.stop - _TRAILING_LINES, span.start) : span.stop] = True
    return np.flatnonzero(is_selected)[:max_count]


def _describe_lines(indices: Ints, file_indices: Ints, headings: Sequence[str]) -> list[PictureLine]:
    is_after_omitted = np.diff(indices, prepend=-1) > 1
    is_after_empty = np.diff(file_indices[indices], prepend=file_indices[0] - 1) > 1
    gaps = np.select([is_after_omitted, is_after_empty], ["omitted", "empty"], "")
    return list(map(PictureLine, headings, gaps.tolist(), strict=True))


def _format_cell_text(text: str) -> str:
    if len(text) > 6 and "." in text and (number := parse_number(text)) is not None:
        return f"{number:.4g}"
    return "(address)" if contains_address(text) else _shorten_text(text)


def _shorten_text(text: str) -> str:
    return text if len(text) <= _MAX_TEXT_LENGTH else f"{text[: _MAX_TEXT_LENGTH - 1]}…"
