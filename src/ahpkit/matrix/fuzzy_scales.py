"""Fuzzy scales, which give each crisp grade a triangular number."""

import re
from dataclasses import replace
from fractions import Fraction

import numpy as np

from ahpkit._typing import Floats
from ahpkit.errors import AhpError
from ahpkit.matrix.fuzzy_judgments import build_reciprocal_bounds
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.scales import MAX_RATIO

type FuzzyScale = frozendict[float, tuple[float, ...]]

DEFAULT_FUZZY_SCALE = "plus-minus-1"

_PLUS_MINUS_1: FuzzyScale = frozendict(
    {1: (1, 1, 1), **{x: (x - 1, x, x + 1) for x in range(2, 9)}, 9: (9, 9, 9)}
)
FUZZY_SCALES: frozendict[str, FuzzyScale] = frozendict(
    {
        DEFAULT_FUZZY_SCALE: _PLUS_MINUS_1,
        "open-top": _PLUS_MINUS_1 | {9: (8, 9, 10)},
        "fuzzy-equal": _PLUS_MINUS_1 | {1: (1 / 2, 1, 2), 9: (8, 9, 9)},
        "plus-minus-2": frozendict(
            {1: (1 / 3, 1, 3), **{x: (max(1, x - 2), x, min(9, x + 2)) for x in range(2, 10)}}
        ),
        "half-steps": frozendict(
            {1: (1, 1, 1), **{x: ((x - 1) / 2, x / 2, min(x + 1, 9) / 2) for x in range(2, 10)}}
        ),
    }
)

_NUMBER = r"\s*(\d{1,20}(?:\.\d{1,20}|/[1-9]\d{0,20})?)\s*"
_ENTRY = re.compile(rf"{_NUMBER}[=:]\s*\(?{_NUMBER},{_NUMBER},{_NUMBER}\)?\s*")


def parse_fuzzy_scale(text: str) -> FuzzyScale:
    """Return the scale for a name, or for a list of grades with their triangular numbers.

    >>> parse_fuzzy_scale("1=1,1,1; 3=2,3,4")[3]
    (2.0, 3.0, 4.0)
    """
    if (name := str(text).strip().lower()) in FUZZY_SCALES:
        return FUZZY_SCALES[name]
    scale = {}
    for entry in name.removesuffix(";").split(";"):
        if not (match := _ENTRY.fullmatch(entry)):
            raise AhpError(
                f"Cannot read the fuzzy scale at {entry.strip()!r}. Give {', '.join(FUZZY_SCALES)}, or grades "
                'with their triangular numbers, such as "1=1,1,1; 3=2,3,4; 9=8,9,9".'
            )
        grade, lower, middle, upper = (float(Fraction(number)) for number in match.groups())
        if (
            not (1 <= grade <= MAX_RATIO and 1 / MAX_RATIO <= lower <= middle <= upper <= MAX_RATIO)
            or grade in scale
        ):
            raise AhpError(
                f"The fuzzy scale has the entry {entry.strip()!r}. Give each grade of at least 1 once, with a "
                "positive lower bound, middle value and upper bound in that order."
            )
        scale[grade] = lower, middle, upper
    return frozendict({1.0: (1.0, 1.0, 1.0)} | scale)


def fuzzify_ratios(ratios: Floats, scale: FuzzyScale) -> Floats:
    """Return a triangular number (ratios, 3) for each ratio. One below 1 gets the reciprocal of its reciprocal's.

    Between grades, the numbers are interpolated on the log scale. Above the scale, they are in proportion
    to the highest grade's.
    """
    grades = sorted(scale)
    log_factors = np.log([scale[grade] for grade in grades]) - np.log(grades)[:, None]
    magnitudes = np.maximum(ratios, 1 / ratios)
    factors = [np.interp(np.log(magnitudes), np.log(grades), column) for column in log_factors.T]
    numbers = magnitudes[:, None] * np.exp(np.column_stack(factors))
    return np.where(ratios[:, None] < 1, 1 / numbers[:, ::-1], numbers)


def fuzzify_panel(panel: Panel, scale: FuzzyScale) -> Panel:
    """Return a crisp `panel` with each judgment replaced by its triangular number."""
    numbers = fuzzify_ratios(panel.value, scale)
    return replace(panel, value=numbers[:, 1], bounds=build_reciprocal_bounds(numbers[:, ::2]))
