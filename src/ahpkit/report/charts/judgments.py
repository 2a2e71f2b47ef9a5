"""Charts of judgments: a comparison matrix, and the distribution of each pair's judgments."""

import math
from collections.abc import Mapping, Sequence
from string import ascii_uppercase

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.formatting import MISSING, argsort_descending, format_count, format_list
from ahpkit.matrix.pair_indexing import count_pairs, get_pair_endpoints
from ahpkit.matrix.scales import SAATY_MAX, format_ratio, rescale_ratios
from ahpkit.report.charts import spec
from ahpkit.report.charts.axis import Axis
from ahpkit.report.charts.spec import BLUE, ORANGE, PALE_BLUE, GridCell, GridChart, LegendEntry, RowChart
from ahpkit.report.scale import detect_scale
lazy from ahpkit.group.aggregate import GroupPriorities
lazy from ahpkit.group.dpm import DpmFit

_MAX_MATRIX_ITEMS, _MAX_PAIRS, _BINS_PER_SIDE = 15, 36, 24
_MIN_WEIGHT = 1e-300  # Keeps the logarithm finite.
# Names up to this length label the columns directly, since index letters would be mistaken for them.
_MAX_COLUMN_LABEL_LENGTH = 2
# The absolute log residuals at which a cell's shading starts and saturates.
_SHADING_RANGE = math.log(1.5), math.log(4)
# A histogram's baseline and maximum height, as fractions of its row.
_HISTOGRAM_BASELINE, _HISTOGRAM_HEIGHT = 0.92, 0.8


def build_matrix_chart(
    title: str,
    items: Sequence[str],
    matrix: Floats,
    weights: Floats | None,
    changes: Mapping[tuple[str, str], float] = frozendict(),
    change_label: str = "proposed",
) -> GridChart:
    """Build a grid of `matrix`, shaded by its residuals from `weights`, with the new ratios in `changes` framed."""
    weights = np.full(len(items), np.nan) if weights is None else weights
    new_ratios = {(items.index(a), items.index(b)): ratio for (a, b), ratio in changes.items()}
    new_ratios |= {(j, i): 1 / ratio for (i, j), ratio in new_ratios.items()}
    candidates = dict.fromkeys([*(*pair for pair in new_ratios), *argsort_descending(weights).tolist()])
    indices = sorted(list(candidates)[:_MAX_MATRIX_ITEMS])
    with np.errstate(divide="ignore", invalid="ignore"):
        residuals = np.abs(np.log(matrix * weights / weights[:, None]))
    intensities = np.nan_to_num(np.interp(residuals, _SHADING_RANGE, (0, 1)))

    def build_cell(i: int, j: int) -> GridCell:
        text = "" if np.isnan(matrix[i, j]) else format_ratio(matrix[i, j])
        if (i, j) in new_ratios:
            text = f"{text} → {format_ratio(new_ratios[i, j])}".strip()
        return GridCell(text or MISSING, ORANGE, intensities[i, j], (i, j) in new_ratios)

    alt_text, note = f"{title}.", "A cell says how many times as important its row is as its column."
    if intensities.any():
        note += " The deeper the orange, the further a judgment is from what the weights imply."
    if changes:
        descriptions = [f"{a} against {b}: {format_ratio(ratio)}" for (a, b), ratio in changes.items()]
        alt_text += f" {change_label.capitalize()}: {format_list(descriptions)}."
        note += f" A framed cell shows the {change_label} value."
    if len(indices) < len(items):
        note += f" {len(indices)} of the {len(items)} items are shown."
    row_labels = column_labels = [items[index] for index in indices]
    if max(map(len, row_labels)) > _MAX_COLUMN_LABEL_LENGTH:
        column_labels = list(ascii_uppercase[: len(indices)])
        row_labels = [f"{letter}. {name}" for letter, name in zip(column_labels, row_labels, strict=True)]
    return GridChart(
        title=title,
        alt_text=alt_text,
        note=note,
        row_labels=row_labels,
        column_labels=column_labels,
        cells=[[build_cell(i, j) for j in indices] for i in indices],
    )


def build_judgments_chart(title: str, group: GroupPriorities) -> RowChart:
    """Build a histogram of each pair's judgments, with the ratio of the group's weights."""
    panel, log_ratios = group.panel, group.panel.log_ratio
    if group.rescale != "linear":
        log_ratios = np.log(rescale_ratios(np.exp(log_ratios), group.rescale, panel.item_count))
    elif (scale := detect_scale([panel])).out_of_range_count and not scale.is_extended:
        # Clip outliers, which would compress the axis.
        log_ratios = log_ratios.clip(-math.log(SAATY_MAX), math.log(SAATY_MAX))
    axis = _build_ratio_axis(float(max(log_ratios.max(), -log_ratios.min())))
    bin_width, bin_count = axis.high / _BINS_PER_SIDE, 2 * _BINS_PER_SIDE + 1
    bins = (log_ratios / bin_width + (_BINS_PER_SIDE + 0.5)).astype(np.intp)
    bins += panel.pair_index * bin_count
    counts = np.bincount(bins, minlength=count_pairs(panel.item_count) * bin_count).reshape(-1, bin_count)
    bin_means = np.bincount(bins, log_ratios, counts.size).reshape(counts.shape) / np.maximum(counts, 1)
    return _build_pair_histograms(title, group, axis, bin_means, counts)


