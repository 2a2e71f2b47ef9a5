"""The headline and the certainty statement of a summary."""

from dataclasses import replace

import numpy as np
import pytest

from ahpkit import analyze
from ahpkit.report.summary import summarise
from tests.report.matrix_studies import build_two_item_study
from tests.report.studies import build_hierarchy, generate_study, generate_survey


def test_summary_reports_clear_lead_when_respondents_agree():
    summary = summarise(analyze(build_two_item_study(*[2, 8] * 5), aggregate="judgments"))
    assert summary.headline == "Cost ranks first, with 80.0% of the weight, ahead of Time (20.0%)."
    assert summary.certainty.startswith("This lead is clear: Cost outweighs Time with over 99% confidence.")
    assert summary.warnings == ()


def test_summary_reports_unsettled_lead_when_respondents_disagree():
    certainty = summarise(analyze(build_two_item_study(3, 1 / 2, 2, 1 / 2))).certainty
    assert certainty.startswith("First place is not settled: Cost cannot be told apart from Time.")


def test_headline_reports_tie_when_weights_are_equal():
    assert (
        summarise(analyze(build_two_item_study(1))).headline
        == "Cost and Time share first place, with 50.0% of the weight each."
    )


@pytest.mark.parametrize(
    ("study", "expected"),
    [
        (build_two_item_study(3), "No pair can be checked"),
        (build_two_item_study(3, 5), "margin of error is unknown"),
    ],
)
def test_certainty_states_limitation_when_data_are_insufficient(study, expected):
    assert expected in summarise(analyze(study)).certainty


def test_certainty_ignores_respondents_with_zero_weight():
    study = replace(generate_survey(list("ABCD"), 2), respondent_weights=np.array([0.0, 1.0]))
    assert "This is one set of judgments" in summarise(analyze(study)).certainty


@pytest.mark.parametrize(("respondent_count", "has_disclaimer"), [(1, True), (2, True), (3, False)])
def test_certainty_disclaims_population_inference_below_three_respondents(respondent_count, has_disclaimer):
    assert (
        "what others would answer"
        in summarise(analyze(generate_study(build_hierarchy(), respondent_count))).certainty
    ) == has_disclaimer


def test_certainty_omits_interval_when_judgments_are_identical():
    assert "75.0% to" not in summarise(analyze(build_two_item_study(3, 3, 3))).certainty


def test_summary_of_decision_gives_score_and_win_probability():
    analysis = analyze(generate_study(build_hierarchy(), seed=1))
    decision, summary = analysis.decision, summarise(analysis)
    assert summary.headline.startswith(f"{decision.winner} ranks first, with {decision.scores.max():.1%}")
    assert f"ranks first in {decision.rank_probabilities[decision.ranking[0], 0]:.0%}" in summary.certainty
