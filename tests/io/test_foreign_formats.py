"""pyAHP's JSON, R's .ahp files and the BPMSG template. All but the public template are invented."""

import json

import pytest

import ahpkit
from ahpkit.errors import AhpError
from ahpkit.io.reader import inspect_inputs, read
from ahpkit.report.renderers.inspection import render_inspection_html
from tests.io.reading import (
    RESPONDENT_1,
    RESPONDENT_2,
    assert_judgments,
    build_text_file,
    build_workbook,
    format_notes,
    get_judgments,
)

PYAHP = {
    "name": "Trip",
    "method": "approximate",
    "criteria": ["Cost", "Comfort"],
    "subCriteria": {"Comfort": ["Seat", "Noise"]},
    "alternatives": ["Bus", "Train"],
    "preferenceMatrices": {
        "criteria": [[1, 3], [0.33, 1]],
        "subCriteria:Comfort": [[1, 1], [1, 1]],
        "alternatives:Cost": [[1, 4], [0.25, 1]],
        "alternatives:Seat": [[1, 0.25], [4, 1]],
        "alternatives:Noise": [[1, 1], [1, 1]],
    },
}

R_MODEL = """
    Version: 2.0
    Alternatives: &all
      Bus: {fare: 3}
      Train: {fare: 8}
    Goal:
      name: Trip
      preferences:
        pairwise:
          - [Cost, Comfort, 3]
      children:
        Cost:
          preferences:
            pairwise:
              - [Train, Bus, 1/4]
          children: *all
        Comfort:
          preferences:
            score:
              - Bus: 0
              - Train: 5
          children: *all
    """


def read_json(content):
    return read(build_text_file(json.dumps(content), "model.json"))


def test_read_pyahp_gives_the_hierarchy_and_names_its_method():
    study = read_json(PYAHP)
    assert ahpkit.analyze(study).decision.scores[0] == pytest.approx(0.75 * 0.8 + 0.125 * 0.2 + 0.125 * 0.5)
    assert "method='column'" in format_notes(study)


@pytest.mark.parametrize(
    ("matrices", "message"),
    [
        ({"criteria": [[1, 3], [1]]}, "not square"),
        ({"criteria": [[1, "big"], [1, 1]]}, "row 1, column 2: found 'big'"),
        ({"criteria": [[1, 3], [3, 1]]}, "'Trip'"),
        ({"alternatives:Cots": [[1, 1], [1, 1]]}, "Did you mean 'Cost'"),
        ([], "must be a JSON object"),
    ],
)
def test_read_invalid_pyahp_raises_with_the_cause(matrices, message):
    with pytest.raises(AhpError, match=message):
        read_json(PYAHP | {"preferenceMatrices": matrices})


@pytest.mark.parametrize("name", ["trip.ahp", "trip.yml", "trip.txt"])
def test_read_r_model_gives_scores_under_any_suffix(name):
    assert ahpkit.analyze(read(build_text_file(R_MODEL, name))).decision.scores == pytest.approx([0.6, 0.4])


def test_read_r_function_awaits_judgments():
    text = R_MODEL.replace(
        "pairwise:\n              - [Train, Bus, 1/4]", "scoreFunction: function(a) stop(a$fare)"
    )
    study = read(build_text_file(text, "trip.ahp"))
    assert "Awaiting judgments: 'Cost'" in format_notes(study)
    assert ([comparison.name for comparison in study.comparisons], list(study.model.weights)) == (
        ["Trip"],
        ["Comfort"],
    )


def test_read_r_group_gives_weighted_respondents_and_mean_scores():
    text = """
        Version: 2.0
        Goal:
          decision-makers: [{Ana: 3/4}, {Bo: 0.25}]
          preferences:
            Ana: {pairwise: [[Cost, Time, 3]]}
            Bo: {pairwise: [[Time, Cost, 2]]}
          children:
            Cost:
              preferences:
                Ana: {pairwise: [[Fare, Other, 4]]}
                Bo: {priority: [{Fare: 0}, {Other: 1}]}
              children: {Fare: , Other: }
            Time:
              children: {Wait: , Other: }
        """
    study = read(build_text_file(text, "trip.ahp"))
    assert_judgments(study, {("Cost", "Time"): 3}, {("Cost", "Time"): 1 / 2})
    assert study.respondent_weights.tolist() == [0.75, 0.25]
    assert study.model.weights["Cost"] == pytest.approx({"Fare": 0.6, "Other (Cost)": 0.4})


