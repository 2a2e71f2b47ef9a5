import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from ahpkit.matrix.graph import (
    find_connected_components,
    group_edges_by_component,
    is_connected,
    label_components,
)


@pytest.mark.parametrize("edge_count", [0, 5, 20, 200])
def test_component_routines_with_random_graph_match_scipy(edge_count):
    sources, targets = np.random.default_rng(edge_count).integers(30, size=(2, edge_count))
    adjacency = np.zeros((30, 30), bool)
    adjacency[sources, targets] = adjacency[targets, sources] = True
    count, labels = connected_components(adjacency)
    expected = [np.flatnonzero(labels == label).tolist() for label in range(count)]
    assert find_connected_components(adjacency) == expected
    assert label_components(sources, targets, 30).tolist() == [expected[label][0] for label in labels]
    assert is_connected(adjacency) == (count == 1)
    groups = group_edges_by_component(dict(enumerate(zip(sources, targets, strict=True))))
    edge_labels = labels[sources]
    assert groups == [np.flatnonzero(edge_labels == label).tolist() for label in dict.fromkeys(edge_labels)]
