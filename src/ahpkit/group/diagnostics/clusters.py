"""Clusters of respondents, each with its own priorities. The output calls them factions.

K-means is followed by a separation test, so that one skewed or elongated distribution remains one cluster.
Constants marked "empirical" have no published source. They are calibrated by simulation:
``python -m benchmarks.screening_rates`` measures the false-positive rate and the power that they give.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ahpkit._typing import Bools, Floats, Ints
from ahpkit.group.aggregate import GroupPriorities
from ahpkit.group.diagnostics.kmeans import find_nearest_centroids, fit_centroids
from ahpkit.group.diagnostics.response_styles import RANDOM_RESIDUAL_SD, ZERO_TOLERANCE, compute_scale_factor
from ahpkit.group.diagnostics.screening import Screening
from ahpkit.group.diagnostics.subgroups import build_fit_notes
from ahpkit.group.inference.covariance import MIN_RESPONDENTS_FOR_INTERVALS
from ahpkit.messages import join_messages
from ahpkit.result import Result

# Empirical. Without redundant judgments, random responses are undetectable and could form a small cluster.
_MIN_SHARE = 0.08
_MIN_SHARE_WITHOUT_REDUNDANCY = 0.18
_ALL_EQUAL_INCONSISTENCY = 1.5  # Discards a cluster in which over two thirds answered only "equal".
# A convention: two clusters are mirror images if |sum| < 0.25 * |difference| of their centered log weights.
_MAX_MIRROR_RATIO = 0.25
_MIN_ITEMS_FOR_ORDER_EFFECT = 4  # A random ranking of 3 items is monotonic with probability 1/3.
_MIN_CLUSTER_SIZE = MIN_RESPONDENTS_FOR_INTERVALS
# Limits on the cost of the search.
_MAX_CLUSTERS = 4
_MAX_SAMPLE_SIZE = 1000
_MAX_COMPONENTS = 8
_MIN_COMPONENT_SD = 1e-6  # A smaller standard deviation is rounding error.
# Empirical: the sample size required for each cluster, and for each dimension that is whitened.
_MIN_POINTS_PER_CLUSTER = 8
_MIN_POINTS_PER_DIMENSION = 10
# Tripling one item's weight moves centered log priorities by ln(3) * sqrt(1 - 1 / n), which is about 1.
_MIN_CENTROID_DISTANCE = 1.0
# The means of a normal distribution's halves are 2 * sqrt(2 / (pi - 2)) = 2.65 of their SDs apart.
_NORMAL_HALVES_SEPARATION = 2.7
# Empirical: a sample of size N exceeds that separation by up to 6 / sqrt(N) + 13 / N.
_SAMPLING_MARGIN_SQRT, _SAMPLING_MARGIN_LINEAR = 6, 13
# Empirical: the density is estimated in windows at these fractions of the way between the two medians.
_WINDOW_CENTERS = np.array([0, 0.4, 0.5, 0.6, 1])
_WINDOW_RADIUS_FRACTION = 1 / 6
_MIN_WINDOW_RADIUS = 0.8  # Divided by n, so that with few items a window spans two adjacent grades.
_MAX_DIP_RATIO = 0.4  # Empirical: the lowest count between the modes, over the count at the smaller mode.
# Empirical: the dip needs a Poisson z-score of 0.55 * ln(N), or of 1 at 1.3 times the critical separation.
_DIP_Z_PER_LOG_SIZE = 0.55
_WIDE_SEPARATION_FACTOR = 1.3


@dataclass(frozen=True, eq=False, repr=False)
class RespondentClusters(Result):
    """Well-separated clusters of respondents with similar priorities. There may be none.

    Attributes
    ----------
    groups : each cluster's aggregate, largest first
        Its intervals are conditional on the membership, so they do not test the split.
    membership : ndarray (respondents,), each respondent's index in `groups`, or -1
    eligible_count : the number of respondents who have individual priorities and are not inattentive
    """

    items: tuple[str, ...]
    groups: tuple[GroupPriorities, ...]
    membership: Ints
    eligible_count: int
    seed: int

    @property
    def has_clusters(self) -> bool:
        """Whether at least two clusters were found."""
        return bool(self.groups)

    @property
    def names(self) -> tuple[str, ...]:
        """The display name of each cluster."""
        return tuple(f"cluster {index + 1}" for index in range(len(self.groups)))

    @property
    def weights(self) -> Floats:
        """Each cluster's priorities (clusters, n)."""
        return np.array([group.weights for group in self.groups]).reshape(-1, len(self.items))

    @property
    def sizes(self) -> Ints:
        """The number of respondents in each cluster."""
        return np.bincount(self.membership[self.membership >= 0], minlength=len(self.groups))

    @property
    def shares(self) -> Floats:
        """Each cluster's share of all respondents."""
        return self.sizes / len(self.membership)

    @property
    def is_mirrored(self) -> bool:
        """Whether there are two clusters whose ratios are approximately each other's reciprocals."""
        if len(self.groups) != 2:
            return False
        log_weights = np.log(self.weights)
        first, second = log_weights - log_weights.mean(axis=1, keepdims=True)
        return bool(np.linalg.norm(first + second) < _MAX_MIRROR_RATIO * np.linalg.norm(first - second))

    @property
    def caption(self) -> str:
        if self.eligible_count < 2 * _MIN_CLUSTER_SIZE:
            return (
                f"Clusters were not looked for: that takes {2 * _MIN_CLUSTER_SIZE} respondents who have priorities "
                "of their own and do not look careless."
            )
        if not self.has_clusters:
            return f"No clusters were found among {self.eligible_count:,} respondents."
        weights, lines = self.weights, [f"The group falls into {len(self.groups)} clusters."]
        for index, (size, share) in enumerate(zip(self.sizes, self.shares, strict=True)):
            other_weights = np.delete(weights, index, axis=0).mean(axis=0)
            item = int((weights[index] - other_weights).argmax())
            lines.append(
                f"Cluster {index + 1} ({size:,} respondents, {share:.0%}) gives {self.items[item]} "
                f"{weights[index, item]:.0%}, against {other_weights[item]:.0%} elsewhere."
            )
        if self.is_mirrored:
            lines.append(
                "The two are mirror images, so they partly cancel in the group's weights: either opposite views, "
                "or one cluster read the scale the wrong way round."
            )
            is_monotonic = np.ptp(np.sign(np.diff(weights)), axis=1).max() == 0
            if is_monotonic and len(self.items) >= _MIN_ITEMS_FOR_ORDER_EFFECT:
                lines.append(
                    "One ranks the items in the order listed and the other in reverse, as respondents do who keep to "
                    "one side of the form."
                )
        if unassigned_count := np.count_nonzero(self.membership < 0):
            lines.append(f"{unassigned_count:,} of {len(self.membership):,} are in no cluster.")
        return join_messages([*lines, *build_fit_notes(self.names, self.groups)])


