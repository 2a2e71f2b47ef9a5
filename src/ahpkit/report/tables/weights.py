"""Tables of one comparison's weights, matrix and consistency."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ahpkit._typing import Floats
from ahpkit.matrix.consistency import CR_THRESHOLD
from ahpkit.matrix.random_index import RandomIndex, get_random_index
from ahpkit.report.tables import spec
from ahpkit.report.tables.spec import Column, Table, build_matrix_columns
lazy from ahpkit.analysis.results import Analysis, ComparisonResult
lazy from ahpkit.group.diagnostics.cr_filter import CrFilter
lazy from ahpkit.matrix.best_worst import BestWorstPriorities
lazy from ahpkit.matrix.fuzzy import FuzzyPriorities
lazy from ahpkit.matrix.priorities import Priorities


def build_weights_table(
    items: Sequence[str],
    weights: Floats,
    intervals: Floats | None = None,
    classical: Floats | None = None,
    *,
    classical_heading: str = "AIJ",
) -> Table:
    """Return a row for each item, in input order: its weight and, if given, its interval and classical weight."""
    columns = [
        Column("item", "Item", items),
        Column("weight", "Weight", weights, "weight", is_charted=True),
        *spec.build_interval_columns(intervals),
    ]
    if classical is not None:
        columns.append(Column("classical", classical_heading, classical, "weight", is_charted=True))
    return Table("Weights", "Weights", columns)


def get_classical_heading(result: ComparisonResult) -> str:
    """Return the heading of ``result.pooled.weights``. One respondent's judgments are not aggregated."""
    return "Classical" if result.group is None else "AIJ"


def build_comparison_table(result: ComparisonResult) -> Table:
    """Return the weights table of `result`, with its method and, for a group, each item's range of ranks."""
    classical = None if np.array_equal(result.weights, result.pooled.weights) else result.pooled.weights
    table = build_weights_table(
        result.items,
        result.weights,
        result.intervals,
        classical,
        classical_heading=get_classical_heading(result),
    )
    note = f"By {result.method_description}."
    if result.group is not None:
        if classical is not None:
            note += " AIJ: aggregation of individual judgments by their geometric mean."
        if result.intervals is not None:
            note += " Low and high bound the 95% confidence interval."
        if (rank_ranges := result.group.rank_ranges) is not None:
            table = table.append(
                Column("best_rank", "Best rank", rank_ranges[:, 0], "integer"),
                Column("worst_rank", "Worst rank", rank_ranges[:, 1], "integer"),
            )
    return replace(table, note=note)


def build_stack_table(priorities: Priorities | FuzzyPriorities | BestWorstPriorities) -> Table:
    """Return a row of weights and CR for each matrix of a stack."""
    columns = build_matrix_columns(priorities.items, priorities.weights.reshape(-1, len(priorities.items)))
    return Table("Weights", "Weights", [*columns, Column("cr", "CR", priorities.cr.ravel(), "decimal")])


def build_cr_filter_table(cr_filter: CrFilter) -> Table:
    """Return a row for each item: its weight before and after the filter, and the change."""
    columns = [
        Column("item", "Item", cr_filter.items),
        Column("everybody", "All respondents", cr_filter.weights_unfiltered, "weight"),
        Column("kept", "Kept", cr_filter.weights, "weight"),
        Column("change", "Change", cr_filter.weights - cr_filter.weights_unfiltered, "weight"),
    ]
    return Table("CR filter", "Weights with and without the CR filter", columns)


def build_consistency_table(results: Sequence[ComparisonResult], table_name: RandomIndex) -> Table:
    """Return a row for each comparison: Saaty's CR and, for groups, the distribution of individual CRs."""
    columns = [
        Column("comparison", "Comparison", [result.name for result in results]),
        Column("items", "Items", [len(result.items) for result in results], "integer"),
    ]
    crs = [result.cr for result in results]
    respondent_counts = [len(result.respondent_indices) for result in results]
    note = f"The random index (RI) is from the table “{table_name}”."
    if any(result.panel.kind == "fuzzy" for result in results):
        note += " The CR of a fuzzy matrix is that of its middle values."
    if max(respondent_counts) > 1:
        failing_shares = [result.individuals.share_failing for result in results]
        columns += [
            Column("people", "Respondents", respondent_counts, "integer"),
            Column("median_cr", "Median CR", [result.individuals.median_cr for result in results], "decimal"),
            Column("share_failing", f"Above {CR_THRESHOLD:g}", failing_shares, "percent"),
        ]
        note = f"λmax, CI and CR are those of the aggregated matrix, which understate the individual inconsistency. {note}"
        if any(result.cr_filter and len(result.cr_filter.excluded_indices) for result in results):
            note = f"Only those within the limit on CR are counted. {note}"
    random_indices = [get_random_index(len(result.items), table_name) for result in results]
    columns += [
        Column("lambda_max", "λmax", [result.pooled.lambda_max for result in results], "decimal"),
        Column("ci", "CI", [result.pooled.ci for result in results], "decimal"),
        Column("random_index", "RI", random_indices, "decimal"),
        Column("cr", "CR", crs, "decimal"),
    ]
    return Table("Consistency", "Consistency", columns, note)


def build_results_table(analysis: Analysis, goal: str) -> Table:
    """Return the scores and global weights, labelled `goal`, and each comparison's weights as one long table."""
    parts = [
        ("weight", result.name, result.items, result.weights, result.intervals)
        for result in analysis.comparisons
    ]
    if (decision := analysis.decision) is not None:
        parts[:0] = [
            ("score", goal, decision.alternatives, decision.scores, decision.intervals),
            ("overall weight", goal, decision.criteria, decision.global_weights, decision.global_intervals),
        ]
    columns = [
        Column("result", "Result", [kind for kind, _, items, *_ in parts for _ in items]),
        Column("comparison", "Comparison", [name for _, name, items, *_ in parts for _ in items]),
        Column("item", "Item", [item for _, _, items, *_ in parts for item in items]),
        *spec.concatenate_estimates([(values, intervals) for *_, values, intervals in parts], "Value"),
    ]
    return Table("Results", "Results", columns)
