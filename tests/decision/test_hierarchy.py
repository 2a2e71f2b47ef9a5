import numpy as np
import pytest
from numpy.testing import assert_allclose

from ahpkit import AhpError, Measure, Model, Rating, analyze
from tests.support.decisions import (
    SYNTHESES,
    compute_eigenvector,
    compute_reference_scores,
    convert_to_pairs,
    generate_hierarchy,
    generate_judgments,
    solve_model,
)


@pytest.mark.parametrize("synthesis", SYNTHESES)
@pytest.mark.parametrize("seed", range(5))
def test_scores_for_random_hierarchy_match_recursive_reference(seed, synthesis):
    model = generate_hierarchy(seed)
    judgments = generate_judgments(model, seed)
    decision = solve_model(model, judgments, synthesis=synthesis)
    weights = {name: compute_eigenvector(matrix) for name, matrix in judgments.items()}
    assert_allclose(decision.scores, compute_reference_scores(model, weights, synthesis))
    assert_allclose(decision.contributions.sum(axis=0), decision.scores)
    assert decision.leaf_weights.sum() == pytest.approx(1)


@pytest.mark.parametrize("seed", range(10))
def test_scores_and_global_weights_match_ahpy(seed):
    ahpy = pytest.importorskip("ahpy")
    model = generate_hierarchy(seed)
    pairs = convert_to_pairs(model, generate_judgments(model, seed))
    peer = {name: ahpy.Compare(name, ratios, precision=9) for name, ratios in pairs.items()}
    for parent, children in reversed(model.children.items()):
        peer[parent].add_children([peer[child] for child in children])
    decision = solve_model(model, pairs)
    assert_allclose(
        decision.scores, [peer["goal"].target_weights[name] for name in model.alternatives], atol=1e-6
    )
    assert_allclose(
        decision.global_weights, [peer[name].global_weight for name in decision.criteria], atol=1e-6
    )


@pytest.mark.parametrize("seed", range(10))
def test_hierarchy_written_as_network_gives_same_results(seed):
    model = generate_hierarchy(seed)
    judgments = generate_judgments(model, seed)
    clusters = {"top": ["goal"], "options": model.alternatives}
    clusters |= {f"under {parent}": children for parent, children in model.children.items()}
    links = {**model.children, **dict.fromkeys(model.leaves, model.alternatives)}
    hierarchy, network = (
        solve_model(model, judgments),
        solve_model(Model.network("goal", clusters, links, "options"), judgments),
    )
    assert_allclose(network.scores, hierarchy.scores)
    assert network.cr == pytest.approx(hierarchy.cr)
    assert_allclose(
        sorted(point.threshold for point in network.break_evens),
        sorted(point.threshold for point in hierarchy.break_evens),
        atol=1e-8,
    )
    assert network.reversals == hierarchy.reversals


def test_leaf_weights_with_two_parents_sum_over_parents():
    criteria = {"A": {"C": ["E", "F"], "D": None}, "B": {"G": ["C", "D"]}}
    weights = {"g": [0.6, 0.4], "A": [0.5, 0.5], "G": [0.25, 0.75], "C": [0.1, 0.9]}
    decision = solve_model(Model.hierarchy("g", criteria, weights=weights))
    assert dict(zip(decision.leaves, decision.leaf_weights, strict=True)) == pytest.approx(
        {"E": 0.04, "F": 0.36, "D": 0.6}
    )


def test_cr_weights_each_comparison_by_its_parent():
    cycle = np.array([[1, 2, 1 / 2], [1 / 2, 1, 2], [2, 1 / 2, 1]])  # Its eigenvalue is 3.5.
    model = Model.hierarchy("g", {"A": ["a", "b", "c"], "B": ["d", "e", "f", "h"]}, weights={"g": [1, 3]})
    decision = solve_model(model, {"A": cycle, "B": np.ones((4, 4))})
    assert decision.cr == pytest.approx(0.25 * 0.25 / (0.25 * 0.58 + 0.75 * 0.9))
    assert decision.worst_cr == ("A", pytest.approx(0.25 / 0.58))


