"""Statistical tests for response styles and for biased pairs, which use only the judgments.

Constants marked "empirical" have no published source. They are calibrated by simulation:
``python -m benchmarks.screening_rates`` measures their error rates, and tests/group/test_screening.py
checks them on incomplete designs.
"""

from typing import NamedTuple

import numpy as np

from ahpkit._typing import Bools, Floats, Ints
from ahpkit.matrix.least_squares import IndividualFit, fit_individuals
from ahpkit.matrix.pair_indexing import count_pairs
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.scales import RECIPROCITY_TOLERANCE, SAATY_MAX

ZERO_TOLERANCE = 1e-9
MIN_JUDGMENTS = 3  # The fewest that can form a cycle.
MIN_RESIDUAL_DF = 2  # With one degree of freedom, all judgments of the cycle fit equally badly.
# Residual SDs of log ratios on Saaty's scale. 0.7 gives a CR near 0.15; uniformly random grades have 1.62.
ATTENTIVE_RESIDUAL_SD = 0.7
RANDOM_RESIDUAL_SD = 1.2  # About halfway between the two.

_LOG_TOLERANCE = float(np.log1p(RECIPROCITY_TOLERANCE))
_EPSILON = 1e-12  # Keeps divisions and logarithms finite.
_BATCH_SIZE = 1 << 17  # The number of judgments that fit in the processor's cache.
_Z_95, _Z_99 = 1.645, 2.326  # Quantiles of the standard normal distribution.
_ONE_SD_QUANTILE = 0.84  # The standard normal distribution function at 1.
_OUTLIER_SDS = 3  # The three-sigma rule.
_SCALE_MAX_QUANTILE = 0.95  # A convention: up to 5 % of the ratios may be outliers above the scale.
_MIN_EXTREME_GRADE = 7  # "Very strong" on Saaty's scale.

# Random responses, empirical. The first two are minimum effect sizes, which apply with many judgments.
_MIN_VARIANCE_RATIO = 2
_MIN_F_RATIO = 3
_MAX_VARIANCE_RATIO_WITHOUT_OUTLIER = 0.5
_MIN_ONE_SIDED_DF = (
    6  # That of five items. With fewer, an opinion in the order of the questions passes too often.
)
# Reversed scale, empirical. The slope is that of a respondent's log ratios on the group's.
_MAX_REVERSED_COSINE = -0.7
_MAX_REVERSED_RELATIVE_SLOPE = -0.5
_MIN_GROUP_SUM_OF_SQUARES = 1e-6
_MIN_REFERENCE_RESPONDENTS = 3
# Contradicting judgments, empirical. The ratios are just under the grades 2 and 4, so that those count.
_MIN_IMPLIED_RATIO, _MIN_CONTRADICTION_RATIO = 1.9, 3.9
_MIN_RELATIVE_RESIDUAL = 0.75  # Relative to the largest residual at either item of the pair.
_CENSORING_MARGIN = 1.2
# Biased pairs, empirical. The factors multiply the contradiction rate of the other pairs.
_MIN_CONTRADICTION_COUNT, _MIN_CONTRADICTION_RATE, _MIN_RATE_FACTOR = 3, 0.15, 3
_NULL_RATE_FACTOR, _NULL_RATE_BOUNDS = 1.5, (0.02, 0.99)
_MIN_LOG_LIKELIHOOD_RATIO = 1.5
# Questionnaire versions, empirical: the respondents who must share a number of answered pairs.
_MIN_VERSION_SIZE, _MIN_VERSION_SHARE, _MIN_FULL_VERSION_SHARE = 3, 0.2, 0.25
_MAJORITY_SHARE = 0.5
_MAX_SHORTER_LENGTH_RATIO = 0.25  # The frequency of one pair fewer, over that of the shortest version.


