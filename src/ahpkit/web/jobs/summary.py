"""An Analysis as a summary with bar charts for the owner's pages."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ahpkit._typing import Floats
from ahpkit.analysis.results import Analysis, ComparisonResult
from ahpkit.formatting import argsort_descending, format_count, format_list
from ahpkit.matrix.consistency import CR_THRESHOLD
from ahpkit.messages import join_messages
from ahpkit.report.tables.spec import Table
from ahpkit.study.labels import format_respondents
from ahpkit.web.jobs.source import AnalysisSource
lazy from ahpkit.analysis.decision import Decision
lazy from ahpkit.analysis.decision.respondents import SubgroupDecision
lazy from ahpkit.report.summary import summarise

type ScreeningFlags = dict[tuple[str, str], list[str]]  # Comparison names, by respondent and reason.

NO_CONSISTENCY_RATIO = "No answer can be checked against the others, so there is no consistency ratio."
_MAX_BARS = 20
_MAX_DISPLAYED_RESPONDENTS = 50
_MAX_DISPLAYED_COMPARISONS = 30
_TIE_TOLERANCE = 1e-9


class WeightChart(NamedTuple):
    """The leading items, best first. Each row is a name, a value, and the bounds of its interval if it has one.

    Unless `is_share`, the values are scores that may be negative and need not sum to 1.
    """

    title: str
    caption: str
    rows: list[tuple[str, float, *tuple[float, ...]]]
    omitted_count: int
    is_share: bool = True

    @classmethod
    def from_values(
        cls,
        title: str,
        names: Sequence[str],
        values: Floats,
        intervals: Floats | None = None,
        caption: str = "",
        *,
        lower_is_better: bool = False,
    ) -> WeightChart:
        order = argsort_descending(-values if lower_is_better else values)
        numbers = values[:, None]
        if intervals is not None and np.isfinite(intervals).all():
            numbers = np.column_stack([values, intervals])
        rows = [(names[index], *numbers[index].tolist()) for index in order[:_MAX_BARS]]
        return cls(title, caption, rows, len(order) - len(rows))

    @classmethod
    def from_table(cls, title: str, table: Table, caption: str = "") -> WeightChart:
        """Chart the column "weight" against the first column."""
        intervals = np.column_stack([table["low"], table["high"]]) if "low" in table else None
        return cls.from_values(title, list(table.columns[0].values), table["weight"], intervals, caption)

    @property
    def axis_range(self) -> tuple[float, float]:
        numbers = [0.0, *(number for row in self.rows for number in row[1:])]
        return min(numbers), max(numbers) if any(numbers) else 1.0

    @property
    def leaders(self) -> list[str]:
        return [row[0] for row in self.rows if abs(row[1] - self.rows[0][1]) < _TIE_TOLERANCE]


class GroupRankings(NamedTuple):
    """A chart for each subgroup. `title` names what is ranked, and `headline` who ranks first in each."""

    title: str
    headline: str
    charts: list[WeightChart]


class ResultSummary(NamedTuple):
    """The main findings. `flags` covers only the first few of the `flagged_count` respondents."""

    headline: str
    certainty: str
    warnings: tuple[str, ...]
    source_notes: tuple[str, ...]
    charts: list[WeightChart]
    groups: list[GroupRankings]
    is_crisp: bool
    flags: ScreeningFlags
    flagged_count: int


def build_decision_chart(analysis: Analysis) -> WeightChart | None:
    """Chart the alternatives' scores or, without alternatives, the global weights of the leaf criteria."""
    decision, compared_items = analysis.decision, [result.items for result in analysis.comparisons]
    if decision is None:
        return None
    # With one comparison of the same items, the chart would repeat that comparison's.
    is_repeated = compared_items in ([decision.alternatives], [decision.criteria])
    if is_repeated and (not decision.alternatives or len(decision.leaves) < 2):
        return None
    return _chart_estimates(
        "Overall ranking" if decision.alternatives else "Global weights", decision, decision
    )


def _chart_estimates(title: str, decision: Decision, estimates: Decision | SubgroupDecision) -> WeightChart:
    if decision.alternatives:
        method = decision.scoring_method
        scores = decision.alternatives, estimates.scores, estimates.intervals
        chart = WeightChart.from_values(
            title, *scores, method.score_description, lower_is_better=method.lower_is_better
        )
        return chart._replace(is_share=method.scores_are_shares)
    rows_by_name: dict[str, list[int]] = {name: [] for name in decision.ranked_items}
    for row, name in enumerate(decision.criteria):
        rows_by_name.get(name, []).append(row)
    labels = [
        f"{name} ({format_list(decision.parents[row] for row in rows)})"
        if decision.depths[rows[0]] > 1
        else name
        for name, rows in rows_by_name.items()
    ]
    # A criterion under two parents has the sum of two rows, for which there is no interval.
    weights = np.array([estimates.global_weights[rows].sum() for rows in rows_by_name.values()])
    rows = [*rows for rows in rows_by_name.values()]
    intervals = estimates.global_intervals
    return WeightChart.from_values(
        title,
        labels,
        weights,
        intervals[rows] if intervals is not None and len(rows) == len(labels) else None,
    )


