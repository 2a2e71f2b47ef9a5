"""Solvers that map a Model's local weights to global weights and scores, for one case or a batch.

A solver holds the estimated `weights`, and each `overrides` argument replaces some of them for one call.
"""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.analysis.decision.leaf_columns import EligibleAlternatives, LeafColumns
from ahpkit.analysis.decision.network_links import NetworkLinks
from ahpkit.decision import scoring
from ahpkit.decision.hierarchy import HierarchyGraph
from ahpkit.decision.network import MarkovChain, Transitions, find_start_nodes
from ahpkit.decision.scaling import build_priority_table
from ahpkit.decision.scoring import ScoringMethod
from ahpkit.decision.superdecisions_limit import SuperDecisionsChain
from ahpkit.errors import AhpError
from ahpkit.matrix.priority_methods import normalize_weights
from ahpkit.study.model import Model

# The local weights of each of `Model.comparison_specs` by name, with shape (n,) or (cases, n).
type LocalWeights = Mapping[str, Floats]

_MAX_BATCH_CELLS = 1 << 20
_MIN_ALTERNATIVES_PRIORITY = 1e-14


class Solution(NamedTuple):
    """The criteria's weights (..., rows), and the alternatives' totals and scores (..., m)."""

    local_weights: Floats
    global_weights: Floats
    totals: Floats
    scores: Floats


class Supermatrices(NamedTuple):
    """A network's matrices (nodes, nodes). A column distributes its node's priority.

    Attributes
    ----------
    clusters : each node's cluster
    priorities : ndarray (nodes,)
        The limit from the goal; without a goal, from all start nodes in equal shares.
    """

    nodes: tuple[str, ...]
    clusters: tuple[str, ...]
    unweighted: Floats
    weighted: Floats
    limit: Floats
    priorities: Floats


def _get_batch_shape(weights: LocalWeights) -> tuple[int, ...]:
    return max((array.shape[:-1] for array in weights.values()), default=())


