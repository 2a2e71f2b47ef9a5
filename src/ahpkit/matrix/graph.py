"""Connected components of comparison graphs, whose nodes are items and whose edges are observed pairs."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from ahpkit._typing import Bools, Ints
from ahpkit.errors import AhpError
from ahpkit.formatting import format_list

_MAX_DISPLAYED_COMPONENTS = 5


def is_connected(adjacency: Bools) -> Bools:
    """Return whether each symmetric adjacency matrix (..., n, n) is a connected graph."""
    reached = adjacency[..., 0, :] | (np.arange(adjacency.shape[-1]) == 0)
    edges = adjacency.astype(np.float32)
    while True:
        expanded = reached | ((edges @ reached[..., None].astype(np.float32))[..., 0] > 0)
        if np.array_equal(expanded, reached):
            return np.asarray(reached.all(axis=-1))
        reached = expanded


def label_components(sources: Ints, targets: Ints, node_count: int) -> Ints:
    """Label each node with the smallest node of its component, for undirected edges (sources, targets).

    >>> label_components(np.array([3, 1]), np.array([1, 4]), 5).tolist()
    [0, 1, 2, 1, 1]
    """
    labels = np.arange(node_count)
    while sources.size:
        np.minimum.at(labels, np.maximum(sources, targets), np.minimum(sources, targets))
        while not np.array_equal(compressed := labels[labels], labels):
            labels = compressed
        sources, targets = labels[sources], labels[targets]
        is_crossing = sources != targets
        sources, targets = sources[is_crossing], targets[is_crossing]
    return labels


def find_connected_components(adjacency: Bools) -> list[list[int]]:
    """Return the nodes of each component of one adjacency matrix (n, n), in ascending order."""
    sources, targets = np.nonzero(adjacency)
    labels = label_components(sources, targets, len(adjacency))
    return [np.flatnonzero(labels == label).tolist() for label in dict.fromkeys(labels.tolist())]


def group_edges_by_component[Key](edges: Mapping[Key, tuple[Hashable, Hashable]]) -> list[list[Key]]:
    """Return the keys of the `edges` of each component, in order of first appearance.

    >>> group_edges_by_component({0: ("a", "b"), 1: ("x", "y"), 2: ("b", "c")})
    [[0, 2], [1]]
    """
    node_indices: dict[Hashable, int] = {}
    nodes = [node_indices.setdefault(node, len(node_indices)) for edge in edges.values() for node in edge]
    sources, targets = np.array(nodes, np.intp).reshape(-1, 2).T
    labels = label_components(sources, targets, len(node_indices))
    components = defaultdict(list)
    for key, label in zip(edges, labels[sources].tolist(), strict=True):
        components[label].append(key)
    return list(components.values())


def require_connected(adjacency: Bools, items: Sequence[str]) -> None:
    """Raise AhpError, naming the pairs that would connect the graph, if it has several components."""
    components = [[items[index] for index in nodes] for nodes in find_connected_components(adjacency)]
    if len(components) > 1:
        displayed = [_format_names(component) for component in components[:_MAX_DISPLAYED_COMPONENTS]]
        if len(components) > _MAX_DISPLAYED_COMPONENTS:
            displayed.append("...")
        pairs = _format_names([f"{components[0][0]} with {component[0]}" for component in components[1:]])
        raise AhpError(
            f"The items fall into {len(components)} parts that no answer links ({'; '.join(displayed)}), so "
            f"their weights cannot be put on one scale. To join them, compare {pairs}."
        )


def _format_names(names: list[str]) -> str:
    return format_list(names, 4, conjunction="")
