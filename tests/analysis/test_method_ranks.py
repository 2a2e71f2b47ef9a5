"""Ranks under other methods, compared with analyses that select those methods. The data are invented."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ahpkit import Measure, Model, analyze, to_json_data
from ahpkit.matrix.best_worst_judgments import mark_best_worst
from ahpkit.matrix.fuzzy_scales import fuzzify_panel, parse_fuzzy_scale
from ahpkit.matrix.panel import Panel
from ahpkit.report.builder import build_report
from ahpkit.report.renderers.html import render_html
from ahpkit.report.summary import summarise
from tests.support.decisions import generate_hierarchy, generate_judgments, generate_network, solve_model

FLAT = Model.hierarchy("g", list("ABCDEF"))
OPTIONS = {
    "reported": {},
    "robust": {"aggregate": "robust"},
    "judgments": {"aggregate": "judgments"},
    "priorities": {"aggregate": "priorities"},
    "nonlinear": {"aggregate": "judgments", "best_worst_model": "nonlinear"},
    "buckley-graded-mean": {"aggregate": "judgments", "fuzzy_method": "buckley-graded-mean"},
    "cr_filter": {"aggregate": "judgments", "max_cr": 0.1},
    **{name: {"aggregate": "judgments", "method": name} for name in ("geometric", "column")},
    **{name: {"synthesis": name} for name in ("ideal", "multiplicative", "topsis", "vikor", "promethee")},
}


def generate_panel_judgments(model, seed):
    """Return the judgments of 12 respondents, of whom the first 4 are consistent."""
    judgments = generate_judgments(model, seed, (12,))
    for stack in judgments.values():
        stack[:4] = stack[:4, :, :1] / stack[:4, None, :, 0]
    return judgments


def rank_by_name(names, values):
    return {name: 1 + int((values > value + 1e-12).sum()) for name, value in zip(names, values, strict=True)}


def get_ranks(method_ranks):
    rows = zip(method_ranks.methods, method_ranks.ranks.tolist(), strict=True)
    return {method.key: dict(zip(method_ranks.items, row, strict=True)) for method, row in rows}


@pytest.mark.parametrize("options", [{}, {"aggregate": "priorities", "max_cr": 0.1}])
def test_comparison_variants_match_analyses_with_those_options(options):
    study = FLAT.study(generate_panel_judgments(FLAT, 0), respondent_weights=np.arange(12.0))
    variants = analyze(study, **options)["g"].weight_variants
    expected_keys = {"judgments", "priorities", "cr_filter", "geometric", "column"} | (
        {"robust"} if options else set()
    )
    assert {variant.key for variant in variants} == expected_keys
    for variant, weights in variants.items():
        assert_allclose(
            weights, analyze(study, intervals=False, **OPTIONS[variant.key])["g"].weights, rtol=1e-6
        )


def convert_study(study, convert_panel):
    [comparison] = study.comparisons
    return replace(study, comparisons=(replace(comparison, panel=convert_panel(comparison.panel)),))


def convert_to_best_worst(panel):
    """Keep the judgments of item 0, as the best, and of item 5, as the worst."""
    rows, columns, values = panel.row_index, panel.column_index, np.maximum(panel.value, 1 / panel.value)
    is_kept = (rows == 0) | (columns == 5)
    arrays = (array[is_kept] for array in (panel.respondent_index, rows, columns, values))
    return mark_best_worst(Panel.from_judgments(6, 12, *arrays), [0] * 12, [5] * 12)


@pytest.mark.parametrize(
    ("convert_panel", "options", "keys"),
    [
        (convert_to_best_worst, {}, {"judgments", "priorities", "nonlinear"}),
        (
            partial(fuzzify_panel, scale=parse_fuzzy_scale("plus-minus-1")),
            {"aggregate": "judgments"},
            {"robust", "priorities", "cr_filter", "buckley-graded-mean", "middle_values"},
        ),
    ],
)
def test_fuzzy_and_best_worst_variants_use_their_own_methods(convert_panel, options, keys):
    study = convert_study(FLAT.study(generate_panel_judgments(FLAT, 0)), convert_panel)
    variants = analyze(study, intervals=False, **options)["g"].weight_variants
    assert {variant.key for variant in variants} == keys
    for variant in (variant for variant in variants if variant.key in OPTIONS):
        expected = analyze(study, intervals=False, **OPTIONS[variant.key])["g"].weights
        assert_allclose(variants[variant], expected, rtol=1e-6)


def test_single_fuzzy_matrix_has_ranks_under_other_methods():
    pairs = {("A", "B"): 3, ("A", "C"): 2, ("B", "C"): 4, ("C", "D"): 5, ("D", "B"): 2}
    crisp = Model.hierarchy("g", list("ABCD")).study({"g": pairs})
    fuzzy = analyze(convert_study(crisp, partial(fuzzify_panel, scale=parse_fuzzy_scale("plus-minus-1"))))[
        "g"
    ]
    keys = [method.key for method in fuzzy.method_ranks.methods]
    assert keys == ["reported", "buckley-graded-mean", "middle_values"]
    assert_allclose(fuzzy.weight_variants[fuzzy.method_ranks.methods[2]], analyze(crisp)["g"].weights)


def add_measure(model):
    return replace(model, measures={model.leaves[0]: Measure([5, 1, 3, 9], "less")})


@pytest.mark.parametrize(
    ("model", "method_count"),
    [
        (add_measure(generate_hierarchy(3)), 12),
        (generate_hierarchy(3, ""), 6),
        (replace(generate_network(1), alternatives=()), 6),
    ],
)
def test_decision_ranks_match_analyses_with_those_options(model, method_count):
    judgments = generate_panel_judgments(model, 1)
    actual = get_ranks(solve_model(model, judgments, intervals=False).method_ranks)
    assert len(actual) == method_count
    assert len({tuple(ranks.values()) for ranks in actual.values()}) > 1
    for key, ranks in actual.items():
        other_model = model
        if key == "min-max":
            measures = {leaf: replace(data, normalization=key) for leaf, data in model.measures.items()}
            other_model = replace(model, measures=measures)
        decision = solve_model(other_model, judgments, intervals=False, **OPTIONS.get(key, {}))
        assert ranks == rank_by_name(
            decision.ranked_items, decision.scoring_method.orient_scores(decision.ranked_values)
        )


def analyze_suppliers(defect_rate):
    """Lucky is the dearest and the slowest, so that only the reciprocal of its defect rate can lift it."""
    measures = {
        "Price": Measure([130, 100, 110, 120], "less"),
        "Days": Measure([20, 10, 14, 16], "less"),
        "Defects": Measure([defect_rate, 0.5, 2, 3], "less"),
    }
    model = Model.hierarchy("g", list(measures), ["Lucky", "Sound", "Fair", "Weak"], measures=measures)
    matrix = np.array([[1, 2, 1], [1 / 2, 1, 1 / 2], [1, 2, 1]])
    return analyze(model.study({"g": [matrix**power for power in (0.9, 1, 1, 1.1, 1.2)]}))


def test_supplier_that_wins_only_through_reciprocal_has_no_clear_lead():
    analysis = analyze_suppliers(0.01)
    decision = analysis.decision
    assert decision.winner == "Lucky" and decision.rank_probabilities[0, 0] > 0.99
    certainty = summarise(analysis).certainty
    assert certainty.startswith(
        "First place depends on the method: Sound ranks first under a min-max weighted sum"
    )
    assert "clear" not in certainty and "Lucky ranks first under all" not in render_html(analysis)
    assert to_json_data(analysis)["decision"]["method_ranks"]["lead_survives"] is False


def test_supplier_that_wins_under_every_method_has_clear_lead():
    analysis = analyze_suppliers(1)
    assert analysis.decision.winner == "Sound" and analysis.decision.method_ranks.lead_survives
    assert summarise(analysis).certainty.startswith("This lead is clear")


def test_group_lead_that_the_mean_of_priorities_overturns_is_not_clear():
    """A minority with ratio 9 moves the geometric mean more than it moves the arithmetic mean of weights."""
    study = Model.hierarchy("g", ["A", "B"]).study(
        {"g": [{("A", "B"): ratio} for ratio in [9] * 1000 + [1 / 2] * 2700]}
    )
    analysis = analyze(study, aggregate="judgments")
    assert analysis["g"].group.outranks[0, 1] > 0.975
    assert "B ranks first under aggregation of individual priorities" in summarise(analysis).certainty
    assert "clear" not in summarise(analysis).certainty


def test_large_table_lists_leaders_and_every_winner():
    values = np.linspace(100, 101, 1000)
    measures = {"a": Measure(values), "b": Measure([0.001, *np.linspace(2, 1, 999)], "less")}
    model = Model.hierarchy(
        "g", ["a", "b"], list(map(str, range(1000))), measures=measures, weights={"g": [9, 1]}
    )
    ranks = solve_model(model).method_ranks
    assert len(ranks.items) < 220 and ranks.item_count == 1000
    assert ranks.items[0] == "0" and "999" in ranks.challengers and (ranks.ranks == 1).any(axis=1).all()


def test_report_of_separate_comparisons_has_one_rank_table():
    model = Model.hierarchy("g", {"a": list("ABC"), "b": list("DEF")})
    judgments = generate_judgments(model, 0)
    del judgments["g"]
    [table] = [table for table in build_report(analyze(model.study(judgments))).tables if "reported" in table]
    assert table["comparison"] == list("aaabbb") and "geometric" in table


def test_hierarchy_without_alternatives_has_exact_break_evens():
    weights = {"g": [0.6, 0.4], "a": [0.5, 0.5], "b": [0.9, 0.1]}
    decision = solve_model(Model.hierarchy("g", {"a": ["A", "B"], "b": ["C", "D"]}, weights=weights))
    point = decision.break_evens[0]
    assert (point.criterion, point.winner, point.loser) == ("a", "A", "C")
    assert point.threshold == pytest.approx(0.9 / 1.4)
    assert_allclose(decision.scores_with({"a": 0.8}), [0.4, 0.4, 0.18, 0.02])
    assert "would overtake C" in decision.smallest_change
