"""Fuzzy and best-worst judgments in groups, hierarchies, repair and reports."""

from dataclasses import replace

import numpy as np
import pytest

import ahpkit
from ahpkit import AhpError, compute_best_worst_priorities, compute_fuzzy_priorities
from ahpkit.group.inference.covariance import compute_jackknife_influence
from ahpkit.matrix.fuzzy_judgments import FuzzyCells
from ahpkit.report.builder import build_report
from ahpkit.report.methods import describe_methods
from ahpkit.report.summary import summarise
from tests.support.best_worst import simulate_vectors, solve_linear_program
from tests.support.fuzzy import simulate_fuzzy_matrices

ITEMS = ["Cost", "Time", "Risk", "Looks"]
MODEL = ahpkit.Model.hierarchy("Goal", ITEMS)


def simulate_group(kind, count=12, seed=0):
    rng = np.random.default_rng(seed)
    log_priorities = np.log([8, 4, 2, 1]) + rng.normal(0, 0.35, (count, 4))
    if kind == "fuzzy":
        return compute_fuzzy_priorities(simulate_fuzzy_matrices(rng, log_priorities))
    b, o, best, worst = simulate_vectors(rng, log_priorities)
    return compute_best_worst_priorities(b, o, best_index=best, worst_index=worst)


def analyze_judgments(judgments, **options):
    return ahpkit.analyze(MODEL.study({"Goal": judgments}), **options)


def test_fuzzy_aggregation_of_judgments_is_buckley_on_weighted_geometric_mean():
    stack, weights = simulate_group("fuzzy"), np.arange(1.0, 13)
    expected = compute_fuzzy_priorities(np.exp(np.average(np.log(stack.matrix), axis=0, weights=weights)))
    group = ahpkit.aggregate(stack, "judgments", respondent_weights=weights)
    assert group.weights == pytest.approx(expected.weights)
    assert group.fuzzy.fuzzy_weights == pytest.approx(expected.fuzzy_weights)
    assert group.cr == pytest.approx(expected.cr)


@pytest.mark.parametrize("how", ["robust", "judgments", "priorities"])
def test_fuzzy_group_of_zero_width_equals_crisp_group(how):
    middles = simulate_group("fuzzy").matrix[..., 1].copy()
    middles[::3, 0, 2] = middles[::3, 2, 0] = np.nan
    fuzzy = ahpkit.aggregate(compute_fuzzy_priorities(np.stack([middles] * 3, axis=-1)), how)
    crisp = ahpkit.aggregate(middles, how, method="geometric")
    assert fuzzy.weights == pytest.approx(crisp.weights, abs=1e-7)
    assert fuzzy.intervals == pytest.approx(crisp.intervals, abs=1e-6)


def test_fuzzy_influence_includes_variation_of_bounds():
    """The middle values are the same for all, so only the bounds make the weights vary."""
    spreads = np.exp(np.random.default_rng(0).uniform(0, 0.8, (40, 2)) * [-1, 1])
    stack = np.array(
        [compute_fuzzy_priorities({("A", "B"): (3 * low, 3, 3 * high)}).matrix for low, high in spreads]
    )
    group = ahpkit.aggregate(compute_fuzzy_priorities(stack), "judgments")
    jackknife = compute_jackknife_influence(
        lambda panel, _: ahpkit.aggregate(panel, "judgments", intervals=False).weights,
        group.panel,
        group.respondent_weights,
    )
    assert np.diff(group.influence) == pytest.approx(np.diff(jackknife.influence), abs=2e-5)
    assert np.abs(np.diff(group.influence)).max() > 1e-3


@pytest.mark.parametrize("kind", ["fuzzy", "best-worst"])
def test_aggregation_of_priorities_is_mean_of_individual_weights(kind):
    stack = simulate_group(kind)
    result = analyze_judgments(stack, aggregate="priorities")["Goal"]
    assert result.weights == pytest.approx(stack.weights.mean(axis=0))
    assert result.individuals.cr == pytest.approx(stack.cr)


def test_best_worst_aggregation_of_judgments_solves_geometric_mean_vectors():
    b, o = (
        np.array([[1, 2, 4, 8], [1, 3, 3, 5], [1, 1, 6, 7]]),
        np.array([[8, 5, 2, 1], [5, 4, 2, 1], [7, 9, 1, 1]]),
    )
    group = ahpkit.aggregate(compute_best_worst_priorities(b, o, best_index=0, worst_index=3), "judgments")
    assert group.weights == pytest.approx(solve_linear_program(*np.exp(np.log([b, o]).mean(axis=1)), 0, 3)[0])


