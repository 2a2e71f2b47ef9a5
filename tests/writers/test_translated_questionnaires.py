"""Questionnaires in each language and design are filled in from their own lists, and read back."""

import re
from itertools import cycle

import numpy as np
import openpyxl
import pytest

import ahpkit
from ahpkit.matrix.best_worst_judgments import BestWorstVectors
from ahpkit.survey.translation import LANGUAGES
from ahpkit.survey.wording import Wording
from tests.writers.studies import GRADES, count_judgments, list_judgments
from tests.writers.test_questionnaires import (
    copy_with_cells,
    fill_workbook,
    list_grade_labels,
    parse_qualtrics_questions,
    write_export,
)

MODEL = ahpkit.Model.hierarchy(
    "Trip", ["Cost", "Cost: fuel", "时间", "الأمان"], ["Bus", "Train", "Égal", "Bike"]
)
REWORDED = Wording(
    "de", frozendict(important="Was ist “riskanter”?"), frozendict({1: "egal", 3: "strongly", 9: "3 x"})
)
WORDINGS = [
    *(pytest.param(Wording(language), id=language) for language in LANGUAGES),
    pytest.param(REWORDED, id="reworded"),
]
TRIP = ahpkit.Model.hierarchy("Trip", ["Cost", "Time", "Risk", "Comfort"])
# Time is the best item, and Comfort the worst.
BEST_TO_OTHERS, OTHERS_TO_WORST = [2, 1, 4, 8], [5, 8, 3, 1]


def write_blank(path, model=MODEL, **options):
    ahpkit.write_questionnaire(questionnaire := ahpkit.Questionnaire.of(model, **options), path)
    return questionnaire


@pytest.mark.parametrize("wording", WORDINGS)
def test_filled_workbook_reads_back_exactly(tmp_path, wording):
    write_blank(tmp_path / "blank.xlsx", wording=wording)
    ratios = cycle(GRADES)
    expected = fill_workbook(tmp_path / "blank.xlsx", tmp_path / "1.xlsx", lambda *_: next(ratios))
    study = ahpkit.read(tmp_path / "1.xlsx")
    assert count_judgments(list_judgments(study)) == count_judgments(expected)
    assert study.source.notes == ()


@pytest.mark.parametrize("wording", WORDINGS)
def test_qualtrics_labels_read_back_exactly(tmp_path, wording):
    model = ahpkit.Model.hierarchy("Trip", ["Cost", "Cost: fuel"], ["Bus", "Train"])
    write_blank(tmp_path / "survey.txt", model, wording=wording)
    questions = parse_qualtrics_questions(tmp_path / "survey.txt")
    study = ahpkit.read(
        write_export(tmp_path / "e.csv", questions, [[index] * 3 for index in range(17)], numeric=False)
    )
    expected = [*range(9, 0, -1), *(1 / grade for grade in range(2, 10))]
    for comparison, items in zip(
        study.comparisons, [("Cost", "Cost: fuel"), *[("Bus", "Train")] * 2], strict=True
    ):
        assert comparison.items == items
        assert comparison.panel.to_matrices()[0][:, 0, 1] == pytest.approx(expected)


def assert_vectors(panel, respondent=0):
    vectors = BestWorstVectors.from_panel(panel)
    assert [np.asarray(vector)[respondent].tolist() for vector in vectors] == [
        BEST_TO_OTHERS,
        OTHERS_TO_WORST,
        1,
        3,
    ]


