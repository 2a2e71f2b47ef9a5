"""The contract of `test_contract.py`, for the methods that take fuzzy and best-worst judgments."""

import numpy as np
import pytest

import ahpkit
from ahpkit.group.aggregators.best_worst import BEST_WORST_AGGREGATORS
from ahpkit.group.aggregators.registry import AGGREGATORS
from ahpkit.matrix.best_worst_models import BEST_WORST_MODELS
from ahpkit.matrix.fuzzy_methods import FUZZY_METHODS
from tests.support.best_worst import simulate_vectors
from tests.support.fuzzy import simulate_fuzzy_matrices
from tests.test_contract import assert_deeply_immutable

METHODS = [*FUZZY_METHODS, *BEST_WORST_MODELS]
GROUP_METHODS = [
    *(("buckley", how) for how in AGGREGATORS),
    ("extent", "judgments"),
    ("extent", "priorities"),
    *((model, how) for model in BEST_WORST_MODELS for how in BEST_WORST_AGGREGATORS),
]
ORDER = [3, 0, 4, 2, 1]


def generate_input(method, missing=False):
    """Return eight fuzzy matrices, or eight pairs of vectors (8, 2, 5) whose best and worst items have no tie."""
    rng = np.random.default_rng(5)
    log_priorities = np.log([9, 5, 3, 2, 1]) + rng.normal(0, 0.4, (8, 5))
    if method in FUZZY_METHODS:
        data = simulate_fuzzy_matrices(rng, log_priorities)
        if missing:
            data[::2, 1, 2] = data[::2, 2, 1] = np.nan
        return data
    b, o, best, worst = simulate_vectors(rng, log_priorities)
    data = np.stack([b, o], axis=1).clip(min=1.5)
    data[range(8), 0, best] = data[range(8), 1, worst] = 1
    if missing:
        data[(best != 2) & (worst != 2), 1, 2] = np.nan
    return data


def compute_priorities(method, data, **options):
    if method in FUZZY_METHODS:
        return ahpkit.compute_fuzzy_priorities(data, method, **options)
    return ahpkit.compute_best_worst_priorities(data[..., 0, :], data[..., 1, :], method, **options)


def permute_items(method, data):
    return data[:, ORDER][:, :, ORDER] if method in FUZZY_METHODS else data[..., ORDER]


@pytest.mark.parametrize("missing", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_method_with_stack_matches_single_inputs_and_permutes_with_items(method, missing):
    data = generate_input(method, missing)
    batch = compute_priorities(method, data.reshape(2, 4, *data.shape[1:]))
    results = [compute_priorities(method, entry) for entry in data]
    weights = np.array([result.weights for result in results])
    assert batch.weights.reshape(8, 5) == pytest.approx(weights, abs=1e-12)
    assert batch.cr.ravel() == pytest.approx([result.cr for result in results], abs=1e-10)
    assert compute_priorities(method, permute_items(method, data)).weights == pytest.approx(
        weights[:, ORDER], abs=1e-12
    )


@pytest.mark.parametrize(("method", "how"), GROUP_METHODS)
def test_group_is_independent_of_item_and_respondent_order(method, how):
    data = generate_input(method, missing=True)
    group = ahpkit.aggregate(compute_priorities(method, data), how)
    permuted = ahpkit.aggregate(compute_priorities(method, permute_items(method, data)[::-1]), how)
    assert permuted.weights == pytest.approx(group.weights[ORDER], abs=1e-5)
    assert group.weights.sum() == pytest.approx(1)
    assert_deeply_immutable(group)


@pytest.mark.parametrize("n", [2, 3, 9])
@pytest.mark.parametrize(
    ("method", "how"), [entry for entry in GROUP_METHODS if entry[0] != "extent" and entry[1] != "dpm"]
)
def test_consistent_input_recovers_weights(method, how, n):
    weights = np.random.default_rng(n).dirichlet(np.full(n, 3))
    data = np.stack([weights.max() / weights, weights / weights.min()])
    if method in FUZZY_METHODS:
        data = np.stack([weights[:, None] / weights] * 3, axis=-1)
    stack = compute_priorities(method, np.stack([data] * 4))
    assert np.abs(stack.weights - weights).max() < 1e-9
    assert np.abs(ahpkit.aggregate(stack, how).weights - weights).max() < 1e-9


@pytest.mark.parametrize("missing", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_method_keeps_input_unchanged_and_returns_immutable_result(method, missing):
    data = generate_input(method, missing)
    original, result = data.copy(), compute_priorities(method, data)
    np.testing.assert_array_equal(data, original)
    assert data.flags.writeable
    assert_deeply_immutable(result)
    data[...] = 1
    np.testing.assert_array_equal(
        result.to_panel().value, compute_priorities(method, original).to_panel().value
    )


@pytest.mark.parametrize("rows", [0, slice(None)])
@pytest.mark.parametrize("method", ["extent", "nonlinear"])
def test_result_keeps_names_and_renders(method, rows):
    result = compute_priorities(method, generate_input(method)[rows], items=list("ABCDE"))
    assert result.items == tuple("ABCDE")
    assert result.caption.split()[0] in repr(result)
    assert result.to_frame().ndim == 2
    assert result.plot().axes
