import pickle

import numpy as np
import pandas as pd
import pytest

from ahpkit.errors import AhpError
from ahpkit.group.aggregate import aggregate
from ahpkit.group.diagnostics.screening import screen_respondents
from ahpkit.matrix.least_squares import fit_individuals
from ahpkit.matrix.panel import Panel
from tests.support.respondents import build_panel, generate_attentive, generate_random, screen_ratios


@pytest.fixture
def rng():
    return np.random.default_rng(5)


@pytest.mark.parametrize(("n", "max_count"), [(2, 3), (5, 12), (30, 40), (200, 300)])
def test_fit_individuals_on_any_design_matches_lstsq(rng, n, max_count):
    counts = rng.integers(0, max_count + 1, 12)
    first = rng.integers(n, size=counts.sum())
    second = (first + rng.integers(1, n, len(first))) % n
    values = np.exp(rng.normal(size=len(first)))
    panel = Panel.from_judgments(n, 12, np.repeat(np.arange(12), counts), first, second, values)
    fit = fit_individuals(panel)
    for respondent in np.flatnonzero(counts):
        is_selected = panel.respondent_index == respondent
        design = (
            np.eye(n)[np.minimum(first, second)[is_selected]]
            - np.eye(n)[np.maximum(first, second)[is_selected]]
        )
        solution, _, rank, _ = np.linalg.lstsq(design, panel.log_ratio[is_selected])
        assert fit.residuals[is_selected] == pytest.approx(
            panel.log_ratio[is_selected] - design @ solution, abs=1e-4
        )
        assert fit.residual_df[respondent] == is_selected.sum() - rank


@pytest.mark.parametrize("aggregation", ["robust", "dpm", "judgments", "priorities"])
def test_screening_gives_each_response_style_its_flag(rng, aggregation):
    ratios = generate_attentive(rng, 40, 5, residual_sd=0.3, respondent_sd=0.2)
    ratios[0] = [9, 1 / 8, 7, 1 / 6, 8, 1 / 9, 5, 7, 1 / 8, 6]
    ratios[1] = 1
    ratios[2] = [9, 9, 9, 9, 1 / 9, 9, 9, 9, 9, 9]
    ratios[3] = 3
    ratios[4] = 1 / ratios[4]
    ratios[5, 6:] = np.nan
    screening = screen_ratios(ratios, aggregation)
    assert {flag: np.flatnonzero(mask).tolist() for flag, mask in screening.flags.items()} == {
        "random-looking": [0],
        "all-equal": [1],
        "extremes-only": [2],
        "one-sided": [],
        "same-answer": [3],
        "possibly reversed": [4],
        "unfinished": [5],
    }
    assert "6 of 10 pairs" in screening.describe(5)
    assert screening.reliability_weights[4] > 0.8
    if aggregation == "robust":
        assert screening.reliability_weights[0] < 0.7
        assert "contradict each other, typically" in screening.describe(0)
    else:
        assert screening.describe(0).startswith("Full reliability weight. The judgments look random")
    assert pickle.loads(pickle.dumps(screening)).summary == screening.summary
    assert screening.to_frame()["all-equal"].sum() == 1


@pytest.mark.parametrize("n", [2, 4, 7, 20])
@pytest.mark.parametrize("span", [2, 30])
def test_screening_rarely_flags_attentive_respondents(rng, n, span):
    assert screen_ratios(generate_attentive(rng, 1000, n, span=span, residual_sd=0.6)).flagged.mean() < 0.02


def test_screening_with_outlying_ratios_detects_random_respondents(rng):
    ratios = np.vstack([generate_random(rng, 200, 7), generate_attentive(rng, 800, 7)])
    ratios[-20:] = 900
    assert screen_ratios(ratios).flags["random-looking"][:200].mean() > 0.88


def test_screening_flags_cycle_but_not_single_outlier(rng):
    three_items, five_items = (
        generate_attentive(rng, 20, 3),
        generate_attentive(rng, 20, 5, residual_sd=0.1, respondent_sd=0, span=9),
    )
    three_items[0], five_items[0, 3] = [7, 1 / 7, 7], 1 / 9
    assert screen_ratios(three_items).individual_flags[0] == ("random-looking",)
    screening = screen_ratios(five_items, "robust")
    assert screening.individual_flags[0] == ()
    assert screening.downweighted_count[0] == 1


