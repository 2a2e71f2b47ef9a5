"""Layouts that keep a judgment's direction outside its cell, and layouts that resemble another."""

import json

import pytest

from ahpkit.errors import AhpError
from ahpkit.io.errors import ReadingQuestion
from ahpkit.io.reader import read
from tests.io.reading import (
    assert_judgments,
    build_text_file,
    build_workbook,
    catch_question,
    format_notes,
    get_judgments,
    orient_pairs,
    read_text,
)

FIRST = {("Cost", "Time"): 3, ("Cost", "Risk"): 5, ("Time", "Risk"): 2}
SECOND = {("Cost", "Time"): 1 / 2, ("Cost", "Risk"): 4, ("Time", "Risk"): 7}
FIRST_MATRIX = ",Cost,Time,Risk\nCost,1,3,5\nTime,1/3,1,2\nRisk,1/5,1/2,1\n"
SECOND_MATRIX = ",Cost,Time,Risk\nCost,1,1/2,4\nTime,2,1,7\nRisk,1/4,1/7,1\n"

TWO_RESPONDENTS = {
    "side before strength": "id,Which?,Cost vs Time,Which?,Cost vs Risk,Which?,Time vs Risk\n"
    "1,Cost,3,Cost,5,Time,2\n2,Time,2,Cost,4,Time,7",
    "side after strength": "id,Cost vs Time,side,Cost vs Risk,side,Time vs Risk,side\n"
    "1,3,left,5,left,2,left\n2,2,right,4,left,7,left",
    "merged header over both items": "id,Cost vs Time,,Cost vs Risk,,Time vs Risk,\n"
    ",Cost,Time,Cost,Risk,Time,Risk\n1,3,,5,,2,\n2,,2,4,,7,",
    "a number for each item": "id,Cost vs Time [Cost],Cost vs Time [Time],Cost vs Risk [Cost],Cost vs Risk [Risk],"
    "Time vs Risk [Time],Time vs Risk [Risk]\n1,3,1,5,1,2,1\n2,1,2,4,1,7,1",
    "respondents between items": "Item,R1,R2,Item\nCost,3,0.5,Time\nCost,5,4,Risk\nTime,2,7,Risk",
    "Roman numerals": f"Responden I\n{FIRST_MATRIX}\nResponden II\n{SECOND_MATRIX}",
    "Chinese numerals": f"专家一\n{FIRST_MATRIX}\n专家二\n{SECOND_MATRIX}",
    "number first": f"1. Uzman\n{FIRST_MATRIX}\n2. Uzman\n{SECOND_MATRIX}",
}


@pytest.mark.parametrize("text", TWO_RESPONDENTS.values(), ids=TWO_RESPONDENTS)
def test_read_finds_both_respondents_and_each_direction(text):
    assert_judgments(read_text(text), FIRST, SECOND)


def test_read_side_column_in_an_unknown_language_asks_and_accepts_the_answer():
    text = "Kriteria 1,Kriteria 2,Pilihan,Nilai\nCost,Time,Kanan,2\nCost,Risk,Kiri,4\nTime,Risk,Kiri,7"
    template = catch_question(text).template
    assert template["columns"]["winner"] == "Pilihan"
    assert_judgments(
        read_text(text, mapping=template | {"sides": {"Kiri": "first", "Kanan": "second"}}), SECOND
    )


def test_read_survey_with_codes_ignores_unknown_words_beside_the_pairs():
    text = "id,Cost vs Time,yakin,Cost vs Risk,yakin,Time vs Risk,yakin\n1,3,ya,5,tidak,2,ya"
    assert "sides" in catch_question(text).template
    assert_judgments(read_text(text, codes="ratios"), FIRST)


@pytest.mark.parametrize("header", ["confidence,high,low,high", "meaning,moderate,strong,weak to moderate"])
def test_read_column_that_describes_each_judgment_is_not_a_side(header):
    rows = ("a,b,value", "Cost,Time,3", "Cost,Risk,5", "Time,Risk,2")
    assert_judgments(read_text("\n".join(map(",".join, zip(rows, header.split(","), strict=True)))), FIRST)


@pytest.mark.parametrize(("values", "names"), [((1 / 3, 5, 2), ["Bus"]), ((0.5, 4, 7), ["Tram", "Bus"])])
def test_read_skips_a_list_of_pairs_only_if_a_matrix_has_its_strengths(values, names):
    pairs = [["a", "b", "value"], *([*pair, value] for pair, value in zip(FIRST, values, strict=True))]
    study = read(
        build_workbook({"Goal": ",Bus,Tram\nBus,1,2\nTram,1/2,1", "Bus": FIRST_MATRIX, "Tram": pairs})
    )
    assert {comparison.name for comparison in study.comparisons} == {"criteria", *names}


