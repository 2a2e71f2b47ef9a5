"""Header phrasing and notation that change the meaning of values, checked against the expected judgments."""

import pandas as pd
import pytest

from ahpkit.errors import AhpError
from ahpkit.io.errors import ReadingQuestion
from ahpkit.io.reader import read
from tests.io.reading import RESPONDENT_1, RESPONDENT_2, assert_judgments, build_text_file, read_text

PAIRS = "id,Cost vs Time,Cost vs Risk,Time vs Risk\n"
HEADER = ",Cost,Time,Risk\n"


def build_survey(header_format, responses):
    return "id," + ",".join(header_format.format(a=a, b=b) for a, b in RESPONDENT_1) + f"\nr1,{responses}"


EQUIVALENT_INPUTS = {
    "how much less": build_survey("How much less important is {a} than {b}?", "1/3,1/5,2"),
    "which is less": build_survey(
        "Which is less important: {a} or {b}?,By how much?", "Time,3,Risk,5,Time,2"
    ),
    "how much less, beside a two-column question": "id,Cost vs Time (how much less),Cost vs Risk (how much less),"
    "Time vs Risk,Time vs Risk - strength\nr1,1/3,1/5,Risk,2",
    "more or less": build_survey("How much more or less important is {a} than {b}?", "3,5,1/2"),
    "advice about less": build_survey("{a} vs {b} (a fraction if less important)", "3,5,1/2"),
    "reference first": build_survey('"Compared with {b}, how important is {a}?"', "3,5,1/2"),
    "reference first, as a statement": build_survey('"Compared to {b}, {a} is:"', "3,5,1/2"),
    "context first": build_survey('"Relative to the goal, how important is {a} compared to {b}?"', "3,5,1/2"),
    "words after the first item": build_survey("How important is {a} for you compared with {b}?", "3,5,1/2"),
    "a fraction as important": PAIRS + "r1,Cost is 3 times as important,Cost 5,Time is 1/2 as important",
    "ratios turned into times": PAIRS + "r1,03:01:00,5:01:00 AM,01:02:00",
    "times beside the answers": build_survey("{a} vs {b},{a} vs {b} time (s)", "3,12,5,7,1/2,31"),
    "results under the answers": PAIRS + "r1,3,5,1/2\n\nWeights,0.65,0.15,0.2\nCR,0.14",
    "an example row": PAIRS + "Example,9,9,9\nr1,3,5,1/2",
    "b over a": "a,b,value (b/a)\nTime,Cost,3\nRisk,Cost,5\nRisk,Time,0.5",
    "the winner is always B": "respondent,a,b,preferred,value\nr1,Time,Cost,B,3\nr1,Risk,Cost,B,5\nr1,Time,Risk,B,2",
    "loser": "a,b,loser,times\nCost,Time,Time,3\nCost,Risk,Risk,5\nTime,Risk,Time,2",
    "a score for each item": "a,b,score a,score b\nCost,Time,3,1\nCost,Risk,50,10\nTime,Risk,3,6",
    "a score for the winner": "left,right,left score,right score\nCost,Time,3,\nCost,Risk,5,\nTime,Risk,,2",
    "zeros below": HEADER + "Cost,1,3,5\nTime,0,1,0.5\nRisk,0,0,1",
    "zeros above and on the diagonal": HEADER + "Cost,0,0,0\nTime,1/3,0,0\nRisk,1/5,2,0",
    "crosses below": HEADER + "Cost,x,3,5\nTime,x,x,0.5\nRisk,x,x,x",
    "zeros without labels": "1,3,5\n0,1,0.5\n0,0,1",
    "trimmed upper triangle": "Table 2\n,Time,Risk\nCost,3,5\nTime,,1/2",
    "trimmed lower triangle": ",Cost,Time\nTime,1/3,\nRisk,1/5,2",
    "aligned triangle": "      Cost  Time  Risk\nCost  1     3     5\nTime        1     1/2\nRisk              1",
    "nested brackets": "[[1, 3, 5],\n [1/3, 1, 1/2],\n [1/5, 2, 1]]",
    "one pair of brackets": "[1 3 5; 1/3 1 1/2; 1/5 2 1]",
}


