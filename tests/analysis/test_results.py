import inspect

import pytest

import ahpkit


@pytest.mark.parametrize("display", [repr, lambda analysis: analysis._repr_html_()])
def test_analysis_display_shows_decision_and_individual_cr(examples, display):
    analysis = ahpkit.analyze(examples / "laptop.yaml")
    assert "chance of first" in display(analysis)
    assert f"{analysis.decision.scores.max():.4f}" in display(analysis)
    survey = display(ahpkit.analyze(examples / "park-survey.csv", max_cr=0.5))
    assert "median individual CR" in survey
    assert "leaves out" in survey


@pytest.mark.parametrize("name", ["aggregate", "Analysis", "ComparisonResult", "GroupPriorities"])
def test_signature_with_type_only_annotations_resolves(name):
    assert inspect.signature(getattr(ahpkit, name)).parameters


def test_priorities_with_study_names_type_and_alternative(examples):
    with pytest.raises(ahpkit.AhpError, match=r"got Study\. .*ahpkit\.analyze"):
        ahpkit.priorities(ahpkit.read(examples / "venue-criteria.csv"))
