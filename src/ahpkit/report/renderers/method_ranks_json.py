"""The ranks under other methods as built-in types for JSON."""

from typing import Any

lazy from ahpkit.analysis.method_ranks import MethodRanks


def serialize_method_ranks(ranks: MethodRanks | None) -> dict[str, Any] | None:
    """Return the value of the key "method_ranks". Its "ranks" are by method, then by item."""
    if ranks is None:
        return None
    rows = zip(ranks.methods, ranks.ranks.tolist(), strict=True)
    return {
        "lead_survives": ranks.lead_survives,
        "challengers": {
            item: [method.key for method in methods] for item, methods in ranks.challengers.items()
        },
        "ranks": {method.key: dict(zip(ranks.items, row, strict=True)) for method, row in rows},
    }
