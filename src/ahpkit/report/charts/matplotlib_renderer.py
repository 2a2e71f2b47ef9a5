"""Rendering charts with Matplotlib's constrained layout, without pyplot. Lengths are in points."""

import io
import math
import textwrap
import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import XAxis, YAxis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Bbox, offset_copy
from PIL import Image

from ahpkit.errors import AhpError
from ahpkit.formatting import to_single_line
from ahpkit.report.charts import spec
from ahpkit.report.charts.axis import Axis
from ahpkit.report.charts.export import DEFAULT_DPI, FigureOptions
from ahpkit.report.charts.matplotlib_tree import MIN_TREE_COLUMN_WIDTH, count_tree_columns, draw_tree
from ahpkit.report.charts.spec import GRID_COLOR, SECONDARY_TEXT_COLOR, TEXT_COLOR
from ahpkit.report.charts.text_style import TextStyle, find_font_families

_POINTS_PER_INCH, _POINTS_PER_MILLIMETER, _POINTS_PER_PIXEL = 72, 72 / 25.4, 0.75
_MAX_PIXELS = 80_000_000  # Pillow warns about opening a larger image.
_FIGURE_WIDTH, _PADDING, _INDENT = 500, 8, 11
_MIN_CELL_WIDTH, _MIN_SUBPLOT_WIDTH, _LEGEND_HANDLE_WIDTH = 34, 220, 36
_MAX_LABEL_FRACTION, _MAX_TWO_SIDED_LABEL_FRACTION = 0.37, 0.25  # Of the figure's width.
_MAX_TEXT_FRACTION = 0.9  # Of the available width, since hinting widens text at a low resolution.
_MAX_CELL_LINE_LENGTH = 7  # In characters.
_TITLE, _BODY, _BOLD = TextStyle(11, weight="bold"), TextStyle(9), TextStyle(9, weight="bold")
_SMALL, _CELL = TextStyle(8, SECONDARY_TEXT_COLOR), TextStyle(8)
_MARKERS = frozendict(dot="o", ring="o", diamond="D", square="s", triangle="^", tick="|")
_DATE_OVERRIDES = frozendict(svg={"Date": None}, pdf={"CreationDate": None}, png={})
_RC_PARAMS_LOCK = threading.Lock()


class ChartFigure(Figure):
    """A figure that a notebook can display without pyplot."""

    def _repr_png_(self) -> bytes:
        return serialize_figure(self, "png", dpi=110)


def export_chart(chart: spec.Chart, options: FigureOptions) -> bytes:
    width = _FIGURE_WIDTH if options.width is None else options.width * _POINTS_PER_MILLIMETER
    figure = render_figure(chart if options.title else replace(chart, title=""), width=width)
    return serialize_figure(figure, options.format, dpi=options.dpi)


def _require_pixel_limit(figure: Figure, dpi: int) -> None:
    if (pixel_count := figure.get_size_inches().prod() * dpi**2) > _MAX_PIXELS:
        raise AhpError(
            f"At {dpi:,} dpi a figure would have {pixel_count:,.0f} pixels, and the limit is {_MAX_PIXELS:,}. "
            "Lower the resolution or the width, or write SVG or PDF."
        )


def serialize_figure(figure: Figure, format: str, *, dpi: int = DEFAULT_DPI) -> bytes:
    """Return the figure as a file; a vector format has selectable text. Equal figures give equal bytes."""
    if format == "tiff":  # Journals refuse the alpha channel that `savefig` would write.
        image = Image.open(io.BytesIO(serialize_figure(figure, "png", dpi=dpi))).convert("RGB")
        image.save(buffer := io.BytesIO(), "TIFF", compression="tiff_lzw", dpi=(dpi, dpi))
        return buffer.getvalue()
    encoder_options: dict[str, Any] = {}
    if format == "png":
        _require_pixel_limit(figure, dpi)
        encoder_options["pil_kwargs"] = {"compress_level": 1}
    # Matplotlib accepts these settings only as global rcParams.
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "ahpkit"}
    if format == "pdf":
        # Journals require Type 42 fonts, but not every installed font can be embedded as one.
        families = find_font_families("".join(text.get_text() for text in figure.findobj(Text)))
        settings["pdf.fonttype"] = 42 if len(families) == 1 else 3
    buffer, metadata = io.BytesIO(), {"Title": figure.get_label(), **_DATE_OVERRIDES[format]}
    with _RC_PARAMS_LOCK, matplotlib.rc_context(settings):
        figure.savefig(buffer, format=format, dpi=dpi, metadata=metadata, **encoder_options)
    return buffer.getvalue()


