import datetime

import pytest

from ahpkit.errors import AhpError
from ahpkit.io.reader import read
from tests.io.reading import (
    RESPONDENT_1,
    RESPONDENT_2,
    assert_judgments,
    build_text_file,
    build_workbook,
    format_notes,
    get_judgments,
    orient_pairs,
    read_text,
)

FIRST = ",Cost,Time,Risk\nCost,1,3,5\nTime,1/3,1,1/2\nRisk,1/5,2,1\n"
SECOND = ",Cost,Time,Risk\nCost,1,1/7,1\nTime,7,1,9\nRisk,1,1/9,1\n"

SAME_MATRIX = {
    "plain": FIRST,
    "upper triangle": ",Cost,Time,Risk\nCost,1,3,5\nTime,,1,1/2\nRisk,,,1",
    "lower triangle, ragged": ",Cost,Time,Risk\nCost,1\nTime,0.33,1\nRisk,0.2,2,1",
    "no diagonal": ",Cost,Time,Risk\nCost,,3,5\nTime,,,0.5\nRisk,,,",
    "dashes": ",Cost,Time,Risk\nCost,---,3,5\nTime,-,---,0.5\nRisk,-,-,---",
    "crosses": ",Cost,Time,Risk\nCost,x,3,5\nTime,0.33,x,0.5\nRisk,0.2,2,x",
    "columns in another order": ",Risk,Cost,Time\nCost,5,1,3\nTime,1/2,1/3,1\nRisk,1,1/5,2",
    "other case and spacing": ", COST ,t ime,risk\nCost ,1, 3,5\nTime,1/3,1,1/2\n Risk,1/5,2,1",
    "labels on the right": "Risk,Time,Cost,\n5,3,1,Cost\n1/2,1,1/3,Time\n1,2,1/5,Risk",
    "misspelt column": ",Cost,Time,Rsik\nCost,1,3,5\nTime,1/3,1,1/2\nRisk,1/5,2,1",
    "coded columns": ",C1,C2,C3\nCost,1,3,5\nTime,1/3,1,1/2\nRisk,1/5,2,1",
    "numbered columns": ",1,2,3\nCost,1,3,5\nTime,1/3,1,1/2\nRisk,1/5,2,1",
    "header only": "Cost,Time,Risk\n1,3,5\n1/3,1,1/2\n1/5,2,1",
    "row labels only": "Cost,1,3,5\nTime,1/3,1,1/2\nRisk,1/5,2,1",
    "no corner": "Cost,Time,Risk\nCost,1,3,5\nTime,1/3,1,1/2\nRisk,1/5,2,1",
    "spaces": "     Cost Time Risk\nCost 1    3    5\nTime 1/3  1    1/2\nRisk 1/5  2    1",
    "markdown": "| |Cost|Time|Risk|\n|---|---|---|---|\n|Cost|1|3|5|\n|Time|1/3|1|1/2|\n|Risk|1/5|2|1|",
    "decimal commas": "Criteria, as agreed\n\n;Cost;Time;Risk\nCost;1;3;5\nTime;0,33;1;0,5\nRisk;0,2;2;1",
    "one decimal": FIRST.replace("1/3", "0.3"),
    "unused items": ",Cost,Time,Risk,C4\nCost,1,3,5\nTime,1/3,1,1/2\nRisk,1/5,2,1\nC4,#DIV/0!,#DIV/0!,#DIV/0!,1",
    "unused items as zeros": ",Cost,Time,Risk,0\nCost,1,3,5,0\nTime,1/3,1,1/2,0\nRisk,1/5,2,1,0\n0,0,0,0,1",
    "more comments than rows": FIRST + "".join(f"#  - {grade} = grade {grade}\n" for grade in range(1, 10)),
    "more remarks than rows": FIRST + "Step 1 is to fill in the upper half\n" * 9,
    "backslashes": FIRST.replace("/", "\\"),
    "uneven spaces": "Cost   Time  Risk\n1   3     5\n1/3   1   1/2\n1/5     2     1",
    "uneven spaces, labelled": "  Cost  Time  Risk\nCost  1   3     5\nTime 1/3   1   1/2\nRisk   1/5     2  1",
    "comments": FIRST
    + "# filled in on Monday, by the team\nCR = 0.14, which is too high, so 1 of 3 was revised",
    "comments, spaces": "Cost Time Risk\n1 3 5\n1/3 1 1/2\n1/5 2 1\n# 1 is equal and 9 is extreme\n# see page 2",
    "zero diagonal": ",Cost,Time,Risk\nCost,0,3,5\nTime,,0,1/2\nRisk,,,0",
    "zero diagonal, header only": "Cost,Time,Risk\n0,3,5\n0,0,1/2\n0,0,0",
    "blank diagonal, coded columns": ",C1,C2,C3\nCost,,3,5\nTime,1/3,,1/2\nRisk,1/5,2,",
    "triangle among working": "Step 1,,,,CR\n,Time,Risk,,0.14\nCost,3,5\nTime,,1/2\n\nWeights,0.66,0.15,0.19",
    "merged cells": "a,b,c,d,e,f,g\n\n,Cost,,Time,,Risk\nCost,1,,3,,5\nTime,1/3,,1,,1/2\nRisk,1/5,,2,,1",
    "numbered rows": "No,,Cost,Time,Risk\n1,Cost,1,3,5\n2,Time,1/3,1,1/2\n3,Risk,1/5,2,1",
    "numbers after the labels": ",,1,2,3\nCost,1,1,3,5\nTime,2,1/3,1,1/2\nRisk,3,1/5,2,1",
    "sums and weights that meet in a 1": "Cost,Time,Risk,W\n1,3,5,0.66\n1/3,1,1/2,0.15\n1/5,2,1,0.19\n1.53,6,6.5,1",
    "three decimals": "\tCost\tTime\tRisk\nCost\t1,000\t3,000\t5,000\nTime\t0,333\t1,000\t0,500\nRisk\t0,200\t2,000\t1,000",
    "spellings": ",Cost,Time,Risk\nCost,1,3.0,'5\nTime,=1/3,1,½\nRisk,0 1/5,2:1,1",
    "empty rows and columns": "\n,,Cost,,Time,Risk\n\n,Cost,1,,3,5\n,Time,1/3,,1,1/2\n\n,Risk,1/5,,2,1\n,,,,,",
    "dates": ",Cost,Time,Risk\nCost,1,3,5\nTime,3-Jan,1,01/02/2025\nRisk,2025-05-01,2,1",
    "counted days": ",Cost,Time,Risk\nCost,1,3,5\nTime,45660,1,0.5\nRisk,0.2,2,1",
    "totals both ways": ",Cost,Time,Risk,Total\nCost,1,3,5,9\nTime,.33,1,.5,1.83\nRisk,.2,2,1,3.2\nTotal,1.53,6,6.5,",
    "derived cells": """
        Pairwise comparison
        ,Cost,Time,Risk,Painoarvo,Sija
        Cost,1,3,5,0.66,1
        Time,0.33,1,0.5,0.15,3
        Risk,0.2,2,1,0.19,2
        ,1.53,6,6.5

        ,Cost,Time,Risk
        Cost,0.65,0.5,0.77
        Time,0.22,0.17,0.08
        Risk,0.13,0.33,0.15
        CR,0.14""",
    "legends": FIRST + "\nn,1,2,3,4\nRI,0,0,0.58,0.9\n\nGrade,1,3,5\nInverse,1,0.33,0.2",
    "calculator": 'sep=;\nTitle;"date"\n3\n"Cost";"Time";"Risk"\n1;3;5\n0,333333;1;0,5\n0,2;2;1\n0,66;0,15;0,19\n3,1;0,1',
}


