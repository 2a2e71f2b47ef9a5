"""Sensitivity curves under SuperDecisions' limit, whose priorities are not linear in any one weight."""

from collections.abc import Iterator

import numpy as np

from ahpkit._typing import Floats
from ahpkit.analysis.decision.sensitivity import SensitivityCurves
from ahpkit.analysis.decision.solvers import NetworkSolver
from ahpkit.decision.hierarchy import replace_weights
from ahpkit.decision.network import normalize_columns
from ahpkit.decision.sensitivity import bisect_lead_changes
from ahpkit.decision.superdecisions_limit import SuperDecisionsChain
from ahpkit.study.model import ComparisonSpec

_SEARCH_GRID_SIZE = 51


class SuperDecisionsCurves(SensitivityCurves):
    """Takes the limit at each weight. `endpoints` holds the flattened weighted supermatrix at 0 and at 1."""

    _solver: NetworkSolver

    def compute_endpoints(self, spec: ComparisonSpec, item_index: int) -> Floats:
        baseline = self._solver.weights[spec.name]
        extremes = np.array([replace_weights(baseline, {item_index: t}) for t in (0.0, 1.0)])
        return self._solver.build_weighted({spec.name: extremes}).reshape(2, -1)

    def _convert_to_scores(self, values: Floats) -> Floats:
        solver = self._solver
        weighted = values.reshape(len(values), len(solver.node_index), -1)
        chain = solver.chain
        if not np.array_equal(links := weighted[0] > 0, chain.is_link):  # The varied weight was 0.
            chain = SuperDecisionsChain(links)
        priorities = chain.compute_priorities(weighted, solver.start_nodes)
        return normalize_columns(priorities[:, solver.alternative_nodes].T).T

    def _find_lead_changes(self, endpoints: Floats, weight: float) -> Iterator[tuple[float, int, int]]:
        grid = np.union1d(np.linspace(0, 1, _SEARCH_GRID_SIZE), [weight])
        return bisect_lead_changes(lambda t: self.compute_scores(endpoints, t), grid)
