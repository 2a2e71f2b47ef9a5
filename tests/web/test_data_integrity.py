"""Through the HTTP API: conflicting writes, names that survive the export, and respondent labels."""

import html
import io
import re
import zipfile

import pytest

from ahpkit import analyze, read
from ahpkit.web.form_review import review_form
from ahpkit.web.survey_form import SurveyForm
from tests.support.serving import TRIP_FORM, make_ratio_function


@pytest.mark.parametrize("writes", [[(3, 10), (None, 20)], [(None, 20), (3, 10)]])
def test_judgment_overrides_later_skip_in_either_arrival_order(server, writes):
    respondent = server.create_study().add_respondent()
    for signed_grade, sequence_number in writes:
        assert (
            respondent.send_judgment(respondent.questions[0], signed_grade, stamp=sequence_number).status_code
            == 200
        )
    assert respondent.get_payload()["questions"][0]["lead"] == 3


def test_late_background_request_fills_only_unanswered_questions(server):
    respondent = server.create_study(background="Town\nWard\nRole").add_respondent()
    respondent.post("background", answers={"Town": "Oslo", "Ward": "4"}, stamp=20)
    respondent.post("background", answers={"Ward": ""}, stamp=30)
    respondent.post("background", answers={"Town": "Bergen", "Ward": "3", "Role": "Nurse"}, stamp=10)
    assert [question["answer"] for question in respondent.get_payload()["background"]] == [
        "Oslo",
        "",
        "Nurse",
    ]


@pytest.mark.parametrize(
    "fields",
    [
        {"outline": "Misc\nMisc.\nCost"},
        {"outline": "Прочее...\nпрочее\nCost"},
        {"outline": "Cost\n  Misc\n  Misc.\nTime"},
        {"goal": "Cost.", "outline": "Cost\n  Fuel\n  Tolls\nTime"},
        {"alternatives": "Acme Inc\nAcme Inc."},
        {"background": "Dept\nDept."},
        {"background": "Value."},
        {"model": "format: 1\ngoal: A trip\ncriteria: [Misc, Misc., Cost]"},
    ],
)
def test_form_rejects_names_that_reader_would_merge(server, fields):
    response = server.post("/new", TRIP_FORM | fields)
    assert response.status_code == 422
    assert "Rename one of them" in response.text


@pytest.mark.parametrize(
    "outline",
    [
        "Misc.\nCost\nTime",
        "Cost\n  Misc.\n  Fuel\nTime\n  Misc.\n  Delay",
        "Cost\n  Misc\n  Fuel\nTime\n  Misc.\n  Delay",
        "Cost\n  Fuel\n  Cost.\nTime",
        "a\nA\nb",
        "C\nC++\nC#",
        "1.5\n15\n.15",
    ],
)
def test_export_of_accepted_names_reads_back(server, tmp_path, outline):
    confirmed = list(review_form(SurveyForm(outline=outline, goal=TRIP_FORM["goal"])).warnings)
    study = server.create_study(outline=outline, confirmed=confirmed)
    study.add_respondent().complete_survey(lambda left, right: 2 if left < right else 0.5)
    paths = study.save_exports(tmp_path)
    items = {item for result in analyze(read(*paths)).comparisons for item in result.items}
    assert items == set(outline.split())


@pytest.mark.parametrize("subset", ["all", "finished"])
def test_respondent_label_is_same_on_every_page_when_numbers_have_gaps(server, subset):
    study = server.create_study()
    study.create_links("Never answers")
    respondents = {number: study.add_respondent() for number in range(2, 15)}
    respondents[2].send_judgment(respondents[2].questions[0], 1)
    for number in range(3, 14):
        respondents[number].complete_survey(make_ratio_function(Cost=8, Time=4, Comfort=2, Risk=1))
    for question in respondents[14].questions:  # Cyclic judgments, which screening flags.
        respondents[14].send_judgment(
            question, 8 if (question["left"] - question["right"]) in (-1, -3, 2) else -8
        )
    respondents[14].post("finish")
    study.post("/people/3/delete")

    def find_labels(text):
        return set(re.findall(r"\br\d+\b", html.unescape(re.sub(r"<[^>]*>", " ", text))))

    params = {"people": subset}
    expected = {f"r{number}" for number in range(4, 15)} | ({"r2"} if subset == "all" else set())
    assert {row["respondent"] for row in study.get_judgments(**params)} == expected
    assert find_labels(study.get("/people").text) == expected | {"r1", "r2"}
    assert "r14" in find_labels(study.get("/results", params=params).text)
    assert {"r14"} <= find_labels(study.get("/report", params=params).text) <= expected
    with zipfile.ZipFile(io.BytesIO(study.get("/report.xlsx", params=params).content)) as workbook:
        text = "".join(workbook.read(name).decode() for name in workbook.namelist() if name.endswith(".xml"))
    assert find_labels(text) == expected


def test_upload_page_asks_about_proportions_and_applies_choice(server):
    content = b"a,b,value\nA,B,0.9\nB,C,0.9\nC,D,0.9\nA,C,0.9\nB,D,0.9\nA,D,0.9\n"
    path = server.upload_file("shares.csv", content)
    assert 'name="codes" value="proportions"' in server.get(path).text
    server.post(path, {"codes": "proportions"})
    assert "A ranks first" in server.get(f"{path}/results").text
