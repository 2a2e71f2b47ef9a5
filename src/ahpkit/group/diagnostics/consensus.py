"""Goepel's consensus indicator S*."""

from dataclasses import dataclass

import numpy as np

from ahpkit._typing import Floats
from ahpkit.group.diagnostics.response_styles import estimate_max_log_ratio
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.scales import RECIPROCITY_TOLERANCE, SAATY_MAX, Rescaling, rescale_ratios
from ahpkit.result import Result

_MAX_LOW_CONSENSUS = 0.625
_LABEL_UPPER_BOUNDS = ((0.5, "very low"), (_MAX_LOW_CONSENSUS, "low"), (0.75, "moderate"), (0.875, "high"))


@dataclass(frozen=True, eq=False, repr=False)
class Consensus(Result):
    """The overlap of the individual priorities.

    Attributes
    ----------
    value : S*, from 0 (each favors a different item by the maximum ratio) to 1 (identical priorities)
    homogeneity : the same measure for an unbounded scale, which AHP-OS calls S
    respondent_count, excluded_count : the numbers of respondents with and without individual priorities
    max_ratio : the scale's maximum, M
    """

    value: float
    homogeneity: float
    respondent_count: int
    excluded_count: int
    max_ratio: float

    @property
    def label(self) -> str:
        """The category of S*, from "very low" to "very high", with the bounds that AHP-OS uses."""
        return next((label for bound, label in _LABEL_UPPER_BOUNDS if self.value <= bound), "very high")

    @property
    def is_low(self) -> bool:
        """Whether the category is "low" or "very low"."""
        return self.value <= _MAX_LOW_CONSENSUS

    @property
    def caption(self) -> str:
        text = (
            f"Consensus is {self.label}: S* is {self.value:.1%} among {self.respondent_count:,} respondents"
        )
        if self.excluded_count:
            text += f", without {self.excluded_count:,} whose judgments give no priorities"
        return f"{text}."


def compute_consensus(
    panel: Panel, weights: Floats, *, rescale: Rescaling = "linear", respondent_weights: Floats | None = None
) -> Consensus | None:
    """Compute S* from the entropy between the individual priorities, as Goepel's AHP-OS does.

    Returns None if fewer than two respondents have priorities, or there is only one item.

    Parameters
    ----------
    panel : the judgments before rescaling. M is the 95th percentile of their ratios if that exceeds 9.
    weights : ndarray (respondents, n), the individual priorities. Rows of NaN are excluded.
    rescale : the rescaling with which `weights` were computed; it is applied to M too

    >>> weights = np.array([[0.6, 0.3, 0.1], [0.5, 0.3, 0.2], [0.2, 0.7, 0.1]])
    >>> panel = Panel.from_matrices(weights[:, :, None] / weights[:, None, :])
    >>> compute_consensus(panel, weights).caption
    'Consensus is high: S* is 79.6% among 3 respondents.'
    """
    n = weights.shape[1]
    if respondent_weights is None:
        respondent_weights = np.ones(len(weights))
    is_missing = np.isnan(weights[:, 0]) & (respondent_weights > 0)
    is_included = ~is_missing & (respondent_weights > 0)
    if n < 2 or is_included.sum() < 2:
        return None
    weights = weights[is_included]
    proportions = respondent_weights[is_included] / respondent_weights[is_included].sum()
    beta_entropy = _compute_entropy(proportions @ weights) - proportions @ _compute_entropy(weights)
    overlap = min(1.0, float(np.exp(-beta_entropy)))
    max_ratio = float(rescale_ratios(np.array(SAATY_MAX, float), rescale, n))
    observed_max = float(np.exp(estimate_max_log_ratio(panel)))
    if rescale == "linear" and observed_max > SAATY_MAX * (1 + RECIPROCITY_TOLERANCE):
        max_ratio = observed_max
    # The entropy is lowest where one item weighs `max_ratio` times each other item.
    min_overlap = np.exp(_compute_entropy(np.append(max_ratio, np.ones(n - 1)) / (max_ratio + n - 1))) / n
    value = float(np.clip((overlap - min_overlap) / (1 - min_overlap), 0, 1))
    return Consensus(value, (overlap - 1 / n) / (1 - 1 / n), len(weights), int(is_missing.sum()), max_ratio)


def _compute_entropy(weights: Floats) -> Floats:
    return -(weights * np.log(np.maximum(weights, np.finfo(float).tiny))).sum(axis=-1)
