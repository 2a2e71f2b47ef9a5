"""The constants of the robust estimator. docs/groups.md states the model that they belong to."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class RobustParameters:
    """The fixed part of the model. Variances are of natural logs, on a scale that ends at 9.

    Attributes
    ----------
    residual_variances : one attentive class for each
    conforming_variances, independent_variances : the between-respondent variances of a log priority
        The first are around the panel's center, and the second around equal priorities.
    attentive_prior_count, inattentive_prior_count, view_prior_count : Dirichlet priors, in respondents
        Each is spread evenly over its shares.
    grade_prior_count, grade_factor_bounds : the prior and the bounds of each grade's correction factor
    outlier_prior_rate, outlier_prior_count : the prior of the inversion and stray rates, and its weight in judgments
    pair_rate_prior_count : the minimum weight, in judgments, of the study's inversion rate in each pair's
    stray_variance : of a stray judgment before censoring
    pair_bias_odds, pair_bias_variance : the prior odds that some pair is biased, and the variance of its shift
    pair_misfit_variance, pair_misfit_df : Student's t for the misfit of an unbiased pair
    tolerance : EM stops when an iteration changes no pair's mean log ratio by more, nor the
        reliability weights on average
    """

    residual_variances: tuple[float, ...] = (0.12, 0.35, 0.8, 1.6)
    conforming_variances: tuple[float, ...] = (0.0, 0.1, 0.4)
    independent_variances: tuple[float, ...] = (0.6, 8.0)
    attentive_prior_count: float = 5.0
    inattentive_prior_count: float = 0.3
    view_prior_count: float = 1.0
    grade_prior_count: float = 1.0
    grade_factor_bounds: tuple[float, float] = (0.15, 1.4)
    outlier_prior_rate: float = 0.15
    outlier_prior_count: float = 20.0
    pair_rate_prior_count: float = 10.0
    stray_variance: float = 5.0
    pair_bias_odds: float = 1.5
    pair_bias_variance: float = 4.0
    pair_misfit_variance: float = 0.02
    pair_misfit_df: float = 6.0
    tolerance: float = 2e-3
    max_iterations: int = 100


DEFAULT_PARAMETERS = RobustParameters()