def render_figure(chart: spec.Chart, *, width: float = _FIGURE_WIDTH) -> Figure:
    """Render a chart as a figure whose height fits its content. A grid or a tree may need more than `width`."""
    figure = ChartFigure(facecolor="white", label=to_single_line(chart.alt_text))
    figure.set_layout_engine("none")  # The layout runs once, below, instead of at every save.
    FigureCanvasAgg(figure)
    match chart:
        case spec.RowChart():
            height = _draw_rows(figure, chart, width)
        case spec.SubplotChart():
            height = _draw_subplots(figure, chart, width)
        case spec.MapChart():
            axes = figure.add_subplot()
            row_count, column_count, _ = chart.pixels.shape
            axes.imshow(
                chart.pixels, aspect=column_count / row_count / chart.aspect_ratio, interpolation="none"
            )
            axes.set_axis_off()
            height = width * min(1 / chart.aspect_ratio, 1.2)
        case spec.GridChart():
            label_width = _MAX_LABEL_FRACTION * width
            width = max(width, label_width + 3 * _PADDING + _MIN_CELL_WIDTH * len(chart.column_labels))
            height = _draw_grid(figure, chart, label_width, width - label_width)
        case spec.TreeChart():
            width = max(width, MIN_TREE_COLUMN_WIDTH * count_tree_columns(chart))
            height = draw_tree(figure, chart, width - 2 * _PADDING)
    text_width, left = _MAX_TEXT_FRACTION * width, _PADDING / width
    title, note = _TITLE.wrap_sentence(chart.title, text_width), _SMALL.wrap_sentence(chart.note, text_width)
    header_height = _TITLE.get_height(title) + _PADDING if title else 0.0
    header_height += _add_legend(figure, chart.legend, text_width, header_height)
    height += header_height + 2 * _PADDING
    if note:
        figure.supxlabel(note, x=left, ha="left", **_SMALL.get_properties(note))
        height += _SMALL.get_height(note) + 2 * _PADDING
    figure.suptitle(title, x=left, y=1 - _PADDING / height, ha="left", **_TITLE.get_properties(title))
    figure.set_size_inches(width / _POINTS_PER_INCH, height / _POINTS_PER_INCH)
    # Constrained layout would overlap the title and the legend, so both are above its `rect`.
    padding, rect = _PADDING / _POINTS_PER_INCH, (0, 0, 1, 1 - header_height / height)
    ConstrainedLayoutEngine(w_pad=padding, h_pad=padding, rect=rect).execute(figure)
    for axes in figure.axes:
        # The solver's last digits vary between runs, and would change the IDs in an SVG file.
        axes.set_position(Bbox(axes.get_position().get_points().round(6)))
    return figure


def _add_legend(figure: Figure, entries: Sequence[spec.LegendEntry], max_width: float, top: float) -> float:
    """Add a legend `top` points below the figure's upper edge, and return its height."""
    if not entries:
        return 0
    labels = [_BODY.wrap(entry.label, max_width - _LEGEND_HANDLE_WIDTH) for entry in entries]
    widths = [_BODY.get_width(label) + _LEGEND_HANDLE_WIDTH for label in labels]
    legend = figure.legend(
        [_create_legend_handle(entry) for entry in entries],
        labels,
        loc="upper left",
        bbox_to_anchor=(0, 0, 1, 1),
        bbox_transform=offset_copy(figure.transFigure, figure, y=-top, units="points"),
        ncols=len(widths) if sum(widths) <= max_width else max(1, int(max_width / max(widths))),
        fontsize=_BODY.size,
        columnspacing=0.8,
        frameon=False,
    )
    for text in legend.get_texts():
        text.update(_BODY.get_properties(text.get_text()))
    return legend.get_window_extent().height * _POINTS_PER_INCH / figure.dpi


def _create_legend_handle(entry: spec.LegendEntry) -> Line2D:
    style: dict[str, Any]
    match entry.shape:
        case "bar":
            style = {"linewidth": 8, "solid_capstyle": "butt"}
        case "line" | "error_bar":
            style = {"linewidth": 1.3, "linestyle": (0, entry.dash)}
        case marker:
            style = {"linestyle": "", "marker": _MARKERS[marker], "markeredgewidth": 1.5}
            style["markersize"] = 10 if marker == "tick" else 5
            style["markerfacecolor"] = "white" if marker == "ring" else entry.color
    return Line2D([], [], color=entry.color, **style)


def _create_axes(figure: Figure, *position: int) -> Axes:
    axes = figure.add_subplot(*position, frameon=False, axisbelow=True)
    axes.tick_params(bottom=False, left=False, length=0, pad=_PADDING, grid_color=GRID_COLOR)
    # Automatic placement of axis labels would measure all tick labels again in each pass.
    axes.xaxis.set_label_coords(0.5, 0, offset_copy(axes.transAxes, figure, y=-21, units="points"))
    axes.yaxis.set_label_coords(0, 0.5, offset_copy(axes.transAxes, figure, x=-38, units="points"))
    return axes


