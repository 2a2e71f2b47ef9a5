"""Rank reversal: pairs of alternatives that swap when a third is removed."""

from typing import NamedTuple

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.analysis.decision.aligned_results import AlignedResults
from ahpkit.analysis.decision.solvers import HierarchySolver, NetworkSolver, Solver
from ahpkit.decision.network import normalize_columns
from ahpkit.decision.promethee import compute_leave_one_out_flows
from ahpkit.decision.ranks import MAX_TRACKED_RANKS
from ahpkit.decision.scaling import LeafPriorities, compute_removal_rescaling
from ahpkit.decision.scoring import PROMETHEE
from ahpkit.decision.sensitivity import find_highest_swaps
from ahpkit.matrix.priorities import compute_weights_and_lambda
from ahpkit.progress import track_progress

_MAX_REFITTED_ITEMS = 30
_MAX_REVERSALS = 100


class Reversal(NamedTuple):
    """Without `removed`, `now_ahead` passes `was_ahead`."""

    removed: str
    was_ahead: str
    now_ahead: str


def find_reversals(solver: Solver, results: AlignedResults, ranking: Ints) -> tuple[Reversal, ...]:
    """Remove each alternative in turn, and return the highest-ranked swap that follows among the leaders."""
    if len(solver.alternatives) < 3:
        return ()
    leaders = ranking[:MAX_TRACKED_RANKS]
    return list_reversals(solver, leaders, *compute_reduced_scores(solver, results, leaders))


def compute_reduced_scores(solver: Solver, results: AlignedResults, leaders: Ints) -> tuple[Floats, Floats]:
    """Return values that order the `leaders`: originally (leaders,), and without each alternative (m, leaders)."""
    if isinstance(solver, NetworkSolver):
        return solver.solve().scores[leaders], _rescore_network(solver, results)[:, leaders]
    return _rescore_hierarchy(solver, results, leaders)


def list_reversals(solver: Solver, leaders: Ints, original: Floats, reduced: Floats) -> tuple[Reversal, ...]:
    """Return the highest-ranked swap for each row of `reduced` that has one. It overwrites `reduced`."""
    names = solver.alternatives
    reduced[leaders, np.arange(len(leaders))] = np.nan
    swaps = find_highest_swaps(solver.method.orient_scores(original), solver.method.orient_scores(reduced))
    swaps = swaps[np.argsort(swaps[:, 1], kind="stable")[:_MAX_REVERSALS]]
    return tuple(Reversal(names[removed], names[leaders[i]], names[leaders[j]]) for removed, i, j in swaps)


def _compute_leave_one_out_weights(name: str, solver: Solver, results: AlignedResults) -> Floats:
    """Return the unscaled weights (n, n) of the comparison `name`, where row i omits item i and has 0 there.

    Weights that come from one matrix are refitted on the submatrix; others keep their ratios.
    """
    n = len(solver.weights[name])
    reduced, aligned = solver.weights[name] * (1 - np.eye(n)), results.get(name)
    if aligned and 2 < n <= _MAX_REFITTED_ITEMS and (matrix := aligned.source_matrix) is not None:
        retained = np.nonzero(1 - np.eye(n))[1].reshape(n, n - 1)
        submatrices = matrix[retained[:, :, None], retained[:, None]]
        refitted = compute_weights_and_lambda(submatrices, aligned.result.pooled.method)[0]
        connected = np.flatnonzero(~np.isnan(refitted[:, 0]))
        reduced[connected[:, None], retained[connected]] = refitted[connected]
    return reduced


def _rescore_hierarchy(
    solver: HierarchySolver, results: AlignedResults, leaders: Ints
) -> tuple[Floats, Floats]:
    method, model, count = solver.method, solver.model, len(solver.alternatives)
    table, leaf_weights = solver.leaf_priorities, solver.compute_leaf_weights()

    if method.compute_scores == PROMETHEE and solver.columns.sources.isdisjoint(
        results.keys() - model.scales.keys()
    ):
        reduced = compute_leave_one_out_flows(leaf_weights, PROMETHEE.to_terms(table), leaders)
        return solver.score_leaf_weights(leaf_weights)[leaders], reduced.round(14)

    def get_reduced_priorities(leaf: str, priorities: Floats) -> tuple[Floats, Floats, Floats]:
        """Return rows (m, m), offsets and factors (m,): without i, (rows[i] - offsets[i]) * factors[i] is scaled."""
        scaling = solver.columns.scalings[leaf]
        if leaf in model.ratings or leaf in model.measures or leaf not in results:
            if leaf in model.ratings and scaling == "max":  # A scale keeps its best level.
                scaling = "none"
            return np.broadcast_to(priorities, (count, count)), *compute_removal_rescaling(
                priorities, scaling
            )
        eligible, is_other = solver.eligible.indices, ~np.eye(count, dtype=bool)
        weights = _compute_leave_one_out_weights(leaf, solver, results)[eligible][:, eligible]
        rows = np.ones((count, count))  # The diagonal is unused, but its logarithm must be defined.
        rows[is_other] = LeafPriorities(weights[is_other].reshape(count, -1), scaling).scale_values().ravel()
        return rows, np.zeros(count), np.ones(count)

    reduced_priorities = map(get_reduced_priorities, model.leaves, table, strict=True)
    reduced = np.zeros((count, len(leaders)))
    if mean := method.weighted_mean:
        # A leader's weighted sum needs no other alternative's priorities, so this is linear in m.
        for weight, (rows, offsets, factors) in zip(leaf_weights, reduced_priorities, strict=True):
            reduced += weight * mean.to_terms((rows[:, leaders] - offsets[:, None]) * factors[:, None])
        return leaf_weights @ mean.to_terms(table[:, leaders]), reduced
    columns = list(reduced_priorities)
    for removed in track_progress(range(count), "Removing each alternative"):
        rescaled = [
            (rows[removed] - offsets[removed]) * factors[removed] for rows, offsets, factors in columns
        ]
        scores = method.compute_validated_scores(leaf_weights, np.delete(rescaled, removed, axis=1))
        reduced[removed] = np.insert(scores, removed, np.nan)[leaders]
    return method.compute_validated_scores(leaf_weights, table)[leaders], reduced


def _rescore_network(solver: NetworkSolver, results: AlignedResults) -> Floats:
    """Return the scores (m, m), where row i omits alternative i."""
    model, totals = solver.model, []
    reduced_weights = {
        spec: normalize_columns(_compute_leave_one_out_weights(spec.name, solver, results).T).T
        for spec in model.comparison_specs
        if spec.kind == "nodes" and set(spec.items) & set(model.alternatives)
    }
    for removed in track_progress(model.alternatives, "Removing each alternative"):
        replacements = {
            spec.name: rows[spec.items.index(removed)]
            for spec, rows in reduced_weights.items()
            if removed in spec.items
        }
        weighted = solver.build_weighted(replacements)
        weighted[:, solver.node_index[removed]] = 0
        priorities = type(solver.chain)(weighted > 0).compute_priorities(weighted, solver.start_nodes)
        totals.append(priorities[solver.alternative_nodes])
    return normalize_columns(np.array(totals).T).T
