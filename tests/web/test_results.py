import html
import io
import re
import zipfile

import numpy as np
import openpyxl
import pytest

from tests.support.serving import RespondentClient, extract_text, make_ratio_function

LAPTOP_FORM = {
    "goal": "A laptop",
    "outline": "Price\nQuality\n  Screen\n  Battery\n  Keys",
    "alternatives": "Aero\nBrick\nCirrus",
}


def add_noisy_respondents(study, respondent_count, seed=0):
    rng = np.random.default_rng(seed)
    for _ in range(respondent_count):
        study.add_respondent().complete_survey(
            lambda left, right: len(left) / len(right) * rng.lognormal(0, 0.7)
        )


def read_workbook_numbers(content):
    sheets = openpyxl.load_workbook(io.BytesIO(content), read_only=True)
    return {
        sheet.title: [cell for row in sheet.values for cell in row if isinstance(cell, float)]
        for sheet in sheets
    }


@pytest.mark.parametrize(
    "fields",
    [
        LAPTOP_FORM,
        {
            "outline": "\n".join(["NA", "=1+1", "007", "가격", "a, b", "None", "-x", "pas\xadted\u200e"]),
            "design": "shortened",
        },
    ],
    ids=["hierarchy", "shortened, special characters"],
)
def test_export_gives_same_numbers_on_command_line(server, cli, tmp_path, fields):
    study = server.create_study(**fields)
    add_noisy_respondents(study, 6)
    report = tmp_path / "report.xlsx"
    result = cli("analyze", *study.save_exports(tmp_path), "--json", "--report", report).json

    web_numbers, cli_numbers = (
        read_workbook_numbers(study.get("/report.xlsx").content),
        read_workbook_numbers(report.read_bytes()),
    )
    assert web_numbers.keys() == cli_numbers.keys() and sum(map(len, web_numbers.values())) > 50
    for sheet, numbers in cli_numbers.items():
        assert web_numbers[sheet] == pytest.approx(numbers, abs=1e-9), sheet
    text = extract_text(study.get("/results"))
    for comparison in result["comparisons"]:
        for item, weight in comparison["weights"].items():
            low, high = comparison["intervals"][item]
            assert f"{item} {weight:.1%} {100 * low:.1f} to {100 * high:.1f}" in text


def test_results_update_after_judgment_and_deletion(server):
    study = server.create_study(outline="Cost\nTime")
    assert "Results will appear" in study.get("/results").text
    study.add_respondent().complete_survey(make_ratio_function(Cost=3, Time=1))
    first = study.get("/results")
    assert "Cost 75.0%" in extract_text(first)
    params = {"seen": re.search(r'data-etag="(.+?)"', first.text)[1]}
    assert study.get("/results", params=params).status_code == 204

    unfinished = study.add_respondent()
    unfinished.send_judgment({"comparison": 0, "left": 0, "right": 1}, -2)
    assert "Cost 50.0%" in extract_text(study.get("/results", params=params))
    assert "Cost 75.0%" in extract_text(study.get("/results", params={"people": "finished"}))
    study.post("/people/1/delete")
    assert "Cost 25.0%" in extract_text(study.get("/results"))


def test_disconnected_comparison_does_not_hide_others(server, cli, tmp_path):
    study = server.create_study(**LAPTOP_FORM)
    respondent = study.add_respondent()
    respondent.send_judgment(respondent.questions[1], 1)
    assert "too few answers" in study.get("/results").text
    respondent.send_judgment({"comparison": 0, "left": 0, "right": 1}, 3)
    text = extract_text(study.get("/results"))
    assert "Price 80.0%" in text and "Overall" not in text
    assert "needs more answers for 'Quality'" in text and "model file" not in text.partition("Downloads")[0]
    assert "there is no consistency ratio" in text
    assert "'Quality' is left out" in extract_text(study.get("/report"))

    study.add_respondent().send_judgment(respondent.questions[1], 2)
    assert "answers.csv?linked=true" in study.get("/results").text
    assert "ahpkit analyze A-laptop-answers-linked.csv A-laptop-model.yaml" in extract_text(
        study.get("/report.html")
    )
    assert len(study.get_judgments()) == 3
    [result] = cli("analyze", *study.save_exports(tmp_path, linked=True), "--json").json["comparisons"]
    assert result["weights"] == pytest.approx({"Price": 0.8, "Quality": 0.2})


