"""The warnings in a summary."""

from dataclasses import replace

import pytest

from ahpkit import analyze
from ahpkit.messages import Message
from ahpkit.report.methods import describe_methods
from ahpkit.report.renderers.html import render_html
from ahpkit.report.summary import summarise
from tests.published import HOUSE, HOUSE_ITEMS
from tests.report.matrix_studies import build_study, build_two_item_study
from tests.report.studies import generate_survey


def test_warning_names_worst_judgment_when_matrix_is_inconsistent():
    summary = summarise(analyze(build_study([HOUSE], HOUSE_ITEMS)))
    assert "inconsistent" in summary.certainty
    assert summary.warnings[0].code == "inconsistent_matrix"
    assert "0.169" in summary.warnings[0]
    assert summary.warnings[0].endswith("Look again at c against g.")


@pytest.mark.parametrize(("count", "is_extended"), [(1, False), (4, False), (7, True)])
def test_warning_reports_outliers_unless_screening_detects_extended_scale(count, is_extended):
    analysis = analyze(build_two_item_study(*[3] * (100 - count), *[33] * count))
    warnings, methods = " ".join(summarise(analysis).warnings), describe_methods(analysis).paragraph
    assert (analysis["criteria"].screening.scale_max > 10) == is_extended
    assert "past the end of the 1 to 9 scale, the furthest at 33 to 1." in warnings
    assert ("typing error" in warnings) != is_extended
    assert (f"1 to 9 scale, except for {count} of up to 33 to 1." in methods) != is_extended
    assert ("for a scale that reaches 33" in methods) == is_extended


def test_warning_mentions_downweighting_only_when_a_respondent_was_downweighted():
    def get_first_warning(*ratios, extra=()):
        matrices = [[[1, 2, ratio], [1 / 2, 1, 2], [1 / ratio, 1 / 2, 1]] for ratio in ratios]
        return summarise(analyze(build_study([*matrices, *extra], list("ABC")))).warnings[0]

    assert get_first_warning(*[1.3] * 10).startswith("10 of 10 respondents were less consistent")
    assert "less weight" not in get_first_warning(*[1.3] * 10)
    cycle = [[1, 5, 1 / 9], [1 / 5, 1, 5], [9, 1 / 5, 1]]
    assert get_first_warning(*[4] * 9, extra=[cycle]).endswith(
        "For 1 of them, some or all judgments were given clearly less weight."
    )


def test_report_contains_every_warning_when_summary_overflows():
    notes = tuple(Message("remark", t"Remark {letter}.") for letter in "ABCDEFGHIJ")
    analysis = replace(analyze(build_study([HOUSE], HOUSE_ITEMS)), notes=notes)
    assert "0.169" in summarise(analysis).warnings[1]
    assert [note for note in notes if note not in render_html(analysis)] == []


def test_warning_and_methods_report_judgments_that_reader_dropped(tmp_path):
    for name, reciprocal in ("a", "1/3"), ("b", "5"):
        (tmp_path / f"{name}.csv").write_text(f",X,Y,Z\nX,1,3,4\nY,{reciprocal},1,2\nZ,1/4,1/2,1\n")
    analysis = analyze(sorted(tmp_path.iterdir()))
    assert "were treated as missing" in describe_methods(analysis).paragraph
    assert any("were left out" in warning for warning in summarise(analysis).warnings)


def test_summary_warns_when_clusters_are_found():
    warnings = summarise(analyze(generate_survey(list("ABCDE"), 45, clustered=True))).warnings
    assert any("clusters of 30 and 15" in warning for warning in warnings)
