"""Scoring the cells of one layer, window by window."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ahpkit._typing import Bools
from ahpkit.decision.value_functions import apply_curve, apply_min_max
from ahpkit.errors import AhpError
from ahpkit.formatting import format_list
from ahpkit.study.layers import EXCLUDE, MAX_SCORE, Layer

if TYPE_CHECKING:
    from ahpkit.gis.rasters import RasterBand

# Values that programs write for NoData, often without tagging it.
_FILL_VALUES = frozenset({-9999, -99999, -32767, -32768, 65535, -(2**31), -(2**31) + 1, 2**31 - 1, 2**32 - 1})
_MIN_FLOAT_FILL_MAGNITUDE = 1e30
_NODATA_HINT = "If it marks missing cells, give it as 'nodata:' in the layer."


class WindowScores(NamedTuple):
    """For each cell: its class index or, in a continuous layer, its score. A missing cell has a valid one."""

    cells: np.ndarray
    is_missing: Bools
    is_excluded: Bools | None = None


class LayerScorer:
    """Applies a layer's rule to its band. `minimum` and `maximum` cover the valid cells that were read."""

    def __init__(self, layer: Layer, band: RasterBand) -> None:
        self.layer, self.band = layer, band
        self.minimum, self.maximum = math.inf, -math.inf
        self._excluded_classes = [index for index, score in enumerate(layer.class_scores) if score == EXCLUDE]
        # Consecutive codes from 0 up, the usual case, need no search.
        codes = list(layer.categories or [-1])
        is_consecutive = codes == list(range(max(int(codes[0]), 0), int(codes[0]) + len(codes)))
        self._category_range = (int(codes[0]), int(codes[-1])) if is_consecutive else None
        self._breaks, self._limits = tuple(layer.breaks or ()), (-math.inf, math.inf)
        if len(self._breaks) > len(layer.class_scores):
            self._breaks, self._limits = self._breaks[1:-1], (self._breaks[0], self._breaks[-1])
        elif not (layer.class_scores or layer.better or layer.curve):
            self._limits = 0, MAX_SCORE

    def _build_cell_error(self, window: Any, values: np.ndarray, is_invalid: Bools, problem: str) -> AhpError:
        index = int(is_invalid.argmax())
        location = self.band.format_location(window, index)
        return self.band.build_error(f"has the value {values.flat[index]!s} at {location}, {problem}")

    def read_values(self, window: Any) -> tuple[np.ndarray, Bools]:
        """Return the values, with a valid one in each missing cell if there is any, and the missing cells."""
        values, is_missing = self.band.read_window(window)
        for extreme in compute_valid_range(values, is_missing):
            if problem := self._find_problem(extreme):
                raise self._build_cell_error(window, values, (values == extreme) & ~is_missing, problem)
            with self.band.lock:
                self.minimum, self.maximum = (
                    min(self.minimum, float(extreme)),
                    max(self.maximum, float(extreme)),
                )
        return values, is_missing

    def _find_problem(self, extreme: Any) -> str | None:
        (lower, upper), number = self._limits, float(extreme)
        if self.layer.categories:
            return None
        if not math.isfinite(number):
            return "which has no score. Set such cells to NoData."
        if not lower <= extreme <= upper:
            if self.layer.breaks:
                return f"outside its classes, which span {lower:g} to {upper:g}. Extend the breaks. {_NODATA_HINT}"
            remedy = "Give the layer breaks, categories, a curve or 'better'."
            return f"which is not a score from 0 to {upper:g}. {remedy} {_NODATA_HINT}"
        if not self.band.declares_nodata and (
            number in _FILL_VALUES or abs(number) > _MIN_FLOAT_FILL_MAGNITUDE
        ):
            remedy = f"Add 'nodata: {number:.10g}' to the layer or, if the value is real, 'nodata: none'."
            return f"which usually means NoData, but the file does not say so. {remedy}"
        return None

    def score_window(self, window: Any) -> WindowScores:
        """Score one window. For min-max normalization, `read_values` must have seen every window first."""
        values, is_missing = self.read_values(window)
        layer = self.layer
        if layer.better:
            bounds = (self.minimum, self.maximum) if layer.better == "more" else (self.maximum, self.minimum)
            scores = (
                apply_min_max(values.astype(np.float64), *bounds) if self.minimum <= self.maximum else values
            )
            return WindowScores(scores.astype(np.float32), is_missing)
        if not layer.class_scores:
            scores = apply_curve(values, layer.curve) if layer.curve else values
            return WindowScores(scores.astype(np.float32, copy=False), is_missing)
        if layer.categories:
            indices = self._find_categories(window, values, is_missing)
        else:
            indices = count_breaks_reached(values, self._breaks)
        is_excluded = np.isin(indices, self._excluded_classes) if self._excluded_classes else None
        return WindowScores(indices, is_missing, is_excluded)

    def _find_categories(self, window: Any, values: np.ndarray, is_missing: Bools) -> np.ndarray:
        if (
            values.dtype.kind != "f"
            and (codes := self._category_range)
            and codes[0] <= self.minimum
            and self.maximum <= codes[-1]
            and not is_missing.all()
        ):
            values -= codes[0]
            return values.astype(np.uint8, copy=False)
        categories, numbers = self.layer.categories or {}, np.zeros(values.shape, np.uint8)
        for number, category in enumerate(categories, 1):
            operand = int(category) if values.dtype.kind != "f" and category.is_integer() else category
            numbers += (values == operand).view(np.uint8) * np.uint8(number)
        if (is_unlisted := (numbers == 0) & ~is_missing).any():
            unlisted = format_list(map(str, np.unique(values[is_unlisted])[:100]), 8)
            problem = (
                f"which is in none of its categories. Give {unlisted} a score, or 'exclude'. {_NODATA_HINT}"
            )
            raise self._build_cell_error(window, values, is_unlisted, problem)
        return numbers - (numbers > 0)


def compute_valid_range(values: np.ndarray, is_masked: Bools) -> tuple[Any, ...]:
    """Return the minimum and maximum of the unmasked cells, if there are any. Masked cells are overwritten."""
    if is_masked.all():
        values.fill(0)
        return ()
    if is_masked.any():
        np.copyto(values, values.flat[is_masked.argmin()], where=is_masked)  # Faster than a masked reduction.
    return values.min(), values.max()


def count_breaks_reached(values: np.ndarray, breaks: Iterable[float]) -> np.ndarray:
    """Return each cell's class index, as bytes. For few breaks this is many times faster than a binary search.

    A break is compared in the precision of `values`, so a float32 cell that holds 0.1 reaches the break 0.1.

    >>> count_breaks_reached(np.array([9, 10, 25]), [10, 20]).tolist()
    [0, 1, 2]
    """
    indices = np.zeros(values.shape, np.uint8)
    with np.errstate(over="ignore"):
        for limit in breaks:
            indices += (values >= (limit if values.dtype.kind == "f" else math.ceil(limit))).view(np.uint8)
    return indices
