"""SuperDecisions' limit of a weighted supermatrix, in which a sink does not retain the priority that reaches it."""

import numpy as np

from ahpkit._typing import Bools, Floats, Ints
from ahpkit.decision.network import MarkovChain, Transitions, normalize_columns

_MAX_SQUARINGS = 36
_CONVERGENCE_TOLERANCE = 1e-13


def _compute_transitive_closure(links: Bools) -> Bools:
    """Return whether a path of one or more `links[to, from]` joins each pair of nodes."""
    closure, previous = links, np.zeros_like(links)
    while not np.array_equal(closure, previous):
        paths = closure.astype(np.float32)
        closure, previous = closure | (paths @ paths > 0), closure
    return closure


def _compute_perron_columns(matrix: Floats, columns: Ints) -> Floats:
    """Return `columns` of a high power of `matrix`, each scaled to sum 1. All must reach the dominant class."""
    # The shift keeps the eigenvectors, and makes a periodic matrix converge.
    power = matrix + np.eye(matrix.shape[-1])
    limit = normalize_columns(power[..., columns])
    for _ in range(_MAX_SQUARINGS):
        power = power @ power
        power /= power.max(axis=(-2, -1), keepdims=True)
        limit, previous = normalize_columns(power[..., columns]), limit
        if np.abs(limit - previous).max() < _CONVERGENCE_TOLERANCE:
            break
    return limit


class SuperDecisionsChain(MarkovChain):
    """A network whose priorities are the mean of the non-zero columns of SuperDecisions' limit.

    With a cycle, a column is the Perron vector of the substochastic matrix that its node reaches. Without one,
    it is the sum of the powers, and only source nodes have a column.

    Examples
    --------
    >>> weighted = np.array([[0, 0.25, 0], [1, 0, 0], [0, 0.75, 0]])
    >>> SuperDecisionsChain(weighted > 0).compute_limit(weighted)[:, 0].round(4).tolist()
    [0.1667, 0.3333, 0.5]
    """

    def __init__(self, links: Bools) -> None:
        super().__init__(links)
        closure = _compute_transitive_closure(links)
        reached_cycles = closure[closure.diagonal()]
        # Columns that reach the same cycles share a growth rate, so none underflows in their common power.
        self._column_groups: list[tuple[Ints, Ints]] = []
        for pattern in np.unique(reached_cycles.T[reached_cycles.any(axis=0)], axis=0):
            is_member = (pattern == reached_cycles.T).all(axis=1)
            nodes = np.flatnonzero(is_member | closure[:, is_member].any(axis=1))
            self._column_groups.append((nodes, np.flatnonzero(is_member[nodes])))
        self.has_unique_limit = bool(self._column_groups)

    def compute_limit(self, weighted: Floats) -> Floats:
        if not self._column_groups:
            return super().compute_limit(weighted)
        limit = np.zeros(weighted.shape)
        for nodes, columns in self._column_groups:
            block = weighted[..., nodes[:, None], nodes]
            limit[..., nodes[:, None], nodes[columns]] = _compute_perron_columns(block, columns)
        return limit

    def compute_priorities(self, weighted: Transitions, start_nodes: Ints) -> Floats:
        """Return the priorities (..., nodes). With a cycle they do not depend on `start_nodes`."""
        assert isinstance(weighted, np.ndarray)  # NetworkSolver keeps this chain's matrices dense.
        if self._column_groups:
            columns = self.compute_limit(weighted)
        else:
            is_recurrent = np.zeros(len(start_nodes), bool)
            columns = self._propagate_to_limit(weighted, weighted[..., start_nodes], is_recurrent)
        return normalize_columns(columns.sum(axis=-1, keepdims=True))[..., 0]
