"""Validation and normalization of respondent weights."""

import numpy as np
from numpy.typing import ArrayLike

from ahpkit._typing import Floats
from ahpkit.errors import AhpError
from ahpkit.frozen import freeze_value
from ahpkit.matrix.panel import Panel

_SINGLE_WEIGHT: Floats = freeze_value(np.ones(1))  # Shared by all comparisons of one person's model.


def normalize_respondent_weights(panel: Panel, respondent_weights: ArrayLike | None) -> Floats:
    """Validate `respondent_weights`, and scale them to sum to 1 over the respondents with judgments."""
    count = panel.respondent_count
    weights = None if respondent_weights is None else _validate_weights(respondent_weights, count)
    if panel.item_count > 1 and not len(panel.value):
        raise AhpError("No respondent judged any pair. Give at least one judgment.")
    if weights is None and count == 1:
        return _SINGLE_WEIGHT
    is_included = np.full(count, panel.item_count == 1)  # A single item needs no judgments.
    is_included[panel.respondent_index] = True
    if weights is None or not count:
        return is_included / np.count_nonzero(is_included)
    weights *= is_included
    if not (max_weight := weights.max()):
        raise AhpError("Every respondent with judgments has the weight 0. Give one a positive weight.")
    weights /= max_weight  # Prevents overflow in the sum.
    return weights / weights.sum()


def _validate_weights(respondent_weights: ArrayLike, count: int) -> Floats:
    try:
        weights = np.array(respondent_weights, np.float64)
    except TypeError, ValueError:
        raise AhpError("Respondent weights are numbers. Give a list with one for each respondent.") from None
    if weights.shape != (count,):
        raise AhpError(
            f"Got respondent weights of shape {weights.shape} for {count:,} respondents. Give one for each."
        )
    if (is_invalid := ~(np.isfinite(weights) & (weights >= 0))).any():
        index = is_invalid.argmax()
        raise AhpError(
            f"Respondent {index + 1} has the weight {weights[index]:g}. Give a number of at least 0."
        )
    return weights


def compute_effective_sample_size(weights: Floats) -> float:
    """Return Kish's effective sample size."""
    return float(weights.sum() ** 2 / (weights @ weights)) if len(weights) > 1 else float(len(weights))
