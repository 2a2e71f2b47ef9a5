"""Recognising a table of the alternatives' data beside the judgments, and drafting the model that uses it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ahpkit._typing import Floats
from ahpkit.errors import AhpError
from ahpkit.formatting import format_list
from ahpkit.io.annotations import add_region
from ahpkit.io.cells.numbers import is_missing, is_text
from ahpkit.io.context import ReadContext
from ahpkit.io.keywords import DERIVED_LABEL, is_summary_label, normalize_label
from ahpkit.io.mapping import UNFILLED
from ahpkit.io.models.number_parsing import detect_decimal_mark, parse_quantity
from ahpkit.io.regions import Region
from ahpkit.io.sources.grid import CellBox, Grid
from ahpkit.study.names import normalize_name, normalize_name_set
from ahpkit.study.study import Comparison, Study
lazy from ahpkit.io.models.yaml_writer import serialize_model
lazy from ahpkit.study.model import Measure, Model

_MAX_SEARCHED_CELLS, _MAX_ROOTS, _MAX_DRAFT_JUDGMENTS = 200_000, 20, 2_000
_MAX_COLUMN_STEP = 3  # Other columns may lie between those of two criteria.
_UNIT = re.compile(r"\s*[(\[][^()\[\]]*[)\]]$")
_STATISTIC_LABEL = re.compile(r"min|max|best|worst|ideal|type|unit|direction")


class DataTable(NamedTuple):
    """`values` has the numbers of each criterion whose cells are all numeric, in the order of `alternatives`."""

    grid: Grid
    box: CellBox
    alternatives: tuple[str, ...]
    values: dict[str, Floats]


@dataclass(eq=False)
class DataRegion(Region):
    """A table of data. `draft` is the study with its measures, if a criterion has no other priorities."""

    draft: Study | None = field(default=None, repr=False)

    def format_draft(self) -> str:
        """Return `draft` as a model file in which each measure's direction is to be filled in, or ""."""
        if self.draft is None:
            return ""
        text = serialize_model(self.draft)
        if not self.draft.comparisons:
            text = "# The judgments are too many to list: give their file after this one.\n" + text
        return re.sub(r"(?m)^( +better:) more$", rf"\1 {UNFILLED}  # more or less", text)


def mark_data_tables(study: Study, context: ReadContext) -> None:
    """Add a region for the data of each hierarchy in `study`, and a note if it can complete that hierarchy."""
    comparisons = {normalize_name(comparison.name): comparison for comparison in study.comparisons}
    item_keys = {normalize_name(item) for comparison in study.comparisons for item in comparison.items}
    roots = [comparison for key, comparison in comparisons.items() if key not in item_keys]
    set_counts = Counter(normalize_name_set(comparison.items) for comparison in study.comparisons)
    for root in roots[:_MAX_ROOTS]:
        tree = _collect_subtree(root, comparisons)
        # Items that recur are alternatives, although a workbook may have two versions of the top comparison.
        groups = [
            comparison.items
            for comparison in tree
            if set_counts[normalize_name_set(comparison.items)] <= 1 + (comparison is root)
        ]
        if (table := next(_find_data_tables(context.grids, groups, context.regions), None)) is None:
            continue
        if len(study.respondents) > 1 and not set(study.respondents).isdisjoint(table.alternatives):
            continue  # The respondents' direct ratings.
        evidence = f"{len(table.alternatives):,} alternatives with numbers for {format_list(table.values, 3)}"
        region = DataRegion(table.grid, table.box, "data", evidence=[evidence], items=table.alternatives)
        if (
            add_region(region, context)
            and not context.parents
            and (draft := _build_draft(study, tree, table))
        ):
            region.draft = draft
            text = "Found data on the alternatives. To rank them, complete the draft model that `ahpkit inspect` prints."
            context.add_note("data_table_found", text, region.location)


def _collect_subtree(root: Comparison, comparisons: Mapping[str, Comparison]) -> list[Comparison]:
    tree, pending = [root], dict(comparisons)
    for comparison in tree:  # The list grows, so this is a breadth-first search.
        keys = [key for key in map(normalize_name, comparison.items) if key in pending]
        tree += map(pending.pop, dict.fromkeys(keys))
    return tree


