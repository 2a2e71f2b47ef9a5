"""Properties of all aggregators, and the results of the two classical ones."""

import csv

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ahpkit import AhpError, priorities, read
from ahpkit.group.aggregate import aggregate
from ahpkit.group.aggregators.registry import AGGREGATORS
from ahpkit.group.dpm import fit_dpm
from ahpkit.matrix.pair_indexing import build_reciprocal_matrices
from ahpkit.matrix.panel import Panel
from tests.support.panels import drop_random_pairs, generate_matrices

parametrize_aggregators = pytest.mark.parametrize("how", AGGREGATORS)


@parametrize_aggregators
@pytest.mark.parametrize("missing_rate", [0, 0.3])
def test_aggregate_with_permuted_items_and_respondents_is_equivariant(how, missing_rate):
    panel = drop_random_pairs(generate_matrices(15, 6, noise=0.9), missing_rate)
    items, respondents = np.array([3, 0, 5, 1, 4, 2]), np.random.default_rng(1).permutation(15)
    expected, actual = aggregate(panel, how), aggregate(panel[respondents][:, items][:, :, items], how)
    tolerance = 1e-5 if how == "dpm" else 1e-9
    assert_allclose(actual.weights, expected.weights[items], atol=tolerance)
    assert_allclose(actual.intervals, expected.intervals[items], atol=tolerance)
    assert_allclose(actual.influence, expected.influence[respondents][:, items], atol=tolerance)


@parametrize_aggregators
def test_aggregate_with_empty_or_zero_weight_respondents_is_unchanged(how):
    panel = generate_matrices(8, 4, noise=0.8)
    extra = np.concatenate([np.full((1, 4, 4), np.nan), panel, generate_matrices(2, 4, noise=3, seed=5)])
    expected, actual = aggregate(panel, how), aggregate(extra, how, respondent_weights=[3] * 9 + [0, 0])
    assert_allclose(actual.weights, expected.weights, atol=1e-7)
    assert_allclose(actual.intervals, expected.intervals, atol=1e-6)
    assert_allclose(actual.respondent_weights, [0] + [1 / 8] * 8 + [0, 0])


@parametrize_aggregators
def test_aggregate_with_one_respondent_returns_weights_and_interval_note(how):
    matrix = generate_matrices(1, 4)[0]
    group = aggregate(matrix, how)
    assert_allclose(group.weights, (fit_dpm if how == "dpm" else priorities)(matrix).weights)
    assert (group.intervals, group.outranks, group.ties) == (None, None, ())
    assert "at least 3 respondents; there is 1" in group.caption
    assert ("needs at least two" in group.caption) == (how == "robust")
    with pytest.raises(AhpError, match="no intervals"):
        group.draws()


@parametrize_aggregators
def test_aggregate_with_one_or_two_items_returns_valid_intervals(how):
    single_item = aggregate(np.ones((4, 1, 1)), how)
    assert (single_item.weights.tolist(), single_item.intervals.tolist(), single_item.cr) == (
        [1],
        [[1, 1]],
        0,
    )
    two_items = aggregate(build_reciprocal_matrices(np.array([[2.0], [3], [3], [5]]), 2), how)
    assert 0.5 < two_items.intervals[0, 0] < two_items.weights[0] < two_items.intervals[0, 1] < 1
    assert_allclose(two_items.intervals[1], 1 - two_items.intervals[0, ::-1])


@parametrize_aggregators
def test_aggregate_with_disconnected_graph_raises_error(how):
    with pytest.raises(AhpError, match="2 parts"):
        aggregate([{("a", "b"): 2}, {("c", "d"): 3}, {("a", "b"): 4}], how)


@pytest.mark.parametrize("how", ["robust", "judgments"])
def test_aggregate_with_disconnected_respondents_pools_judgments(how):
    group = aggregate([{("a", "b"): 2}, {("b", "c"): 3}, {("a", "b"): 2}], how)
    assert_allclose(group.weights, [0.6, 0.3, 0.1])
    assert "nearly all the say on a, c" in group.caption


def test_aggregate_priorities_with_disconnected_respondent_reports_exclusion():
    respondents = [{("a", "b"): 2, ("b", "c"): 3}, {("a", "b"): 9}]
    group = aggregate(respondents, "priorities")
    assert_allclose(group.weights, [0.6, 0.3, 0.1])
    assert "1 of the respondents" in group.notes[0]
    with pytest.raises(AhpError, match="no priorities to average"):
        aggregate([{("a", "b"): 2}, {("b", "c"): 3}], "priorities")


