import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from ahpkit import AhpError, Measure, Model, Rating, analyze, load_model, save_model
from ahpkit.io.models import is_model_file, read_model_file, serialize_model
from tests.support.decisions import generate_hierarchy, generate_judgments, generate_network

STORED_MODEL = Path(__file__).parents[2] / "fixtures/release-0.1.0/model.yaml"
HEAD = "format: 1\ngoal: g\n"
PAIR = HEAD + "criteria: [Cost, Time]\n"
RATED = (
    HEAD
    + "criteria: [Price, Looks]\nweights: {g: [1, 1], s: [1, 0.5]}\nscales: {s: [good, poor]}\nmeasures: {Price: less}\nratings: {Looks: s}\n"
)


def parse_model(text):
    return read_model_file("m.yaml", text.encode())


def assert_studies_equal(actual, expected):
    assert actual.model == expected.model
    assert list(actual.respondents) == list(expected.respondents)
    assert actual.to_frame().equals(expected.to_frame())
    assert np.array_equal(actual.respondent_weights, expected.respondent_weights)


def test_stored_format_1_file_gives_expected_scores():
    north = 0.25 * 0.25 + 0.5 * (0.25 * 0.75 + 0.75 * 0.5) + 0.25 * 0.8
    study = load_model(STORED_MODEL)
    assert_allclose(analyze(study, aggregate="judgments").decision.scores, [north, 1 - north])
    assert study.attributes == {"town": ["Upper", "Lower"]}


@pytest.mark.parametrize("name", ["laptop.yaml", "suppliers.yaml", "commute.yaml", STORED_MODEL])
def test_example_file_round_trips(name, examples, tmp_path):
    study = load_model(examples / name)
    save_model(study, tmp_path / "copy.yaml")
    assert_studies_equal(load_model(tmp_path / "copy.yaml"), study)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("build", [generate_hierarchy, generate_network])
def test_random_model_round_trips(build, seed):
    model = build(seed)
    study = model.study(generate_judgments(model, seed, (seed + 1,)))
    assert_studies_equal(parse_model(serialize_model(study)), study)
    assert_studies_equal(parse_model(serialize_model(model.study())), model.study())


@given(
    st.lists(st.text(min_size=1, max_size=6).filter(str.strip), min_size=5, max_size=5, unique=True),
    st.floats(1e-6, 1e6),
)
def test_arbitrary_names_and_numbers_round_trip(names, number):
    goal, a, b, x, y = names
    model = Model.hierarchy(goal, [a, b], [x, y], measures={a: Measure([number, 1])}, description=a)
    study = model.study({goal: [{(a, b): number}] * 2}, respondents=[x, y])
    assert_studies_equal(parse_model(serialize_model(study)), study)


@pytest.mark.parametrize("special_name", ['say "hi", twice', "two  spaces", "# 1"])
def test_model_with_many_alternatives_round_trips(special_name):
    names = [special_name, *map(str, range(99))]
    data = {"measures": {"P": Measure(np.arange(100) / 7)}, "ratings": {"Q": Rating("s", ["1", "No"] * 50)}}
    study = Model.hierarchy("g", ["P", "Q"], names, scales={"s": ["1", "No"]}, **data).study()
    assert_studies_equal(parse_model(serialize_model(study)), study)


def test_scalars_are_not_converted_to_other_types():
    study = parse_model(HEAD + "criteria: [No, 2024, 1.0, 010, 1:3, null]\njudgments:\n  g: [[No, 1.0, 1/3]]")
    assert study.model.leaves == ("No", "2024", "1.0", "010", "1:3", "null")
    assert study["g"].panel.value.tolist() == [1 / 3]


@pytest.mark.parametrize(
    "text",
    [
        PAIR + "judgments:\n\tg:\n\t\t- [Cost,\tTime, 3]\t# tabs\n",
        PAIR + "Judgements:\n  G:\n  - [time, COST, 1 / 3]\n",
        PAIR + "judgments: {g: [[Cost, Time, 3], [Time, Cost, 0.33]]}\n---\n",
        "\ufeff" + (PAIR + "weights:\n  g:\n    - Cost: 75%\n    - Time: 25 %\n").replace("\n", "\r\n"),
        HEAD + "criteria:\n  - Cost\n  - Time:\nweights:\n  g:\n    Cost: 0,75\n    Time: ¼\n",
        json.dumps(
            {"format": 1, "goal": "g", "criteria": {"Cost": None, "Time": []}, "weights": {"g": [3, 1]}},
            indent="\t",
        ),
    ],
)
def test_syntax_variants_give_same_weights(text):
    assert_allclose(analyze(parse_model(text)).decision.global_weights, [0.75, 0.25])


