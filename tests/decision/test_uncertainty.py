from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ahpkit import Model, analyze, save_model
from ahpkit.matrix.pair_indexing import build_reciprocal_matrices
from tests.support.decisions import (
    FLAT_HIERARCHY,
    compute_eigenvector,
    compute_reference_scores,
    generate_judgments,
    run_coverage_trial,
    solve_model,
)

TWO_CRITERIA = Model.hierarchy("g", ["P", "Q"], ["X", "Y"], weights={"g": [1, 1]})


def get_interval_width(decision):
    return float(np.ptp(decision.intervals[0]))


def test_intervals_preserve_correlation_across_comparisons():
    ratios = np.exp(np.random.default_rng(0).normal(0, 0.5, (40, 1)))
    correlated = solve_model(
        TWO_CRITERIA,
        {"P": build_reciprocal_matrices(ratios, 2), "Q": build_reciprocal_matrices(ratios, 2)},
        aggregate="judgments",
    )
    anticorrelated = solve_model(
        TWO_CRITERIA,
        {"P": build_reciprocal_matrices(ratios, 2), "Q": build_reciprocal_matrices(1 / ratios, 2)},
        aggregate="judgments",
    )
    # Near 0.5, the derivative of a weight with respect to its log odds is 1/4.
    assert get_interval_width(correlated) == pytest.approx(
        2 * 2.02 * np.log(ratios).std(ddof=1) / np.sqrt(40) / 4, rel=0.07
    )
    assert get_interval_width(anticorrelated) < 1e-3


def test_intervals_and_rank_probabilities_match_refitting_bootstrap():
    judgments, rng = generate_judgments(FLAT_HIERARCHY, 3, (60,)), np.random.default_rng(0)
    decision = solve_model(FLAT_HIERARCHY, judgments, aggregate="judgments")
    draws = []
    for sample in rng.integers(0, 60, (1000, 60)):
        weights = {
            name: compute_eigenvector(np.exp(np.log(stack[sample]).mean(axis=0)))
            for name, stack in judgments.items()
        }
        draws.append(compute_reference_scores(FLAT_HIERARCHY, weights))
    assert_allclose(decision.intervals.T, np.quantile(draws, [0.025, 0.975], axis=0), atol=0.006)
    assert_allclose(
        decision.rank_probabilities[:, 0],
        np.bincount(np.argmax(draws, axis=1), minlength=3) / 1000,
        atol=0.05,
    )
    assert_allclose(decision.rank_probabilities.sum(axis=1), 1)


def test_intervals_for_single_respondent_have_nominal_coverage():
    rng = np.random.default_rng(1)
    assert (
        0.92 < np.mean([run_coverage_trial(FLAT_HIERARCHY, 1, 0, 0.4, {}, rng)[0] for _ in range(150)]) < 0.98
    )


def test_intervals_for_single_respondent_reflect_rounding_and_inconsistency():
    model = Model.hierarchy("g", [], ["X", "Y", "Z"])
    consistent, inconsistent, data = (
        solve_model(model, {"g": build_reciprocal_matrices(np.array(ratios), 3)})
        for ratios in ([2.0, 4, 2], [2.0, 9, 1], [1.3, 2.21, 1.7])
    )
    assert 0.02 < get_interval_width(consistent) < get_interval_width(inconsistent) / 2
    assert data.intervals is None


def test_intervals_follow_seed_and_intervals_options():
    judgments = generate_judgments(FLAT_HIERARCHY, 0)
    first, repeated, other = (
        solve_model(FLAT_HIERARCHY, judgments, seed=seed).intervals for seed in (0, 0, 1)
    )
    assert np.array_equal(first, repeated) and not np.array_equal(first, other)
    assert solve_model(FLAT_HIERARCHY, judgments, intervals=False).rank_probabilities is None


@pytest.mark.parametrize("aggregation", ["robust", "dpm", "judgments", "priorities"])
def test_decision_with_weights_and_missing_comparisons_works_for_each_aggregation(aggregation):
    judgments = generate_judgments(FLAT_HIERARCHY, 1, (6,))
    judgments["a"][:2] = np.nan
    judgments["b"][1:] = np.nan
    analysis = analyze(
        FLAT_HIERARCHY.study(judgments, respondent_weights=[3, 1, 1, 2, 1, 1]), aggregate=aggregation
    )
    decision, group = analysis.decision, {result.name: result.weights for result in analysis.comparisons}
    assert_allclose(decision.scores, compute_reference_scores(FLAT_HIERARCHY, group))
    assert_allclose(decision.global_intervals, analysis["goal"].intervals)
    assert decision.individuals.borrowed.tolist() == [1, 2, 1, 1, 1, 1]
    individual_weights = group | {
        name: compute_eigenvector(judgments[name][5]) for name in ("goal", "a", "c")
    }
    assert_allclose(
        decision.individuals.scores[5], compute_reference_scores(FLAT_HIERARCHY, individual_weights)
    )


@pytest.mark.parametrize("respondent_count", [1, 2, 8])
def test_inferred_hierarchy_is_independent_of_item_order(respondent_count):
    study = FLAT_HIERARCHY.study(generate_judgments(FLAT_HIERARCHY, 2, (respondent_count,)))
    goal, a, b, c = study.comparisons
    order = np.array([1, 2, 0])
    panel = replace(
        b.panel,
        row_index=np.argsort(order)[b.panel.row_index],
        column_index=np.argsort(order)[b.panel.column_index],
    )
    b = replace(b, name="B ", items=tuple(b.items[index].lower() for index in order), panel=panel)
    inferred = analyze(
        replace(study, model=None, comparisons=(a, goal, b, c)), aggregate="judgments"
    ).decision
    expected = analyze(study, aggregate="judgments").decision
    assert inferred.inferred
    assert_allclose(inferred.scores, expected.scores)
    assert_allclose(inferred.intervals, expected.intervals, atol=1e-6)
    assert_allclose(inferred.individuals.scores, expected.individuals.scores)
    assert inferred.reversals == expected.reversals


def test_subgroup_decision_matches_analysis_of_its_members(cli, tmp_path):
    model = Model.hierarchy("g", ["P", "Q", "R"], ["X", "Y", "Z"])
    judgments = generate_judgments(model, 0, (11,))
    judgments["R"][5:9] = np.nan
    teams = ["north"] * 5 + ["south", "South", "south", "south", "west", "west"]
    study = replace(model.study(judgments), attributes={"team": teams})
    analysis = analyze(study, by="team", aggregate="judgments")
    north, south, west = analysis.decision.subgroups
    north_only = solve_model(
        model, {name: stack[:5] for name, stack in judgments.items()}, aggregate="judgments"
    )
    assert_allclose(north.scores, north_only.scores)
    assert_allclose(north.intervals, north_only.intervals)
    weights = {name: compute_eigenvector(np.exp(np.log(judgments[name][5:9]).mean(axis=0))) for name in "gPQ"}
    assert_allclose(south.scores, compute_reference_scores(model, weights | {"R": analysis["R"].weights}))
    assert (south.name, south.size, south.imputed_comparisons, west.intervals) == ("south", 4, ("R",), None)

    save_model(study, path := tmp_path / "model.yaml")
    command = ("analyze", path, "--by", "team", "--aggregate", "judgments")
    assert_allclose(
        list(cli(*command, "--json").json["decision"]["subgroups"][0]["scores"].values()), north_only.scores
    )
    assert "For south, the whole group's weights stand in for 'R'." in cli(*command).out
