"""The limit of a weighted supermatrix, by linear solves. Column j is node j's transition distribution."""

import numpy as np
from numpy.typing import ArrayLike

from ahpkit._typing import Bools, Floats, Ints
from ahpkit.decision.sparse import SparseMatrices
from ahpkit.errors import AhpError

type Transitions = Floats | SparseMatrices  # Weighted supermatrices (..., nodes, nodes).

_COLUMN_SUM_TOLERANCE = 5e-3  # Published supermatrices have three decimals.
_ROUNDING_TOLERANCE = 1e-14
_MIN_POWER_ITERATION_NODES = 200
_MAX_POWER_ITERATIONS = 20
_POWER_ITERATION_TOLERANCE = 1e-12


def _search_breadth_first(adjacency: Bools, start: Ints | Bools) -> tuple[Bools, int]:
    """Follow `adjacency[from, to]`. Return the mask of reachable nodes and one of the farthest nodes."""
    is_reached = np.zeros(len(adjacency), bool)
    is_reached[start] = True
    frontier, farthest = np.flatnonzero(is_reached), 0
    while len(frontier):
        farthest = int(frontier[-1])
        frontier = np.flatnonzero(adjacency[frontier].any(axis=0) & ~is_reached)
        is_reached[frontier] = True
    return is_reached, farthest


def _find_recurrent_classes(adjacency: Bools, reverse_adjacency: Bools) -> list[Ints]:
    """Return the strongly connected components that no edge leaves, except single nodes without edges."""
    is_classified = _search_breadth_first(reverse_adjacency, np.flatnonzero(~adjacency.any(axis=1)))[0]
    classes: list[Ints] = []
    node = 0
    while not is_classified.all():
        if is_classified[node]:
            node = int(is_classified.argmin())
        is_descendant, farthest = _search_breadth_first(adjacency, np.array([node]))
        is_ancestor = _search_breadth_first(reverse_adjacency, np.array([node]))[0]
        if not (is_descendant & ~is_ancestor).any():
            classes.append(np.flatnonzero(is_descendant))
        is_classified |= is_ancestor
        node = farthest
    return classes


def _take_block(weighted: Transitions, nodes: Ints) -> Transitions:
    """Return the transitions among `nodes`, which are in ascending order."""
    if len(nodes) == weighted.shape[-1]:
        return weighted
    if isinstance(weighted, SparseMatrices):
        return weighted.take_block(nodes, nodes).to_fastest_format()
    return weighted[..., nodes[:, None], nodes]


def _take_columns(weighted: Transitions, nodes: Ints) -> Transitions:
    if isinstance(weighted, SparseMatrices):
        return weighted.take_block(np.arange(weighted.row_count), nodes)
    return weighted[..., nodes]


def _subtract_from_identity(block: Floats) -> Floats:
    system = -block
    np.einsum("...ii->...i", system)[...] += 1
    return system


def _solve_visits(weighted: Transitions, nodes: Ints, inflow: Floats) -> Floats:
    """Return the expected visits (..., nodes, k) to the transient `nodes`, from each column of `inflow`."""
    if isinstance(block := _take_block(weighted, nodes), SparseMatrices):
        return np.maximum(block.solve_visits(inflow), 0)
    return np.maximum(np.linalg.solve(_subtract_from_identity(block), inflow), 0)


def _run_power_iteration(weighted: Floats) -> Floats | None:
    """Return the stationary distribution if a few iterations provably converge, which is cheaper than a solve.

    Each iteration shrinks the error by at least the Doeblin coefficient, the mass common to all columns.
    """
    doeblin_coefficient = weighted.min(axis=1).sum()
    if doeblin_coefficient <= 0:
        return None
    distribution = np.full(len(weighted), 1 / len(weighted))
    for _ in range(_MAX_POWER_ITERATIONS):
        previous, distribution = distribution, weighted @ distribution
        if np.abs(distribution - previous).sum() < _POWER_ITERATION_TOLERANCE * doeblin_coefficient:
            return distribution
    return None


def _compute_stationary_distribution(weighted: Transitions, nodes: Ints) -> Floats:
    """Return the stationary distribution (..., nodes, 1) of the recurrent class `nodes`."""
    if isinstance(block := _take_block(weighted, nodes), SparseMatrices):
        return np.maximum(block.solve_stationary(), 0)
    if block.ndim == 2 and len(nodes) >= _MIN_POWER_ITERATION_NODES:
        distribution = _run_power_iteration(block)
        if distribution is not None:
            return distribution[:, None]
    system = _subtract_from_identity(block)
    system += 1 / len(nodes)
    return np.maximum(np.linalg.solve(system, np.full((len(nodes), 1), 1 / len(nodes))), 0)


def find_start_nodes(links: Bools) -> Ints:
    """Return the nodes with no incoming link from outside their own cycle: the goal, if there is one."""
    sources = np.flatnonzero(~links.any(axis=1) & links.any(axis=0))
    return np.sort(np.concatenate([sources, *_find_recurrent_classes(links, np.ascontiguousarray(links.T))]))