class HierarchySolver:
    """Multiplies local weights down a hierarchy. `rows` holds (criterion, parent, depth) for each edge.

    Scores are those of `alternatives`, which omits the model's exclusions. Another solver of the same model can
    lend its `eligible`, and `normalization` replaces that of the measures.
    """

    def __init__(
        self,
        model: Model,
        method: ScoringMethod,
        weights: LocalWeights,
        eligible: EligibleAlternatives | None = None,
        normalization: str | None = None,
    ) -> None:
        self.model, self.method, self.weights, self.rows = model, method, weights, model.rows
        names = dict.fromkeys([model.goal, *(name for name, _, _ in self.rows)])
        self.node_index = {name: index for index, name in enumerate(names)}
        self.graph = HierarchyGraph(
            [self.node_index[parent] for _, parent, _ in self.rows],
            [self.node_index[name] for name, _, _ in self.rows],
        )
        self.eligible = eligible or EligibleAlternatives(model, weights)
        self.alternatives = self.eligible.names
        self.columns = LeafColumns(model, method, self.eligible, normalization)
        table_rows = 1 if method.weighted_mean else len(model.leaves)
        self.batch_size = max(1, _MAX_BATCH_CELLS // (table_rows * len(self.alternatives) + len(self.rows)))
        if model.alternatives and (model.measures or model.ratings or model.weights):
            self.columns.validate_priorities(weights, method)

    def get_child_rows(self, parent: str) -> Ints:
        return self.graph.edges_by_parent[self.node_index[parent]]

    def _build_row_weights(self, weights: LocalWeights) -> Floats:
        row_weights = np.empty((*_get_batch_shape(weights), len(self.rows)))
        for parent in self.model.children:
            row_weights[..., self.get_child_rows(parent)] = weights[parent]
        return row_weights

    def compute_leaf_weights(self, overrides: LocalWeights = frozendict()) -> Floats:
        return self.graph.compute_leaf_weights(self._build_row_weights({**self.weights, **overrides}))

    @cached_property
    def leaf_priorities(self) -> Floats:
        """The alternatives' priorities (leaves, m), scaled for the scoring method."""
        if not self.model.alternatives:
            return np.empty((len(self.model.leaves), 0))
        return build_priority_table(self.columns.build_columns(self.weights))

    @cached_property
    def score_leaf_weights(self) -> Callable[[Floats], Floats]:
        """The scores (..., m) as a function of the leaf weights (..., leaves)."""
        return self.method.bind_priorities(self.leaf_priorities)

    def solve(self, overrides: LocalWeights = frozendict()) -> Solution:
        weights = {**self.weights, **overrides}
        row_weights = self._build_row_weights(weights)
        node_weights = self.graph.compute_node_weights(row_weights)
        totals = scores = np.empty((*row_weights.shape[:-1], 0))
        if self.alternatives:
            leaf_weights = node_weights[..., self.graph.leaves]
            if self.method.weighted_mean is None and self.columns.sources.isdisjoint(overrides):
                totals = scores = self.score_leaf_weights(leaf_weights)
            else:
                totals, scores = scoring.score_columns(
                    self.method, leaf_weights, self.columns.build_columns(weights)
                )
        return Solution(row_weights, node_weights[..., self.graph.parents] * row_weights, totals, scores)

    def compute_comparison_weights(self) -> dict[str, float]:
        """Return the global weight of each comparison's parent; for a scale, the sum over its criteria."""
        node_weights = self.graph.compute_node_weights(self._build_row_weights(self.weights))
        weights_by_node = dict(zip(self.node_index, node_weights.tolist(), strict=True))
        weights_by_scale = dict.fromkeys(self.model.scales, 0.0)
        for leaf, rating in self.model.ratings.items():
            weights_by_scale[rating.scale] += weights_by_node[leaf]
        return weights_by_node | weights_by_scale


class NetworkSolver:
    """Builds a network's supermatrices and computes their limit. `rows` holds (node, cluster, 1).

    The zeros of `weights` fix the links; `overrides` must have the same zeros.
    """

    def __init__(self, model: Model, method: ScoringMethod, weights: LocalWeights) -> None:
        self.model, self.method, self.weights = model, method, weights
        self.alternatives = model.alternatives
        self.leaf_priorities = np.empty((0, len(model.alternatives)))
        self.node_index = {name: index for index, name in enumerate(model.cluster_by_node)}
        self._cluster_index = {name: index for index, name in enumerate(model.clusters)}
        self._node_clusters = np.array([self._cluster_index[name] for name in model.cluster_by_node.values()])
        self.item_indices: dict[str, Ints] = {}
        for spec in model.comparison_specs:
            indices = self.node_index if spec.kind == "nodes" else self._cluster_index
            self.item_indices[spec.name] = np.array([indices[item] for item in spec.items])
        self._links = NetworkLinks(model, self.node_index, self.item_indices)
        weighted = self._links.build_weighted(weights)
        self._is_sparse = weighted.prefers_sparse and not model.limit
        cell_count = (
            len(weighted.rows) + len(self.node_index) if self._is_sparse else len(self.node_index) ** 2
        )
        self.batch_size = max(1, _MAX_BATCH_CELLS // cell_count)
        self.chain = (SuperDecisionsChain if model.limit else MarkovChain)(weighted.to_link_mask())
        self.start_nodes = self._find_start_nodes()
        self.alternative_nodes = np.array([self.node_index[name] for name in model.alternatives], np.intp)
        priorities = self.chain.compute_priorities(self._build_transitions(), self.start_nodes)
        totals = priorities[self.alternative_nodes]
        if model.alternatives and totals.sum() < _MIN_ALTERNATIVES_PRIORITY:
            raise AhpError(
                "In the limit no priority stays with the alternatives: the nodes that absorb it have no link "
                "back to them. Link the criteria to the alternatives."
            )
        excluded = set(model.alternatives)
        if len(self.start_nodes) == 1:
            start = list(self.node_index)[self.start_nodes[0]]
            if not any(start in targets for targets in model.children.values()):
                excluded.add(start)
        self.rows = tuple((*entry, 1) for entry in model.cluster_by_node.items() if entry[0] not in excluded)
        self._row_nodes = np.array([self.node_index[name] for name, _, _ in self.rows], np.intp)

    def _find_start_nodes(self) -> Ints:
        """Use the model's links, not the supermatrix: a criterion with weight 0 is not a start node."""
        if self.model.goal in self.model.children:
            return np.array([self.node_index[self.model.goal]])
        links = np.zeros((len(self.node_index), len(self.node_index)), bool)
        for source, targets in self.model.children.items():
            links[[self.node_index[target] for target in targets], self.node_index[source]] = True
        return find_start_nodes(links)

    def build_weighted(self, overrides: LocalWeights = frozendict()) -> Floats:
        """Return the supermatrix with the cluster weights applied, and each non-zero column scaled to 1."""
        return self._links.build_weighted({**self.weights, **overrides}).to_dense()

    def _build_transitions(self, overrides: LocalWeights = frozendict()) -> Transitions:
        weighted = self._links.build_weighted({**self.weights, **overrides})
        return weighted if self._is_sparse else weighted.to_dense()

    def solve(self, overrides: LocalWeights = frozendict()) -> Solution:
        """Return each node's share of its cluster and of the limit, and the scores, for each case."""
        priorities = self.chain.compute_priorities(self._build_transitions(overrides), self.start_nodes)
        clusters = self._node_clusters
        cluster_sums = (priorities @ np.eye(len(self._cluster_index))[clusters])[..., clusters]
        cluster_shares = priorities / np.where(cluster_sums > 0, cluster_sums, 1)
        totals, rows = priorities[..., self.alternative_nodes], self._row_nodes
        return Solution(cluster_shares[..., rows], priorities[..., rows], totals, normalize_weights(totals))

    def compute_comparison_weights(self) -> dict[str, float]:
        """Return the priority that each comparison distributes."""
        node_weights = self.chain.compute_column_weights(self._build_transitions(), self.start_nodes)
        cluster_weights = np.bincount(self._node_clusters, node_weights)
        return {
            spec.name: cluster_weights[self._cluster_index[spec.parent]]
            if spec.kind == "clusters"
            else node_weights[self.node_index[spec.parent]]
            for spec in self.model.comparison_specs
        }

    def build_supermatrices(self) -> Supermatrices:
        nodes, clusters = zip(*self.model.cluster_by_node.items(), strict=True)
        unweighted, weighted = self._links.build_unweighted(self.weights).to_dense(), self.build_weighted()
        priorities = self.chain.compute_priorities(self._build_transitions(), self.start_nodes)
        return Supermatrices(
            nodes, clusters, unweighted, weighted, self.chain.compute_limit(weighted), priorities
        )


type Solver = HierarchySolver | NetworkSolver
