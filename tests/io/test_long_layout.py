import pytest

from ahpkit.errors import AhpError
from ahpkit.io.errors import ReadingQuestion
from ahpkit.io.reader import read
from tests.io.reading import (
    RESPONDENT_1,
    RESPONDENT_2,
    assert_judgments,
    build_text_file,
    build_workbook,
    format_notes,
    get_judgments,
    read_text,
)

ROWS = "r1,Cost,Time,3\nr1,Cost,Risk,5\nr1,Risk,Time,2\nr2,Time,Cost,7\nr2,Cost,Risk,1\nr2,Risk,Time,0.111\n"

SAME_TABLE = {
    "exchange format": "respondent,a,b,value\n" + ROWS,
    "other names": "Expert,Criterion 1,Criterion 2,Judgment\n" + ROWS,
    "unknown names": "vastaaja,eka,toka,arvo\n" + ROWS,
    "no header": ROWS,
    "title, case and spaces": "My survey\n\n RESPONDENT , A , B , Value\n"
    + ROWS.replace("r2,Cost", "R2, COST "),
    "diagonal": "participant,row,col,value\nr1,Cost,Cost,1\n" + ROWS,
    "merged cells": "respondent,a,b,value\nr1,Cost,Time,3\n,,Risk,5\n,Risk,Time,2\nr2,Time,Cost,7\n,Cost,Risk,1\n,Time,Risk,9",
    "summary and remark": "respondent,a,b,value\n" + ROWS + "Mean,Cost,Time,0.65\nExported today",
    "winner and loser": "judge,winner,loser,times\n" + ROWS,
    "choice and multiplier": "juror,repo_a,repo_b,choice,multiplier\nr1,Cost,Time,1,3\nr1,Cost,Risk,1,5\nr1,Time,Risk,2,2\n"
    "r2,Cost,Time,2,7\nr2,Cost,Risk,1,1\nr2,Time,Risk,1,9",
    "winner by name": "respondent,a,b,preferred,value\nr1,Cost,Time,Cost,3\nr1,Cost,Risk,Cost,5\nr1,Time,Risk,Risk,2\n"
    "r2,Cost,Time,Time,7\nr2,Cost,Risk,equal,\nr2,Time,Risk,Time,9",
    "the pair in one cell": "respondent,pair,value\n"
    + ROWS.replace("t,T", "t vs T")
    .replace("t,R", "t vs R")
    .replace("k,T", "k vs T")
    .replace("e,C", "e vs C"),
    "a column for each respondent": "a,b,r1,r2,Geomean\nCost,Time,3,1/7,0.65\nCost,Risk,5,1,2.2\nTime,Risk,0.5,9,2.1",
    "respondents across, then their mean": "Pair,r1,r2,GM\nCost vs Time,3,1/7,0.65\nCost vs Risk,5,1,2.24\nTime vs Risk,0.5,9,2.12",
    "pairs down, respondents across": "Pair,r1,r2\nCost vs Time,3,1/7\nCost vs Risk,5,1\nTime vs Risk,0.5,9",
}


@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
def test_read_long_layout_variants_gives_same_study(text):
    study = read_text(text)
    assert_judgments(study, RESPONDENT_1, RESPONDENT_2)
    assert list(study.respondents) == ["r1", "r2"]
    assert [(comparison.name, comparison.items) for comparison in study.comparisons] == [
        ("criteria", ("Cost", "Time", "Risk"))
    ]


SINGLE_RESPONDENT_TABLES = {
    "three columns": "a,b,value\nCost,Time,3\nCost,Risk,5\nRisk,Time,2",
    "no header": "Cost,Time,3\nCost,Risk,5\nTime,Risk,0.5",
    "numbered rows": "No,Left,Right,Ratio\n1,Cost,Time,3\n2,Cost,Risk,5\n3,Risk,Time,2",
    "a reason that names an item": "a,b,value,rationale\nCost,Time,3,Cost is key\nCost,Risk,5,Risk is low\nTime,Risk,0.5,Risk is key",
    "value between": "Cost,3,Time\nCost,5,Risk\nTime,1/2,Risk",
    "template": "Name:,Ana\n,Criteria,,more important?,Scale\n,A,B,A or B,(1-9)\n1,Cost,Time,A,3\n2,,Risk,A,5\n3,,Criterion 4,,\n"
    "4,Time,Risk,B,2\n5,,Criterion 4,,",
    "ticks": "A,9,5,3,2,1,2,3,5,9,B\nCost,,,x,,,,,,,Time\nCost,,x,,,,,,,,Risk\nTime,,,,,,X,,,,Risk",
    "ticks under words": ",Strong,Moderate,Slight (2),Equal,Slight (2),Moderate,Strong,\nCost,,o,,,,,,Time\nCost,o,,,,,,,Risk\n"
    "Time,,,,,o,,,Risk",
}


