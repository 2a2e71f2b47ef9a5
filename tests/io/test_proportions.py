"""Proportions, percentages and points are never read as ratios, and wins and losses are rejected."""

import pytest

from ahpkit.errors import AhpError
from ahpkit.io.errors import ReadingQuestion
from ahpkit.io.reader import read
from tests.io.reading import RESPONDENT_1, assert_judgments, build_workbook, format_notes, read_text

EXPECTED = {("Cost", "Time"): 9, ("Cost", "Risk"): 3, ("Time", "Risk"): 2 / 3}
SAMPLES = {
    "long": "a,b,value\nCost,Time,0.9\nCost,Risk,0.75\nTime,Risk,0.4",
    "long, with IDs": "respondent,comparison,a,b,value\nr1,g,Cost,Time,0.9\nr1,g,Cost,Risk,0.75\nr1,g,Time,Risk,0.4",
    "long, points": "a,b,points out of 100\nCost,Time,90\nCost,Risk,75\nTime,Risk,40",
    "long, points in Spanish": "a,b,puntos\nCost,Time,90\nCost,Risk,75\nTime,Risk,40",
    "long, percent signs": "a,b,value\nCost,Time,90%\nCost,Risk,75 %\nTime,Risk,40%",
    "wide": "id,Cost vs Time,Cost vs Risk,Time vs Risk\nr1,0.9,0.75,0.4",
    "wide, points": "id,Cost vs Time (%),Cost vs Risk (%),Time vs Risk (%)\nr1,90,75,40.0",
    "wide, unlabelled points": "id,Cost vs Time,Cost vs Risk,Time vs Risk\nr1,90,75,40",
    "triangle": ",Time,Risk\nCost,0.9,0.75\nTime,,0.4",
    "triangle, points": "Points of 100,Time,Risk\nCost,90,75\nTime,,40",
    "upper triangle": ",Cost,Time,Risk\nCost,1,0.9,0.75\nTime,,1,0.4\nRisk,,,1",
    "upper triangle, diagonal 0.5": ",Cost,Time,Risk\nCost,0.5,0.9,0.75\nTime,,0.5,0.4\nRisk,,,0.5",
    **{
        f"matrix, diagonal {diagonal!r}": f",Cost,Time,Risk\nCost,{diagonal},0.9,0.75\nTime,0.1,{diagonal},0.4\nRisk,0.25,0.6,{diagonal}"
        for diagonal in ("0.5", "1", "0", "")
    },
    **{
        f"matrix of points, diagonal {diagonal!r}": f",Cost,Time,Risk\nCost,{diagonal},90,75\nTime,10,{diagonal},40\nRisk,25,60,{diagonal}"
        for diagonal in ("50", "-")
    },
}


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_read_asks_about_proportions_and_converts_them_to_odds(sample):
    with pytest.raises(ReadingQuestion) as question:
        read_text(sample)
    assert question.value.option == "codes"
    assert dict(question.value.choices)["proportions"].endswith("Cost is 9 times as important as Time")
    assert_judgments(read_text(sample, codes="proportions"), EXPECTED)


@pytest.mark.parametrize(("header", "values"), [("points of 100", (90, 75, 60)), ("value", (0.9, 0.75, 0.6))])
def test_read_converts_the_share_of_a_winner(header, values):
    sample = "a,b,winner,{}\nCost,Time,Cost,{}\nCost,Risk,Cost,{}\nTime,Risk,Risk,{}".format(header, *values)
    with pytest.raises(ReadingQuestion, match="codes='proportions'"):
        read_text(sample)
    assert_judgments(read_text(sample, codes="proportions"), EXPECTED)


def test_read_keeps_values_below_one_as_ratios_with_codes_ratios():
    expected = {("Cost", "Time"): 0.9, ("Cost", "Risk"): 0.75, ("Time", "Risk"): 0.4}
    assert_judgments(read_text(SAMPLES["long"], codes="ratios"), expected)


def test_read_asks_about_reciprocals_only_under_a_header_of_proportions():
    rows = "Cost,Time,0.5\nCost,Risk,0.25\nTime,Risk,0.2"
    expected = {("Cost", "Time"): 0.5, ("Cost", "Risk"): 0.25, ("Time", "Risk"): 0.2}
    assert_judgments(read_text(f"a,b,value\n{rows}"), expected)
    with pytest.raises(ReadingQuestion, match="proportions"):
        read_text(f"a,b,probability\n{rows}")


@pytest.mark.parametrize("codes", [None, "proportions"])
def test_read_divides_a_share_for_each_item_without_asking(codes):
    sample = "a,b,share a,share b\nCost,Time,0.9,0.1\nCost,Risk,0.75,0.25\nTime,Risk,0.4,0.6"
    assert_judgments(read_text(sample, codes=codes), EXPECTED)


@pytest.mark.parametrize("codes", [None, "proportions", "ratios"])
@pytest.mark.parametrize(
    "sample",
    [
        "a,b,value\nCost,Time,1\nCost,Risk,0\nTime,Risk,1",
        "a,b,value\nCost,Time,1\nCost,Risk,0\nTime,Risk,0.5",
        "id,Cost vs Time,Cost vs Risk,Time vs Risk\nr1,1,0,1\nr2,0,0,1",
        ",Cost,Time,Risk\nCost,0,1,0\nTime,0,0,1\nRisk,1,0,0",
        ",Cost,Time,Risk\nCost,1,1,1\nTime,0,1,1\nRisk,0,0,1",
    ],
)
def test_read_rejects_wins_and_losses_without_suggesting_to_drop_the_losses(sample, codes):
    with pytest.raises(AhpError, match="wins and losses") as error:
        read_text(sample, codes=codes)
    assert "missing" not in str(error.value)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ((0.9, 1, 0.4), "no finite ratio"),
        ((90, 0, 40), "no finite ratio"),
        ((0.9, 3, 0.4), "every value"),
        ((90, 0.7, 40), "every value"),
    ],
)
def test_read_rejects_a_proportion_out_of_range(values, message):
    with pytest.raises(AhpError, match=f"cell C3.*{message}"):
        read_text("a,b,value\nCost,Time,{}\nCost,Risk,{}\nTime,Risk,{}".format(*values), codes="proportions")


def test_read_skips_a_proportion_matrix_beside_a_ratio_matrix():
    ratios = ",Cost,Time,Risk\nCost,1,3,5\nTime,,1,1/2\nRisk,,,1"
    study = read(build_workbook({"input": ratios, "derived": SAMPLES["matrix, diagonal '0.5'"]}))
    assert_judgments(study, RESPONDENT_1)
    assert "matrices of proportions" in format_notes(study)


@pytest.mark.parametrize(
    "sample",
    ["a,b,points out of 100\nA,B,10\nB,C,15\nA,C,5", "id,A vs B (%),B vs C (%),A vs C (%)\nr1,10,15,5"],
)
def test_read_asks_about_low_points_and_converts_them(sample):
    with pytest.raises(ReadingQuestion, match="B is 9 times as important as A"):
        read_text(sample)
    expected = {("A", "B"): 10 / 90, ("B", "C"): 15 / 85, ("A", "C"): 5 / 95}
    assert_judgments(read_text(sample, codes="proportions"), expected)
