"""The covariance of Theorem 2, the information criterion, and the respondents' influence values.

The parameters are the locations of items 2 to n with the first fixed at 0, as in the paper, followed
by the log bandwidth if it was fitted.
"""

from functools import cached_property

import numpy as np

from ahpkit._typing import Floats
from ahpkit.group.dpm.estimate import DpmEstimate
from ahpkit.group.dpm.model import GradeDistribution, subtract_mean
from ahpkit.group.dpm.objective import compute_grade_losses


def _invert_symmetric(matrix: Floats) -> Floats:
    """Return the pseudoinverse, which omits the directions in which the loss is flat."""
    return np.asarray(np.linalg.pinv(matrix, rcond=1e-12, hermitian=True), np.float64)


class DpmInference:
    """The statistics of one estimate, computed lazily."""

    def __init__(self, estimate: DpmEstimate) -> None:
        self.estimate, self.objective, self.data = estimate, estimate.objective, estimate.objective.data

    @cached_property
    def _distribution(self) -> GradeDistribution:
        return self.objective.predict(self.estimate.locations)

    @cached_property
    def _scores(self) -> list[Floats]:
        """The derivative of log p (pairs, grades) by the log ratio, and by the log bandwidth if it is free."""
        scores = [self.objective.model.differentiate_by_ratio(self._distribution)[0]]
        if self.estimate.bandwidth_status == "fitted":
            scores.append(self.objective.model.differentiate_by_bandwidth(self._distribution)[0])
        return scores

    def _assemble_blocks(self, blocks: list[list[Floats]]) -> Floats:
        """Sum each pair's 1 x 1 or 2 x 2 matrix over (log ratio, log bandwidth) into one over the parameters."""
        matrix = self.data.build_hessian(blocks[0][0])[1:, 1:]
        if len(blocks) == 1:
            return matrix
        mixed = self.data.sum_by_item(blocks[0][1])[1:]
        return np.block([[matrix, mixed[:, None]], [mixed, blocks[1][1].sum()]])

    def _compute_moments(self, weights: Floats, scores: list[Floats]) -> Floats:
        return self._assemble_blocks([[np.vecdot(weights, x * y) for y in scores] for x in scores])

    @cached_property
    def _sandwich_matrices(self) -> tuple[Floats, Floats]:
        """Theorem 2's inverse of B, and its A, with each pair weighted by its number of judgments."""
        p, power = self._distribution.p, np.exp(self.objective.alpha * self._distribution.log_p)
        b = self._compute_moments(self.data.totals[:, None] * p * power, self._scores)
        centered_scores = [subtract_mean(power * score, p) for score in self._scores]
        a = self._compute_moments(self.data.squared_totals[:, None] * p, centered_scores)
        return _invert_symmetric(b), a

    @cached_property
    def criterion(self) -> float:
        """N M (M - 1) times the paper's BHHJ-C, which is the AIC at alpha 0."""
        alpha = self.objective.alpha
        loss = np.vdot(self.data.counts, compute_grade_losses(self._distribution, alpha))
        offset = self.data.total / alpha if alpha else 0
        return float(2 * (loss - offset + np.vdot(*self._sandwich_matrices)))

    @cached_property
    def _inverse_normal_matrix(self) -> Floats:
        """The inverse (n, n) of the normal matrix of `fit_expected_judgments`."""
        return _invert_symmetric(self.data.build_constrained_hessian(self.data.totals))

    @cached_property
    def _jacobian(self) -> Floats:
        """The derivatives (parameters, n) of the centered log priorities."""
        data = self.data
        if self.estimate.bandwidth_status == "fixed":
            return np.eye(data.n)[1:] - 1 / data.n
        mean_derivatives = ((self._distribution.p * score) @ data.scale.logs for score in self._scores)
        by_ratio, *by_bandwidth = (data.totals * derivative for derivative in mean_derivatives)
        derivatives = np.vstack([data.build_hessian(by_ratio)[1:], *map(data.sum_by_item, by_bandwidth)])
        return derivatives @ self._inverse_normal_matrix

    def compute_covariance(self) -> Floats:
        """Return Theorem 2's covariance (n - 1, n - 1) of the priorities, with the first fixed at 1."""
        inverse_b, a = self._sandwich_matrices
        ratios = np.exp(self.estimate.log_weights[1:] - self.estimate.log_weights[0])
        bread = inverse_b @ (self._jacobian[:, 1:] - self._jacobian[:, :1]) * ratios
        return bread.T @ a @ bread

    @cached_property
    def _grade_gradients(self) -> list[Floats]:
        """The derivatives (pairs, grades) of one judgment's loss, including the penalty."""
        objective, distribution = self.objective, self._distribution
        gradients = [objective.compute_grade_gradients(distribution, score) for score in self._scores]
        if objective.penalty is not None:
            gradients[0] -= objective.penalty[:, None] * distribution.distance * objective.model.bandwidth
        return gradients

    @cached_property
    def _sensitivity(self) -> Floats:
        """The derivatives (parameters, n) of the centered log priorities by a perturbation of the gradient."""
        objective, distribution = self.objective, self._distribution
        blocks = [[objective.evaluate(self.estimate.locations).curvature]]
        if len(self._scores) > 1:
            score, logit_mixed, logit_second = objective.model.differentiate_by_bandwidth(distribution)
            mixed = objective.differentiate(distribution, self._scores[0], score, logit_mixed)[1]
            second = objective.differentiate(distribution, score, score, logit_second)[1]
            blocks = [[blocks[0][0], mixed], [mixed, second]]
        return -_invert_symmetric(self._assemble_blocks(blocks)) @ self._jacobian

    def compute_influence(self) -> Floats:
        """Return each respondent's first-order effect (respondents, n) on the log priorities."""
        data, cells = self.data, (self.data.pair_index, self.data.grade_index)
        by_ratio, *by_bandwidth = (table[cells] for table in self._grade_gradients)
        by_item = data.sum_by_respondent_and_item(by_ratio)[:, 1:]
        influence = np.column_stack([by_item, *map(data.sum_by_respondent, by_bandwidth)]) @ self._sensitivity
        if self.estimate.bandwidth_status != "fixed":
            # A respondent also changes the pairs' weights in `fit_expected_judgments`.
            expected = self._distribution.p @ data.scale.logs
            residuals = (expected - data.compute_log_ratios(self.estimate.log_weights))[data.pair_index]
            influence += data.sum_by_respondent_and_item(residuals) @ self._inverse_normal_matrix
        return influence

    def compute_total_variance(self) -> float:
        """Return the summed variance of the centered log priorities, treating judgments as independent."""
        meat = self._compute_moments(self.data.counts, self._grade_gradients)
        return float(np.vdot(self._sensitivity, meat @ self._sensitivity))
