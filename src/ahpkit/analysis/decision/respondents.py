"""The decision of each respondent and of each subgroup, from their own local weights."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.analysis.decision.aligned_results import AlignedResult, AlignedResults
from ahpkit.analysis.decision.subnetwork_solver import JudgmentSolver
from ahpkit.analysis.decision.uncertainty import DecisionIntervals, compute_decision_intervals
from ahpkit.labels import normalize_case_and_spacing
from ahpkit.progress import track_progress

_MAX_RESULT_CELLS = 20_000_000


class IndividualDecisions(NamedTuple):
    """Each respondent's result. Where their judgments give no weights, the group's weights are imputed.

    Attributes
    ----------
    respondent_indices : indices into ``Study.respondents``
    borrowed : ndarray (respondents,)
        The number of comparisons whose weights were imputed.
    global_weights, scores : ndarray (respondents, criteria), (respondents, alternatives)
    """

    respondent_indices: Ints
    borrowed: Ints
    global_weights: Floats
    scores: Floats


class SubgroupDecision(NamedTuple):
    """One subgroup's result.

    Attributes
    ----------
    size : the number of respondents with a weight above 0 in at least one comparison
    imputed_comparisons : those in which the subgroup has no weights, so that the full sample's are imputed
    global_weights, scores : ndarray (criteria,), (alternatives,)
    global_intervals, intervals : at 95 %; None unless every comparison that it judged has intervals
    """

    name: str
    size: int
    imputed_comparisons: tuple[str, ...]
    global_weights: Floats
    scores: Floats
    global_intervals: Floats | None
    intervals: Floats | None


def compute_individual_decisions(
    solver: JudgmentSolver, results: AlignedResults
) -> IndividualDecisions | None:
    """Solve the model for each respondent. Return None without judgments, or above `_MAX_RESULT_CELLS`."""
    if not results:
        return None
    respondents = np.unique(np.concatenate([result.respondent_indices for result, _ in results.values()]))
    if len(respondents) * (len(solver.rows) + len(solver.alternatives)) > _MAX_RESULT_CELLS:
        return None
    imputed_counts, solutions = np.zeros(len(respondents), np.intp), []
    for start in track_progress(range(0, len(respondents), solver.batch_size), "Solving for each respondent"):
        batch, overrides = slice(start, start + solver.batch_size), {}
        for name, aligned in results.items():
            individual_weights = aligned.get_individual_weights(respondents[batch])
            is_missing = np.isnan(individual_weights[:, 0])
            overrides[name] = np.where(is_missing[:, None], aligned.weights, individual_weights)
            imputed_counts[batch] += is_missing
        solutions.append(solver.solve(overrides))
    global_weights = np.concatenate([solution.global_weights for solution in solutions])
    scores = np.concatenate([solution.scores for solution in solutions])
    return IndividualDecisions(respondents, imputed_counts, global_weights, scores)


def compute_subgroup_decisions(
    solver: JudgmentSolver, results: AlignedResults, seed: int
) -> tuple[SubgroupDecision, ...]:
    """Solve the model with each subgroup's local weights, in descending order of subgroup size."""
    decisions = []
    for label, subgroup_results in _split_by_subgroup(results).items():
        solution = solver.solve({name: aligned.weights for name, aligned in subgroup_results.items()})
        resampled = DecisionIntervals()
        if all(aligned.intervals is not None for aligned in subgroup_results.values()):
            resampled = compute_decision_intervals(solver, {**results, **subgroup_results}, solution, seed)
        members = np.concatenate([aligned.weighted_respondents for aligned in subgroup_results.values()])
        imputed = tuple(name for name in results if name not in subgroup_results)
        estimates = solution.global_weights, solution.scores
        intervals = resampled.global_intervals, resampled.intervals
        decisions.append(SubgroupDecision(label, len(np.unique(members)), imputed, *estimates, *intervals))
    return tuple(sorted(decisions, key=lambda decision: (-decision.size, decision.name)))


def _split_by_subgroup(results: AlignedResults) -> dict[str, dict[str, AlignedResult]]:
    """Return the subgroups' results by label, then by comparison name."""
    labels_by_key: dict[str, str] = {}  # Comparisons can spell the same label differently.
    results_by_label: dict[str, dict[str, AlignedResult]] = {}
    for name, (result, order) in results.items():
        if (subgroups := result.subgroups) is None:
            continue
        for index, (label, group) in enumerate(zip(subgroups.names, subgroups.groups, strict=True)):
            members = result.respondent_indices[subgroups.membership == index]
            subset = replace(
                result, weights=group.weights, group=group, panel=group.panel, respondent_indices=members
            )
            label = labels_by_key.setdefault(normalize_case_and_spacing(label), label)
            results_by_label.setdefault(label, {})[name] = AlignedResult(subset, order)
    return results_by_label
