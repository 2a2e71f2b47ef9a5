"""The JSON form of a study's repairs."""

import math
from collections.abc import Mapping
from typing import Any

from ahpkit.analysis.study_repair import ComparisonRepair
from ahpkit.messages import format_flag, render_text
from ahpkit.repairing.results import Proposal, Repair


def serialize_comparison_repair(comparison: ComparisonRepair, labels: Mapping[str, str]) -> dict[str, Any]:
    """Return JSON data with the same keys for every respondent. `labels` maps their IDs to display labels."""
    repairs, respondents = dict(iter(comparison)), []
    for index, respondent in enumerate(comparison.respondents):
        if respondent in repairs:
            data = _serialize_repair(repairs[respondent], include_next_best=len(comparison.respondents) == 1)
        else:
            data = _serialize_unchanged_matrix(comparison, index)
        respondents.append({"id": respondent, "label": labels[respondent], **data})
    return {
        "name": comparison.name,
        "items": list(comparison.items),
        "description": comparison.description,
        "summary": comparison.summary,
        "notes": [render_text(note, format_flag) for note in comparison.notes],
        "respondents": respondents,
    }


def _serialize_unchanged_matrix(comparison: ComparisonRepair, index: int) -> dict[str, Any]:
    cr = weights = None
    if is_connected := not math.isnan(comparison.before.cr[index]):
        cr = float(comparison.before.cr[index])
        weights = dict(zip(comparison.items, comparison.before.weights[index].tolist(), strict=True))
    return {
        "status": "acceptable" if is_connected else "unconnected",
        "cr_before": cr,
        "weights_before": weights,
        "cr": cr,
        "weights": weights,
        "changes": [],
        "total_change": 0.0,
        "ranking_moved": False,
        "optimal": is_connected,
        "lower_bound": 0.0,
        "finished_exactly": False,
        "ties": [],
        "next_best": [],
    }


def _serialize_repair(repair: Repair, *, include_next_best: bool) -> dict[str, Any]:
    return {
        "status": str(repair.status),
        "cr_before": float(repair.cr_before),
        "weights_before": dict(zip(repair.items, repair.weights_before.tolist(), strict=True)),
        **_serialize_proposal(repair),
        "ranking_moved": bool(repair.ranking_moved),
        "optimal": bool(repair.optimal),
        "lower_bound": float(repair.lower_bound) if math.isfinite(repair.lower_bound) else None,
        "finished_exactly": bool(repair.finished_exactly),
        "ties": list(map(_serialize_proposal, repair.ties)),
        "next_best": list(map(_serialize_proposal, repair.next_best)) if include_next_best else None,
    }


def _serialize_proposal(proposal: Proposal) -> dict[str, Any]:
    return {
        "cr": float(proposal.cr),
        "weights": dict(zip(proposal.items, proposal.weights.tolist(), strict=True)),
        "changes": [
            {"a": change.a, "b": change.b, "old": change.old, "new": change.new, "reason": change.reason}
            for change in proposal.changes
        ],
        "total_change": float(proposal.total_change),
    }
