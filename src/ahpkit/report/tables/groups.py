"""Tables of agreement within a group: consensus, clusters and subgroups."""

from collections.abc import Mapping, Sequence

import numpy as np

from ahpkit.report.tables.spec import Column, Table, build_interval_columns, concatenate_estimates
lazy from ahpkit.analysis.decision import Decision
lazy from ahpkit.group.diagnostics.clusters import RespondentClusters
lazy from ahpkit.group.diagnostics.consensus import Consensus
lazy from ahpkit.group.diagnostics.subgroups import Subgroups


def build_consensus_table(by_comparison: Mapping[str, Consensus]) -> Table:
    rows = by_comparison.values()
    columns = [
        Column("comparison", "Comparison", list(by_comparison)),
        Column("S*", "S*", [consensus.value for consensus in rows], "percent"),
        Column("label", "Consensus", [consensus.label for consensus in rows]),
        Column("homogeneity", "Homogeneity", [consensus.homogeneity for consensus in rows], "percent"),
        Column("people", "Respondents", [consensus.respondent_count for consensus in rows], "integer"),
    ]
    return Table("Consensus", "Consensus", columns)


def build_clusters_table(clusters: RespondentClusters) -> Table:
    """Return a row for each item and a column for each cluster."""
    columns = [
        Column(name, f"{name.capitalize()} (n = {size:,})", weights, "weight", is_charted=True)
        for name, size, weights in zip(clusters.names, clusters.sizes, clusters.weights, strict=True)
    ]
    return Table("Clusters", "Weights in each cluster", [Column("item", "Item", clusters.items), *columns])


def build_subgroups_table(subgroups: Subgroups) -> Table:
    """Return a row for each subgroup and item."""
    items, names = subgroups.items, subgroups.names
    columns = [
        Column("subgroup", subgroups.column, [name for name in names for _ in items]),
        Column("people", "Respondents", np.repeat(subgroups.sizes, len(items)), "integer"),
        Column("item", "Item", items * len(names)),
        Column("weight", "Weight", subgroups.weights.ravel(), "weight"),
        *build_interval_columns(subgroups.intervals),
    ]
    return Table("Subgroups", f"Weights by {subgroups.column}", columns)


def build_differences_table(subgroups: Subgroups) -> Table:
    """Return a row for each pair of subgroups and each item."""
    items, names, pairs = subgroups.items, subgroups.names, subgroups.pairs
    columns = [
        Column("subgroup", "Subgroup", [names[first] for first, _ in pairs for _ in items]),
        Column("against", "Minus", [names[second] for _, second in pairs for _ in items]),
        Column("item", "Item", items * len(pairs)),
        Column("difference", "Difference", subgroups.differences.ravel(), "weight"),
        *build_interval_columns(subgroups.difference_intervals),
        Column("clear", "Clear", subgroups.is_significant.ravel(), "boolean"),
    ]
    note = "A clear difference stands after allowing for how many were looked at."
    order = np.argsort(~subgroups.is_significant.ravel(), kind="stable")
    return Table("Differences", f"Differences by {subgroups.column}", columns, note, excerpt_order=order)


def build_subgroup_decisions_table(decision: Decision, labels: Sequence[str]) -> Table:
    """Return a row for each subgroup and alternative or, without alternatives, criterion."""
    subgroups, items = decision.subgroups, decision.alternatives or decision.criteria
    if decision.alternatives:
        title, item_heading, value_heading = "Overall scores in each subgroup", "Alternative", "Score"
        estimates = [(subgroup.scores, subgroup.intervals) for subgroup in subgroups]
    else:
        title, item_heading, value_heading = "Global weights in each subgroup", "Criterion", "Global weight"
        estimates = [(subgroup.global_weights, subgroup.global_intervals) for subgroup in subgroups]
    columns = [
        Column("subgroup", "Subgroup", [label for label in labels for _ in items]),
        Column(
            "people", "Respondents", np.array([group.size for group in subgroups for _ in items]), "integer"
        ),
        Column("item", item_heading, items * len(labels)),
        *concatenate_estimates(estimates, value_heading),
    ]
    return Table("Overall by subgroup", title, columns)
