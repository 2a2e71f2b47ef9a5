"""Intervals, against t_test formulas, numerical derivatives and simulation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit

from ahpkit.group.aggregate import aggregate
from ahpkit.group.inference.intervals import SamplingDistribution, compute_rank_ranges
from ahpkit.matrix.pair_indexing import build_reciprocal_matrices, get_upper_triangle
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.priority_methods import PRIORITY_METHODS
from tests.support.panels import create_panel_generator, generate_matrices


@pytest.mark.parametrize("options", [{"how": "judgments"}, {"how": "priorities", "mean": "geometric"}])
def test_intervals_with_two_items_match_student_t_test(options):
    logs = np.log([2, 3, 1 / 2, 5, 1, 4])
    group = aggregate(build_reciprocal_matrices(np.exp(logs)[:, None], 2), **options)
    t_test = stats.ttest_1samp(logs, 0)
    assert_allclose(group.intervals[0], expit(t_test.confidence_interval()))
    assert_allclose(group.outranks, [[0.5, 1 - t_test.pvalue / 2], [t_test.pvalue / 2, 0.5]])


def compute_numerical_influence(panel, **options):
    """Differentiate the log weights by each respondent weight."""
    respondent_count = panel.respondent_count if isinstance(panel, Panel) else len(panel)
    base, *perturbed = (
        np.log(aggregate(panel, respondent_weights=1 + 1e-5 * row, intervals=False, **options).weights)
        for row in np.eye(respondent_count + 1, respondent_count, -1)
    )
    influence = (np.array(perturbed) - base) / 1e-5
    return influence - influence.mean(axis=1, keepdims=True)


@pytest.mark.parametrize("rescale", ["linear", "balanced"])
@pytest.mark.parametrize("method", PRIORITY_METHODS)
def test_judgment_influence_matches_finite_differences(method, rescale):
    panel, options = (
        generate_matrices(6, 4, noise=1),
        {"how": "judgments", "method": method, "rescale": rescale},
    )
    influence = aggregate(panel, **options).influence * np.sqrt(5 / 6)
    assert_allclose(influence, compute_numerical_influence(panel, **options), atol=1e-4)


@pytest.mark.parametrize(
    "method", [name for name, method in PRIORITY_METHODS.items() if method.supports_missing]
)
def test_judgment_influence_with_missing_and_repeated_pairs_matches_finite_differences(method):
    rng = np.random.default_rng(0)
    rows, columns = np.array([[0, 1, 2, 3, 1], [1, 2, 3, 0, 3]])[:, rng.integers(0, 5, 300)]
    ratios = np.exp(rng.normal(0.5, 0.6, 300))
    panel = Panel.from_judgments(4, 100, np.repeat(np.arange(100), 3), rows, columns, ratios)
    influence = aggregate(panel, "judgments", method=method).influence
    assert_allclose(
        influence, compute_numerical_influence(panel, how="judgments", method=method), rtol=0.04, atol=3e-4
    )


def test_robust_influence_with_shrinkage_matches_finite_differences():
    panel = create_panel_generator(0, "random judgments")(60, np.random.default_rng(0))
    influence, exact = aggregate(panel).influence, compute_numerical_influence(panel)
    assert np.corrcoef(influence.ravel(), exact.ravel())[0, 1] > 0.95
    assert np.linalg.norm(influence) == pytest.approx(np.linalg.norm(exact), rel=0.08)


@pytest.mark.parametrize(
    ("how", "between_respondent_sd", "contamination"),
    [
        ("robust", 0, None),
        ("robust", 0.8, "random respondents"),
        ("judgments", 0.8, None),
        ("priorities", 0.8, None),
    ],
)
def test_intervals_in_simulation_cover_large_sample_weights(how, between_respondent_sd, contamination):
    rng, generate_panel = (
        np.random.default_rng(3),
        create_panel_generator(between_respondent_sd, contamination),
    )
    target = aggregate(generate_panel(20_000, rng), how, intervals=False).weights
    intervals = np.array([aggregate(generate_panel(10, rng), how).intervals for _ in range(300)])
    assert 0.925 < np.mean((intervals[..., 0] <= target) & (target <= intervals[..., 1])) < 0.975


@pytest.mark.parametrize("how", ["robust", "judgments"])
def test_interval_of_item_with_one_respondent_is_widest(how):
    ratios = get_upper_triangle(generate_matrices(30, 4))
    ratios[1:, [2, 4, 5]] = np.nan
    group = aggregate(build_reciprocal_matrices(ratios, 4), how)
    widths = np.log(group.intervals[:, 1] / group.intervals[:, 0])
    assert widths[3] > max(1, *widths[:3])
    assert "all the say on item 4," in group.caption


def test_draws_match_intervals_and_rank_probabilities():
    group = aggregate(generate_matrices(25, 5), seed=4)
    draws = group.draws(40_000)
    assert_allclose(np.quantile(draws, [0.025, 0.975], axis=0).T, group.intervals, atol=0.003)
    frequencies = (draws[:, :, None] > draws[:, None]).mean(axis=0) + np.eye(5) / 2
    assert_allclose(frequencies, group.outranks, atol=0.01)
    assert_allclose(group.draws(5), group.draws(5))


def test_ties_and_rank_ranges_with_similar_weights_overlap():
    effects = np.random.default_rng(0).normal(0, 0.5, (40, 5))
    logs = np.array([0, 3, 0.15, -2, 0.3]) + effects - effects.mean(axis=0)
    group = aggregate(np.exp(logs[:, :, None] - logs[:, None]), items=list("abcde"))
    assert group.ties == (("e", "c"), ("c", "a"))
    assert group.rank_ranges.tolist() == [[3, 4], [1, 1], [2, 4], [5, 5], [2, 3]]


def test_rank_ranges_without_variance_tie_only_equal_weights():
    distribution = SamplingDistribution(np.array([0.4, 0.4, 0.2]), np.zeros((5, 3)), 4)
    assert_allclose(distribution.intervals(), [[0.4, 0.4], [0.4, 0.4], [0.2, 0.2]])
    assert compute_rank_ranges(distribution.compute_outranking_probabilities()).tolist() == [
        [1, 2],
        [1, 2],
        [3, 3],
    ]