@pytest.mark.parametrize("text", SINGLE_RESPONDENT_TABLES.values(), ids=SINGLE_RESPONDENT_TABLES)
def test_read_pair_list_without_ids_gives_one_respondent(text):
    study = read_text(text)
    assert_judgments(study, RESPONDENT_1)
    assert study.comparisons[0].items == ("Cost", "Time", "Risk")


def test_read_repeated_pair_keeps_every_value():
    study = read_text("a,b,value\nX,Y,40\nY,X,0.3\nX,Y,999")
    assert study.comparisons[0].panel.value.tolist() == [40, 0.3, 999]


def test_read_long_table_gives_comparisons_and_attributes_and_notes_blanks():
    study = read_text(
        """
        respondent,comparison,a,b,value,Weight,seconds
        1,Goal,Cost,Time,3,heavy,12
        1,Cost,X,Y,2,heavy,14
        2,goal,Cost,Time,,light,9
        2,Cost,Y,X,4,light,9
        """
    )
    assert [comparison.respondent_indices.tolist() for comparison in study.comparisons] == [[0], [0, 1]]
    assert (study.attributes, study.respondent_weights) == ({"Weight": ["heavy", "light"]}, None)
    assert "row 4: Skipped: pairs without an answer" in format_notes(study)


def test_read_items_named_a_and_b_are_not_a_repeated_header():
    assert_judgments(read_text("a,b,value\na,b,5\na,b,value\na,c,3"), {("a", "b"): 5, ("a", "c"): 3})


def test_read_numeric_item_columns_gives_items():
    assert_judgments(
        read_text("i,j,value\n1,2,3\n1,3,5\n2,3,0.5"), {("1", "2"): 3, ("1", "3"): 5, ("2", "3"): 0.5}
    )


def test_read_side_letters_with_letter_items_choose_sides():
    study = read_text("first,second,A or B,strength\nB,C,A,3\nA,C,B,5\nB,A,B,2")
    assert_judgments(study, {("B", "C"): 3, ("C", "A"): 5, ("A", "B"): 2})


def test_read_hierarchy_without_header_gives_comparisons():
    study = read_text(
        "CRITERIA,Cost,Time,3\nALTERNATIVES,X,Y,2,Cost\nALTERNATIVES,X,Z,4,Cost\nALTERNATIVES,Y,Z,2,Cost\n"
        "ALTERNATIVES,X,Y,0.2,Time\nALTERNATIVES,X,Z,1,Time\nALTERNATIVES,Y,Z,5,Time"
    )
    assert [comparison.name for comparison in study.comparisons] == ["criteria", "Cost", "Time"]
    assert get_judgments(study, "Time")["X", "Y"] == 0.2


@pytest.mark.parametrize("header", ["", "a,b,value\n"])
def test_read_section_headings_split_comparisons(header):
    study = read_text(f"Goal\na,b,value\nCost,Time,3\n\nCost\n{header}X,Y,2\n\nTime:\n{header}X,Y,5")
    assert [comparison.name for comparison in study.comparisons] == ["Goal", "Cost", "Time"]
    assert get_judgments(study, "Time") == {("X", "Y"): 5}


def test_read_winner_column_is_used_or_asked_about():
    rows = "Cost,Time,1.0,3\nCost,Risk,1.0,5\nTime,Risk,2.0,2\n"
    assert_judgments(read_text(f"a,b,choice,multiplier\n{rows}Total,,4,10"), RESPONDENT_1)
    with pytest.raises(ReadingQuestion, match="which item wins"):
        read_text(f"a,b,choice,multiplier\n{rows}Time,Risk,7,2")
    with pytest.raises(ReadingQuestion, match="winner: voittaja") as raised:
        read_text(f"a,b,voittaja,value\n{rows}")
    assert_judgments(
        read_text(f"a,b,voittaja,value\n{rows}", mapping=build_text_file(raised.value.draft)), RESPONDENT_1
    )


def test_read_symbols_asks_for_a_mapping():
    text = "Cost,>>,Time\nCost,<,Risk\nTime,=,Risk\nTime,--,Size"
    with pytest.raises(ReadingQuestion) as raised:
        read_text(text)
    assert raised.value.template["answers"].items() >= {(">>", "TODO"), ("--", "TODO")}
    study = read_text(text, mapping={"answers": {">>": "1/5", "<": 3, "--": 2}})
    assert_judgments(
        study, {("Time", "Cost"): 5, ("Cost", "Risk"): 3, ("Time", "Risk"): 1, ("Time", "Size"): 2}
    )


