"""Detecting the range of the judgment scale, by the same rule as screening and consensus."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ahpkit.group.diagnostics.response_styles import estimate_max_log_ratio
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.scales import RECIPROCITY_TOLERANCE, SAATY_MAX

_MAX_LOG_RATIO = math.log(SAATY_MAX * (1 + RECIPROCITY_TOLERANCE))


class DetectedScale(NamedTuple):
    """The range of the judgments. If `is_extended`, those above `SAATY_MAX` are too many to be outliers."""

    max_ratio: float
    out_of_range_count: int
    is_extended: bool


def detect_scale(panels: Sequence[Panel]) -> DetectedScale:
    """Return the range of the judgments in all `panels`."""
    maxima = [max(panel.log_ratio.max(initial=0), -panel.log_ratio.min(initial=0)) for panel in panels]
    out_of_range = [panel for panel, maximum in zip(panels, maxima, strict=True) if maximum > _MAX_LOG_RATIO]
    return DetectedScale(
        math.exp(max(maxima, default=0)),
        sum(int(np.count_nonzero(np.abs(panel.log_ratio) > _MAX_LOG_RATIO)) for panel in out_of_range),
        any(estimate_max_log_ratio(panel) > _MAX_LOG_RATIO for panel in out_of_range),
    )
