"""A Decision as built-in types for JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

from ahpkit.messages import format_flag, render_text
from ahpkit.report.renderers.method_ranks_json import serialize_method_ranks
from ahpkit.study.labels import get_respondent_labels
lazy from ahpkit._typing import Floats
lazy from ahpkit.analysis.decision.result import Decision
lazy from ahpkit.analysis.decision.solvers import Supermatrices
lazy from ahpkit.analysis.decision.subnetworks import SubnetworkDecision
lazy from ahpkit.report.subnetworks import serialize_subnetworks

# With more alternatives, contributions and individual scores are available only from Python.
_MAX_DETAILED_ALTERNATIVES = 1000


def serialize_decision(decision: Decision, respondents: Sequence[str]) -> dict[str, Any]:
    """Return the value of the key "decision". `respondents` holds the study's respondent IDs."""
    worst_cr, is_network = decision.worst_cr, decision.model.is_network
    subnetworks = serialize_subnetworks(decision) if isinstance(decision, SubnetworkDecision) else None
    break_evens = [
        {
            "criterion": point.criterion,
            "parent": point.parent,
            "weight": point.weight,
            "at": point.threshold,
            "winner": point.winner,
            "loser": point.loser,
        }
        for point in decision.break_evens
    ]
    reversals = [
        {"removed": reversal.removed, "was_ahead": reversal.was_ahead, "now_ahead": reversal.now_ahead}
        for reversal in decision.reversals
    ]
    return {
        "goal": decision.goal,
        "kind": "subnetworks" if subnetworks else "network" if is_network else "hierarchy",
        "inferred": decision.inferred,
        "synthesis": None if is_network or subnetworks else decision.synthesis,
        "method": str(decision.method_description),
        "uncertainty": render_text(decision.uncertainty, format_flag) or None,
        "seed": decision.seed,
        "cr": decision.cr if worst_cr else None,
        "worst_cr": {"comparison": worst_cr[0], "cr": worst_cr[1]} if worst_cr else None,
        "criteria": _serialize_criteria(decision),
        "classes": {
            leaf: _to_dict(decision.model.classes[leaf], weights.tolist())
            for leaf, weights in decision.class_weights.items()
        }
        or None,
        "scores_are_shares": decision.scoring_method.scores_are_shares,
        "lower_is_better": decision.scoring_method.lower_is_better,
        "exclusions": [
            {"alternative": alternative, "column": column, "value": value, "requirement": requirement or None}
            for alternative, column, value, requirement in decision.model.exclusions
        ],
        "winners": list(decision.winners),
        "method_ranks": serialize_method_ranks(decision.method_ranks),
        "smallest_change": str(decision.smallest_change) or None,
        "break_evens": break_evens if decision.has_sensitivity else None,
        "reversals": reversals if decision.has_sensitivity and decision.alternatives else None,
        "network": None if decision.network is None else _serialize_network(decision.network),
        "subnetworks": subnetworks,
        "respondents": _serialize_respondents(decision, respondents),
        "subgroups": _serialize_subgroups(decision),
        "notes": [render_text(note, format_flag) for note in decision.notes],
    }


def serialize_alternatives(decision: Decision) -> dict[str, dict[str, Any]] | None:
    count = len(decision.alternatives)
    if not count:
        return None
    probabilities = decision.rank_probabilities
    columns = {
        "score": decision.scores.tolist(),
        "interval": _to_column(decision.intervals, count),
        "rank": decision.ranks.tolist(),
        "total": decision.totals.tolist(),
        "chance_of_first": _to_column(None if probabilities is None else probabilities[:, 0], count),
    }
    if count <= _MAX_DETAILED_ALTERNATIVES:
        columns["rank_probabilities"] = _to_column(probabilities, count)
        contributions = None if decision.contributions is None else decision.contributions.T
        rows = _to_column(contributions, count)
        columns["contributions"] = [_to_dict(decision.leaves, row) for row in rows]
    return dict(zip(decision.alternatives, _to_records(columns), strict=True))


def _to_column(array: Floats | None, row_count: int) -> list[Any]:
    return [None] * row_count if array is None else array.tolist()


def _to_dict(names: Sequence[str], values: list[Any] | None) -> dict[str, Any] | None:
    return dict(zip(names, values, strict=True)) if values else None


def _to_records(columns: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _serialize_criteria(decision: Decision) -> list[dict[str, Any]]:
    count = len(decision.criteria)
    columns = {
        "name": decision.criteria,
        "parent": decision.parents,
        "depth": decision.depths,
        "local_weight": decision.local_weights.tolist(),
        "global_weight": decision.global_weights.tolist(),
        "local_interval": _to_column(decision.local_intervals, count),
        "global_interval": _to_column(decision.global_intervals, count),
    }
    return _to_records(columns)


def _serialize_network(network: Supermatrices) -> dict[str, Any]:
    return {
        "nodes": list(network.nodes),
        "clusters": list(network.clusters),
        "unweighted": network.unweighted.tolist(),
        "weighted": network.weighted.tolist(),
        "limit": network.limit.tolist(),
        "priorities": network.priorities.tolist(),
    }


def _serialize_subgroups(decision: Decision) -> list[dict[str, Any]] | None:
    def to_list(array: Floats | None) -> list[Any] | None:
        return None if array is None else array.tolist()

    return [
        {
            "name": subgroup.name,
            "size": subgroup.size,
            "borrowed": list(subgroup.imputed_comparisons),
            "global_weights": subgroup.global_weights.tolist(),
            "global_intervals": to_list(subgroup.global_intervals),
            "scores": _to_dict(decision.alternatives, to_list(subgroup.scores)),
            "intervals": _to_dict(decision.alternatives, to_list(subgroup.intervals)),
        }
        for subgroup in decision.subgroups
    ] or None


def _serialize_respondents(decision: Decision, respondents: Sequence[str]) -> list[dict[str, Any]] | None:
    if len(decision.alternatives) > _MAX_DETAILED_ALTERNATIVES or decision.individuals is None:
        return None
    individuals, labels = decision.individuals, get_respondent_labels(respondents)
    columns = {
        "id": [respondents[index] for index in individuals.respondent_indices],
        "label": [labels[index] for index in individuals.respondent_indices],
        "borrowed": individuals.borrowed.tolist(),
        "global_weights": individuals.global_weights.tolist(),
        "scores": [_to_dict(decision.alternatives, row) for row in individuals.scores.tolist()],
    }
    return _to_records(columns)