def test_robust_best_worst_discounts_random_ratings_but_not_dissent():
    rng, priorities, random_count = np.random.default_rng(0), np.array([8, 6, 4, 3, 2, 1]), 8
    b, o, best, worst = simulate_vectors(rng, np.log(priorities) + rng.normal(0, 0.35, (40, 6)))
    b[-1], o[-1], best[-1], worst[-1] = priorities, 8 / priorities, 5, 0
    b[-2], o[-2], best[-2], worst[-2] = (
        [1, 2, 4, 5, 7, 9],
        [9, 8, 6, 5, 3, 1],
        0,
        5,
    )  # Ranks, as people often give.
    for row in range(random_count):
        (b[row], o[row]), (best[row], worst[row]) = rng.integers(1, 10, (2, 6)), rng.permutation(6)[:2]
        b[row, best[row]], o[row, worst[row]], o[row, best[row]] = 1, 1, b[row, worst[row]]
    stack = compute_best_worst_priorities(b, o, best_index=best, worst_index=worst)
    group = ahpkit.aggregate(stack)
    reliability = group.robust.counted
    assert reliability[random_count:].min() > 0.9
    assert np.median(reliability[:random_count]) < 0.5  # Nine ratings do not reveal every random respondent.
    expected = np.exp(np.average(np.log(stack.weights), axis=0, weights=reliability))
    assert group.weights == pytest.approx(expected / expected.sum())


@pytest.mark.parametrize("kind", ["fuzzy", "best-worst"])
def test_group_has_intervals_screening_subgroups_and_report(kind, tmp_path):
    study = replace(MODEL.study({"Goal": simulate_group(kind)}), attributes={"site": ["north", "south"] * 6})
    analysis = ahpkit.analyze(study, by="site", max_cr=0.5)
    result, data = analysis["Goal"], ahpkit.to_json_data(analysis)["comparisons"][0]
    assert (result.intervals[:, 0] < result.weights).all() and (result.weights < result.intervals[:, 1]).all()
    assert data["kind"] == kind
    assert data["group"]["outranks"]["Cost"]["Looks"] > 0.99
    assert [group["size"] for group in data["group"]["subgroups"]["groups"]] == [6, 6]
    assert ("fuzzy_weights" if kind == "fuzzy" else "best_worst") in data["respondents"][0]
    assert ("triangles" if kind == "fuzzy" else "vectors") in [
        chart.kind for chart in build_report(analysis).charts
    ]
    paragraph, citations = describe_methods(analysis)
    assert ("Buckley, 1985" if kind == "fuzzy" else "Rezaei, 2016") in [
        citation.label for citation in citations
    ]
    assert all(citation.label in paragraph for citation in citations)
    assert ("random index" in paragraph) == (kind == "fuzzy")
    for suffix in "html", "xlsx":
        ahpkit.write_report(analysis, tmp_path / f"report.{suffix}")


def test_extent_analysis_of_group_names_zero_weights_beside_buckley():
    stack = simulate_group("fuzzy")
    analysis = analyze_judgments(stack, fuzzy_method="extent")
    result, mean_matrix = analysis["Goal"], np.exp(np.log(stack.matrix).mean(axis=0))
    assert result.weights == pytest.approx(compute_fuzzy_priorities(mean_matrix, "extent").weights)
    assert result.fuzzy.buckley_weights == pytest.approx(compute_fuzzy_priorities(mean_matrix).weights)
    assert result.intervals is None
    assert "Looks" in result.fuzzy.zero_weight_items
    assert "Looks" in summarise(analysis).warnings[0]
    assert any("buckley" in table for table in build_report(analysis).tables)