@pytest.mark.parametrize("text", SAME_MATRIX.values(), ids=SAME_MATRIX)
def test_read_matrix_variants_gives_same_study(text):
    study = read_text(text)
    assert_judgments(study, RESPONDENT_1)
    assert [(comparison.name, comparison.items) for comparison in study.comparisons] == [
        ("criteria", ("Cost", "Time", "Risk"))
    ]


def test_read_unlabelled_matrix_numbers_items_or_uses_the_mapping():
    unlabelled = "1,3,5\n1/3,1,1/2\n1/5,2,1"
    assert read_text(unlabelled).comparisons[0].items == ("item 1", "item 2", "item 3")
    assert_judgments(read_text(unlabelled, mapping={"items": ["Cost", "Time", "Risk"]}), RESPONDENT_1)


@pytest.mark.parametrize(
    "items",
    [
        ("2020", "2021", "2022"),
        ("1", "2", "3"),
        ("a", "b", "value"),
        ("A", "a", "B"),
        ("Price", "Total cost", "Weight"),
        ("unit_cost", "lead_time", "defect_rate"),
        ("Cost vs benefit", "Risk vs return", "Health and safety"),
        ("成本", "时间", "风险"),
    ],
)
def test_read_ambiguous_labels_uses_them_as_items(items):
    a, b, c = items
    study = read_text(f",{a},{b},{c}\n{a},1,3,5\n{b},1/3,1,1/2\n{c},1/5,2,1")
    assert_judgments(study, {(a, b): 3, (a, c): 5, (b, c): 1 / 2})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FIRST.replace(",3,", ",0,"), r"cell C2 \(Cost against Time\): found '0'.*positive ratio"),
        (FIRST.replace(",3,", ",-3,"), r"cell C2 .*found '-3'.*positive ratio"),
        (FIRST.replace(",3,", ",inf,"), r"cell C2 .*found 'inf'"),
        (FIRST.replace(",3,", ",1/0,"), r"cell C2 .*found '1/0'"),
        (FIRST.replace(",3,", ",1e400,"), r"cell C2 .*found '1e400'"),
        (FIRST.replace(",3,", ",high,"), r"cell C2 .*found 'high'.*positive ratio"),
        (FIRST.replace("1/3", "3"), r"cells C2, B3: Cost against Time is 3, but its mirror cell holds 3"),
        (FIRST.replace("1/3", "0.4"), r"cells C2, B3"),
        (FIRST.replace("Cost,1,", "Cost,2,"), r"cell B2: found 2 on the diagonal"),
        (FIRST.replace("Risk", "Time"), r"the name 'Time' is repeated"),
        (FIRST.replace("Risk", "TIME"), r"the name 'TIME' is repeated"),
        (",Cost,Time,Risk\nCost,1,3,5\nTime,1/3,1,1/2", r"not square. The column 'Risk'"),
        (",Cost,Time,Risk\nCost,1,3,5.5\nTime,1/3,1,1.5", r"not square. The column 'Risk'"),
        (",Cost,Time\nCost,1,3\nTime,1/3,1\nRisk,1/5,2", r"not square. The row 'Risk'"),
        ("1,3,5\n1/3,1,1/2", r"not square; it has 2 rows and 3 columns"),
        ("1,3,5\n3,1,2\n5,2,1", r"cells B1, A2: .*mirror cell holds 3"),
        ("1,3,5\n1/3,1,2\n1/5,1/2,4", r"cell C3: found 4 on the diagonal"),
        ("1,3,5\n1/3,1,oops\n1/5,1/2,1", r"cell C2 .*found 'oops'"),
        (",Cost,Time\nCost,.75,.75\nTime,.25,.25", r"cell B2.*diagonal.*normalised"),
        (",Cost,Time,Risk\nCost,1,2-Mar,5\nTime,,1,2\nRisk,,,1", r"cell C2 .*date '2-Mar'.*=2/3"),
        (",Cost,Time,Risk\nCost,1,,\nTime,,1,\nRisk,,,1", r"no answers"),
        ("", r"answers.csv is empty"),
        (",,\n ,\n", r"answers.csv is empty"),
        ("Dear all,\nplease find attached", r"found no judgments"),
    ],
)
def test_read_invalid_matrix_raises_with_its_location(text, message):
    with pytest.raises(AhpError, match=message):
        read_text(text)