def test_aggregate_with_respondent_weights_matches_weighted_means():
    panel, weights = generate_matrices(5, 4), np.array([1, 2, 3, 4, 10]) / 20
    individual_weights = priorities(panel).weights
    pooled = np.prod(panel ** weights[:, None, None], axis=0)
    geometric = np.prod(individual_weights ** weights[:, None], axis=0)
    options = {"respondent_weights": weights * 7}
    judgments = aggregate(panel, "judgments", **options)
    assert_allclose(judgments.weights, priorities(pooled).weights)
    assert judgments.cr == pytest.approx(priorities(pooled).cr)
    assert_allclose(aggregate(panel, "priorities", **options).weights, weights @ individual_weights)
    assert_allclose(
        aggregate(panel, "priorities", mean="geometric", **options).weights, geometric / geometric.sum()
    )
    assert_allclose(aggregate(panel, "robust", **options).classical, judgments.weights)


def test_aggregate_judgments_with_rescaling_pools_first():
    group = aggregate([{("a", "b"): 2}, {("a", "b"): 8}], "judgments", rescale="geometric")
    assert_allclose(group.weights, [8 / 9, 1 / 9])


def test_aggregate_dpm_with_options_forwards_them():
    panel, options = (
        generate_matrices(10, 4),
        {"alpha": 0.5, "kernel": "cauchy", "scale": "saaty9", "spread": "fitted"},
    )
    group = aggregate(panel, "dpm", **options)
    assert_allclose(group.weights, fit_dpm(panel, **options).weights, atol=1e-6)
    assert group.dpm.alpha == 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"how": "judgements"}, "Did you mean 'judgments'"),
        ({"method": "eigen"}, "Did you mean 'eigenvector'"),
        ({"how": "priorities", "mean": "median"}, "Unknown mean"),
        ({"mean": "geometric"}, "`mean` is an option of how='priorities'"),
        ({"alpha": 0}, "`alpha` is an option of how='dpm'"),
        ({"how": "dpm", "rescale": "power"}, "takes no `rescale`"),
        ({"respondent_weights": [1, 2]}, "for 3 respondents"),
        ({"respondent_weights": [1, -2, 1]}, "Respondent 2 has the weight -2"),
        ({"respondent_weights": [1, 1, np.nan]}, "Respondent 3 has the weight nan"),
        ({"respondent_weights": [0, 0, 0]}, "positive weight"),
        ({"respondent_weights": ["a", "b", "c"]}, "are numbers"),
    ],
)
def test_aggregate_with_invalid_option_raises_error(options, message):
    with pytest.raises(AhpError, match=message):
        aggregate(generate_matrices(3, 4), **options)


def test_aggregate_without_judgments_raises_error():
    with pytest.raises(AhpError, match="No respondent judged"):
        aggregate(np.full((3, 2, 2), np.nan))


def test_aggregate_result_is_labelled_frozen_and_includes_classical_weights():
    panel = generate_matrices(12, 3)
    group = aggregate(Panel.from_matrices(panel), items=["x", "y", "z"])
    assert list(group.to_frame()) == ["weight", "low", "high", "classical"]
    assert list(group.to_frame().index) == ["x", "y", "z"]
    assert f"median individual CR {np.median(priorities(panel).cr):.3f}" in repr(group)
    assert "11 degrees of freedom" in aggregate(panel, "judgments").interval_method
    assert not group.weights.flags.writeable
    assert not group.robust.counted.flags.writeable
    without_intervals = aggregate(panel, intervals=False)
    assert (without_intervals.intervals, without_intervals.influence, without_intervals.notes) == (
        None,
        None,
        (),
    )
    assert_allclose(without_intervals.weights, group.weights)


def test_aggregate_of_tonsil_survey_matches_published_weights(data):
    comparison = read(data / "tonsil-patients" / "tidy.csv").comparisons[0]
    group = aggregate(comparison.panel, "judgments")
    published = {"bleeding": 0.130873, "sore throat": 0.219789, "GP": 0.090020, "quality of life": 0.418334}
    assert_allclose(
        [group.weights[comparison.items.index(name)] for name in published], [*published.values()], atol=1e-4
    )
    assert group.cr == pytest.approx(0.010285, abs=1e-5)
    assert group.individuals.share_failing == pytest.approx(0.85, abs=0.02)


def test_aggregate_of_sparse_deepfunding_panel_matches_published_weights(data):
    directory = data / "deepfunding-jurors"
    comparison = read(directory / "tidy.csv").comparisons[0]
    with (directory / "published_least_squares.csv").open(encoding="utf-8") as file:
        published = sorted(float(row[-1]) for row in list(csv.reader(file))[1:])
    group = aggregate(comparison.panel, method="geometric")
    assert_allclose(np.sort(group.classical), published, atol=1e-3)
    assert np.argsort(group.weights)[-4:].tolist() == np.argsort(group.classical)[-4:].tolist()
    assert ((group.intervals[:, 0] < group.classical) & (group.classical < group.intervals[:, 1])).all()
