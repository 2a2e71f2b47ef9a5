"""The Priorities section: scores, the hierarchy, and each comparison's weights."""

from collections.abc import Iterator

from ahpkit.formatting import format_list
from ahpkit.messages import join_messages
from ahpkit.report.charts.registry import build_charts, get_charts
from ahpkit.report.document import Block, Bullets, Collapsible, Heading, collapse_table
from ahpkit.report.sections.context import ReportContext
from ahpkit.report.summary import describe_certainty, describe_ranking, find_ties
from ahpkit.report.tables import decisions, journal, model_data
from ahpkit.report.warnings import MODEL_DATA_CODES
lazy from ahpkit.analysis.decision import Decision
lazy from ahpkit.analysis.decision.subnetworks import SubnetworkDecision
lazy from ahpkit.analysis.results import ComparisonResult
lazy from ahpkit.report.subnetworks import build_ideals_table, build_merits_table
lazy from ahpkit.report.tables.best_worst import build_vectors_table
lazy from ahpkit.report.tables.fuzzy import (
    build_fuzzy_decision_table,
    build_fuzzy_matrix_table,
    build_fuzzy_weights_table,
)

_MAX_EXPANDED_COMPARISONS = 4
_MAX_LISTED_TIES = 3
_MAX_SUPERMATRIX_NODES = 100


def build_priorities_section(context: ReportContext) -> Iterator[Block]:
    if context.analysis.decision is None:
        yield "A weight is an item's share of the total importance."
        yield from context.build_per_comparison(
            _build_comparison_blocks, max_expanded=_MAX_EXPANDED_COMPARISONS, is_important=lambda _: True
        )
        return
    yield from _build_decision_blocks(context.analysis.decision)
    if (fuzzy_decision := context.analysis.fuzzy_decision) is not None:
        table = build_fuzzy_decision_table(context.analysis.decision, fuzzy_decision)
        yield collapse_table(table.title, table)
    if context.analysis.comparisons:
        yield Heading("Local weights of each comparison")
        yield from context.build_per_comparison(_build_comparison_blocks, max_expanded=0)


def _build_comparison_blocks(context: ReportContext, result: ComparisonResult) -> Iterator[Block]:
    if len(context.analysis.comparisons) > 1 or context.analysis.decision is not None:
        certainty = "" if result.intervals is None else describe_certainty(result)
        yield join_messages([describe_ranking(result), certainty])
    yield from context.build_charts(result, "weights")
    if len(ties := find_ties(result)) > _MAX_LISTED_TIES:
        yield "Many items are too close to tell apart. The table gives the best and worst rank that each could hold."
    elif ties:
        yield f"Too close to tell apart: {'; '.join(map(format_list, ties))}."
    table = journal.build_ranked_weights_table(result)
    yield collapse_table("The weights as a table", context.qualify_table(table, result))
    if result.panel.kind == "crisp":
        for table in filter(
            None, [journal.build_matrix_table(result), journal.build_normalized_table(result)]
        ):
            yield collapse_table(table.title, context.qualify_table(table, result))
    yield from context.build_charts(result, "triangles", "vectors")
    if result.fuzzy is not None:
        table = build_fuzzy_matrix_table(result.fuzzy, is_group=result.group is not None)
        yield collapse_table(table.title, context.qualify_table(table, result))
        table = build_fuzzy_weights_table(result.fuzzy).sort_by_weight()
        yield collapse_table("The fuzzy weights as a table", context.qualify_table(table, result))
    if result.best_worst is not None:
        table = build_vectors_table(result.best_worst, is_group=result.group is not None).sort_by_weight()
        yield collapse_table("The two vectors as a table", context.qualify_table(table, result))


def _build_decision_blocks(decision: Decision) -> Iterator[Block]:
    if decision.alternatives and decision.scoring_method.scores_are_shares:
        yield "A score is an alternative's share of the total, once every criterion is weighed in."
    elif decision.alternatives and decision.scoring_method.score_description:
        yield decision.scoring_method.score_description
    # The summary's warnings hold the notes on the data.
    if notes := [note for note in decision.notes if note.code not in MODEL_DATA_CODES]:
        yield Bullets(notes)
    charts = get_charts(decision)
    if "scores" in charts:
        yield from build_charts(charts, "scores")
        yield collapse_table("The scores as a table", journal.build_ranked_scores_table(decision))
    if isinstance(decision, SubnetworkDecision):
        yield build_merits_table(decision)
        yield collapse_table("The priorities in each subnetwork", build_ideals_table(decision))
    if "ranks" in charts:
        yield from build_charts(charts, "ranks")
        # The chart already displays every number of this table.
        yield Collapsible("The chances as a table", [decisions.build_ranks_table(decision)], is_printed=False)
    model = decision.model
    if model.exclusions:
        yield collapse_table(
            "The alternatives that were not scored", model_data.build_exclusions_table(model)
        )
    if model.measures or model.ratings or model.constraints:
        yield collapse_table("The alternatives' data", model_data.build_data_table(decision))
    if "hierarchy" in charts:
        yield from build_charts(charts, "diagram", "hierarchy")
        yield collapse_table(
            "Local and global weights as a table", journal.build_ranked_criteria_table(decision)
        )
    if model.classes:
        yield model_data.build_classes_table(decision)
    yield from build_charts(charts, "contributions")
    if decision.alternatives and len(decision.leaves) > 1 and decision.contributions is not None:
        yield collapse_table("The contributions as a table", decisions.build_contributions_table(decision))
    if (network := decision.network) is not None and len(network.nodes) <= _MAX_SUPERMATRIX_NODES:
        tables = list(decisions.build_supermatrix_tables(network))
        yield Collapsible("The supermatrices", tables, is_printed=False)
