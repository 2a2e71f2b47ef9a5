"""Joining the columns that hold the components of fuzzy numbers, by their headers: l, m and u, or Cost_l."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ahpkit.io.cells.fuzzy_numbers import join_numbers
from ahpkit.io.cells.numbers import is_number
from ahpkit.io.keywords import normalize_label
from ahpkit.io.layouts.item_columns import VALUE
from ahpkit.io.sources.grid import Grid, GridColumn

LOWER, MIDDLE, UPPER = range(3)

_COMPONENT_WORDS = (
    "l|low|lower|lo|lb|inf|inferior|untere?|bawah",
    "m|mid|middle|med|medium|median|modal|mode|medio|mittlere?|tengah",
    "u|up|upper|high|hi|h|ub|sup|superior|obere?|atas",
)
_COMPONENT = "(?:{})(?:[ _-]?(?:bound|value|limit|ij))?".format(
    "|".join(f"({words})" for words in _COMPONENT_WORDS)
)
_SUFFIXED = re.compile(rf"(.*?)(?:^|[ _.:(\[-]+){_COMPONENT}[)\]]?", re.IGNORECASE)
_PREFIXED = re.compile(rf"{_COMPONENT}[ _.:-]+(.+)", re.IGNORECASE)
_MAY_BE_BOUND = re.compile(
    rf"(?<![^\W_])(?:{'|'.join(_COMPONENT_WORDS[::2])})(?:ij)?(?![^\W_])", re.IGNORECASE
)
_GENERIC_STEM = re.compile(r"(?:fuzzy|tfn|value|bound)?", re.IGNORECASE)
_MAX_HEADER_LENGTH = 300


@lru_cache(maxsize=1 << 14)
def split_component(text: str) -> tuple[str, int] | None:
    """Return the rest of a header that names a component of a fuzzy number, and that component.

    >>> split_component("Cost_l"), split_component("Upper bound"), split_component("Cost")
    (('Cost', 0), ('', 2), None)
    """
    if len(text) > _MAX_HEADER_LENGTH:
        return None
    if match := _SUFFIXED.fullmatch(text):
        stem, *words = match.groups()
    elif match := _PREFIXED.fullmatch(text):
        *words, stem = match.groups()
    else:
        return None
    return stem, [word is not None for word in words].index(True)


def mentions_bound(texts: Sequence[str]) -> bool:
    """Tell cheaply whether one of `texts` may name a lower or an upper bound."""
    return bool(_MAY_BE_BOUND.search("\n".join(texts)))


def _find_groups(cells: Sequence[str]) -> list[tuple[str, list[int]]]:
    """Return the stem and the columns of each fuzzy number in a header row: three, or two or four to refuse."""
    groups: list[tuple[str, list[int]]] = []
    pending: dict[str, dict[int, int]] = {}
    for column, text in enumerate(cells):
        if not (parts := split_component(text)):
            continue
        stem, component = parts
        columns = pending.setdefault(stem, {})
        columns[component] = column
        if len(columns) == 3 and columns[UPPER] - columns[LOWER] != 3:
            groups.append((stem, [pending[stem][index] for index in (LOWER, MIDDLE, UPPER)]))
            del pending[stem]
        elif component == UPPER and LOWER in columns and _GENERIC_STEM.fullmatch(stem):
            is_middle_later = any(
                split_component(other) == (stem, MIDDLE) for other in cells[column + 1 : column + 2]
            )
            # Two bounds beside a column of ratios are that ratio's range, not an interval judgment.
            is_range = column - columns[LOWER] == 1 and any(
                VALUE.fullmatch(normalize_label(cell)) for cell in cells
            )
            if column - columns[LOWER] <= 3 and not (is_middle_later or is_range):
                groups.append((stem, list(range(pending.pop(stem)[LOWER], column + 1))))
    return groups


def join_component_columns(grid: Grid) -> tuple[Grid, list[int]] | None:
    """Return the grid with each fuzzy number in the column of its lower bound, and those columns' indices."""
    for row, cells in enumerate(grid.head[:-1]):
        if not mentions_bound(cells):
            continue
        groups = [
            (stem, columns)
            for stem, columns in _find_groups(cells)
            if any(all(is_number(below[column]) for column in columns) for below in grid.head[row + 1 :])
        ]
        if groups:
            return _join_groups(grid, row, groups)
    return None


def _join_groups(grid: Grid, row: int, groups: list[tuple[str, list[int]]]) -> tuple[Grid, list[int]]:
    is_subheader = row > 0 and len(groups) > 1 and not any(stem for stem, _ in groups)
    columns = dict(enumerate(grid.columns))
    heads = {index: [cells[index] for cells in grid.head[: row + 1]] for index in columns}
    for stem, indices in groups:
        parts = [columns[index] for index in indices]
        joined = parts[0].split_tokens(*parts[1:])
        tokens = [join_numbers([part[first] for part in parts]) for first in joined.first_rows.tolist()]
        # The name above a row of l, m and u may stand over any of the three.
        head = [next(filter(None, (part[index] for part in parts)), "") for index in range(row)]
        heads[indices[0]] = [
            *head,
            "" if is_subheader else "value" if _GENERIC_STEM.fullmatch(stem) else stem,
        ]
        columns[indices[0]] = GridColumn(tokens, joined.codes)
        for index in indices[1:]:
            del columns[index]
    for index, column in columns.items():
        head = (
            [*heads[index][:-2], "", heads[index][-2] or heads[index][-1]] if is_subheader else heads[index]
        )
        codes = np.concatenate([len(column.tokens) + np.arange(row + 1), column.codes[row + 1 :]])
        columns[index] = GridColumn.from_codes([*column.tokens, *head], codes)
    grid = replace(grid, columns=list(columns.values()), column_numbers=grid.column_numbers[list(columns)])
    if is_subheader:
        grid = grid.take(np.delete(np.arange(grid.height), row - 1))
    return grid, [list(columns).index(indices[0]) for _, indices in groups]
