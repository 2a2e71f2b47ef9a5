"""The robust estimator downweights inconsistency, but not disagreement."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ahpkit import read
from ahpkit.experiments.kurata_hamada_cases import TRUE_PRIORITIES
from ahpkit.group.aggregate import aggregate
from ahpkit.group.aggregators.robust import batches, designs
from ahpkit.matrix.pair_indexing import build_reciprocal_matrices, get_pair_endpoints, get_upper_triangle
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.priority_methods import normalize_weights
from tests.support.panels import (
    SAATY,
    SURVEYS,
    add_random_respondents,
    build_panel,
    compute_robust_and_classical_weights,
    generate_matrices,
    generate_ratios,
)


def build_consistent_matrices(logs):
    return np.exp(logs[..., :, None] - logs[..., None, :])


def generate_irregular_panel(n, lengths, seed=0):
    """Generate random pairs, so that the graphs have cycles, bridges, repeats and several components."""
    rng = np.random.default_rng(seed)
    respondents = np.repeat(np.arange(len(lengths)), lengths)
    rows = rng.integers(0, n, len(respondents))
    columns = (rows + rng.integers(1, n, len(respondents))) % n
    ratios = np.exp(rng.normal((rows - columns) / n, 0.7))
    return Panel.from_judgments(n, len(lengths), respondents, rows, columns, ratios)


@pytest.mark.parametrize("weights", [[1, 1, 1], [500, 30, 7, 1, 0.01]])
@pytest.mark.parametrize("respondent_count", [2, 10])
def test_robust_with_identical_consistent_matrices_is_exact(weights, respondent_count):
    group = aggregate(np.stack([build_consistent_matrices(np.log(weights))] * respondent_count))
    assert_allclose(group.weights, normalize_weights(np.array(weights)), rtol=1e-12)
    assert group.converged
    if respondent_count > 2:
        assert_allclose(group.intervals.T, [group.weights] * 2, rtol=1e-9)
        assert group.notes == ()


def test_robust_with_consistent_respondents_equals_geometric_mean():
    logs = np.random.default_rng(0).standard_t(2, (30, 5))
    group = aggregate(build_consistent_matrices(logs))
    assert_allclose(group.weights, normalize_weights(np.exp(logs.mean(axis=0))))
    assert_allclose(group.robust.log_priorities, logs - logs.mean(axis=1, keepdims=True), atol=1e-9)


def test_robust_with_one_consistent_dissenter_keeps_full_weight():
    panel = generate_matrices(200, 5, taste=0)
    dissenter_logs = -np.log(aggregate(panel).weights)
    panel[0] = build_consistent_matrices(dissenter_logs)
    fit = aggregate(panel).robust
    assert_allclose([fit.counted[0], *fit.answer_weights[:10]], 1)
    assert_allclose(fit.log_priorities[0], dissenter_logs - dissenter_logs.mean(), atol=1e-9)


@pytest.mark.parametrize("dissenters", [1, 12])
def test_robust_with_noisy_opposing_minority_keeps_full_weight(dissenters):
    log_priorities = np.where(np.arange(40)[:, None] < dissenters, -1, 1) * np.log(TRUE_PRIORITIES)
    group = aggregate(
        build_panel(generate_ratios(log_priorities, np.random.default_rng(0)), 5), method="geometric"
    )
    assert_allclose(group.weights, group.classical, atol=0.01)
    assert group.robust.counted[:dissenters].mean() > 0.9
    assert group.robust.answer_weights[: 10 * dissenters].mean() > 0.9


def test_robust_with_transposed_judgments_inverts_weights():
    panel = generate_irregular_panel(6, [12] * 10 + [5] * 5)
    transposed = Panel(
        panel.item_count,
        panel.respondent_count,
        panel.respondent_index,
        panel.column_index,
        panel.row_index,
        panel.value,
    )
    assert_allclose(aggregate(transposed).weights, normalize_weights(1 / aggregate(panel).weights))


@pytest.mark.parametrize("outlier", [1 / 9, 900, 1e12])
def test_robust_with_one_outlier_downweights_judgment_not_respondent(outlier):
    clean = generate_matrices(20, 7, noise=0.4)
    panel = clean.copy()
    panel[0, 0, 1], panel[0, 1, 0] = outlier, 1 / outlier
    group = aggregate(panel)
    assert group.robust.answer_weights[0] < 0.01
    assert group.robust.residuals[0] == pytest.approx(np.log(outlier / clean[0, 0, 1]), abs=1)
    assert group.robust.counted[0] > 0.9
    assert group.notes == ()
    assert_allclose(group.weights, aggregate(clean).weights, atol=0.003)


@pytest.mark.parametrize("exponent", [1, 10])
def test_robust_with_random_respondents_downweights_them(exponent):
    attentive = generate_matrices(30, 7)
    random_matrices = build_reciprocal_matrices(
        np.random.default_rng(0).choice(SAATY.grades, (10, 21)) ** exponent, 7
    )
    group = aggregate(np.concatenate([attentive, random_matrices]))
    assert group.robust.counted[30:].mean() < 0.1
    assert group.robust.counted[:30].min() > 0.9
    assert_allclose(group.weights, aggregate(attentive).weights, atol=0.006)


def test_robust_with_inconsistent_respondents_in_small_panel_downweights_them():
    attentive = [(2, 4, 6, 2, 3, 1), (3, 5, 7, 2, 2, 2), (1, 3, 5, 3, 4, 2), (2, 3, 8, 1, 3, 2), (1,) * 6]
    inconsistent = 9.0 ** np.array([1, -1, 1, 1, -1, 1])
    reliability = aggregate(
        build_panel(np.array([*attentive, inconsistent, 1 / inconsistent]), 4)
    ).robust.counted
    assert reliability[:5].min() > 0.95
    assert reliability[5:].max() < 0.1


@pytest.mark.parametrize("missing_rate", [0, 0.7])
def test_robust_with_inverted_pairs_reports_and_corrects_bias(missing_rate):
    rng = np.random.default_rng(0)
    ratios = generate_ratios(rng.normal(np.linspace(1.8, 0, 7), 0.3, (200, 7)), rng)
    ratios[rng.random(ratios.shape) < missing_rate] = np.nan
    unbiased_weights = aggregate(build_panel(ratios, 7)).weights
    ratios[:, [3, 10]] **= -1
    group = aggregate(build_panel(ratios, 7), items=list("abcdefg"))
    assert np.flatnonzero(group.robust.faulty > 0.5).tolist() == [3, 10]
    assert "a against e" in group.notes[0]
    assert (
        np.abs(group.weights - unbiased_weights).max() < np.abs(group.classical - unbiased_weights).max() / 4
    )


def test_robust_with_biased_pair_keeps_unaffected_respondent_weight():
    rng = np.random.default_rng(0)
    ratios = generate_ratios(np.tile(np.log(TRUE_PRIORITIES), (60, 1)), rng)
    ratios[:, 5] **= -1
    ratios[0] = get_upper_triangle(build_consistent_matrices(np.log(TRUE_PRIORITIES)))
    fit = aggregate(build_panel(ratios, 5)).robust
    assert fit.faulty[5] > 0.9
    assert_allclose([fit.counted[0], *fit.answer_weights[:10]], 1)


@pytest.mark.parametrize(
    "row",
    [
        [3, 9, 9, 9, 9, 1],
        [9, 9, 9, 9, 9, 1],
        [1, 9, 9, 9, 9, 5],
        [3, 7, 7, 7, 7, 1],
        [5, 5, 5, 5, 5, 1],
        [5, 9, 9, 9, 9, 9, 9, 1, 2, 2],
    ],
    ids=str,
)
@pytest.mark.parametrize("respondent_count", [3, 200])
@pytest.mark.parametrize("sign", [1.0, -1.0])
def test_robust_with_censored_judgments_matches_classical_weights(row, respondent_count, sign):
    panel = build_panel(np.tile(row, (respondent_count, 1)) ** sign, 4 if len(row) == 6 else 5)
    group = aggregate(panel, method="geometric")
    assert_allclose(group.weights, group.classical, atol=0.01)
    assert group.notes == ()


def test_robust_with_one_outlier_beyond_scale_keeps_censoring_bound():
    ratios = np.tile([5.0, 9, 9, 9, 9, 1], (30, 1))
    ratios[0, 1] = 90
    assert aggregate(build_panel(ratios, 4)).robust.answer_weights[6:].min() > 0.9


def test_robust_with_inverted_judgment_among_censored_downweights_it():
    ratios = np.tile([9.0, 9, 9, 9, 2, 3, 4, 2, 2, 1], (20, 1))
    ratios[0, 0] = 1 / 5
    assert aggregate(build_panel(ratios, 5)).robust.answer_weights[0] < 0.01


def test_robust_with_small_deviation_in_consistent_panel_keeps_weight():
    ratios = np.tile([2.0, 4, 4, 2, 2, 1], (3, 1))
    ratios[0, 5] = 3
    assert aggregate(build_panel(ratios, 4)).robust.answer_weights.min() > 0.5


def test_robust_with_large_panel_recovers_variance_components():
    rng, (rows, columns) = np.random.default_rng(0), get_pair_endpoints(6)
    log_priorities = rng.normal(np.linspace(0, 1, 6), 0.6, (1000, 6))
    fit = aggregate(
        build_panel(np.exp(rng.normal(log_priorities[:, rows] - log_priorities[:, columns], 0.35)), 6)
    ).robust
    assert (fit.noise, fit.taste) == pytest.approx((0.35, 0.6), rel=0.08)


def test_robust_with_power_rescaling_keeps_reliability_weights():
    panel = generate_matrices(12, 5, noise=1)
    linear, squared = aggregate(panel), aggregate(panel, rescale="power")
    assert_allclose(squared.weights, normalize_weights(linear.weights**2))
    assert_allclose(squared.robust.counted, linear.robust.counted)


def test_robust_with_respondent_weights_equals_weighted_geometric_mean():
    logs = np.log([[1, 2, 4], [4, 1, 1], [1, 1, 3]])
    group = aggregate(build_consistent_matrices(logs), respondent_weights=[1, 5, 2])
    assert_allclose(group.weights, normalize_weights(np.exp(np.array([1, 5, 2]) @ logs / 8)))


def test_robust_with_different_batch_sizes_is_unchanged(monkeypatch):
    panel = generate_matrices(30, 5, noise=0.9)
    expected = aggregate(panel)
    monkeypatch.setattr(batches, "_BATCH_JUDGMENTS", 70)
    monkeypatch.setattr(designs, "_MAX_SHARED_JUDGMENTS", 0)
    actual = aggregate(panel)
    assert_allclose(actual.intervals, expected.intervals, rtol=1e-5)
    assert_allclose(actual.robust.answer_weights, expected.robust.answer_weights, atol=1e-5)


@pytest.mark.parametrize("name", SURVEYS)
def test_robust_with_real_surveys_matches_classical_and_resists_random_respondents(data, name):
    rng = np.random.default_rng(0)
    comparisons = read(data / name / "tidy.csv").comparisons
    assert comparisons
    for panel in (comparison.panel for comparison in comparisons):
        baseline = compute_robust_and_classical_weights(panel)
        assert_allclose(*baseline, atol=0.02)
        if panel.item_count == 5:
            contaminated = [
                add_random_respondents(panel, panel.respondent_count // 5, rng) for _ in range(20)
            ]
            robust, classical = np.abs(
                [compute_robust_and_classical_weights(sample) - baseline for sample in contaminated]
            ).mean(axis=(0, 2))
            assert robust < 0.85 * classical
