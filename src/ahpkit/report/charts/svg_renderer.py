"""Rendering a chart's marks as inline SVG, positioned in percentages so that they fit any width.

The markup holds only numbers and palette colors. The templates write all text, and escape it.
"""

import base64
import io
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any

from markupsafe import Markup
lazy from matplotlib.image import imsave

from ahpkit.report.charts.axis import Axis
from ahpkit.report.charts.spec import (
    GRID_COLOR,
    Bar,
    ErrorBar,
    LegendEntry,
    Line,
    MapChart,
    Mark,
    Point,
    Subplot,
)

# Maps a data coordinate to a fraction of the SVG element's width or height.
type Transform = Callable[[float], float]

_VIEW_BOX_SIZE = 2000
_VIEW_BOX = f'<svg viewBox="0 0 {_VIEW_BOX_SIZE} {_VIEW_BOX_SIZE}" preserveAspectRatio="none">{{}}</svg>'
_MARKER_PATHS = frozendict(
    diamond="M0-1.3 1.3 0 0 1.3-1.3 0z",
    square="M-.9-.9H.9V.9H-.9z",
    triangle="M0-1.2 1.2 1H-1.2z",
    tick="M-.14-1H.14V1H-.14z",
)


def format_position(fraction: float) -> str:
    """Format a fraction of the width or height as an SVG percentage."""
    return f"{100 * fraction:.4g}%"


def render_row_svg(marks: Iterable[Mark], axis: Axis) -> Markup:
    """Render one row's marks over vertical grid lines."""
    positions = (format_position(axis.normalize(value)) for value, _ in axis.ticks)
    grid_lines = "".join(f'<line x1="{x}" x2="{x}" y2="100%"/>' for x in positions)
    return Markup(f'<g stroke="{GRID_COLOR}">{grid_lines}</g>{_render_marks(marks, axis.normalize, float)}')


def render_plot_svg(subplot: Subplot) -> Markup:
    """Render a subplot's marks over horizontal grid lines."""
    x_axis, y_axis = subplot.x_axis, subplot.y_axis
    positions = (format_position(1 - y_axis.normalize(value)) for value, _ in y_axis.ticks)
    grid_lines = "".join(f'<line y1="{y}" y2="{y}" x2="100%"/>' for y in positions)
    marks = _render_marks(subplot.marks, x_axis.normalize, lambda y: 1 - y_axis.normalize(y))
    return Markup(f'<g stroke="{GRID_COLOR}">{grid_lines}</g>{marks}')


def render_map_svg(chart: MapChart) -> Markup:
    buffer, size = io.BytesIO(), f"{_VIEW_BOX_SIZE * chart.aspect_ratio:.6g}"
    imsave(buffer, chart.pixels, format="png", metadata={"Software": "ahpkit"})
    image = '<image width="100%" height="100%" preserveAspectRatio="none" href="data:image/png;base64,{}"/>'
    return Markup(
        f'<svg viewBox="0 0 {{}} {_VIEW_BOX_SIZE}" preserveAspectRatio="xMinYMin">{image}</svg>'
    ).format(size, base64.b64encode(buffer.getvalue()).decode())


def render_legend_svg(entry: LegendEntry) -> Markup:
    mark: Mark
    match entry.shape:
        case "bar":
            mark = Bar(0.15, 0.85, entry.color, 0.1, 0.9)
        case "error_bar":
            mark = ErrorBar(0.05, 0.95, color=entry.color)
        case "line":
            mark = Line((0, 1), (0.5, 0.5), entry.color, entry.dash)
        case marker:
            mark = Point(0.5, 0.5, entry.color, marker, 7 if marker == "tick" else 4)
    return Markup(_render_marks([mark], float, float))


def _render_marks(marks: Iterable[Mark], to_x: Transform, to_y: Transform) -> str:
    """Render marks. Consecutive points or bars of one style share their attributes, to keep the page small."""
    elements = []
    for _, group in groupby(marks, _get_style_key):
        run: list[Any] = list(group)
        match run[0]:
            case Point():
                elements.append(_render_points(run, to_x, to_y))
            case Bar():
                path = "".join(_format_bar_path(bar, to_x, to_y) for bar in run)
                elements.append(_VIEW_BOX.format(f'<path d="{path}" fill="{run[0].color}"/>'))
            case ErrorBar():
                elements += [_render_error_bar(mark, to_x, to_y) for mark in run]
            case Line():
                elements += [_render_line(mark, to_x, to_y) for mark in run]
    return "".join(elements)


def _get_style_key(mark: Mark) -> tuple[object, ...]:
    return (mark.color, mark.marker, mark.opacity) if isinstance(mark, Point) else (type(mark), mark.color)


def _render_points(points: list[Point], to_x: Transform, to_y: Transform) -> str:
    _, _, color, marker, _, opacity = points[0]
    attributes = f'fill="{color}" fill-opacity="{opacity:g}"' if opacity < 1 else f'fill="{color}"'
    if marker == "ring":
        attributes = f'fill="#fff" stroke="{color}" stroke-width="2"'
    template = '<circle cx="{}" cy="{}" r="{:g}"/>'
    if path := _MARKER_PATHS.get(marker):
        template = f'<svg x="{{}}" y="{{}}"><path d="{path}" transform="scale({{:g}})"/></svg>'
    elements = "".join(
        template.format(format_position(to_x(point.x)), format_position(to_y(point.y)), point.radius)
        for point in points
    )
    return f"<g {attributes}>{elements}</g>"


def _format_bar_path(bar: Bar, to_x: Transform, to_y: Transform) -> str:
    extent = to_x(bar.x_start), to_y(bar.y_start), to_x(bar.x_end), to_y(bar.y_end)
    left, top, right, bottom = (f"{fraction * _VIEW_BOX_SIZE:.0f}" for fraction in extent)
    return f"M{left} {top}H{right}V{bottom}H{left}z"


def _render_error_bar(error_bar: ErrorBar, to_x: Transform, to_y: Transform) -> str:
    left, right = format_position(to_x(error_bar.x_start)), format_position(to_x(error_bar.x_end))
    caps = "".join(f'<line x1="{x}" x2="{x}" y1="-3" y2="3"/>' for x in (left, right))
    return (
        f'<svg y="{format_position(to_y(error_bar.y))}" stroke="{error_bar.color}" stroke-width="1.5">'
        f'<line x1="{left}" x2="{right}"/>{caps}</svg>'
    )


def _render_line(line: Line, to_x: Transform, to_y: Transform) -> str:
    vertices = " ".join(
        f"{to_x(x) * _VIEW_BOX_SIZE:.0f},{to_y(y) * _VIEW_BOX_SIZE:.0f}"
        for x, y in zip(line.x, line.y, strict=True)
    )
    attributes = f'fill="none" stroke="{line.color}" stroke-width="{line.width:g}"'
    if line.dash:
        attributes += f' stroke-dasharray="{" ".join(f"{length * line.width:g}" for length in line.dash)}"'
    attributes += ' vector-effect="non-scaling-stroke"'
    return _VIEW_BOX.format(f'<polyline points="{vertices}" {attributes}/>')