ALIAS_EXPANSION = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{k + 1}: &a{k + 1} [{f'*a{k}, ' * 10}]\n" for k in range(12)
)


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("goal: g\n", 1, "format: 2"),
        ("format: 3\nnovelty: x\n", 1, "newer ahpkit"),
        (HEAD + "critera: [A, B]\n", 3, "Did you mean 'criteria'"),
        (HEAD + "criteria:\n  A:\n  B:\n  A:\n", 6, "already on line 4"),
        (HEAD + "criteria:\n  - A\n  - B\n  - A\n", 6, "listed twice"),
        (HEAD + "criteria:\n  A:\n\tB:\n", 5, "tab"),
        (HEAD + "criteria:\n  A: B, C\n", 4, "as a list"),
        (HEAD + "criteria:\n  A: 0.5\n", 4, "under 'weights'"),
        (HEAD + "criteria:\n  A\n  B\n", 4, "as a list"),
        (HEAD + "criteria:\n  - A\n    - B\n  - C\n", 4, "colon"),
        (HEAD + "criteria: [A, B\nalternatives: [X]\n", 3, "not valid YAML"),
        (HEAD + "criteria: [A, \x07]\n" + "# A comment.\n" * 10, 3, "not valid YAML"),
        (HEAD + "criteria: !!python/object/apply:os.getcwd []\n", 3, "no YAML tags"),
        (HEAD + "criteria: &loop [*loop]\n", 3, "refers to nothing"),
        (HEAD + "criteria: " + "[" * 500, 3, "too deeply"),
        (ALIAS_EXPANSION, 6, "500,000 entries"),
        (PAIR + "judgments:\n  g:\n    - [Cots, Time, 3]\n", 6, "Did you mean 'Cost'"),
        (PAIR + "judgments:\n  g:\n    - [Cost, Time, 0,5]\n", 6, "decimal point"),
        (PAIR + "judgments:\n  g:\n    - [Cost, Time, -3]\n", 6, "positive ratio"),
        (PAIR + "judgments:\n  g:\n    - [Cost, Time, 3]\n    - [Time, Cost, 3]\n", 7, "line 6 already says"),
        (PAIR + "judgments:\n  Cost:\n    - [Cost, Time, 3]\n", 5, "nothing under it"),
        (PAIR + "judgments:\n  gg:\n    - [Cost, Time, 3]\n", 5, "no comparison 'gg'"),
        (PAIR + "judgments:\n  - [Cost, Time, 3]\n", 5, "such as 'g:'"),
        (PAIR + "weights: {Cost: 0.6, Time: 0.4}\n", 4, "such as 'g:'"),
        (PAIR + "weights:\n  g: {Cost: 60%, Time: 40}\n", 5, "% sign"),
        (PAIR + "weights:\n  g:\n    Cost: 1.200 €\n    Time: 800 €\n", 6, "could be 1200 or 1.2000"),
        (HEAD + "criteria:\n  Cost: [Price]\njudgments:\n  Cost: [[X, Y, 2]]\n", 6, "only 'Price' under it"),
        (
            PAIR + "weights: {g: [1, 2]}\njudgments:\n  g: [[Cost, Time, 3]]\n",
            6,
            "both judgments and weights",
        ),
        (PAIR + "weights:\n  g:\n    Cost: 1\n    Tiem: 2\n", 7, "Did you mean 'Time'"),
        (PAIR + "weights:\n  g:\n    Cost: 1,200\n    Time: 2\n", 6, "could be 1200 or 1.2000"),
        (PAIR + "weights:\n  g: {Cost: 1,200, Time: 2}\n", 5, "comma splits a number"),
        (PAIR + "alternatives: [X, Y]\nmeasures:\n  Cost: {values: [1, 2]}\n", 6, "better"),
        (
            PAIR + "respondents: [Ana]\njudgments:\n  g:\n    Anna: [[Cost, Time, 3]]\n",
            7,
            "Did you mean 'Ana'",
        ),
        (
            HEAD + "clusters:\n  C: [Cost, Time]\nlinks:\n  Cost: [Time]\n  Time: [Cots]\n",
            7,
            "Did you mean 'Cost'",
        ),
    ],
)
def test_invalid_file_error_gives_line(text, line, message):
    with pytest.raises(AhpError, match=f"^m.yaml, line {line}: .*{re.escape(message)}"):
        parse_model(text)


