"""Goepel's BPMSG Excel template: a sheet Summary, an input sheet for each participant, and calculations.

The judgments come from the input cells, because the template's matrices count a blank as 1. The cells with
the names of the author and the participants enter no result.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ahpkit.errors import AhpError
from ahpkit.io.annotations import mark_personal_cells
from ahpkit.io.cells.judgment_cells import CellRange, quote_cell
from ahpkit.io.cells.numbers import is_text, parse_number
from ahpkit.io.cells.ratios import read_ratios
from ahpkit.io.context import ReadContext
from ahpkit.io.layouts.base import Layout, Parsed, RegionProposal, Score
from ahpkit.io.layouts.long import add_unanswered_note
from ahpkit.io.privacy import PersonalData
from ahpkit.io.sources.grid import Grid
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.validation import validate_items
from ahpkit.messages import Option
from ahpkit.study.study import DEFAULT_COMPARISON, Comparison, Study

_TITLE = "AHP Analytic Hierarchy Process"
_CALCULATION_SHEETS = ("Version", "Summary", "multInp", "10x10", "20x20")
_SIDES = frozendict(a=1.0, b=-1.0)
# The rescaling for each code of the summary's "Scale:", from 2 on.
_RESCALINGS = ("logarithmic", "square-root", "inverse-linear", "balanced-n", "power", "geometric", "adaptive")


class _InputSheet(NamedTuple):
    """`header_row` heads the pairs; `columns` hold their item numbers i and j, the side and the intensity."""

    grid: Grid
    header_row: int
    columns: tuple[int, ...]
    summary: Grid | None


# A sheet of the template, and its cells of input if it is a participant's.
type _Payload = tuple[Grid, _InputSheet | None]


def _find_cell(grid: Grid, label: str) -> tuple[int, int] | None:
    return next(((row, cells.index(label)) for row, cells in enumerate(grid.head) if label in cells), None)


def _get_value(grid: Grid | None, label: str) -> str:
    """Return the first non-empty cell to the right of `label`."""
    if grid is None or (position := _find_cell(grid, label)) is None:
        return ""
    return next(filter(None, grid.head[position[0]][position[1] + 1 :]), "")


def _parse_input_sheet(grid: Grid, summary: Grid | None) -> _InputSheet | None:
    if not (
        grid.sheet.startswith("In") and grid.sheet[2:].isdecimal() and grid.head[0][0].startswith(_TITLE)
    ):
        return None
    for row, cells in enumerate(grid.head):
        side = next((column for column, text in enumerate(cells) if text.endswith("A or B")), None)
        if side is not None and {"i", "j", "(1-9)"} <= set(cells):
            return _InputSheet(
                grid, row, (cells.index("i"), cells.index("j"), side, cells.index("(1-9)")), summary
            )
    return None


def _detect(grid: Grid, context: ReadContext) -> Iterator[RegionProposal[_Payload]]:
    if not (grid.sheet.startswith("In") or grid.sheet in _CALCULATION_SHEETS):
        return
    sheets = {other.sheet: other for other in context.grids if other.file == grid.file}
    summary = sheets.get("Summary")
    if sheet := _parse_input_sheet(grid, summary):
        is_used = int(grid.sheet[2:]) <= (parse_number(_get_value(summary, "N=")) or np.inf)
        evidence = "an input sheet of the BPMSG template" if is_used else "beyond the number of participants"
        yield RegionProposal(grid.box, Score.SIGNATURE, evidence, (grid, sheet if is_used else None))
    elif grid.sheet in _CALCULATION_SHEETS and "In1" in sheets and _parse_input_sheet(sheets["In1"], summary):
        yield RegionProposal(grid.box, Score.SIGNATURE, "calculations of the BPMSG template", (grid, None))


def _mark_names(grid: Grid, context: ReadContext) -> None:
    """Mark the cells that hold, or repeat, the name of the author or of a participant."""
    names = set()
    for other in (other for other in context.grids if other.file == grid.file):
        position = _find_cell(other, "Name")
        names |= {other.head[position[0] - 1][position[1]]} if position else set()
        names |= {_get_value(other, "Author")} if other.sheet == "Summary" else set()
    names = {name for name in names if is_text(name) and not name.startswith(("Participant ", "Author"))}
    for index, column in enumerate(grid.columns):
        for row in np.flatnonzero(column.map_tokens(names.__contains__, bool)).tolist():
            mark_personal_cells(grid, grid.get_box(row, index, row, index), PersonalData.NAMES, context)


def _read_items(grid: Grid) -> tuple[str, ...]:
    """Return the criteria's names or, if these are still the template's, their comments."""
    (row, column), comment = _find_cell(grid, "Criteria") or (0, 0), _find_cell(grid, "Comment")
    count = _get_value(grid, "n=")
    if not (count.isdecimal() and 1 < int(count) < len(grid.head) - row):
        raise AhpError(
            f"{grid.format_location()}: the number of criteria n is {quote_cell(count)}. Set it in the sheet Summary."
        )
    rows = grid.head[row + 1 : row + 1 + int(count)]
    names = [cells[column] or f"Crit-{number}" for number, cells in enumerate(rows, 1)]
    comments = [cells[comment[1]] for cells in rows] if comment else []
    has_default_names = all(name == f"Crit-{number}" for number, name in enumerate(names, 1))
    return validate_items(
        comments if has_default_names and len(set(comments) - {""}) == len(names) else names
    )


def _parse(payload: _Payload, context: ReadContext) -> Parsed:
    layout = "the BPMSG template"
    _mark_names(payload[0], context)
    if (sheet := payload[1]) is None:
        return [], layout
    grid, header_row, (i, j, side, intensity), summary = sheet
    items = _read_items(grid)
    indices = {str(index + 1): index for index in range(len(items))}
    # Only the rows of pairs have two increasing item numbers; the matrix below them starts with 1.
    rows = [
        row
        for row, cells in enumerate(grid.rows)
        if row > header_row and indices.get(cells[i], len(items)) < indices.get(cells[j], -1)
    ]
    body = grid.take(np.array(rows[: len(items) * (len(items) - 1) // 2], np.intp))
    first, second = (body.columns[column].map_tokens(indices.__getitem__, np.int16) for column in (i, j))
    cells = CellRange(
        body,
        body.columns[intensity],
        lambda row: body.get_address(row, intensity),
        lambda row: (items[first[row]], items[second[row]]),
    )
    [strengths] = read_ratios([cells], context.replace_options(codes="ratios", negative=None)).values
    sides = body.columns[side].map_tokens(lambda text: _SIDES.get(text.casefold(), np.nan), float)
    for row in np.flatnonzero(np.isnan(sides) & body.columns[side].filled & (strengths != 1)).tolist():
        raise AhpError(
            f"{body.locate_cell(row, side)}: found {quote_cell(body.columns[side][row])}. Put A or B there."
        )
    ratios = strengths**sides  # 1 to the power of NaN is 1: a tie needs no side.
    add_unanswered_note(body, np.isnan(ratios), context)
    if np.isnan(ratios).all():
        return [], layout
    _add_option_notes(summary, context)
    objective = _get_value(grid, "Objective:")
    name = objective if is_text(objective) else DEFAULT_COMPARISON  # A reference to an empty cell gives 0.
    context.titles.update({name} - {DEFAULT_COMPARISON})
    panel = Panel.from_judgments(len(items), 1, np.zeros(len(ratios), np.int32), first, second, ratios)
    comparison = Comparison.from_panel(name, items, panel)
    return Study((comparison,), [grid.sheet[2:]], {}, np.array([_read_weight(grid)])), layout


def _read_weight(grid: Grid) -> float:
    if (position := _find_cell(grid, "Weight")) is None or not (
        text := grid.head[position[0] - 1][position[1]]
    ):
        return 1.0
    if (weight := parse_number(text)) is None or not 0 <= weight < np.inf:
        location = grid.locate_cell(position[0] - 1, position[1])
        raise AhpError(
            f"{location}: found {quote_cell(text)}. A participant's weight is a number of 0 or more."
        )
    return weight


def _add_option_notes(summary: Grid | None, context: ReadContext) -> None:
    aggregate, random_index = Option("aggregate", "judgments"), Option("random_index", "alonso-lamata")
    context.add_note(
        "method_in_file", t"{aggregate} and {random_index} give the template's group weights and CR."
    )
    if rescaling := dict(zip("2345678", _RESCALINGS, strict=True)).get(_get_value(summary, "Scale:")):
        context.add_note(
            "method_in_file",
            t"The template is set to another scale; {Option('rescale', rescaling)} applies it.",
        )


BPMSG_LAYOUT = Layout(_detect, _parse, Score.SIGNATURE)
