"""Each respondent's class for the whole study, and the shares of the classes."""

from collections.abc import Sequence

import numpy as np
lazy from scipy.special import ndtr

from ahpkit._typing import Floats
from ahpkit.group.aggregators.robust.batches import Batch
from ahpkit.group.aggregators.robust.parameters import RobustParameters
from ahpkit.group.aggregators.robust.posterior import BatchPosterior

_INATTENTIVE_CLASS_COUNT = 3  # Random grades; one grade throughout; random end grades.
_MIN_RELIABILITY = 1e-6  # Keeps items connected that only an inattentive respondent compared.


class RespondentClasses:
    """The mixture over respondents. Attentive classes come first, one for each residual variance.

    Attributes
    ----------
    is_exempt : whether priorities explain all of a respondent's judgments without error
    weights : each respondent's mean weight in the comparisons
    reliability : each respondent's probability of being attentive
    view_shares : (residual variances, views), the shares of the between-respondent variances in each class
    """

    def __init__(self, batches: Sequence[Batch], count: int, parameters: RobustParameters) -> None:
        self._parameters, self._split = parameters, len(parameters.residual_variances)
        self._grade_logs = batches[0].scale.logs[len(batches[0].scale.logs) // 2 :]
        totals = np.zeros((3, count))
        self._grade_counts = np.zeros((len(self._grade_logs), count))
        self._inattentive = np.zeros((_INATTENTIVE_CLASS_COUNT, count))
        for batch in batches:
            batch.add_by_respondent(
                totals, np.array([~batch.is_consistent, batch.weights, batch.lengths > 0])
            )
            batch.add_by_respondent(self._grade_counts, batch.grade_counts)
            batch.add_by_respondent(self._inattentive, batch.inattentive_log_likelihoods)
        self.is_exempt, self.weights = totals[0] == 0, totals[1] / np.maximum(totals[2], 1)
        self._inattentive[:, self.is_exempt] = -np.inf
        self.reliability = np.ones(count)
        sizes = self._split, _INATTENTIVE_CLASS_COUNT
        prior_counts = parameters.attentive_prior_count, parameters.inattentive_prior_count
        self._class_prior = np.repeat(np.divide(prior_counts, sizes), sizes)
        view_count = len(parameters.conforming_variances + parameters.independent_variances)
        self._view_prior = np.full(
            (self._split, view_count), parameters.view_prior_count / self._split / view_count
        )
        self._set_shares(self._class_prior, self._view_prior)

    def _set_shares(self, class_counts: Floats, view_counts: Floats) -> None:
        self.shares = class_counts / class_counts.sum()
        self.view_shares = view_counts / view_counts.sum(axis=1, keepdims=True)

    def _compute_grade_factors(self, counts: Floats) -> Floats:
        """Return the log ratio of each grade's count under a normal curve to its count by attentive respondents.

        Real respondents favor some grades. Without this, a popular high grade would be evidence of randomness.
        """
        logs, prior_count = self._grade_logs, self._parameters.grade_prior_count
        total = counts.sum(axis=-1, keepdims=True) + 1e-9
        sd = np.sqrt((counts @ logs**2)[..., None] / total) + 1e-9
        expected = 2 * total * np.diff(ndtr((logs[1:] + logs[:-1]) / (2 * sd)), prepend=0.5, append=1)
        factors = (expected + prior_count) / (counts + prior_count)
        return np.asarray(np.log(factors.clip(*self._parameters.grade_factor_bounds)))

    def update(self, posteriors: Sequence[BatchPosterior], fixed_reliability: Floats | None = None) -> None:
        """Compute the class probabilities from all of each respondent's matrices, and then the shares."""
        attentive = np.repeat(np.log(self.shares[: self._split, None]), len(self.weights), axis=1)
        log_view_shares = np.log(self.view_shares)[..., None]
        for posterior in posteriors:
            posterior.batch.add_by_respondent(attentive, posterior.compute_evidence(log_view_shares))
        inattentive = self._inattentive + np.log(self.shares[self._split :, None])

        maxima = attentive.max(axis=0)
        conditional = np.exp(attentive - maxima)
        totals = conditional.sum(axis=0)
        conditional /= totals
        # The noisiest class is left out, or random respondents in it would make their own grades look popular.
        grade_counts = self._grade_counts @ (self.weights * self.reliability * (1 - conditional[-1]))
        inattentive[0] += self._compute_grade_factors(grade_counts) @ self._grade_counts
        inattentive -= maxima + np.log(totals)
        odds = np.exp(inattentive - (shifts := inattentive.max(axis=0, initial=0)))
        denominators = np.exp(-shifts) + odds.sum(axis=0)
        reliability = np.exp(-shifts) / denominators if fixed_reliability is None else fixed_reliability
        self.reliability = np.maximum(reliability, _MIN_RELIABILITY)

        view_counts = self._view_prior.copy()
        for posterior in posteriors:
            respondents = posterior.batch.respondents
            view_counts += posterior.set_classes(
                conditional.take(respondents, axis=1), self.reliability[respondents]
            )
        class_counts = conditional @ (self.weights * self.reliability), odds @ (self.weights / denominators)
        self._set_shares(np.concatenate(class_counts) + self._class_prior, view_counts)
