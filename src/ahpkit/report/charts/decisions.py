"""Charts of a decision: the hierarchy, contributions, subgroups, rank probabilities and sensitivity."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ahpkit._typing import Floats
from ahpkit.formatting import format_list, format_ordinal, format_percent, format_probability
from ahpkit.report.charts import spec, weights
from ahpkit.report.charts.axis import SHARE_SCALE, Axis, ValueScale, build_percent_axis
from ahpkit.report.charts.spec import GRAY, PALE_BLUE, TEXT_COLOR, Bar, ChartRow, LegendEntry, Mark, RowChart
from ahpkit.report.charts.weights import format_leading_values, format_truncation_note
from ahpkit.report.tables.groups import build_subgroup_decisions_table
lazy from ahpkit.analysis.decision import Decision
lazy from ahpkit.analysis.decision.sensitivity import BreakEven, SensitivityParameter

_MAX_ALTERNATIVES, _MAX_CRITERIA, _MAX_RANKS, _MAX_RANK_ROWS, _MAX_SUBPLOTS = 20, 120, 8, 12, 6
_MIN_SENSITIVITY_LINES, _MAX_BREAK_EVENS = 5, 28


def _get_score_scale(decision: Decision) -> ValueScale:
    if not decision.alternatives:
        return SHARE_SCALE
    return ValueScale(decision.scoring_method.scores_are_shares, decision.scoring_method.lower_is_better)


def build_scores_chart(decision: Decision) -> RowChart:
    data = "Overall score of each alternative", decision.alternatives, decision.scores, decision.intervals
    chart = weights.build_weights_chart(*data, label="Score", scale=_get_score_scale(decision))
    return (
        replace(chart, title=f"{chart.title} (lower is better)")
        if decision.scoring_method.lower_is_better
        else chart
    )


def build_hierarchy_chart(decision: Decision) -> RowChart:
    """Build a bar chart of global weights, with each criterion under its parent or cluster."""
    global_weights, intervals = decision.global_weights, decision.global_intervals
    depths, is_network = [*decision.depths, -1], decision.model.is_network
    # The deepest levels are omitted first, then the smallest weights.
    indices = sorted(np.lexsort((-global_weights, np.array(decision.depths)))[:_MAX_CRITERIA].tolist())
    rows, cluster = [], ""
    for index in indices:
        if is_network and cluster != decision.parents[index]:
            cluster = decision.parents[index]
            rows.append(ChartRow(cluster, [], is_bold=True))
        weight, has_children = global_weights[index], depths[index + 1] > depths[index]
        marks: list[Mark] = [Bar(0, weight, GRAY if has_children else PALE_BLUE, 0.15, 0.85)]
        if intervals is not None:
            marks.append(spec.ErrorBar(*intervals[index]))
        depth = 1 if is_network else depths[index] - depths[0]
        rows.append(ChartRow(decision.criteria[index], marks, format_percent(weight), depth, has_children))
    note = ""
    if is_network:
        note = "Each bar is a share of the whole network, alternatives included."
    elif len(set(decision.depths)) > 1:
        note = "Each bar is a share of the whole. A criterion in bold is divided among those below it."
    largest_weights = format_leading_values(decision.criteria, global_weights)
    return RowChart(
        title="Global weight of each criterion",
        alt_text=f"Bar chart of the criteria. The heaviest: {largest_weights}.",
        note=(note + format_truncation_note(len(indices), len(global_weights))).strip(),
        legend=[] if intervals is None else [LegendEntry("Weight", PALE_BLUE), weights.INTERVAL_LEGEND_ENTRY],
        axis=build_percent_axis(float((global_weights if intervals is None else intervals).max())),
        rows=rows,
        row_height=24 if len(rows) <= 20 else 20,
    )


def build_contributions_chart(decision: Decision, contributions: Floats) -> RowChart:
    """Build a stacked bar chart of each leaf criterion's contribution to the highest scores."""
    leaders, leaves = decision.ranking[:_MAX_ALTERNATIVES], SHARE_SCALE.argsort_values(decision.leaf_weights)
    contributions = contributions[:, leaders][leaves]
    scale = ValueScale(decision.scoring_method.scores_are_shares)
    names = [decision.leaves[leaf] for leaf in leaves]
    legend = [LegendEntry(name, color) for name, color in zip(names, spec.SERIES_COLORS, strict=False)]
    if len(remainder := contributions[len(legend) :]):
        contributions = np.vstack([contributions[: len(legend)], remainder.sum(axis=0)])
        legend.append(LegendEntry(names[-1] if len(remainder) == 1 else "All others", GRAY))
    right_edges = contributions.cumsum(axis=0)
    axis = scale.build_axis([right_edges])
    spacing = axis.high / 400  # Separates the segments in grayscale.
    rows = []
    for index, starts, ends in zip(leaders, (right_edges - contributions).T, right_edges.T, strict=True):
        segments = zip(legend, starts, ends, strict=True)
        marks = [Bar(start, max(start, end - spacing), entry.color) for entry, start, end in segments]
        rows.append(ChartRow(decision.alternatives[index], marks, scale.format_value(decision.scores[index])))
    breakdown = format_leading_values([entry.label for entry in legend], contributions[:, 0], scale)
    return RowChart(
        title="Contributions of the criteria to each score",
        alt_text=f"Stacked bars. The score of {rows[0].label} is made of {breakdown}.",
        note=f"The parts run in the order of the legend.{format_truncation_note(len(rows), len(decision.scores))}",
        legend=legend,
        axis=axis,
        rows=rows,
        row_height=30,
    )


