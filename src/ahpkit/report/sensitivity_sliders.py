"""The sliders of the HTML report, and the data from which report.js computes ``Decision.scores_with``."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.decision.scoring import ARITHMETIC_MEAN, GEOMETRIC_MEAN, PROMETHEE, TOPSIS, VIKOR
from ahpkit.report.charts.decisions import format_criterion_label, select_sensitive_criteria
lazy from ahpkit.analysis.decision import Decision

_MAX_PRIORITY_CELLS, _MAX_SLIDERS, _MIN_ALTERNATIVES, _MAX_BREAK_EVEN_WINNERS = 20_000, 120, 20, 50
_MAX_DISPLAYED_ALTERNATIVES = 10  # As in report.js.
# The name of each scoring function in report.js and, unless its scores are shares, its worst and best score.
_SCRIPT_FUNCTIONS = (
    (ARITHMETIC_MEAN, "sum", None),
    (GEOMETRIC_MEAN, "product", None),
    (TOPSIS, "topsis", (0, 1)),
    (VIKOR, "vikor", (1, 0)),
    (PROMETHEE, "flows", (-1, 1)),
)


class Slider(NamedTuple):
    """One criterion's local weight. `node` is its index in the model's weights."""

    name: str
    depth: int
    weight: float
    node: int


class SliderPanel(NamedTuple):
    """Sliders, and the JSON `model` that report.js reads."""

    sliders: Sequence[Slider]
    model: str
    note: str


def build_sliders(decision: Decision) -> SliderPanel | None:
    """Build the sliders of a decision; None if no weight affects a score."""
    if not select_sensitive_criteria(decision):
        return None
    scoring = None if decision.model.is_network else _describe_scoring(decision)
    return _build_curve_sliders(decision) if scoring is None else _build_hierarchy_sliders(decision, scoring)


def _describe_scoring(decision: Decision) -> dict[str, Any] | None:
    """Return the function of report.js that computes the scores, with its alternatives and terms; None if none does."""
    if not decision.alternatives:
        return {"method": "weights", "alternatives": decision.leaves}
    method, priorities = decision.scoring_method, decision.leaf_priorities
    entry = next((entry for entry in _SCRIPT_FUNCTIONS if entry[0] == method.compute_scores), None)
    if entry is None or method.lower_is_better != (entry[0] == VIKOR):
        return None
    (stages, name, score_range), alternatives = entry, _select_alternatives(decision)
    if stages == VIKOR and len(alternatives) < len(
        decision.scores
    ):  # Q depends on the range over all of them.
        return None
    return {
        "method": name,
        "range": score_range,
        "alternatives": [decision.alternatives[index] for index in alternatives],
        "terms": _round_values(stages.to_terms(priorities)[..., alternatives]),
        "totals": priorities.sum(axis=1).tolist(),
    }


def _build_hierarchy_sliders(decision: Decision, scoring: dict[str, Any]) -> SliderPanel:
    alternatives = scoring["alternatives"]
    model = scoring | {
        "criteria": decision.criteria,
        "parents": decision.parents,
        "weights": decision.local_weights.tolist(),
        "leaves": decision.leaves,
    }
    depths, children = decision.depths, decision.model.children
    adjustable = [index for index, parent in enumerate(decision.parents) if len(children[parent]) > 1]
    indices = sorted(sorted(adjustable, key=lambda index: depths[index])[:_MAX_SLIDERS])
    names, weights, min_depth = decision.criteria, decision.local_weights, depths[indices[0]]
    sliders = [Slider(names[node], max(depths[node] - min_depth, 0), weights[node], node) for node in indices]
    notes = []
    if any(slider.depth for slider in sliders):
        notes.append("An indented weight is a share of the criterion above it.")
    if len(alternatives) < len(decision.scores):
        notes.append(
            f"Only {len(alternatives):,} of the {len(decision.scores):,} alternatives are re-ranked: the leaders, "
            "and the best on each criterion."
        )
        if scoring["method"] == "product":
            notes.append("Scores are shares of their total.")
    if decision.alternatives and decision.scoring_method.score_description:
        notes.append(decision.scoring_method.score_description)
    return SliderPanel(sliders, _serialize_model(model), " ".join(notes))


def _select_alternatives(decision: Decision) -> Ints:
    """Return all alternatives in rank order or, above `_MAX_PRIORITY_CELLS`, those that can plausibly win."""
    priorities, ranking = decision.leaf_priorities, decision.ranking
    capacity = max(_MAX_PRIORITY_CELLS // len(priorities), _MIN_ALTERNATIVES)
    if len(ranking) <= capacity:
        return ranking
    count_per_leaf = max(capacity // (2 * len(priorities)), 1)
    # The stable sort breaks ties within a criterion by the overall rank.
    leaf_leaders = [ranking[np.argsort(-row[ranking], kind="stable")[:count_per_leaf]] for row in priorities]
    break_evens = decision.break_evens[:_MAX_BREAK_EVEN_WINNERS]
    new_winners = np.array([decision.alternatives.index(point.winner) for point in break_evens], np.intp)
    selected = np.unique(np.concatenate([ranking[: capacity // 2], *leaf_leaders, new_winners]))
    return selected[np.argsort(decision.ranks[selected], kind="stable")]


def _build_curve_sliders(decision: Decision) -> SliderPanel:
    """Precompute the scores along each of the most important weights, for a method that report.js lacks."""
    local_weights, method = select_sensitive_criteria(decision), decision.scoring_method
    item_counts = Counter(parameter.parent for parameter in decision.movable)
    curves = np.array([decision.sensitivity(*key)[1] for key in local_weights])
    # Only the alternatives that report.js lists at some weight are needed.
    leaders = np.argsort(-method.orient_scores(curves), kind="stable")[..., :_MAX_DISPLAYED_ALTERNATIVES]
    indices = np.union1d(leaders, decision.ranking[:_MAX_DISPLAYED_ALTERNATIVES])
    bounds = sorted([min(curves.min(), 0), curves.max()], reverse=method.lower_is_better)
    model = {
        "alternatives": [decision.alternatives[index] for index in indices],
        "range": None if method.scores_are_shares else bounds,
        "parents": [parent for _, parent in local_weights],
        "itemCounts": [item_counts[parent] for _, parent in local_weights],
        "weights": list(local_weights.values()),
        "scores": decision.scores[indices].tolist(),
        "curves": _round_values(curves[..., indices]),
    }
    sliders = [
        Slider(format_criterion_label(decision, *key), 0, weight, index)
        for index, (key, weight) in enumerate(local_weights.items())
    ]
    note = "One weight moves at a time. These are the ones that matter most for first place."
    return SliderPanel(sliders, _serialize_model(model), f"{note} {method.score_description}".strip())


def _round_values(values: Floats) -> Any:
    return np.vectorize(lambda value: float(f"{value:.9g}"))(values).tolist()


def _serialize_model(model: dict[str, Any]) -> str:
    return json.dumps(model, separators=(",", ":"), allow_nan=False)
