"""The interface between the region engine and the layouts."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

from ahpkit._typing import Floats, Ints
from ahpkit.errors import AhpError
from ahpkit.io.context import ReadContext
from ahpkit.io.mapping import RegionOverride
from ahpkit.io.regions import Region
from ahpkit.io.sources.grid import CellBox, Grid
from ahpkit.study.names import normalize_name
from ahpkit.study.study import Study


class Score(IntEnum):
    """The strength of a proposal's evidence. Any integer in between is valid too.

    From `LIKELY` upwards a region plainly holds judgments, so an error in its cells stops the reading.
    """

    MAPPED = 100  # The mapping file states it.
    SIGNATURE = 90  # The exact wording that a known program writes.
    ARITHMETIC = 80  # The numbers satisfy a constraint that other tables do not, such as reciprocity.
    HEADERS = 70  # No other layout could have these headers.
    LIKELY = 50
    GUESS = 30  # Used only if the file has nothing stronger, or if it yields every pair.


class MalformedLayoutError(AhpError):
    """Cells that only resemble a layout. The error is raised only if the file holds no other judgments."""


class MirrorClash(NamedTuple):
    """Two mirror cells that are not reciprocal. `position` is the pair's index in `JudgmentBlock.value`."""

    position: int
    upper: float
    lower: float
    addresses: tuple[str, str]


class JudgmentBlock(NamedTuple):
    """One respondent's judgments of one set of items: a matrix, or a list of pairs.

    Attributes
    ----------
    first, second : indices into `items`; `value` is the first item over the second, or NaN
    titles : the texts that may name the comparison, nearest first; the first is the corner cell, or ""
    name, respondent : the comparison's name and the respondent's ID, if the file states them
    region : set by the engine
    bounds, roles : as in `Panel`, for each entry of `value`
    aliases : other names of the items, as (alias, item)
    clashes : for these pairs, `value` holds the upper cell until the `triangle` option is applied
    """

    grid: Grid
    address: str
    items: tuple[str, ...]
    first: Ints
    second: Ints
    value: Floats
    titles: tuple[str, ...] = ("",)
    name: str | None = None
    respondent: str | None = None
    region: Region | None = None
    bounds: Floats | None = None
    roles: Ints | None = None
    aliases: tuple[tuple[str, str], ...] = ()
    clashes: tuple[MirrorClash, ...] = ()

    @property
    def location(self) -> str:
        return self.grid.locate_addresses(self.address)

    @property
    def override(self) -> RegionOverride:
        return self.region.override if self.region else RegionOverride()

    @property
    def item_keys(self) -> frozenset[str]:
        """The items, regardless of spelling and order."""
        return frozenset(map(normalize_name, self.items))


class RegionProposal[T](NamedTuple):
    """A layout's claim on the cells in `box`. `payload` carries what `detect` found to `parse`."""

    box: CellBox
    score: int
    evidence: str
    payload: T


# The judgments, and the layout's description for the "Read as" line. A Study has its own respondents; the
# engine decides the respondents and the hierarchy of a list of JudgmentBlock or MatrixRegion.
type Parsed = tuple[Study | list[Any], str]


@dataclass(frozen=True)
class Layout[T]:
    """A way to arrange judgments on a sheet.

    Attributes
    ----------
    detect : returns the proposals for a sheet, from which the cells of accepted proposals have been removed.
        It should not add notes. An AhpError from it counts as a failed proposal with the score `GUESS`.
    parse : reads an accepted proposal's payload. None or MalformedLayoutError withdraws the proposal, and
        discards its notes.
    max_score : an upper bound on the scores, so that `detect` is not called on cells that are already settled
    """

    detect: Callable[[Grid, ReadContext], Iterable[RegionProposal[T]]]
    parse: Callable[[T, ReadContext], Parsed | None]
    max_score: int