def build_subgroups_chart(decision: Decision, labels: Sequence[str]) -> RowChart:
    """Build a dot plot of each subgroup's scores or global weights. `labels` names the subgroups."""
    table = build_subgroup_decisions_table(decision, labels)
    items = decision.alternatives or decision.criteria
    columns = {column.key: np.asarray(column.values).reshape(len(labels), -1) for column in table.columns}
    data = columns["people"][:, 0], columns["value"], np.dstack([columns["low"], columns["high"]])
    scale = _get_score_scale(decision)
    return weights.build_groups_chart(table.title, items, labels, *data, scale)


def build_ranks_chart(decision: Decision, rank_probabilities: Floats) -> spec.GridChart:
    """Build a grid of the leading alternatives' probabilities of the first ranks."""
    leaders = decision.ranking[:_MAX_RANK_ROWS]
    names = [decision.alternatives[index] for index in leaders]
    rows = rank_probabilities[leaders, :_MAX_RANKS].tolist()
    first_ranks = [f"{name} {format_probability(row[0])}" for name, row in zip(names[:4], rows, strict=False)]
    return spec.GridChart(
        title="Probability of each rank",
        alt_text=f"The chance of coming first: {format_list(first_ranks)}.",
        note=format_truncation_note(len(leaders), len(decision.scores)).strip(),
        row_labels=names,
        column_labels=[format_ordinal(index + 1) for index in range(len(rows[0]))],
        cells=[list(map(_build_probability_cell, row)) for row in rows],
    )


def _build_probability_cell(probability: float) -> spec.GridCell:
    text = ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else f"{probability:.0%}"
    return spec.GridCell(text, spec.BLUE, probability)


def select_sensitive_criteria(decision: Decision) -> dict[tuple[str, str], float]:
    """Return local weights by (criterion, parent): those nearest a break-even point, then the most influential."""
    points: list[BreakEven | SensitivityParameter] = [*decision.break_evens, *decision.movable]
    local_weights = {(point.criterion, point.parent): point.weight for point in points}
    return dict(list(local_weights.items())[:_MAX_SUBPLOTS])


def format_criterion_label(decision: Decision, criterion: str, parent: str) -> str:
    """Name a criterion with its parent, unless that is the goal."""
    return criterion if parent == decision.goal else f"{criterion}, within {parent}"


def build_sensitivity_chart(decision: Decision) -> spec.SubplotChart:
    """Build line charts of the scores as each selected criterion's local weight runs from 0 to 1."""
    local_weights, ranking = select_sensitive_criteria(decision), decision.ranked_order.tolist()
    names, scale = decision.ranked_items, _get_score_scale(decision)
    quantity, noun = ("score", "alternatives") if decision.alternatives else ("global weight", "criteria")
    break_evens = [
        point for point in decision.break_evens if (point.criterion, point.parent) in local_weights
    ]
    new_winners = [names.index(point.winner) for point in break_evens[:_MAX_BREAK_EVENS]]
    candidates = dict.fromkeys([*ranking[:2], *new_winners, *ranking[:_MIN_SENSITIVITY_LINES]])
    indices = sorted(list(candidates)[: len(spec.SERIES_COLORS)], key=ranking.index)
    styles = {names[index]: spec.get_series_style(order) for order, index in enumerate(indices)}
    curves = {key: decision.sensitivity(*key, alternatives=indices) for key in local_weights}
    x_axis = Axis(0, 1, [(weight, f"{weight:.0%}") for weight in (0, 0.25, 0.5, 0.75, 1)], "its weight")
    y_axis = scale.build_axis(
        [scores for _, scores in curves.values()],
        f"{quantity}, lower is better" if scale.lower_is_better else quantity,
    )
    subplots = []
    for key, (grid, scores) in curves.items():
        weight, scores_by_name = local_weights[key], dict(zip(styles, scores.T, strict=True))
        marks: list[Mark] = [spec.Line((weight, weight), (y_axis.low, y_axis.high), TEXT_COLOR, (2, 2), 1)]
        for name, (color, _, dash) in styles.items():
            marks.append(spec.Line(grid[::2].tolist(), scores_by_name[name][::2].tolist(), color, dash))
        changes = []
        for point in break_evens:
            if (point.criterion, point.parent) != key:
                continue
            side = "above" if point.change > 0 else "below"
            changes.append(f"{point.winner} leads {side} {format_percent(point.threshold)}.")
            if point.winner in styles:
                score = float(np.interp(point.threshold, grid, scores_by_name[point.winner]))
                marks.append(spec.Point(point.threshold, score, TEXT_COLOR, "ring"))
        caption = f"Now {format_percent(weight)}. {' '.join(changes[:2]) or 'First place never changes.'}"
        subplots.append(spec.Subplot(format_criterion_label(decision, *key), x_axis, y_axis, marks, caption))
    legend = [LegendEntry(name, style.color, "line", style.dash) for name, style in styles.items()]
    legend.append(LegendEntry("Present weight", TEXT_COLOR, "line", (1, 1)))
    if break_evens:
        legend.append(LegendEntry("First place changes", TEXT_COLOR, "ring"))
    note = "The criteria beside the one that moves keep their proportions."
    if len(indices) < len(ranking):
        note += f" {len(indices)} of the {len(ranking):,} {noun} are shown."
    return spec.SubplotChart(
        title=f"{quantity.capitalize()}s as one criterion's weight changes",
        alt_text=" ".join(["Line charts.", *(f"{subplot.title}: {subplot.caption}" for subplot in subplots)]),
        note=note,
        legend=legend,
        subplots=subplots,
    )
