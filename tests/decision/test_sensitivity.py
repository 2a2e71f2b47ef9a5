from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ahpkit import AhpError, Measure, Model
from ahpkit.decision.network import MarkovChain, find_start_nodes, normalize_columns
from ahpkit.decision.sensitivity import RankOneUpdate
from tests.support.decisions import (
    SYNTHESES,
    compute_eigenvector,
    compute_reference_scores,
    generate_hierarchy,
    generate_judgments,
    generate_network,
    solve_model,
)


def set_weight(weights, item_index, value):
    others = weights * (np.arange(len(weights)) != item_index)
    return np.where(others > 0, others / others.sum() * (1 - value), value)


def assert_matches_grid_search(decision, spec, item_index, solve, steps):
    grid = np.linspace(1e-9, 1 - 1e-9, steps + 1)
    scores = np.array([solve(t) for t in grid])
    changes = np.flatnonzero(np.diff(scores.argmax(axis=1)))
    name = spec.items[item_index]
    points = sorted(
        point.threshold
        for point in decision.break_evens
        if (point.criterion, point.parent) == (name, spec.name)
    )
    assert sorted({int(threshold * steps) for threshold in points}) == changes.tolist()
    for threshold in points:
        second, first = np.sort(solve(threshold))[-2:]
        assert first == pytest.approx(second, abs=1e-9)
    assert_allclose(decision.sensitivity(name, spec.name)[1][:: 100 // steps], scores, atol=1e-7)
    assert_allclose(decision.scores_with({(name, spec.name): 0.4}), solve(0.4))
    return len(points)


@pytest.mark.parametrize("synthesis", SYNTHESES)
def test_break_evens_of_hierarchy_match_grid_search(synthesis):
    match_count = 0
    for seed in range(2):
        model = generate_hierarchy(seed)
        judgments = generate_judgments(model, seed)
        decision = solve_model(model, judgments, synthesis=synthesis)
        weights = {name: compute_eigenvector(matrix) for name, matrix in judgments.items()}
        for spec in (spec for spec in model.comparisons if spec.kind == "criteria"):
            for item_index in range(len(spec.items)):

                def solve(t, name=spec.name, item_index=item_index, model=model, weights=weights):
                    return compute_reference_scores(
                        model, weights | {name: set_weight(weights[name], item_index, t)}, synthesis
                    )

                match_count += assert_matches_grid_search(decision, spec, item_index, solve, 100)
    assert match_count > 3


def test_break_evens_of_network_match_grid_search():
    match_count = 0
    for seed in range(6):
        model = generate_network(seed)
        weights = {
            name: compute_eigenvector(matrix) for name, matrix in generate_judgments(model, seed).items()
        }
        decision = solve_model(replace(model, weights=weights))
        for spec in (spec for spec in model.comparisons if spec.kind == "nodes" and "X" not in spec.items):

            def solve(t, name=spec.name, model=model, weights=weights):
                return solve_model(
                    replace(model, weights=weights | {name: set_weight(weights[name], 0, t)})
                ).scores

            match_count += assert_matches_grid_search(decision, spec, 0, solve, 10)
    assert match_count


def test_smallest_change_describes_nearest_break_even():
    weights = {"g": [0.6, 0.4], "Cost": [0.7, 0.3], "Looks": [0.3, 0.7]}
    decision = solve_model(Model.hierarchy("g", ["Cost", "Looks"], ["A", "B"], weights=weights))
    assert decision.smallest_change == "B would overtake A if the weight of Cost fell from 60.0% to 50.0%."
    dominant = solve_model(replace(decision.model, weights=weights | {"Looks": [0.6, 0.4]}))
    assert dominant.smallest_change.startswith("A stays first")


def test_movable_is_sorted_by_effect_on_winner():
    weights = {"g": [1, 1, 2], "Mild": [1, 1], "Sharp": [1, 9], "Plain": [2, 1]}
    decision = solve_model(Model.hierarchy("g", ["Mild", "Sharp", "Plain"], ["A", "B"], weights=weights))
    assert decision.movable == (("Sharp", "g", 0.25), ("Plain", "g", 0.5), ("Mild", "g", 0.25))


def test_reversals_match_belton_and_gear_1983():
    measures = {"a": Measure([1, 9, 1, 9]), "b": Measure([9, 1, 1, 1]), "c": Measure([8, 9, 1, 9])}
    model = Model.hierarchy("g", list("abc"), list("ABCD"), weights={"g": [1, 1, 1]}, measures=measures)
    assert_allclose(solve_model(model).scores, [0.37, 0.29, 0.06, 0.29], atol=0.006)
    assert solve_model(model).reversals == (("B", "A", "D"), ("D", "A", "B"))
    assert (
        solve_model(model, synthesis="ideal").reversals
        == solve_model(model, synthesis="multiplicative").reversals
        == ()
    )


@pytest.mark.parametrize("synthesis", SYNTHESES)
def test_reversals_match_solving_without_the_alternative(synthesis):
    match_count = 0
    for seed in range(8):
        model = generate_hierarchy(seed)
        judgments = generate_judgments(model, seed)
        decision, expected = solve_model(model, judgments, synthesis=synthesis), set()
        for removed_index, name in enumerate(model.alternatives):
            retained = np.delete(np.arange(4), removed_index)
            submatrices = {
                key: matrix[np.ix_(retained, retained)] if key in model.leaves else matrix
                for key, matrix in judgments.items()
            }
            smaller = replace(model, alternatives=[model.alternatives[index] for index in retained])
            before, after = (
                decision.scores[retained],
                solve_model(smaller, submatrices, synthesis=synthesis).scores,
            )
            if any(
                (before[i] - before[j]) * (after[i] - after[j]) < -1e-14 for i, j in combinations(range(3), 2)
            ):
                expected.add(name)
        assert {swap.removed for swap in decision.reversals} == expected
        match_count += len(expected)
    assert match_count


def test_scores_with_rejects_invalid_weights():
    decision = solve_model(
        Model.hierarchy(
            "g", ["Cost", "Looks"], ["A", "B"], weights=dict.fromkeys(["g", "Cost", "Looks"], (1, 2))
        )
    )
    for weights, message in [
        ({"Cots": 0.5}, "Did you mean 'Cost'"),
        ({"Cost": 2}, "between 0 and 1"),
        ({"Cost": 0.2, "Looks": 0.2}, "sum to 0.4"),
    ]:
        with pytest.raises(AhpError, match=message):
            decision.scores_with(weights)


@pytest.mark.parametrize("seed", range(60))
def test_rank_one_update_matches_solving_again(seed):
    rng = np.random.default_rng(seed)
    links = rng.random((8, 8)) < rng.uniform(0.1, 0.35)
    node = links.sum(axis=0).argmax()
    before, targets = normalize_columns(rng.uniform(0.1, 1, (8, 8)) * links), np.flatnonzero(links[:, node])
    after, starts = before.copy(), find_start_nodes(links)
    after[targets, node] = rng.dirichlet(np.ones(len(targets)))
    [priorities] = RankOneUpdate(before, starts).compute_priorities(
        node, targets, (after - before)[None, targets, node]
    )
    assert_allclose(
        priorities / priorities.sum(), MarkovChain(links).compute_priorities(after, starts), atol=1e-10
    )
