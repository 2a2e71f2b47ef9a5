"""Scoring methods that are registered in one place, compared with direct calls of their functions."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ahpkit import AhpError, Measure, Model, Rating, analyze, to_json_data, write_report
from ahpkit.decision.scoring import ARITHMETIC_MEAN, SCORING_METHODS, ScoringMethod
from ahpkit.decision.sensitivity import bisect_lead_changes
from tests.support.decisions import (
    FLAT_HIERARCHY,
    SYNTHESES,
    compute_eigenvector,
    generate_hierarchy,
    generate_judgments,
    generate_network,
    solve_model,
)


def compute_distances(weights, priorities):
    """Return the weighted Euclidean distance from the ideal point, which is non-linear."""
    shortfalls = priorities.max(axis=-1, keepdims=True) - priorities
    return np.linalg.norm(weights[..., None] * shortfalls, axis=-2)


def compute_net_wins(weights, priorities):
    """Return the weighted count of pairwise wins minus losses, which is linear and signed."""
    return np.vecmat(weights, np.sign(priorities[..., None] - priorities[..., None, :]).sum(axis=-1))


TOY_METHODS = {
    "closeness": ScoringMethod(lambda weights, priorities: 1 - compute_distances(weights, priorities)),
    "distance": ScoringMethod(compute_distances, lower_is_better=True),
    "net-wins": ScoringMethod(compute_net_wins, is_linear=True),
}


@pytest.fixture(params=TOY_METHODS)
def synthesis(request, monkeypatch):
    monkeypatch.setitem(SCORING_METHODS, request.param, TOY_METHODS[request.param])
    return request.param


def compute_expected_scores(synthesis, model, weights):
    global_weights = {model.goal: 1.0}
    for name, parent, _ in model.rows:
        global_weights[name] = global_weights[parent] * weights[parent][model.children[parent].index(name)]
    leaf_weights = np.array([global_weights[leaf] for leaf in model.leaves])
    return TOY_METHODS[synthesis].compute_scores(
        leaf_weights, np.array([weights[leaf] for leaf in model.leaves])
    )


def solve_random_hierarchy(seed, synthesis):
    model = generate_hierarchy(seed)
    judgments = generate_judgments(model, seed)
    weights = {name: compute_eigenvector(matrix) for name, matrix in judgments.items()}
    return solve_model(model, judgments, synthesis=synthesis), judgments, weights


def test_registered_method_gives_unscaled_scores_and_ranks(synthesis):
    decision, _, weights = solve_random_hierarchy(0, synthesis)
    expected = compute_expected_scores(synthesis, decision.model, weights)
    assert_allclose(decision.scores, expected)
    assert (
        decision.ranking.tolist() == np.argsort(expected if synthesis == "distance" else -expected).tolist()
    )
    assert synthesis in decision.method_description


def test_contributions_exist_only_for_linear_method(synthesis):
    decision, _, _ = solve_random_hierarchy(0, synthesis)
    if synthesis == "net-wins":
        assert_allclose(decision.contributions.sum(axis=0), decision.scores)
    else:
        assert decision.contributions is None


def test_registered_method_intervals_match_refitting_bootstrap(monkeypatch):
    monkeypatch.setitem(SCORING_METHODS, "distance", TOY_METHODS["distance"])
    judgments, rng = generate_judgments(FLAT_HIERARCHY, 3, (60,)), np.random.default_rng(0)
    decision = solve_model(FLAT_HIERARCHY, judgments, aggregate="judgments", synthesis="distance")
    draws = []
    for sample in rng.integers(0, 60, (1000, 60)):
        pooled = {name: np.exp(np.log(stack[sample]).mean(axis=0)) for name, stack in judgments.items()}
        weights = {name: compute_eigenvector(matrix) for name, matrix in pooled.items()}
        draws.append(compute_expected_scores("distance", FLAT_HIERARCHY, weights))
    assert_allclose(decision.intervals.T, np.quantile(draws, [0.025, 0.975], axis=0), atol=0.006)
    expected_probabilities = np.bincount(np.argmin(draws, axis=1), minlength=3) / len(draws)
    assert_allclose(decision.rank_probabilities[:, 0], expected_probabilities, atol=0.05)


def test_registered_method_sensitivity_matches_grid_search(synthesis):
    decision, _, weights = solve_random_hierarchy(1, synthesis)
    assert decision.break_evens
    for criterion, parent, _ in decision.movable:
        index = decision.model.children[parent].index(criterion)

        def solve(weight, parent=parent, index=index):
            siblings = weights[parent] * (1 - weight) / (1 - weights[parent][index])
            siblings[index] = weight
            return compute_expected_scores(synthesis, decision.model, weights | {parent: siblings})

        grid, scores = decision.sensitivity(criterion, parent)
        expected = np.array([solve(weight) for weight in np.clip(grid, 1e-7, 1 - 1e-7)])
        assert_allclose(scores, expected, atol=1e-5)
        assert_allclose(decision.scores_with({criterion: 0.4}), solve(0.4))
        orient_scores = decision.scoring_method.orient_scores
        thresholds = [point.threshold for point in decision.break_evens if point.criterion == criterion]
        lead_changes = np.flatnonzero(np.diff(orient_scores(expected).argmax(axis=1)))
        assert sorted({int(100 * threshold) for threshold in thresholds}) == lead_changes.tolist()
        for threshold in thresholds:
            second, first = np.sort(orient_scores(solve(threshold)))[-2:]
            assert first == pytest.approx(second, abs=1e-9)


def test_registered_method_reversals_match_solving_without_the_alternative(synthesis):
    reversal_count = 0
    for seed in range(8):
        decision, judgments, _ = solve_random_hierarchy(seed, synthesis)
        model, expected = decision.model, set()
        for index, name in enumerate(model.alternatives):
            retained = np.delete(np.arange(4), index)
            submatrices = {leaf: judgments[leaf][np.ix_(retained, retained)] for leaf in model.leaves}
            smaller = replace(model, alternatives=[model.alternatives[i] for i in retained])
            before = decision.scores[retained]
            after = solve_model(smaller, judgments | submatrices, synthesis=synthesis).scores
            if any(
                (before[i] - before[j]) * (after[i] - after[j]) < -1e-14 for i, j in combinations(range(3), 2)
            ):
                expected.add(name)
        assert {reversal.removed for reversal in decision.reversals} == expected
        reversal_count += len(expected)
    assert reversal_count


@pytest.mark.parametrize("name", SYNTHESES)
def test_generic_algorithms_match_weighted_mean_algorithms(name, monkeypatch):
    method = SCORING_METHODS[name]
    generic = replace(method, compute_scores=lambda *arrays: method.compute_scores(*arrays), is_linear=False)
    monkeypatch.setitem(SCORING_METHODS, "generic", generic)
    model = Model.hierarchy(
        "g",
        ["judged", "measured", "rated"],
        list("WXYZ"),
        measures={"measured": Measure([1, 9, 4, 9], "less")},
        scales={"rated": ["good", "fair", "poor"]},
        ratings={"rated": Rating("rated", ["poor", "good", "fair", "fair"])},
    )
    for seed in range(3):
        expected, actual = (
            solve_model(model, generate_judgments(model, seed), synthesis=key) for key in (name, "generic")
        )
        assert_allclose(actual.intervals, expected.intervals)
        assert_allclose(actual.rank_probabilities, expected.rank_probabilities)
        assert_allclose(
            *([point.threshold for point in result.break_evens] for result in (actual, expected)), atol=1e-7
        )
        assert actual.reversals == expected.reversals


def test_registered_method_with_many_alternatives_has_intervals_and_size_note(monkeypatch):
    monkeypatch.setitem(
        SCORING_METHODS, "shifted", ScoringMethod(lambda *arrays: ARITHMETIC_MEAN(*arrays) - 1)
    )
    values = np.linspace(1, 2, 2001)
    measures = {"P": Measure(values), "Q": Measure(values, "less")}
    model = Model.hierarchy("g", ["P", "Q"], list(map(str, values)), measures=measures)
    shifted, shares = (
        solve_model(model, {"g": {("P", "Q"): 3}}, synthesis=key) for key in ("shifted", "distributive")
    )
    assert_allclose(shifted.intervals + 1, shares.intervals, rtol=0.01)
    assert not shifted.has_sensitivity
    assert [note.code for note in shifted.notes] == ["sensitivity_skipped"]


def test_registered_method_reaches_json_terminal_and_reports(synthesis, cli, examples, tmp_path):
    analysis = analyze(examples / "laptop.yaml", synthesis=synthesis)
    alternatives = to_json_data(analysis)["alternatives"]
    assert_allclose(
        [alternatives[name]["score"] for name in analysis.decision.alternatives], analysis.decision.scores
    )
    assert analysis.decision.winner in cli("analyze", examples / "laptop.yaml", "--synthesis", synthesis).out
    for suffix in (".html", ".xlsx", ".md"):
        write_report(analysis, tmp_path / f"report{suffix}")
    assert 'type="range"' in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_registered_method_is_rejected_for_network(synthesis):
    model = generate_network(0)
    with pytest.raises(AhpError, match="is for hierarchies"):
        solve_model(model, generate_judgments(model, 0), synthesis=synthesis)


def test_unknown_synthesis_is_rejected():
    with pytest.raises(AhpError, match="Choose from: distributive"):
        solve_model(FLAT_HIERARCHY, generate_judgments(FLAT_HIERARCHY, 0), synthesis="closeness")


@pytest.mark.parametrize(("scores", "message"), [(np.ones(2), "shape"), (np.full(3, np.nan), "not finite")])
def test_method_with_invalid_scores_is_rejected(scores, message, monkeypatch):
    monkeypatch.setitem(SCORING_METHODS, "invalid", ScoringMethod(lambda *_: scores))
    with pytest.raises(AhpError, match=message):
        solve_model(FLAT_HIERARCHY, generate_judgments(FLAT_HIERARCHY, 0), synthesis="invalid")


def test_bisect_lead_changes_finds_several_in_one_interval_and_ignores_ties():
    def compute_scores(t):
        return np.column_stack([1 - t, 1 - t, np.full(len(t), 0.6), t])

    changes = list(bisect_lead_changes(compute_scores, np.array([0.0, 1.0])))
    assert changes == [(pytest.approx(0.4), 0, 2), (pytest.approx(0.6), 2, 3)]
