import numpy as np
import pytest

from ahpkit.matrix.priority_methods import compute_softmax
from tests.support.respondents import (
    SINGLE_CLUSTER_GENERATORS,
    build_log_weights,
    cluster_ratios,
    generate_attentive,
    generate_random,
    generate_ratios,
    generate_two_clusters,
)


@pytest.fixture
def rng():
    return np.random.default_rng(11)


@pytest.mark.parametrize("scenario", SINGLE_CLUSTER_GENERATORS)
def test_clusters_in_unimodal_panel_are_rare(rng, scenario):
    shapes = [(respondent_count, n) for respondent_count in (10, 25, 60, 300) for n in (2, 3, 5, 9)] * 2
    assert (
        np.mean(
            [
                cluster_ratios(SINGLE_CLUSTER_GENERATORS[scenario](rng, *shape)).has_clusters
                for shape in shapes
            ]
        )
        <= 0.1
    )


@pytest.mark.parametrize(("respondent_count", "n"), [(40, 2), (40, 5), (10_000, 4), (20, 60)])
def test_clusters_with_clear_split_recover_members_and_priorities(rng, respondent_count, n):
    clusters = cluster_ratios(generate_two_clusters(rng, respondent_count, n))
    assert np.mean(clusters.membership == (np.arange(respondent_count) >= 0.7 * respondent_count)) > 0.97
    assert clusters.weights == pytest.approx(
        compute_softmax(np.array([build_log_weights(n), -build_log_weights(n)])), abs=0.07
    )
    assert "Cluster 2" in clusters.caption
    assert clusters.to_frame().shape == (n, 2)


def test_clusters_exclude_inattentive_respondents(rng):
    clusters = cluster_ratios(
        np.vstack([generate_two_clusters(rng, 100, 7), generate_random(rng, 25, 7), np.ones((25, 21))]),
        "robust",
    )
    assert clusters.sizes == pytest.approx([70, 30], abs=3)
    assert np.mean(clusters.membership[100:] < 0) > 0.9


def test_clusters_with_three_groups_recover_membership(rng):
    labels = np.repeat([0, 1, 2], [40, 30, 20])
    clusters = cluster_ratios(
        generate_ratios(rng, np.log(6) * np.eye(5)[labels] + rng.normal(0, 0.2, (90, 5)))
    )
    assert clusters.membership.tolist() == labels.tolist()


def test_clusters_along_minor_component_are_detected(rng):
    offsets = np.where(np.arange(300) < 200, 0.5, -0.5)[:, None] * [1, -1, 0, 0]
    clusters = cluster_ratios(
        generate_ratios(rng, offsets + rng.normal(0, 0.8, (300, 1)) * [0, 0, 1, -1], residual_sd=0.2)
    )
    assert clusters.sizes == pytest.approx([200, 100], abs=5)


def test_clusters_with_small_difference_are_not_reported():
    assert not cluster_ratios(np.array([[2, 4, 2]] * 30 + [[3, 6, 2]] * 30, float)).has_clusters
    assert not cluster_ratios(np.array([[2, 4, 2]] * 30, float)).has_clusters


def test_clusters_are_deterministic(rng):
    ratios = generate_two_clusters(rng, 3000, 5, respondent_sd=0.4)
    assert cluster_ratios(ratios).membership.tolist() == cluster_ratios(ratios).membership.tolist()


def test_clusters_in_sparse_panel_report_no_search(rng):
    ratios = np.where(
        rng.permuted(np.tile(np.arange(21) < 4, (50, 1)), axis=1), generate_attentive(rng, 50, 7), np.nan
    )
    clusters = cluster_ratios(ratios)
    assert "not looked for" in repr(clusters)
    assert clusters.weights.shape == (0, 7)


@pytest.mark.parametrize(
    ("first", "second", "is_mirrored", "is_monotonic"),
    [
        (build_log_weights(5), -build_log_weights(5), True, True),
        (build_log_weights(5)[[1, 0, 4, 2, 3]], -build_log_weights(5)[[1, 0, 4, 2, 3]], True, False),
        (2 * np.eye(5)[0], 2 * np.eye(5)[4], False, False),
    ],
)
def test_clusters_caption_reports_mirror_images(rng, first, second, is_mirrored, is_monotonic):
    clusters = cluster_ratios(
        generate_ratios(rng, np.repeat([first, second], [40, 30], axis=0), residual_sd=0.3)
    )
    assert clusters.sizes.tolist() == [40, 30]
    assert ("mirror images" in clusters.caption, "order listed" in clusters.caption) == (
        is_mirrored,
        is_monotonic,
    )