def find_respondent_clusters(
    group: GroupPriorities,
    screening: Screening,
    aggregate_subset: Callable[[Ints], GroupPriorities],
    *,
    seed: int = 0,
) -> RespondentClusters:
    """Search the individual priorities for two to four clusters.

    A wide or skewed unimodal distribution yields no clusters, and nor do inattentive respondents.
    `aggregate_subset` takes respondent indices. `seed` fixes the initial centroids, and the sample of 1,000
    respondents from a larger panel.

    >>> from ahpkit.group.aggregate import aggregate
    >>> from ahpkit.group.diagnostics.screening import screen_respondents
    >>> group = aggregate([{("Cost", "Time"): ratio} for ratio in [4, 5, 6, 7] * 4 + [1 / 4, 1 / 5] * 3])
    >>> screening = screen_respondents(group.panel, group)
    >>> clusters = find_respondent_clusters(group, screening, lambda rows: aggregate(group.panel.take(rows)))
    >>> clusters.sizes.tolist(), clusters.weights[:, 0].round(1).tolist()
    ([16, 6], [0.8, 0.2])
    """
    weights = group.individuals.weights
    rows = np.flatnonzero(~np.isnan(weights[:, 0]) & (group.respondent_weights > 0))
    log_weights = np.log(np.maximum(weights[rows], np.finfo(float).tiny))
    log_weights -= log_weights.mean(axis=1, keepdims=True)
    is_eligible = ~screening.inattentive[rows]
    # With few items many random respondents are not flagged, but their mean residual variance is high.
    random_sd = RANDOM_RESIDUAL_SD * compute_scale_factor(np.log(screening.scale_max))
    inconsistency = np.nan_to_num(np.log(screening.residual_factors[rows]) / random_sd) ** 2
    # A respondent with one or two judgments is never flagged, even if they are all "equal".
    inconsistency[is_eligible & (np.abs(log_weights).max(axis=1) < ZERO_TOLERANCE)] = _ALL_EQUAL_INCONSISTENCY
    min_share = _MIN_SHARE_WITHOUT_REDUNDANCY if np.isnan(screening.residual_factors).all() else _MIN_SHARE
    labels = _assign_clusters(log_weights, is_eligible, inconsistency, min_share, np.random.default_rng(seed))
    labels_by_size = np.argsort(-np.bincount(labels[labels >= 0]), kind="stable")
    membership, groups = np.full(len(weights), -1), []
    for cluster_index, label in enumerate(labels_by_size):
        membership[rows[labels == label]] = cluster_index
        groups.append(aggregate_subset(rows[labels == label]))
    return RespondentClusters(group.items, tuple(groups), membership, int(is_eligible.sum()), seed)