@pytest.mark.parametrize(
    "table",
    [
        "name,Price,Looks\nA,1.5,good\nB,3,poor\n",
        "Offers;;\n\nname;looks ;PRICE;Remark\nA;Good;1,5;\nB;poor;3;late\n",
        ",name,Price,Looks\n0,A,1.5,good\n1,B,3,poor\n",
        'name,Price,Looks\nA,$600.50,good\nB,"$1,201",poor\n',
        "name;Price;Looks\nA;600,5 €;good\nB;1.201 €;poor\n",
        "name;Price;Looks\nA;1 250,5;good\nB;2 501;poor\n",
        "Price\tLooks\tOffer\n1.5\tgood\tA\n3\tpoor\tB\n",
    ],
)
def test_external_table_supplies_alternatives_and_data(table, tmp_path):
    (tmp_path / "t.csv").write_text(table)
    (tmp_path / "m.yaml").write_text(RATED + "table: t.csv")
    study = load_model(tmp_path / "m.yaml")
    assert study.model.alternatives == ("A", "B")
    assert_allclose(analyze(study).decision.scores, [2 / 3, 1 / 3])
    assert [file.path.name for file in study.source.files] == ["m.yaml", "t.csv"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("A,1,good\nB,2,por", "cell C3.*Did you mean 'poor'"),
        ("A,1,good\nB,two,poor", "cell B3.*where a number belongs"),
        ("A,1,good\nA,2,poor", "cell A3.*listed twice"),
        ('A,"1,200",good\nB,800,poor', "cell B2.*could be 1200"),
        ("A,1,good\nB,2,poor\nTotal,3,poor", "cell A4.*looks like a summary"),
    ],
)
def test_invalid_table_error_gives_cell(rows, message, tmp_path):
    (tmp_path / "t.csv").write_text(f"name,Price,Looks\n{rows}\n")
    (tmp_path / "m.yaml").write_text(RATED + "table: t.csv")
    with pytest.raises(AhpError, match=f"t.csv, {message}"):
        load_model(tmp_path / "m.yaml")


def test_table_outside_model_directory_or_from_upload_is_rejected(tmp_path, monkeypatch):
    (tmp_path / "t.csv").write_text("name,Price,Looks\nA,1,good\n")
    (tmp_path / "inner").mkdir()
    for path in ("../t.csv", tmp_path / "t.csv"):
        with pytest.raises(AhpError, match="outside the model's directory"):
            read_model_file("m.yaml", f"{RATED}table: {path}".encode(), directory=tmp_path / "inner")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(AhpError, match="not a file on disk"):
        parse_model(RATED + "table: t.csv")


def test_is_model_file_detects_by_content():
    assert is_model_file("standard input", STORED_MODEL.read_text().encode("utf-16"))
    assert not is_model_file("a.txt", b"Weights: cost, time;;\n;Cost;Time\nCost;1;3\nTime;1/3;1\n")


SURVEY = "respondent,comparison,a,b,value\n1,criteria,running cost,LOOKS,3\n2,criteria,looks,running cost,1/3\n1,{},y,x,4\n"
SURVEY_MODEL = HEAD + "criteria: [Running Cost, Looks]\nalternatives: [X, Y]\n"


def analyze_model_and_survey(cli, tmp_path, model, survey):
    (tmp_path / "m.yaml").write_text(model)
    (tmp_path / "s.csv").write_text(survey)
    return cli("analyze", tmp_path / "m.yaml", tmp_path / "s.csv", "--json")


@pytest.mark.parametrize(
    "extra_lines",
    [
        "weights: {Looks: [1, 1]}",
        "judgments: {Looks: [[X, Y, 1]]}",
        "respondents: {1: 2, 2: 1}\nweights: {Looks: [1, 1]}",
        "respondents: {1: 2, 2: 1}\njudgments: {Looks: [[X, Y, 1]]}",
    ],
)
def test_survey_is_merged_with_model_by_name(extra_lines, cli, tmp_path):
    result = analyze_model_and_survey(
        cli, tmp_path, SURVEY_MODEL + extra_lines, SURVEY.format("RunningCost")
    ).json
    assert result["alternatives"]["X"]["score"] == pytest.approx(0.75 * 0.2 + 0.25 * 0.5)
    assert len(result["comparisons"][0]["respondents"]) == 2


