"""Value functions, blanks, constraints and the three scoring methods in whole decisions. The data are invented."""

import io
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ahpkit import AhpError, Constraint, Measure, Model, Rating, analyze, load_model, score_alternatives
from ahpkit.io.models.yaml_writer import serialize_model
from ahpkit.report.builder import build_report
from ahpkit.report.methods import describe_methods
from tests.support.decisions import generate_judgments, solve_model

METHODS = ("topsis", "vikor", "promethee")
TABLE = """\
name,Price,Defects,Service,ISO,Remark
A,"1,000.5",0,good,Yes,x
B,2000,2,fair,TRUE,
C,1500,4,poor,yes,
D,500,1,good,no,
"""
MODEL = """\
format: 2
goal: g
criteria: [Price, Defects, Service]
weights: {g: [0.5, 0.3, 0.2], s: [1, 0.5, 0.1]}
scales: {s: [good, fair, poor]}
ratings: {Service: s}
"""
MEASURES = "measures: {Price: {better: less, normalization: min-max}, Defects: {curve: {1: 1, 3: 0.2}}}\n"
CERTIFIED = "constraints: {ISO: {equals: yes}}\n"


def read_model(extra_lines, table=TABLE):
    rows = "".join(f"  {row}\n" for row in table.splitlines())
    return load_model(io.StringIO(f"{MODEL}{extra_lines}table: |\n{rows}"))


def build_random_model(seed, count=7, **options):
    rng = np.random.default_rng(seed)
    values = rng.uniform(1, 9, (count, 3))
    measures = {
        name: Measure(column, better, **options)
        for name, column, better in zip("abc", values.T, ["more", "less", "more"], strict=True)
    }
    return Model.hierarchy(
        "g", list("abc"), [f"x{index}" for index in range(count)], measures=measures
    ), values


def test_value_functions_and_constraint_match_hand_calculation():
    analysis = analyze(read_model(MEASURES + CERTIFIED))
    decision = analysis.decision
    assert decision.alternatives == ("A", "B", "C")
    assert decision.model.exclusions == (("D", "ISO", "no", "yes"),)
    # The range of Price is that of the eligible alternatives.
    assert_allclose(decision.totals, [1, 0.3 * 0.6 + 0.2 * 0.5, 0.5 * 500 / 999.5 + 0.3 * 0.2 + 0.2 * 0.1])
    report = build_report(analysis)
    assert [warning.code for warning in report.summary.warnings] == ["constraint_failed", "columns_unused"]
    assert "D (no)" in report.summary.warnings[0] and "'Remark'" in report.summary.warnings[1]
    [table] = [table for table in report.tables if table.name == "Data"]
    assert table.format_rows()[0] == ("A", "1", "1,000.5", "0", "good", "Yes")
    assert table.format_rows()[-1][::2] == ("D", "500", "good")
    paragraph = describe_methods(analysis).paragraph
    for text in "excluded 1 of the 4", "Price (less is better) were min-max", "through (1; 1) and (3; 0.2)":
        assert text in paragraph


def test_zero_under_ratio_names_min_max_and_is_accepted_by_other_methods():
    study = read_model("measures: {Price: less, Defects: less}\n")
    with pytest.raises(AhpError, match=r"'Defects' has 0 for 'A' \(cell C2\).*normalization: min-max"):
        analyze(study)
    assert {analyze(study, synthesis=method).decision.winner for method in METHODS} <= {"A", "D"}
    without_zero = read_model(
        "measures: {Price: less, Defects: less}\nconstraints: {Defects: {min: 1, max: 2}}\n"
    )
    assert analyze(without_zero).decision.alternatives == ("B", "D")


def test_negative_values_keep_their_thousands_separator():
    table = TABLE.replace('"1,000.5"', '"-1,000.5"').replace("2000", '"-2,000"')
    assert read_model(MEASURES, table).model.measures["Price"].values == (-1000.5, -2000, 1500, 500)


