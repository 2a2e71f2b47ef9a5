"""The alternatives' values under each leaf criterion, and the scalings that make criteria commensurable."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.decision.value_functions import apply_min_max

# Division by the sum, the maximum or the Euclidean norm; min-max scaling to 0..1; or the values as they are.
type Scaling = Literal["sum", "max", "vector", "min-max", "none"]

RATIO_SCALINGS = ("sum", "max")
_MIN_DIVISOR = 1e-15


class LeafPriorities(NamedTuple):
    """The alternatives' values under one leaf criterion, in any unit. Higher is better.

    Alternative i has ``values[..., i]`` or, on a rating scale, ``values[..., levels[i]]``. `level_counts`
    then holds the number of alternatives at each level.
    """

    values: Floats
    scaling: Scaling
    levels: Ints | None = None
    level_counts: Floats | None = None

    def broadcast_levels(self, values: Floats) -> Floats:
        """Expand `values` from one entry for each rating level to one for each alternative."""
        return values if self.levels is None else values.take(self.levels, axis=-1)

    def _sum_alternatives(self, values: Floats) -> Floats:
        return (values.sum(axis=-1) if self.level_counts is None else values @ self.level_counts)[..., None]

    def scale_values(self) -> Floats:
        """Return `values` after `scaling`. The maximum of a rating scale is its best level, even if unused."""
        values = self.values
        match self.scaling:
            case "sum":
                return values / self._sum_alternatives(values)
            case "max":
                return values / values.max(axis=-1, keepdims=True)
            case "vector":
                norms = np.sqrt(self._sum_alternatives(values**2))
                return values / np.where(norms > 0, norms, 1)
            case "min-max":
                used = values if self.level_counts is None else values[..., self.level_counts > 0]
                return apply_min_max(
                    values, used.min(axis=-1, keepdims=True), used.max(axis=-1, keepdims=True)
                )
            case "none":
                return values


def build_priority_table(columns: Sequence[LeafPriorities]) -> Floats:
    """Return the scaled values (..., k, m) of the k `columns`."""
    rows = [column.broadcast_levels(column.scale_values()) for column in columns]
    return np.stack(np.broadcast_arrays(*rows), axis=-2)


def orient_measurements(measurements: Floats, is_benefit: bool, scaling: Scaling) -> Floats | None:
    """Return values for which higher is better, or None if `scaling` takes ratios and `measurements` have none."""
    if scaling not in RATIO_SCALINGS:
        return measurements if is_benefit else -measurements
    lowest = measurements.min()
    if lowest == measurements.max():
        return np.ones(len(measurements))
    if is_benefit:
        return measurements if lowest >= 0 else None
    return 1 / measurements if lowest > 0 else None


def _compute_leave_one_out_maxima(values: Floats) -> Floats:
    maxima = np.full(len(values), values.max())
    maxima[values.argmax()] = np.partition(values, -2)[-2]
    return maxima


def compute_removal_rescaling(scaled: Floats, scaling: Scaling) -> tuple[Floats, Floats]:
    """Return offsets and factors (m,): without alternative i, `scaled` becomes (scaled - offsets[i]) * factors[i]."""
    offsets = np.zeros(len(scaled))
    match scaling:
        case "sum":
            divisors = scaled.sum() - scaled
        case "max":
            divisors = _compute_leave_one_out_maxima(scaled)
        case "vector":
            divisors = np.sqrt(np.maximum(scaled @ scaled - scaled**2, 0))
        case "min-max":
            offsets = -_compute_leave_one_out_maxima(-scaled)
            divisors = _compute_leave_one_out_maxima(scaled) - offsets
        case "none":
            divisors = np.ones(len(scaled))
    return offsets, np.divide(1, divisors, out=np.ones(len(divisors)), where=divisors > _MIN_DIVISOR)