def test_flagged_respondent_is_shown_by_id_only(server):
    study = server.create_study()
    for _ in range(4):
        study.add_respondent().complete_survey(make_ratio_function(Cost=8, Time=4, Comfort=2, Risk=1))
    [link] = study.create_links("Ana Quispe")
    RespondentClient(server, link.partition("#")[2]).complete_survey(lambda *_: 1)
    assert "r5 , on A trip : Full reliability weight. Every judgment is 'equal'" in extract_text(
        study.get("/results")
    )
    for path in ("/results", "/report", "/answers.csv"):
        assert "Quispe" not in study.get(path).text


def test_group_comparison_excludes_free_text_from_report(server, cli, tmp_path):
    study = server.create_study(outline="Cost\nTime", background="Role\n  Nurse\n  Doctor\nComment")
    for role, ratio in [
        ("Nurse", 5),
        ("Nurse", 6),
        ("Nurse", 7),
        ("Doctor", 1 / 5),
        ("Doctor", 1 / 6),
        ("Doctor", 1 / 7),
    ]:
        respondent = study.add_respondent()
        respondent.post("background", answers={"Role": role, "Comment": "Wombat"}, stamp=1)
        respondent.complete_survey(make_ratio_function(Cost=ratio, Time=1))
    assert "Cost weighs more for 'Nurse'" in extract_text(study.get("/results", params={"by": "Role"}))
    assert "Cost weighs more for 'Nurse'" in " ".join(
        cli("analyze", *study.save_exports(tmp_path), "--by", "Role").out.split()
    )
    text = extract_text(study.get("/results", params={"by": "Role"}))
    assert re.search(
        "different winners: (Cost for Nurse; Time for Doctor|Time for Doctor; Cost for Nurse)", text
    )
    assert re.search(r"Nurse Cost 85\.\d%", text) and re.search(r"Doctor Time 85\.\d%", text)
    assert "Nurse" in study.get("/report", params={"by": "Role"}).text
    assert "Wombat" not in study.get("/report", params={"by": "Comment"}).text


@pytest.mark.parametrize("name", ["laptop.yaml", "commute.yaml"])
def test_single_respondent_ranking_matches_command_line(server, cli, examples, tmp_path, name):
    study = server.create_study(
        is_open=False, alone="yes", model=(examples / name).read_text(encoding="utf-8")
    )
    owner = RespondentClient(server, re.search(r'data-token="(\w+)"', study.get("/decide").text)[1])
    assert "Overall ranking" not in study.get("/feedback").text
    owner.complete_survey(lambda left, right: len(left) ** 2 / len(right) ** 2)
    scores = cli("analyze", *study.save_exports(tmp_path), "--json").json["alternatives"]
    for path in ("/feedback", "/results"):
        ranking = extract_text(study.get(path)).partition("Overall ranking")[2]
        assert all(f"{name} {alternative['score']:.1%}" in ranking for name, alternative in scores.items())
    assert "/answer#" not in study.get().text
    assert study.post("/people", {"labels": "Ana"}).status_code == 422


def test_each_group_has_its_own_overall_ranking(server):
    study = server.create_study(
        outline="Cost\nTime", alternatives="Bus\nTrain", background="Role\n- Nurse\n- Cook"
    )
    for role, ratio in [("Nurse", 3), ("Cook", 1 / 4)] * 2:
        respondent = study.add_respondent()
        respondent.post("background", answers={"Role": role}, stamp=1)
        respondent.complete_survey(make_ratio_function(Cost=1, Time=1, Bus=ratio, Train=1))
    text = extract_text(study.get("/results", params={"by": "Role"}))
    assert "Train for Cook; Bus for Nurse" in text
    assert "Nurse Bus 75.0% Train 25.0% 2 respondents" in text and "Cook Train 80.0% Bus 20.0%" in text


