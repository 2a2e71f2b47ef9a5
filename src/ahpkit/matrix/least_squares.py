"""Least squares on log ratios, whose normal matrix is the Laplacian of the comparison graph."""

from typing import NamedTuple

import numpy as np

from ahpkit._typing import Bools, Floats, Ints
from ahpkit.matrix.graph import label_components
from ahpkit.matrix.pair_indexing import assemble_triangles
lazy from ahpkit.matrix.panel import Panel

_CONVERGENCE_TOLERANCE = 1e-12


def build_laplacian(edge_weights: Floats) -> Floats:
    """Return the Laplacians of `edge_weights` (..., n, n), whose diagonal is ignored."""
    laplacian = -edge_weights.astype(np.float64)
    np.einsum("...ii->...i", laplacian)[...] += edge_weights.sum(axis=-1)
    return laplacian


def build_pair_laplacian(pair_weights: Floats, n: int) -> Floats:
    """Return the Laplacians (..., n, n) of weights in pair order (..., pairs)."""
    return build_laplacian(assemble_triangles(pair_weights, pair_weights, 0, n))


def compute_net_sums(row_nodes: Ints, column_nodes: Ints, values: Floats, node_count: int) -> Floats:
    """Add each value to its row node and subtract it from its column node: the incidence matrix product."""
    row_sums = np.bincount(row_nodes.ravel(), values.ravel(), node_count)
    return np.asarray(row_sums - np.bincount(column_nodes.ravel(), values.ravel(), node_count), np.float64)


def fit_log_least_squares(matrices: Floats, counts: Floats | None = None) -> Floats:
    """Return the least-squares log priorities (..., n), which sum to 0.

    NaN is missing, and the observed pairs must be connected. `counts` (..., n, n) weights each pair.
    """
    log_ratios = np.log(matrices)
    is_missing = np.isnan(log_ratios)
    if counts is None and not is_missing.any():
        return log_ratios.mean(axis=-1)
    log_ratios[is_missing] = 0
    weights = np.where(is_missing, 0.0, 1.0 if counts is None else counts)
    # Adding a constant constrains the sum to 0. The mean weight keeps the system well conditioned.
    constant = np.maximum(weights.mean(axis=(-2, -1), keepdims=True), np.finfo(float).tiny)
    net_sums = (weights * log_ratios).sum(axis=-1, keepdims=True)
    return np.linalg.solve(build_laplacian(weights) + constant, net_sums)[..., 0]


def compute_effective_resistance(adjacency: Bools) -> Floats:
    """Return the variance (..., n, n) of each fitted log ratio, in units of one judgment's variance."""
    inverse = np.linalg.inv(build_laplacian(adjacency.astype(np.float64)) + 1 / adjacency.shape[-1])
    diagonal = np.einsum("...ii->...i", inverse)
    return diagonal[..., None] + diagonal[..., None, :] - 2 * inverse


def compute_matrix_root(covariance: Floats) -> Floats:
    """Return the symmetric square root of a positive semidefinite matrix."""
    values, vectors = np.linalg.eigh(covariance)
    return (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T


class IndividualFit(NamedTuple):
    """The log least-squares fit of each respondent, whose graph need not be connected.

    Attributes
    ----------
    residuals : ndarray (judgments,), oriented like ``Panel.log_ratio``
    residual_df : ndarray (respondents,)
    row_node, column_node : ndarray (judgments,)
        Each judgment's lower and higher item, numbered ``respondent * n + item``.
    """

    residuals: Floats
    residual_df: Ints
    row_node: Ints
    column_node: Ints


def fit_individuals(panel: Panel) -> IndividualFit:
    """Solve all respondents' normal equations by conjugate gradients, in time linear in the judgments.

    A complete matrix takes one iteration, and no design takes many more than it has items.
    """
    n, respondent_count = panel.item_count, panel.respondent_count
    node_offset, node_count = panel.respondent_index.astype(np.intp) * n, respondent_count * n
    row_node = node_offset + np.minimum(panel.row_index, panel.column_index)
    column_node = node_offset + np.maximum(panel.row_index, panel.column_index)

    residuals = panel.log_ratio.copy()
    direction = compute_net_sums(row_node, column_node, residuals, node_count).reshape(-1, n)
    squared_norm = np.einsum("ri,ri->r", direction, direction)
    tolerance = _CONVERGENCE_TOLERANCE * (1 + squared_norm)
    for _ in range(2 * n):
        if not (is_active := squared_norm > tolerance).any():
            break
        change = direction.ravel()[row_node] - direction.ravel()[column_node]
        curvature = np.bincount(panel.respondent_index, change**2, respondent_count)
        step = np.divide(squared_norm, curvature, out=np.zeros(respondent_count), where=is_active)
        residuals -= step[panel.respondent_index] * change
        gradient = compute_net_sums(row_node, column_node, residuals, node_count).reshape(-1, n)
        previous_norm, squared_norm = squared_norm, np.einsum("ri,ri->r", gradient, gradient)
        beta = np.divide(squared_norm, previous_norm, out=np.zeros(respondent_count), where=is_active)
        direction = gradient + beta[:, None] * direction
    is_root = label_components(row_node, column_node, node_count) == np.arange(node_count)
    rank = n - is_root.reshape(-1, n).sum(axis=1)
    return IndividualFit(residuals, np.diff(panel.offsets) - rank, row_node, column_node)
