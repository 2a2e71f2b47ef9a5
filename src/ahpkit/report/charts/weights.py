"""Charts of weights: of a group, of each respondent, and of several groups side by side."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.formatting import argsort_descending, format_count, format_list, format_percent
from ahpkit.report.charts import spec
from ahpkit.report.charts.axis import SHARE_SCALE, ValueScale, build_percent_axis
from ahpkit.report.charts.spec import BLUE, PALE_BLUE, Bar, ChartRow, LegendEntry, Mark, Point, RowChart

INTERVAL_LEGEND_ENTRY = LegendEntry("95% confidence interval", spec.TEXT_COLOR, "error_bar")
_STRIP_PLOT_LEGEND_ENTRY = LegendEntry("One respondent", BLUE, "dot")
_HISTOGRAM_LEGEND_ENTRY = LegendEntry("Distribution of individual weights", PALE_BLUE)
_MAX_ROWS, _MAX_POINTS, _MAX_GROUPS, _MAX_ALT_TEXT_ITEMS = 50, 1000, 12, 8
_BIN_COUNT = 40
# Multiples of the golden ratio's fractional part give an even, deterministic jitter.
_JITTER_STEP = 0.6180339887


def format_truncation_note(displayed_count: int, total_count: int) -> str:
    """Return the sentence, after a space, for a chart that displays only its largest values; else ""."""
    is_truncated = displayed_count < total_count
    return f" The leading {displayed_count} of {total_count:,} are shown." if is_truncated else ""


def format_leading_values(names: Sequence[str], weights: Floats, scale: ValueScale = SHARE_SCALE) -> str:
    """List the leading `weights` with their `names`, for alt text."""
    order = scale.argsort_values(weights)[:_MAX_ALT_TEXT_ITEMS]
    parts = [f"{names[index]} {scale.format_value(weights[index])}" for index in order]
    if len(order) < len(weights):
        parts.append(f"{len(weights) - len(order):,} more")
    return format_list(parts, len(parts))


def build_weights_chart(
    title: str,
    items: Sequence[str],
    weights: Floats,
    intervals: Floats | None = None,
    *,
    label: str = "Weight",
    baseline: tuple[str, Floats] | None = None,
    scale: ValueScale = SHARE_SCALE,
) -> RowChart:
    """Build a bar chart of `weights`. `baseline` is the label and values of other weights, drawn as diamonds."""
    order = scale.argsort_values(weights)[:_MAX_ROWS]
    rows, legend, plotted_values = [], [LegendEntry(label, PALE_BLUE)], [weights]
    for index in order:
        marks: list[Mark] = [Bar(0, weights[index], PALE_BLUE, 0.15, 0.85)]
        if intervals is not None:
            marks.append(spec.ErrorBar(*intervals[index]))
        if baseline:
            marks.append(Point(baseline[1][index], color=spec.ORANGE, marker="diamond", radius=3.5))
        rows.append(ChartRow(items[index], marks, scale.format_value(weights[index])))
    if intervals is not None:
        legend.append(INTERVAL_LEGEND_ENTRY)
        plotted_values.append(intervals)
    if baseline:
        legend.append(LegendEntry(baseline[0], spec.ORANGE, "diamond"))
        plotted_values.append(baseline[1])
    return RowChart(
        title=title,
        alt_text=f"Bar chart. {title}: {format_leading_values(items, weights, scale)}.",
        note=format_truncation_note(len(order), len(items)).strip(),
        legend=legend if len(legend) > 1 else (),
        axis=scale.build_axis([values[order] for values in plotted_values]),
        rows=rows,
        row_height=26 if len(rows) <= 15 else 20,
    )


def build_method_ranks_chart(items: Sequence[str], ranks: Ints) -> RowChart:
    """Build a chart of each item's reported rank, ``ranks[0]``, with its range over all methods."""
    ranges = np.column_stack([ranks.min(axis=0), ranks.max(axis=0)]).astype(np.float64)
    scale = ValueScale(is_share=False, lower_is_better=True)
    chart = build_weights_chart(
        "Ranks under other methods", items, ranks[0].astype(np.float64), ranges, scale=scale
    )
    range_entry = INTERVAL_LEGEND_ENTRY._replace(label="Range over the methods")
    return replace(chart, legend=[LegendEntry("Reported rank", PALE_BLUE), range_entry])