def build_grades_chart(title: str, fit: DpmFit) -> RowChart:
    """Build a histogram of each pair's grades, with the probabilities that the model assigns to them."""
    log_grades = np.broadcast_to(np.log(fit.scale.grades), fit.counts.shape)
    axis = _build_ratio_axis(math.log(fit.scale.grades[-1]))
    return _build_pair_histograms(title, fit, axis, log_grades, fit.counts, fit.probabilities)


def _build_ratio_axis(max_log_ratio: float) -> Axis:
    """Build a symmetric log-ratio axis: the left half favors a pair's first item, the right half its second."""
    if max_log_ratio < math.log(SAATY_MAX + 0.5):
        ratios = [2, 4, 8] if math.isclose(max_log_ratio, math.log(8)) else [3, 5, 9]
    else:
        max_exponent = math.ceil(max_log_ratio / math.log(10) - 1e-9)
        step = math.ceil(max_exponent / 2)
        ratios = [10**exponent for exponent in range(step, max_exponent + 1, step)]
        ratios = [ratio for ratio in ratios if math.log(ratio) <= max_log_ratio + 1e-9]
        ratios = ratios or [round(math.exp(max_log_ratio))]
    ticks = [(sign * math.log(ratio), f"{ratio:g}") for ratio in ratios for sign in (-1, 1)]
    limit = 1.04 * max(max_log_ratio, math.log(ratios[-1]))
    return Axis(-limit, limit, sorted([(0.0, "1"), *ticks]), "times as important, towards each name")


def _build_pair_histograms(
    title: str,
    fit: GroupPriorities | DpmFit,
    axis: Axis,
    log_ratios: Floats,
    counts: Floats | Ints,
    probabilities: Floats | None = None,
) -> RowChart:
    """Build one row for each pair. `log_ratios`, `counts` and `probabilities` have shape (pairs, bins)."""
    totals = counts.sum(axis=1)
    judged_count = int(np.count_nonzero(totals))
    pairs = np.sort(np.argsort(-totals, kind="stable")[: min(judged_count, _MAX_PAIRS)])
    first_items, second_items = get_pair_endpoints(len(fit.items))
    log_weights = np.log(np.maximum(fit.weights, _MIN_WEIGHT))
    half_width, rows = 0.45 * axis.high / _BINS_PER_SIDE, []
    for pair, first, second in zip(pairs, first_items[pairs], second_items[pairs], strict=True):
        frequencies, x_values = counts[pair] / totals[pair], (-log_ratios[pair]).tolist()
        max_probability = 0 if probabilities is None else probabilities[pair].max()
        y_scale = _HISTOGRAM_HEIGHT / max(frequencies.max(), max_probability)
        # The minimum height keeps a rare judgment visible.
        y_values = (_HISTOGRAM_BASELINE - (y_scale * frequencies).clip(min=0.03)).tolist()
        marks: list[spec.Mark] = [
            spec.Bar(x - half_width, x + half_width, PALE_BLUE, y, _HISTOGRAM_BASELINE)
            for x, y, frequency in zip(x_values, y_values, frequencies, strict=True)
            if frequency
        ]
        if probabilities is not None:
            y_values = (_HISTOGRAM_BASELINE - y_scale * probabilities[pair]).tolist()
            marks.append(spec.Line(x_values, y_values, BLUE, width=1.25))
        marks.append(spec.Point(log_weights[second] - log_weights[first], 0.84, ORANGE, "triangle", 4.5))
        rows.append(spec.ChartRow(fit.items[first], marks, fit.items[second]))
    legend = [LegendEntry("Judgments given", PALE_BLUE)]
    legend.append(LegendEntry("Ratio of the fitted weights", ORANGE, "triangle"))
    if probabilities is not None:
        legend.append(LegendEntry("What the model expects", BLUE, "line"))
    note = "Taller bars are more common judgments. Bars on both sides mean that respondents disagree."
    if len(pairs) < judged_count:
        note += f" The {len(pairs)} most answered of {judged_count:,} pairs are shown."
    return RowChart(
        title=title,
        alt_text=f"The distribution of judgments for each of {format_count(len(pairs), 'pair')}, beside the fitted ratio.",
        note=note,
        legend=legend,
        axis=axis,
        rows=rows,
        row_height=32,
        is_two_sided=True,
        has_separators=True,
    )