def test_read_column_of_unknown_role_asks():
    text = "kuka,a,b,value\n" + ROWS.replace("r1", "north").replace("r2", "south")
    with pytest.raises(ReadingQuestion, match="id_column='kuka'"):
        read_text(text)
    assert_judgments(read_text(text, id_column="kuka"), RESPONDENT_1, RESPONDENT_2)
    assert len(read_text(text, mapping={"columns": {"comparison": "kuka"}}).comparisons) == 2


def test_read_sheet_or_file_per_respondent_gives_respondents():
    tables = {
        "Ana": SINGLE_RESPONDENT_TABLES["template"],
        "Bo": "a,b,value\nTime,Cost,7\nCost,Risk,1\nTime,Risk,9",
    }
    assert_judgments(read(build_workbook(tables)), RESPONDENT_1, RESPONDENT_2)
    assert_judgments(
        read([build_text_file(text, f"{name}.csv") for name, text in tables.items()]),
        RESPONDENT_1,
        RESPONDENT_2,
    )


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("r3,Cost,Time,0", r"cell D8 \(Cost against Time\): found '0'"),
        ("r3,Cost,Time,-3", r"cell D8 .*found '-3'"),
        ("r3,Cost,Time,inf", r"cell D8 .*found 'inf'"),
        ("r3,Cost,Time,much", r"cell D8 .*found 'much'"),
        ("r3,Cost,cost,3", r"cell D8: 'Cost' is compared with itself"),
        ("r3,Cost,,3", r"cell C8: an item's name is missing"),
        ("r3,,Time,3", r"cell B8: an item's name is missing"),
        (",Cost,Time,3", r"cell A8: the respondent is missing"),
        ("r3,Cost,Time,1,5", r"row 8 has more cells"),
    ],
)
def test_read_invalid_row_raises_with_its_location(row, message):
    with pytest.raises(AhpError, match=message):
        read_text("respondent,a,b,value\n" + ROWS + row)


def test_read_import_id_row_keeps_single_cell_pairs_aligned():
    rows = 'Cost vs Time,{"ImportId":1}3\nCost vs Risk,5\nRisk vs Time,b\nTime vs Cost,2\nCost vs Risk,1\n'
    with pytest.raises(AhpError, match=r"cell B4 \(Risk against Time\)"):
        read_text(f"pair,value\n{rows}Risk vs Time,0.111\n-")


def test_read_too_many_items_raises():
    with pytest.raises(AhpError, match="at most 200 items"):
        read_text("a,b,value\n" + "".join(f"x{index},x{index + 1},2\n" for index in range(200)))


TASK_ROWS = "Cost,Time,3\n{0}Cost,Risk,5\n{0}Risk,Time,2\n"


def build_task_table(header, *prefixes):
    return f"{header},a,b,value\n" + "".join(
        f"{prefix}," + TASK_ROWS.format(f"{prefix},") for prefix in prefixes
    )


def test_read_column_separating_pairs_within_respondents_gives_comparisons():
    study = read_text(build_task_table("respondent,task", "r1,T7", "r1,T8", "r2,T7", "r2,T8"))
    assert [(comparison.name, len(comparison.panel.value)) for comparison in study.comparisons] == [
        ("T7", 6),
        ("T8", 6),
    ]


def test_read_column_separating_pairs_within_criteria_is_joined_to_their_names():
    study = read_text(
        build_task_table("respondent,criterion,site", "r1,Air,N", "r1,Air,S", "r1,Soil,N", "r1,Soil,S")
    )
    assert [comparison.name for comparison in study.comparisons] == [
        "N / Air",
        "S / Air",
        "N / Soil",
        "S / Soil",
    ]


@pytest.mark.parametrize("mapping", [None, {"columns": {"a": "a", "b": "b", "value": "value"}}])
def test_read_separating_column_without_respondents_asks(mapping):
    text = build_task_table("project_id", "71", "72")
    with pytest.raises(ReadingQuestion, match="project_id") as raised:
        read_text(text, mapping=mapping)
    assert len(read_text(text, mapping=build_text_file(raised.value.draft)).comparisons) == 2
    [merged] = read_text(text, mapping={"columns": {"repeat": "project_id"}}).comparisons
    assert len(merged.panel.value) == 6


def test_read_two_unknown_separating_columns_asks_about_each():
    text = build_task_table("kuka,task", "7,T7", "7,T8", "8,T7", "8,T8")
    with pytest.raises(ReadingQuestion, match="id_column='kuka'"):
        read_text(text)
    study = read_text(text, id_column="kuka")
    assert (len(study.respondents), len(study.comparisons)) == (2, 2)


