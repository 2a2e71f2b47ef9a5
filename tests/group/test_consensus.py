import json

import numpy as np
import pytest

from ahpkit.group.diagnostics.consensus import Consensus, compute_consensus
from ahpkit.matrix.individuals import compute_individual_priorities
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.scales import RESCALINGS
from tests.support.respondents import build_panel, generate_attentive


def compute_from_weights(weights, **options):
    weights = np.array(weights, float)
    panel = Panel.from_matrices(weights[:, :, None] / weights[:, None, :])
    return compute_consensus(panel, weights / weights.sum(axis=1, keepdims=True), **options)


@pytest.mark.parametrize(("number", "rescale"), list(enumerate(RESCALINGS)))
def test_consensus_on_city200_matches_ahp_os(data, number, rescale):
    signed = np.loadtxt(data / "ahpsurvey" / "city200.csv", delimiter=",", skiprows=1)
    panel = build_panel(np.where(signed < 0, -signed, 1 / signed))
    expected = json.loads((data / "ahp-os" / "expected.json").read_bytes())["city00"][f"scale_{number}"]
    consensus = compute_consensus(
        panel, compute_individual_priorities(panel, rescale=rescale).weights, rescale=rescale
    )
    assert consensus.value == pytest.approx(expected["overall_consensus"], abs=2e-5)
    assert consensus.homogeneity == pytest.approx(expected["relative_homogeneity"], abs=2e-5)


@pytest.mark.parametrize("max_ratio", [9, 100])
def test_consensus_ranges_from_zero_for_opposition_to_one_for_unanimity(max_ratio):
    opposed = compute_from_weights(1 + (max_ratio - 1) * np.eye(4))
    assert (opposed.value, opposed.max_ratio) == pytest.approx((0, max_ratio), abs=1e-9)
    assert compute_from_weights([[max_ratio, 2, 1]] * 3).value == pytest.approx(1)
    assert compute_from_weights([[max_ratio, 1, 1], [max_ratio, 1, 1], [1, max_ratio, 1]]).value > 0.2


def test_consensus_with_respondent_weight_equals_repetition():
    weighted = compute_from_weights(
        [[5, 2, 1], [1, 2, 3], [9, 9, 1]], respondent_weights=np.array([2.0, 1, 0])
    )
    assert weighted.value == pytest.approx(compute_from_weights([[5, 2, 1], [5, 2, 1], [1, 2, 3]]).value)


def test_consensus_excludes_respondents_without_priorities():
    ratios = generate_attentive(np.random.default_rng(0), 5, 4)
    ratios[:2, 1:] = np.nan
    full_sample, complete_cases, single = (
        compute_consensus(panel, compute_individual_priorities(panel).weights)
        for panel in map(build_panel, (ratios, ratios[2:], ratios[:3]))
    )
    assert (full_sample.value, full_sample.respondent_count, full_sample.excluded_count) == (
        pytest.approx(complete_cases.value),
        3,
        2,
    )
    assert single is None


def test_consensus_label_follows_ahp_os_bounds():
    labels = [Consensus(value, value, 2, 0, 9).label for value in (0.5, 0.51, 0.7, 0.875, 0.88)]
    assert [Consensus(value, value, 2, 0, 9).is_low for value in (0.5, 0.625, 0.63)] == [True, True, False]
    assert labels == ["very low", "low", "moderate", "high", "very high"]