def build_respondents_chart(
    title: str, items: Sequence[str], weights: Floats, group_weights: Floats | None
) -> RowChart:
    """Build a strip plot of individual `weights` (respondents, n), or histograms if there are too many points."""
    weights = weights[~np.isnan(weights[:, 0])]
    centers = np.median(weights, axis=0) if group_weights is None else group_weights
    order = argsort_descending(centers)[:_MAX_ROWS]
    axis = build_percent_axis(max(weights.max(), centers.max()))
    is_strip_plot = len(weights) * len(order) <= _MAX_POINTS
    rows = []
    for index in order:
        values = weights[:, index]
        marks = _build_strip_plot(values) if is_strip_plot else _build_centered_histogram(values, axis.high)
        marks.append(Point(centers[index], color=spec.TEXT_COLOR, marker="tick", radius=13))
        rows.append(ChartRow(items[index], marks, format_percent(centers[index])))
    ranges = [
        f"{items[index]} from {format_percent(values.min())} to {format_percent(values.max())}"
        for index, values in zip(order[:5], weights.T[order[:5]], strict=True)
    ]
    sample_size = format_count(len(weights), "respondent")
    return RowChart(
        title=title,
        alt_text=f"The weights of {sample_size}: {format_list(ranges)}.",
        note=f"{sample_size}.{format_truncation_note(len(order), len(items))}",
        legend=[
            _STRIP_PLOT_LEGEND_ENTRY if is_strip_plot else _HISTOGRAM_LEGEND_ENTRY,
            LegendEntry("Median" if group_weights is None else "The group", spec.TEXT_COLOR, "tick"),
        ],
        axis=axis,
        rows=rows,
        row_height=34,
        has_separators=True,
    )


def _build_strip_plot(values: Floats) -> list[Mark]:
    radius, opacity = (4, 0.7) if len(values) <= 15 else (2.75, 0.45)
    return [
        Point(value, 0.2 + 0.6 * ((0.5 + index * _JITTER_STEP) % 1), BLUE, "dot", radius, opacity)
        for index, value in enumerate(values.tolist())
    ]


def _build_centered_histogram(values: Floats, axis_max: float) -> list[Mark]:
    bin_width = axis_max / _BIN_COUNT
    counts = np.bincount(np.minimum((values / bin_width).astype(np.intp), _BIN_COUNT - 1))
    half_heights = np.maximum(0.44 * counts / counts.max(), 0.02).tolist()
    return [
        Bar(index * bin_width, (index + 1) * bin_width, PALE_BLUE, 0.5 - half_height, 0.5 + half_height)
        for index, half_height in enumerate(half_heights)
        if counts[index]
    ]


def build_groups_chart(
    title: str,
    items: Sequence[str],
    names: Sequence[str],
    sizes: Ints,
    weights: Floats,
    intervals: Floats | None = None,
    scale: ValueScale = SHARE_SCALE,
) -> RowChart:
    """Build a dot plot of `weights` (groups, n), with one series for each of the groups in `names`."""
    groups = np.sort(np.argsort(-sizes, kind="stable")[:_MAX_GROUPS])
    order = scale.argsort_values(np.nan_to_num(weights).mean(axis=0))[:_MAX_ROWS]
    bounds = np.full((*weights.shape, 2), np.nan) if intervals is None else intervals
    legend = []
    row_marks: list[list[Mark]] = [[] for _ in order]
    for series_index, group in enumerate(groups):
        color, marker, _ = spec.get_series_style(series_index)
        legend.append(LegendEntry(f"{names[group]} (n = {sizes[group]:,})", color, marker))
        y = (series_index + 1.25) / (len(groups) + 1.5)
        for marks, item in zip(row_marks, order, strict=True):
            weight, (low, high) = weights[group, item], bounds[group, item]
            if not np.isnan(weight):
                stem = spec.Line((0, weight), (y, y), color, (1, 2), 1)
                marks.append(stem if np.isnan(low) else spec.ErrorBar(low, high, y, color))
                marks.append(Point(weight, y, color, marker))
    rows = [ChartRow(items[index], marks) for index, marks in zip(order, row_marks, strict=True)]
    leaders = [
        f"{names[group]} puts {items[scale.argsort_values(weights[group])[0]]} first"
        for group in groups
        if not np.isnan(weights[group]).any()
    ]
    note = "" if np.isnan(bounds).all() else "Solid lines are 95% confidence intervals."
    if len(groups) < len(names):
        note += f" The {len(groups)} largest of {len(names):,} groups are shown."
    return RowChart(
        title=title,
        alt_text=f"Dot chart. {title}: {format_list(leaders)}.",
        note=(note + format_truncation_note(len(order), len(items))).strip(),
        legend=legend,
        axis=scale.build_axis([weights[groups], bounds[groups]]),
        rows=rows,
        row_height=10 * len(groups) + 15,
        has_separators=True,
    )
