"""Confidence intervals, rank probabilities and random draws from respondents' influences."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy from scipy.special import stdtr, stdtrit

from ahpkit._typing import Bools, Floats, Ints
from ahpkit.frozen import Frozen
from ahpkit.matrix.least_squares import compute_matrix_root
from ahpkit.matrix.priority_methods import compute_softmax

CONFIDENCE_LEVEL = 0.95
# The only threshold for a clear lead: at this probability the two-sided interval for the ratio excludes 1.
CLEAR_PROBABILITY = (1 + CONFIDENCE_LEVEL) / 2

_LOG_TOLERANCE = 1e-9  # A smaller difference or standard error of log weights is rounding error.
_MAX_LOG_ODDS_MARGIN = 300  # Prevents overflow.


def compute_t_quantile(df: float, level: float = CONFIDENCE_LEVEL) -> float:
    """Return the critical value of a two-sided Student's t interval."""
    return float(stdtrit(df, (1 + level) / 2))


def describe_interval_method(df: float | None = None) -> str:
    """Describe the intervals for a methods paragraph, with the degrees of freedom if `df` is given."""
    distribution = "Student's t"
    if df is not None:
        decimals = 0 if df == round(df) or df > 100 else 1
        distribution += f" on {df:,.{decimals}f} degrees of freedom"
    return (
        "95 % confidence intervals treat the respondent as the sampling unit: a sandwich variance from each "
        f"respondent's influence on the log weights, with a small-sample correction, and {distribution}, "
        "applied to each weight's log odds."
    )


@dataclass(frozen=True, eq=False)
class SamplingDistribution(Frozen):
    """The sampling distribution of group weights: a multivariate t on their logs.

    Attributes
    ----------
    influence : ndarray (respondents, n)
        Each respondent's influence on the log weights; ``influence.T @ influence`` is their covariance.
        Only contrasts between items matter, since the weights are normalized.
    df : degrees of freedom

    Examples
    --------
    >>> influence = np.array([[0.1, -0.1], [-0.1, 0.1], [0.0, 0.0]])
    >>> SamplingDistribution(np.array([0.75, 0.25]), influence, df=2).intervals().round(2).tolist()
    [[0.47, 0.91], [0.09, 0.53]]
    """

    weights: Floats
    influence: Floats
    df: float

    @cached_property
    def covariance(self) -> Floats:
        """The covariance (n, n) of the log weights."""
        return self.influence.T @ self.influence

    @cached_property
    def _other_weights(self) -> Floats:
        return self.weights * (1 - np.eye(len(self.weights)))

    @cached_property
    def log_odds_errors(self) -> Floats:
        """The standard error (n,) of each weight's log odds; 0 for a single item."""
        n = len(self.weights)
        if n == 1:
            return np.zeros(1)
        jacobian = np.eye(n) - self._other_weights / self._other_weights.sum(axis=1, keepdims=True)
        return np.sqrt(np.maximum(((jacobian @ self.covariance) * jacobian).sum(axis=1), 0))

    def compute_bounds(self, critical_values: float | Floats) -> Floats:
        """Return the weights (n, 2) whose log odds are `critical_values` standard errors below and above."""
        margins = np.minimum(critical_values * self.log_odds_errors, _MAX_LOG_ODDS_MARGIN)
        weights, factors = self.weights[:, None], np.exp(margins[:, None] * [1, -1])
        return weights / (weights + self._other_weights.sum(axis=1, keepdims=True) * factors)

    def intervals(self, level: float = CONFIDENCE_LEVEL) -> Floats:
        """Return each weight's interval (n, 2). It is symmetric in log odds, so it stays within 0 to 1."""
        if len(self.weights) == 1:
            return np.ones((1, 2))
        return self.compute_bounds(compute_t_quantile(self.df, level))

    def compute_outranking_probabilities(self) -> Floats:
        """Return the probability (n, n) that the row's item has a larger weight than the column's."""
        logs, variances = np.log(self.weights), np.diag(self.covariance)
        differences = logs[:, None] - logs
        differences[np.abs(differences) < _LOG_TOLERANCE] = 0
        errors = np.sqrt(np.maximum(variances[:, None] + variances - 2 * self.covariance, 0))
        return stdtr(self.df, differences / np.maximum(errors, _LOG_TOLERANCE**2))

    def sample_weights(self, count: int, rng: np.random.Generator) -> Floats:
        """Draw `count` weight vectors (count, n)."""
        root = compute_matrix_root(self.covariance)
        t_factors = np.sqrt(self.df / rng.chisquare(self.df, (count, 1)))
        deviations = t_factors * rng.standard_normal((count, len(root))) @ root
        return compute_softmax(np.log(self.weights) + deviations)


def find_tied_pairs(outranks: Floats) -> Bools:
    """Return for each two items (n, n) whether the interval for their ratio includes 1."""
    return np.maximum(outranks, outranks.T) < CLEAR_PROBABILITY


def compute_rank_ranges(outranks: Floats) -> Ints:
    """Return each item's best and worst possible rank (n, 2); rank 1 has the largest weight."""
    is_clear_lead = (outranks > 0.5) & ~find_tied_pairs(outranks)
    return np.column_stack([1 + is_clear_lead.sum(axis=0), len(outranks) - is_clear_lead.sum(axis=1)])
