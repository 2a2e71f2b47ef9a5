"""Editing a study that has responses."""

import html
import re
from fractions import Fraction

import pytest

from tests.support.serving import RespondentClient, extract_text, make_ratio_function

FORM = {
    "goal": "A park",
    "outline": "Cost\nAcessibility\n  Bus\n  Ramp\nShade",
    "background": "Role\n  Nurse\n  Doctr\nTown",
}
WEIGHTS = {"Cost": 8, "Acessibility": 4, "Shade": 1, "Bus": 1, "Ramp": 5}


@pytest.fixture
def answered_study(server):
    study = server.create_study(**FORM)
    respondent = study.add_respondent()
    respondent.post("background", answers={"Role": "Doctr", "Town": "Ely"}, stamp=1)
    respondent.complete_survey(make_ratio_function(**WEIGHTS))
    return study, respondent


def get_suggested_renames(response):
    selects = re.findall(r'(?s)<select name="(rename:.*?)">.*?value="([^"]*)" selected', response.text)
    return {html.unescape(name): html.unescape(value) for name, value in selects}


def assert_judgments_match(study, weights):
    for version in ("first", "revised"):
        rows = study.get_judgments(answers=version)
        assert len(rows) == 4
        for row in rows:
            assert float(Fraction(row["value"])) == pytest.approx(weights[row["a"]] / weights[row["b"]])


def test_rename_needs_confirmation_and_keeps_responses_and_open_pages(answered_study):
    study, respondent = answered_study
    edit = FORM | {
        "outline": FORM["outline"].replace("Acess", "Access"),
        "background": "Job\n- Nurse\n- Cook\n- Doctor\nTown",
    }
    response = study.post("/edit", edit)
    renames = get_suggested_renames(response)
    assert response.status_code == 409 and list(renames.values()) == ["Accessibility", "Job", "Doctor"]
    assert "Acessibility" in study.get("/answers.csv").text

    assert study.post("/edit", edit | renames).status_code == 303
    assert_judgments_match(study, WEIGHTS | {"Accessibility": 4})
    assert {(row["comparison"], row["Job"], row["Town"]) for row in study.get_judgments()} == {
        ("A park", "Doctor", "Ely"),
        ("Accessibility", "Doctor", "Ely"),
    }
    assert study.post("/edit", edit | {"title": "A later edit"}).status_code == 303
    assert respondent.send_judgment(respondent.questions[0], 1).status_code == 200


@pytest.mark.parametrize(
    "outline",
    [
        "Shade\nAcessibility\n  Ramp\n  Bus\nCost",
        "Noise\nCost\n  Build\n  Upkeep\nShade\nAcessibility\n  Ramp\n  Gate\n  Bus",
    ],
    ids=["reordered", "items and a comparison inserted"],
)
def test_judgments_follow_their_items(answered_study, server, outline):
    study, respondent = answered_study
    other_study = server.create_study(**FORM)
    other_study.add_respondent().complete_survey(make_ratio_function(**WEIGHTS))
    assert study.post("/edit", FORM | {"outline": outline}).status_code == 303
    assert_judgments_match(study, WEIGHTS)
    assert_judgments_match(other_study, WEIGHTS)
    assert (
        respondent.send_judgment(respondent.questions[0], 1).status_code == 409
    )  # Its indices are outdated.
    assert sum("lead" in question for question in respondent.get_payload()["questions"]) == 4


def test_two_renames_cannot_merge_items(answered_study):
    study, _ = answered_study
    edit = FORM | {"outline": "Price\nAcessibility\n  Bus\n  Ramp\nTrees"}
    renames = get_suggested_renames(study.post("/edit", edit))
    assert study.post("/edit", edit | dict.fromkeys(renames, "Price")).status_code == 409
    assert study.post("/edit", edit | dict(zip(renames, ["Trees", "Price"], strict=True))).status_code == 303
    assert_judgments_match(study, WEIGHTS | {"Trees": 8, "Price": 1})


@pytest.mark.parametrize(
    "edit",
    [
        {"outline": "Cost\nAcessibility\n  Bus\n  Ramp"},
        {"outline": "Cost\nAcessibility\n  Bus\n  Ramp\n  Shade"},
        {"outline": "Cost\nAcessibility\nShade\nBus\nRamp"},
        {"scale": "saaty9"},
        {"design": "shortened"},
        {"background": "Role\n  Nurse\n  Doctr"},
        {"background": "Role\n  Nurse\n  Doctr\nTown\n  York\n  Bath"},
        {"alone": "yes"},
    ],
    ids=str,
)
def test_edit_that_would_lose_responses_returns_409(server, answered_study, edit):
    study, _ = answered_study
    export = study.get("/answers.csv").text
    response = study.post("/edit", FORM | edit)
    assert response.status_code == 409 and "Save as a copy" in response.text
    assert not get_suggested_renames(response) and study.get("/answers.csv").text == export
    assert server.create_study(**FORM).post("/edit", FORM | edit).status_code == 303


