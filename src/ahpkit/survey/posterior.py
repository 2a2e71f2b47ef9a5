"""A normal posterior on the log weights of every comparison of a model, from unfinished judgments."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ahpkit._typing import Floats
from ahpkit.matrix.least_squares import build_laplacian

# Priors for one respondent, each worth `_PRIOR_DF` observations: the variance of a judgment's log error,
# and of the log weights within a comparison.
_PRIOR_ERROR_VARIANCE = 0.45**2
_PRIOR_WEIGHT_VARIANCE = 1.0
_PRIOR_DF = 2
_MIN_WEIGHT_VARIANCE = 0.1
_EIGENVALUE_TOLERANCE = 1e-9


class JudgmentTotals(NamedTuple):
    """Sufficient statistics. Every comparison is padded to the largest item count, n.

    Attributes
    ----------
    counts : ndarray (comparisons, n, n), symmetric
    net_sums : ndarray (comparisons, n), each item's sum of log ratios
    """

    counts: Floats
    net_sums: Floats
    sum_of_squares: float


def sum_judgments(rows: Floats, item_counts: Sequence[int]) -> JudgmentTotals:
    """Sum `rows` (k, 5) of (comparison index, i, j, mean log ratio, judgment count)."""
    n = max(item_counts)
    cells, (logs, weights) = tuple(rows[:, :3].T.astype(np.intp)), rows[:, 3:].T
    counts, sums = np.zeros((2, len(item_counts), n, n))
    np.add.at(counts, cells, weights)
    np.add.at(sums, cells, weights * logs)
    return JudgmentTotals(counts + counts.mT, sums.sum(axis=2) - sums.sum(axis=1), float(weights @ logs**2))


class Posterior:
    """The posterior of the log weights, computed in the eigenbasis of each comparison graph's Laplacian.

    Both variances are estimated from the judgments, and shrunk towards their priors.

    Attributes
    ----------
    mean, least_squares : ndarray (comparisons, n)
        The posterior mean, and the estimate without a prior, which an analysis reports.
    is_linked : whether the judgments connect the items of every comparison
    """

    def __init__(self, totals: JudgmentTotals, item_counts: Sequence[int]) -> None:
        self.totals, self.item_counts = totals, item_counts
        eigenvalues, self._basis = np.linalg.eigh(build_laplacian(totals.counts))
        is_observed = eigenvalues > _EIGENVALUE_TOLERANCE
        rank = int(is_observed.sum())
        self.is_linked = rank == sum(item_counts) - len(item_counts)
        inverses = np.divide(1, eigenvalues, out=np.zeros_like(eigenvalues), where=is_observed)
        projections = np.vecmat(totals.net_sums, self._basis)
        estimates = projections * inverses
        rss = max(totals.sum_of_squares - np.vdot(estimates, projections), 0)
        self.residual_df = totals.counts.sum() / 2 - rank
        self._df = _PRIOR_DF + self.residual_df
        self.error_variance = (_PRIOR_DF * _PRIOR_ERROR_VARIANCE + rss) / self._df
        signal = np.vdot(estimates, estimates) - self.error_variance * inverses.sum()
        weight_variance = (_PRIOR_DF * _PRIOR_WEIGHT_VARIANCE + signal) / (_PRIOR_DF + rank)
        ridge = self.error_variance / max(weight_variance, _MIN_WEIGHT_VARIANCE)
        self._variances = self.error_variance / (eigenvalues + ridge)
        self.mean = np.matvec(self._basis, projections / (eigenvalues + ridge))
        self.least_squares = np.matvec(self._basis, estimates)

    def compute_covariance(self) -> Floats:
        """Return the covariance (comparisons, n, n)."""
        return (self._basis * self._variances[:, None]) @ self._basis.mT

    def draw_log_weights(self, count: int, rng: np.random.Generator) -> Floats:
        """Draw (count, comparisons, n) from Student's t, since the error variance is an estimate."""
        scales = np.sqrt(self._df / rng.chisquare(self._df, count))[:, None, None]
        return self.mean + scales * _draw_normal(self._basis, self._variances, count, rng)

    def draw_final_estimates(self, log_weights: Floats, rng: np.random.Generator) -> Floats:
        """For each draw of `log_weights`, simulate the unjudged pairs and return the least-squares estimate."""
        sizes = np.array(self.item_counts)[:, None]
        is_item = np.arange(self.mean.shape[1]) < sizes
        is_unjudged = is_item[:, :, None] & is_item[:, None] & (self.totals.counts == 0)
        laplacian = build_laplacian(is_unjudged.astype(np.float64))
        eigenvalues, basis = np.linalg.eigh(laplacian)
        errors = _draw_normal(basis, self.error_variance * np.maximum(eigenvalues, 0), len(log_weights), rng)
        net_sums = self.totals.net_sums + np.matvec(laplacian, log_weights) + errors
        return np.matvec(np.linalg.pinv(laplacian + build_laplacian(self.totals.counts), rtol=1e-9), net_sums)


def _draw_normal(basis: Floats, variances: Floats, count: int, rng: np.random.Generator) -> Floats:
    return np.matvec(basis, np.sqrt(variances) * rng.standard_normal((count, *variances.shape)))
