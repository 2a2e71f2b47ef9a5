import numpy as np
import pytest
from numpy.testing import assert_allclose

from ahpkit import AhpError, Model
from ahpkit.decision.network import limit_supermatrix, normalize_columns
from tests.support.decisions import generate_judgments, generate_network, solve_model


def compute_limit_by_powers(weighted):
    sinks = weighted.sum(axis=0) == 0
    # The lazy chain has the same Cesàro limit, and is aperiodic.
    average = (np.eye(len(weighted)) + weighted + np.diag(sinks)) / 2
    total, power = weighted, weighted
    for _ in range(30):
        average, total, power = normalize_columns(average @ average), total + power @ total, power @ power
    return np.where(power.sum(axis=0) > 1e-9, average, normalize_columns(total))


@pytest.mark.parametrize("seed", range(200))
def test_limit_supermatrix_with_random_links_matches_matrix_powers(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 11)
    weighted = normalize_columns(rng.uniform(0.1, 1, (n, n)) * (rng.random((n, n)) < rng.uniform(0.05, 0.4)))
    assert_allclose(limit_supermatrix(weighted), compute_limit_by_powers(weighted), atol=1e-9)


def test_limit_supermatrix_of_periodic_network_averages_over_cycle():
    assert_allclose(limit_supermatrix(np.roll(np.eye(7), 1, axis=0)), np.full((7, 7), 1 / 7))


def test_limit_supermatrix_with_sink_and_cycle_absorbs_in_both():
    weighted = [[0, 0, 0, 0], [0.6, 0, 1, 0], [0, 1, 0, 0], [0.4, 0, 0, 0]]
    assert_allclose(limit_supermatrix(weighted)[:, 0], [0, 0.3, 0.3, 0.4])


def test_limit_supermatrix_of_nearly_reducible_network_is_exact():
    assert_allclose(limit_supermatrix([[1 - 1e-7, 3e-7], [1e-7, 1 - 3e-7]])[:, 0], [0.75, 0.25], atol=1e-6)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[1, 1], [1, 0]], "Column 1 sums to 2"),
        ([[np.nan]], "found nan"),
        ([[1, 0]], "square"),
        ([["a"]], "numbers"),
    ],
)
def test_limit_supermatrix_rejects_invalid_matrix(matrix, message):
    with pytest.raises(AhpError, match=message):
        limit_supermatrix(matrix)


def test_cluster_weights_scale_blocks_of_each_column():
    model = Model.network(
        "g",
        {"C": ["c", "d"], "O": ["x", "y"]},
        {"c": ["d", "O"], "d": ["O"], "O": ["c"]},
        "O",
        weights={"C / clusters": {"C": 1, "O": 3}, "c / O": [0.8, 0.2], "d": [0.5, 0.5]},
    )
    network = solve_model(model).network
    assert_allclose(network.unweighted[:, 0], [0, 1, 0.8, 0.2])
    assert_allclose(network.weighted[:, :2].T, [[0, 0.25, 0.6, 0.15], [0, 0, 0.5, 0.5]])
    assert_allclose(network.priorities, np.array([1, 0.25, 0.725, 0.275]) / 2.25)


@pytest.mark.parametrize("seed", range(4))
def test_network_intervals_contain_scores(seed):
    model = generate_network(seed)
    decision = solve_model(model, generate_judgments(model, seed))
    assert (decision.intervals[:, 0] < decision.scores).all() and (
        decision.scores < decision.intervals[:, 1]
    ).all()
    assert_allclose(decision.network.limit, compute_limit_by_powers(decision.network.weighted), atol=1e-9)


def test_start_nodes_at_different_depths_get_equal_shares():
    clusters = {"C": ["far", "middle", "near"], "O": ["x", "y"]}
    decision = solve_model(
        Model.network("g", clusters, {"far": ["middle"], "middle": ["x"], "near": ["y"]}, "O")
    )
    assert_allclose(decision.scores, [0.5, 0.5])
    assert "no single goal" in decision.notes[0]


def test_network_with_transient_alternatives_is_rejected():
    model = Model.network("g", {"C": ["c", "d"], "O": ["x", "y"]}, {"c": ["d"], "d": ["c"], "O": ["c"]}, "O")
    with pytest.raises(AhpError, match="no priority stays with the alternatives"):
        solve_model(model)


def test_criterion_with_zero_weight_is_not_a_start_node():
    clusters, links = {"G": ["top"], "C": ["a", "b"], "O": ["x", "y"]}, {"top": ["C"], "C": ["O"]}
    model = Model.network("g", clusters, links, "O", weights={"top": [1, 0], "a": [3, 1], "b": [1, 9]})
    assert_allclose(solve_model(model).scores, [0.75, 0.25])
    assert solve_model(model).break_evens[0].change == pytest.approx(-0.25 / 0.65)


def test_network_with_self_linked_alternatives_matches_hierarchy():
    hierarchy = Model.hierarchy("top", ["a", "b", "c"], ["x", "y", "z"])
    links = {"top": ["C"], "C": ["O"]} | {name: [name] for name in "xyz"}
    network = Model.network("top", {"G": ["top"], "C": list("abc"), "O": list("xyz")}, links, "O")
    expected, actual = (
        solve_model(model, generate_judgments(hierarchy, 0)) for model in (hierarchy, network)
    )
    assert_allclose([*actual.scores, actual.cr], [*expected.scores, expected.cr])


@pytest.mark.parametrize("self_loop_weight", [0, 0.999])
def test_limit_supermatrix_of_large_network_is_exact_at_any_mixing_rate(self_loop_weight):
    mixing = normalize_columns(np.random.default_rng(0).random((200, 200)))
    weighted = self_loop_weight * np.eye(200) + (1 - self_loop_weight) * mixing
    assert_allclose(limit_supermatrix(weighted), np.linalg.matrix_power(mixing, 64), rtol=1e-9)


def test_break_evens_with_zero_weight_are_exact():
    clusters = {"C": ["P", "Q", "R"], "W": ["X", "Y"]}
    weights = {"g": [0.8, 0.2, 0], "P": [1, 0], "Q": [0, 1], "R": [0, 1]}
    decision = solve_model(Model.network("g", clusters, {"g": ["C"], "C": ["W"]}, "W", weights=weights))
    assert {point.criterion: point.threshold for point in decision.break_evens} == pytest.approx(
        {"P": 0.5, "Q": 0.5, "R": 0.375}
    )


def test_intervals_with_extreme_draws_keep_recurrent_classes():
    clusters = {"C": ["P", "Q", "R"], "W": ["X", "Y"]}
    links = {"g": ["C"], "C": ["W"], "X": ["P"], "Y": ["Y"]}
    cycle = {("P", "Q"): 9, ("Q", "R"): 9, ("R", "P"): 9}
    judgments = {"g": cycle} | {name: {("X", "Y"): 3} for name in "PQR"}
    decision = solve_model(Model.network("g", clusters, links, "W"), judgments)
    assert_allclose(decision.intervals, [[0, 0], [1, 1]])
