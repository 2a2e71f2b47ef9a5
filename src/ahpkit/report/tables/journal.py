"""The tables that journals expect of an AHP study: matrices with their weights, and ranked weights."""

from dataclasses import replace

import numpy as np

from ahpkit.decision.ranks import compute_ranks
from ahpkit.matrix.random_index import get_random_index
from ahpkit.report.tables.decisions import build_criteria_table, build_scores_table
from ahpkit.report.tables.spec import Column, Table, build_matrix_columns
from ahpkit.report.tables.weights import build_comparison_table, get_classical_heading
lazy from ahpkit.analysis.decision import Decision
lazy from ahpkit.analysis.results import ComparisonResult
lazy from ahpkit.matrix.priorities import Priorities
lazy from ahpkit.repairing.results import Repair

_MAX_NORMALIZED_ITEMS = 30
_CELL_NOTE = "A cell is the importance of its row relative to its column."
_CLASSICAL_NOTE = "AIJ: the classical result, by aggregation of individual judgments."


def _format_indices(priorities: Priorities) -> str:
    random_index = get_random_index(len(priorities.items), priorities.random_index)
    return (
        f"λmax = {priorities.lambda_max:.3f}, CI = {priorities.ci:z.3f}, "
        f"RI = {random_index:.4g}, CR = {priorities.cr:z.3f}."
    )


def build_matrix_table(result: ComparisonResult) -> Table:
    """Return the pairwise comparison matrix, aggregated for a group, with its own weights and consistency."""
    pooled, notes = result.pooled, [_CELL_NOTE]
    title = "Pairwise comparison matrix" if result.group is None else "Aggregated pairwise comparison matrix"
    if pooled.rescale != "linear":
        title += ", rescaled"
    if result.group is not None:
        notes.append("Cells are geometric means of the individual judgments (AIJ).")
    method = result.estimate.options.priority_method.description
    notes += [f"Weights are those of this matrix, by the {method}.", _format_indices(pooled)]
    columns = [
        Column("item", "Item", result.items),
        *build_matrix_columns(result.items, result.matrix, "ratio" if result.group is None else "decimal"),
        Column(
            "weight",
            "Weight" if result.is_classical else f"{get_classical_heading(result)} weight",
            pooled.weights,
            "weight",
        ),
    ]
    return Table("Matrix", title, columns, " ".join(notes))


def build_normalized_table(result: ComparisonResult) -> Table | None:
    """Return the matrix with columns that sum to 1; None if it is incomplete, trivial or too large."""
    matrix = result.matrix
    if not 2 < len(matrix) <= _MAX_NORMALIZED_ITEMS or np.isnan(matrix).any():
        return None
    normalized = matrix / matrix.sum(axis=0)
    columns = [
        Column("item", "Item", result.items),
        *build_matrix_columns(result.items, normalized, "decimal"),
        Column("mean", "Row mean", normalized.mean(axis=1), "weight"),
    ]
    title = "Normalised matrix" if result.group is None else "Normalised aggregated matrix"
    note = (
        "Each cell is divided by the sum of its column. The row means approximate the principal eigenvector."
    )
    return Table("Normalised", title, columns, note)


def build_repaired_matrix_table(repair: Repair) -> Table:
    columns = [
        Column("item", "Item", repair.items),
        *build_matrix_columns(repair.items, repair.matrix, "ratio"),
        Column("weight_before", "Weight before", repair.weights_before, "weight"),
        Column("weight", "Weight after", repair.weights, "weight"),
    ]
    note = (
        f"A proposal, which the reported weights do not use. CR = {repair.cr_before:.3f} before the repair and "
        f"{repair.cr:z.3f} after it. Weights are by the principal eigenvector."
    )
    return Table("Repaired", "Repaired matrix", columns, note)


def build_ranked_weights_table(result: ComparisonResult) -> Table:
    """Return the weights table of `result`, the largest first, with ranks."""
    table = build_comparison_table(result)
    table = table.insert_after(
        "high" if "high" in table else "weight",
        Column("rank", "Rank", compute_ranks(result.weights), "integer"),
    )
    if "classical" in table:
        ranks = compute_ranks(table["classical"])
        table = table.insert_after(
            "classical", Column("classical_rank", f"{get_classical_heading(result)} rank", ranks, "integer")
        )
    return table.sort_by_weight()


def build_ranked_scores_table(decision: Decision) -> Table:
    """Return the scores table of `decision`, with the classical result if that differs."""
    table = build_scores_table(decision).drop("chance of first")
    if (classical := decision.classical) is None:
        return table
    ranks = compute_ranks(decision.scoring_method.orient_scores(classical.scores))
    table = table.append(
        Column("classical", "AIJ", classical.scores[decision.ranking], "weight"),
        Column("classical_rank", "AIJ rank", ranks[decision.ranking], "integer"),
    )
    return replace(table, note=f"{table.note} {_CLASSICAL_NOTE}")


def build_ranked_criteria_table(decision: Decision) -> Table:
    """Return local and global weights with their ranks, and the classical result if that differs."""
    table, parents = build_criteria_table(decision), np.array(decision.parents, object)
    is_flat = len(set(decision.parents)) == 1 and not decision.model.is_network
    if is_flat:
        table = table.drop("parent", "local")
    else:
        local_ranks = np.empty(len(parents))
        for parent in dict.fromkeys(decision.parents):
            rows = parents == parent
            local_ranks[rows] = compute_ranks(decision.local_weights[rows])
        table = table.insert_after("local", Column("local_rank", "Local rank", local_ranks, "integer"))
    ranks = _rank_leaves(decision, decision.global_weights)
    table = table.insert_after(
        "high" if "high" in table else "global", Column("rank", "Global rank", ranks, "integer")
    )
    notes = [] if is_flat else [table.note]
    if np.isnan(ranks).any():
        notes.append("Global ranks are among the criteria that have no subcriteria.")
    if (classical := decision.classical) is not None:
        table = table.append(
            Column("classical", "AIJ", classical.global_weights, "weight"),
            Column(
                "classical_rank",
                "AIJ rank",
                _rank_leaves(decision, classical.global_weights),
                "integer",
            ),
        )
        notes.append(_CLASSICAL_NOTE)
    return replace(table, note=" ".join(notes))


def _rank_leaves(decision: Decision, global_weights: np.ndarray) -> np.ndarray:
    """Return each row's rank among the leaves, by its weight summed over its parents; NaN for other rows."""
    names, indices = np.unique(decision.criteria, return_inverse=True)
    is_leaf = np.isin(names, decision.leaves or decision.criteria)
    ranks = np.full(len(names), np.nan)
    ranks[is_leaf] = compute_ranks(np.bincount(indices, global_weights)[is_leaf])
    return ranks[indices]