def test_read_mirror_cells_within_tolerance_uses_the_larger():
    assert get_judgments(read_text(",A,B\nA,1,0.16\nB,6,1")) == pytest.approx({("A", "B"): 1 / 6})


def test_read_date_cells_and_uncached_formulas_gives_fractions():
    rows = [
        ["", "Cost", "Time", "Risk"],
        ["Cost", 1, 3, 5],
        ["Time", datetime.date(2025, 3, 1), 1, "=1/2"],
        ["Risk", "", "", 1],
    ]
    study = read(build_workbook({"AHP": rows}))
    assert_judgments(study, RESPONDENT_1)
    assert "sheet 'AHP', cell B3: Dates were read" in format_notes(study)


HIERARCHY = """
    Goal,Cost,Time,,,Alternatives with respect to time
    Cost,1,3,,,,X,Y
    Time,1/3,1,,,X,1,4
    ,,,,,Y,1/4,1

    Cost
    ,,X,Y
    ,X,1,1/2
    ,Y,2,1"""


def test_read_titles_that_are_items_names_the_comparisons():
    study = read_text(HIERARCHY)
    assert [comparison.name for comparison in study.comparisons] == ["Goal", "Time", "Cost"]
    assert get_judgments(study, "Cost") == {("X", "Y"): 0.5}
    assert get_judgments(study, "Time") == {("X", "Y"): 4}


def test_read_title_similar_to_an_item_keeps_the_title():
    study = read_text(HIERARCHY.replace("Goal", "Value of X").replace("    Cost\n", "    Cots\n"))
    assert [comparison.name for comparison in study.comparisons] == ["Value of X", "Time", "Cots"]


def test_read_personal_sheet_names_are_not_comparison_names():
    study = read(build_workbook({"Ana Lopez": FIRST, "Draft": SECOND}, "Ana Lopez.xlsx"), pool=False)
    assert [comparison.name for comparison in study.comparisons] == ["sheet 1", "Draft"]
    assert study.source.files[0].personal


