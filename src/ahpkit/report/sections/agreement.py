"""The Agreement section: consensus, clusters, subgroups and individual scores."""

from collections.abc import Iterator
from dataclasses import replace

from ahpkit.formatting import format_list
from ahpkit.report.charts.decisions import build_subgroups_chart
from ahpkit.report.document import Block, Bullets, collapse_table
from ahpkit.report.sections.context import MAX_PRINTED_RESPONDENTS, ReportContext
from ahpkit.report.summary import get_flat_comparison
from ahpkit.report.tables import groups
from ahpkit.report.tables.respondents import build_individual_scores_table
lazy from ahpkit.analysis.decision import Decision
lazy from ahpkit.analysis.results import ComparisonResult

_INTRODUCTION = "Consensus (S*) is 100% if everybody has the same priorities, and 0% if they are as far apart as the scale allows."


def build_agreement_section(context: ReportContext) -> Iterator[Block]:
    """Yield the blocks of each comparison that has several respondents."""
    results, decision = context.analysis.comparisons, context.analysis.decision
    if all(result.group is None for result in results):
        return
    consensus = {result.name: result.consensus for result in results if result.consensus is not None}
    if consensus:
        yield _INTRODUCTION
    if len(consensus) > 1:
        yield groups.build_consensus_table(consensus).drop("homogeneity", "people")
    if decision is not None and decision.subgroups and not get_flat_comparison(context.analysis):
        yield from _build_subgroup_decision_blocks(context, decision)
    yield from context.build_per_comparison(_build_comparison_blocks)
    if decision is not None and (table := build_individual_scores_table(decision, context.respondent_labels)):
        yield collapse_table(table.title, table, max_printed_rows=MAX_PRINTED_RESPONDENTS)


def _build_comparison_blocks(context: ReportContext, result: ComparisonResult) -> Iterator[Block]:
    if result.consensus is not None:
        yield result.consensus.caption
        yield from context.build_charts(result, "people")
    if (clusters := result.factions) is not None and clusters.eligible_count:
        yield clusters.caption
        yield from context.build_charts(result, "factions")
        if clusters.has_clusters:
            table = context.qualify_table(groups.build_clusters_table(clusters), result)
            yield collapse_table("The clusters as a table", table)
    if (subgroups := result.subgroups) is not None:
        yield from context.build_charts(result, "subgroups")
        if findings := [*subgroups.findings, *subgroups.notes]:
            yield Bullets(findings)
        for build_table in (groups.build_subgroups_table, groups.build_differences_table):
            if table := context.qualify_table(build_table(subgroups), result):
                yield collapse_table(table.title, table)


def _build_subgroup_decision_blocks(context: ReportContext, decision: Decision) -> Iterator[Block]:
    labels = [context.subgroup_labels.get(subgroup.name, subgroup.name) for subgroup in decision.subgroups]
    yield replace(build_subgroups_chart(decision, labels), kind="overall-subgroups")
    imputation_notes = [
        f"{label} has no weights of its own for {format_list(subgroup.imputed_comparisons)}, so the whole group's stand in."
        for label, subgroup in zip(labels, decision.subgroups, strict=True)
        if subgroup.imputed_comparisons
    ]
    if imputation_notes:
        yield Bullets(imputation_notes)
    table = groups.build_subgroup_decisions_table(decision, labels)
    yield collapse_table("The subgroups' results as a table", table)
