"""Subnetworks, the BOCR formulas and SuperDecisions' limit. Models without a source are invented."""

import io
import json
import re
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ahpkit
from ahpkit import AhpError, Measure, Model, attach_subnetworks
from ahpkit.decision.superdecisions_limit import SuperDecisionsChain
from ahpkit.io.models.formats import read_model_file
from ahpkit.io.models.sdmod_formula import recognize_formula
from ahpkit.io.models.yaml_writer import serialize_model
from ahpkit.report.summary import summarise

MODEL = """format: 2
goal: Pick
alternatives: [X, Y, Z]
weights: {Pick: {Benefits: 0.6, Costs: 0.4}}
subnetworks:
  Benefits:
    criteria: [Social, Economic, Unused]
    weights: {Benefits: [1, 3, 4]}
    subnetworks:
      Social: {weights: {Social: [4, 2, 1]}}
      Economic:
        alternatives: [Z, Y, X]
        judgments: {Economic: [[Y, X, 2], [Y, Z, 2], [X, Z, 1]]}
  Costs: {weights: {Costs: [5, 4, 1]}}
"""
BENEFITS = 0.25 * np.array([1, 0.5, 0.25]) + 0.75 * np.array([0.5, 1, 0.5])
COSTS = np.array([1, 0.8, 0.2])


def read_text(text):
    return read_model_file("m.yaml", text.encode())


def analyze_text(text, **options):
    return ahpkit.analyze(read_text(text), **options).decision


def get_example(data, identifier):
    content = json.loads((data / "method-examples.json").read_text(encoding="utf-8"))
    examples = content["examples"] if isinstance(content, dict) else content
    return next(example["expected"] for example in examples if example["id"] == identifier)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (None, 0.6 * BENEFITS - 0.4 * COSTS),
        ("multiplicative", BENEFITS / COSTS),
        ("probabilistic", 0.6 * BENEFITS + 0.4 * (1 - COSTS)),
    ],
)
def test_formula_matches_direct_calculation(formula, expected):
    decision = analyze_text(MODEL, bocr=formula)
    assert_allclose(decision.scores, expected, atol=1e-12)
    assert_allclose(decision.merit_scores, [BENEFITS, COSTS])
    assert not decision.scoring_method.scores_are_shares
    assert [note.code for note in decision.notes] == ["criteria_without_subnetwork"]


def test_subnetworks_without_negative_merits_give_shares():
    decision = analyze_text(MODEL + "negative_merits: []")
    totals = 0.6 * BENEFITS + 0.4 * COSTS
    assert_allclose(decision.scores, totals / totals.sum())


@pytest.mark.parametrize("rule", ["better: less", "curve: {0: 1, 5: 0}"])
def test_measure_keeps_its_direction_under_costs(rule):
    measured = f"{{criteria: [Price], measures: {{Price: {{{rule}, values: [5, 4, 1]}}}}}}"
    decision = analyze_text(MODEL.replace("{weights: {Costs: [5, 4, 1]}}", measured))
    assert_allclose(decision.merit_scores[1], COSTS)


def test_strategic_criteria_weight_the_merits():
    strategic = """criteria: [Growth, Safety]
scales: {Level: [High, Low]}
ratings:
  Growth: {scale: Level, values: {Benefits: High, Costs: Low}}
  Safety: {scale: Level, values: {Benefits: Low, Costs: High}}
weights: {Pick: [3, 1], Level: [2, 1]}"""
    decision = analyze_text(re.sub(r"(?m)^weights.*", strategic, MODEL))
    assert_allclose(decision.merit_weights, [7 / 12, 5 / 12])


@pytest.mark.parametrize(
    "suffix", ["", "bocr: multiplicative", "negative_merits: []", "negative_merits: Benefits"]
)
def test_model_file_round_trip(suffix):
    study = read_text(MODEL + suffix)
    copy = read_text(serialize_model(study))
    assert copy.model == study.model
    assert copy.to_frame().equals(study.to_frame())


def test_break_even_point_ties_the_two_leaders():
    decision = analyze_text(MODEL)
    point = next(point for point in decision.break_evens if point.criterion == "Costs")
    scores = (1 - point.threshold) * BENEFITS - point.threshold * COSTS
    assert {point.winner, point.loser} == {"Y", "Z"}
    assert_allclose(scores[1], scores[2])
    assert_allclose(decision.scores_with({"Costs": point.threshold}), scores)


def test_lead_that_depends_on_the_formula_is_reported():
    ranks = analyze_text(MODEL.replace("[5, 4, 1]", "[10, 5, 2]")).method_ranks
    assert ranks.items[0] == "Y"
    assert [method.key for method in ranks.challengers["Z"]] == ["bocr_multiplicative"]


