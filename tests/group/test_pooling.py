"""Pooling several panels as one stack gives the results of pooling each separately."""

import numpy as np
import pytest

import ahpkit
from ahpkit.group.aggregators.base import AggregatorOptions
from ahpkit.group.pooling import compute_pools
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.validation import get_default_items
from tests.support.panels import generate_matrices


@pytest.mark.parametrize("method", ["eigenvector", "geometric", "ppm"])
def test_compute_pools_with_mixed_panels_matches_weighted_geometric_means(method):
    shapes = [(1, 4), (5, 4), (3, 3), (1, 4), (400, 4), (2, 4)]
    stacks = [generate_matrices(count, n, seed=seed).copy() for seed, (count, n) in enumerate(shapes)]
    stacks[3][:, 0, 1] = stacks[3][:, 1, 0] = np.nan
    weights = [np.arange(1.0, len(stack) + 1) for stack in stacks]
    weights[5][0] = 0
    inputs = [
        (Panel.from_matrices(stack), get_default_items(stack.shape[-1]), stack_weights)
        for stack, stack_weights in zip(stacks, weights, strict=True)
    ]
    pools = compute_pools(inputs, AggregatorOptions(method=method), "saaty")
    for pool, stack, stack_weights in zip(pools, stacks, weights, strict=True):
        expected = ahpkit.priorities(np.exp(np.average(np.log(stack), 0, stack_weights)), method)
        assert pool.priorities.weights == pytest.approx(expected.weights, abs=1e-12)
        assert pool.priorities.cr == pytest.approx(expected.cr, abs=1e-12)
        assert pool.priorities.notes == expected.notes
    assert np.array_equal(np.triu(pools[0].priorities.matrix), np.triu(stacks[0][0]))


@pytest.mark.parametrize(
    ("invalid_judgments", "options", "expected_message"),
    [
        ({("a", "b"): 2, ("c", "d"): 3}, {}, "2 parts"),
        ({("a", "b"): 2, ("b", "c"): 2, ("c", "d"): 3}, {"method": "harmonic"}, "needs every pair"),
        ({("a", "b"): 20, ("b", "c"): 2, ("c", "d"): 3}, {"rescale": "power"}, "from 1/9 to 9"),
    ],
)
def test_analyze_with_invalid_comparison_in_batch_names_it(invalid_judgments, options, expected_message):
    model = ahpkit.Model.hierarchy("goal", ["cost", "time"], list("abcd"))
    study = model.study({"goal": np.ones((2, 2)), "cost": np.ones((4, 4)), "time": invalid_judgments})
    with pytest.raises(ahpkit.AhpError, match=f"^Comparison 'time': .*{expected_message}"):
        ahpkit.analyze(study, **options)