@pytest.mark.parametrize("name", EQUIVALENT_INPUTS)
def test_read_equivalent_inputs_gives_same_judgments(name):
    assert_judgments(
        read_text(EQUIVALENT_INPUTS[name], mapping={"items": ["Cost", "Time", "Risk"]}), RESPONDENT_1
    )


def test_read_aligned_columns_keeps_multiword_names():
    text = "           Fuel cost  Top speed\nFuel cost  1          3\nTop speed  1/3        1"
    assert_judgments(read_text(text), {("Fuel cost", "Top speed"): 3})


@pytest.mark.parametrize(
    "rows", ["Cost,1,1,1\nTime,0,1,1\nRisk,0,0,1", "Cost,1,3,5\nTime,0,1,2\nRisk,0.2,0,1"]
)
def test_read_zeros_not_filling_a_triangle_raises(rows):
    with pytest.raises(AhpError, match=r"cell B3 .*found '0'"):
        read_text(HEADER + rows)


@pytest.mark.parametrize("items", [("ID", "NA", "None"), ("2019", "2020", "2021")])
def test_read_winner_named_like_a_missing_value_or_number_matches_the_item(items):
    a, b, c = items
    questions = ",".join(f"{first} or {second}?,How much?" for first, second in ((a, b), (a, c), (b, c)))
    study = read_text(f"id,{questions}\nr1,{b},3,{a},5,{c},2")
    assert_judgments(study, {(a, b): 1 / 3, (a, c): 5, (b, c): 1 / 2})


def test_read_codes_differing_only_in_case_finds_no_pair():
    with pytest.raises(AhpError, match="found no judgments"):
        read_text("id,X3x3\nr1,0.5\nr2,3")


@pytest.mark.parametrize(
    "marks", [("yes", "no"), (">", "<"), ("+", "-"), ("", "x"), ("more", "less"), ("0", "1")]
)
def test_read_possible_direction_column_asks(marks):
    text = "a,b,value,how\nCost,Time,3,{0}\nCost,Risk,5,{0}\nTime,Risk,2,{1}".format(*marks)
    with pytest.raises(ReadingQuestion, match="column D may say which item wins"):
        read_text(text)


def test_read_constant_winner_code_asks():
    with pytest.raises(ReadingQuestion, match="column D may say which item wins"):
        read_text("respondent,a,b,winner,value\nr1,Time,Cost,2,3\nr1,Risk,Cost,2,5")


def test_read_attribute_and_weight_columns_are_not_winner_columns():
    text = "respondent,a,b,value,w,female,side\nr1,A,B,2,0,1,x\nr2,A,B,3,1,0,y"
    study = read_text(text, weight_column="w")
    assert_judgments(study, {("A", "B"): 2}, {("A", "B"): 3})
    assert (study.respondent_weights.tolist(), list(study.attributes)) == ([0, 1], ["female", "side"])


def test_read_short_label_is_a_summary_only_below_another():
    study = read_text(PAIRS + "Max,3,5,0.5\nSD,0.14,1,9\nMean,1.6,3,4.8\nSD,2,2.8,6\nN,2,2,2", id_column="id")
    assert_judgments(study, RESPONDENT_1, RESPONDENT_2)


def test_read_data_frame_labelled_with_years_uses_them_as_items():
    years = [2019, 2020]
    assert_judgments(read(pd.DataFrame([[1, 3], [1 / 3, 1]], years, years)), {("2019", "2020"): 3})


def test_read_data_frame_with_a_file_records_both():
    frame = pd.DataFrame({"id": ["r2"], "Cost vs Time": [1 / 7], "Cost vs Risk": [1], "Time vs Risk": [9]})
    study = read(build_text_file(PAIRS + "r1,3,5,0.5"), frame)
    assert_judgments(study, RESPONDENT_1, RESPONDENT_2)
    assert [file.path.name for file in study.source.files] == ["answers.csv", "table 2.csv"]