def _assign_clusters(
    log_weights: Floats, is_eligible: Bools, inconsistency: Floats, min_share: float, rng: np.random.Generator
) -> Ints:
    """Return each respondent's cluster index, or -1. All are -1 unless there are at least two clusters.

    Parameters
    ----------
    log_weights : ndarray (respondents, n), log priorities that sum to 0
    is_eligible : whether each respondent can be a member
    inconsistency : a cluster is discarded if the mean over all respondents nearest to it exceeds 1
    min_share : a cluster with a smaller share of the eligible respondents is discarded
    """
    labels, sample = np.full(len(log_weights), -1), np.arange(len(log_weights))
    if len(sample) > _MAX_SAMPLE_SIZE:
        sample = np.sort(rng.choice(len(sample), _MAX_SAMPLE_SIZE, replace=False))
    is_fitted = is_eligible[sample]
    points = log_weights[sample[is_fitted]]
    if len(points) < 2 * _MIN_CLUSTER_SIZE:
        return labels
    mean, best_count = points.mean(axis=0), 1
    max_count = min(_MAX_CLUSTERS, max(2, len(points) // _MIN_POINTS_PER_CLUSTER))
    for projection in _iter_projections(points - mean):
        projected = (log_weights[sample] - mean) @ projection
        fitted, leading = projected[is_fitted], projected[:, :_MAX_COMPONENTS]
        # A third or fourth centroid may only absorb outliers, so every count is tried.
        for count in range(2, max_count + 1):
            if (centroids := fit_centroids(leading[is_fitted], count, rng)) is None:
                continue
            nearest = find_nearest_centroids(leading, centroids)
            sizes = np.bincount(nearest[is_fitted], minlength=count)
            is_consistent = np.bincount(nearest, inconsistency[sample] - 1, count) <= 0
            is_retained = is_consistent & (sizes >= max(_MIN_CLUSTER_SIZE, min_share * len(points)))
            cluster_indices = np.where(is_retained, np.cumsum(is_retained) - 1, -1)
            membership, retained_count = cluster_indices[nearest[is_fitted]], int(is_retained.sum())
            pairs = combinations(range(retained_count), 2)
            tests = (_are_separated(points, fitted, membership, *pair) for pair in pairs)
            if retained_count > best_count and all(tests):
                best_count = retained_count
                nearest = find_nearest_centroids(
                    (log_weights - mean) @ projection[:, :_MAX_COMPONENTS], centroids
                )
                labels = np.where(is_eligible, cluster_indices[nearest], -1)
    return labels


def _iter_projections(points: Floats) -> Iterator[Floats]:
    """Yield the principal axes, then the whitened axes, which reveal a split along a minor component."""
    _, singular_values, axes = np.linalg.svd(points, full_matrices=False)
    has_variance = singular_values > _MIN_COMPONENT_SD * np.sqrt(len(points))
    if has_variance.any():
        yield axes[has_variance].T
    if 1 < has_variance.sum() <= len(points) / _MIN_POINTS_PER_DIMENSION:
        yield (axes[has_variance].T / singular_values[has_variance])[:, :_MAX_COMPONENTS]


def _are_separated(points: Floats, projected: Floats, membership: Ints, first: int, second: int) -> bool:
    """Test that two clusters are distant, compact, and divided by a dip in the density."""
    left, right = membership == first, membership == second
    distance = float(np.linalg.norm(points[left].mean(axis=0) - points[right].mean(axis=0)))
    if distance < _MIN_CENTROID_DISTANCE:
        return False
    coordinates = _project_onto_centroid_line(projected, left, right)
    size = left.sum() + right.sum()
    sum_of_squares = left.sum() * coordinates[left].var() + right.sum() * coordinates[right].var()
    sampling_margin = _SAMPLING_MARGIN_SQRT / np.sqrt(size) + _SAMPLING_MARGIN_LINEAR / size
    critical_separation = np.sqrt(sum_of_squares / (size - 2)) * (_NORMAL_HALVES_SEPARATION + sampling_margin)
    separation = coordinates[right].mean() - coordinates[left].mean()
    if separation < critical_separation:
        return False
    low, high = np.median(coordinates[left]), np.median(coordinates[right])
    radius = max((high - low) * _WINDOW_RADIUS_FRACTION, _MIN_WINDOW_RADIUS / points.shape[1] / distance)
    centers = low + (high - low) * _WINDOW_CENTERS
    counts = (np.abs(coordinates[left | right | (membership < 0)] - centers[:, None]) < radius).sum(axis=1)
    peak, dip = min(counts[0], counts[-1]), counts[1:-1].min()
    is_wide = separation > _WIDE_SEPARATION_FACTOR * critical_separation
    critical_z = 1 if is_wide else _DIP_Z_PER_LOG_SIZE * np.log(size)
    return bool(dip <= _MAX_DIP_RATIO * peak and peak - dip > critical_z * np.sqrt(peak + dip))


def _project_onto_centroid_line(points: Floats, left: Bools, right: Bools) -> Floats:
    """Return each point's coordinate on the line from the `left` centroid (0) to the `right` one (1).

    The centroids are leave-one-out: in many dimensions a point's own noise would bias the line towards it.
    """
    start, end = (
        (points[mask].sum(axis=0) - mask[:, None] * points) / (mask.sum() - mask)[:, None]
        for mask in (left, right)
    )
    line = end - start
    return ((points - start) * line).sum(axis=1) / np.maximum((line**2).sum(axis=1), np.finfo(float).tiny)
