"""The sliders of the HTML report, and reports for scoring methods that report.js lacks."""

from dataclasses import replace

import numpy as np
import pytest

from ahpkit import analyze, write_report
from ahpkit.decision.scoring import SCORING_METHODS, ScoringMethod
from ahpkit.report.charts.registry import get_charts
from ahpkit.report.charts.spec import Line
from ahpkit.report.renderers.html import render_html
from ahpkit.report.summary import summarise
from tests.report.studies import build_hierarchy, build_network, generate_study

pytest_plugins = ["tests.browser"]


@pytest.mark.parametrize("synthesis", SCORING_METHODS)
def test_report_has_sliders_for_each_built_in_scoring_method(synthesis):
    assert "<form" in render_html(analyze(generate_study(build_hierarchy(), 1), synthesis=synthesis))


@pytest.mark.parametrize("is_linear", [False, True])
def test_report_has_precomputed_sliders_and_plain_scores_for_unknown_scoring_function(is_linear, monkeypatch):
    def compute_negated_sums(weights, priorities):
        return -np.vecmat(weights, priorities)

    method = ScoringMethod(compute_negated_sums, "negated sums", is_linear=is_linear, lower_is_better=True)
    monkeypatch.setitem(SCORING_METHODS, "toy", method)
    study = generate_study(build_hierarchy(), 3)
    analysis, reference = analyze(study, synthesis="toy"), analyze(study).decision
    html, charts = render_html(analysis), get_charts(analysis.decision)
    assert "One weight moves at a time" in html
    assert 'data-kind="sensitivity"' in html
    assert "contributions" not in charts
    best_score = -reference.scores.max()
    assert f"{reference.winner} ranks first, with a score of {best_score:.4g}" in summarise(analysis).headline
    scores_chart = charts["scores"]()
    assert (scores_chart.rows[0].label, scores_chart.rows[0].value) == (reference.winner, f"{best_score:.4g}")
    assert scores_chart.axis.low <= best_score
    for subplot in charts["sensitivity"]().subplots:
        assert all(subplot.y_axis.low <= min(mark.y) for mark in subplot.marks if isinstance(mark, Line))


def test_sliders_match_python_for_scores_that_are_not_shares_and_for_global_weights(
    new_tab, tmp_path, monkeypatch
):
    toy = ScoringMethod(lambda weights, priorities: -np.vecmat(weights, priorities), lower_is_better=True)
    monkeypatch.setitem(SCORING_METHODS, "toy", toy)
    model, page = build_hierarchy(), new_tab().page
    cases = [(model, name) for name in ("topsis", "vikor", "promethee", "toy")]
    for case_model, synthesis in [*cases, (replace(model, alternatives=()), "distributive")]:
        analysis = analyze(generate_study(case_model, seed=1), synthesis=synthesis, intervals=False)
        write_report(analysis, tmp_path / f"{synthesis}.html")
        page.goto((tmp_path / f"{synthesis}.html").as_uri())
        decision, weights = analysis.decision, {"Cost": 0.8} | ({} if synthesis == "toy" else {"Screen": 0.1})
        for name, weight in weights.items():
            page.get_by_role("slider", name=name, exact=True).fill(str(weight))
        script = "rows => rows.map(row => [row.querySelector('bdi').textContent, Number(row.dataset.score)])"
        displayed, scores = (
            dict(page.locator(".outcome li").evaluate_all(script)),
            decision.scores_with(weights),
        )
        assert displayed == pytest.approx(dict(zip(decision.ranked_items, scores, strict=True)), abs=1e-7)
        assert (
            next(iter(displayed))
            == decision.ranked_items[decision.scoring_method.orient_scores(scores).argmax()]
        )


@pytest.mark.parametrize("source", ["synthetic", "Hamburger.sdmod"])
def test_network_slider_rescales_the_sliders_of_the_same_comparison(source, request, new_tab, tmp_path):
    is_synthetic = source == "synthetic"
    analysis = analyze(
        generate_study(build_network(), 1)
        if is_synthetic
        else request.getfixturevalue("data") / "superdecisions" / source
    )
    write_report(analysis, tmp_path / "report.html")
    page = new_tab().page
    page.goto((tmp_path / "report.html").as_uri())
    sliders = page.get_by_role("slider").all()
    parents = [slider.get_attribute("aria-label").partition(", within ")[2] for slider in sliders]
    original = np.array([float(slider.input_value()) for slider in sliders])
    moved = max(range(len(sliders)), key=lambda index: parents.count(parents[index]))
    is_sibling = np.array(parents) == parents[moved]
    assert is_sibling.sum() > 1
    for weight in 1, 0.5, 0:
        sliders[moved].fill(str(weight))
        expected = np.where(is_sibling, original * (1 - weight) / (1 - original[moved]), original)
        expected[moved] = weight
        assert [float(slider.input_value()) for slider in sliders] == pytest.approx(expected, abs=1e-6)