def test_read_separating_column_that_changes_late_in_a_large_table_is_found():
    rows = "".join(f"r{number},{task},X,Y,2\n" for task in ("T7", "T8") for number in range(21_000))
    assert len(read_text("respondent,task,a,b,value\n" + rows).comparisons) == 2


def test_read_background_row_and_legend_below_pairs_are_skipped():
    text = "Cost,>,Time\nCost,>>,Risk\nTime,<,Risk\nColour,blue\nMuch better,>>"
    study = read_text(text, mapping={"answers": {">": 3, ">>": 5, "<": "1/2"}})
    assert_judgments(study, RESPONDENT_1)
    assert "rows 4, 5: Skipped: not a pair" in format_notes(study)


def test_read_legend_beside_pairs_is_not_a_column_of_the_table():
    text = "Code,Name,,Pair,Expert 1 (sales),Expert 2 (finance)\nC1,Cost,,Cost vs Time,3,1/7\n"
    text += "C2,Time,,Cost vs Risk,5,1\n,,,Time vs Risk,0.5,9"
    assert_judgments(read_text(text), RESPONDENT_1, RESPONDENT_2)


def test_read_tick_tables_under_respondent_headings_gives_respondents():
    header = "Criterion,Scale,,,,,,,,,,,Criterion\n,9,7,5,3,2,1,2,3,5,7,9,\n"

    def build_rows(*columns):
        pairs = zip(RESPONDENT_1, columns, strict=True)
        return "".join(f"{a},{',' * column}v{',' * (10 - column)},{b}\n" for (a, b), column in pairs)

    study = read_text(
        f"Expert 1\n{header}{build_rows(3, 2, 6)}\nExpert 2\n{header}{build_rows(9, 5, 0)}", pool=True
    )
    assert_judgments(study, RESPONDENT_1, RESPONDENT_2)


def test_read_tick_draft_with_only_the_ticked_headers_suffices():
    text = "a,links sehr,links etwas,gleich,rechts etwas,rechts sehr,b\nCost,,x,,,,Time\nCost,x,,,,,Risk\nTime,,,x,,,Risk"
    with pytest.raises(ReadingQuestion) as raised:
        read_text(text)
    draft = raised.value.draft.replace("etwas: TODO", "etwas: 3").replace("sehr: TODO", "sehr: 7")
    expected = {("Cost", "Time"): 3, ("Cost", "Risk"): 7, ("Time", "Risk"): 1}
    assert_judgments(read_text(text, mapping=build_text_file(draft)), expected)


def test_read_scale_repeated_in_every_row_raises_with_the_cause():
    with pytest.raises(AhpError, match="marked by colour"):
        read_text("".join(f"{a},5,3,1,3,5,{b}\n" for a, b in RESPONDENT_1))


@pytest.mark.parametrize(("header", "is_question"), [("points", True), ("points (1-9)", False)])
def test_read_labelled_points_up_to_nine_asks_unless_the_scale_is_named(header, is_question):
    text = f"a,b,{header}\nCost,Time,3\nCost,Risk,5\nRisk,Time,2"
    if is_question:
        with pytest.raises(ReadingQuestion, match="codes='proportions'"):
            read_text(text)
    assert_judgments(read_text(text, codes="ratios" if is_question else None), RESPONDENT_1)


def test_read_columns_followed_by_their_mean_are_respondents():
    text = "Pair,Ana,Bo,?\nCost vs Time,3,1/7,0.65\nCost vs Risk,5,1,2.24\nTime vs Risk,0.5,9,2.12"
    assert_judgments(read_text(text), RESPONDENT_1, RESPONDENT_2)


@pytest.mark.parametrize(
    "text",
    [
        "level,a,b,value\nmain,Cost,Time,3\nsub,X,Y,2\nsub,X,Z,4\nsub,Y,Z,2",
        "a,b,value,,a,b,value\nCost,Time,3,,X,Y,2\n,,,,X,Z,4\n,,,,Y,Z,2",
        "Criterion A,Criterion B,Value\nCost,Time,3\n\nOption A,Option B,Score\nX,Y,2\nX,Z,4\nY,Z,2",
    ],
    ids=["a column partitions the items", "side by side", "other headers below"],
)
def test_read_two_lists_of_pairs_gives_two_comparisons(text):
    assert [comparison.items for comparison in read_text(text).comparisons] == [
        ("Cost", "Time"),
        ("X", "Y", "Z"),
    ]
