"""The group exports of AHP-OS: unlabelled matrices under rows that name the participant and the node."""

import re
from collections.abc import Iterator

from ahpkit.errors import AhpError
from ahpkit.io.context import ReadContext
from ahpkit.io.layouts.base import Layout, Parsed, RegionProposal, Score
from ahpkit.io.layouts.matrices import read_matrices
from ahpkit.io.layouts.matrix_region import MatrixRegion
from ahpkit.io.sources.grid import Grid
from ahpkit.matrix.validation import get_default_items

_SIZE = re.compile(r"(\d{1,2})x\1 decision matrix", re.IGNORECASE)


def _detect_export(grid: Grid, _: ReadContext) -> Iterator[RegionProposal[Grid]]:
    if any(row[0].casefold() == "session code" for row in grid.head[:5]):
        yield RegionProposal(grid.box, Score.SIGNATURE, "an AHP-OS session code", grid)


def _parse_export(grid: Grid, context: ReadContext) -> Parsed:
    matrices = []
    participant, alternatives, has_numbered_items = None, list[str](), False
    for row, cells in enumerate(grid.rows):
        key, *rest = filter(None, cells)
        if key.casefold() == "participant" and rest:
            participant = rest[0]
        elif key.casefold() == "alternatives":
            alternatives = rest
        elif len(rest) == 2 and (size := _SIZE.fullmatch(rest[1])):
            n, node = int(size[1]), rest[0]
            first_row = grid.rows[row + 1] if row + n < grid.height else ()
            columns = [column for column, cell in enumerate(first_row) if cell]
            if len(columns) != n or n < 2:
                raise AhpError(
                    f"{grid.locate_cell(row, 0)}: this matrix is cut short. Export the project again."
                )
            items = alternatives or context.ahp_os_items.get(node, [])
            if len(items) != n:
                items, has_numbered_items = [f"{node} {item}" for item in get_default_items(n)], True
            address = grid.get_address(row + 1, columns[0])
            matrices.append(
                MatrixRegion(grid, row + 1, columns, tuple(items), address, name=node, respondent=participant)
            )
    if not matrices:
        raise AhpError(
            f"{grid.format_location()} holds the results of an AHP-OS project, not each person's judgments. "
            "Give the project's JSON export, or its input data (AHPinputData.csv)."
        )
    if has_numbered_items:
        context.add_note(
            "criteria_numbered",
            "This export does not name the criteria, so they are numbered in its order. Give the project's "
            "hierarchy text with it, or the JSON export instead.",
            grid.format_location(),
        )
    return read_matrices(matrices, context), "an AHP-OS export"


AHP_OS_LAYOUT = Layout(_detect_export, _parse_export, Score.SIGNATURE)