@pytest.mark.parametrize("method", ["buckley", "extent"])
def test_hierarchy_multiplies_weights_of_all_three_kinds(method):
    goal = compute_best_worst_priorities([1, 2, 5], [5, 3, 1])
    cost = compute_fuzzy_priorities(
        {("Y", "X"): (4, 5, 6), ("Z", "X"): (1, 2, 3), ("Y", "Z"): (2, 3, 4)}, method
    )
    crisp = np.array([[1, 2, 4], [1 / 2, 1, 2], [1 / 4, 1 / 2, 1]])
    model = ahpkit.Model.hierarchy("Goal", ITEMS[:3], ["X", "Y", "Z"])
    analysis = ahpkit.analyze(
        model.study({"Goal": goal, "Cost": cost, "Time": crisp, "Risk": crisp}), fuzzy_method=method
    )
    expected = goal.weights[0] * cost.weights[[1, 0, 2]] + goal.weights[1:].sum() * np.array([4, 2, 1]) / 7
    assert analysis.decision.scores == pytest.approx(expected)
    assert analysis.decision.worst_cr[0] == "Cost"
    assert ahpkit.to_json_data(analysis)["alternatives"]
    assert build_report(analysis).charts


def test_best_worst_hierarchy_has_no_overall_cr():
    decision = analyze_judgments(compute_best_worst_priorities([1, 2, 5, 6], [6, 3, 5, 1])).decision
    assert np.isnan(decision.cr)
    assert "CR" not in decision.caption


def test_fuzzify_adds_check_beside_unchanged_crisp_result(examples, cli):
    path = examples / "laptop.yaml"
    crisp, checked = (cli("analyze", path, "--json", *options).json for options in ([], ["--fuzzify"]))
    assert checked["alternatives"] == crisp["alternatives"]
    comparison = checked["comparisons"][0]
    matrix = ahpkit.analyze(path).comparisons[0].matrix
    grades = np.maximum(matrix, 1 / matrix)[..., None]
    numbers = np.where((grades > 1) & (grades < 9), grades + np.array([-1, 0, 1]), grades)
    expected = compute_fuzzy_priorities(np.where(matrix[..., None] < 1, 1 / numbers[..., ::-1], numbers))
    assert comparison["weights"] == crisp["comparisons"][0]["weights"]
    assert list(comparison["fuzzy"]["weights"].values()) == pytest.approx(expected.weights)
    assert (
        0
        < max(
            abs(score - crisp["alternatives"][name]["score"])
            for name, score in checked["fuzzified"]["scores"].items()
        )
        < 0.05
    )
    assert "With fuzzified judgments" in cli("analyze", path, "--fuzzify", "--fuzzy-scale", "3=1,3,5").out


def test_inconsistent_best_worst_respondent_gets_ratings_to_revisit():
    analysis = analyze_judgments(compute_best_worst_priorities([1, 2, 5, 6], [6, 3, 5, 1]))
    [suspect] = analysis["Goal"].suspects
    assert (suspect.a, suspect.b, suspect.value, suspect.suggested) == ("Risk", "Looks", 5, 1.2)
    assert [warning.code for warning in summarise(analysis).warnings] == ["inconsistent_best_worst"]


def test_repair_changes_middle_value_and_keeps_relative_bounds():
    judgments = {("A", "B"): (1, 2, 3), ("B", "C"): (1, 2, 3), ("C", "A"): (2, 4, 6)}
    study = ahpkit.Model.hierarchy("Goal", list("ABC")).study({"Goal": compute_fuzzy_priorities(judgments)})
    result = ahpkit.repair_study(study, locked=[("A", "B"), ("B", "C")])
    numbers = FuzzyCells.from_panel(result.study["Goal"].panel).numbers
    assert numbers / numbers[:, 1:2] == pytest.approx(np.tile([0.5, 1, 1.5], (3, 1)))
    assert ahpkit.analyze(result.study)["Goal"].cr <= 0.1
    assert "middle values" in result.comparisons[0].description
    with pytest.raises(AhpError, match="best-worst"):
        ahpkit.repair_study(MODEL.study({"Goal": simulate_group("best-worst")}))


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("fuzzy", {"fuzzify": True}, "is for crisp"),
        ("fuzzy", {"method": "column"}, "fuzzy_method"),
        ("fuzzy", {"rescale": "balanced"}, "not fuzzy"),
        ("fuzzy", {"fuzzy_scale": "open-top"}, "option of fuzzify"),
        ("fuzzy", {"best_worst_model": "nonlinear"}, "there are none"),
        ("fuzzy", {"fuzzy_method": "extent", "aggregate": "priorities", "mean": "geometric"}, "weights of 0"),
        ("best-worst", {"fuzzy_method": "extent"}, "there are none"),
        ("best-worst", {"aggregate": "dpm"}, "does not take best-worst"),
    ],
)
def test_inapplicable_option_raises_error(kind, options, message):
    with pytest.raises(AhpError, match=message):
        analyze_judgments(simulate_group(kind), **options)