def test_read_r_version_1_gives_judgments():
    text = "Version: 1.0\nGoal:\n  preferences:\n    - [Cost, Time, 0.33]\n  children:\n    Cost:\n    Time:"
    assert get_judgments(read(build_text_file(text, "old.ahp"))) == pytest.approx({("Cost", "Time"): 1 / 3})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1/4", "sqrt(2)", "line 14: expected a number"),
        ("[Train,", "[Trian,", "line 14: .*Did you mean 'Train'"),
        ("score:", "pairwise: []\n            score:", "exactly one of"),
        ("Goal:", "Aim:", "Expert Choice"),
    ],
)
def test_read_invalid_r_model_raises_with_the_cause(old, new, message):
    with pytest.raises(AhpError, match=message):
        read(build_text_file(R_MODEL.replace(old, new), "trip.ahp"))


def build_bpmsg_workbook(participants, count, scale=1):
    """Build the cells of the template that the reader uses. A participant is (name, weight, three answers)."""
    title = ["AHP Analytic Hierarchy Process"]
    sheets = {"Summary": [title, ["n=", 3, "Scale:", scale], ["N=", count], ["Author", "Cleo Marsh"]]}
    for number, (name, weight, answers) in enumerate(participants, 1):
        pairs = [(1, 2), (1, 3), (1, 4), (2, 3)]
        cells = [*answers[:2], ("A", 9), answers[2]]
        sheets[f"In{number}"] = [
            [*title, "n=", 3],
            ["n", "Criteria", "Comment"],
            *([index, item] for index, item in enumerate(["Cost", "Time", "Risk", ""], 1)),
            ["", name, weight],
            ["", "Name", "Weight"],
            ["", "i", "j", "- A or B", "(1-9)"],
            *(["", *pair, *answer] for pair, answer in zip(pairs, cells, strict=True)),
        ]
    return build_workbook(sheets)


PARTICIPANTS = [
    ("Ana Lopez", 2, [("A", 3), ("a", 5), ("B", 2)]),
    ("Bo Berg", 1, [("B", 7), ("", 1), ("A", 9)]),
    ("Dan Frost", 1, [("A", 2), ("", ""), ("A", 2)]),
]


def test_read_bpmsg_gives_the_counted_participants_without_their_names():
    workbook = build_bpmsg_workbook(PARTICIPANTS, count=2, scale=3)
    study = read(workbook)
    assert_judgments(study, RESPONDENT_1, RESPONDENT_2)
    assert (list(study.respondents), study.respondent_weights.tolist()) == (["1", "2"], [2, 1])
    assert "rescale='square-root'" in format_notes(study)
    page = render_inspection_html(inspect_inputs([workbook]))
    assert "Risk" in page
    assert [name for name in ("Lopez", "Berg", "Frost", "Marsh") if name in page] == []


def test_read_bpmsg_blank_is_missing_instead_of_equal():
    study = read(build_bpmsg_workbook(PARTICIPANTS, count=3))
    assert get_judgments(study, 0, 2) == {("Cost", "Time"): 2, ("Risk", "Time"): 0.5}
    assert "pairs without an answer (1)" in format_notes(study)


def test_read_public_bpmsg_template_matches_its_printed_weights(data):
    [result] = ahpkit.analyze(data / "bpmsg-template/AHPcalc.xlsx", random_index="alonso-lamata").comparisons
    assert result.weights == pytest.approx([0.133594, 0.061401, 0.310242, 0.494763], abs=1e-5)
    assert result.cr == pytest.approx(0.028876, abs=1e-5)