def test_reversals_match_models_without_each_alternative():
    def compute_scores(benefits, costs, names):
        merits = {
            merit: Model.hierarchy(
                merit, [], list(names), weights={merit: {name: values[name] for name in names}}
            )
            for merit, values in (("Benefits", benefits), ("Costs", costs))
        }
        model = attach_subnetworks(Model.hierarchy("Pick", list(merits), weights={"Pick": [1, 1]}), merits)
        decision = ahpkit.analyze(model.study()).decision
        return decision, dict(zip(names, decision.scores, strict=True))

    values = {"X": 10, "Y": 7, "Z": 1}, {"X": 3, "Y": 1, "Z": 10}
    decision, scores = compute_scores(*values, "XYZ")
    reduced = compute_scores(*values, "XY")[1]
    assert scores["X"] > scores["Y"] and reduced["Y"] > reduced["X"]
    assert decision.reversals == (("Z", "X", "Y"),)


def test_survey_supplies_the_judgments_of_a_subnetwork(tmp_path):
    (tmp_path / "m.yaml").write_text(re.sub(r" +judgments.*\n", "", MODEL))
    rows = [f"r{k},Benefits > Economic,{a},{b},{k}" for k in (1, 2, 3, 4) for a, b in ("YX", "YZ")]
    survey = io.StringIO("\n".join(["respondent,comparison,a,b,value", *rows]))
    decision = ahpkit.analyze(tmp_path / "m.yaml", survey).decision
    assert_allclose(decision.individuals.scores[1], 0.6 * BENEFITS - 0.4 * COSTS)
    assert decision.intervals[0, 0] < decision.scores[0] < decision.intervals[0, 1]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[Z, Y, X]", "[W, Y, X]", "line 11: The subnetwork of 'Economic' has the alternatives"),
        ("      Social:", "      Socail:", "line 10: 'Social' is not a comparison"),
        ("[Social, Economic, Unused]", "[Socail, Economic, Unused]", "Did you mean 'Socail'"),
        ("goal: Pick", "goal: Pick\nbocr: sum", "line 3: bocr is additive, multiplicative or probabilistic"),
        ("goal: Pick", "goal: Pick\nnegative_merits: [Cots]", "Did you mean 'Costs'"),
        ("goal: Pick", "goal: Pick\nmeasures: {Costs: less}", "Move it into a subnetwork"),
        ("[Y, X, 2]", "[Y, W, 2]", "line 13: 'W' is not among the items of 'Benefits > Economic'"),
        ("[1, 3, 4]", "[0, 0, 4]", "In 'Benefits': no node that owns a subnetwork has a weight"),
        ("[5, 4, 1]}}", "[5, 4, 0]}}\nbocr: multiplicative", "'Z' has the priority 0 under 'Costs'"),
    ],
)
def test_invalid_model_names_the_cause(old, new, message):
    with pytest.raises(AhpError, match=message):
        analyze_text(MODEL.replace(old, new))


def test_formula_requires_merits(cli, examples):
    assert (
        "--bocr needs a model with subnetworks"
        in cli("analyze", examples / "laptop.yaml", "--bocr", "additive").err
    )
    with pytest.raises(AhpError, match="do not say which are costs"):
        read_text(MODEL.replace("Costs", "Kosten") + "bocr: additive")


def test_outputs_do_not_present_signed_scores_as_shares(cli, examples, tmp_path):
    run = cli("analyze", examples / "bocr-depot.yaml", "--report", tmp_path / "r.md")
    report = (tmp_path / "r.md").read_text(encoding="utf-8")
    assert "are not shares" in run.out and "Multiplicative" in run.out
    assert "with a score of" in report and "of the total score" not in report


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("$NormalNet(B)*$SmartAlt(B) + $NormalNet(C (all))*(-$SmartAlt(C (all)))", "additive"),
        ("NormalRat(B)*$SmartAlt(B) - NormalRat(C (all))*$SmartAlt(C (all))", "additive"),
        ("$NormalNet(B)*$SmartAlt(B) + $NormalNet(C (all))*(1 - $SmartAlt(C (all)))", "probabilistic"),
        ("($SmartAlt(B))/($SmartAlt(C (all)))", "multiplicative"),
        ("$NormalNet(B)*$SmartAlt(B) + $NormalNet(C (all))*[invert $SmartAlt(C (all))]", None),
        ("$NormalNet(B)*$SmartAlt(B) - $NormalNet(B)*$SmartAlt(C (all))", None),
        ("2*$NormalNet(B)*$SmartAlt(B) - $NormalNet(C (all))*$SmartAlt(C (all))", None),
        ("$NormalNet(B)*$SmartAlt(B)", None),
    ],
)
def test_formula_is_recognized_by_shape(expression, expected):
    assert recognize_formula(expression, ["B", "C (all)"]) == (expected and (expected, ("C (all)",)))