def test_measures_give_priorities_proportional_to_value_or_inverse():
    measures = {"Price": Measure({"b": 300, "a": 100}, "less"), "Size": Measure([0, 5])}
    model = Model.hierarchy("g", ["Price", "Size"], ["a", "b"], weights={"g": [0.8, 0.2]}, measures=measures)
    decision = solve_model(model)
    assert_allclose(decision.scores, [0.6, 0.4])
    assert decision.intervals is None
    with pytest.raises(AhpError, match="'Size' has a priority of 0"):
        solve_model(model, synthesis="multiplicative")


def solve_rated_model(*rows):
    ratings = {
        leaf: Rating("grade", column) for leaf, column in zip("PQ", zip(*rows, strict=True), strict=True)
    }
    names = [f"a{index}" for index in range(len(rows))]
    scales, weights = {"grade": ["good", "fair", "poor"]}, {"g": [0.75, 0.25]}
    model = Model.hierarchy("g", ["P", "Q"], names, scales=scales, ratings=ratings, weights=weights)
    return solve_model(model, {"grade": {("good", "fair"): 2, ("good", "poor"): 4, ("fair", "poor"): 2}})


def test_rating_totals_are_independent_of_other_alternatives():
    rows = [("fair", "good"), ("poor", "Fair"), ("fair", "good")]
    assert_allclose(solve_rated_model(*rows).totals, [0.625, 0.3125, 0.625])
    assert_allclose(solve_rated_model(*rows, ("good", "good")).totals[:3], solve_rated_model(*rows).totals)
    assert solve_rated_model(*rows).ranks.tolist() == [1, 3, 1]
    assert solve_rated_model(*rows).reversals == ()


def test_rank_probabilities_of_identical_alternatives_are_equal():
    decision = solve_rated_model(("good", "good"), ("poor", "fair"), ("good", "good"))
    assert_allclose(decision.rank_probabilities, [[0.5, 0.5, 0], [0, 0, 1], [0.5, 0.5, 0]], atol=1e-3)
    assert decision.smallest_change == "'a0' and 'a2' tie for first place."


def test_intervals_for_many_alternatives_match_those_for_few():
    rows = [("good", "poor"), ("fair", "good"), ("poor", "fair")]
    small, large = solve_rated_model(*rows), solve_rated_model(*rows * 500)
    assert large.rank_probabilities.shape == (1500, 20)
    assert_allclose(large.rank_probabilities.sum(axis=0), 1)
    assert_allclose(large.intervals[:3] * 500, small.intervals, rtol=0.06)


@pytest.mark.parametrize(
    ("synthesis", "expected"), [("distributive", [7 / 12, 5 / 12]), ("ideal", [2 / 3, 1 / 3])]
)
def test_ratings_beside_fixed_weights_are_scaled_like_them(synthesis, expected):
    model = Model.hierarchy(
        "g",
        ["P", "Q"],
        ["a", "b"],
        scales={"s": ["top", "low"]},
        ratings={"P": Rating("s", ["low", "low"])},
        weights={"g": [1, 1], "s": [1, 0.1 if synthesis == "distributive" else 1e-9], "Q": [2, 1]},
    )
    assert_allclose(solve_model(model, synthesis=synthesis).scores, expected)


def test_analyze_with_unanswered_comparison_gives_no_decision():
    analysis = analyze(Model.hierarchy("g", {"A": ["a", "b"], "B": None}).study({"g": {("A", "B"): 2}}))
    assert analysis.decision is None
    assert analysis.notes[0].code == "comparisons_unanswered"
    assert "no judgments yet for 'A'" in analysis.notes[0]


def test_fixed_weights_with_unexpected_total_get_note():
    decision = solve_model(Model.hierarchy("g", ["A", "B"], weights={"g": [0.5, 0.4]}))
    assert_allclose(decision.global_weights, [5 / 9, 4 / 9])
    assert "sum to 0.9" in decision.notes[0]


def test_decision_is_read_only_and_labelled(examples):
    decision = analyze(examples / "laptop.yaml").decision
    assert decision.to_frame().index[0] == decision.winner
    assert decision.winner in repr(decision)
    for array in (decision.scores, decision.intervals, decision.contributions, decision.rank_probabilities):
        assert not array.flags.writeable
