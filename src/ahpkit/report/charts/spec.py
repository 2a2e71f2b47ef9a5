"""Renderer-independent descriptions of charts: coordinates, text and styles.

The HTML report lays a chart out with CSS, so that its text wraps and keeps its size on a phone.
Matplotlib renders the same chart for files and notebooks. Sizes are in CSS pixels.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from ahpkit.report.charts.axis import Axis

type Marker = Literal["dot", "diamond", "square", "triangle", "tick", "ring"]
# Alternating dash and gap lengths, in line widths. An empty pattern is a solid line.
type DashPattern = tuple[float, ...]

# Okabe and Ito's palette, which stays distinct under the common kinds of color blindness.
SERIES_COLORS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#7a5c2e")
BLUE, ORANGE = SERIES_COLORS[:2]
PALE_BLUE, GRAY = "#8fc1e3", "#aab2bd"
TEXT_COLOR, SECONDARY_TEXT_COLOR, GRID_COLOR = "#1b2430", "#566070", "#e1e5ea"

_SERIES_MARKERS: tuple[Marker, ...] = ("dot", "diamond", "square", "triangle")
_SERIES_DASHES: tuple[DashPattern, ...] = ((), (4, 1.5), (1, 1.5), (5, 1.5, 1, 1.5))
_MAX_CELL_OPACITY = 0.6  # Text on a darker cell would be hard to read.


class SeriesStyle(NamedTuple):
    """The color of a series, with the marker and dash pattern that identify it in grayscale."""

    color: str
    marker: Marker
    dash: DashPattern


def get_series_style(index: int) -> SeriesStyle:
    return SeriesStyle(
        SERIES_COLORS[index % len(SERIES_COLORS)],
        _SERIES_MARKERS[index % len(_SERIES_MARKERS)],
        _SERIES_DASHES[index % len(_SERIES_DASHES)],
    )


class LegendEntry(NamedTuple):
    label: str
    color: str
    shape: Marker | Literal["bar", "error_bar", "line"] = "bar"
    dash: DashPattern = ()


class Point(NamedTuple):
    """A marker. In a `ChartRow`, `y` runs from 0 at the top to 1 at the bottom, as for every mark."""

    x: float
    y: float = 0.5
    color: str = BLUE
    marker: Marker = "dot"
    radius: float = 4.0
    opacity: float = 1.0


class Bar(NamedTuple):
    x_start: float
    x_end: float
    color: str = BLUE
    y_start: float = 0.2
    y_end: float = 0.8


class ErrorBar(NamedTuple):
    x_start: float
    x_end: float
    y: float = 0.5
    color: str = TEXT_COLOR


class Line(NamedTuple):
    x: Sequence[float]
    y: Sequence[float]
    color: str = BLUE
    dash: DashPattern = ()
    width: float = 2.0


type Mark = Point | Bar | ErrorBar | Line


class ChartRow(NamedTuple):
    """A row's marks, with `label` on the left, indented by `depth` levels, and `value` on the right."""

    label: str
    marks: Sequence[Mark]
    value: str = ""
    depth: int = 0
    is_bold: bool = False


class Subplot(NamedTuple):
    title: str
    x_axis: Axis
    y_axis: Axis
    marks: Sequence[Mark]
    caption: str = ""


class GridCell(NamedTuple):
    """A cell of a `GridChart`, shaded with `color` at an `intensity` from 0 to 1."""

    text: str
    color: str = BLUE
    intensity: float = 0.0
    is_framed: bool = False

    @property
    def fill_color(self) -> str:
        """`color` blended with white."""
        opacity = _MAX_CELL_OPACITY * self.intensity
        channels = (255 - (255 - channel) * opacity for channel in bytes.fromhex(self.color[1:]))
        return "#" + bytes(map(round, channels)).hex()


@dataclass(frozen=True, kw_only=True)
class Chart:
    """The base of charts. `note` explains how to read one; `kind` is its key in the registry, set for reports."""

    layout: ClassVar[str]  # Selects the template macro.
    kind: str = ""
    title: str
    alt_text: str
    note: str = ""
    legend: Sequence[LegendEntry] = ()


@dataclass(frozen=True, kw_only=True)
class RowChart(Chart):
    """Labeled rows that share one horizontal axis. If `is_two_sided`, a row's `value` is a second label."""

    layout = "rows"
    axis: Axis
    rows: Sequence[ChartRow]
    row_height: int = 26
    is_two_sided: bool = False
    has_separators: bool = False


@dataclass(frozen=True, kw_only=True)
class SubplotChart(Chart):
    layout = "subplots"
    subplots: Sequence[Subplot]


@dataclass(frozen=True, kw_only=True)
class GridChart(Chart):
    """A table of shaded cells. `column_labels` are not wrapped, so they must be short."""

    layout = "grid"
    row_labels: Sequence[str]
    column_labels: Sequence[str]
    cells: Sequence[Sequence[GridCell]]


@dataclass(frozen=True, kw_only=True)
class MapChart(Chart):
    """An image of RGB `pixels` (rows, columns, 3), stretched to `aspect_ratio`, its width over its height."""

    layout = "map"
    pixels: np.ndarray
    aspect_ratio: float


class TreeNode(NamedTuple):
    label: str
    value: str
    children: list[TreeNode]


@dataclass(frozen=True, kw_only=True)
class TreeChart(Chart):
    """A tree from left to right, whose leaves all connect to a last column of `alternatives`."""

    layout = "tree"
    root: TreeNode
    alternatives: Sequence[TreeNode]