class MarkovChain:
    """The state classification of a network, valid for every supermatrix with these `links[to, from]`.

    Attributes
    ----------
    is_sink : whether each node has no outgoing link
    reaches_recurrent_class : whether each node has a path to a recurrent class
    has_unique_limit : whether there is one recurrent class and no reachable sink, so that the limit does
        not depend on the start nodes
    """

    def __init__(self, links: Bools) -> None:
        self.is_link = links
        self.is_sink: Bools = np.asarray(~links.any(axis=0))
        self._recurrent_classes = _find_recurrent_classes(np.ascontiguousarray(links.T), links)
        is_recurrent = np.zeros(len(links), bool)
        for nodes in self._recurrent_classes:
            is_recurrent[nodes] = True
        self._transient_nodes = np.flatnonzero(~is_recurrent & ~self.is_sink)
        self.reaches_recurrent_class = _search_breadth_first(links, is_recurrent)[0]
        self.has_unique_limit = len(self._recurrent_classes) == 1 and not links[self.is_sink].any()

    def compute_limit(self, weighted: Floats) -> Floats:
        classes = self._recurrent_classes
        if len(classes) == 1 and len(classes[0]) == len(weighted):
            return np.repeat(_compute_stationary_distribution(weighted, classes[0]), len(weighted), axis=1)
        return self._propagate_to_limit(weighted, weighted, self.reaches_recurrent_class)

    def compute_priorities(self, weighted: Transitions, start_nodes: Ints) -> Floats:
        """Return the limit (..., nodes) from one start node, or from several in equal shares."""
        inflow = np.zeros((*weighted.shape[:-1], 1))
        inflow[..., start_nodes, :] = 1
        if len(start_nodes) == 1:
            inflow = weighted @ inflow
        is_recurrent = np.array([self.reaches_recurrent_class[start_nodes].any()])
        return self._propagate_to_limit(weighted, inflow, is_recurrent)[..., 0]

    def compute_column_weights(self, weighted: Transitions, start_nodes: Ints) -> Floats:
        """Return the limit priority of each recurrent node and the expected visits of each transient node."""
        weights, transient = self.compute_priorities(weighted, start_nodes), self._transient_nodes
        if not self.has_unique_limit:
            inflow = np.isin(transient, start_nodes) / len(start_nodes)
            weights[transient] = _solve_visits(weighted, transient, inflow[:, None])[:, 0]
        return weights

    def _propagate_to_limit(self, weighted: Transitions, inflow: Floats, is_recurrent: Bools) -> Floats:
        """Return the limit of each column of `inflow`. `is_recurrent` marks those that reach a recurrent class."""
        transient = self._transient_nodes
        visits = _solve_visits(weighted, transient, inflow[..., transient, :])
        limit = inflow + _take_columns(weighted, transient) @ visits
        limit[..., transient, :] *= ~is_recurrent
        for nodes in self._recurrent_classes:
            absorbed = limit[..., nodes, :].sum(axis=-2, keepdims=True) * is_recurrent
            limit[..., nodes, :] = _compute_stationary_distribution(weighted, nodes) * absorbed
        return normalize_columns(limit)


def normalize_columns(matrix: Floats) -> Floats:
    """Scale each non-zero column to sum 1."""
    sums = matrix.sum(axis=-2, keepdims=True)
    return matrix / np.where(sums > 0, sums, 1)


def limit_supermatrix(weighted: ArrayLike) -> Floats:
    """Return the limit of a weighted supermatrix, whose columns each sum to 1 or are all 0.

    For a column that reaches a cycle, this is the Cesàro limit of the powers, which exists for periodic
    and reducible networks too. A sink (a zero column) is absorbing. A column from which all priority ends
    in sinks, as in any hierarchy, is the sum of the powers, scaled to 1.

    Examples
    --------
    >>> limit_supermatrix([[0, 1], [1, 0]]).tolist()
    [[0.5, 0.5], [0.5, 0.5]]
    >>> limit_supermatrix([[0, 0, 0], [1, 0, 0], [0, 1, 0]])[:, 0].tolist()
    [0.0, 0.5, 0.5]
    """
    try:
        matrix = np.asarray(weighted, dtype=np.float64)
    except TypeError, ValueError:
        raise AhpError("A supermatrix is a square table of numbers. Give it without its labels.") from None
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise AhpError(f"A supermatrix is square, but the input has shape {matrix.shape}.")
    if not matrix.min() >= 0:
        row, column = np.argwhere(~(matrix >= 0))[0]
        raise AhpError(
            f"Row {row + 1}, column {column + 1}: found {matrix[row, column]:g}. Expected 0 or more."
        )
    sums = matrix.sum(axis=0)
    errors = np.where(sums > 0, np.abs(sums - 1), 0)
    if errors.max() > _COLUMN_SUM_TOLERANCE:
        raise AhpError(
            f"Column {errors.argmax() + 1} sums to {sums[errors.argmax()]:.4g}, not 1. "
            "Apply the cluster weights first, or build the network with Model.network."
        )
    if errors.max() > _ROUNDING_TOLERANCE:
        matrix = normalize_columns(matrix)
    return MarkovChain(matrix > 0).compute_limit(matrix)
