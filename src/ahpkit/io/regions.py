"""The parts of a sheet that reading distinguishes, with the decision taken for each and its evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
lazy from scipy import ndimage

from ahpkit._typing import Floats
from ahpkit.io.cells.numbers import is_number
from ahpkit.io.mapping import RegionOverride
from ahpkit.io.sources.grid import CellBox, Grid

type Role = Literal["judgments", "derived", "legend", "data", "skipped", "unreadable"]

_MAX_SEARCHED_CELLS = 200_000


@dataclass(eq=False)
class Region:
    """A rectangle of a sheet. Each stage of reading fills in what it decides.

    Attributes
    ----------
    grid : the whole sheet
    box : the cells, labels included
    role : "judgments" are analysed; "derived" cells were computed from other regions; a "legend" explains codes;
        "data" are the alternatives' measurements; "unreadable" cells resemble a layout but could not be parsed
    layout : the key in `LAYOUTS`, or "" for a region that no layout proposed
    evidence : short phrases that justify the role, the parent and the respondent
    name : the comparison's name; "" for a table of several comparisons
    parent : the item of another comparison that this one is linked under, or ""
    respondent : the ID of the one respondent whose judgments these are, or ""; it can be personal data
    items : the items, if the region holds one comparison
    matrix : for a matrix, its judgments (n, n) in the order of `items`, with NaN for missing pairs
    value_box : for a matrix, its cells without the labels
    override : what the mapping states about it
    """

    grid: Grid = field(repr=False)
    box: CellBox
    role: Role
    layout: str = ""
    evidence: list[str] = field(default_factory=list)
    name: str = ""
    parent: str = ""
    respondent: str = ""
    items: tuple[str, ...] = ()
    matrix: Floats | None = field(default=None, repr=False)
    value_box: CellBox | None = field(default=None, repr=False)
    override: RegionOverride = field(default=RegionOverride(), repr=False)

    @property
    def file(self) -> str:
        return self.grid.file

    @property
    def sheet(self) -> str:
        """The sheet's name; "" outside a workbook."""
        return self.grid.sheet

    @property
    def address(self) -> str:
        """The range, such as B4:F8."""
        return str(self.box)

    @property
    def key(self) -> str:
        """The key in a mapping's `regions`, such as Sheet1!B4. See `get_region_keys` for several files."""
        return self.grid.qualify_address(self.box.first_address)

    @property
    def location(self) -> str:
        """The file, sheet and first cell, for messages."""
        return self.grid.locate_addresses(self.box.first_address)

    def exclude(self, role: Role, evidence: str) -> None:
        """Give the region a `role` other than "judgments", and record why."""
        self.role, self.name, self.parent, self.respondent = role, "", "", ""
        if evidence not in self.evidence:
            self.evidence.append(evidence)


def find_unused_regions(grid: Grid, regions: Sequence[Region]) -> Iterator[Region]:
    """Yield each group of adjacent cells of `grid` that lies outside `regions` and has at least two rows of numbers."""
    remainder = grid.remove_boxes([region.box for region in regions])
    if not 0 < remainder.height * len(remainder.columns) <= _MAX_SEARCHED_CELLS:
        return
    # An empty line stands for each gap in the file's numbering.
    rows, columns = (
        np.cumsum(np.minimum(np.diff(numbers, prepend=numbers[0]), 2))
        for numbers in (remainder.row_numbers, remainder.column_numbers)
    )
    is_filled = np.zeros((rows[-1] + 1, columns[-1] + 1), bool)
    is_filled[np.ix_(rows, columns)] = np.column_stack([column.filled for column in remainder.columns])
    labels = ndimage.label(is_filled)[0][np.ix_(rows, columns)]
    has_number = np.column_stack([column.map_tokens(is_number, bool) for column in remainder.columns])
    for label, (row_slice, column_slice) in enumerate(ndimage.find_objects(labels), 1):
        area = row_slice, column_slice
        box = remainder.get_box(
            row_slice.start, column_slice.start, row_slice.stop - 1, column_slice.stop - 1
        )
        if (has_number[area] & (labels[area] == label)).any(axis=1).sum() > 1 and not any(
            box.overlaps(region.box) for region in regions
        ):
            yield Region(grid, box, "skipped", evidence=["numbers that fit no layout"])


def get_region_keys(regions: list[Region]) -> list[str]:
    """Return each region's key in a mapping. With several files, it starts with the file: [r1.xlsx]Sheet1!B4."""
    has_several_files = len({region.file for region in regions}) > 1
    return [f"[{region.file}]{region.key}" if has_several_files else region.key for region in regions]


def describe_regions(regions: list[Region]) -> dict[str, dict[str, str]]:
    """Return the `regions` section of a mapping that states the decisions for those that a layout proposed."""
    entries = {}
    for key, region in zip(get_region_keys(regions), regions, strict=True):
        if region.layout and region.role != "unreadable":
            name = "" if region.parent else region.name
            entry = {
                "role": region.role,
                "name": name,
                "parent": region.parent,
                "respondent": region.respondent,
            }
            entries[key] = {field_name: value for field_name, value in entry.items() if value}
    return entries
