"""Regions that no layout proposes: the author's figures, tables of data, and personal data."""

import numpy as np

from ahpkit.io.context import ReadContext
from ahpkit.io.privacy import PersonalData
from ahpkit.io.regions import Region
from ahpkit.io.sources.grid import CellBox, Grid
from ahpkit.io.table import InputTable


class PersonalRegion(Region):
    """Cells that were left out for privacy. A picture of the sheet masks them."""


def add_region(region: Region, context: ReadContext) -> bool:
    """Record `region`, and return False if the mapping gives it another role."""
    context.regions.append(region)
    key = context.mapping.find_region_key(region.grid, region.box)
    if key and context.mapping.regions[key].role not in (None, "", region.role):
        region.exclude("skipped", "the mapping says so")
    return region.role != "skipped"


def mark_personal_column(table: InputTable, column: int, kind: PersonalData, context: ReadContext) -> None:
    """Mark `column` from under its header to its last cell, including rows that were dropped from `table`."""
    box = table.body.get_box(0, column, table.body.height - 1, column)
    for grid in context.grids:
        if (grid.file, grid.sheet) == (table.body.file, table.body.sheet):
            rows, columns = grid.get_slices(box)
            cells, header = grid.columns[columns.start], table.header[column]
            top = next((row + 1 for row in range(rows.start)[::-1] if cells[row] == header), rows.start)
            bottom = int(np.flatnonzero(cells.filled).max(initial=top))
            mark_personal_cells(grid, grid.get_box(top, columns.start, bottom, columns.start), kind, context)


def mark_personal_cells(grid: Grid, box: CellBox, kind: PersonalData, context: ReadContext) -> None:
    context.regions.append(
        PersonalRegion(grid, box, "skipped", evidence=[f"left out for privacy, as {kind}"])
    )
