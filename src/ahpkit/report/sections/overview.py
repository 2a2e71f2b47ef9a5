"""What follows the summary on the first printed page, so that the page can be read without the rest."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ahpkit.formatting import format_list
from ahpkit.matrix.consistency import CR_THRESHOLD
from ahpkit.report.charts.decisions import build_scores_chart
from ahpkit.report.charts.spec import RowChart
from ahpkit.report.charts.weights import build_weights_chart, format_truncation_note
from ahpkit.report.document import Block
from ahpkit.report.judgment_kinds import split_by_kind
lazy from ahpkit.analysis.decision import Decision
lazy from ahpkit.analysis.results import Analysis

_MAX_ROWS, _MIN_ROWS_PER_CHART = 14, 2  # The charts share the rows with the summary's warnings.
_MAX_CHARTS = 3


def build_overview(analysis: Analysis, warning_count: int) -> Iterator[Block]:
    """Yield charts of the leading results, and a paragraph on their basis."""
    charts = list(_build_charts(analysis))
    for chart, count in charts:
        rows = chart.rows[: max(_MIN_ROWS_PER_CHART, (_MAX_ROWS - warning_count) // len(charts))]
        note = format_truncation_note(len(rows), count).strip()
        yield replace(chart, kind="overview", rows=rows, note=note, row_height=20)
    yield " ".join(_describe_basis(analysis))


def _build_charts(analysis: Analysis) -> Iterator[tuple[RowChart, int]]:
    """Yield each chart with its number of items."""
    if (decision := analysis.decision) is None:
        for result in analysis.comparisons[:_MAX_CHARTS]:
            title = f"Weights: {result.name}" if len(analysis.comparisons) > 1 else "Weights"
            yield (
                build_weights_chart(title, result.items, result.weights, result.intervals),
                len(result.items),
            )
        return
    if decision.alternatives:
        yield build_scores_chart(decision), len(decision.alternatives)
    if len(decision.criteria) > 1:
        yield _build_criteria_chart(decision)


def _build_criteria_chart(decision: Decision) -> tuple[RowChart, int]:
    names, weights, intervals = decision.criteria, decision.global_weights, None
    if decision.leaves:
        names, weights = decision.leaves, decision.leaf_weights
    # A criterion with several parents has an interval under each, and none for its total.
    rows = {name: index for index, name in enumerate(decision.criteria)}
    if decision.global_intervals is not None and len(rows) == len(decision.criteria):
        intervals = decision.global_intervals[[rows[name] for name in names]]
    return build_weights_chart("Global weights of the criteria", names, weights, intervals), len(names)


def _describe_basis(analysis: Analysis) -> Iterator[str]:
    decision, results = analysis.decision, analysis.comparisons
    if descriptions := dict.fromkeys(result.method_description for result in results):
        yield f"The weights come from pairwise judgments, by {format_list(descriptions)}."
    if decision is not None and decision.alternatives:
        yield f"The alternatives were scored by {decision.method_description}."
    matrix_results = [result for result in split_by_kind(results)[0] if len(result.items) > 2]
    samples = (result.cr_filter.unfiltered if result.cr_filter else result for result in matrix_results)
    cr = np.concatenate([np.empty(0), *(sample.individuals.cr for sample in samples)])
    if len(cr := cr[~np.isnan(cr)]) > 1:
        count = np.count_nonzero(cr <= CR_THRESHOLD)
        yield f"Of {len(cr):,} individual matrices, {count:,} had a consistency ratio within the usual limit of {CR_THRESHOLD:g}."
    yield "The following pages give the full results and methods."