def summarize_results(source: AnalysisSource) -> ResultSummary:
    analysis = source.get_analysis()
    summary, study = summarise(analysis), analysis.study
    charts = [chart] if (chart := build_decision_chart(analysis)) else []
    for result in analysis.comparisons[:_MAX_DISPLAYED_COMPARISONS]:
        caption = _build_caption(result)
        charts.append(
            WeightChart.from_values(result.name, result.items, result.weights, result.intervals, caption)
        )
    return ResultSummary(
        summary.headline,
        summary.certainty,
        summary.warnings,
        study.source.notes if study.source else (),
        charts,
        _rank_subgroups(analysis, has_decision_chart=chart is not None),
        all(comparison.panel.kind == "crisp" for comparison in study.comparisons),
        *_collect_flags(analysis),
    )


def _rank_subgroups(analysis: Analysis, *, has_decision_chart: bool) -> list[GroupRankings]:
    """Rank within each subgroup: the decision if it has a chart, and otherwise each comparison."""

    def build_rankings(title: str, sizes: Sequence[int], charts: list[WeightChart]) -> GroupRankings:
        leaders = {chart.title: format_list(chart.leaders) for chart in charts}
        if len(set(leaders.values())) == 1:
            headline = f"First in every group: {format_list(charts[0].leaders)}."
        else:
            winners = "; ".join(f"{leader} for {name}" for name, leader in leaders.items())
            headline = f"The groups have different winners: {winners}."
        counts = (format_count(int(size), "respondent") for size in sizes)
        charts = [
            chart._replace(caption=f"{count}. {chart.caption}")
            for count, chart in zip(counts, charts, strict=True)
        ]
        return GroupRankings(title, headline, charts)

    if has_decision_chart and (decision := analysis.decision) and analysis.settings.by:
        charts = []
        for subgroup in decision.subgroups:
            chart = _chart_estimates(subgroup.name, decision, subgroup)
            if imputed := format_list(subgroup.imputed_comparisons):
                chart = chart._replace(caption=f"{chart.caption} Everybody's weights are used for {imputed}.")
            charts.append(chart)
        sizes = [subgroup.size for subgroup in decision.subgroups]
        return [build_rankings(f"By {analysis.settings.by}", sizes, charts)] if charts else []
    rankings = []
    for result in analysis.comparisons[:_MAX_DISPLAYED_COMPARISONS]:
        if (subgroups := result.subgroups) and subgroups.names:
            estimates = zip(subgroups.names, subgroups.weights, subgroups.intervals, strict=True)
            charts = [WeightChart.from_values(name, result.items, *arrays) for name, *arrays in estimates]
            prefix = f"{result.name}, by" if len(analysis.comparisons) > 1 else "By"
            rankings.append(build_rankings(f"{prefix} {subgroups.column}", subgroups.sizes.tolist(), charts))
    return rankings


def _collect_flags(analysis: Analysis) -> tuple[ScreeningFlags, int]:
    """Return the flags of the first few flagged respondents, and the number of all flagged respondents."""
    rows_by_respondent = defaultdict(list)
    for result in analysis.comparisons:
        if (screening := result.screening) is not None:
            for row in np.flatnonzero(screening.flagged).tolist():
                rows_by_respondent[int(result.respondent_indices[row])].append((result.name, screening, row))
    labels = format_respondents(analysis.study.respondents)
    flags: ScreeningFlags = {}
    for index in sorted(rows_by_respondent)[:_MAX_DISPLAYED_RESPONDENTS]:
        for name, screening, row in rows_by_respondent[index]:
            flags.setdefault((labels[index], screening.describe(row)), []).append(name)
    return flags, len(rows_by_respondent)


def _build_caption(result: ComparisonResult) -> str:
    respondent_count, individuals = len(result.respondent_indices), result.individuals
    is_best_worst = result.panel.kind == "best-worst"
    ratio = "input-based consistency ratio" if is_best_worst else "consistency ratio"
    if respondent_count < 2:
        has_redundancy = len(result.panel.value) >= len(result.items)
        caption = f"{ratio.capitalize()} (CR) {result.cr:.3f}." if has_redundancy else NO_CONSISTENCY_RATIO
    else:
        caption = f"{respondent_count:,} people."
        if len(result.items) > 2 and not np.isnan(individuals.share_failing):
            threshold = "their threshold" if is_best_worst else f"{CR_THRESHOLD:g}"
            caption += f" Median {ratio} {individuals.median_cr:.3f}; {individuals.share_failing:.0%} are above {threshold}."
    return join_messages([caption, result.subgroups.caption]) if result.subgroups else caption