def _set_tick_labels(axis: XAxis | YAxis, ticks: Iterable[tuple[float, str, TextStyle]]) -> list[Text]:
    coordinates, texts, styles = zip(*ticks, strict=True)
    axis.set_ticks(coordinates)
    labels = axis.set_ticklabels(texts)
    for label, text, style in zip(labels, texts, styles, strict=True):
        label.update(style.get_properties(text))
    return labels


def _configure_axis(axis: XAxis | YAxis, source: Axis, title: str) -> None:
    _set_tick_labels(axis, ((value, label, _SMALL) for value, label in source.ticks))
    axis.set_label_text(title, **_SMALL.get_properties(title))


def _draw_marks(axes: Axes, x_axis: Axis, marks: Iterable[tuple[spec.Mark, float, float]]) -> None:
    """Draw each (mark, y offset, y scale). Marks of one type share an artist, for speed."""
    bars, bar_colors, error_bars, points = [], [], defaultdict(list), defaultdict(list)
    style: dict[str, Any]
    for mark, offset, scale in marks:
        match mark:
            case spec.Bar():
                left, right = x_axis.clip(mark.x_start), x_axis.clip(mark.x_end)
                top, bottom = offset + scale * mark.y_start, offset + scale * mark.y_end
                bars.append(_get_corners(left, right, top, bottom))
                bar_colors.append(mark.color)
            case spec.ErrorBar():
                y = offset + scale * mark.y
                error_bars[mark.color].append([(x_axis.clip(mark.x_start), y), (x_axis.clip(mark.x_end), y)])
            case spec.Point():
                area = (2 * mark.radius * _POINTS_PER_PIXEL) ** 2
                color = matplotlib.colors.to_rgba(mark.color, mark.opacity)
                points[mark.marker].append((x_axis.clip(mark.x), offset + scale * mark.y, area, color))
            case spec.Line():
                style = {"color": mark.color, "lw": mark.width * _POINTS_PER_PIXEL, "ls": (0, mark.dash)}
                axes.plot(mark.x, [offset + scale * y for y in mark.y], **style)
    axes.add_collection(PolyCollection(bars, facecolors=bar_colors, linewidths=0), autolim=False)
    for line_color, segments in error_bars.items():
        axes.add_collection(LineCollection(segments, colors=line_color, linewidths=1.1), autolim=False)
        caps = zip(*(*segment for segment in segments), strict=True)
        axes.plot(*caps, linestyle="", marker="|", markersize=4.5, markeredgewidth=1.1, color=line_color)
    for marker, marker_points in points.items():
        x_values, y_values, areas, colors = zip(*marker_points, strict=True)
        style = {"facecolors": "white", "edgecolors": colors} if marker == "ring" else {"c": colors}
        style["linewidths"] = 1.5 if marker in ("ring", "tick") else 0
        axes.scatter(x_values, y_values, areas, marker=_MARKERS[marker], zorder=3, **style)
    for artist in (*axes.lines, *axes.collections):
        artist.set(clip_on=False, in_layout=False)


def _get_corners(left: float, right: float, top: float, bottom: float) -> list[tuple[float, float]]:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def _get_row_positions(min_height: float, texts: Iterable[Sequence[str]]) -> tuple[list[float], list[float]]:
    """Return the edges and the centers of rows that are tall enough for their wrapped `texts`."""
    heights = (max(min_height, max(map(_BODY.get_height, row_texts)) + _PADDING) for row_texts in texts)
    edges = list(accumulate(heights, initial=0.0))
    return edges, [(top + bottom) / 2 for top, bottom in pairwise(edges)]