def test_screening_is_invariant_to_pair_orientation(rng):
    panel = build_panel(
        np.vstack(
            [generate_attentive(rng, 50, 5), 1 / generate_attentive(rng, 5, 5), generate_random(rng, 9, 5)]
        )
    )
    is_flipped = rng.random(len(panel.value)) < 0.5
    first, second = (
        np.where(is_flipped, panel.column_index, panel.row_index),
        np.where(is_flipped, panel.row_index, panel.column_index),
    )
    flipped_panel = Panel.from_judgments(
        5, 64, panel.respondent_index, first, second, panel.value ** (1 - 2 * is_flipped)
    )
    original, flipped = (
        screen_respondents(variant, aggregate(variant, "judgments")) for variant in (panel, flipped_panel)
    )
    assert original.counts["possibly reversed"] > 2
    pd.testing.assert_frame_equal(original.to_frame(), flipped.to_frame())


@pytest.mark.parametrize(
    "generate_design",
    [
        lambda rng: np.tile(np.arange(21) < 11, (200, 1)),
        lambda rng: rng.permuted(np.tile(np.arange(21) < 7, (200, 1)), axis=1),
        lambda rng: np.arange(21) < rng.choice([11, 21], (200, 1), p=[0.7, 0.3]),
        lambda rng: rng.random((200, 21)) < 0.7,
    ],
    ids=["shortened", "random blocks", "two versions", "random omissions"],
)
def test_screening_flags_early_stop_but_not_incomplete_design(rng, generate_design):
    ratios = np.where(generate_design(rng), generate_attentive(rng, 200, 7), np.nan)
    ratios[0] = [2, 3] + [np.nan] * 19
    assert np.flatnonzero(screen_ratios(ratios).flags["unfinished"]).tolist() == [0]


def test_describe_without_judgments_or_weight_reports_exclusion(rng):
    ratios = generate_attentive(rng, 6, 4)
    ratios[0] = np.nan
    panel = build_panel(ratios)
    screening = screen_respondents(panel, aggregate(panel, respondent_weights=[1, 0, 1, 1, 1, 1]))
    assert screening.describe(1).code == "zero_weight"
    assert screening.describe(0).startswith("Did not count: no usable judgments.")
    assert screening.describe(1).startswith("Did not count: the respondent weight is 0.")


def test_screening_flags_frequently_inverted_pair(rng):
    ratios = generate_attentive(rng, 60, 5)
    ratios[:24, 2] **= -1
    (pair,) = screen_ratios(ratios).flagged_pairs
    assert (pair.a, pair.b, pair.tested_count) == ("item 1", "item 4", 60)
    assert 12 <= pair.contradiction_count <= 24


@pytest.mark.parametrize("n", [3, 4, 7])
def test_screening_with_censored_large_panel_flags_no_pair(rng, n):
    assert screen_ratios(generate_attentive(rng, 10_000, n, span=200)).flagged_pairs == ()


def test_screening_with_200_items_flags_random_respondent(rng):
    screening = screen_ratios(np.vstack([generate_random(rng, 1, 200), generate_attentive(rng, 8, 200)]))
    assert screening.summary == ("1 of 9 gave judgments that look random.",)


def test_screening_with_other_panel_raises_error(rng):
    with pytest.raises(AhpError, match="another panel"):
        screen_respondents(
            build_panel(generate_attentive(rng, 5, 4)),
            aggregate(build_panel(generate_attentive(rng, 6, 4)), "judgments"),
        )


def test_screening_all_equal_on_edible_cities_matches_table(data):
    table = pd.read_csv(data / "edible-cities" / "tidy.csv").query("comparison == 'criteria'")
    wide = table.pivot(index="respondent", columns=["a", "b"], values="value")
    group = aggregate([row.to_dict() for _, row in wide.iterrows()])
    assert (
        screen_respondents(group.panel, group).flags["all-equal"].tolist() == (wide == 1).all(axis=1).tolist()
    )
