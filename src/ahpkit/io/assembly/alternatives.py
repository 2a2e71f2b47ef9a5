"""Telling alternatives from subcriteria where only one criterion compares them."""

from collections import Counter
from dataclasses import replace

from ahpkit.errors import AhpError
from ahpkit.io.context import ReadContext
from ahpkit.io.sources.grid import Grid
from ahpkit.study.names import normalize_name
from ahpkit.study.study import Comparison, Study
lazy from ahpkit.study.hierarchy_inference import infer_model
lazy from ahpkit.study.model import Model

_MAX_SEARCHED_CELLS = 50_000


def declare_alternatives(study: Study, context: ReadContext) -> Study:
    """Give `study` a model if a comparison's items are the rows of a table with a column for each criterion."""
    if (
        context.parents
        or len(study.comparisons) < 2
        or not any(region.value_box for region in context.regions)
    ):
        return study
    if max(Counter(frozenset(comparison.items) for comparison in study.comparisons).values()) > 1:
        return study
    model = infer_model({comparison.name: comparison.items for comparison in study.comparisons})[0]
    if model is None or model.alternatives:
        return study
    criteria = {normalize_name(item) for item in model.children[model.goal]}
    grids = [grid for grid in context.grids if grid.height * len(grid.columns) <= _MAX_SEARCHED_CELLS]
    headers = [
        (grid, row)
        for grid in grids
        for row, cells in enumerate(grid.rows)
        if criteria <= set(map(normalize_name, cells))
    ]
    for comparison in study.comparisons:
        is_leaf = model.children.keys().isdisjoint(comparison.items) and comparison.name != model.goal
        if is_leaf and any(_are_row_labels(grid, row, comparison) for grid, row in headers):
            children = {name: items for name, items in model.children.items() if name != comparison.name}
            try:
                return replace(study, model=Model(model.goal, children, comparison.items))
            except AhpError:
                continue
    return study


def _are_row_labels(grid: Grid, header_row: int, comparison: Comparison) -> bool:
    """Tell whether the items head the rows under `header_row`, each with a value under its parent."""
    keys, parent = set(map(normalize_name, comparison.items)), normalize_name(comparison.name)
    rows = grid.rows[header_row + 1 : header_row + 1 + len(keys)]
    header = list(map(normalize_name, grid.rows[header_row]))
    has_values = parent in header and all(all(cells[header.index(parent) :][:2]) for cells in rows)
    return has_values and any(set(map(normalize_name, column)) == keys for column in zip(*rows, strict=True))
