from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ahpkit.matrix.priority_methods import PRIORITY_METHODS
from tests.published import HOUSE


@pytest.mark.parametrize("name", PRIORITY_METHODS)
def test_analytic_jacobian_matches_finite_differences(name):
    method, matrix = PRIORITY_METHODS[name], HOUSE.copy()
    counts = np.triu(np.random.default_rng(0).uniform(1, 3, matrix.shape), 1)
    counts += counts.T
    if method.supports_missing:
        matrix[[0, 3], [3, 0]], counts[[0, 3], [3, 0]] = np.nan, 0
    arguments = matrix, counts, method.apply(matrix, counts)
    difference = method.compute_jacobian(*arguments) - replace(
        method, analytic_jacobian=None
    ).compute_jacobian(*arguments)
    assert_allclose(difference - difference.mean(axis=1, keepdims=True), 0, atol=1e-7)
