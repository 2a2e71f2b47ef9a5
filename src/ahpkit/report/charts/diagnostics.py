"""Charts of data quality: consistency ratios, screening flags and consensus."""

import numpy as np

from ahpkit._typing import Floats
from ahpkit.formatting import format_count, format_list, format_percent
from ahpkit.matrix.consistency import CR_THRESHOLD
from ahpkit.report.charts import spec
from ahpkit.report.charts.axis import build_axis, build_percent_axis
from ahpkit.report.charts.spec import BLUE, ORANGE, PALE_BLUE, Bar, ChartRow, LegendEntry, Mark, RowChart
lazy from ahpkit.group.diagnostics.consensus import Consensus
lazy from ahpkit.group.diagnostics.screening import FLAG_LABELS, Screening


def build_cr_chart(title: str, cr: Floats) -> spec.SubplotChart:
    """Build a histogram of consistency ratios, with a bin edge at `CR_THRESHOLD`."""
    cr = cr[~np.isnan(cr)]
    inconsistent_count = int((cr > CR_THRESHOLD).sum())
    x_axis = build_axis(min(max(2 * CR_THRESHOLD, cr.max()), 1.0), "consistency ratio (CR); lower is better")
    consistent_bin_count = 10 if x_axis.high <= 0.25 else 5 if x_axis.high <= 0.5 else 2
    bin_width = CR_THRESHOLD / consistent_bin_count
    bins = np.clip(np.ceil(cr / bin_width) - 1, 0, round(x_axis.high / bin_width) - 1)
    counts = np.bincount(bins.astype(np.intp)).tolist()
    y_axis = build_axis(max(*counts, 4), "respondents", format_tick=_format_thousands)
    marks: list[Mark] = []
    for index in np.flatnonzero(counts).tolist():
        color = BLUE if index < consistent_bin_count else ORANGE
        marks.append(Bar((index + 0.06) * bin_width, (index + 0.94) * bin_width, color, 0, counts[index]))
    marks.append(spec.Line((CR_THRESHOLD, CR_THRESHOLD), (0, y_axis.high), spec.TEXT_COLOR, (3, 3), 1))
    return spec.SubplotChart(
        title=title,
        alt_text=f"Histogram of CR: {inconsistent_count:,} of {len(cr):,} are above {CR_THRESHOLD:g}.",
        note="The last bar also holds all higher values." if cr.max() > x_axis.high else "",
        legend=[
            LegendEntry(f"{len(cr) - inconsistent_count:,} within the usual limit of {CR_THRESHOLD:g}", BLUE),
            LegendEntry(f"{inconsistent_count:,} above it", ORANGE),
        ],
        subplots=[spec.Subplot("", x_axis, y_axis, marks)],
    )


def _format_thousands(count: float) -> str:
    return f"{count / 1000:g}k" if count >= 10_000 else f"{count:g}"


def build_flags_chart(title: str, screening: Screening) -> RowChart:
    """Build a bar chart of the number of respondents with each screening flag."""
    total = len(screening.reliability_weights)
    rows = [
        ChartRow(FLAG_LABELS[flag].capitalize(), [Bar(0, count / total, PALE_BLUE)], f"{count:,}")
        for flag, count in screening.counts.items()
    ]
    counts = format_list([f"{row.label} {row.value}" for row in rows], len(rows))
    axis_title = f"share of {format_count(total, 'respondent')}"
    axis = build_percent_axis(max(*screening.counts.values(), 1) / total, axis_title)
    alt_text = f"Bar chart. Of {total:,} respondents: {counts}."
    return RowChart(title=title, alt_text=alt_text, axis=axis, rows=rows)


def build_consensus_chart(consensus: Consensus) -> RowChart:
    return RowChart(
        title="Consensus",
        alt_text=consensus.caption,
        note=consensus.caption,
        axis=build_percent_axis(1, "from opposed views to identical ones"),
        rows=[ChartRow("S*", [Bar(0, consensus.value, PALE_BLUE)], format_percent(consensus.value))],
    )
