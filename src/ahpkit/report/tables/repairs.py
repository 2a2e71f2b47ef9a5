"""Tables of repairs and completions. For a stack, the column "matrix" numbers the matrices from 0."""

import numpy as np

from ahpkit.matrix.pair_indexing import get_pair_endpoints
from ahpkit.report.tables.spec import Column, Table
lazy from ahpkit.analysis.study_repair import StudyRepair
lazy from ahpkit.matrix.completion import Completion
lazy from ahpkit.repairing.results import Proposal, Repair


def build_changes_table(proposal: Proposal) -> Table:
    """Return a row for each changed judgment. A single matrix also has the columns "pair" and "reason"."""
    n = len(proposal.items)
    original, repaired = proposal.original.reshape(-1, n, n), proposal.matrix.reshape(-1, n, n)
    matrix_indices, pair_indices = np.nonzero(proposal.changed.reshape(len(original), -1))
    i, j = (endpoints[pair_indices] for endpoints in get_pair_endpoints(n))
    items = np.array(proposal.items, dtype=object)
    columns = [
        Column("a", "A", items[i]),
        Column("b", "B", items[j]),
        Column("old", "Old", original[matrix_indices, i, j], "ratio"),
        Column("new", "New", repaired[matrix_indices, i, j], "ratio"),
    ]
    if proposal.matrix.ndim > 2:
        columns.insert(0, Column("matrix", "Matrix", matrix_indices, "integer"))
    else:
        columns.insert(0, Column("pair", "Judgment", items[i] + " against " + items[j]))
        columns.append(Column("reason", "Why", [change.reason for change in proposal.changes]))
    return Table("Changes", "Changed judgments", columns)


def build_repaired_weights_table(repair: Repair) -> Table:
    columns = [
        Column("item", "Item", repair.items),
        Column("weight_before", "Weight before", repair.weights_before, "weight"),
        Column("weight", "After", repair.weights, "weight"),
    ]
    return Table("Repaired weights", "Weights before and after the repair", columns)


def build_study_changes_table(study_repair: StudyRepair) -> Table:
    rows = [
        (respondent, comparison.name, repair, change)
        for comparison in study_repair.comparisons
        for respondent, repair in comparison
        for change in repair.changes
    ]
    respondents, names, repairs, changes = zip(*rows, strict=True) if rows else ((), (), (), ())
    columns = [
        Column("respondent", "Respondent", respondents),
        Column("comparison", "Comparison", names),
        Column("a", "A", [change.a for change in changes]),
        Column("b", "B", [change.b for change in changes]),
        Column("old", "Old", [change.old for change in changes], "ratio"),
        Column("new", "New", [change.new for change in changes], "ratio"),
        Column("cr_before", "CR before", [repair.cr_before for repair in repairs], "decimal"),
        Column("cr", "CR", [repair.cr for repair in repairs], "decimal"),
    ]
    return Table("Changes", "Changed judgments", columns)


def build_completion_table(completion: Completion) -> Table:
    """Return a row for each filled pair."""
    n = len(completion.items)
    matrix_indices, i, j = np.nonzero(np.triu(completion.filled.reshape(-1, n, n)))
    items = np.array(completion.items, dtype=object)
    columns = [
        Column("a", "A", items[i]),
        Column("b", "B", items[j]),
        Column("value", "Value", completion.matrix.reshape(-1, n, n)[matrix_indices, i, j], "ratio"),
    ]
    if completion.matrix.ndim > 2:
        columns.insert(0, Column("matrix", "Matrix", matrix_indices, "integer"))
    return Table("Completion", "Filled judgments", columns)
