"""The result of an overlay: what was written, and the area in each suitability class."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.formatting import format_count, format_percent
from ahpkit.group.inference.covariance import MIN_RESPONDENTS_FOR_INTERVALS
from ahpkit.messages import Message, join_messages
from ahpkit.result import Result
from ahpkit.study.layers import EXCLUDE, Layer

CLASS_NAMES = ("Very low", "Low", "Moderate", "High", "Very high")
# The codes of `Overlay.preview`. An uncertain cell has its class index plus `UNCERTAIN_OFFSET`.
EXCLUDED_CODE, NODATA_CODE, UNCERTAIN_OFFSET = 5, 6, 7
EXCLUDED_VALUE = -1.0


class ScoredLayer(NamedTuple):
    """A layer as it was used. `minimum` and `maximum` are those of its valid cells."""

    criterion: str
    layer: Layer
    path: Path
    weight: float
    class_scores: Floats
    minimum: float
    maximum: float

    @property
    def score_range(self) -> tuple[float, float]:
        """The lowest and the highest score that the layer's rule gives."""
        if self.layer.better:
            return 0.0, float(self.maximum > self.minimum)
        pairs = zip(self.layer.class_scores, self.class_scores.tolist(), strict=True)
        scores = [score for given, score in pairs if given != EXCLUDE] or (self.layer.curve or {}).values()
        return (min(scores), max(scores)) if scores else (self.minimum, self.maximum)


@dataclass(frozen=True, eq=False, repr=False)
class Overlay(Result):
    """A suitability map that `write_overlay` wrote to `path`.

    Attributes
    ----------
    shape, crs, cell_size : the grid's rows and columns, its CRS, and a cell's width and height in its units
    class_breaks : ndarray (6,)
        The limits of the five classes. A break belongs to the class above it.
    has_given_breaks : whether the inner breaks were given; otherwise the intervals are equal
    cell_counts, areas : ndarray (7,)
        For the five classes, the excluded cells and NoData. Areas are in km², or None if they are unknown.
    uncertain_counts : ndarray (5,), or None if the uncertainty of the weights is unknown
        The cells of each class whose 95 % interval, band 1 ± 1.96 band 2, reaches another class.
    resampling_description : the draws behind band 2; empty without them
    respondent_count : the number of respondents with a weight above 0 in the largest comparison
    preview, aspect_ratio : class codes of a regular sample of the cells, north up, and its width over its height
    """

    path: Path
    layers: tuple[ScoredLayer, ...]
    exclusion_paths: tuple[Path, ...]
    shape: tuple[int, int]
    crs: str
    cell_size: tuple[float, float]
    band_count: int
    class_breaks: Floats
    has_given_breaks: bool
    cell_counts: Ints
    areas: Floats | None
    area_method: str
    uncertain_counts: Ints | None
    resampling_description: str
    respondent_count: int
    preview: np.ndarray
    aspect_ratio: float
    notes: tuple[Message, ...]

    @property
    def scored_count(self) -> int:
        """The number of cells that have a score."""
        return int(self.cell_counts[:EXCLUDED_CODE].sum())

    @property
    def shares(self) -> Floats:
        """Each class's share (5,) of the scored area or, if areas are unknown, of the scored cells."""
        sizes = (self.cell_counts if self.areas is None else self.areas)[:EXCLUDED_CODE]
        return sizes / sizes.sum()

    @property
    def uncertain_share(self) -> float | None:
        """The share of the scored cells whose class is uncertain."""
        return None if self.uncertain_counts is None else int(self.uncertain_counts.sum()) / self.scored_count

    def describe_classes(self) -> str:
        """Return a sentence on the size of the highest class that has any cells."""
        index = int(np.flatnonzero(self.cell_counts[:EXCLUDED_CODE])[-1])
        share, name = format_percent(self.shares[index]), CLASS_NAMES[index].lower()
        if self.areas is None:
            return f"{share} of the {format_count(self.scored_count, 'scored cell')} have {name} suitability."
        return f"{format_area(self.areas[index])} km², {share} of the scored area, has {name} suitability."

    def describe_uncertainty(self) -> str:
        if self.uncertain_share is None:
            reason = (
                "Intervals were not computed" if self.band_count == 1 else "The weights were taken as exact"
            )
            band = "" if self.band_count == 1 else "band 2 is 0 and "
            return f"{reason}, so {band}the uncertainty of the classes is unknown."
        scope = "That is the sampling error of the group's weights; individual respondents differ more."
        if self.respondent_count < MIN_RESPONDENTS_FOR_INTERVALS:
            respondents = format_count(self.respondent_count, "respondent")
            scope = (
                f"That is the imprecision of the judgments of {respondents}; others may judge differently."
            )
        return (
            f"The class of {format_percent(self.uncertain_share)} of the scored cells is uncertain: given the "
            f"uncertainty of the weights, the 95 % interval of their score reaches another class. {scope}"
        )

    @property
    def caption(self) -> str:
        return join_messages(
            [f"{self.path}:", self.describe_classes(), self.describe_uncertainty(), *self.notes]
        )


def format_area(area: float) -> str:
    """Format an area with at least three significant digits and no exponent."""
    return f"{area:,.0f}" if area >= 100 else np.format_float_positional(area, 3, fractional=False, trim="-")