def test_read_sheets_and_files_named_after_items_gives_criteria():
    tables = {
        "Goal": ",Cost,Time\nCost,1,3\nTime,,1",
        "Cost": ",X,Y\nX,1,2\nY,,1",
        "Time": ",X,Y\nX,1,4\nY,,1",
    }
    for study in (
        read(build_workbook(tables)),
        read([build_text_file(text, f"{name}.csv") for name, text in tables.items()]),
    ):
        assert len(study.respondents) == 1
        assert get_judgments(study, "Time") == {("X", "Y"): 4}


def test_read_sheets_with_the_same_comparisons_gives_respondents():
    study = read(
        build_workbook({"Read me": "Fill in one sheet", "Ana": FIRST, "Bo": SECOND, "Geometric mean": FIRST}),
        pool=True,
    )
    assert_judgments(study, RESPONDENT_1, RESPONDENT_2)
    assert study.respondents == ["Ana", "Bo"]
    assert "sheet 'Geometric mean', cell A1: Skipped: a summary" in format_notes(study)
    assert not any("Ana" in note for note in study.source.notes)


def test_read_sheet_with_the_mean_of_the_others_skips_it():
    mean = f",Cost,Time,Risk\nCost,1,{(3 / 7) ** 0.5},{5**0.5}\nTime,,1,{4.5**0.5}\nRisk,,,1"
    assert_judgments(
        read(build_workbook({"Ana": FIRST, "Bo": SECOND, "Gabungan": mean})), RESPONDENT_1, RESPONDENT_2
    )


def test_read_several_files_gives_respondents_marked_personal():
    study = read(build_text_file(FIRST, "ana.csv"), build_text_file(SECOND.upper(), "bo@example.org.csv"))
    assert_judgments(study, RESPONDENT_1, RESPONDENT_2)
    assert study.respondents == ["1", "2"]
    assert [file.personal for file in study.source.files] == [True, True]


def test_read_stacked_matrices_pools_only_on_request():
    study = read_text(f"{FIRST}\n{SECOND}")
    assert [comparison.name for comparison in study.comparisons] == ["A1", "A6"]
    assert "matrix='A1'" in format_notes(study) and "pool=True" in format_notes(study)
    assert_judgments(read_text(f"{FIRST}\n{SECOND}", pool=True), RESPONDENT_1, RESPONDENT_2)
    assert_judgments(read_text(f"{FIRST}\n{SECOND}", matrix="A6"), RESPONDENT_2)
    assert len(read(build_workbook({"a": FIRST, "b": SECOND}), pool=False).comparisons) == 2
    with pytest.raises(AhpError, match="matrix='A6'"):
        read_text(f"{FIRST}\n{SECOND}", matrix="Z9")


def test_read_matrices_with_shared_labels_gives_respondents():
    rows = [
        f"{respondent},{line}"
        for respondent, text in (("r1", FIRST), ("r2", SECOND))
        for line in text.splitlines()[1:]
    ]
    assert_judgments(
        read_text("\n".join(["respondent,item,Cost,Time,Risk", *rows])), RESPONDENT_1, RESPONDENT_2
    )
    side_by_side = [
        f"{first},{second.partition(',')[2]}"
        for first, second in zip(FIRST.split(), SECOND.split(), strict=True)
    ]
    assert_judgments(read_text("\n".join(side_by_side), pool=True), RESPONDENT_1, RESPONDENT_2)


def test_read_adjacent_unlabelled_matrices_gives_separate_comparisons():
    assert len(read_text("1,3\n1/3,1\n\n1,5\n1/5,1").comparisons) == 2
    assert len(read_text("1,3,,1,5\n1/3,1,,1/5,1").comparisons) == 2


def test_read_non_reciprocal_pair_among_several_matrices_drops_it_with_a_note():
    study = read(build_workbook({"Ana": FIRST.replace("1/3", "3"), "Bo": SECOND}), pool=True)
    assert get_judgments(study) == orient_pairs({("Cost", "Risk"): 5, ("Time", "Risk"): 0.5})
    assert "sheet 'Ana', cells C2, B3: Left out" in format_notes(study)


def test_read_empty_matrix_with_direct_values_uses_their_ratios():
    study = read_text(",X,Y,Z,Direct values\nX,1,,,6\nY,,1,,3\nZ,,,1,1")
    assert_judgments(study, {("X", "Y"): 2, ("X", "Z"): 6, ("Y", "Z"): 3})


def test_read_hidden_sheet_is_skipped_unless_named():
    workbook = build_workbook({"Now": FIRST, "Old": SECOND}, hidden=["Old"])
    assert_judgments(read(workbook), RESPONDENT_1)
    assert_judgments(read(workbook, sheet="old"), RESPONDENT_2)