@pytest.mark.parametrize(
    "template",
    [
        "measures: {Defects: {curve: {0: 1, 3U: 0}}}\n",
        "measures: {Defects: more}\nconstraints: {Defects: {max: 3U}}\n",
    ],
)
def test_limit_for_percentages_needs_the_sign(template):
    table = "name,Defects,Service\nA,2%,good\nB,4%,good\n"
    with pytest.raises(AhpError, match="have a % sign, and 3 has none"):
        read_model(template.replace("U", ""), table)
    study = read_model(template.replace("U", "%"), table)
    model = replace(study.model, weights={**study.model.weights, "Price": [1, 1]})
    assert solve_model(model).winners == ("A",)


def test_curve_in_another_unit_gets_a_warning():
    analysis = analyze(read_model("measures: {Price: {curve: {1: 1, 2: 0}}, Defects: more}\n"))
    assert "curve_constant" in [warning.code for warning in build_report(analysis).summary.warnings]


BLANK_TABLE = TABLE.replace("B,2000,2", "B,,n/a").replace("poor", "").replace("D,500", "D,")


def test_blanks_are_listed_together_with_both_choices():
    cells = r"3 values are blank: 'Price' of 'B' \(B3\), 'Defects' of 'B' \(C3\) and 'Service' of 'C' \(D4\)"
    with pytest.raises(AhpError, match=f"{cells}.*blanks: exclude.*blanks: worst"):
        read_model(MEASURES + CERTIFIED, BLANK_TABLE)


def test_blank_rules_match_edited_tables():
    worst = analyze(read_model(MEASURES + "blanks: worst\n", BLANK_TABLE)).decision
    filled = TABLE.replace("B,2000,2", "B,1500,3").replace("D,500", "D,1500")
    assert_allclose(worst.scores, analyze(read_model(MEASURES, filled)).decision.scores)
    assert "4 blanks" in worst.notes[0]
    excluded = analyze(read_model(MEASURES + "blanks: exclude\n", BLANK_TABLE)).decision
    assert (excluded.alternatives, excluded.scores.tolist()) == (("A",), [1])


