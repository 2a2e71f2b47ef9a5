"""Confidence intervals and rank probabilities of a decision, by resampling its local weights."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ahpkit._typing import Floats
from ahpkit.analysis.decision.aligned_results import AlignedResults
from ahpkit.analysis.decision.solvers import HierarchySolver, LocalWeights, Solution
from ahpkit.analysis.decision.subnetwork_solver import JudgmentSolver
from ahpkit.decision.ranks import compute_percentile_intervals, summarize_score_draws
from ahpkit.decision.resampling import draw_judgment_perturbations, draw_respondent_perturbations
from ahpkit.matrix.priority_methods import compute_softmax, normalize_weights
from ahpkit.progress import track_progress

_MIN_DRAWS = 400
_MAX_DRAWS = 4000
_CELL_BUDGET = 20_000_000  # Over all draws.
_CELLS_PER_ITEM = 4  # The cost of drawing one local weight.
_MIN_LINK_FRACTION = 0.01  # A smaller draw could round a link to 0 and change the recurrent classes.
_RELATIVE_LEAD_TOLERANCE = 1e-9


class DecisionIntervals(NamedTuple):
    """95 % intervals (..., 2), rank probabilities (m, ranks), and a description of the draws.

    Without alternatives, `lead_probabilities` holds the probability that the leaf criterion (in a network,
    the node) with the largest weight outweighs each of the others.
    """

    local_intervals: Floats | None = None
    global_intervals: Floats | None = None
    intervals: Floats | None = None
    rank_probabilities: Floats | None = None
    lead_probabilities: Floats | None = None
    description: str = ""


def _choose_draw_count(solver: JudgmentSolver) -> int:
    model = solver.model
    cell_count = len(model.cluster_by_node) ** 2 if model.is_network else len(model.alternatives)
    cell_count += _CELLS_PER_ITEM * sum(len(spec.items) for spec in model.comparisons)
    return int(np.clip(_CELL_BUDGET // max(cell_count, 1), _MIN_DRAWS, _MAX_DRAWS))


def _draw_local_weights(results: AlignedResults, count: int, seed: int) -> tuple[dict[str, Floats], str]:
    """Return draws (count, n) for each comparison whose weights are uncertain, and their description."""
    rng = np.random.default_rng(seed)
    influences = {name: value for name, aligned in results.items() if (value := aligned.compute_influence())}
    respondent_noise = draw_respondent_perturbations(list(influences.values()), count, rng)
    perturbations = dict(zip(influences, respondent_noise, strict=True))
    small_panels = {name: aligned.panel for name, aligned in results.items() if aligned.intervals is None}
    rescaling = next(iter(results.values())).result.pooled.rescale
    judgment_noise = draw_judgment_perturbations(list(small_panels.values()), rescaling, count, rng)
    for name, noise in zip(small_panels, judgment_noise, strict=True):
        if noise is not None:  # Two respondents get both terms, because they may agree exactly by chance.
            perturbations[name] = perturbations.get(name, 0) + noise
    clauses = []
    if influences:
        clauses.append("resample whole respondents across all comparisons (a multiplier bootstrap)")
    if any(noise is not None for noise in judgment_noise):
        clauses.append("vary each judgment by its matrix's inconsistency and the scale's step")
    methods = " and, where fewer than three respondents answered, ".join(clauses)
    # In column-major order, the reductions over a few items run along the draws, which is several times faster.
    draws = {
        name: compute_softmax(np.asfortranarray(noise) + np.log(results[name].weights))
        for name, noise in perturbations.items()
    }
    return draws, f"{count:,} draws (seed {seed}) that {methods}"


class WeightDraws(NamedTuple):
    """Draws (count, leaves) of the leaf weights, and (count, n) of each comparison whose weights are uncertain."""

    leaf_weights: Floats | None = None
    local_weights: LocalWeights = frozendict()
    description: str = ""


def draw_leaf_weights(solver: HierarchySolver, results: AlignedResults, seed: int) -> WeightDraws:
    """Return the draws that are also behind `compute_decision_intervals`."""
    draws, description = (
        _draw_local_weights(results, _choose_draw_count(solver), seed) if results else ({}, "")
    )
    return WeightDraws(solver.compute_leaf_weights(draws), draws, description) if draws else WeightDraws()


def compute_decision_intervals(
    solver: JudgmentSolver, results: AlignedResults, estimate: Solution, seed: int
) -> DecisionIntervals:
    """Solve the model for random draws of the local weights in `results`; the solver's other weights stay fixed."""
    count = _choose_draw_count(solver)
    draws, description = _draw_local_weights(results, count, seed) if results else ({}, "")
    if not draws:
        return DecisionIntervals()
    weights = {name: aligned.weights for name, aligned in results.items()}
    if not isinstance(solver, HierarchySolver):
        for name, values in draws.items():
            draws[name] = normalize_weights(np.maximum(values, _MIN_LINK_FRACTION * weights[name]))
    local_draws, global_draws = np.empty((2, count, len(solver.rows)))

    def solve_batches() -> Iterator[Floats]:
        """Fill `local_draws` and `global_draws`, and yield each batch's scores."""
        for start in track_progress(range(0, count, solver.batch_size), "Resampling the decision"):
            batch = slice(start, start + solver.batch_size)
            solution = solver.solve(weights | {name: values[batch] for name, values in draws.items()})
            local_draws[batch], global_draws[batch] = solution.local_weights, solution.global_weights
            yield solution.scores

    intervals = rank_probabilities = lead_probabilities = None
    if solver.model.alternatives:
        intervals, rank_probabilities = summarize_score_draws(solver.method, estimate.scores, solve_batches())
    else:
        list(solve_batches())
        if isinstance(solver, HierarchySolver):
            lead_probabilities = _compute_leaf_lead_probabilities(solver, results, estimate, local_draws)
        else:
            lead_probabilities = _compute_lead_probabilities(estimate.global_weights, global_draws)[1]
    local_intervals = compute_percentile_intervals(estimate.local_weights, local_draws)
    global_intervals = compute_percentile_intervals(estimate.global_weights, global_draws)
    if isinstance(solver, HierarchySolver):
        # Reuse a comparison's analytic intervals, so that the same weight never has two intervals.
        for parent in solver.model.children.keys() & results.keys():
            if (analytic_intervals := results[parent].intervals) is not None:
                local_intervals[solver.get_child_rows(parent)] = analytic_intervals
                if parent == solver.model.goal:
                    global_intervals[solver.get_child_rows(parent)] = analytic_intervals
    return DecisionIntervals(
        local_intervals, global_intervals, intervals, rank_probabilities, lead_probabilities, description
    )


