"""The links of a network, and their values in its supermatrices."""

from collections.abc import Mapping

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.decision.sparse import SparseMatrices
from ahpkit.study.model import Model


class NetworkLinks:
    """Builds supermatrices from local weights by comparison name, each of shape (n,) or (cases, n).

    `item_indices` holds the node or cluster indices of each comparison's items.
    """

    def __init__(self, model: Model, node_index: Mapping[str, int], item_indices: Mapping[str, Ints]) -> None:
        self._node_count = len(node_index)
        specs = model.comparison_specs
        offsets = np.cumsum([0, *(len(spec.items) for spec in specs)]).tolist()
        self._slices = {spec.name: slice(*offsets[k : k + 2]) for k, spec in enumerate(specs)}
        # Indices into all local weights in a row. The last entry is 1, for a link without a cluster weight.
        self._weight_count = offsets[-1] + 1
        cluster_weight_indices = {
            (spec.kind, spec.parent, cluster): offset + k
            for spec, offset in zip(specs, offsets, strict=False)
            if spec.kind != "nodes"
            for k, cluster in enumerate(spec.items)
        }
        rows, links = [], []
        for (name, items, kind, source), offset in zip(specs, offsets, strict=False):
            if kind == "nodes":
                cluster, target = model.cluster_by_node[source], model.cluster_by_node[items[0]]
                # A node's split replaces its cluster's weights.
                factor = cluster_weight_indices.get(("clusters", cluster, target), offsets[-1])
                factor = cluster_weight_indices.get(("split", source, target), factor)
                rows.append(item_indices[name])
                links += [(node_index[source], offset + k, factor) for k in range(len(items))]
        self._rows = np.concatenate(rows)
        self._columns, self._local_indices, self._factor_indices = np.array(links).T
        # The specs of one node are adjacent.
        self._column_starts = np.flatnonzero(np.diff(self._columns, prepend=-1))
        self._column_lengths = np.diff(self._column_starts, append=len(links))

    def _concatenate_weights(self, weights: Mapping[str, Floats]) -> Floats:
        batch_shape = max(weights[name].shape[:-1] for name in self._slices)
        table = np.ones((*batch_shape, self._weight_count))
        for name, columns in self._slices.items():
            table[..., columns] = weights[name]
        return table

    def _build_matrices(self, values: Floats) -> SparseMatrices:
        return SparseMatrices(self._rows, self._columns, values, self._node_count, self._node_count)

    def build_unweighted(self, weights: Mapping[str, Floats]) -> SparseMatrices:
        """Return the supermatrices in which each cluster's block of a column sums to 1."""
        return self._build_matrices(self._concatenate_weights(weights)[..., self._local_indices])

    def build_weighted(self, weights: Mapping[str, Floats]) -> SparseMatrices:
        """Return the supermatrices with the cluster weights applied, and each non-zero column scaled to 1."""
        table = self._concatenate_weights(weights)
        values = table[..., self._local_indices] * table[..., self._factor_indices]
        sums = np.add.reduceat(values, self._column_starts, axis=-1)
        values /= np.where(sums > 0, sums, 1).repeat(self._column_lengths, axis=-1)
        return self._build_matrices(values)
