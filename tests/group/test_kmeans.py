import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.cluster.vq import kmeans2, vq

from ahpkit.group.diagnostics.kmeans import fit_centroids


@pytest.mark.parametrize("count", [2, 3, 4])
def test_centroids_equal_the_best_of_scipys_runs(count):
    points, rng = np.random.default_rng(count).normal(size=(60, 3)), np.random.default_rng(0)
    fits = [kmeans2(points, count, minit="++", rng=rng)[0] for _ in range(6)]
    expected = min(fits, key=lambda centroids: np.square(vq(points, centroids)[1]).sum())
    actual = fit_centroids(points, count, np.random.default_rng(0))
    assert_allclose(np.sort(actual, axis=0), np.sort(expected, axis=0))


def test_fewer_distinct_points_than_clusters_have_no_centroids():
    assert fit_centroids(np.tile([[0.0], [1.0]], (5, 1)), 3, np.random.default_rng(0)) is None
