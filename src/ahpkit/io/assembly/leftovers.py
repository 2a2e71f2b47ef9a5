"""The last check of a sheet of matrices: whether cells that look like judgments belong to no region."""

from collections import defaultdict

import numpy as np

from ahpkit.io.cells.numbers import is_on_scale, parse_number_or_nan
from ahpkit.io.context import ReadContext

_MAX_SEARCHED_CELLS = 200_000


def report_unread_grades(context: ReadContext) -> None:
    """Add a note for two or more rows outside all regions that hold only grades, some of them reciprocals."""
    regions_by_grid = defaultdict(list)
    for region in context.regions:
        regions_by_grid[region.grid].append(region)
    for grid, regions in regions_by_grid.items():
        if grid.height * len(grid.columns) > _MAX_SEARCHED_CELLS or not any(
            region.value_box for region in regions
        ):
            continue
        numbers = np.column_stack([column.map_tokens(parse_number_or_nan, float) for column in grid.columns])
        for region in regions:
            numbers[grid.get_slices(region.box)] = np.nan
        is_graded = (is_on_scale(numbers) | np.isnan(numbers)).all(axis=1)
        rows = np.flatnonzero(is_graded & (numbers < 1).any(axis=1) & (numbers >= 1).any(axis=1))
        if len(rows) > 1:
            text = "Skipped: grades that form no matrix. If they are judgments, check their labels and their diagonal."
            context.add_note("unread_grades_skipped", text, grid.locate_rows(rows))