@pytest.mark.parametrize("wording", WORDINGS)
def test_best_worst_workbook_reads_back_exactly(tmp_path, wording):
    write_blank(tmp_path / "blank.xlsx", TRIP, design="best-worst", wording=wording)
    sheet = openpyxl.load_workbook(tmp_path / "blank.xlsx").active
    labels = list_grade_labels(sheet["H6"])
    ratings = {"H6": 2, "H8": 4, "H9": 8, "I6": 5, "I8": 3}
    cells = {"G7": sheet["E7"].value, "G9": sheet["F9"].value} | {
        cell: labels[grade] for cell, grade in ratings.items()
    }
    study = ahpkit.read(copy_with_cells(tmp_path / "blank.xlsx", "1.xlsx", **cells))
    assert (study.judgment_count, study.source.notes) == (5, ())
    assert_vectors(study["Trip"].panel)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ({}, "no answers"),
        ({"G6": "Best", "H7": 3}, "0 items marked 'Worst'"),
        ({"G6": "Best", "G7": "Best", "G8": "Worst", "H8": 3}, "cell G7: 'Trip' has 2 items marked 'Best'"),
        ({"G6": "Best", "G7": "Worst", "H7": "lots"}, "cell H7"),
        ({"G6": "Best", "G7": "Worst", "H6": 3}, "cell H6"),
    ],
)
def test_best_worst_workbook_with_invalid_response_raises_with_location(tmp_path, cells, expected):
    write_blank(tmp_path / "blank.xlsx", TRIP, design="best-worst")
    with pytest.raises(ahpkit.AhpError, match=expected):
        ahpkit.read(copy_with_cells(tmp_path / "blank.xlsx", "1.xlsx", **cells))


@pytest.mark.parametrize(("language", "numeric"), [("en", True), ("en", False), ("ar", False), ("zh", False)])
def test_best_worst_qualtrics_export_reads_back_exactly(tmp_path, language, numeric):
    write_blank(tmp_path / "survey.txt", TRIP, design="best-worst", wording=Wording(language))
    questions = parse_qualtrics_questions(tmp_path / "survey.txt")
    ratings = [2, 0, 4, 8, 5, 0, 3, 0]  # Choice 0 says that the item was picked.
    responses = [[None] * 10, [1, 1, *ratings], [1, 3, *ratings]]
    study = ahpkit.read(write_export(tmp_path / "e.csv", questions, responses, numeric=numeric))
    assert [study.respondents[index] for index in study["Trip"].respondent_indices] == ["R_2xYz"]
    assert_vectors(study["Trip"].panel)
    assert "judgments_left_out" in [note.code for note in study.source.notes]
    assert list(study.attributes) == ["Sector"]


def test_questionnaire_command_applies_language_design_and_wording(cli, tmp_path):
    options = [
        "--language",
        "es",
        "--design",
        "best-worst",
        "--scale",
        "saaty7",
        "--question",
        "¿Cuál urge más?",
    ]
    run = cli(
        "questionnaire",
        *"ABCDE",
        "--output",
        tmp_path / "q",
        *options,
        "--grade-labels",
        "igual",
        "poco",
        "más",
        "mucho",
    )
    assert "7 pairs" in run.out
    form = (tmp_path / "q.html").read_text(encoding="utf-8")
    assert "¿Cuál urge más? Elija el primero." in form and "<dt>7</dt><dd>mucho</dd>" in form


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (("--language", "xx"), "es"),
        (("--design", "best-worst", "--short"), "Leave out --short"),
        (("--grade-labels", "a", "b"), "needs 9 labels"),
        (("--scale", "saaty7", "--grade-labels", "a", "b", "B", "c"), "both labelled"),
    ],
)
def test_questionnaire_command_with_invalid_wording_or_design_writes_nothing(
    cli, tmp_path, options, expected
):
    run = cli("questionnaire", "Cost", "Time", "--output", tmp_path / "q", *options)
    assert (run.status, list(tmp_path.iterdir())) == (2, [])
    assert expected in run.err


def test_new_best_worst_model_file_reads_back_when_filled(cli, tmp_path):
    cli(
        "new",
        "Cost",
        "Time",
        "Risk",
        "Comfort",
        "--goal",
        "Trip",
        "--design",
        "best-worst",
        "--output",
        path := tmp_path / "m.yaml",
    )
    entries = iter(["Time", "Comfort", *BEST_TO_OTHERS, *OTHERS_TO_WORST])
    path.write_text(re.sub(": _", lambda _: f": {next(entries)}", path.read_text()))
    assert_vectors(ahpkit.read(path)["Trip"].panel)