def _compute_lead_probabilities(weights: Floats, draws: Floats) -> tuple[int, Floats]:
    """Return the index of the largest of `weights`, and the share of `draws` in which it exceeds each."""
    leader = int(weights.round(14).argmax())
    return leader, (draws[:, [leader]] > draws * (1 + _RELATIVE_LEAD_TOLERANCE)).mean(axis=0)


def _compute_leaf_lead_probabilities(
    solver: HierarchySolver, results: AlignedResults, estimate: Solution, local_draws: Floats
) -> Floats:
    leaf_weights, leaf_draws = map(solver.graph.compute_leaf_weights, (estimate.local_weights, local_draws))
    leader, probabilities = _compute_lead_probabilities(leaf_weights, leaf_draws)
    # The ratio of two siblings with one parent is that of their local weights: use the analytic probability.
    name, parent_counts = solver.model.leaves[leader], Counter(child for child, _, _ in solver.rows)
    parent = next(parent for child, parent, _ in solver.rows if child == name)
    group = results[parent].result.group if parent in results else None
    if group and group.outranks is not None and parent_counts[name] == 1:
        order, siblings = results[parent].order, solver.model.children[parent]
        analytic = dict(zip(siblings, group.outranks[order][siblings.index(name), order], strict=True))
        for index, leaf in enumerate(solver.model.leaves):
            if leaf in analytic and parent_counts[leaf] == 1:
                probabilities[index] = analytic[leaf]
    return probabilities
