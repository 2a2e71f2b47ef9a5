"""K-means with all restarts in one batch. For a few dozen points, SciPy's `kmeans2` is nearly all call overhead."""

import numpy as np

from ahpkit._typing import Floats, Ints

_RESTARTS = 6
_MAX_ITERATIONS = 10


def find_nearest_centroids(points: Floats, centroids: Floats) -> Ints:
    """Return the index (..., points) of the nearest of `centroids` (..., count, dimensions)."""
    half_norms = np.vecdot(centroids, centroids)[..., None, :] / 2
    return (half_norms - points @ centroids.mT).argmin(axis=-1)


def _draw_seeds(points: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Return the indices (restarts, count) of the initial centroids, by k-means++."""
    draws = np.array([(rng.integers(len(points)), *rng.random(count - 1)) for _ in range(_RESTARTS)])
    seeds, distances = draws.astype(np.intp), np.full((_RESTARTS, len(points)), np.inf)
    for index in range(1, count):
        offsets = points - points[seeds[:, index - 1], None]
        distances = np.minimum(distances, np.vecdot(offsets, offsets))
        cumulative = distances.cumsum(axis=1)
        seeds[:, index] = (cumulative < draws[:, index, None] * cumulative[:, -1:]).sum(axis=1)
    return seeds


def fit_centroids(points: Floats, count: int, rng: np.random.Generator) -> Floats | None:
    """Return the best centroids of several runs, or None if every run leaves a cluster empty."""
    centroids, cluster_indices = points[_draw_seeds(points, count, rng)], np.arange(count)[:, None]
    labels = find_nearest_centroids(points, centroids)
    for _ in range(_MAX_ITERATIONS):
        membership = (labels[:, None] == cluster_indices).astype(np.float64)
        if not (sizes := membership.sum(axis=-1, keepdims=True)).all():
            if not (is_valid := sizes.all(axis=(1, 2))).any():
                return None
            membership, sizes, labels = membership[is_valid], sizes[is_valid], labels[is_valid]
        centroids = membership @ points / sizes
        previous_labels, labels = labels, find_nearest_centroids(points, centroids)
        if (labels == previous_labels).all():
            break
    offsets = points - centroids[np.arange(len(labels))[:, None], labels]
    return centroids[np.square(offsets).sum(axis=(1, 2)).argmin()]