@pytest.mark.parametrize("count", [4, 60])
def test_format_2_model_is_saved_and_loaded_unchanged(count):
    levels = ["good", None, "poor", "good"] * (count // 4)
    model = Model.hierarchy(
        "g",
        ["a", "b", "c"],
        list(map(str, range(count))),
        measures={
            "a": Measure([None, -1.125, 0, 2000] * (count // 4), "less", "min-max"),
            "b": Measure(range(count), curve={-1.125: 0, 1200: 1 / 3}),
        },
        scales={"s": ["good", "poor"]},
        ratings={"c": Rating("s", levels)},
        constraints={"b": Constraint(max=1.125), "Is open": Constraint(levels, equals=["good", "No, never"])},
        blanks="worst",
    )
    assert load_model(io.StringIO(serialize_model(model.study()))).model == model


@pytest.mark.parametrize(
    ("extra_lines", "message"),
    [
        ("measures: {Price: {better: less, normalization: z}}\n", "'ratio' or 'min-max'"),
        ("measures: {Price: {curve: {1: 1}}}\n", "at least two points"),
        ("measures: {Price: {curve: {1: 100, 2: 0}}}\n", "from 0 .worst. to 1"),
        ("measures: {Price: {better: less, curve: {1: 1, 2: 0}}}\n", "both a curve"),
        ("constraints: {ISO: {equals: ja}}\n", "No alternative meets.*Yes; TRUE"),
        ("constraints: {ISO: {min: 1}}\n", "cell E2.*where a number belongs"),
        ("constraints: {ISO 9001: yes}\n", "no column 'ISO 9001'"),
        ("constraints: {Service: {min: 1}}\n", "is rated"),
        ("constraints: {Service: god}\n", "Did you mean 'good'"),
        ("constraints: {Price: {min: 2, max: 1}}\n", "min above its max"),
        ("constraints: {ISO: no, Price: {min: 600}}\n", "Every alternative fails"),
        ("blanks: skip\n", "'exclude' or 'worst'"),
        ("classes: {Price: [Low, High]}\n", "without alternatives"),
    ],
)
def test_invalid_data_section_is_rejected(extra_lines, message):
    with pytest.raises(AhpError, match=message):
        read_model(extra_lines)


@pytest.mark.parametrize("synthesis", [*METHODS, "distributive"])
def test_constraint_keeps_the_ratios_of_compared_alternatives(synthesis):
    model, _ = build_random_model(0, 5)
    model = replace(model, measures={"a": model.measures["a"]})
    judgments = generate_judgments(model, 0)
    weights = {result.name: result.weights for result in analyze(model.study(judgments)).comparisons}
    constrained = replace(model, constraints={"open": Constraint([1, 1, 0, 1, 1], equals=True)})
    actual = solve_model(constrained, judgments, synthesis=synthesis)
    fixed = {name: values if name == "g" else np.delete(values, 2) for name, values in weights.items()}
    measures = {"a": Measure(np.delete(model.measures["a"].values, 2))}
    smaller = replace(model, alternatives=actual.alternatives, weights=fixed, measures=measures)
    assert_allclose(actual.scores, solve_model(smaller, synthesis=synthesis).scores, atol=1e-12)
    assert actual.intervals.shape == (4, 2) and actual.individuals.scores.shape == (1, 4)
    assert all(reversal.removed != "x2" for reversal in actual.reversals)


@pytest.mark.parametrize(
    ("synthesis", "normalization"), [*((name, "ratio") for name in METHODS), ("topsis", "min-max")]
)
def test_decision_matches_score_alternatives_in_scores_probabilities_and_break_evens(
    synthesis, normalization
):
    model, values = build_random_model(4, normalization=normalization)
    analysis = analyze(
        model.study(generate_judgments(model, 1, (30,))), synthesis=synthesis, aggregate="judgments"
    )
    decision, group = analysis.decision, analysis["g"].group
    options = {
        "maximize": [True, False, True],
        "normalization": None if normalization == "ratio" else normalization,
    }
    assert_allclose(decision.scores, score_alternatives(values, group.weights, synthesis, **options).scores)
    draws = score_alternatives(values, group.draws(4000), synthesis, **options)
    assert_allclose(decision.rank_probabilities[:, 0], (draws.ranks == 1).mean(axis=0), atol=0.04)
    assert_allclose(decision.intervals.T, np.quantile(draws.scores, [0.025, 0.975], axis=0), atol=0.03)
    assert decision.break_evens
    for point in decision.break_evens:
        index = "abc".index(point.criterion)
        for step, leader in (1e-6, point.winner), (-1e-6, point.loser):
            weight = point.threshold + step * np.sign(point.change)
            weights = group.weights * (1 - weight) / (1 - group.weights[index])
            weights[index] = weight
            ranks = score_alternatives(values, weights, synthesis, **options).ranks
            assert ranks[decision.alternatives.index(leader)] == 1


@pytest.mark.parametrize(
    ("synthesis", "normalization"), [*((name, "ratio") for name in METHODS), ("ideal", "min-max")]
)
def test_reversals_match_solving_without_the_alternative(synthesis, normalization):
    reversal_count = 0
    for seed in range(6):
        model = replace(
            build_random_model(seed, 5, normalization=normalization)[0], weights={"g": [4, 3.1, 2.3]}
        )
        decision, expected = solve_model(model, synthesis=synthesis), set()
        for index, name in enumerate(model.alternatives):
            smaller = replace(model, constraints={"kept": Constraint(np.arange(5) != index, equals=True)})
            before, after = np.delete(decision.ranks, index), solve_model(smaller, synthesis=synthesis).ranks
            if (np.subtract.outer(before, before) * np.subtract.outer(after, after) < 0).any():
                expected.add(name)
        assert {reversal.removed for reversal in decision.reversals} == expected
        reversal_count += len(expected)
    assert reversal_count


@pytest.mark.parametrize("synthesis", [*METHODS, "distributive"])
def test_full_tie_shares_first_place_in_the_report(synthesis):
    measures = {name: Measure([3, 3, 3], normalization="min-max") for name in "ab"}
    model = Model.hierarchy("g", ["a", "b"], ["X", "Y", "Z"], measures=measures)
    analysis = analyze(model.study({"g": {("a", "b"): 2}}), synthesis=synthesis)
    assert_allclose(analysis.decision.rank_probabilities, 1 / 3)
    assert "X, Y and Z share first place" in build_report(analysis).summary.headline


def test_vikor_reports_lowest_score_first_with_its_compromise_set(cli, tmp_path):
    measures = {"a": Measure([9, 8.9, 1]), "b": Measure([8, 9, 1])}
    model = Model.hierarchy("g", ["a", "b"], ["X", "Y", "Z"], measures=measures, weights={"g": [1, 1]})
    (tmp_path / "m.yaml").write_text(serialize_model(model.study()))
    result = cli("analyze", tmp_path / "m.yaml", "--synthesis", "vikor", "--json").json
    assert result["alternatives"]["Y"]["score"] == 0 and result["decision"]["winners"] == ["Y"]
    assert result["decision"]["lower_is_better"] and not result["decision"]["scores_are_shares"]
    out = cli("analyze", tmp_path / "m.yaml", "--synthesis", "vikor").out
    assert "Lower is better" in out and "the compromise set is Y and X" in out


def test_percentages_are_reported_as_given():
    table = "name,Price,Defects,Service\nA,10,1.5%,good\nB,20,0.7%,fair\nC,15,2%,poor\n"
    lines = "measures: {Price: less, Defects: {curve: {0%: 1, 3%: 0}}}\nconstraints: {Defects: {max: 1.6%}}\n"
    analysis = analyze(read_model(lines, table))
    report = build_report(analysis)
    assert report.summary.warnings == ("Not scored, because Defects must be at most 1.6%: C (2%).",)
    [data] = [table for table in report.tables if table.name == "Data"]
    assert data.columns[3].heading == "Defects (curve), %"
    assert [row[3] for row in data.format_rows()] == ["1.5", "0.7", "2"]
    assert "through (0%; 1) and (3%; 0)" in describe_methods(analysis).paragraph


@pytest.mark.parametrize(
    ("values", "measure", "constraint", "is_noted"),
    [
        ((0.015, 0), "less, normalization: min-max", "max: 2", True),
        ((93, 97), "more", "min: 95%", True),
        ((0.015, 0.007), "more, curve: {0: 1, 3: 0}", "min: 0", True),
        ((3, 400), "more", "min: 1, max: 9000", False),
    ],
)
def test_limit_in_another_unit_is_noted(values, measure, constraint, is_noted):
    table = "name,Price,Defects,Service\nA,10,{},good\nB,20,{},fair\n".format(*values)
    lines = f"measures: {{Price: less, Defects: {{better: {measure}}}}}\nconstraints: {{Defects: {{{constraint}}}}}\n"
    warnings = build_report(analyze(read_model(lines, table))).summary.warnings
    assert ("units_differ" in [warning.code for warning in warnings]) == is_noted


@pytest.mark.parametrize(
    ("heading", "second_name", "expected"),
    [("No.", "B", ("A", "B")), ("S. No", "B", ("A", "B")), ("Site", "B", ("1", "2")), ("#", "A", ("1", "2"))],
)
def test_row_numbers_are_not_names(heading, second_name, expected):
    table = f"{heading},name,Price,Defects,Service\n1,A,10,1,good\n2,{second_name},20,2,fair\n"
    assert read_model(MEASURES, table).model.alternatives == expected


def test_transposed_table_is_named_as_the_cause():
    with pytest.raises(AhpError, match=r"a row for each criterion\. Transpose"):
        read_model(MEASURES, "name,A,B\nPrice,10,20\nDefects,1,2\nService,good,fair\n")


def summarize_near_tie(constraints, **options):
    measures = dict.fromkeys("ab", Measure([10, 9.9, 1]))
    model = Model.hierarchy("g", list("ab"), list("ABC"), measures=measures, constraints=constraints)
    return build_report(analyze(model.study({"g": {("a", "b"): 2}}), **options)).summary


def test_vikor_compromise_set_is_in_the_summary():
    assert summarize_near_tie({}, synthesis="vikor").warnings[0].endswith("the compromise set is A and B.")


def test_only_eligible_alternative_has_no_lead():
    summary = summarize_near_tie({"Country": Constraint(["de", "FR", "IT"], equals={"PL", "DE"})})
    assert summary.certainty == "It is the only eligible alternative."
    assert "must be DE or PL: B (FR) and C (IT)" in summary.warnings[0]
