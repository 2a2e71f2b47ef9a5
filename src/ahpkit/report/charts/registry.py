"""The charts of each type of result, by kind. A chart that would be empty is omitted.

A `suffix` ends each title, to distinguish the charts of several comparisons.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from ahpkit._typing import Floats
from ahpkit.gis.result import Overlay
from ahpkit.matrix.scales import build_power_scale
from ahpkit.report.charts import decisions, experiments
from ahpkit.report.charts.axis import ValueScale
from ahpkit.report.charts.diagnostics import build_consensus_chart, build_cr_chart, build_flags_chart
from ahpkit.report.charts.diagram import build_diagram_chart, find_diagram_depth
from ahpkit.report.charts.judgments import build_grades_chart, build_judgments_chart, build_matrix_chart
from ahpkit.report.charts.maps import get_map_charts
from ahpkit.report.charts.spec import Chart
from ahpkit.report.charts.weights import (
    build_groups_chart,
    build_method_ranks_chart,
    build_respondents_chart,
    build_weights_chart,
)
from ahpkit.result import Result
lazy from ahpkit.analysis.decision import Decision
lazy from ahpkit.analysis.method_ranks import MethodRanks
lazy from ahpkit.analysis.results import Analysis, ComparisonResult
lazy from ahpkit.analysis.study_repair import StudyRepair
lazy from ahpkit.decision.score_alternatives import AlternativeScores
lazy from ahpkit.experiments.favret_rodriguez_labat import CorrectorTrial
lazy from ahpkit.experiments.kurata_hamada import Simulation
lazy from ahpkit.group.aggregate import GroupPriorities
lazy from ahpkit.group.diagnostics.clusters import RespondentClusters
lazy from ahpkit.group.diagnostics.consensus import Consensus
lazy from ahpkit.group.diagnostics.cr_filter import CrFilter
lazy from ahpkit.group.diagnostics.screening import Screening
lazy from ahpkit.group.diagnostics.subgroups import Subgroups
lazy from ahpkit.group.dpm import DpmFit
lazy from ahpkit.group.planning import Plan
lazy from ahpkit.matrix.best_worst import BestWorstPriorities
lazy from ahpkit.matrix.completion import Completion
lazy from ahpkit.matrix.fuzzy import FuzzyPriorities
lazy from ahpkit.matrix.priorities import Priorities
lazy from ahpkit.repairing.results import Proposal, Repair
lazy from ahpkit.report.charts.judgment_kinds import build_triangles_chart, build_vectors_chart

type ChartFactories = dict[str, Callable[[], Chart]]


def build_charts(factories: ChartFactories, *kinds: str) -> list[Chart]:
    """Build those of the charts `kinds` that `factories` has, each with its `kind` set."""
    return [replace(factories[kind](), kind=kind) for kind in kinds if kind in factories]


def get_charts(result: Result | None, suffix: str = "") -> ChartFactories:
    """Return a factory for each chart of `result`, the main chart first."""
    # Each case resolves a lazy import, so the types with the slowest imports come last.
    match result:
        case None:
            return {}
        case Priorities() if result.matrix.ndim > 2:
            return _get_batch_charts(result.items, result.weights, result.cr)
        case Priorities():
            items, weights = result.items, result.weights
            return {
                "weights": partial(build_weights_chart, "Weights", items, weights),
                "matrix": partial(
                    build_matrix_chart, "Pairwise comparison matrix", items, result.matrix, weights
                ),
            }
        case Analysis():
            charts = get_charts(result.decision)
            if comparisons := result.comparisons:
                suffix = f": {comparisons[0].name}" if len(comparisons) > 1 else ""
                charts |= _get_comparison_charts(comparisons[0], suffix)
            return charts
        case ComparisonResult():
            return _get_comparison_charts(result, suffix)
        case GroupPriorities():
            return _get_group_charts(result, suffix)
        case FuzzyPriorities() | BestWorstPriorities() if result.weights.ndim > 1:
            cr = result.cr if isinstance(result, FuzzyPriorities) else None
            return _get_batch_charts(result.items, result.weights, cr)
        case FuzzyPriorities():
            return {"triangles": partial(build_triangles_chart, f"Fuzzy weights{suffix}", result)}
        case BestWorstPriorities():
            return {"vectors": partial(build_vectors_chart, f"Best-worst ratings{suffix}", result)}
        case Screening():
            return {"flags": partial(build_flags_chart, f"Flagged response styles{suffix}", result)}
        case RespondentClusters() if result.has_clusters:
            clusters = result.items, list(map(str.capitalize, result.names)), result.sizes, result.weights
            return {"factions": partial(build_groups_chart, f"Weights in each cluster{suffix}", *clusters)}
        case Subgroups() if result.names:
            data = result.items, result.names, result.sizes, result.weights, result.intervals
            return {"subgroups": partial(build_groups_chart, f"Weights by {result.column}{suffix}", *data)}
        case CrFilter():
            return {"filter": partial(_build_cr_filter_chart, result, suffix)}
        case Consensus():
            return {"consensus": partial(build_consensus_chart, result)}
        case Decision():
            return _get_decision_charts(result)
        case AlternativeScores() if result.scores.ndim == 1:
            scores, scale = (result.alternatives, result.scores), ValueScale(False, result.lower_is_better)
            return {"scores": partial(build_weights_chart, result.caption.rstrip("."), *scores, scale=scale)}
        case MethodRanks():
            return {"ranks": partial(build_method_ranks_chart, result.items, result.ranks)}
        case Overlay():
            return get_map_charts(result)
        case Completion():
            return _get_completion_charts(result)
        case Proposal():
            return _get_repair_charts(result)
        case StudyRepair():
            return _get_study_repair_charts(result)
        case DpmFit():
            weights_chart = partial(build_weights_chart, "Weights", result.items, result.weights)
            return {"weights": weights_chart, **_get_dpm_charts(result, suffix)}
        case Plan():
            title = f"Expected weights with {result.respondents:,} respondents"
            estimates = result.items, result.weights, result.intervals
            weights_chart = partial(build_weights_chart, title, *estimates)
            return {"widths": partial(experiments.build_plan_chart, result), "weights": weights_chart}
        case Simulation():
            return {
                "errors": partial(experiments.build_errors_chart, result),
                "kernels": partial(experiments.build_kernels_chart, build_power_scale(2, 3)),
            }
        case CorrectorTrial():
            return {"success": partial(experiments.build_success_chart, result)}
    return {}


def _get_decision_charts(decision: Decision) -> ChartFactories:
    charts: ChartFactories = {}
    if decision.alternatives:
        charts["scores"] = partial(decisions.build_scores_chart, decision)
    if decision.criteria:
        charts["hierarchy"] = partial(decisions.build_hierarchy_chart, decision)
    contributions = decision.contributions if decision.alternatives and len(decision.leaves) > 1 else None
    if contributions is not None and contributions.min() >= 0:  # Negative parts cannot be stacked.
        charts["contributions"] = partial(decisions.build_contributions_chart, decision, contributions)
    if decision.rank_probabilities is not None and len(decision.alternatives) > 1:
        charts["ranks"] = partial(decisions.build_ranks_chart, decision, decision.rank_probabilities)
    if labels := [subgroup.name for subgroup in decision.subgroups]:
        charts["overall-subgroups"] = partial(decisions.build_subgroups_chart, decision, labels)
    if decisions.select_sensitive_criteria(decision):
        charts["sensitivity"] = partial(decisions.build_sensitivity_chart, decision)
    if find_diagram_depth(decision):
        charts["diagram"] = partial(build_diagram_chart, decision)
    return charts


def _get_comparison_charts(result: ComparisonResult, suffix: str = "") -> ChartFactories:
    if result.group is not None:
        charts = _get_group_charts(result.group, suffix)
    else:
        baseline = None if result.dpm is None else ("Classical", result.pooled.weights)
        items, weights = result.items, result.weights
        charts = {
            "weights": partial(build_weights_chart, f"Weights{suffix}", items, weights, baseline=baseline),
            "matrix": partial(_build_individual_matrix_chart, result, suffix),
            **_get_dpm_charts(result.dpm, suffix),
            **get_charts(result.best_worst, suffix),
        }
        if result.best_worst is not None:
            del charts["matrix"]
    charts |= get_charts(result.fuzzy, suffix)
    if result.cr_filter is not None and "cr" in charts:
        title = f"Individual consistency ratios, before the limit{suffix}"
        charts["cr"] = partial(build_cr_chart, title, result.cr_filter.unfiltered.individuals.cr)
    for diagnostic in result.factions, result.subgroups, result.cr_filter, result.screening:
        charts |= get_charts(diagnostic, suffix)
    return charts


def _build_individual_matrix_chart(result: ComparisonResult, suffix: str) -> Chart:
    """Frame the smallest repair or, if none was found, the most inconsistent judgments."""
    matrix = result.panel.to_matrices()[0][0] if result.panel.respondent_count else result.matrix
    title = "Middle values" if result.panel.kind == "fuzzy" else "Pairwise comparison matrix"
    build_chart = partial(build_matrix_chart, title + suffix, result.items, matrix)
    if repair := result.repair:
        return build_chart(repair.weights, {(change.a, change.b): change.new for change in repair.changes})
    suggestions = {(judgment.a, judgment.b): judgment.suggested for judgment in result.suspects}
    # Weights from rescaled judgments are not comparable with the original matrix.
    is_comparable = result.pooled.rescale == "linear" and not result.estimate.options.uses_extent_analysis
    weights = result.weights if is_comparable else None
    return build_chart(weights, suggestions, "suggested")


def _get_batch_charts(
    items: Sequence[str],
    weights: Floats,
    cr: Floats | None,
    suffix: str = "",
    group_weights: Floats | None = None,
) -> ChartFactories:
    charts: ChartFactories = {}
    if not np.isnan(weights[..., 0]).all():
        title, weights = f"Individual weights{suffix}", weights.reshape(-1, len(items))
        charts["people"] = partial(build_respondents_chart, title, items, weights, group_weights)
    if cr is not None and (cr >= 0).any() and len(items) > 2:
        charts["cr"] = partial(build_cr_chart, f"Individual consistency ratios{suffix}", cr.ravel())
    return charts


def _get_group_charts(group: GroupPriorities, suffix: str) -> ChartFactories:
    items, individuals, aggregator = group.items, group.individuals, group.aggregator
    baseline = (
        None if aggregator.is_classical else ("Aggregation of individual judgments (AIJ)", group.classical)
    )
    build_chart = partial(build_weights_chart, f"Weights{suffix}", items, group.weights, group.intervals)
    charts: ChartFactories = {}
    charts["weights"] = partial(build_chart, label=aggregator.weight_label, baseline=baseline)
    # The histogram marks Saaty's limit, which does not apply to the input-based CR.
    cr = individuals.cr if group.best_worst is None else None
    charts |= _get_batch_charts(items, individuals.weights, cr, suffix, group.weights)
    charts |= get_charts(group.fuzzy, suffix)
    if group.best_worst is not None:
        title = f"Geometric means of the best-worst ratings{suffix}"
        charts["vectors"] = partial(build_vectors_chart, title, group.best_worst)
    elif len(items) > 1 and not group.options.uses_extent_analysis:
        charts["answers"] = partial(build_judgments_chart, f"The judgments of each pair{suffix}", group)
        title = f"Aggregated pairwise comparison matrix{suffix}"
        charts["matrix"] = partial(build_matrix_chart, title, items, group.matrix, group.weights)
    return charts | _get_dpm_charts(group.dpm, suffix)


def _get_dpm_charts(fit: DpmFit | None, suffix: str) -> ChartFactories:
    if fit is None or len(fit.items) < 2:
        return {}
    return {
        "answers": partial(build_grades_chart, f"The judgments of each pair{suffix}", fit),
        "kernels": partial(experiments.build_kernels_chart, fit.scale, fit.spread),
    }


def _build_cr_filter_chart(cr_filter: CrFilter, suffix: str) -> Chart:
    title = f"Weights with and without the limit on CR{suffix}"
    data = cr_filter.items, cr_filter.weights, cr_filter.group.intervals
    baseline = "All respondents", cr_filter.weights_unfiltered
    return build_weights_chart(title, *data, label="Those who were kept", baseline=baseline)


def _get_repair_charts(proposal: Proposal) -> ChartFactories:
    items, weights, original = proposal.items, proposal.weights, proposal.original
    if proposal.matrix.ndim > 2:
        return _get_batch_charts(items, weights, proposal.cr, ", after repair")
    changes = {(change.a, change.b): change.new for change in proposal.changes}
    baseline = ("Before", proposal.weights_before) if isinstance(proposal, Repair) else None
    title = "Weights after repair"
    return {
        "matrix": partial(build_matrix_chart, "The proposed repair", items, original, weights, changes),
        "weights": partial(build_weights_chart, title, items, weights, label="After", baseline=baseline),
    }


def _get_study_repair_charts(study_repair: StudyRepair) -> ChartFactories:
    """Return the charts of the least consistent matrix's repair, and the histogram of CR before repair."""
    comparisons = study_repair.comparisons
    repairs = [repair for comparison in comparisons for _, repair in islice(comparison, 1)]
    charts = get_charts(max(repairs, key=lambda repair: float(repair.cr_before), default=None))
    cr = np.concatenate([np.empty(0), *(comparison.before.cr for comparison in comparisons)])
    if (cr >= 0).any():
        charts["cr"] = partial(build_cr_chart, "Consistency before repair", cr)
    return charts


def _get_completion_charts(completion: Completion) -> ChartFactories:
    items, matrix, weights = completion.items, completion.matrix, completion.weights
    if matrix.ndim > 2:
        return _get_batch_charts(items, weights, completion.cr, ", after completion")
    changes = {(items[i], items[j]): float(matrix[i, j]) for i, j in np.argwhere(np.triu(completion.filled))}
    title, original = "The completed matrix", np.where(completion.filled, np.nan, matrix)
    return {
        "matrix": partial(build_matrix_chart, title, items, original, weights, changes, "filled"),
        "weights": partial(build_weights_chart, "Weights", items, weights),
    }
