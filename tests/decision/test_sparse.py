"""Large networks, solved as sparse systems, against the dense solves and a closed form."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ahpkit import Model, analyze
from ahpkit.analysis.decision import uncertainty
from ahpkit.decision import sparse
from ahpkit.decision.network import MarkovChain, find_start_nodes, normalize_columns
from ahpkit.decision.sparse import SparseMatrices
from tests.support.decisions import generate_judgments

NODE_COUNT = 360
TARGETS_BY_TOPOLOGY = {
    "random": lambda node, rng: rng.integers(0, NODE_COUNT, 5),
    "ring": lambda node, rng: (node + np.arange(1, 4)) % NODE_COUNT,
    "periodic": lambda node, rng: rng.integers(0, NODE_COUNT // 3, 4) * 3 + (node + 1) % 3,
    "acyclic": lambda node, rng: rng.integers(node + 1, NODE_COUNT, 4) if node < 300 else [],
    "two closed classes": lambda node, rng: (
        rng.integers(0, NODE_COUNT, 5)
        if node < 170
        else rng.integers(170, 350, 4)
        if node < 350
        else [350, 351]
    ),
}


@pytest.mark.parametrize("topology", TARGETS_BY_TOPOLOGY)
@pytest.mark.parametrize("batch_shape", [(), (3,)])
def test_sparse_priorities_equal_dense_priorities(topology, batch_shape):
    rng, links = np.random.default_rng(0), np.zeros((NODE_COUNT, NODE_COUNT), bool)
    for node in range(NODE_COUNT):
        links[TARGETS_BY_TOPOLOGY[topology](node, rng), node] = True
    dense = normalize_columns(links * rng.lognormal(0, 1.5, (*batch_shape, *links.shape)))
    rows, columns = np.nonzero(links)
    matrices = SparseMatrices(rows, columns, dense[..., rows, columns], *links.shape)
    chain = MarkovChain(links)
    for start_nodes in (np.array([0]), find_start_nodes(links)):
        actual, expected = (chain.compute_priorities(weighted, start_nodes) for weighted in (matrices, dense))
        assert_allclose(actual, expected, rtol=1e-9, atol=1e-13)


def test_stationary_distribution_of_slowly_mixing_chain_matches_detailed_balance():
    nodes = np.arange(NODE_COUNT)
    rows = np.concatenate([np.minimum(nodes + 1, NODE_COUNT - 1), np.maximum(nodes - 1, 0)])
    matrices = SparseMatrices(
        rows, np.tile(nodes, 2), np.repeat([0.6, 0.4], NODE_COUNT), NODE_COUNT, NODE_COUNT
    )
    expected = 1.5**nodes
    assert_allclose(matrices.solve_stationary()[:, 0], expected / expected.sum(), atol=1e-13)


def test_large_network_has_the_same_intervals_in_both_formats(monkeypatch):
    monkeypatch.setattr(uncertainty, "_MAX_DRAWS", 40)
    rng = np.random.default_rng(1)
    clusters = {f"k{c}": [f"n{c}.{k}" for k in range(40)] for c in range(4)}
    nodes = [node for members in clusters.values() for node in members]
    links = {node: rng.choice(nodes, 5, replace=False).tolist() for node in nodes}
    model = Model.network("goal", clusters, links, "k0")
    study = model.study(generate_judgments(model, 0))
    actual = analyze(study).decision
    intervals, cr = actual.intervals, actual.cr
    monkeypatch.setattr(sparse, "_MIN_SPARSE_NODES", 1000)
    expected = analyze(study).decision
    assert actual._solver.batch_size > expected._solver.batch_size
    assert_allclose(intervals, expected.intervals, atol=1e-12)
    assert cr == pytest.approx(expected.cr)
