"""What a decision with subnetworks adds to the output: its tables, JSON and methods sentences."""

from collections.abc import Iterator
from typing import Any

from ahpkit.analysis.decision.subnetworks import SubnetworkDecision
from ahpkit.formatting import format_list
from ahpkit.report.tables.spec import Column, Table, build_matrix_columns


def _build_alternatives_column(decision: SubnetworkDecision) -> Column:
    return Column("alternative", "Alternative", [decision.alternatives[index] for index in decision.ranking])


def build_merits_table(decision: SubnetworkDecision) -> Table:
    """Return each alternative's priority under each merit and its score by each formula, best first."""
    columns = [_build_alternatives_column(decision)]
    columns += build_matrix_columns(decision.merits, decision.merit_scores.T[decision.ranking])
    for name, scores in decision.formula_scores.items():
        columns.append(Column(name, name.capitalize(), scores[decision.ranking], "weight"))
    note = "A priority of 1 is the highest in every subnetwork under that heading."
    if not decision.formula:
        return Table("Subnetworks", "Priorities under each top-level subnetwork", columns, note)
    note += f" Under {format_list(decision.negative_merits)}, a high priority is bad."
    return Table("Merits", "Priorities under each merit, and scores by each formula", columns, note)


def build_ideals_table(decision: SubnetworkDecision) -> Table:
    """Return a row for each decision subnetwork."""
    alternatives = _build_alternatives_column(decision).values
    columns = [
        Column("subnetwork", "Subnetwork", decision.leaves),
        Column("weight", "Global weight", decision.leaf_weights, "weight"),
        *build_matrix_columns(list(alternatives), decision.leaf_priorities[:, decision.ranking]),
    ]
    note = "Each subnetwork's priorities are divided by the largest."
    return Table("Ideal priorities", "Ideal priorities in each decision subnetwork", columns, note)


def serialize_subnetworks(decision: SubnetworkDecision) -> dict[str, Any]:
    """Return the value of the key "subnetworks" of "decision"."""

    def label_values(values: Any) -> dict[str, float]:
        return dict(zip(decision.alternatives, values.tolist(), strict=True))

    merits = zip(decision.merits, decision.merit_weights.tolist(), decision.merit_scores, strict=True)
    leaves = zip(decision.leaves, decision.leaf_weights.tolist(), decision.leaf_priorities, strict=True)
    return {
        "formula": decision.formula,
        "formula_scores": {name: label_values(scores) for name, scores in decision.formula_scores.items()},
        "merits": [
            {
                "name": name,
                "weight": weight,
                "negative": name in decision.negative_merits,
                "priorities": label_values(scores),
            }
            for name, weight, scores in merits
        ],
        "decision_subnetworks": [
            {"name": name, "global_weight": weight, "ideals": label_values(ideals)}
            for name, weight, ideals in leaves
        ],
    }


def describe_subnetwork_methods(decision: SubnetworkDecision, citation: str) -> Iterator[str]:
    yield (
        f"In each of {len(decision.leaves)} decision subnetworks{citation}, the alternatives' priorities were "
        "divided by the largest, and weighted by the priority of the node that owns the subnetwork, rescaled to "
        "sum to 1 among such nodes"
    )
    if decision.has_strategic_criteria:
        yield f"The weights of {format_list(decision.merits)} come from scoring them on strategic criteria"
    negative = f", with {format_list(decision.negative_merits)} counting against" if decision.formula else ""
    yield f"The {len(decision.alternatives):,} alternatives were scored by {decision.method_description}{negative}"