class ResponseStatistics(NamedTuple):
    """Statistics of each respondent's log least-squares fit. The last two are by pair, not by respondent.

    Attributes
    ----------
    is_transitive : whether every judgment other than 1 favors the item with the higher individual priority
    one_sided_ss : around the mean log ratio, if every judgment favors the same side and under half are censored; else NaN
    fitted_ss, residual_ss : the sums of squares of the fitted log ratios and of the residuals
    outlier_ss : the part of `residual_ss` that is due to the largest residual
    cross_product, group_ss : the sums of log ratio times the group's, and of the group's squared
    tested_counts, contradiction_counts : the judgments tested against the respondent's others; those that failed
    """

    judgment_counts: Ints
    residual_df: Ints
    is_all_equal: Bools
    is_all_extreme: Bools
    is_constant: Bools
    is_transitive: Bools
    one_sided_ss: Floats
    fitted_ss: Floats
    residual_ss: Floats
    outlier_ss: Floats
    cross_product: Floats
    group_ss: Floats
    tested_counts: Ints
    contradiction_counts: Ints


def estimate_max_log_ratio(panel: Panel) -> float:
    """Return the largest absolute log ratio; above ln 9, the 95th percentile, which ignores outliers."""
    max_log_ratio = max(panel.log_ratio.max(initial=0), -panel.log_ratio.min(initial=0))
    if max_log_ratio <= np.log(SAATY_MAX):
        return float(max_log_ratio)
    return float(max(np.log(SAATY_MAX), np.quantile(np.abs(panel.log_ratio), _SCALE_MAX_QUANTILE)))


def compute_scale_factor(max_log_ratio: float) -> float:
    """Return the scale's log range relative to Saaty's, at least 1. Residual SDs are proportional to it."""
    return max(1.0, max_log_ratio / float(np.log(SAATY_MAX)))


