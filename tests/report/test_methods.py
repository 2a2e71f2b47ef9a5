"""The methods paragraph and its references."""

import re
from dataclasses import replace

import numpy as np
import pytest

import ahpkit
from ahpkit import analyze
from ahpkit.citations import Citation
from ahpkit.decision.scoring import SCORING_METHODS, ScoringMethod
from ahpkit.group.aggregators.base import Aggregator, GroupEstimate
from ahpkit.group.aggregators.registry import AGGREGATORS
from ahpkit.matrix.priority_methods import PRIORITY_METHODS, PriorityMethod, normalize_weights
from ahpkit.report.methods import describe_methods
from ahpkit.report.summary import summarise
from tests.report.studies import build_hierarchy, build_network, generate_study, generate_survey


def get_paragraph(analysis):
    return describe_methods(analysis).paragraph


@pytest.mark.parametrize(
    ("options", "phrases", "author"),
    [
        (
            {},
            ["300 pairwise judgments by 30 respondents", "robust", "1.12 for 5 items", "No respondent was"],
            "Aczél",
        ),
        ({"aggregate": "dpm", "alpha": 0.3, "kernel": "cauchy"}, ["alpha 0.3, the cauchy kernel"], "Kurata"),
        (
            {"aggregate": "dpm", "alpha": "auto"},
            ["(chosen from the data), the gaussian", "classical"],
            "Kurata",
        ),
        ({"aggregate": "judgments", "rescale": "power"}, ["applied to the geometric means"], "Goepel"),
        ({"by": "TEAM"}, ["Subgroups by team", "Bonferroni"], "Goepel"),
        (
            {"aggregate": "priorities", "mean": "geometric"},
            ["geometric mean of the respondents' own"],
            "Forman",
        ),
        ({"aggregate": "judgments", "method": "geometric"}, ["row geometric mean"], "Crawford"),
        (
            {"random_index": "alonso-lamata", "rescale": "balanced"},
            ["1.125 for 5", "balanced rescaling (Goepel, 2018) was applied to each judgment"],
            "Alonso",
        ),
    ],
)
def test_methods_describe_and_cite_the_selected_options(options, phrases, author):
    paragraph, citations = describe_methods(analyze(generate_survey(list("ABCDE")), **options))
    assert [
        phrase
        for phrase in [*phrases, f"ahpkit {ahpkit.__version__}", "intervals"]
        if phrase not in paragraph
    ] == []
    authors = {citation.reference.partition(",")[0] for citation in citations}
    assert {author, "Saaty"} <= authors
    assert ("Kurata" in authors) == (author == "Kurata")


@pytest.mark.parametrize("respondent_count", [1, 6])
@pytest.mark.parametrize("aggregation", [None, *AGGREGATORS])
def test_citations_equal_the_sources_in_the_paragraph(aggregation, respondent_count):
    study = generate_study(build_hierarchy(), respondent_count)
    paragraph, citations = describe_methods(
        analyze(study, aggregate=aggregation, method="ppm", intervals=False)
    )
    assert {citation.label for citation in citations} == set(re.findall(r"\(([^()]+, \d{4})\)", paragraph))


@pytest.mark.parametrize("respondent_count", [1, 6])
def test_methods_describe_and_cite_newly_registered_methods(respondent_count, monkeypatch):
    def fit_uniform(panel, _respondent_weights, _options):
        return GroupEstimate(normalize_weights(np.ones(panel.item_count)))

    sources = [
        Citation(f"{author}, 2001", f"{author} (2001). Title.") for author in ("Abel", "Boole", "Cayley")
    ]
    method = PriorityMethod(
        compute_weights=lambda matrices: normalize_weights(matrices.sum(axis=-1)),
        description="row sum",
        citation=sources[0],
    )
    monkeypatch.setitem(PRIORITY_METHODS, "toy", method)
    monkeypatch.setitem(
        AGGREGATORS, "toy", Aggregator(fit=fit_uniform, description="equal weights", citation=sources[1])
    )
    monkeypatch.setitem(SCORING_METHODS, "toy", ScoringMethod(np.vecmat, "a dot product", sources[2]))
    study = generate_study(build_hierarchy(), respondent_count)
    paragraph, citations = describe_methods(
        analyze(study, method="toy", aggregate="toy", synthesis="toy", intervals=False)
    )
    assert "computed by the row sum method (Abel, 2001)" in paragraph
    assert "estimated with equal weights (Boole, 2001)" in paragraph
    assert "scored by a dot product (Cayley, 2001)" in paragraph
    assert set(sources) <= set(citations)


def test_methods_count_exclusions_and_omit_disabled_intervals():
    study = generate_survey(list("ABCDE"))
    excluded_count = int((ahpkit.priorities(study.comparisons[0].panel.to_matrices()[0]).cr > 0.04).sum())
    paragraph = get_paragraph(analyze(study, max_cr=0.04, intervals=False, by="team"))
    assert "30 individual matrices before exclusions" in paragraph
    assert "their differences were not tested" in paragraph
    assert f"above 0.04 were excluded: {excluded_count} of 30, leaving {30 - excluded_count}." in paragraph
    assert "interval" not in paragraph


def test_methods_distinguish_provided_weights_from_judgments():
    weights = {"Goal": {"A": 1, "B": 1}, "A": {"X": 1, "Y": 3}}
    model = ahpkit.Model.hierarchy("Goal", ["A", "B"], ["X", "Y"], weights=weights)
    assert "weights for Goal and A were given" in get_paragraph(analyze(model.study({"B": {("X", "Y"): 2}})))
    model = replace(model, weights=weights | {"B": {"X": 3, "Y": 1}})
    assert get_paragraph(analyze(model.study({}))).startswith("The input held no pairwise judgments")


def test_methods_are_unchanged_by_a_model_with_one_comparison():
    study = generate_study(ahpkit.Model.hierarchy("Goal", ["A", "B", "C"]))
    with_model, without_model = analyze(study), analyze(replace(study, model=None))
    assert get_paragraph(with_model) == get_paragraph(without_model)
    assert summarise(with_model).certainty == summarise(without_model).certainty


def test_methods_name_limit_supermatrix_for_network():
    assert "limit supermatrix" in get_paragraph(analyze(generate_study(build_network(), 1)))
