from itertools import combinations, permutations

import numpy as np
import pytest

import ahpkit
from ahpkit.matrix.pair_indexing import build_reciprocal_matrices, count_pairs
from ahpkit.matrix.random_index import describe_random_index, get_random_index
from ahpkit.matrix.scales import parse_scale
from tests.published import HOUSE, HOUSE_ITEMS


def generate_random_matrices(count, n):
    return build_reciprocal_matrices(
        np.random.default_rng(n).choice(parse_scale("saaty").grades, (count, count_pairs(n))), n
    )


def test_indices_of_house_matrix_match_saaty():
    result = ahpkit.priorities(HOUSE, items=HOUSE_ITEMS)
    assert (result.lambda_max, result.ci, result.cr) == pytest.approx((9.669, 0.238, 0.169), abs=5e-4)
    assert result.circular_triads == (("a", "c", "g"),)


@pytest.mark.parametrize("n", [1, 2, 3, 11, 200])
def test_indices_of_consistent_matrix_are_zero(n):
    weights = np.random.default_rng(n).uniform(1, 9, n)
    result = ahpkit.priorities(weights[:, None] / weights)
    assert (result.cr, result.ci, result.circular_triads) == (0, 0, ())
    assert (result.lambda_max, result.gci, result.koczkodaj) == pytest.approx((n, 0, 0), abs=1e-10)


@pytest.mark.parametrize("n", [3, 4, 7])
def test_indices_of_random_matrices_match_definitions(n):
    stack = generate_random_matrices(10, n)
    result = ahpkit.priorities(stack)
    for a, gci, koczkodaj in zip(stack, result.gci, result.koczkodaj, strict=True):
        w = a.prod(axis=1) ** (1 / n)
        squares = sum(np.log(a[i, j] * w[j] / w[i]) ** 2 for i, j in combinations(range(n), 2))
        assert gci == pytest.approx(2 * squares / ((n - 1) * (n - 2)))
        triads = [a[i, k] / (a[i, j] * a[j, k]) for i, j, k in combinations(range(n), 3)]
        assert koczkodaj == pytest.approx(max(min(abs(1 - t), abs(1 - 1 / t)) for t in triads))
        cycles = {
            (str(i), str(j), str(k))
            for i, j, k in permutations(range(n), 3)
            if i < min(j, k) and min(a[i, j], a[j, k], a[k, i]) > 1
        }
        assert set(ahpkit.priorities(a, items=range(n)).circular_triads) == cycles


def test_indices_with_missing_pairs_skip_incomplete_triads():
    result = ahpkit.priorities({("A", "B"): 2, ("B", "C"): 2, ("A", "C"): 2, ("C", "D"): 9})
    assert result.koczkodaj == pytest.approx(0.5)
    assert result.gci == pytest.approx(np.log(2) ** 2 / 3)


@pytest.mark.parametrize("n", [11, 25, 70, 200])
def test_random_index_beyond_table_matches_simulation(n):
    ci = ahpkit.priorities(generate_random_matrices(2_000_000 // n**2, n)).ci
    assert get_random_index(n) == pytest.approx(ci.mean(), abs=0.001 + 3 * ci.std() / len(ci) ** 0.5)
    assert "simulated" in describe_random_index(n)


def test_random_index_beyond_table_matches_ahpsurvey():
    for n in range(11, 51):
        assert get_random_index(n) == pytest.approx(get_random_index(n, "ahpsurvey"), abs=0.0015)


def test_cr_with_alonso_lamata_index_matches_ahp_os():
    result = ahpkit.priorities(HOUSE, random_index="alonso-lamata")
    assert result.cr == pytest.approx((result.lambda_max - 8) / (2.7699 * 8 - 4.3513 - 8))
