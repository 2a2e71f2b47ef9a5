"""The models of the best-worst method in closed form, and its input-based consistency ratio.

The functions take complete, unvalidated vectors (..., n): b is best to others and o is others to worst, and
two masks mark the best and the worst item. Each product p = b * o estimates best over worst.

With the worst item's weight fixed at 1, every constraint of a model confines the best item's weight to an
interval that grows with the deviation. The optimum is the least deviation at which all the intervals
intersect, which is a maximum over pairs of them. That also holds if best over worst has two values.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ahpkit._typing import Bools, Floats, Ints
from ahpkit.citations import Citation

DEFAULT_BEST_WORST_MODEL = "linear"
BEST_WORST_CITATION = Citation(
    "Rezaei, 2015", "Rezaei, J. (2015). Best-worst multi-criteria decision-making method. Omega, 53, 49–57."
)
INPUT_CR_CITATION = Citation(
    "Liang, Brunelli and Rezaei, 2020",
    "Liang, F., Brunelli, M., & Rezaei, J. (2020). Consistency issues in the best worst method: Measurements "
    "and thresholds. Omega, 96, 102175.",
)

_ROUNDING_ERROR = 1e-12
# The thresholds of the input-based CR: a row for each best-over-worst ratio and a column for each item count, 3 to 9.
_THRESHOLDS = np.array(
    [
        [0.1667, 0.1667, 0.1667, 0.1667, 0.1667, 0.1667, 0.1667],
        [0.1121, 0.1529, 0.1898, 0.2206, 0.2527, 0.2577, 0.2683],
        [0.1354, 0.1994, 0.2306, 0.2546, 0.2716, 0.2844, 0.2960],
        [0.1330, 0.1990, 0.2643, 0.3044, 0.3144, 0.3221, 0.3262],
        [0.1294, 0.2457, 0.2819, 0.3029, 0.3144, 0.3251, 0.3403],
        [0.1309, 0.2521, 0.2958, 0.3154, 0.3408, 0.3620, 0.3657],
        [0.1359, 0.2681, 0.3062, 0.3337, 0.3517, 0.3620, 0.3662],
    ]
)
_MIN_TABULATED, _MAX_TABULATED = 3, 9


class BestWorstSolution(NamedTuple):
    """An optimum (..., n), its deviation (...), and each weight's range (..., n, 2) if there are many optima."""

    weights: Floats
    xi: Floats
    weight_ranges: Floats | None = None


@dataclass(frozen=True, kw_only=True)
class BestWorstModel:
    """A model of the best-worst method. `solve` takes b, o and the masks of the best and the worst item."""

    solve: Callable[[Floats, Floats, Bools, Bools], BestWorstSolution]
    description: str
    citation: Citation

    @property
    def methods_text(self) -> str:
        """The clause that completes "Weights were" in a methods paragraph."""
        return f"computed by {self.description} ({self.citation.label})"


def _compute_max_gap(products: Floats, slopes: Floats) -> Floats:
    """Return the least e (..., 1) at which the intervals ``products +- slopes * e`` intersect; NaN is ignored."""
    gap = np.zeros_like(products)
    for k in range(products.shape[-1]):
        gap = np.fmax(gap, (products - products[..., k, None]) / (slopes + slopes[..., k, None]))
    return gap.max(axis=-1, keepdims=True)


def _solve_linear_model(b: Floats, o: Floats, is_best: Bools, is_worst: Bools) -> BestWorstSolution:
    """Minimize xi subject to |w_best - b w| <= xi and |w - o w_worst| <= xi. The optimum is unique."""
    products, slopes = b * o, np.where(is_best | is_worst, 1, b + 1)
    deviation = _compute_max_gap(products, slopes)
    best_value = (products + slopes * deviation).min(axis=-1, keepdims=True)
    values = np.minimum(o + deviation, (best_value + deviation) / b)
    values = np.where(is_best, best_value, np.where(is_worst, 1, values))
    total = values.sum(axis=-1, keepdims=True)
    return BestWorstSolution(values / total, (deviation / total)[..., 0])


