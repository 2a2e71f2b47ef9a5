"""The model's sufficient statistic: the frequency of each grade for each pair."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ahpkit._typing import Bools, Floats, Ints
from ahpkit.matrix.graph import require_connected
from ahpkit.matrix.least_squares import build_pair_laplacian, compute_net_sums, fit_log_least_squares
from ahpkit.matrix.pair_indexing import assemble_triangles, count_pairs, get_pair_endpoints
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.scales import Scale


@dataclass(frozen=True, eq=False)
class GradeCounts:
    """Weighted `counts` (pairs, grades). In this package, "pairs" in a shape means the observed pairs.

    Attributes
    ----------
    is_observed : whether each of all possible pairs, in pair order, has a judgment with positive weight
    row_index, column_index, totals : ndarray (pairs,), each pair's two items and the sum of its counts
    grade_index, judgment_weights : ndarray (judgments,); `judgment_weights` is None if they are all 1
    """

    panel: Panel
    scale: Scale
    is_observed: Bools
    row_index: Ints
    column_index: Ints
    counts: Floats
    totals: Floats
    grade_index: Ints
    judgment_weights: Floats | None

    @classmethod
    def from_panel(
        cls, panel: Panel, scale: Scale, items: Sequence[str], respondent_weights: Floats | None = None
    ) -> GradeCounts:
        """Count each judgment at its nearest grade. The observed pairs must connect all items."""
        pair_count, grade_count = count_pairs(panel.item_count), len(scale.grades)
        grade_index = scale.find_nearest_index(panel.log_ratio)
        weights = None if respondent_weights is None else respondent_weights[panel.respondent_index]
        cells = np.bincount(panel.pair_index * grade_count + grade_index, weights, pair_count * grade_count)
        counts = cells.reshape(pair_count, grade_count).astype(np.float64)
        totals = counts.sum(axis=1)
        is_observed = totals > 0
        if not is_observed.all():
            require_connected(assemble_triangles(is_observed, is_observed, False, panel.item_count), items)
        rows, columns = get_pair_endpoints(panel.item_count)
        observed = rows[is_observed], columns[is_observed], counts[is_observed], totals[is_observed]
        return cls(panel, scale, is_observed, *observed, grade_index, weights)

    @property
    def n(self) -> int:
        return self.panel.item_count

    @cached_property
    def total(self) -> float:
        return float(self.totals.sum())

    @cached_property
    def pair_index(self) -> Ints:
        """Each judgment's index among the observed pairs; arbitrary for a judgment with weight 0."""
        return np.cumsum(self.is_observed)[self.panel.pair_index] - 1

    @cached_property
    def squared_totals(self) -> Floats:
        """Each pair's sum of squared judgment weights."""
        if self.judgment_weights is None:
            return self.totals
        sums = np.bincount(self.panel.pair_index, self.judgment_weights**2, len(self.is_observed))
        return sums[self.is_observed].astype(np.float64)

    def compute_log_ratios(self, log_weights: Floats) -> Floats:
        """Convert log priorities (..., n) to log ratios (..., pairs)."""
        return log_weights.take(self.row_index, axis=-1) - log_weights.take(self.column_index, axis=-1)

    def sum_by_item(self, values: Floats) -> Floats:
        """Convert derivatives by the log ratios (..., pairs) to derivatives by the log priorities (..., n)."""
        offsets = self.n * np.arange(values.size // len(self.totals))[:, None]
        rows, columns = offsets + self.row_index, offsets + self.column_index
        sums = compute_net_sums(rows, columns, values, offsets.size * self.n)
        return sums.reshape(*values.shape[:-1], self.n)

    def sum_by_respondent(self, values: Floats) -> Floats:
        """Return the weighted sums (respondents,) of `values` (judgments,)."""
        panel, values = self.panel, self._apply_weights(values)
        return np.asarray(np.bincount(panel.respondent_index, values, panel.respondent_count), np.float64)

    def sum_by_respondent_and_item(self, values: Floats) -> Floats:
        """Return each respondent's weighted `sum_by_item` (respondents, n) of `values` (judgments,)."""
        offsets = self.panel.respondent_index.astype(np.intp) * self.n
        rows = offsets + self.row_index[self.pair_index]
        columns = offsets + self.column_index[self.pair_index]
        node_count = self.panel.respondent_count * self.n
        return compute_net_sums(rows, columns, self._apply_weights(values), node_count).reshape(-1, self.n)

    def build_hessian(self, curvatures: Floats) -> Floats:
        """Convert second derivatives by the log ratios (..., pairs) to those by the log priorities."""
        return build_pair_laplacian(self._expand_pairs(curvatures), self.n)

    def build_constrained_hessian(self, curvatures: Floats) -> Floats:
        """Return `build_hessian` plus a constant, which makes it invertible and a solution's sum 0."""
        return self.build_hessian(curvatures) + self.total / len(self.totals)

    def fit_least_squares(self, log_ratios: Floats, weights: Floats) -> Floats:
        """Return the weighted least-squares log priorities (n,) for `log_ratios` (pairs,)."""
        log_ratios, weights = self._expand_pairs(log_ratios), self._expand_pairs(weights)
        matrix = np.exp(assemble_triangles(log_ratios, -log_ratios, 0, self.n))
        return fit_log_least_squares(matrix, assemble_triangles(weights, weights, 0, self.n))

    def fit_geometric_mean(self) -> Floats:
        """Return the least-squares log priorities (n,) of the observed grades."""
        return self.fit_least_squares(self.counts @ self.scale.logs / self.totals, self.totals)

    def _apply_weights(self, values: Floats) -> Floats:
        return values if self.judgment_weights is None else values * self.judgment_weights

    def _expand_pairs(self, values: Floats) -> Floats:
        expanded = np.zeros((*values.shape[:-1], len(self.is_observed)))
        expanded[..., self.is_observed] = values
        return expanded