def test_excluded_respondent_keeps_judgments_and_leaves_results(server, cli, tmp_path):
    study = server.create_study(outline="Cost\nTime\nRisk")
    for _ in range(2):
        study.add_respondent().complete_survey(make_ratio_function(Cost=4, Time=2, Risk=1))
    cycle = {("Cost", "Time"), ("Time", "Risk"), ("Risk", "Cost")}
    study.add_respondent().complete_survey(lambda *pair: 9 if pair in cycle else 1 / 9)
    params = {"aggregate": "judgments"}
    assert "Cost 57.1%" not in extract_text(study.get("/results", params=params))

    study.post("/people/3/exclusion", {"excluded": "yes"})
    text = extract_text(study.get("/results", params=params))
    assert "Cost 57.1%" in text and "Excluded by the analyst: 1 respondent" in text
    respondents_text = extract_text(study.get("/people"))
    assert re.search(r"r1 .* CR 0\.000 .* r3 .* Left out .* CR 6\.130 .*Include r3", respondents_text)
    assert len(study.get_judgments()) == 9 and "--exclude r3" in extract_text(study.get("/report.html"))
    [result] = cli("analyze", *study.save_exports(tmp_path), "--exclude", "r3", "--json").json["comparisons"]
    assert study.get("/report.json").json()["comparisons"][0]["weights"] == pytest.approx(result["weights"])

    for number in (1, 2):
        study.post(f"/people/{number}/exclusion", {"excluded": "yes"})
    assert "Every respondent is left out" in study.get("/results").text
    assert "Include" in study.get("/people").text
    study.post("/people/3/exclusion", {"excluded": "no"})
    assert "Cost 33.3%" in extract_text(study.get("/results"))


def test_best_worst_results_and_downloads_follow_controls(server):
    study = server.create_study(goal="A <b>trip</b>", design="best-worst")
    for _ in range(2):
        study.add_respondent().complete_best_worst_survey({"Cost": 8, "Time": 4, "Comfort": 2, "Risk": 1})
    study.add_respondent().complete_best_worst_survey({"Cost": 1, "Time": 2, "Comfort": 4, "Risk": 8})
    study.post("/people/3/exclusion", {"excluded": "yes"})
    results = study.get("/results", params={"aggregate": "priorities"})
    assert "Cost 53.3%" in extract_text(results) and "<b>trip" not in results.text
    paths = [html.unescape(path) for path in re.findall(rf'href="[^"]*{study.path}(/[^"]*)"', results.text)]
    downloads = {path.partition("?")[0]: study.get(path) for path in paths if "/figures" not in path}
    assert {response.status_code for response in downloads.values()} == {200}

    document = zipfile.ZipFile(io.BytesIO(downloads["/report.docx"].content)).read("word/document.xml")
    assert b"53.3%" in document and b"--aggregate priorities" in document
    assert re.search(r"@article\{.*Rezaei", downloads["/report.bib"].text, re.DOTALL)
    assert downloads["/report.bib"].headers["content-disposition"].endswith("A-b-trip-b-report.bib")


def test_report_page_names_controls_and_download_names_flags(server):
    study = server.create_study(outline="Cost\nTime\nRisk")
    cycle = {("Cost", "Time"), ("Time", "Risk"), ("Risk", "Cost")}
    for _ in range(2):
        study.add_respondent().complete_survey(make_ratio_function(Cost=4, Time=2, Risk=1))
        study.add_respondent().complete_survey(lambda *pair: 9 if pair in cycle else 1 / 9)
    page, download = (
        study.get(path, params={"aggregate": "judgments"}).text.partition("<body")[2].partition("<script")[0]
        for path in ("/report", "/report.html")
    )
    assert "--aggregate judgments" in download and "“" in page
    assert not re.search(r"\s--[a-z]|ahpkit (analyze|repair)", page)


def test_figure_downloads_follow_width_and_resolution(server):
    study = server.create_study(outline="Cost\nTime")
    study.add_respondent().complete_survey(make_ratio_function(Cost=3, Time=1))
    params = {"figure_width": "127", "figure_dpi": "100"}  # 5 inches.
    archive = zipfile.ZipFile(io.BytesIO(study.get("/figures-png.zip", params=params).content))
    content = study.get("/figures/weights.png", params=params).content
    assert content == archive.read("weights.png") and int.from_bytes(content[16:20]) == 500
    assert "must be from 75 to 500 mm" in study.get("/figures-png.zip", params={"figure_width": "5"}).text