DESIGN_WEIGHTS = {
    "Cost": 8,
    "Time": 4,
    "Risk": 2,
    "Noise": 2,
    "Shade": 4,
    "Size": 1,
    "Bus": 1,
    "Car": 3,
    "Air": 4,
}
DESIGN_OUTLINE = "Cost\nTime\n  Bus\n  Car\nRisk\nNoise\nShade\nSize"


def get_answered_ratios(respondent):
    """Return the ratio that the respondent's page shows for each pair of names, or None if it is unanswered."""
    respondent.payload, ratios = respondent.get_payload(), {}
    for question in respondent.payload["questions"]:
        left, right = respondent.get_item_names(question)
        grade = question.get("lead")
        ratio = None if grade is None else (abs(grade) + 1) ** (1 if (grade > 0) == (left < right) else -1)
        ratios[min(left, right), max(left, right)] = ratio
    return ratios


def complete_design(respondent):
    respondent = RespondentClient(respondent.server, respondent.token)
    if respondent.payload["design"] == "best-worst":
        respondent.complete_best_worst_survey(DESIGN_WEIGHTS)
    else:
        respondent.complete_survey(make_ratio_function(**DESIGN_WEIGHTS))


@pytest.mark.parametrize("design", ["all-pairs", "shortened", "adaptive", "best-worst"])
def test_respondent_keeps_pairs_and_is_asked_only_about_new_item(server, design):
    form = {"goal": "A route", "outline": DESIGN_OUTLINE, "design": design}
    study = server.create_study(**form)
    respondents = [study.add_respondent() for _ in range(2)]
    for respondent in respondents:
        complete_design(respondent)
    original_ratios = list(map(get_answered_ratios, respondents))

    def assert_export_matches_weights():
        rows = study.get_judgments()
        assert len(rows) == sum(map(len, original_ratios))
        for row in rows:
            assert float(Fraction(row["value"])) == DESIGN_WEIGHTS[row["a"]] / DESIGN_WEIGHTS[row["b"]]

    reordered = "Size\nShade\nRisk\nTime\n  Car\n  Bus\nCost\nNoise"
    assert study.post("/edit", form | {"outline": reordered}).status_code == 303
    assert list(map(get_answered_ratios, respondents)) == original_ratios
    assert all(respondent.payload["finished"] for respondent in respondents)
    assert_export_matches_weights()

    edit = form | {"outline": f"Air\n{reordered}"}
    if design == "best-worst":
        [warning] = re.findall(r'name="confirmed" value="(.*?)"', study.post("/edit", edit).text)
        edit["confirmed"] = html.unescape(warning)
        assert "will not count under 'A route'" in edit["confirmed"]
    assert study.post("/edit", edit).status_code == 303
    for respondent, original in zip(respondents, original_ratios, strict=True):
        ratios = get_answered_ratios(respondent)
        added_pairs = ratios.keys() - original.keys()
        assert ratios == original | dict.fromkeys(added_pairs)
        assert len(added_pairs) >= 2 and all("Air" in pair for pair in added_pairs)
    assert_export_matches_weights()

    complete_design(respondents[0])
    result = study.get("/report.json").json()["comparisons"][0]
    assert result["weights"] == pytest.approx({item: DESIGN_WEIGHTS[item] / 25 for item in result["weights"]})
    assert "Cost 32.0%" in extract_text(study.get("/results"))


def test_page_from_before_renames_cannot_store_judgment_under_other_items(server):
    study = server.create_study(outline="Cost\nTime")
    respondent = study.add_respondent()
    respondent.complete_survey(make_ratio_function(Cost=3, Time=1))
    for outline in ("Price\nTime", "Price\nCost", "Time\nCost", "Cost\nTime"):
        edit = {"goal": "A trip", "outline": outline}
        study.post("/edit", edit | get_suggested_renames(study.post("/edit", edit)))
    assert [(row["a"], float(Fraction(row["value"]))) for row in study.get_judgments()] == [("Cost", 1 / 3)]
    assert respondent.send_judgment(respondent.questions[0], 1).status_code == 409


def test_changed_design_replaces_plan_of_respondent_without_judgments(server):
    form = {"goal": "A route", "outline": DESIGN_OUTLINE}
    study = server.create_study(**form, design="adaptive", pair_budget="16")
    respondent = study.add_respondent()
    assert study.post("/edit", form | {"design": "shortened"}).status_code == 303
    assert len(respondent.get_payload()["questions"]) == 9 + 1
