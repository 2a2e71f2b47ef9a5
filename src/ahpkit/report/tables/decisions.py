"""Tables of a decision: scores, ranks, criteria, contributions and sensitivity."""

from collections.abc import Iterator

import numpy as np

from ahpkit.formatting import format_ordinal
from ahpkit.report.tables.spec import Column, LazyCells, Table, build_interval_columns, build_matrix_columns
lazy from ahpkit.analysis.decision import Decision
lazy from ahpkit.analysis.decision.solvers import Supermatrices

_MAX_RANK_ROWS = 200
_MAX_CHARTED_LEAVES = 7


def _build_alternative_column(decision: Decision, max_rows: int | None = None) -> Column:
    names = LazyCells(decision.ranking[:max_rows], decision.alternatives.__getitem__)
    return Column("alternative", "Alternative", names)


def build_scores_table(decision: Decision) -> Table:
    """Return a row for each alternative, best first."""
    ranking, model = decision.ranking, decision.model
    is_share = decision.scoring_method.scores_are_shares
    columns = [
        _build_alternative_column(decision),
        Column("score", "Score", decision.scores[ranking], "weight", is_charted=is_share),
        *build_interval_columns(None if decision.intervals is None else decision.intervals[ranking]),
        Column("rank", "Rank", decision.ranks[ranking], "integer"),
    ]
    if (probabilities := decision.rank_probabilities) is not None:
        columns.append(Column("chance of first", "Chance of first", probabilities[ranking, 0], "percent"))
    note = f"By {decision.method_description}. {decision.scoring_method.score_description}".strip()
    if not model.is_network and not np.allclose(decision.totals, decision.scores, rtol=1e-6, atol=0):
        columns.append(Column("total", "Total", decision.totals[ranking], "weight"))
        note += " The total is the score before the scores are scaled to add up to 1."
    return Table("Scores", "Scores of the alternatives", columns, note)


def build_ranks_table(decision: Decision) -> Table:
    probabilities = np.asarray(decision.rank_probabilities)[decision.ranking[:_MAX_RANK_ROWS]]
    headings = [format_ordinal(index + 1) for index in range(probabilities.shape[1])]
    alternatives = _build_alternative_column(decision, _MAX_RANK_ROWS)
    columns = [alternatives, *build_matrix_columns(headings, probabilities, "percent")]
    note = f"The leading {_MAX_RANK_ROWS} alternatives." if len(decision.scores) > _MAX_RANK_ROWS else ""
    return Table("Rank chances", "Probability of each rank", columns, note)


def build_criteria_table(decision: Decision) -> Table:
    parent = "Cluster" if decision.model.is_network else "Parent"
    columns = [
        Column("criterion", "Criterion", decision.criteria),
        Column("parent", parent, decision.parents),
        Column("local", "Local weight", decision.local_weights, "weight"),
        Column("global", "Global weight", decision.global_weights, "weight", is_charted=True),
        *build_interval_columns(decision.global_intervals),
    ]
    note = f"A local weight is a share of the {parent.lower()}; a global weight is a share of the whole."
    if len(set(decision.criteria)) < len(decision.criteria):
        _, name_indices = np.unique(decision.criteria, return_inverse=True)
        totals = np.bincount(name_indices, decision.global_weights)[name_indices]
        columns.append(Column("total", "Sum over parents", totals, "weight"))
    return Table("Criteria", "Weights of the criteria", columns, note)


def build_contributions_table(decision: Decision) -> Table:
    """Return a row for each alternative, best first, and a column for each leaf. The method must be linear."""
    contributions = np.asarray(decision.contributions).T[decision.ranking]
    is_charted = decision.scoring_method.scores_are_shares and len(decision.leaves) <= _MAX_CHARTED_LEAVES
    columns = [_build_alternative_column(decision)]
    columns += build_matrix_columns(decision.leaves, contributions, is_charted=is_charted)
    note = "Each row adds up to the alternative's score."
    return Table("Contributions", "What each criterion adds to each score", columns, note, is_stacked=True)


def build_supermatrix_tables(network: Supermatrices) -> Iterator[Table]:
    matrices = {"Unweighted": network.unweighted, "Weighted": network.weighted, "Limit": network.limit}
    for kind, matrix in matrices.items():
        title, nodes = f"{kind} supermatrix", Column("node", "Node", network.nodes)
        yield Table(title, title, [nodes, *build_matrix_columns(network.nodes, matrix, "decimal")])


def build_break_even_table(decision: Decision) -> Table:
    """Return a row for each weight at which the winner changes."""
    points = decision.break_evens
    columns = [
        Column("criterion", "Criterion", [point.criterion for point in points]),
        Column("parent", "Within", [point.parent for point in points]),
        Column("weight", "Weight now", [point.weight for point in points], "weight"),
        Column("at", "Break-even", [point.threshold for point in points], "weight"),
        Column("winner", "New first", [point.winner for point in points]),
    ]
    note = "The smallest change comes first."
    return Table("Break-even points", "Weights at which first place changes", columns, note)
