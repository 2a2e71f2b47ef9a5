from itertools import combinations, product

import numpy as np
import pytest
from scipy.optimize import minimize

from ahpkit import AhpError, priorities
from ahpkit.matrix.completion import complete
from ahpkit.matrix.pair_indexing import build_reciprocal_matrices, get_upper_triangle
from tests.repairing.brute_force import SAATY, generate_matrix


def compute_lambda_max(matrix, values):
    pairs = np.tile(get_upper_triangle(matrix), (*np.shape(values)[:-1], 1))
    pairs[..., np.isnan(get_upper_triangle(matrix))] = values
    return np.linalg.eigvals(build_reciprocal_matrices(pairs, len(matrix))).real.max(axis=-1)


@pytest.mark.parametrize(("n", "missing_count", "exponent"), [(4, 1, 1), (8, 5, 1), (9, 22, 1), (6, 4, 4)])
def test_complete_with_eigenvalue_method_matches_general_optimizer(n, missing_count, exponent):
    matrix = generate_matrix(np.random.default_rng(n), n, 0.03, 1, missing_count=missing_count) ** exponent
    result = complete(matrix)
    optimum = minimize(
        lambda logs: np.log(compute_lambda_max(matrix, np.exp(logs))),
        np.zeros(missing_count),
        tol=1e-9,
        jac="3-point",
    )
    assert result.converged
    assert result.lambda_max == pytest.approx(np.exp(optimum.fun), rel=1e-10)
    assert np.array_equal(result.matrix[~result.filled], priorities(matrix).matrix[~result.filled])
    assert np.allclose(result.matrix * result.matrix.T, 1)


def test_complete_with_least_squares_fills_ratios_of_geometric_weights():
    matrix = generate_matrix(np.random.default_rng(0), 7, 0.05, 1, missing_count=8)
    result, weights = complete(matrix, "least-squares"), priorities(matrix, "geometric").weights
    assert np.allclose(result.matrix[result.filled], (weights[:, None] / weights)[result.filled])
    assert result.lambda_max > complete(matrix).lambda_max


@pytest.mark.parametrize("method", ["eigenvalue", "least-squares"])
def test_complete_with_path_graph_recovers_consistent_matrix(method):
    weights = np.random.default_rng(1).uniform(1, 9, 200)
    expected = weights[:, None] / weights
    result = complete(np.where(np.eye(200, k=1), expected, np.nan), method)
    assert np.allclose(result.matrix, expected)
    assert result.cr == 0
    assert result.next_pair == ("item 1", "item 200")


def test_complete_with_scale_finds_optimal_grades():
    rng = np.random.default_rng(2)
    for _ in range(20):
        matrix = generate_matrix(rng, 5, 0.02, 1, missing_count=2, off_scale=2)
        result = complete(matrix, scale="saaty")
        assert np.isin(result.matrix[result.filled], SAATY).all()
        min_lambda = compute_lambda_max(matrix, np.array(list(product(SAATY, repeat=2)))).min()
        assert result.lambda_max == pytest.approx(min_lambda, abs=1e-10)


@pytest.mark.parametrize("scale", [None, "saaty9"])
def test_complete_with_stack_matches_single_matrices(scale):
    rng = np.random.default_rng(3)
    stack = np.array([generate_matrix(rng, 6, 0.02, 1, missing_count=k) for k in range(6)]).reshape(
        2, 3, 6, 6
    )
    result = complete(stack, scale=scale)
    for i, j in np.ndindex(2, 3):
        single = complete(stack[i, j], scale=scale)
        assert np.allclose(result.matrix[i, j], single.matrix)
        assert result.next_pair[i][j] == single.next_pair
    assert result.next_pair[0][0] is None
    assert len(result.to_frame()) == 15
    assert np.isnan(stack).sum() == 30


def test_next_pair_with_missing_pairs_is_d_optimal():
    matrix = generate_matrix(np.random.default_rng(4), 8, 0.02, 1, missing_count=15)
    observed_pairs = [pair for pair in combinations(range(8), 2) if not np.isnan(matrix[pair])]

    def compute_information(extra):
        design = np.array([np.eye(8)[i] - np.eye(8)[j] for i, j in [*observed_pairs, extra]])[:, 1:]
        return np.linalg.det(design.T @ design)

    next_pair = tuple(map(int, complete(matrix, items=list("01234567")).next_pair))
    assert compute_information(next_pair) == pytest.approx(
        max(map(compute_information, set(combinations(range(8), 2)) - set(observed_pairs)))
    )


def test_complete_with_invalid_input_raises_error():
    disconnected = build_reciprocal_matrices(np.array([3, np.nan, np.nan]), 3)
    with pytest.raises(AhpError, match=r"^The items fall.*compare A with C"):
        complete(disconnected, items="ABC")
    with pytest.raises(AhpError, match=r"^Matrix \[1\]: .*compare A with C"):
        complete([np.ones((3, 3)), disconnected], items="ABC")
    with pytest.raises(AhpError, match="Did you mean 'eigenvalue'"):
        complete(disconnected, "eigenvector")
    with pytest.raises(AhpError, match="Check their direction"):
        complete(np.where(np.eye(200, k=1), 1e6, np.nan))
