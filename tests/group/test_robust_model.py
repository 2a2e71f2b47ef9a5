"""The robust estimator against its reference implementation, on simulated populations, and across a study."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ahpkit
from ahpkit.experiments.kurata_hamada_cases import compute_estimation_error, draw_case
from ahpkit.group.aggregators.robust import batches
from ahpkit.group.aggregators.robust.fit import fit_robust
from ahpkit.group.aggregators.robust.parameters import DEFAULT_PARAMETERS
from ahpkit.report.methods import describe_methods
from ahpkit.report.summary import summarise
from ahpkit.study.study import Comparison, Study
from tests.support.panels import (
    SAATY,
    build_panel,
    compute_robust_and_classical_weights,
    generate_population_ratios,
    generate_ratios,
    generate_sparse_clusters,
    generate_study_with_random_respondent,
)
from tests.support.robust_reference import fit_reference


def generate_contaminated_panel(n, missing_rate, rng):
    """Generate a random respondent, one who repeats a grade, one without contradiction, and an inverted pair."""
    ratios = generate_ratios(rng.normal(np.linspace(2, 0, n), 0.4, (8, n)), rng)
    ratios[:, 1] **= -1
    ratios[:3] = np.broadcast_arrays(rng.choice(SAATY.grades, ratios.shape[1]), 5, 9)
    ratios[3:][rng.random(ratios[3:].shape) < missing_rate] = np.nan
    return build_panel(ratios, n)


def analyze_ratios(ratios, n, **options):
    comparison = Comparison.from_panel("goal", tuple("ABCDEF"[:n]), build_panel(np.array(ratios, float), n))
    return ahpkit.analyze(Study((comparison,), [str(index) for index in range(len(ratios))]), **options)


@pytest.mark.parametrize(("sizes", "missing_rate"), [((5,), 0), ((6,), 0.25), ((3, 5, 3), 0)])
def test_fit_matches_reference_implementation(sizes, missing_rate):
    rng = np.random.default_rng(1)
    panels = [generate_contaminated_panel(n, missing_rate, rng) for n in sizes]
    parameters = replace(DEFAULT_PARAMETERS, tolerance=0, max_iterations=6)
    fits = fit_robust(
        [batches.StudyPanel(panel, np.full(8, 1 / 8), np.arange(8)) for panel in panels],
        parameters=parameters,
    )
    reliability, results = fit_reference(panels, parameters)
    for fit, expected in zip(fits, results, strict=True):
        assert fit.parameters is parameters
        assert_allclose(fit.counted, reliability, atol=1e-4)
        assert_allclose(
            np.hstack([fit.log_weights, fit.answer_weights, fit.faulty]), np.hstack(expected), atol=1e-4
        )


def test_fit_in_single_precision_matches_double_precision(monkeypatch):
    panel = generate_contaminated_panel(6, 0.1, np.random.default_rng(0))
    expected = ahpkit.aggregate(panel).intervals
    monkeypatch.setattr(batches, "_MAX_DOUBLE_PRECISION_JUDGMENTS", 0)
    assert_allclose(ahpkit.aggregate(panel).intervals, expected, atol=1e-4)


@pytest.mark.parametrize(
    ("population", "max_error"),
    [
        *((name, 0.02) for name in ("unequal noise", "noisy", "noisy minority", "strong minority")),
        *((name, 0.025) for name in ("random", "one grade", "inverted")),
    ],
)
@pytest.mark.parametrize("n", [5, 7])
def test_large_panel_gives_geometric_mean_of_intended_judgments(population, max_error, n):
    intended, observed = generate_population_ratios(
        population, np.linspace(-0.85, 0.85, n), 1000, np.random.default_rng(0)
    )
    expected = ahpkit.aggregate(
        build_panel(intended, n), "judgments", method="geometric", intervals=False
    ).weights
    assert (
        np.abs(ahpkit.aggregate(build_panel(observed, n), intervals=False).weights - expected).sum()
        < max_error
    )


@pytest.mark.parametrize(
    ("case", "max_ratio"), [("II", 1.1), ("V", 0.85), ("VI", 0.8), ("VII", 0.8), ("VIII", 0.6)]
)
def test_error_in_kurata_hamada_cases_is_below_geometric_mean_ratio(case, max_ratio):
    weights = [
        compute_robust_and_classical_weights(panel)
        for panel in draw_case(case, 40, np.random.default_rng(11))
    ]
    assert np.divide(*compute_estimation_error(np.array(weights)).mean(axis=0)) < max_ratio


@pytest.mark.parametrize("end_grade", [5, 7, 9])
def test_minority_at_end_of_scale_keeps_full_weight(end_grade):
    group = ahpkit.aggregate(
        build_panel(np.array([[2, 3, 2]] * 28 + [[1 / end_grade] * 3] * 12), 3), method="geometric"
    )
    assert_allclose(group.robust.counted, 1)
    assert_allclose(group.weights, group.classical)


def test_sparse_panel_with_two_clusters_rarely_has_biased_pair():
    rng = np.random.default_rng(1)
    fits = [ahpkit.aggregate(generate_sparse_clusters(rng), intervals=False).robust for _ in range(30)]
    assert sum(fit.faulty.max() > 0.5 for fit in fits) <= 2


def test_random_respondent_has_one_low_weight_across_study():
    rng, weights = np.random.default_rng(0), []
    for _ in range(15):
        analysis = ahpkit.analyze(generate_study_with_random_respondent(rng), intervals=False)
        weights.append([result.group.robust.counted for result in analysis.comparisons])
    weights = np.array(weights)
    assert not np.ptp(weights, axis=1).any()
    assert np.mean(weights[:, 0, 0] < 0.2) > 0.6
    assert weights[..., 1:].min() > 0.9


def test_subgroup_keeps_reliability_weights_of_study():
    study = generate_study_with_random_respondent(np.random.default_rng(0))
    full, filtered = (ahpkit.analyze(study, max_cr=limit) for limit in (None, 0.5))
    assert any(len(result.respondent_indices) < 4 for result in filtered.comparisons)
    for result in filtered.comparisons:
        assert_allclose(
            result.group.robust.counted, full.comparisons[0].group.robust.counted[result.respondent_indices]
        )


def test_summary_starts_with_difference_from_classical_aggregation():
    attentive = generate_ratios(np.tile([0.6, 1.0, 0, -0.5, -1], (12, 1)), np.random.default_rng(0), 0.2)
    analysis = analyze_ratios([*attentive, *[[7] * 10] * 6, [9] * 10], 5)
    assert summarise(analysis).headline.startswith(
        "The classical aggregation (AIJ) ranks A first instead of B; the robust estimator differs because it "
        "downweights 6 inattentive respondents."
    )
    assert "less than half weight to 60 of the 190 judgments" in describe_methods(analysis).paragraph
    assert "AIJ" not in summarise(analyze_ratios(attentive, 5)).headline


def test_screening_flags_one_sided_respondents_but_not_ordered_priorities():
    ratios = generate_population_ratios("one side", np.linspace(2, 0, 6), 100, np.random.default_rng(0))[1]
    is_flagged = analyze_ratios(ratios, 6).comparisons[0].screening.flags["one-sided"]
    assert is_flagged[:20].mean() > 0.8
    assert is_flagged[20:].mean() < 0.05
