"""Dividing a finished map into five suitability classes."""

import math
from collections.abc import Sequence
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np

from ahpkit._typing import Floats
from ahpkit.errors import AhpError
from ahpkit.gis.cell_scores import count_breaks_reached
from ahpkit.gis.result import CLASS_NAMES, EXCLUDED_CODE, NODATA_CODE, UNCERTAIN_OFFSET
from ahpkit.messages import Option

_NORMAL_QUANTILE = 1.959964
_MAX_PREVIEW_SIZE = 900
_RELATIVE_TOLERANCE = (
    1e-6  # The rounding error of a float32 sum must not decide the class of a score on a break.
)


def validate_class_breaks(breaks: Any) -> tuple[float, ...] | None:
    if breaks is None:
        return None
    values = list(breaks) if isinstance(breaks, Sequence | np.ndarray) else []
    is_numeric = all(isinstance(value, Real) and math.isfinite(value) for value in values)
    if not is_numeric or len(values) != len(CLASS_NAMES) - 1 or any(a >= b for a, b in pairwise(values)):
        raise AhpError(t"{Option('class_breaks')} takes four scores in ascending order; got {breaks!r}.")
    return tuple(map(float, values))


def compute_class_breaks(minimum: float, maximum: float, inner_breaks: Sequence[float] | None) -> Floats:
    """Return the six limits of the classes: by default, equal intervals from `minimum` to `maximum`."""
    if inner_breaks:
        return np.array([min(minimum, inner_breaks[0]), *inner_breaks, max(maximum, inner_breaks[-1])])
    return np.linspace(minimum, maximum, len(CLASS_NAMES) + 1)


class ClassTally:
    """Counts the cells of each code in each row of a map, and samples a preview of the codes."""

    def __init__(self, shape: tuple[int, int], class_breaks: Floats) -> None:
        self._breaks = (class_breaks[1:-1] * (1 - _RELATIVE_TOLERANCE)).tolist()
        if class_breaks[0] >= class_breaks[-1] * (1 - _RELATIVE_TOLERANCE):
            self._breaks = [-math.inf, -math.inf, math.inf, math.inf]  # A constant map is "Moderate".
        self._step = math.ceil(max(shape) / _MAX_PREVIEW_SIZE)
        self.row_counts = np.zeros((shape[0], UNCERTAIN_OFFSET), np.int64)
        self.uncertain_counts = np.zeros(len(CLASS_NAMES), np.int64)
        self.preview = np.zeros([math.ceil(size / self._step) for size in shape], np.uint8)

    def assign_codes(self, scores: np.ndarray, deviations: np.ndarray | None = None) -> np.ndarray:
        """Return each cell's code, as in `Overlay.preview`."""
        codes = count_breaks_reached(scores, self._breaks)
        np.copyto(codes, EXCLUDED_CODE, where=scores < 0)
        np.copyto(codes, NODATA_CODE, where=np.isnan(scores))
        if deviations is not None:
            margins = np.float32(_NORMAL_QUANTILE) * deviations
            lower, upper = (
                count_breaks_reached(bound, self._breaks) for bound in (scores - margins, scores + margins)
            )
            codes += ((lower != upper) & (codes < EXCLUDED_CODE)).view(np.uint8) * np.uint8(UNCERTAIN_OFFSET)
        return codes

    def add_codes(self, top: int, left: int, codes: np.ndarray) -> None:
        for code in range(int(codes.max()) + 1):
            counts = np.bitwise_count(np.packbits(codes == code, axis=1)).sum(axis=1, dtype=np.int64)
            self.row_counts[top : top + len(codes), code % UNCERTAIN_OFFSET] += counts
            if code >= UNCERTAIN_OFFSET:
                self.uncertain_counts[code - UNCERTAIN_OFFSET] += counts.sum()
        sample = codes[-top % self._step :: self._step, -left % self._step :: self._step]
        row, column = math.ceil(top / self._step), math.ceil(left / self._step)
        self.preview[row : row + sample.shape[0], column : column + sample.shape[1]] = sample
