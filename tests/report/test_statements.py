"""Conclusions, counts and intervals in sentences, on the inputs where they are easiest to get wrong."""

import re
from dataclasses import replace

import numpy as np
import pytest

from ahpkit import Model, aggregate, analyze
from ahpkit.group.diagnostics.subgroups import compare_subgroups
from ahpkit.report.builder import build_report
from ahpkit.report.renderers.html import render_html
from ahpkit.report.summary import describe_certainty, summarise
from tests.report.test_statement_properties import CLEAR, generate_noisy_matrices, get_rows


def build_matrices(*weights):
    """Return one consistent matrix for each respondent's weight vector."""
    vectors = np.array(weights, float)
    return vectors[:, :, None] / vectors[:, None, :]


def analyze_weights(*weights, **options):
    model = Model.hierarchy("Goal", list("ABCD")[: len(weights[0])])
    return analyze(replace(model.study({"Goal": build_matrices(*weights)}), model=None), **options)


def analyze_two_respondents(first, second, **options):
    """Analyze a decision in which each respondent gives the same weights under all five criteria."""
    criteria = list("PQRST")
    judgments = {"Goal": np.ones((2, 5, 5))} | dict.fromkeys(criteria, build_matrices(first, second))
    return analyze(Model.hierarchy("Goal", criteria, list("ABCD")).study(judgments), **options)


@pytest.mark.parametrize("aggregation", ["robust", "judgments", "priorities"])
def test_decision_lead_is_not_clear_when_one_of_two_respondents_ranks_the_winner_last(aggregation):
    analysis = analyze_two_respondents([9, 1, 1, 1], [1, 2, 2, 2], aggregate=aggregation)
    assert analysis.decision.winner == "A"
    assert analysis.decision.individuals.scores[1].argmin() == 0
    assert analysis.decision.rank_probabilities[0, 0] < 0.8
    assert CLEAR not in summarise(analysis).certainty


def test_decision_lead_is_clear_when_two_respondents_agree():
    analysis = analyze_two_respondents([9, 1, 1, 1], [9, 1, 1, 1])
    assert summarise(analysis).certainty.startswith(CLEAR)
    assert np.ptp(analysis.decision.intervals[0]) > 0


def test_criterion_lead_is_not_clear_when_two_respondents_have_different_winners():
    model = Model.hierarchy("Goal", {**{name: [] for name in "ABCDEFG"}, "H": ["H1", "H2"]})
    study = model.study({"Goal": build_matrices([9, *[1] * 7], [1, *[2] * 7]), "H": np.ones((2, 2, 2))})
    certainty = summarise(analyze(study, aggregate="judgments")).certainty
    assert certainty.startswith("First place is not settled: A cannot be told apart from")


def test_hierarchy_summary_is_clear_when_the_comparison_of_the_same_two_criteria_is():
    model = Model.hierarchy("Goal", {"A": [], "B": [], "C": ["C1", "C2"]})
    goal = build_matrices(*[[1.5 * scale, scale, 1] for scale in (1, 2, 4, 6)])
    goal[0, 0, 1], goal[0, 1, 0] = 1.6, 1 / 1.6
    analysis = analyze(model.study({"Goal": goal, "C": np.ones((4, 2, 2))}), aggregate="judgments")
    lead = analysis["Goal"].group.outranks[0, 1]
    assert lead > 0.99
    assert analysis.decision.lead_probabilities[1] == lead
    assert "apart from B" not in summarise(analysis).certainty


def test_certainty_gives_no_96_percent_chance_for_items_that_cannot_be_told_apart():
    result = analyze_weights([1, 1], [2, 1], [3, 1], [4, 1], aggregate="judgments").comparisons[0]
    assert 0.955 < result.group.outranks[0, 1] < 0.975
    assert describe_certainty(result).startswith(
        "First place is not settled: A cannot be told apart from B. From"
    )


def test_certainty_names_the_runner_up_when_a_third_item_has_the_lowest_probability():
    weights = [[9, 6, third] for third in (1, 2, 3, 6)]
    summary = summarise(analyze_weights(*weights, aggregate="judgments"))
    assert "ahead of B" in summary.headline
    assert (
        "outweighs B with over 99% confidence, and every other item with at least 98%." in summary.certainty
    )


def test_certainty_is_not_clear_when_the_leader_ties_with_an_item_that_the_runner_up_outweighs():
    weights = [[first, 3, 2.9] for first in (3, 5, 7, 9)]
    result = analyze_weights(*weights, aggregate="judgments").comparisons[0]
    assert result.group.rank_ranges[0, 1] == 3
    assert "A cannot be told apart from B or C." in describe_certainty(result)


@pytest.mark.parametrize("seed", [14, 36, 51, 60, 84])
def test_subgroup_difference_is_not_clear_when_its_interval_includes_zero(seed):
    matrices = generate_noisy_matrices(np.random.default_rng(seed), 12, 4, 0)
    subgroups = compare_subgroups(list("aaabbbcccccc"), lambda rows: aggregate(matrices[rows]), "ABCD")
    low, high = subgroups.difference_intervals[subgroups.is_significant].T
    assert (low * high > 0).all()


def test_screening_does_not_say_unfinished_when_the_reader_dropped_a_pair(cli, tmp_path):
    for index, reciprocal in enumerate(["1/3", "1/4", "1/5", "7"]):
        (tmp_path / f"r{index}.csv").write_text(
            f",X,Y,Z\nX,1,{3 + index},6\nY,{reciprocal},1,2\nZ,1/6,1/2,1\n"
        )
    paths = sorted(tmp_path.iterdir())
    for text in render_html(analyze(paths)), cli("analyze", *paths, "--people").out:
        assert "1 of 4 had fewer usable judgments than expected." in text
        assert not re.search("did not finish|unfinished|unanswered", text, re.IGNORECASE)


def test_esg_report_names_one_runner_up_and_nobody_as_unfinished(data):
    html = render_html(analyze(data / "esg-dissertation" / "responses.xlsx"))
    text = re.sub("<[^>]+>", "", html)
    assert re.search(r"ahead of SOCIAL \([\d.]+%\)\. This lead is clear: [^.]* outweighs SOCIAL", text)
    assert not re.search("did not finish|unfinished", text, re.IGNORECASE)


def test_tonsil_summary_counts_every_respondent_in_the_screening_table(data):
    report = build_report(analyze(data / "tonsil-patients" / "responses.xlsx"))
    row_count = len(get_rows(report, "Screening"))
    assert f"The judgments of {row_count} respondents stand out: 38 as" in " ".join(report.summary.warnings)


def test_summary_counts_a_downweighted_respondent_who_has_no_flag(examples):
    analysis = analyze(examples / "park-survey.csv")
    report = build_report(analysis)
    row_count = len(get_rows(report, "Screening"))
    assert row_count > analysis["park"].screening.flagged.sum()
    assert f"The judgments of {row_count} respondents stand out" in " ".join(report.summary.warnings)