def test_missile_defense_matches_superdecisions(cli, data):
    expected = get_example(data, "bocr_missile_defense")
    path = data / "bocr-missile-defense" / "model.sdmod"
    result = cli("analyze", path, "--json", "--no-intervals", "--bocr", "multiplicative").json
    scores = [alternative["score"] for alternative in result["alternatives"].values()]
    subnetworks = result["decision"]["subnetworks"]
    assert_allclose(scores, expected["multiplicative"], atol=2e-6, rtol=0)
    additive = list(subnetworks["formula_scores"]["additive"].values())
    assert_allclose(additive, expected["additive_negative"], atol=2e-6, rtol=0)
    assert_allclose(
        [merit["weight"] for merit in subnetworks["merits"]], expected["merit_weights"], atol=2e-6
    )
    assert "formula_unrecognized" in [note.code for note in ahpkit.read(path).source.notes]


def test_web_browser_matches_recomputed_example(data):
    expected = get_example(data, "bocr_web_browser")
    decision = ahpkit.analyze(data / "superdecisions" / "Best_web_browser_StrategicRatings.sdmod").decision
    assert_allclose(decision.scores, expected["additive_negative"], atol=1e-6, rtol=0)
    # The example takes a stored 0.142857 literally, and the reader restores 1/7.
    assert_allclose(decision.formula_scores["multiplicative"], expected["multiplicative"], atol=2e-6, rtol=0)


def test_superdecisions_limit_matches_scaled_powers():
    rng = np.random.default_rng(0)
    for _ in range(10):
        # Self-loops make every cycle aperiodic, so that plain powers converge.
        matrix = rng.random((7, 7)) * ((rng.random((7, 7)) < 0.25) | np.diag(np.arange(7) < 6))
        matrix[:, -1] = 0
        matrix /= np.maximum(matrix.sum(axis=0), 1e-300)
        power = matrix
        for _ in range(1500):
            power = matrix @ power
            power /= np.maximum(power.sum(axis=0), 1e-300)
        assert_allclose(SuperDecisionsChain(matrix > 0).compute_limit(matrix), power, atol=2e-3)


def test_sensitivity_uses_superdecisions_limit():
    clusters = {"Criteria": ["A", "B", "C"], "Options": ["X", "Y"]}
    links = {"A": ["B", "C", "X", "Y"], "B": ["A", "C", "X", "Y"], "C": ["X", "Y"]}
    weights = {"A / Options": [9, 1], "B / Options": [1, 9], "C": [11, 10], "Criteria / clusters": [1, 1]}
    weights |= {"A / Criteria": [1, 3], "B / Criteria": [1, 1]}
    model = Model.network("Pick", clusters, links, "Options", weights=weights, limit="superdecisions")
    decision = ahpkit.analyze(model.study()).decision
    assert (
        abs(decision.scores - ahpkit.analyze(replace(model, limit=None).study()).decision.scores).max() > 0.01
    )
    grid, curves = decision.sensitivity("B", "A / Criteria")
    assert_allclose(curves[70], decision.scores_with({("B", "A / Criteria"): grid[70]}))
    point = decision.break_evens[0]
    assert_allclose(decision.scores_with({(point.criterion, point.parent): point.threshold}), 0.5, atol=1e-6)


def analyze_merits(subnetworks):
    control = Model.hierarchy("g", list(subnetworks), weights={"g": [1] * len(subnetworks)})
    return ahpkit.analyze(attach_subnetworks(control, subnetworks).study())


@pytest.mark.parametrize("names", [("Benefits", "Cost savings"), ("Benefits", "Costs", "Schedule")])
def test_cost_that_counts_in_favour_is_a_warning(names):
    analysis = analyze_merits(
        {name: Model.hierarchy(name, [], ["A", "B"], weights={name: [3, 1]}) for name in names}
    )
    assert_allclose(analysis.decision.scores, [0.75, 0.25])
    summary = summarise(analysis)
    assert f"under {names[1]!r} counts in favour" in summary.warnings[0]
    assert "the weights within them were not varied" in summary.certainty


def test_lead_through_reciprocal_in_subnetwork_depends_on_method():
    measures = {"Defects": Measure([0.01, 1, 10], "less"), "Life": Measure([5, 9, 6])}
    quality = Model.hierarchy(
        "Quality", list(measures), list("ABC"), measures=measures, weights={"Quality": [1, 1]}
    )
    ranks = analyze_merits({"Quality": quality}).decision.method_ranks
    assert ranks.items[0] == "A" and [method.key for method in ranks.challengers["B"]] == ["min-max"]
