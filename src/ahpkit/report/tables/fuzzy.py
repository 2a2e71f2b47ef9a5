"""Tables of fuzzy weights and fuzzy matrices."""

import numpy as np

from ahpkit.formatting import MISSING
from ahpkit.matrix.fuzzy import FuzzyPriorities
from ahpkit.matrix.fuzzy_judgments import format_fuzzy_number
from ahpkit.matrix.fuzzy_methods import FUZZY_METHODS
from ahpkit.report.tables.spec import Column, Table
lazy from ahpkit.analysis.decision import Decision

FUZZY_BOUNDS_NOTE = "The bounds express the vagueness of the judgments, not sampling error."


def build_fuzzy_weights_table(fuzzy: FuzzyPriorities) -> Table:
    """Return a row for each item: its triangular number and its weight; for extent analysis, Buckley's too."""
    method, (lower, middle, upper) = FUZZY_METHODS[fuzzy.method], fuzzy.fuzzy_weights.T
    columns = [
        Column("item", "Item", fuzzy.items),
        Column("lower", "Lower", lower, "weight"),
        Column("middle", "Middle", middle, "weight"),
        Column("upper", "Upper", upper, "weight"),
        Column("weight", "Defuzzified", fuzzy.weights, "weight"),
    ]
    if not method.is_geometric:
        columns.append(Column("buckley", "Buckley", fuzzy.buckley_weights, "weight"))
    title = "Fuzzy weights" if method.is_geometric else "Fuzzy synthetic extents"
    return Table("Fuzzy weights", title, columns, f"By {method.description}. {FUZZY_BOUNDS_NOTE}")


def build_fuzzy_matrix_table(fuzzy: FuzzyPriorities, *, is_group: bool) -> Table:
    """Return the fuzzy matrix, with each triangular number as text."""
    columns = [
        Column(
            "", item, [MISSING if np.isnan(number[1]) else format_fuzzy_number(number) for number in numbers]
        )
        for item, numbers in zip(fuzzy.items, fuzzy.matrix.swapaxes(0, 1), strict=True)
    ]
    title = "Geometric mean of the fuzzy judgments" if is_group else "Fuzzy pairwise comparison matrix"
    note = "A cell is the importance of its row relative to its column: (lower bound, middle value, upper bound)."
    return Table("Fuzzy matrix", title, [Column("item", "Item", fuzzy.items), *columns], note)


def build_fuzzy_decision_table(decision: Decision, fuzzy_decision: Decision) -> Table:
    """Return the crisp and the fuzzified scores or, without alternatives, global weights."""
    if decision.alternatives:
        heading, names, values = (
            "Alternative",
            decision.alternatives,
            (decision.scores, fuzzy_decision.scores),
        )
    else:
        heading, names = "Criterion", decision.criteria
        values = decision.global_weights, fuzzy_decision.global_weights
    columns = [
        Column("item", heading, names),
        Column("crisp", "Crisp", values[0], "weight"),
        Column("fuzzified", "Fuzzified", values[1], "weight"),
    ]
    table = Table("Fuzzified decision", "The decision from crisp and from fuzzified judgments", columns)
    return table.take(decision.ranking) if decision.alternatives else table