def _solve_nonlinear_model(b: Floats, o: Floats, is_best: Bools, is_worst: Bools) -> BestWorstSolution:
    """Minimize xi subject to |w_best / w - b| <= xi and |w / w_worst - o| <= xi.

    Of the optima, `weights` is the one in which each item's own deviation is least.
    """
    is_reference, products, sums = is_best | is_worst, b * o, b + o
    ratios = [products.sum(axis=-1, keepdims=True, where=mask) for mask in (is_best, is_worst)]
    xi = _compute_max_gap(np.where(is_reference, np.nan, products), sums)
    xi = np.maximum(xi, np.abs(ratios[1] - ratios[0]) / 2)
    for ratio in ratios:
        # The smaller root of a quadratic, in the form that does not cancel.
        roots = 2 * np.abs(products - ratio) / (sums + 1 + np.sqrt((b - o) ** 2 + 2 * sums + 1 + 4 * ratio))
        xi = np.maximum(xi, roots.max(axis=-1, keepdims=True, where=~is_reference, initial=0))
    best_value = np.where(is_reference, products + xi, (b + xi) * (o + xi)).min(axis=-1, keepdims=True)
    root = np.sqrt((b - o) ** 2 + 4 * best_value)
    values = np.where(o > b, (o - b + root) / 2, 2 * best_value / (root + np.abs(b - o)))
    lower = np.maximum(o - xi, best_value / (b + xi))
    upper = np.minimum(o + xi, best_value / np.maximum(b - xi, _ROUNDING_ERROR**2))
    values, lower, upper = (
        np.where(is_best, best_value, np.where(is_worst, 1, x)) for x in (values, lower, upper)
    )
    bounds = np.stack([lower, upper], axis=-1)
    other_sums = bounds.sum(axis=-2, keepdims=True) - bounds
    ranges = np.sort(bounds / (bounds + other_sums[..., ::-1]))
    return BestWorstSolution(values / values.sum(axis=-1, keepdims=True), xi[..., 0], ranges)


BEST_WORST_MODELS: dict[str, BestWorstModel] = {
    DEFAULT_BEST_WORST_MODEL: BestWorstModel(
        solve=_solve_linear_model,
        description="the linear best-worst model",
        citation=Citation(
            "Rezaei, 2016",
            "Rezaei, J. (2016). Best-worst multi-criteria decision-making method: Some properties and a linear "
            "model. Omega, 64, 126–130.",
        ),
    ),
    "nonlinear": BestWorstModel(
        solve=_solve_nonlinear_model,
        description="the non-linear best-worst model",
        citation=BEST_WORST_CITATION,
    ),
}


def compute_input_cr(products: Floats, best_to_worst: Floats) -> tuple[Floats, Ints]:
    """Return the input-based CR (...), and the index of the item that determines it; -1 if all are consistent."""
    deviations = np.abs(products - best_to_worst[..., None])
    max_deviation = deviations.max(axis=-1)
    is_consistent = max_deviation <= _ROUNDING_ERROR * best_to_worst
    denominator = best_to_worst**2 - best_to_worst
    cr = max_deviation / np.where(is_consistent | (denominator <= 0), np.inf, denominator)
    return cr, np.where(max_deviation > _ROUNDING_ERROR * best_to_worst, deviations.argmax(axis=-1), -1)


def get_input_cr_threshold(best_to_worst: Floats, n: int) -> Floats:
    """Return the threshold for the grade nearest to `best_to_worst`; NaN where none is published."""
    grades = np.rint(np.nan_to_num(best_to_worst))
    if not _MIN_TABULATED <= n <= _MAX_TABULATED:
        return np.full(np.shape(grades), np.nan)
    tabulated = np.clip(grades, _MIN_TABULATED, _MAX_TABULATED)
    thresholds = _THRESHOLDS[tabulated.astype(np.intp) - _MIN_TABULATED, n - _MIN_TABULATED]
    return np.where(tabulated == grades, thresholds, np.nan)
