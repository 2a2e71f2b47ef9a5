"""Sensitivity of the scores to one local weight: curves and break-even points."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.analysis.decision.solvers import HierarchySolver, NetworkSolver, Solver
from ahpkit.decision.hierarchy import replace_weights
from ahpkit.decision.sensitivity import RankOneUpdate, bisect_lead_changes, find_linear_lead_changes
from ahpkit.messages import Message
from ahpkit.progress import track_progress
from ahpkit.study.model import ComparisonSpec, Model

_MAX_NETWORK_NODES = 500
_MAX_NETWORK_LINKS = 25_000
_MAX_IMPORTED_NODES, _MAX_IMPORTED_LINKS = 60, 500  # SuperDecisions' limit has no rank-one update.
_MAX_RESCORED_ALTERNATIVES = 2_000  # Without a weighted mean, the reversal check is quadratic in this count.
_MAX_RANKED_CRITERIA = 1_000
_ENDPOINT_BATCH_SIZE = 32
_SEARCH_GRID_SIZE = 501
_ENDPOINT_MARGIN = 1e-12  # A weight of exactly 0 removes a link, and a network's limit may then be undefined.
_MAX_PERCENT_DECIMALS = 7


class BreakEven(NamedTuple):
    """As the local weight of `criterion` moves from `weight` past `threshold`, `winner` takes the lead from `loser`."""

    criterion: str
    parent: str
    weight: float
    threshold: float
    winner: str
    loser: str

    @property
    def change(self) -> float:
        """The signed change of the weight that reaches this point."""
        return self.threshold - self.weight


class SensitivityParameter(NamedTuple):
    """A local weight that the sensitivity analysis varies."""

    criterion: str
    parent: str
    weight: float


def get_varied_items(solver: Solver) -> tuple[str, ...]:
    """Return the items whose order is examined: the alternatives, or else the leaves of a hierarchy.

    A model that is a single comparison has none, because its weights are the result.
    """
    model = solver.model
    return solver.alternatives or (model.leaves if len(model.comparison_specs) > 1 else ())


def check_size_limits(solver: Solver) -> Message | None:
    """Return a note if the model is too large for break-even points and the rank reversal check."""
    model = solver.model
    link_count = sum(map(len, model.children.values()))
    if model.limit and (len(solver.node_index) > _MAX_IMPORTED_NODES or link_count > _MAX_IMPORTED_LINKS):
        limit = f"{_MAX_IMPORTED_NODES} nodes and {_MAX_IMPORTED_LINKS} links with SuperDecisions' limit"
    elif model.is_network and (
        len(solver.node_index) > _MAX_NETWORK_NODES or link_count > _MAX_NETWORK_LINKS
    ):
        limit = f"{_MAX_NETWORK_NODES} nodes and {_MAX_NETWORK_LINKS:,} links"
    elif solver.method.weighted_mean is None and len(solver.alternatives) > _MAX_RESCORED_ALTERNATIVES:
        limit = f"{_MAX_RESCORED_ALTERNATIVES:,} alternatives with this synthesis"
    elif not model.alternatives and len(solver.rows) > _MAX_RANKED_CRITERIA:
        limit = f"{_MAX_RANKED_CRITERIA:,} criteria without alternatives"
    else:
        return None
    return Message(
        "sensitivity_skipped", t"Break-even points and rank reversal are sought only up to {limit}."
    )


def find_adjustable_specs(model: Model) -> list[ComparisonSpec]:
    """Return the comparisons of two or more criteria."""
    alternative_nodes = set(model.alternatives) if model.is_network else set()
    specs = (spec for spec in model.comparison_specs if spec.kind in ("criteria", "nodes"))
    return [spec for spec in specs if len(spec.items) > 1 and alternative_nodes.isdisjoint(spec.items)]


def format_break_even(point: BreakEven, goal: str) -> Message:
    """Describe `point`, with enough decimals to distinguish its two weights."""
    for decimals in range(1, _MAX_PERCENT_DECIMALS + 1):
        current, threshold = f"{point.weight:.{decimals}%}", f"{point.threshold:.{decimals}%}"
        if current != threshold:
            break
    scope = "" if point.parent == goal else f" within {point.parent}"
    direction = "rose" if point.change > 0 else "fell"
    return Message(
        "nearest_break_even",
        t"{point.winner} would overtake {point.loser} if the weight of {point.criterion}{scope} "
        t"{direction} from {current} to {threshold}.",
    )


def _build_extreme_weights(weights: Floats, item_index: int) -> Floats:
    """Return `weights` (2, n) with one of them at 0 and at 1."""
    return np.array([replace_weights(weights, {item_index: t}) for t in (0.0, 1.0)])


class SensitivityCurves:
    """The scores as functions of any one local weight, whose siblings keep their ratios.

    The scores are a function of a vector that is linear in that weight: the alternatives' weighted sums for
    a `WeightedMean` or a network, and otherwise the leaf weights. `endpoints` (2, length) holds that vector
    at the weights 0 and 1. Without alternatives, the leaf weights stand for the scores.
    """

    def __init__(self, solver: Solver) -> None:
        self._solver, self._mean = solver, solver.method.weighted_mean
        self._terms = (
            self._mean.to_terms(solver.leaf_priorities) if self._mean and solver.alternatives else None
        )
        self._network_update: RankOneUpdate | None = None
        self._endpoint_batch: dict[tuple[str, int], Floats] = {}

    def _compute_hierarchy_endpoints(self, solver: HierarchySolver, name: str, item_index: int) -> Floats:
        """Solve a batch of siblings at once, and keep it: one pass over the hierarchy costs about the same."""
        if (endpoints := self._endpoint_batch.get((name, item_index))) is not None:
            return endpoints
        baseline = solver.weights[name]
        indices = range(len(baseline))[item_index : item_index + min(_ENDPOINT_BATCH_SIZE, solver.batch_size)]
        extremes = np.concatenate([_build_extreme_weights(baseline, index) for index in indices])
        leaf_weights = solver.compute_leaf_weights({name: extremes})
        values = leaf_weights if self._terms is None else leaf_weights @ self._terms
        batch = dict(zip(((name, index) for index in indices), np.split(values, len(indices)), strict=True))
        self._endpoint_batch = batch
        return batch[name, item_index]

    def compute_endpoints(self, spec: ComparisonSpec, item_index: int) -> Floats:
        solver, baseline = self._solver, self._solver.weights[spec.name]
        if not isinstance(solver, NetworkSolver):
            return self._compute_hierarchy_endpoints(solver, spec.name, item_index)
        extremes = _build_extreme_weights(baseline, item_index)
        midpoint = extremes.mean(axis=0)
        if np.array_equal(midpoint > 0, baseline > 0):
            update = self._network_update or RankOneUpdate(solver.build_weighted(), solver.start_nodes)
            self._network_update = update
        else:
            # A rank-one update cannot add a link, so start from weights that have the new links.
            baseline = midpoint
            update = RankOneUpdate(solver.build_weighted({spec.name: baseline}), solver.start_nodes)
        column, rows = solver.node_index[spec.parent], solver.item_indices[spec.name]
        changes = update.weighted[rows, column].sum() * (extremes - baseline)
        return update.compute_priorities(column, rows, changes)[:, solver.alternative_nodes]

    def _convert_to_scores(self, values: Floats) -> Floats:
        if not self._solver.alternatives:
            return values
        if self._mean is not None:
            return self._mean.to_scores(values)
        assert isinstance(self._solver, HierarchySolver)
        return self._solver.score_leaf_weights(values)

    def compute_scores(self, endpoints: Floats, grid: Floats, columns: Ints | slice = slice(None)) -> Floats:
        """Return the scores (grid, columns) at the local weights in `grid`."""
        start, end = endpoints
        grid = np.clip(grid, _ENDPOINT_MARGIN, 1 - _ENDPOINT_MARGIN)
        batch_size, batches = self._solver.batch_size, []
        for offset in range(0, len(grid), batch_size):
            values = start + grid[offset : offset + batch_size, None] * (end - start)
            scores = self._convert_to_scores(values)
            batches.append(scores[:, columns])
        return np.concatenate(batches)

    def _iterate_parameters(self, description: str) -> Iterator[tuple[SensitivityParameter, Floats]]:
        for spec in track_progress(find_adjustable_specs(self._solver.model), description):
            for index, weight in enumerate(self._solver.weights[spec.name].tolist()):
                parameter = SensitivityParameter(spec.items[index], spec.name, weight)
                yield parameter, self.compute_endpoints(spec, index)

    def _find_lead_changes(self, endpoints: Floats, weight: float) -> Iterator[tuple[float, int, int]]:
        method = self._solver.method
        if not self._solver.alternatives:
            return find_linear_lead_changes(*endpoints)
        if self._mean is not None:
            return find_linear_lead_changes(*method.orient_scores(endpoints))
        if method.is_linear:
            return find_linear_lead_changes(*method.orient_scores(self._convert_to_scores(endpoints)))
        grid = np.union1d(np.linspace(0, 1, _SEARCH_GRID_SIZE), [weight])
        return bisect_lead_changes(lambda t: method.orient_scores(self.compute_scores(endpoints, t)), grid)

    def find_break_evens(self) -> tuple[BreakEven, ...]:
        """Return every weight at which the leader changes, in order of distance from the current weight."""
        names, points = get_varied_items(self._solver), []
        for parameter, endpoints in self._iterate_parameters("Finding break-even points"):
            for threshold, below, above in self._find_lead_changes(endpoints, parameter.weight):
                winner, loser = (above, below) if threshold >= parameter.weight else (below, above)
                points.append(BreakEven(*parameter, threshold, names[winner], names[loser]))
        return tuple(sorted(points, key=lambda point: round(abs(point.change), 10)))

    def rank_parameters(self, alternative_index: int) -> tuple[SensitivityParameter, ...]:
        """Return the parameters in descending order of their effect on one alternative's score."""
        effects, grid = {}, np.array([0.01, 0.99])
        for parameter, endpoints in self._iterate_parameters("Trying each weight"):
            [low], [high] = self.compute_scores(endpoints, grid, np.array([alternative_index]))
            effects[parameter] = round(abs(high - low), 12)
        return tuple(sorted(effects, key=effects.__getitem__, reverse=True))