def _find_data_tables(
    grids: Sequence[Grid], groups: Sequence[Sequence[str]], regions: Sequence[Region]
) -> Iterator[DataTable]:
    """Yield each table outside `regions` that has criteria along one side. `groups` are the sets of siblings."""
    names = {normalize_name(name): name for group in groups for name in group if is_text(name)}
    boxes = defaultdict(list)
    for region in regions:
        if region.role in ("judgments", "derived", "data"):
            boxes[region.grid].append(region.box)
    for grid in grids:
        if not names or grid.height * len(grid.columns) > _MAX_SEARCHED_CELLS:
            continue
        is_free = np.ones((grid.height, len(grid.columns)), bool)
        for box in boxes[grid]:
            is_free[grid.get_slices(box)] = False
        if is_free.sum() < 6:
            continue
        texts = {text for column in grid.columns for text in column.tokens if is_text(text)}
        lookup = {
            text: name
            for text in texts
            if (name := names.get(normalize_name(text)) or names.get(normalize_name(_UNIT.sub("", text))))
        }
        criteria = np.column_stack([column.map_tokens(lookup.get, object) for column in grid.columns])
        criteria[~is_free] = None
        if np.count_nonzero(criteria) < 2:
            continue
        cells = np.where(is_free, np.array(grid.rows, object), "")
        for is_transposed in (False, True):
            for top, columns in _find_header_runs(criteria.T if is_transposed else criteria):
                siblings = {
                    normalize_name(name)
                    for group in groups
                    if not columns.keys().isdisjoint(group)
                    for name in group
                }
                if table := _read_rows(cells.T if is_transposed else cells, top, columns, siblings):
                    left, bottom, alternatives, values = table
                    right = max(columns.values())
                    corners = (left, top, right, bottom) if is_transposed else (top, left, bottom, right)
                    yield DataTable(grid, grid.get_box(*corners), alternatives, values)


def _find_header_runs(criteria: np.ndarray) -> Iterator[tuple[int, dict[str, int]]]:
    """Yield each row of `criteria` with a run of two or more different ones, and their columns."""
    for row in np.flatnonzero(np.count_nonzero(criteria[:-2], axis=1) > 1).tolist():
        runs: list[dict[str, int]] = []
        for column in np.flatnonzero(criteria[row]).tolist():
            if (
                not runs
                or criteria[row, column] in runs[-1]
                or column - max(runs[-1].values()) > _MAX_COLUMN_STEP
            ):
                runs.append({})
            runs[-1][criteria[row, column]] = column
        yield from ((row, run) for run in runs if len(run) > 1)


def _read_rows(
    cells: np.ndarray, top: int, columns: Mapping[str, int], siblings: set[str]
) -> tuple[int, int, tuple[str, ...], dict[str, Floats]] | None:
    """Return the label column, last row, alternatives and values under the header `top`, if they are data."""
    candidates = range(min(columns.values()))[::-1][:_MAX_COLUMN_STEP]
    if (left := next((column for column in candidates if is_text(cells[top + 2, column])), None)) is None:
        return None

    def is_data_row(row: int) -> bool:
        label = normalize_label(name := cells[row, left])
        is_statistic = (
            is_summary_label(name) or DERIVED_LABEL.fullmatch(label) or _STATISTIC_LABEL.fullmatch(label)
        )
        has_numbers = any(re.search(r"\d", cells[row, column]) for column in columns.values())
        return is_text(name) and normalize_name(name) not in siblings and not is_statistic and has_numbers

    start = top + 1 if is_data_row(top + 1) else top + 2  # Units or weights may follow the header.
    stop = next((row for row in range(start, len(cells)) if not is_data_row(row)), len(cells))
    alternatives = tuple(cells[start:stop, left])
    if not len(normalize_name_set(alternatives)) == len(alternatives) > 1:
        return None
    parsed = {name: _parse_column(cells[start:stop, column].tolist()) for name, column in columns.items()}
    values = {name: numbers for name, numbers in parsed.items() if numbers is not None}
    is_data = values and not _are_priorities(np.array(list(values.values())))
    return (left, stop - 1, alternatives, values) if is_data else None


def _parse_column(texts: Sequence[str]) -> Floats | None:
    if any(map(is_missing, texts)):
        return None
    try:
        decimal_mark = detect_decimal_mark(texts)
        numbers = np.array([parse_quantity(text, decimal_mark) for text in texts])
    except AhpError:
        return None
    return numbers if np.isfinite(numbers).all() else None


def _are_priorities(values: Floats) -> bool:
    """Tell whether `values` (criteria, alternatives) are results: at most 1, or percentages that sum to 100."""
    return bool(values.max() <= 1) or any(np.allclose(values.sum(axis), 100, atol=0.5) for axis in (0, 1))


def _build_draft(study: Study, tree: Sequence[Comparison], table: DataTable) -> Study | None:
    alternatives = normalize_name_set(table.alternatives)
    spellings = {normalize_name(comparison.name): comparison.name for comparison in tree}
    children = {
        comparison.name: tuple(spellings.get(normalize_name(item), item) for item in comparison.items)
        for comparison in tree
        if normalize_name_set(comparison.items) != alternatives
    }
    measures = {
        name: Measure(values.tolist(), normalization="ratio" if values.min() > 0 else "min-max")
        for name, values in table.values.items()
        if normalize_name(name) not in spellings
    }
    try:
        model = Model(tree[0].name, children, table.alternatives, measures=measures)
    except AhpError:
        return None
    is_small = sum(len(comparison.panel.value) for comparison in tree) <= _MAX_DRAFT_JUDGMENTS
    return (
        replace(study, comparisons=tuple(tree) if is_small else (), attributes={}, model=model)
        if measures
        else None
    )