def test_read_list_and_matrix_that_differ_asks_whether_they_are_respondents():
    with pytest.raises(ReadingQuestion, match="respondents or criteria"):
        read(
            build_workbook(
                {"List": "a,b,value\nCost,Time,1/2\nCost,Risk,4\nTime,Risk,7", "Matrix": FIRST_MATRIX}
            )
        )


def test_read_matrix_under_an_item_of_the_survey_above_it_asks():
    survey = "id,Cost vs Time,Cost vs Risk,Time vs Risk\nr1,3,5,2\nr2,1/2,4,7\n\n\n"
    assert (
        catch_question(survey + "Cost,X,Y,Z\nX,1,2,4\nY,1/2,1,3\nZ,1/4,1/3,1").problem.code
        == "several_layouts"
    )


def test_read_unanimous_choices_asks_for_the_unnamed_items():
    header = ",".join(f"Which is more important? {k},How much? {k}" for k in range(6))
    rows = "Cost,3,Cost,3,Time,3,Size,3,Size,3,Risk,3\nTime,5,Risk,5,Risk,5,Size,5,Time,5,Risk,5\n"
    assert catch_question(f"{header}\n{rows * 2}").problem.code == "unnamed_item"


def test_read_respondent_columns_beyond_the_scale_asks_for_their_codes():
    assert catch_question("a,b,R1,R2\nCost,Time,3,12\nCost,Risk,15,4\nTime,Risk,9,17").option == "codes"


def test_read_counts_under_a_scale_raises():
    text = "A,5,3,1,3,5,B\nCost,,4,,,,Time\nCost,1,,,,3,Risk\nTime,,,4,,,Risk\nTime,,,4,,,Size"
    with pytest.raises(AhpError, match="each row sums to 4"):
        read_text(text)


def test_unknown_layout_template_keeps_a_column_with_a_missing_code():
    template = catch_question("id,Q1,Q2,Q3\nr1,2,3,5\nr2,4,99,2\nr3,3,7,4").template
    assert [entry["column"] for entry in template["comparisons"]["criteria"]] == ["Q1", "Q2", "Q3"]
    assert template["missing"] == ["99"]


def test_read_one_pair_beside_constant_columns_is_a_survey():
    study = read_text("id,consent,finished,wave,Cost vs Time\nr1,1,1,1,3\nr2,1,1,1,1/2\nr3,1,1,1,1")
    assert_judgments(study, *({("Cost", "Time"): value} for value in (3, 1 / 2, 1)))


def test_read_diagonal_blocks_gives_a_comparison_for_each_group():
    study = read_text(
        "group,subcriterion,Unit_cost,Tax,Wait,Ride\nCost,Unit cost,1,3,,\nCost,Tax,1/3,1,,\n"
        "Time,Wait,,,1,1/4\nTime,Ride,,,4,1"
    )
    assert [comparison.name for comparison in study.comparisons] == ["Cost", "Time"]
    assert get_judgments(study, "Cost") == pytest.approx(orient_pairs({("Unit cost", "Tax"): 3}))
    assert get_judgments(study, "Time") == pytest.approx({("Ride", "Wait"): 4})


def test_read_zero_padded_triangle_ignores_a_chance_pair_of_reciprocals():
    study = read_text("a,b,c,d,e\n0,0,0,0,0\n3,0,0,0,0\n5,3,0,0,0\n1,1/3,1/5,0,0\n3,1,2,4,0")
    judgments = get_judgments(study)
    assert (len(judgments), judgments["b", "d"], judgments["d", "e"]) == (10, pytest.approx(3), 0.25)


def test_read_assigned_arrays_are_named_after_their_variables():
    study = read_text("% two levels\nA = [1 3; 1/3 1];\nB1=[1,2,4;\n1/2,1,5;\n1/4,1/5,1];")
    values = {comparison.name: comparison.panel.value.tolist() for comparison in study.comparisons}
    assert values == {"A": [3], "B1": [2, 4, 5]}


def test_read_skips_the_transposed_copy_of_the_criteria_matrix():
    transposed = ",Cost,Time,Risk\nCost,1,1/3,1/5\nTime,3,1,1/2\nRisk,5,2,1\n"
    study = read_text(f"{FIRST_MATRIX}\n{transposed}\nCost,X,Y\nX,1,2\nY,1/2,1")
    assert len(study.comparisons) == 2
    assert_judgments(study, FIRST)


def test_read_notes_weights_that_belong_to_the_transposed_matrix():
    assert "transposed matrix" in format_notes(read_text(FIRST_MATRIX + "Weight,0.11,0.31,0.58"))


@pytest.mark.parametrize(("triangle", "expected"), [("upper", 4), ("lower", 9), ("mean", 6)])
def test_read_pyahp_applies_triangle(triangle, expected):
    content = {"criteria": ["Cost", "Time"], "preferenceMatrices": {"criteria": [[1, 4], [0.111, 1]]}}
    study = read(build_text_file(json.dumps(content), "model.json"), triangle=triangle)
    assert_judgments(study, {("Cost", "Time"): expected})
