"""PROMETHEE II (Brans and Vincke, 1985): net outranking flows, which are a weighted sum over the criteria."""

from collections.abc import Callable

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.decision.distance_methods import sum_weighted_terms
from ahpkit.decision.ranks import count_higher_and_lower

_MAX_BATCH_CELLS = 1 << 18
_RELATIVE_THRESHOLD_TOLERANCE = 1e-12

# Each maps the advantages (at least 0), the thresholds q and p, and the Gaussian's s to preferences in 0..1.
type PreferenceFunction = Callable[[Floats, float, float, float], Floats]


def _exceeds(advantages: Floats, threshold: float) -> Floats:
    """Return 1 above `threshold`, else 0. In floating point 0.8 - 0.5 exceeds 0.3, hence the tolerance."""
    return (advantages > threshold * (1 + _RELATIVE_THRESHOLD_TOLERANCE)).astype(np.float64)


# Each function, with the parameters that it requires.
PREFERENCE_FUNCTIONS: frozendict[str, tuple[PreferenceFunction, str]] = frozendict(
    {
        "usual": (lambda d, _q, _p, _s: _exceeds(d, 0), ""),
        "u-shape": (lambda d, q, _p, _s: _exceeds(d, q), "q"),
        "v-shape": (lambda d, _q, p, _s: np.minimum(d / p, 1), "p"),
        "level": (lambda d, q, p, _s: (_exceeds(d, q) + _exceeds(d, p)) / 2, "qp"),
        "linear": (lambda d, q, p, _s: np.clip((d - q) / (p - q), 0, 1), "qp"),
        "gaussian": (lambda d, _q, _p, s: -np.expm1(-((d / s) ** 2) / 2), "s"),
    }
)


def compute_usual_flows(values: Floats) -> Floats:
    """Return each criterion's net flows (..., m) under the usual preference function, which needs only a sort."""
    higher_counts, lower_counts = count_higher_and_lower(values)
    return (lower_counts - higher_counts) / max(values.shape[-1] - 1, 1)


def compute_flows(values: Floats, preference: str, q: float, p: float, s: float) -> Floats:
    """Return one criterion's net flows (m,) under the preference function of that name."""
    if preference == "usual":
        return compute_usual_flows(values)
    function, flows = PREFERENCE_FUNCTIONS[preference][0], []
    for batch in np.array_split(values, 1 + len(values) ** 2 // _MAX_BATCH_CELLS):
        differences = batch[:, None] - values
        flows.append(np.vecdot(np.sign(differences), function(np.abs(differences), q, p, s)))
    return np.concatenate(flows) / max(len(values) - 1, 1)


def compute_leave_one_out_flows(weights: Floats, flows: Floats, indices: Ints) -> Floats:
    """Return the net flows (m, indices), where row i omits alternative i, from the usual `flows` (k, m)."""
    count = flows.shape[1]
    # One criterion's flows are in the order of its values, and tie where they do.
    omitted = sum(
        weight * np.sign(row[indices] - row[:, None]) for weight, row in zip(weights, flows, strict=True)
    )
    return ((count - 1) * (weights @ flows[:, indices]) - omitted) / (count - 2)


def combine_flows(weights: Floats, terms: Floats) -> Floats:
    """Return the net flows (..., m). Rounding makes flows that cancel exactly 0, so that they tie."""
    return sum_weighted_terms(weights, terms).round(14) + 0.0