def compute_response_statistics(panel: Panel, group_logs: Floats, max_log_ratio: float) -> ResponseStatistics:
    """Compute the statistics in one pass. `group_logs` (n,) are the group's log priorities."""
    size = panel.respondent_count
    step = max(1, _BATCH_SIZE // max(panel.item_count, len(panel.value) // size))
    batches = (panel.take(np.arange(start, min(start + step, size))) for start in range(0, size, step))
    results = [_compute_batch_statistics(batch, group_logs, max_log_ratio) for batch in batches]
    *by_respondent, tested, contradictions = zip(*results, strict=True)
    return ResponseStatistics._make([*map(np.concatenate, by_respondent), sum(tested), sum(contradictions)])


def _compute_batch_statistics(panel: Panel, group_logs: Floats, max_log_ratio: float) -> ResponseStatistics:
    counts, respondent = np.diff(panel.offsets), panel.respondent_index

    def reduce_by_respondent(values: Floats, operation: np.ufunc = np.add) -> Floats:
        reduced = np.zeros(panel.respondent_count)
        reduced[counts > 0] = operation.reduceat(values, panel.offsets[:-1][counts > 0])
        return reduced

    fit = fit_individuals(panel)
    observed, oriented_logs = panel.log_ratio, np.log(panel.value)
    magnitude, fitted = np.abs(observed), observed - fit.residuals
    orientation = np.sign(panel.column_index - panel.row_index)
    group_ratios = (group_logs[panel.row_index] - group_logs[panel.column_index]) * orientation
    # One minus the leverage: exact in a complete matrix, and otherwise the mean over the judgments.
    residual_share = np.maximum(fit.residual_df, 1) / np.maximum(counts, 1)
    is_tested = fit.residual_df[respondent] >= MIN_RESIDUAL_DF
    # A judgment censored at the scale's maximum leaves a residual on every other judgment of its cycle.
    is_at_max = magnitude > max_log_ratio - _LOG_TOLERANCE
    censoring = reduce_by_respondent(np.where(is_at_max, -np.sign(observed) * fit.residuals, 0), np.maximum)
    is_contradiction = is_tested & (np.abs(fit.residuals) > _CENSORING_MARGIN * censoring[respondent])
    predicted = observed - fit.residuals / residual_share[respondent]
    is_contradiction &= _detect_contradictions(panel, fit, predicted)
    has_extreme_grade = max_log_ratio > np.log(_MIN_EXTREME_GRADE) - _LOG_TOLERANCE
    min_magnitude = reduce_by_respondent(magnitude, np.minimum)
    log_range = reduce_by_respondent(oriented_logs, np.maximum)
    log_range -= reduce_by_respondent(oriented_logs, np.minimum)
    agreement = np.where(magnitude > ZERO_TOLERANCE, observed * fitted, 1)
    pair_count, total = count_pairs(panel.item_count), reduce_by_respondent(oriented_logs)
    is_one_sided = np.abs(reduce_by_respondent(np.sign(oriented_logs))) == counts
    is_one_sided &= 2 * reduce_by_respondent(is_at_max.astype(np.float64)) < counts
    return ResponseStatistics(
        judgment_counts=counts,
        residual_df=fit.residual_df,
        is_all_equal=reduce_by_respondent(magnitude, np.maximum) < ZERO_TOLERANCE,
        is_all_extreme=(min_magnitude > max_log_ratio - _LOG_TOLERANCE) & has_extreme_grade,
        is_constant=log_range < ZERO_TOLERANCE,
        is_transitive=reduce_by_respondent(agreement, np.minimum) > ZERO_TOLERANCE,
        one_sided_ss=np.where(
            is_one_sided, reduce_by_respondent(oriented_logs**2) - total**2 / np.maximum(counts, 1), np.nan
        ),
        fitted_ss=reduce_by_respondent(fitted**2),
        residual_ss=reduce_by_respondent(fit.residuals**2),
        outlier_ss=reduce_by_respondent(fit.residuals**2, np.maximum) / residual_share,
        cross_product=reduce_by_respondent(observed * group_ratios),
        group_ss=reduce_by_respondent(group_ratios**2),
        tested_counts=np.bincount(panel.pair_index[is_tested], minlength=pair_count),
        contradiction_counts=np.bincount(panel.pair_index[is_contradiction], minlength=pair_count),
    )


def _detect_contradictions(panel: Panel, fit: IndividualFit, predicted: Floats) -> Bools:
    """Flag judgments whose direction is opposite to `predicted`, their leave-one-out log ratio.

    Only direction is tested, because censoring can shrink a ratio but never reverse it. An error also
    biases the predictions for pairs that share an item with it, so only the largest residuals are flagged.
    """
    residuals = np.abs(fit.residuals)
    node_max = np.zeros(panel.respondent_count * panel.item_count)
    np.maximum.at(node_max, fit.row_node, residuals)
    np.maximum.at(node_max, fit.column_node, residuals)
    return (
        (residuals >= _MIN_RELATIVE_RESIDUAL * np.maximum(node_max[fit.row_node], node_max[fit.column_node]))
        & (np.abs(predicted) > np.log(_MIN_IMPLIED_RATIO))
        & (np.abs(panel.log_ratio - predicted) > np.log(_MIN_CONTRADICTION_RATIO))
        & (panel.log_ratio * predicted < 0)
    )


def detect_random_responses(statistics: ResponseStatistics, max_log_ratio: float) -> Bools:
    """Flag respondents with excess residual variance (chi-square test) and no preferences (F test)."""
    residual_df = np.maximum(statistics.residual_df, 1)
    model_df = np.maximum(statistics.judgment_counts - statistics.residual_df, 1)
    attentive_variance = (ATTENTIVE_RESIDUAL_SD * compute_scale_factor(max_log_ratio)) ** 2
    variance = statistics.residual_ss / residual_df
    # The cube root of a mean square is nearly normal, with variance v = 2 / (9 df) and mean 1 - v
    # (Wilson and Hilferty, 1931; Paulson, 1942, for a ratio).
    v_residual, v_model = 2 / (9 * residual_df), 2 / (9 * model_df)
    critical_ratio = np.maximum((1 - v_residual + _Z_99 * np.sqrt(v_residual)) ** 3, _MIN_VARIANCE_RATIO)
    f_root = np.cbrt(statistics.fitted_ss / model_df / np.maximum(variance, _EPSILON))
    z_score = ((1 - v_residual) * f_root - (1 - v_model)) / np.sqrt(v_model + v_residual * f_root**2)
    has_preferences = (z_score > _Z_95) & (f_root > np.cbrt(_MIN_F_RATIO))
    max_trimmed_ss = _MAX_VARIANCE_RATIO_WITHOUT_OUTLIER * attentive_variance * (residual_df - 1)
    has_single_outlier = (residual_df > 1) & (statistics.residual_ss - statistics.outlier_ss < max_trimmed_ss)
    is_explained = has_preferences | has_single_outlier | statistics.is_transitive
    return (variance > critical_ratio * attentive_variance) & ~is_explained


def detect_one_sided_responses(statistics: ResponseStatistics) -> Bools:
    """Flag respondents who keep to one side, and whose grades one constant predicts better than priorities do."""
    residual_df = statistics.residual_df
    is_explained = statistics.one_sided_ss * residual_df < statistics.residual_ss * (
        statistics.judgment_counts - 1
    )
    return is_explained & (residual_df >= _MIN_ONE_SIDED_DF) & ~statistics.is_constant


def detect_reversed_responses(statistics: ResponseStatistics, is_candidate: Bools) -> Bools:
    """Flag the candidates whose log ratios are outlying, and close to the negative of the group's."""
    is_tested = is_candidate & (statistics.group_ss > _MIN_GROUP_SUM_OF_SQUARES)
    is_reversed = np.zeros(len(is_tested), bool)
    if is_tested.sum() < _MIN_REFERENCE_RESPONDENTS:
        return is_reversed
    cross_product, group_ss = statistics.cross_product[is_tested], statistics.group_ss[is_tested]
    slope = cross_product / group_ss
    # Estimate the SD from the upper half, since reversed respondents inflate the lower half.
    median, upper = np.quantile(slope, [0.5, _ONE_SD_QUANTILE])
    is_outlying = slope < min(_MAX_REVERSED_RELATIVE_SLOPE * median, median - _OUTLIER_SDS * (upper - median))
    is_opposite = cross_product < _MAX_REVERSED_COSINE * np.sqrt(group_ss * statistics.fitted_ss[is_tested])
    is_reversed[is_tested] = (median > 0) & is_outlying & is_opposite
    return is_reversed


def detect_incomplete_responses(answered_counts: Ints, pair_count: int) -> tuple[int, Bools]:
    """Return the expected number of answered pairs, and flag the respondents who fall short of it.

    `pair_count` pairs occur in the panel. A count that many respondents share is a version of the
    questionnaire. Without versions, only a count far below the median is incomplete.
    """
    frequencies = np.bincount(answered_counts, minlength=pair_count + 1)
    shares = frequencies / len(answered_counts)
    is_version = (shares >= _MIN_VERSION_SHARE) & (frequencies >= _MIN_VERSION_SIZE)
    is_version[0] = False
    is_version[-1] = shares[-1] >= _MIN_FULL_VERSION_SHARE
    if shares[-1] >= _MAJORITY_SHARE or (is_version.sum() == 1 and is_version[-1]):
        return pair_count, answered_counts < pair_count
    if shares[is_version].sum() >= _MAJORITY_SHARE:
        length = int(is_version.argmax())
        # Random omissions also make adjacent counts frequent, but then the next lower count is not rare.
        if shares[length - 1] < _MAX_SHORTER_LENGTH_RATIO * shares[length]:
            return length, answered_counts < length
    median = np.median(answered_counts)
    standard_deviation = np.quantile(answered_counts, _ONE_SD_QUANTILE) - median
    return round(median), answered_counts < min(median / 2, median - _OUTLIER_SDS * standard_deviation)


def detect_biased_pairs(tested: Ints, contradictions: Ints) -> Bools:
    """Flag the pairs whose rate of `contradictions` per `tested` judgment far exceeds the other pairs'."""
    trials = np.maximum(tested, 1)
    rate = contradictions / trials
    other_rate = (contradictions.sum() - contradictions) / np.maximum(tested.sum() - tested, 1)
    null_rate = np.clip(_NULL_RATE_FACTOR * other_rate, *_NULL_RATE_BOUNDS)
    # The binomial log likelihood ratio, with a Bonferroni correction for the number of pairs tested.
    statistic = contradictions * np.log(np.maximum(rate, _EPSILON) / null_rate)
    statistic += (trials - contradictions) * np.log(np.maximum(1 - rate, _EPSILON) / (1 - null_rate))
    is_significant = statistic > _MIN_LOG_LIKELIHOOD_RATIO + np.log(max(int(np.count_nonzero(tested)), 1))
    min_rate = np.maximum(_MIN_CONTRADICTION_RATE, _MIN_RATE_FACTOR * other_rate)
    return is_significant & (contradictions >= _MIN_CONTRADICTION_COUNT) & (rate >= min_rate)
