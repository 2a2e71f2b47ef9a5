"""Splitting a sheet into regions: every layout proposes, and the best proposals that do not overlap win."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple, cast

from ahpkit.errors import AhpError
from ahpkit.io.context import ReadContext
from ahpkit.io.errors import ReadingQuestion
from ahpkit.io.layouts.base import Layout, MalformedLayoutError, Parsed, RegionProposal, Score
from ahpkit.io.regions import Region, Role
from ahpkit.io.sources.grid import CellBox, Grid
from ahpkit.messages import Message

_BAND_HEIGHT = 64


class Reading(NamedTuple):
    """An accepted proposal with its judgments, or the error that its cells raised, or neither if it is excluded.

    `notes` are those of parsing; they apply only if the reading is used.
    """

    region: Region
    score: int
    parsed: Parsed | None = None
    error: AhpError | None = None
    notes: tuple[Message, ...] = ()

    @property
    def asks_for_codes(self) -> bool:
        """Whether the pairs were found, and only the meaning of the numbers is unknown."""
        return isinstance(self.error, ReadingQuestion) and self.error.option in ("negative", "codes")


class _Candidate(NamedTuple):
    layout_name: str
    proposal: RegionProposal[Any]
    removed_count: int  # The boxes that had been removed from the sheet that the layout saw.


class _AcceptedBoxes:
    """Boxes indexed by bands of rows, so that an overlap test does not visit them all."""

    def __init__(self) -> None:
        self.boxes: list[CellBox] = []
        self._indices_by_band: dict[int, list[int]] = defaultdict(list)

    def add(self, box: CellBox) -> None:
        for band in range(box.top // _BAND_HEIGHT, box.bottom // _BAND_HEIGHT + 1):
            self._indices_by_band[band].append(len(self.boxes))
        self.boxes.append(box)

    def overlaps(self, box: CellBox, start: int = 0) -> bool:
        """Tell whether `box` overlaps one of `boxes[start:]`."""
        bands = range(box.top // _BAND_HEIGHT, box.bottom // _BAND_HEIGHT + 1)
        indices = (index for band in bands for index in self._indices_by_band.get(band, ()))
        return any(index >= start and box.overlaps(self.boxes[index]) for index in indices)


def read_sheet(grid: Grid, layouts: Mapping[str, Layout[Any]], context: ReadContext) -> list[Reading]:
    """Return the readings of `grid` in the order of their addresses, including those that failed."""
    readings: list[Reading] = []
    failures: list[Reading] = []
    candidates: list[_Candidate] = []
    accepted = _AcceptedBoxes()

    def accept_candidates(min_score: int) -> None:
        candidates.sort(key=lambda candidate: -candidate.proposal.score)
        selected = [candidate for candidate in candidates if candidate.proposal.score >= min_score]
        del candidates[: len(selected)]
        for name, proposal, start in selected:
            if accepted.overlaps(proposal.box, start):
                continue
            reading = _parse_proposal(grid, name, layouts[name], proposal, context)
            if reading and reading.error and reading.score < Score.LIKELY:
                failures.append(reading)
            elif reading:
                readings.append(reading)
                accepted.add(proposal.box)

    remainder, removed_count = grid, 0
    for name, layout in sorted(layouts.items(), key=lambda entry: -entry[1].max_score):
        accept_candidates(layout.max_score)
        if boxes := accepted.boxes[removed_count:]:
            remainder, removed_count = remainder.remove_boxes(boxes), len(accepted.boxes)
        if not remainder.height:
            break
        note_count = len(context.notes)
        try:
            candidates += [
                _Candidate(name, entry, removed_count) for entry in layout.detect(remainder, context)
            ]
        except AhpError as error:
            del context.notes[note_count:]
            region = Region(grid, remainder.box, "unreadable", name)
            failures.append(Reading(region, Score.GUESS, error=error))
    accept_candidates(0)
    # A failed guess is of no interest where the cells have another reading, unless only its codes are unknown.
    for failure in failures:
        if not accepted.overlaps(failure.region.box) or failure.asks_for_codes:
            readings.append(failure)
            accepted.add(failure.region.box)
    return sorted(readings, key=lambda reading: reading.region.box)


def _parse_proposal(
    grid: Grid, name: str, layout: Layout[Any], proposal: RegionProposal[Any], context: ReadContext
) -> Reading | None:
    region, score = Region(grid, proposal.box, "judgments", name, [proposal.evidence]), proposal.score
    if key := context.mapping.find_region_key(grid, proposal.box):
        region.override = context.mapping.regions[key]
    note_count = len(context.notes)
    parsed, error = None, None
    try:
        if not (parsed := layout.parse(proposal.payload, context)):
            return None
    except AhpError as raised:
        error, score = raised, 0 if isinstance(raised, MalformedLayoutError) else score
    finally:
        notes = tuple(context.notes[note_count:])
        del context.notes[note_count:]
    if region.override.role not in (None, "judgments"):
        region.exclude(cast(Role, region.override.role), "stated in the mapping")
        return Reading(region, score)
    return Reading(region, score, parsed, error, notes)
