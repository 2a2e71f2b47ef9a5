"""The paper questionnaire: a scale between the two items, and one tick in each row."""

from collections.abc import Iterator, Sequence

import numpy as np

from ahpkit._typing import Bools
from ahpkit.errors import AhpError
from ahpkit.io.cells.numbers import parse_number, parse_number_or_nan
from ahpkit.io.cells.verbal_judgments import parse_strength
from ahpkit.io.context import ReadContext
from ahpkit.io.layouts.item_columns import PairColumns, is_name
from ahpkit.io.sources.grid import Grid, GridColumn
from ahpkit.io.table import InputTable

_MAX_SEARCHED_CELLS, _TITLE_ROWS, _MAX_TICK_LENGTH = 200_000, 3, 4
_UNTICKED = frozenset({"", "0", "false", "☐", "□", "-"})


def find_tick_tables(grid: Grid) -> Iterator[tuple[Grid, PairColumns]]:
    """Yield each table under a symmetric row of strengths, such as 5 3 1 3 5, with the cells from that row on."""
    if grid.height * len(grid.columns) > _MAX_SEARCHED_CELLS:
        return
    scales = [(row, columns) for row, cells in enumerate(grid.rows) for columns in _find_scales(cells)]
    for index, (row, columns) in enumerate(scales):
        a, b = columns.start - 1, columns.stop
        stops = (lower for lower, others in scales[index + 1 :] if others.start < b and a < others.stop)
        rows = range(row + 1, next(stops, grid.height))
        if not (ticked_rows := [lower for lower in rows if _is_ticked_row(grid.rows[lower][a + 1 : b + 1])]):
            continue
        is_alone = all(
            other_row != row
            for other_row, _ in scales[max(index - 1, 0) : index] + scales[index + 1 : index + 2]
        )
        left, right = (
            (0, len(grid.columns) - 1) if is_alone and not np.diff(grid.column_numbers, 2).any() else (a, b)
        )
        part = Grid(
            grid.file,
            grid.sheet,
            grid.columns[left : right + 1],
            grid.row_numbers,
            grid.column_numbers[left : right + 1],
        )
        part = part.take(slice(row, ticked_rows[-1] + 1))
        above = [cells[left : right + 1] for cells in grid.rows[max(row - _TITLE_ROWS, 0) : row]][::-1]
        titles = tuple("".join(cells) for cells in above if sum(map(bool, cells)) == 1)
        upper = above[0] if above and sum(map(bool, above[0])) > 1 else [""] * len(part.columns)
        header = [text or fallback for text, fallback in zip(part.head[0], upper, strict=True)]
        table = InputTable(header, [""] * len(header), part.take(slice(1, None)))
        yield part, PairColumns.from_indices(table, a - left, b - left)._replace(titles=titles)


def _is_ticked_row(cells: Sequence[str]) -> bool:
    """Tell whether `cells` are a scale with one tick, and then the second item. A longer text is a heading."""
    ticks = list(filter(_is_ticked, cells[:-1]))
    return (
        is_name(cells[-1])
        and len(ticks) == 1
        and (len(ticks[0]) <= _MAX_TICK_LENGTH or not is_name(ticks[0]))
    )


def _find_scales(cells: Sequence[str]) -> Iterator[range]:
    """Yield the columns of each run of at least five strengths that rise symmetrically from a middle of 1."""
    for middle in (index for index, text in enumerate(cells) if text == "1"):
        reach, previous = 0, 1.0
        while reach + 1 < min(middle, len(cells) - 1 - middle):
            left, right = (_parse_scale_number(cells[middle + side * (reach + 1)]) for side in (-1, 1))
            if not (previous < left <= 9 and left == right):
                break
            reach, previous = reach + 1, left
        if reach > 1:
            yield range(middle - reach, middle + reach + 1)


def _parse_scale_number(text: str) -> float:
    """Return the strength that a header such as 3, -3 or 1/3 stands for, or 0."""
    number = abs(parse_number(text) or 0)
    return number and (round(1 / number, 0) if number < 1 else number)


def _is_ticked(text: str) -> bool:
    return text.casefold() not in _UNTICKED


def _get_ticks(table: InputTable, columns: Sequence[int]) -> Bools:
    return np.column_stack([table[column].map_tokens(_is_ticked, bool) for column in columns])


def find_tick_columns(pairs: PairColumns) -> list[int]:
    """Return the columns between the two items, if they have headers and most rows have exactly one tick."""
    columns = list(range(min(pairs.used) + 1, max(pairs.used)))
    if len(columns) < 3 or not all(pairs.table.header[column] for column in columns):
        return []
    tick_counts = _get_ticks(pairs.table, columns).sum(axis=1)
    return columns if 2 * np.count_nonzero(tick_counts == 1) > np.count_nonzero(tick_counts) else []


def read_ticks(table: InputTable, columns: list[int], context: ReadContext) -> tuple[GridColumn, GridColumn]:
    """Return the side and the strength of each row's tick. An unknown header takes its mirror's strength."""
    headers = [table.header[column] for column in columns]
    texts = [f"{number:g}" if (number := _parse_scale_number(text)) else text for text in headers]
    strengths = [parse_strength(text, context.mapping) for text in texts]
    mirrored = list(zip(strengths, strengths[::-1], strict=True))
    if any(strength and mirror and strength != mirror for strength, mirror in mirrored):
        raise AhpError(
            f"{table.body.locate_columns(columns)}: the headers are not the same on both sides of the middle. "
            "Head the columns with their strengths, such as 9 7 5 3 1 3 5 7 9."
        )
    ticks = _get_ticks(table, columns)
    if (rows := np.flatnonzero(ticks.sum(axis=1) > 1)).size:
        totals = np.nansum(
            [table[column].map_tokens(parse_number_or_nan, float) for column in columns], axis=0
        )
        if len(totals := totals[ticks.any(axis=1)]) > 1 and totals.min() == totals.max() > 1:
            raise AhpError(
                f"{table.body.locate_columns(columns)}: each row sums to {totals.max():g}, so the cells count "
                "respondents. Give each respondent's judgments, with one tick in each row."
            )
        context.add_note(
            "judgments_left_out", "Left out: more than one tick in a row.", table.body.locate_rows(rows)
        )
    half = len(columns) // 2
    sides = ["first"] * half + ["equal"] * (len(columns) % 2) + ["second"] * half
    texts = [
        text if strength or not mirror else texts[-1 - index]
        for index, (text, (strength, mirror)) in enumerate(zip(texts, mirrored, strict=True))
    ]
    texts = ["1" if side == "equal" else text for side, text in zip(sides, texts, strict=True)]
    codes = np.where(ticks.sum(axis=1) == 1, ticks.argmax(axis=1), len(columns))
    return GridColumn.from_codes([*sides, ""], codes), GridColumn.from_codes([*texts, ""], codes)
