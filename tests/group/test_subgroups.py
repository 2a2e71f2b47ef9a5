import numpy as np
import pytest

from ahpkit.errors import AhpError
from ahpkit.group.aggregate import aggregate
from ahpkit.group.diagnostics.subgroups import compare_subgroups
from tests.support.respondents import (
    build_panel,
    build_subset_aggregator,
    generate_attentive,
    generate_two_clusters,
)


@pytest.fixture
def rng():
    return np.random.default_rng(3)


def compare_by_role(labels, ratios, **options):
    panel = build_panel(ratios)
    return compare_subgroups(
        labels, build_subset_aggregator(panel, **options), "ABCDE"[: panel.item_count], column="role"
    )


def test_subgroups_match_separate_aggregates_and_report_difference(rng):
    ratios = generate_two_clusters(rng, 40, 3)
    subgroups = compare_by_role(["staff"] * 28 + ["users"] * 12, ratios)
    expected = [aggregate(build_panel(subset), "judgments").weights for subset in (ratios[:28], ratios[28:])]
    assert subgroups.weights == pytest.approx(np.array(expected))
    assert subgroups.differences[0] == pytest.approx(expected[0] - expected[1])
    assert subgroups.is_significant[0, [0, 2]].all()
    assert any(line.startswith("C weighs more for 'users'") for line in subgroups.findings)
    assert subgroups.differences_frame().loc[("staff", "users", "A"), "low"] > 0
    assert subgroups.to_frame().shape == (6, 3)


@pytest.mark.parametrize("sizes", [(4, 4), (40, 6)])
def test_subgroups_without_difference_have_nominal_error_rates(rng, sizes):
    runs = [
        compare_by_role(np.repeat(["a", "b"], sizes).tolist(), generate_attentive(rng, sum(sizes), 4))
        for _ in range(250)
    ]
    bounds = np.array([run.difference_intervals for run in runs])
    assert 0.925 <= np.mean((bounds[..., 0] <= 0) & (bounds[..., 1] >= 0)) <= 0.98
    assert np.mean([run.is_significant.any() for run in runs]) < 0.08


def test_subgroups_report_blank_labels_variants_and_small_groups(rng):
    subgroups = compare_by_role(
        ["Nurse", "nurse ", "Nurse", "", " ", "Cook", "Cook", "Clerk"], generate_attentive(rng, 8, 3)
    )
    assert (subgroups.names, subgroups.sizes.tolist()) == (("Nurse", "Cook", "Clerk"), [3, 2, 1])
    assert subgroups.membership.tolist() == [0, 0, 0, -1, -1, 1, 1, 2]
    assert np.isnan(subgroups.difference_intervals).all()
    for message in ("2 of 8 gave no role", "case or spacing", "none for 'Cook', 'Clerk'"):
        assert message in subgroups.caption


def test_subgroups_exclude_unconnected_subgroup(rng):
    ratios = generate_attentive(rng, 7, 3)
    ratios[5:, 1:] = np.nan
    subgroups = compare_by_role("aaaaabb", ratios)
    assert subgroups.names == ("a",)
    assert "'b' has no priorities" in subgroups.caption
    assert subgroups.differences_frame().empty


def test_subgroups_with_blank_column_are_empty(rng):
    assert "no subgroups" in repr(compare_by_role([""] * 5, generate_attentive(rng, 5, 3)))


def test_subgroups_with_identical_judgments_do_not_differ():
    assert not compare_by_role("aaabbb", np.array([[2, 4, 2]] * 6, float)).is_significant.any()


def test_subgroups_with_300_labels_raise_error_without_labels(rng):
    with pytest.raises(AhpError, match="'role' has 300 different values") as error:
        compare_by_role([f"person{k}" for k in range(300)], generate_attentive(rng, 300, 3))
    assert "person" not in str(error.value)
