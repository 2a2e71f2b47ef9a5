import numpy as np
import pytest

from ahpkit import AhpError
from ahpkit.matrix.graph import is_connected
from ahpkit.survey.design import list_all_pairs, select_balanced_pairs


def build_adjacency_matrix(n, pairs):
    adjacency = np.zeros((n, n), int)
    for i, j in pairs:
        adjacency[i, j] += 1
    return adjacency


def compute_total_variance(n, pairs):
    directed = build_adjacency_matrix(n, pairs)
    undirected = directed + directed.T
    return np.trace(np.linalg.pinv(np.diag(undirected.sum(0)) - undirected))


@pytest.mark.parametrize("n", [3, 4, 5, 6, 7, 8, 12, 25, 200])
@pytest.mark.parametrize("per_item", [None, 2, 6, 500])
def test_balanced_pairs_are_distinct_balanced_and_connected_without_one_pair(n, per_item):
    pairs = select_balanced_pairs(n, per_item)
    directed = build_adjacency_matrix(n, pairs)
    undirected = directed + directed.T
    assert undirected.max() == 1 and not undirected.diagonal().any()
    assert len(set(undirected.sum(0))) == 1
    assert np.abs(directed.sum(0) - directed.sum(1)).max() <= 1
    remaining = build_adjacency_matrix(n, pairs[1:])
    assert is_connected((remaining + remaining.T) > 0)
    if per_item == 500:
        assert len(pairs) == len(list_all_pairs(n))


def test_balanced_pairs_have_lower_variance_than_nearest_neighbours():
    neighbours = [(i, (i + offset) % 30) for offset in (1, 2) for i in range(30)]
    assert compute_total_variance(30, select_balanced_pairs(30)) < 0.75 * compute_total_variance(
        30, neighbours
    )


@pytest.mark.parametrize(("n", "per_item"), [(7, 3), (8, 1)])
def test_balanced_pairs_with_infeasible_per_item_raise(n, per_item):
    with pytest.raises(AhpError, match="cannot each be in"):
        select_balanced_pairs(n, per_item)
