import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ahpkit
from ahpkit.matrix.pair_indexing import build_reciprocal_matrices, count_pairs
from tests.published import HOUSE
from tests.support.panels import load_city200

# Kurata and Hamada (2018), Table 2, with the first weight fixed as 1.
TABLE_2 = {
    "eigenvector": [1, 0.312, 1.087, 0.101, 0.179, 0.210, 0.964, 1.926],
    "geometric": [1, 0.358, 0.850, 0.111, 0.203, 0.242, 0.955, 2.000],
    "harmonic": [1, 0.412, 0.879, 0.220, 0.342, 0.350, 0.894, 3.531],
    "ppm": [1, 0.360, 0.943, 0.147, 0.247, 0.272, 1.092, 2.622],
}


def solve_with_lapack(matrix):
    values, vectors = np.linalg.eig(matrix)
    index = values.real.argmax()
    return vectors[:, index].real / vectors[:, index].real.sum(), values[index].real


def drop_pairs(matrix, *pairs):
    matrix = matrix.copy()
    for i, j in pairs:
        matrix[i, j] = matrix[j, i] = np.nan
    return matrix


@pytest.mark.parametrize("method", TABLE_2)
def test_priorities_of_house_matrix_match_kurata_hamada_table_2(method):
    weights = ahpkit.priorities(HOUSE, method).weights
    assert weights / weights[0] == pytest.approx(TABLE_2[method], abs=0.002)


@pytest.mark.parametrize("n", [1, 2, 3, 4, 5, 8, 20, 200])
@pytest.mark.parametrize("max_ratio", [9, 1e3, 1e6])
def test_eigenvector_of_inconsistent_matrices_matches_lapack(n, max_ratio):
    rng = np.random.default_rng(n)
    count = 2 if n > 50 else 100
    exponents = [rng.uniform(-1, 1, (count, count_pairs(n))), rng.integers(-1, 2, (count, count_pairs(n)))]
    stack = build_reciprocal_matrices(float(max_ratio) ** np.concatenate(exponents), n)
    result = ahpkit.priorities(stack)
    for matrix, weights, lambda_max in zip(stack, result.weights, result.lambda_max, strict=True):
        vector, value = solve_with_lapack(matrix)
        assert np.abs(weights - vector).max() < 1e-10
        assert np.abs(ahpkit.priorities(matrix).weights - vector).max() < 1e-10
        assert lambda_max == pytest.approx(value, rel=1e-10)


@given(st.integers(2, 7).flatmap(lambda n: st.tuples(st.just(n), st.lists(st.floats(-27, 27), min_size=21))))
def test_eigenvector_with_extreme_ratios_solves_eigenvalue_equation(example):
    n, logs = example
    matrix = build_reciprocal_matrices(np.exp(logs[: count_pairs(n)]), n)
    result = ahpkit.priorities(matrix)
    assert matrix @ result.weights == pytest.approx(result.lambda_max * result.weights, rel=1e-10, abs=0)


def test_priorities_of_city200_match_ahpsurvey(data):
    stack = load_city200(data)
    expected = pd.read_csv(data / "ahpsurvey/expected_city200_individual.csv")
    for method, prefix in [
        ("eigenvector", "exact_eigen"),
        ("geometric", "geometric"),
        ("column", "arithmetic"),
    ]:
        result = ahpkit.priorities(stack, method, random_index="ahpsurvey")
        assert result.weights == pytest.approx(expected.filter(regex=f"^{prefix}_").to_numpy(), abs=1e-10)
        assert result.cr == pytest.approx(expected["CR"].to_numpy(), abs=1e-10)


def test_eigenvector_with_missing_pairs_follows_harker_rule():
    matrix = drop_pairs(HOUSE, (0, 1), (0, 5), (2, 6))
    vector, value = solve_with_lapack(np.nan_to_num(matrix) + np.diag(np.isnan(matrix).sum(axis=1)))
    result = ahpkit.priorities(matrix)
    assert result.weights == pytest.approx(vector, abs=1e-12)
    assert result.cr == pytest.approx((value - 8) / 7 / 1.41)
    assert result.optimistic
    assert "optimistic" in repr(result)
    assert not ahpkit.priorities(HOUSE).optimistic


def test_geometric_mean_with_missing_pairs_is_log_least_squares():
    matrix = drop_pairs(HOUSE, (0, 1), (0, 5), (2, 6))
    rows, columns = np.nonzero(~np.isnan(matrix))
    fit = np.linalg.lstsq(np.eye(8)[rows] - np.eye(8)[columns], np.log(matrix[rows, columns]))[0]
    assert ahpkit.priorities(matrix, "geometric").weights == pytest.approx(np.exp(fit) / np.exp(fit).sum())


@pytest.mark.parametrize("method", ["eigenvector", "geometric", "ppm"])
def test_priorities_of_200_item_path_graph_are_exact(method):
    weights = ahpkit.priorities({(i, i + 1): 9 for i in range(199)}, method).weights
    assert weights[:-1] / weights[1:] == pytest.approx(9, rel=1e-8)


@pytest.mark.parametrize("method", ["harmonic", "column"])
def test_priorities_without_missing_support_raise_error(method):
    with pytest.raises(ahpkit.AhpError, match="needs every pair"):
        ahpkit.priorities(drop_pairs(HOUSE, (0, 1)), method)


def test_priorities_of_disconnected_graph_name_connecting_pair():
    with pytest.raises(ahpkit.AhpError, match=r"2 parts.*A, B; C, D.*compare A with C"):
        ahpkit.priorities({("A", "B"): 2, ("C", "D"): 3})


def test_priorities_with_disconnected_matrix_in_stack_return_nan_and_note():
    result = ahpkit.priorities([HOUSE, drop_pairs(HOUSE, *[(0, j) for j in range(1, 8)])])
    assert result.weights[0] == pytest.approx(solve_with_lapack(HOUSE)[0])
    assert np.isnan([*result.weights[1], result.cr[1], result.gci[1], result.koczkodaj[1]]).all()
    assert "matrix [1]" in result.notes[-1]


def test_priorities_result_is_frozen_and_escapes_names():
    result = ahpkit.priorities({("<b>", "Time"): 3})
    with pytest.raises(ValueError, match="read-only"):
        result.weights[0] = 1
    with pytest.raises(AttributeError):
        result.cr = 1
    assert result.to_frame()["weight"].to_dict() == pytest.approx({"<b>": 0.75, "Time": 0.25})
    assert "&lt;b&gt;" in result._repr_html_()