@pytest.mark.parametrize(
    ("extra_lines", "name", "message"),
    [
        ("", "Runing cost", "Did you mean 'Running Cost'"),
        ("weights: {Looks: [1, 1]}", "Looks", "both judgments and weights"),
        ("judgments: {Looks: [[X, Y, 1]]}", "Looks", "both in the model file and in the survey"),
        ("respondents: {1: 2}", "Looks", "no weight to '2'"),
    ],
)
def test_survey_that_conflicts_with_model_is_rejected(extra_lines, name, message, cli, tmp_path):
    run = analyze_model_and_survey(cli, tmp_path, SURVEY_MODEL + extra_lines, SURVEY.format(name))
    assert run.status == 2 and message in run.err


def test_study_without_model_is_saved_with_inferred_model():
    model = generate_hierarchy(0)
    study = model.study(generate_judgments(model, 0))
    assert_studies_equal(parse_model(serialize_model(replace(study, model=None))), study)


@pytest.mark.parametrize(
    ("name", "heading"),
    [("laptop", "Chance of first"), ("suppliers", "Share of ideal"), ("commute", "In cluster")],
)
def test_analyze_command_prints_ranking(name, heading, cli, examples):
    scores = cli("analyze", examples / f"{name}.yaml", "--json").json["alternatives"]
    out = cli("analyze", examples / f"{name}.yaml").out
    best = max(scores, key=lambda alternative: scores[alternative]["score"])
    assert heading in out and re.search(rf"1 +{best} +{scores[best]['score']:.4f}", out)


@pytest.mark.parametrize("count", [2, 60])
def test_ambiguous_three_decimal_number_round_trips(count):
    values = [1.125, *range(800, 799 + count)]
    model = Model.hierarchy(
        "g", ["c"], [f"a{index}" for index in range(count)], measures={"c": Measure(values)}
    )
    assert parse_model(serialize_model(model.study())).model.measures["c"].values == tuple(values)


@pytest.mark.parametrize(
    ("weights", "first", "expects_note"),
    [
        ("60%, 40%, 0", 0.6, False),
        ("5, 3, 2", 0.5, False),
        ("0.333, 0.333, 0.333", 1 / 3, False),
        ("1.125, 2, 1.875", 0.225, True),
        ("0.3, 0.03, 0.3", 0.3 / 0.63, True),
        ("60%, 60%, 30%", 0.4, True),
        ("0.6, 30, 0.1", 0.6 / 30.7, True),
        ("30, 3, 30", 30 / 63, True),
    ],
)
def test_fixed_weights_get_note_only_for_unexpected_total(weights, first, expects_note):
    decision = analyze(parse_model(HEAD + f"criteria: [A, B, C]\nweights: {{g: [{weights}]}}")).decision
    assert decision.global_weights[0] == pytest.approx(first)
    assert bool(decision.notes) == expects_note


def test_criterion_with_two_parents_gets_note():
    text = "criteria: {A: [P, Other], B: [Other]}\nalternatives: [X, Y]\n"
    decision = analyze(
        parse_model(HEAD + text + "weights: {g: [1, 1], A: [1, 1], P: [1, 0], Other: [0, 1]}")
    ).decision
    assert_allclose(decision.scores, [0.25, 0.75])
    assert "one criterion, judged once: 'Other'" in decision.notes[0]


def test_network_with_implicit_goal_cluster_round_trips():
    text = "clusters: {C: [P, Q], W: [X, Y]}\nlinks: {g: [C], C: [W]}\nalternatives: [W]\n"
    study = parse_model(HEAD + text + "weights: {g: [3, 1], P: [1, 1], Q: [1, 4]}")
    assert_allclose(analyze(study).decision.scores, [0.425, 0.575])
    assert_studies_equal(parse_model(serialize_model(study)), study)


def test_escaped_surrogate_pair_is_one_character_and_escaped_backslash_is_kept():
    text = r'{"format": 1, "goal": "G", "criteria": ["\ud83d\ude00", "\\ud83d", "\u00e9"]}'
    assert read_model_file("m.yaml", text.encode()).model.leaves == ("😀", r"\ud83d", "é")
