"""The BHHJ divergence between the grade counts and the model (Definition 2), by pair.

The loss is the paper's H summed over the judgments rather than averaged, plus 1 / alpha for each judgment,
so that it tends to the negative log likelihood as alpha tends to 0.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ahpkit._typing import Floats
from ahpkit.group.dpm.grade_counts import GradeCounts
from ahpkit.group.dpm.model import GradeDistribution, ResponseModel, subtract_mean


class PairTerms(NamedTuple):
    """Each pair's loss and its first two derivatives by the log ratio: (..., pairs)."""

    loss: Floats
    gradient: Floats
    curvature: Floats


def compute_grade_losses(distribution: GradeDistribution, alpha: float) -> Floats:
    """Return the loss (..., grades) of one judgment at each grade."""
    if alpha == 0:
        return -distribution.log_p
    power_minus_one = np.expm1(alpha * distribution.log_p)
    return np.vecdot(distribution.p, power_minus_one)[..., None] - (1 + 1 / alpha) * power_minus_one


@dataclass(frozen=True, eq=False)
class DpmObjective:
    """The function that a fit minimizes.

    With `penalty` (pairs,), each judgment adds ``penalty / 2`` times its squared log residual to the loss.
    """

    data: GradeCounts
    model: ResponseModel
    alpha: float
    penalty: Floats | None = None

    def predict(self, log_weights: Floats) -> GradeDistribution:
        """Return each pair's grade distribution at the log priorities (..., n)."""
        return self.model.predict(self.data.compute_log_ratios(log_weights))

    def evaluate(self, log_weights: Floats) -> PairTerms:
        """Return each pair's loss and derivatives at the log priorities (..., n)."""
        distribution = self.predict(log_weights)
        score, logit_curvature = self.model.differentiate_by_ratio(distribution)
        loss = np.vecdot(self.data.counts, compute_grade_losses(distribution, self.alpha))
        gradient, curvature = self.differentiate(distribution, score, score, logit_curvature)
        if self.penalty is not None:
            weights = self.penalty[:, None] * self.data.counts
            residuals = distribution.distance * self.model.bandwidth
            loss += np.vecdot(weights, residuals * residuals) / 2
            gradient -= np.vecdot(weights, residuals)
            curvature += weights.sum(axis=-1)
        return PairTerms(loss, gradient, curvature)

    def differentiate(
        self, distribution: GradeDistribution, score_x: Floats, score_y: Floats, logit_xy: Floats | float
    ) -> tuple[Floats, Floats]:
        """Return the derivatives d/dx and d2/dxdy of each pair's divergence, for two parameters x and y.

        The scores are the derivatives of log p, and `logit_xy` is the logits' mixed second derivative.
        """
        power = (1 + self.alpha) * np.exp(self.alpha * distribution.log_p)
        expected = self.data.totals[:, None] * distribution.p
        residuals = (expected - self.data.counts) * power
        product = score_x * score_y
        log_p_xy = subtract_mean(product + logit_xy, distribution.p) - product
        curvature = np.vecdot(expected * power + self.alpha * residuals, product)
        curvature += np.vecdot(residuals, log_p_xy)
        return np.vecdot(residuals, score_x), curvature

    def compute_grade_gradients(self, distribution: GradeDistribution, score: Floats) -> Floats:
        """Return the derivative (pairs, grades) of one judgment's divergence by the parameter of `score`."""
        power = np.exp(self.alpha * distribution.log_p)
        return -(1 + self.alpha) * subtract_mean(power * score, distribution.p)
