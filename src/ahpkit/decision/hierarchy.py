"""Global weights from the local weights of a hierarchy. Leading array axes are independent cases."""

from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter

import numpy as np

from ahpkit._typing import Floats


class HierarchyGraph:
    """A hierarchy whose edge e puts node `children[e]` under node `parents[e]`. Node 0 is the goal.

    The weight of a node with several parents is the sum over its incoming edges.

    Attributes
    ----------
    edges_by_parent : the indices of each parent's outgoing edges, in topological order of the parents

    Examples
    --------
    >>> graph = HierarchyGraph([0, 0, 2, 2], [1, 2, 3, 4])
    >>> graph.compute_leaf_weights(np.array([0.2, 0.8, 0.25, 0.75])).round(2).tolist()
    [0.2, 0.2, 0.6]
    """

    def __init__(self, parents: Sequence[int], children: Sequence[int]) -> None:
        self.parents, self.children = np.array(parents, np.intp), np.array(children, np.intp)
        self.node_count = max(children, default=0) + 1
        edges: dict[int, list[int]] = {}
        for edge, parent in enumerate(parents):
            edges.setdefault(parent, []).append(edge)
        order = list(edges)
        if len(children) >= self.node_count:  # Not a tree: a shared node must follow all its parents.
            successors = {parent: [children[edge] for edge in edges[parent]] for parent in edges}
            order = [node for node in TopologicalSorter(successors).static_order() if node in edges][::-1]
        self.edges_by_parent = {parent: np.array(edges[parent]) for parent in order}
        self.leaves = np.array([node for node in range(self.node_count) if node not in edges])

    def compute_node_weights(self, edge_weights: Floats) -> Floats:
        """Return the global weights (..., nodes) from the local weights (..., edges)."""
        weights = np.zeros((*edge_weights.shape[:-1], self.node_count))
        weights[..., 0] = 1
        for parent, edges in self.edges_by_parent.items():
            weights[..., self.children[edges]] += weights[..., parent, None] * edge_weights[..., edges]
        return weights

    def compute_leaf_weights(self, edge_weights: Floats) -> Floats:
        """Return the global weights (..., leaves) from the local weights (..., edges)."""
        return self.compute_node_weights(edge_weights)[..., self.leaves]


def replace_weights(weights: Floats, replacements: Mapping[int, float]) -> Floats:
    """Set the weights at some indices, and rescale the others proportionally so that the sum is 1."""
    is_free = np.ones(len(weights), bool)
    is_free[list(replacements)] = False
    result = weights * is_free if weights[is_free].any() else is_free.astype(np.float64)
    if result.any():
        result *= max(1 - sum(replacements.values()), 0) / result.sum()
    result[list(replacements)] = list(replacements.values())
    return result
