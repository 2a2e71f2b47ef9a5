import numpy as np
import pytest

import ahpkit
from ahpkit.matrix.individuals import compute_individual_priorities
from ahpkit.matrix.pair_indexing import build_reciprocal_matrices, count_pairs
from ahpkit.matrix.panel import Panel


def generate_sparse_stack(respondent_count, n, missing_rate):
    rng = np.random.default_rng(respondent_count)
    ratios = np.exp(rng.normal(size=(respondent_count, count_pairs(n))))
    ratios[rng.random(ratios.shape) < missing_rate] = np.nan
    return build_reciprocal_matrices(ratios, n)


def test_panel_from_matrices_round_trips():
    stack = generate_sparse_stack(20, 5, 0.3)
    panel = Panel.from_matrices(stack)
    np.testing.assert_array_equal(panel.to_matrices()[0], stack)
    np.testing.assert_array_equal(panel.take(np.array([7, 2, 7])).to_matrices()[0], stack[[7, 2, 7]])


def test_panel_with_repeated_pair_counts_both_orientations():
    panel = Panel.from_judgments(3, 2, [1, 0, 0, 0, 0], [0, 0, 1, 1, 0], [1, 1, 0, 2, 2], [4, 2, 1 / 8, 2, 1])
    matrices, counts = panel.to_matrices()
    assert (matrices[0, 0, 1], matrices[0, 1, 0], counts[0, 1, 0]) == pytest.approx((4, 1 / 4, 2))
    assert panel.pool_judgments(np.array([1.0, 2.0]))[1][0, 1] == 4
    fit = np.linalg.lstsq([[1, -1, 0], [1, -1, 0], [0, 1, -1], [1, 0, -1]], np.log([2, 8, 2, 1]))[0]
    assert compute_individual_priorities(panel, "geometric").weights[0] == pytest.approx(
        np.exp(fit) / np.exp(fit).sum()
    )


@pytest.mark.parametrize(("respondent_count", "n", "missing_rate"), [(60, 4, 0.5), (700, 30, 0.9)])
@pytest.mark.parametrize("method", ["eigenvector", "geometric"])
def test_individual_priorities_of_sparse_panel_match_stack(respondent_count, n, missing_rate, method):
    stack = generate_sparse_stack(respondent_count, n, missing_rate)
    individuals, expected = (
        compute_individual_priorities(Panel.from_matrices(stack), method),
        ahpkit.priorities(stack, method),
    )
    assert 0 < np.isnan(individuals.cr).sum() < respondent_count
    np.testing.assert_allclose(individuals.weights, expected.weights)
    np.testing.assert_allclose(individuals.cr, expected.cr, atol=1e-12)
    np.testing.assert_array_equal(individuals.answered, ((~np.isnan(stack)).sum(axis=(1, 2)) - n) // 2)


def test_individual_priorities_without_missing_support_are_nan_if_incomplete():
    stack = generate_sparse_stack(30, 4, 0.1)
    is_complete = ~np.isnan(stack).any(axis=(1, 2))
    individuals = compute_individual_priorities(Panel.from_matrices(stack), "column")
    assert np.isnan(individuals.weights[~is_complete]).all()
    np.testing.assert_allclose(
        individuals.weights[is_complete], ahpkit.priorities(stack[is_complete], "column").weights
    )
