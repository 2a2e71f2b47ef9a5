"""Judgment scales, the formatting of ratios, and the rescalings of AHP-OS."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.errors import AhpError, require_choice
from ahpkit.frozen import Frozen

MAX_RATIO = 1e12
MAX_GRADES = 201
SAATY_MAX = 9
# Two cells whose product is this close to 1 are one judgment and its rounded reciprocal.
RECIPROCITY_TOLERANCE = 0.05 + 1e-12

_SAATY_GRADES = frozendict(
    saaty=range(1, 10), saaty17=range(1, 10), saaty9=range(1, 10, 2), saaty7=range(1, 8, 2)
)
_SCALE_HINT = "Give saaty, saaty9, saaty7, a power scale such as power(2,3), or grades such as 1,3,5."
_MAX_LINEAR_SEARCH_BOUNDS = 16  # Up to this size, counting is three times as fast as binary search.


@dataclass(frozen=True, eq=False)
class Scale(Frozen):
    """The permitted judgments: ascending ratios, each with its reciprocal."""

    name: str
    grades: Floats

    @cached_property
    def logs(self) -> Floats:
        """The logarithms of the grades."""
        return np.log(self.grades)

    def find_nearest_index(self, log_ratios: Floats) -> Ints:
        """Return the index of the grade nearest to each log ratio. A tie rounds towards 1."""
        bounds = (self.logs[1:] + self.logs[:-1]) / 2
        bounds += 1e-12 * np.sign(bounds)
        if len(bounds) > _MAX_LINEAR_SEARCH_BOUNDS:
            return np.searchsorted(bounds, log_ratios)
        return np.less.outer(bounds, log_ratios).sum(axis=0, dtype=np.uint8).astype(np.intp)

    def round(self, ratios: Floats) -> Floats:
        """Round each ratio to the nearest grade on the log scale. NaN stays NaN."""
        return np.where(np.isnan(ratios), np.nan, self.grades[self.find_nearest_index(np.log(ratios))])


type ScaleLike = Scale | str | Iterable[float]


def build_power_scale(base: float, steps: int) -> Scale:
    """Return Kurata and Hamada's C(psi, omega): the powers of `base` from ``-steps`` to `steps`.

    >>> build_power_scale(2, 2).grades.tolist()
    [0.25, 0.5, 1.0, 2.0, 4.0]
    """
    if not (base > 1 and 1 <= steps <= MAX_GRADES // 2 and steps * math.log10(base) <= math.log10(MAX_RATIO)):
        raise AhpError(
            f"A power scale needs a base above 1, 1 to {MAX_GRADES // 2} steps and a largest grade of at most "
            f"{MAX_RATIO:g}; got base {base:g} and {steps} steps. An example is power(2,3)."
        )
    return _build_scale([float(base) ** step for step in range(steps + 1)], f"power({base:g},{steps})")


def parse_scale(scale: ScaleLike) -> Scale:
    """Return the scale for a name or a list of grades. Missing reciprocals are added.

    >>> parse_scale("1, 2, 4").grades.tolist()
    [0.25, 0.5, 1.0, 2.0, 4.0]
    """
    if isinstance(scale, Scale):
        return scale
    return _parse_scale_text(scale) if isinstance(scale, str) else _build_scale(scale)


@lru_cache(maxsize=32)
def _parse_scale_text(text: str) -> Scale:
    name = text.strip().lower()
    if name in _SAATY_GRADES:
        return _build_scale(_SAATY_GRADES[name], name)
    if match := re.fullmatch(r"power[(:]\s*(\d+(?:\.\d+)?)\s*[,:]\s*(\d+)\s*\)?", name):
        return build_power_scale(float(match[1]), int(match[2]))
    try:
        fractions = [token.partition("/") for token in re.split(r"[,;\s]+", name)]
        grades = [float(numerator) / float(denominator or 1) for numerator, _, denominator in fractions]
    except ValueError, ZeroDivisionError:
        raise AhpError(f"Cannot read the scale {text!r}. {_SCALE_HINT}") from None
    if len(grades) == 1:  # "9" probably means a nine-point scale, not the two grades 9 and 1/9.
        raise AhpError(f"One number, {text!r}, does not say which grades the scale has. {_SCALE_HINT}")
    return _build_scale(grades)


def _build_scale(grades: Iterable[float], name: str | None = None) -> Scale:
    try:
        ratios = [float(grade) for grade in grades]
    except TypeError, ValueError:
        raise AhpError(f"Cannot read the scale {grades!r}. {_SCALE_HINT}") from None
    if not all(1 / MAX_RATIO <= ratio <= MAX_RATIO for ratio in ratios):
        raise AhpError(f"The grades of a scale are positive, finite ratios; got {ratios}. {_SCALE_HINT}")
    upper = {ratio for ratio in ratios if ratio >= 1}
    lower = [ratio for ratio in ratios if ratio < 1]
    upper |= {
        1 / ratio for ratio in lower if all(abs(ratio * grade - 1) > RECIPROCITY_TOLERANCE for grade in upper)
    }
    all_grades = np.array(sorted(upper | {1 / grade for grade in upper}))
    if not 2 <= len(all_grades) <= MAX_GRADES:
        raise AhpError(f"A scale has 2 to {MAX_GRADES} grades; got {len(all_grades)}. {_SCALE_HINT}")
    return Scale(name or ",".join(f"{grade:g}" for grade in sorted(upper)), all_grades)


def format_ratio(ratio: float) -> str:
    """Format a ratio, as a unit fraction where it is one.

    >>> format_ratio(3.0), format_ratio(1 / 7), format_ratio(0.4)
    ('3', '1/7', '0.4')
    """
    if ratio < 1 and math.isclose(1 / ratio, round(1 / ratio), rel_tol=1e-4) and round(1 / ratio) > 1:
        return f"1/{round(1 / ratio)}"
    return f"{ratio:.0f}" if ratio >= 100 else f"{ratio:.3g}"


type Rescaling = Literal[
    "linear",
    "logarithmic",
    "square-root",
    "inverse-linear",
    "balanced",
    "balanced-n",
    "adaptive-balanced",
    "adaptive",
    "power",
    "geometric",
]


def _rescale_adaptive_balanced(x: Floats, n: int) -> Floats:
    weight = 1 / n + (0.9 - 1 / n) * (x - 1) / 8
    return (n - 1) * weight / (1 - weight)


# The formulas of Goepel (2018), for a grade x from 1 to 9 and n items.
RESCALINGS: frozendict[str, Callable[[Floats, int], Floats]] = frozendict(
    {
        "linear": lambda x, n: x,
        "logarithmic": lambda x, n: np.log2(x + 1),
        "square-root": lambda x, n: np.sqrt(x),
        "inverse-linear": lambda x, n: 9 / (10 - x),
        "balanced": lambda x, n: (9 + x) / (11 - x),
        "balanced-n": lambda x, n: (9 + (n - 1) * x) / (9 + n - x),
        "adaptive-balanced": _rescale_adaptive_balanced,
        "adaptive": lambda x, n: x ** (1 + math.log(n - 1) / math.log(9)),
        "power": lambda x, n: x**2,
        "geometric": lambda x, n: 2 ** (x - 1),
    }
)


def rescale_ratios(ratios: Floats, name: Rescaling, n: int) -> Floats:
    """Map ratios of any shape from the 1 to 9 scale to another, for a comparison of `n` items.

    A ratio below 1 maps to the reciprocal of the value for its reciprocal.
    """
    require_choice("rescaling", name, RESCALINGS)
    if name == "linear" or n == 1:
        return ratios
    require_rescalable(ratios, name)
    mapped = RESCALINGS[name](np.minimum(np.maximum(ratios, 1 / ratios), SAATY_MAX), n)
    return np.where(ratios >= 1, mapped, 1 / mapped)


def require_rescalable(ratios: Floats, name: Rescaling) -> None:
    """Raise AhpError if a ratio is outside the rescaling's domain, where several formulas have a pole."""
    if name == "linear":
        return
    magnitudes = np.maximum(ratios, 1 / ratios)
    if (magnitudes > SAATY_MAX * (1 + RECIPROCITY_TOLERANCE)).any():  # 0.11 is a rounded 1/9.
        raise AhpError(
            f"The {name} rescaling is defined for judgments from 1/9 to 9, but one is "
            f"{np.nanmax(magnitudes):.4g} to 1. Correct that judgment, or omit the rescaling."
        )


def append_rescaling(description: str, name: Rescaling) -> str:
    """Append the rescaling, if any, to the description of a method."""
    return description if name == "linear" else f"{description}, {name} rescaling"
