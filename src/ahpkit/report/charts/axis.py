"""Chart axes with round tick values, and the scales of the values that they display."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.formatting import argsort_descending, format_percent

_MAX_STEPS = 5
_TOLERANCE = 1e-9


class Axis(NamedTuple):
    """A linear range. Each of `ticks` is a value and its label."""

    low: float
    high: float
    ticks: Sequence[tuple[float, str]]
    title: str = ""

    def clip(self, value: float) -> float:
        return min(max(value, self.low), self.high)

    def normalize(self, value: float) -> float:
        """Map `value` from the range to [0, 1]."""
        return (self.clip(value) - self.low) / (self.high - self.low)


def build_axis(
    high: float, title: str = "", *, low: float = 0.0, format_tick: Callable[[float], str] = "{:g}".format
) -> Axis:
    """Build an axis that covers `low` to `high` in steps of 1, 2 or 5 times a power of ten.

    >>> [label for _, label in build_axis(0.37).ticks]
    ['0', '0.1', '0.2', '0.3', '0.4']
    """
    span = high - low if high > low else 1.0
    power = 10.0 ** math.floor(math.log10(span / _MAX_STEPS))
    steps = (power * factor for factor in (1, 2, 5, 10))
    step = next(step for step in steps if span / step <= _MAX_STEPS + _TOLERANCE)
    multiples = range(math.floor(low / step + _TOLERANCE), math.ceil((low + span) / step - _TOLERANCE) + 1)
    ticks = [(multiple * step, format_tick(multiple * step)) for multiple in multiples]
    return Axis(ticks[0][0], ticks[-1][0], ticks, title)


def build_percent_axis(high: float, title: str = "", *, low: float = 0.0) -> Axis:
    """Build an axis labeled in percent. Its last step is cut short if `high` fills less than half of it."""
    axis = build_axis(high, title, low=low, format_tick=lambda fraction: f"{100 * fraction:g}%")
    last_step_start = axis.ticks[-2][0]
    if last_step_start < high < (last_step_start + axis.high) / 2:
        return axis._replace(high=1.02 * high, ticks=axis.ticks[:-1])
    return axis


class ValueScale(NamedTuple):
    """How to display and order values. The default suits weights; a scoring method may need another."""

    is_share: bool = True
    lower_is_better: bool = False

    def format_value(self, value: float) -> str:
        return format_percent(value) if self.is_share else f"{value:.4g}"

    def argsort_values(self, values: Floats) -> Ints:
        """Return the indices of `values`, the best first."""
        return argsort_descending(-values if self.lower_is_better else values)

    def build_axis(self, arrays: Sequence[Floats], title: str = "") -> Axis:
        """Build an axis that covers 0 and every value of `arrays` that is not NaN."""
        values = np.nan_to_num(np.concatenate([[0], *map(np.ravel, arrays)]))
        if self.is_share:
            return build_percent_axis(float(values.max()), title)
        return build_axis(float(values.max()), title, low=float(values.min()))


SHARE_SCALE = ValueScale()
