"""Least squares for each respondent, in batches. Arrays are (judgments, respondents), one column each."""

from abc import ABC, abstractmethod

import numpy as np

from ahpkit._typing import Bools, Floats, Ints
from ahpkit.matrix.least_squares import build_laplacian, compute_net_sums
from ahpkit.matrix.pair_indexing import get_pair_endpoints

_MAX_SHARED_JUDGMENTS = 200  # Above this, a hat matrix costs more than solving for each respondent.
_RIDGE = 1e-8  # Makes a Laplacian invertible, and selects the solution of minimum norm.


class Design(ABC):
    """The pairs that were judged. `pairs` and `leverage` have one column if all respondents share it."""

    leverage: Floats

    def __init__(self, pairs: Ints, n: int) -> None:
        self.pairs, self.item_count = pairs, n

    def get_nodes(self, columns: Ints) -> tuple[Ints, Ints]:
        """Return both items of each judgment in `columns`, numbered ``index in columns * n + item``."""
        pairs = self.pairs if self.pairs.shape[1] == 1 else self.pairs[:, columns]
        offsets = np.arange(len(columns)) * self.item_count
        row_items, column_items = get_pair_endpoints(self.item_count)
        return offsets + row_items[pairs], offsets + column_items[pairs]

    @abstractmethod
    def project(self, values: Floats) -> Floats:
        """Return each respondent's consistent log ratios nearest to `values`."""

    @abstractmethod
    def solve(self, values: Floats) -> Floats:
        """Return the log priorities (respondents, n) of minimum norm that give `project(values)`."""

    @abstractmethod
    def sum_by_item(self, values: Floats) -> Floats:
        """Add each value to its pair's row item and subtract it from the column item: (respondents, n)."""

    def is_feasible(self, log_ratios: Floats, lower: Floats, upper: Floats) -> Bools:
        """Return for each respondent whether some priorities give every log ratio within its bounds."""
        # The residuals are orthogonal to all consistent log ratios, which rules out most respondents.
        residuals = log_ratios - self.project(log_ratios)
        residuals *= np.abs(residuals) > 1e-5
        bounds = np.where(residuals > 0, lower, np.where(residuals < 0, upper, 0))
        is_feasible = np.einsum("jr,jr->r", residuals, bounds) <= 0
        columns = np.flatnonzero(is_feasible & residuals.any(axis=0))
        # Bellman-Ford: the difference constraints have a solution unless they form a negative cycle.
        rows, others = self.get_nodes(columns)
        sources, targets = np.append(others, rows), np.append(rows, others)
        lengths = np.append(upper[:, columns], -lower[:, columns]).astype(np.float64)
        distances = np.zeros(len(columns) * self.item_count)
        for _ in range(min(self.item_count, len(log_ratios) + 1)):
            previous = distances.copy()
            np.minimum.at(distances, targets, previous[sources] + lengths)
        is_feasible[columns] = (previous - distances).reshape(-1, self.item_count).max(axis=1) < 1e-6
        return is_feasible


class _SharedDesign(Design):
    def __init__(self, pairs: Ints, n: int) -> None:
        super().__init__(pairs, n)
        row_items, column_items = (items[pairs] for items in get_pair_endpoints(n))
        self._incidence = (row_items == np.arange(n)) * 1.0 - (column_items == np.arange(n))
        self._pseudoinverse = np.linalg.pinv(self._incidence, rcond=1e-9)
        self._hat = self._incidence @ self._pseudoinverse
        self.leverage = np.diag(self._hat)[:, None]

    def project(self, values: Floats) -> Floats:
        return self._hat.astype(values.dtype, copy=False) @ values

    def solve(self, values: Floats) -> Floats:
        return values.T @ self._pseudoinverse.T

    def sum_by_item(self, values: Floats) -> Floats:
        return values.T @ self._incidence


class _Graphs:
    """The graph of each respondent's `is_edge` judgments, on only the items that they touch."""

    def __init__(self, rows: Ints, columns: Ints, is_edge: Bools, n: int) -> None:
        count = rows.shape[1]
        self.is_touched = np.zeros((count, n), bool)
        self.is_touched.ravel()[rows[is_edge]] = self.is_touched.ravel()[columns[is_edge]] = True
        width = max(int(self.is_touched.sum(axis=1).max()), 1)
        offsets = np.arange(count) * width
        self.nodes = offsets[:, None] + self.is_touched.cumsum(axis=1) - 1
        # Any other judgment becomes a loop, which has no effect on the Laplacian.
        self.rows, self.columns = (
            np.where(is_edge, self.nodes.take(ends), offsets) for ends in (rows, columns)
        )
        self.cells = self.rows * width + self.columns % width
        edges = np.bincount(self.cells.ravel(), minlength=count * width**2).reshape(count, width, width)
        self.inverse = np.linalg.inv(
            np.asarray(build_laplacian(np.add(edges, edges.mT, dtype=np.float64)) + _RIDGE * np.eye(width))
        )

    def solve(self, values: Floats) -> Floats:
        sums = compute_net_sums(self.rows, self.columns, values, self.inverse[..., 0].size)
        return np.asarray(np.matvec(self.inverse, sums.reshape(len(self.inverse), -1)))


class _IndividualDesigns(Design):
    def __init__(self, pairs: Ints, is_observed: Bools, n: int) -> None:
        super().__init__(pairs, n)
        self._nodes = rows, columns = self.get_nodes(np.arange(pairs.shape[1]))
        # Only judgments in the graph's 2-core can lie on a cycle. In a sparse design they are few.
        self._is_observed = np.broadcast_to(is_observed, pairs.shape)
        self._is_core = self._is_observed.copy()
        while True:
            degrees = np.bincount(
                np.append(rows[self._is_core], columns[self._is_core]), minlength=pairs.shape[1] * n
            )
            if not (is_leaf := self._is_core & ((degrees[rows] == 1) | (degrees[columns] == 1))).any():
                break
            self._is_core &= ~is_leaf
        core = self._core = _Graphs(rows, columns, self._is_core, n)
        diagonal = np.einsum("rii->ri", core.inverse).ravel()
        resistance = diagonal[core.rows] + diagonal[core.columns] - 2 * core.inverse.take(core.cells)
        self.leverage = np.where(self._is_core, resistance, is_observed)

    def project(self, values: Floats) -> Floats:
        logs = self._core.solve(values * self._is_core)
        fitted = logs.take(self._core.rows) - logs.take(self._core.columns)
        return np.where(self._is_core, fitted.astype(values.dtype, copy=False), values)

    def solve(self, values: Floats) -> Floats:
        graphs = _Graphs(*self._nodes, self._is_observed, self.item_count)
        return graphs.solve(values).take(graphs.nodes) * graphs.is_touched

    def sum_by_item(self, values: Floats) -> Floats:
        return compute_net_sums(*self._nodes, values, values.shape[1] * self.item_count).reshape(
            -1, self.item_count
        )


def build_design(pairs: Ints, is_observed: Bools, n: int) -> Design:
    """Return the design of `pairs` (judgments, respondents)."""
    if len(pairs) <= _MAX_SHARED_JUDGMENTS and is_observed.all() and (pairs == pairs[:, :1]).all():
        return _SharedDesign(pairs[:, :1].copy(), n)
    return _IndividualDesigns(pairs, is_observed, n)
