"""Adaptive questions, against direct linear algebra and simulated respondents."""

from collections import Counter

import numpy as np
import pytest

from ahpkit import AhpError, Measure, Model, analyze, read, select_next_pairs
from ahpkit.analysis.pair_selection import PairSelector
from ahpkit.survey.adaptive import GreedyDesign
from ahpkit.survey.posterior import Posterior, sum_judgments
from tests.support import adaptive
from tests.support.decisions import generate_hierarchy, generate_network

TRIP = Model.hierarchy("Trip", ["Cost", "Time", "Risk", "Comfort"])


def test_posterior_equals_ridge_regression_with_its_own_variances():
    rows = np.array([[0, 0, 1, 0.9, 1], [0, 2, 1, -0.3, 1], [0, 0, 2, 1.6, 1], [1, 0, 1, 0.5, 1]])
    posterior = Posterior(sum_judgments(rows, [3, 2]), [3, 2])
    design = np.array([[1, -1, 0], [0, -1, 1], [1, 0, -1]])
    least_squares = np.linalg.lstsq(design, rows[:3, 3])[0]
    rss = ((design @ least_squares - rows[:3, 3]) ** 2).sum()
    assert posterior.is_linked
    assert posterior.least_squares[0] == pytest.approx(least_squares)
    assert posterior.error_variance == pytest.approx((2 * 0.45**2 + rss) / 3)
    covariance = posterior.compute_covariance()[0]
    prior_precision = np.linalg.inv(covariance) - design.T @ design / posterior.error_variance
    assert prior_precision == pytest.approx(prior_precision[0, 0] * np.eye(3))
    assert posterior.mean[0] == pytest.approx(covariance @ design.T @ rows[:3, 3] / posterior.error_variance)


def test_greedy_design_picks_the_pair_that_brute_force_finds():
    rng = np.random.default_rng(0)
    gradients, precision = rng.normal(size=(1, 5, 3)), np.eye(5)
    pairs = [(0, i, j) for i in range(5) for j in range(i + 1, 5)]

    def add_judgment(pair):
        contrast = np.eye(5)[pair[1]] - np.eye(5)[pair[2]]
        return precision + np.outer(contrast, contrast) / 0.2

    def compute_variance(pair):
        return np.trace(gradients[0].T @ np.linalg.inv(add_judgment(pair)) @ gradients[0])

    for pair in GreedyDesign([5], np.eye(5)[None].copy(), 0.2).generate_pairs(gradients):
        assert pair == min(pairs, key=compute_variance)
        pairs.remove(pair)
        precision = add_judgment(pair)
    assert not pairs


@pytest.mark.parametrize("model", [TRIP, generate_hierarchy(1), generate_network(0), generate_network(1)])
def test_first_pairs_link_every_comparison_and_none_repeats(model):
    link_count = sum(len(spec.items) - 1 for spec in model.comparisons)
    pairs = select_next_pairs(model.study(), 10**9)
    assert len({(name, frozenset(items)) for name, *items in pairs}) == len(pairs)
    assert len(pairs) == len(adaptive.list_pairs(model))
    judgments = {}
    for _ in range(link_count):
        [(name, a, b)] = select_next_pairs(model.study(judgments))
        judgments.setdefault(name, {})[a, b] = 3
    assert len(analyze(model.study(judgments)).comparisons) == len(model.comparisons)


def test_next_pair_separates_the_close_rivals_under_the_dominant_criterion():
    model = Model.hierarchy("Car", ["Cost", "Looks"], ["A", "B", "C", "D"])
    chain = {("A", "C"): 6, ("C", "D"): 1, ("B", "D"): 6}
    study = model.study({"Car": {("Cost", "Looks"): 9}, "Cost": chain, "Looks": chain})
    assert select_next_pairs(study) == [("Cost", "A", "B")]


def test_next_pair_for_weights_compares_the_two_largest():
    study = TRIP.study({"Trip": {("Cost", "Risk"): 7, ("Risk", "Comfort"): 1, ("Time", "Comfort"): 7}})
    assert select_next_pairs(study) == [("Trip", "Cost", "Time")]


def test_tied_measured_alternatives_still_get_pairs():
    measures = {name: Measure([1, 1]) for name in ("x", "y", "z")}
    model = Model.hierarchy("goal", list(measures), ["A", "B"], measures=measures)
    assert len(select_next_pairs(model.study({"goal": {}}), 5)) == 3


def test_study_without_model_gets_its_missing_pair(tmp_path):
    (path := tmp_path / "matrix.csv").write_text(",A,B,C\nA,1,3,\nB,1/3,1,2\nC,,1/2,1\n")
    assert [pair[1:] for pair in select_next_pairs(read(path), 5)] == [("A", "C")]


def test_pair_is_returned_until_every_respondent_has_judged_it():
    model = Model.hierarchy("goal", ["a", "b", "c"])
    study = adaptive.build_study(model, [[(0, 0, 1, 2), (0, 1, 2, 2)], [(0, 1, 0, 3)]])
    assert set(select_next_pairs(study, 5)) == {("goal", "a", "c"), ("goal", "b", "c")}


def test_skipped_pairs_are_not_asked_again():
    assert PairSelector(TRIP).select_pairs(
        [(0, 1, 0, 3.0)], 9, [(0, 0, 2), (0, 3, 0), (0, 1, 2), (0, 1, 3)]
    ) == [(0, 2, 3)]


def test_unfinished_study_cannot_be_analysed():
    with pytest.raises(AhpError, match="Risk"):
        analyze(TRIP.study({"Trip": {("Cost", "Time"): 2}}))


@pytest.mark.parametrize(("arguments", "message"), [((TRIP,), "Study"), ((TRIP.study(), -1), "count")])
def test_invalid_arguments_raise(arguments, message):
    with pytest.raises(AhpError, match=message):
        select_next_pairs(*arguments)


def test_winner_is_settled_for_a_wide_lead_only():
    selector = PairSelector(Model.hierarchy("goal", [], ["A", "B", "C"]))
    assert selector.estimate_winner([(0, 0, 1, 9)]) is None
    wide, narrow = (selector.estimate_winner([(0, 0, 1, ratio), (0, 0, 2, 9)]) for ratio in (9, 1.05))
    assert (wide.winner, wide.is_settled, narrow.winner, narrow.is_settled) == ("A", True, "A", False)
    assert wide.probability > 0.95 and 0.4 < narrow.probability < 0.7


def test_survey_plan_puts_every_item_in_two_pairs():
    model = adaptive.build_model(7, 4)
    selector = PairSelector(model)
    pairs = selector.plan_respondent([(0, 0, 1, 1.2, 10)], 42, "seed")
    degrees = Counter((index, item) for index, *items in pairs for item in items)
    assert len(set(pairs)) == 42
    assert len(degrees) == 7 + 7 * 4 and min(degrees.values()) >= 2
    assert pairs != selector.plan_respondent([(0, 0, 1, 1.2, 10)], 42, "another seed")