def _draw_rows(figure: Figure, chart: spec.RowChart, width: float) -> float:
    """Draw the chart's axes, and return the height that they and their labels need."""
    max_width = width * (_MAX_TWO_SIDED_LABEL_FRACTION if chart.is_two_sided else _MAX_LABEL_FRACTION)
    styles = [_BOLD if row.is_bold else _BODY for row in chart.rows]
    indents = [min(row.depth * _INDENT, max_width / 2) for row in chart.rows]
    labels = [
        style.wrap(row.label, max_width - indent)
        for row, style, indent in zip(chart.rows, styles, indents, strict=True)
    ]
    values = [_BODY.wrap(row.value, max_width) for row in chart.rows]
    row_height = chart.row_height * _POINTS_PER_PIXEL
    edges, centers = _get_row_positions(row_height, zip(labels, values, strict=True))
    axes = _create_axes(figure)
    axes.set(xlim=(chart.axis.low, chart.axis.high), ylim=(edges[-1], 0))
    axes.xaxis.grid(True)
    _configure_axis(axes.xaxis, chart.axis, chart.axis.title)
    tick_labels = _set_tick_labels(axes.yaxis, zip(centers, labels, styles, strict=True))
    if any(indents):  # Indented labels are left-aligned, which tick labels are not by default.
        rows = zip(styles, labels, indents, strict=True)
        left = max(style.get_width(label) / _MAX_TEXT_FRACTION + indent for style, label, indent in rows)
        for tick_label, indent in zip(tick_labels, indents, strict=True):
            transform = offset_copy(tick_label.get_transform(), figure, x=indent - left, units="points")
            tick_label.set(ha="left", transform=transform)
    transform = offset_copy(axes.get_yaxis_transform(), figure, x=_PADDING, units="points")
    for center, value, style in zip(centers, values, styles, strict=True):
        axes.text(1, center, value, transform=transform, va="center_baseline", **style.get_properties(value))
    if chart.has_separators:
        axes.hlines(edges, chart.axis.low, chart.axis.high, colors=GRID_COLOR, linewidths=0.75, zorder=0)
    row_tops = zip(chart.rows, (center - row_height / 2 for center in centers), strict=True)
    marks = ((mark, top, row_height) for row, top in row_tops for mark in row.marks)
    _draw_marks(axes, chart.axis, marks)
    return edges[-1] + _SMALL.get_height(f"0\n{chart.axis.title}") + 1.5 * _PADDING


def _draw_subplots(figure: Figure, chart: spec.SubplotChart, width: float) -> float:
    column_count = min(len(chart.subplots), 2 if width >= 2 * _MIN_SUBPLOT_WIDTH else 1)
    row_count = math.ceil(len(chart.subplots) / column_count)
    text_width, text_height = width / column_count - 10 * _PADDING, 0.0
    for number, subplot in enumerate(chart.subplots, 1):
        axes = _create_axes(figure, row_count, column_count, number)
        x_axis, y_axis = subplot.x_axis, subplot.y_axis
        axes.set(xlim=(x_axis.low, x_axis.high), ylim=(y_axis.low, y_axis.high))
        axes.yaxis.grid(True)
        title = _BOLD.wrap_sentence(subplot.title, text_width)
        x_title = f"{x_axis.title}\n{_SMALL.wrap_sentence(subplot.caption, text_width)}".rstrip()
        axes.set_title(title, loc="left", y=1, **_BOLD.get_properties(title))
        _configure_axis(axes.xaxis, x_axis, x_title)
        _configure_axis(axes.yaxis, y_axis, y_axis.title)
        _draw_marks(axes, x_axis, ((mark, 0, 1) for mark in subplot.marks))
        text_height = max(text_height, _BOLD.get_height(title) + _SMALL.get_height(x_title))
    return row_count * (text_height + (180 if column_count == 1 else 150))


def _draw_grid(figure: Figure, chart: spec.GridChart, label_width: float, cells_width: float) -> float:
    labels = [_BODY.wrap(label, label_width) for label in chart.row_labels]
    # A cell such as "1/3 → 1/2.5" wraps, but never within a number.
    wrapper = textwrap.TextWrapper(_MAX_CELL_LINE_LENGTH, break_long_words=False)
    texts = [[wrapper.fill(cell.text) for cell in row] for row in chart.cells]
    edges, centers = _get_row_positions(22, ([label, *row] for label, row in zip(labels, texts, strict=True)))
    axes = _create_axes(figure)
    # Empty columns on the right keep the cells of a small grid narrow.
    axes.set(xlim=(-0.5, max(len(chart.column_labels), cells_width // 45) - 0.5), ylim=(edges[-1], 0))
    axes.tick_params(labeltop=True, labelbottom=False, top=False)
    _set_tick_labels(axes.xaxis, ((x, label, _BOLD) for x, label in enumerate(chart.column_labels)))
    _set_tick_labels(axes.yaxis, ((y, label, _BODY) for y, label in zip(centers, labels, strict=True)))
    rectangles, cells = [], [*row for row in chart.cells]
    for row_texts, y, (top, bottom) in zip(texts, centers, pairwise(edges), strict=True):
        for x, text in enumerate(row_texts):
            axes.text(x, y, text, ha="center", va="center", in_layout=False, **_CELL.get_properties(text))
            rectangles.append(_get_corners(x - 0.48, x + 0.48, top + 1, bottom - 1))
    collection = PolyCollection(
        rectangles,
        facecolors=[cell.fill_color for cell in cells],
        edgecolors=[TEXT_COLOR if cell.is_framed else GRID_COLOR for cell in cells],
        linewidths=[1.4 if cell.is_framed else 0.5 for cell in cells],
    )
    axes.add_collection(collection, autolim=False)
    return edges[-1] + _BOLD.size + 1.5 * _PADDING
