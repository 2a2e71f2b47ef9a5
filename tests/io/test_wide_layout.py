import pickle
from itertools import combinations

import pytest

from ahpkit.errors import AhpError
from ahpkit.io.errors import ReadingQuestion
from ahpkit.io.reader import read
from ahpkit.messages import format_flag
from tests.io.reading import (
    RESPONDENT_1,
    RESPONDENT_2,
    assert_judgments,
    build_text_file,
    build_workbook,
    catch_question,
    format_notes,
    get_judgments,
    read_text,
)

HEADER = "id,Cost vs Time,Cost vs Risk,Time vs Risk\n"
RATIOS = "r1,3,5,1/2\nr2,0.14,1,9\n"


def build_table(header_format, rows=RATIOS):
    pairs = [("Cost", "Time"), ("Cost", "Risk"), ("Time", "Risk")]
    return (
        "id,"
        + ",".join(f'"{header_format.format(a=a, b=b, k=index)}"' for index, (a, b) in enumerate(pairs, 1))
        + "\n"
        + rows
    )


@pytest.mark.parametrize(
    "header_format",
    [
        "{a} vs {b}",
        "{a} VS. {b}",
        "{a}_vs_{b}",
        "{a}.vs.{b}",
        "{a}vs{b}",
        "{a}_{b}",
        "{a}/{b}",
        "{a}-{b}",
        "{a} - {b}",
        "{a}:{b}",
        "{a}{b}",
        "{a} x {b}",
        "{a} ↔ {b}",
        "Q{k}_{a}_{b}",
        "ahp_{a}_{b}",
        "{k}. {a} versus {b}",
        "Q{k} {a} vs {b} (1-9)",
        "Question {k}: {a} or {b}?",
        "Compare these, left or right [{a} vs {b}]",
        "How important is {a} compared to {b} for you?",
        "How much more important is {a} than {b}?",
        "Is {a} more important than {b}?",
        "Rate the importance of {a} and {b}, please.",
        "How important is {a} next to the others? - {a}:{b}",
        "¿Qué es más importante, {a} o {b}?",
        "Which matters more: '{a}' or '{b}'?",
        "grp.which_{a}-to-{b}",
        "Kumpi on tärkeämpi, {a} vai {b}?",
    ],
)
def test_read_header_formats_gives_pairs(header_format):
    study = read_text(build_table(header_format))
    assert_judgments(study, RESPONDENT_1, RESPONDENT_2)
    assert study.respondents == ["r1", "r2"]
    assert len(study.comparisons) == 1


@pytest.mark.parametrize(
    ("items", "header_format"),
    [
        (("plant_height", "part_of_use", "harvest_time"), "{a}_{b}"),
        (("Health and safety", "Cost", "Look and feel"), "Rate {a} and {b}"),
        (("Site A", "Site B", "Site C"), "Compare {a} vs {b}"),
        (("Water quality", "Water supply", "Quality of life"), "{a} vs {b}"),
        (("Maintenance cost", "Cost", "Cost of capital"), "{a} vs {b}"),
        (("Price", "Battery", "Weight (kg)"), "{a} vs {b}"),
        (("Price", "Battery", "Price (net)"), "{a} vs {b}"),
        (("CO2", "Ease of use", "Price (net)"), "Which matters more: {a} or {b}?"),
        (("C1 - Cost", "C2 - Time", "C3 - Risk"), "{a} vs {b}"),
        (("E. coli", "Lead", "Nitrate"), "{a} vs {b}"),
        (("1 year", "5 years", "10 years"), "{a} vs {b}"),
        (("A", "B", "a"), "Comp {a}{b}_1"),
        (("C1", "C2", "C3"), "{a}{b}"),
        (("成本", "时间", "风险"), "{a}vs{b}"),
        (("Цена", "Срок", "Риск"), "Что важнее: {a} или {b}?"),
    ],
)
def test_read_names_with_separator_or_shared_words_keeps_them_whole(items, header_format):
    a, b, c = items
    header = ",".join(header_format.format(a=x, b=y) for x, y in ((a, b), (a, c), (b, c)))
    assert_judgments(read_text(f"{header}\n3,5,0.5"), {(a, b): 3, (a, c): 5, (b, c): 0.5})


SAME_SURVEY = {
    "any order and orientation": "id,Risk vs Time,time vs Cost,COST vs Risk\nr1,2,0.333,5\nr2,0.111,7,1",
    "one header unlike the others": "id,Cost vs Time,Cost v Risk,Time vs Risk\n" + RATIOS,
    "title and remark": "Cost vs Time and so on\n\n" + HEADER + "\n" + RATIOS + "\nSource: our workshop",
    "one item above the other": ",Cost,,Time\nid,Time,Risk,Risk\n" + RATIOS,
    "codes above": "ID,Q1,Q2,Q3\nRespondent,Cost/Time,Cost/Risk,Time/Risk\n" + RATIOS,
    "labels below": HEADER + "who,first pair,second pair,third pair\n" + RATIOS,
    "header again": HEADER + RATIOS.replace("r2", HEADER + "r2"),
    "labelled summary": HEADER + RATIOS + "Geometric mean,0.65,2.24,2.12\nTotal,3.14,6,9.5",
    "summary with an ID": HEADER + RATIOS + "r3,0.65,2.24,2.12",
    "only an ID": HEADER + RATIOS + "r3,,,\nr4,NA,n/a,-",
    "results alongside": HEADER.strip()
    + ",,,weight\nr1,3,5,1/2,,Cost,0.6\nr2,0.14,1,9,,Time,0.3\n,,,,,Risk,0.1",
    "a matrix alongside": HEADER.strip() + ",,,Cost,Time\nr1,3,5,1/2,,Cost,1,2\nr2,0.14,1,9,,Time,0.5,1",
    "dates": HEADER + "r1,3,5,2-Jan\nr2,7-Jan,1,9",
    "numbers with labels": HEADER
    + "r1,3 - Moderate,5 (strong),1/2 - weak\nr2,1/7 very strong,1 Equal,9. Extreme",
    "phrases": HEADER
    + "r1,Cost is moderately more important,Cost strongly,Risk is slightly more important (2)\n"
    + "r2,Cost is very strongly less important than Time,Equally important,Time is 9 times as important as Risk",
    "letters": HEADER + "r1,A3,A5,B2\nr2,B7,1,A9",
    "which, then how much": "id,Cost vs Time,Cost vs Time - strength,Cost vs Risk,Cost vs Risk - strength,"
    "Time vs Risk,Time vs Risk - strength\nr1,Prefer Cost,3. Moderate,Prefer Cost,5. Strong,Prefer Risk,2\n"
    "r2,Prefer Time,7. Very strong,Equal,,Prefer Time,9. Extreme",
    "the same header for each strength": "id,Cost or Time?,By how much?,Cost or Risk?,By how much?,Time or Risk?,"
    "By how much?\nr1,Cost,3,Cost,5,Risk,2\nr2,Time,7,Risk,1,Time,9",
    "sides first, strengths later": "id,which_Cost_Time,which_Cost_Risk,which_Time_Risk,much_Cost_Time,much_Cost_Risk,"
    "much_Time_Risk\nr1,left,left,right,3,5,2\nr2,right,equal,left,7,,9",
    "a strength for each side": "id,Cost or Time,left,right,Cost or Risk,left,right,Time or Risk,left,right\n"
    "r1,A,3,,A,5,,B,,2\nr2,B,,7,same,,,A,9,",
    "names only among the answers": "id,Which?,How much?,Which?,How much?,Which?,How much?\n"
    "r1,Cost,3,Cost,5,Risk,2\nr2,Time,7,Risk,1,Time,9",
    "comments on each pair": HEADER.strip()
    + ",Comment on Cost vs Time\nr1,3,5,1/2,it was hard\nr2,0.14,1,9,no idea",
}


@pytest.mark.parametrize("text", SAME_SURVEY.values(), ids=SAME_SURVEY)
def test_read_wide_layout_variants_gives_same_study(text):
    study = read_text(text)
    assert_judgments(study, RESPONDENT_1, RESPONDENT_2)
    assert list(study.respondents) == ["r1", "r2"]
    assert [comparison.name for comparison in study.comparisons] == ["criteria"]


SIGNED = HEADER + "r1,-3,-5,2\nr2,7,1,-9"


def test_read_signed_numbers_asks_with_both_meanings():
    question = catch_question(SIGNED)
    assert (question.option, [choice.value for choice in question.choices]) == (
        "negative",
        ["first", "second"],
    )
    assert "cell B2" in question.problem
    assert "--negative first   -3 means: Cost is 3 times as important as Time" in question.message.render(
        format_flag
    )
    assert "--negative second  -3 means: Time is 3 times as important as Cost" in question.message.render(
        format_flag
    )
    assert pickle.loads(pickle.dumps(question)).choices == question.choices
    assert_judgments(read_text(SIGNED, negative="first"), RESPONDENT_1, RESPONDENT_2)
    assert_judgments(
        read_text(HEADER + "r1,3,5,-2\nr2,-7,-1,9", negative="second"), RESPONDENT_1, RESPONDENT_2
    )


def test_read_zero_among_signed_numbers_asks_for_codes():
    slider = HEADER + "r1,-2,-4,1\nr2,6,0,-8"
    assert catch_question(slider, negative="first").option == "codes"
    assert_judgments(read_text(slider, negative="first", codes="slider"), RESPONDENT_1, RESPONDENT_2)
    assert_judgments(
        read_text(SIGNED.replace(",1,", ",0,"), negative="first", codes="zero-equal"),
        RESPONDENT_1,
        RESPONDENT_2,
    )


def test_read_only_integers_asks_about_position_codes():
    positions = HEADER + "r1,7,5,10\nr2,15,9,1"
    question = catch_question(positions)
    assert [choice.value for choice in question.choices] == ["ratios", "1-17", "17-1"]
    assert_judgments(read_text(positions, codes="1-17"), RESPONDENT_1, RESPONDENT_2)
    assert_judgments(
        read_text(positions, mapping=build_text_file(question.draft)), RESPONDENT_1, RESPONDENT_2
    )
    assert get_judgments(read_text(positions, codes="ratios"))["Cost", "Time"] == 7
    assert get_judgments(read_text(HEADER + "r1,6,7,5", codes="9-1"))["Cost", "Time"] == 3
    with pytest.raises(AhpError, match=r"cell B3.*no such position"):
        read_text(positions, codes="1-9")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("r1,3,5,1/2\nr2,0,1,9", r"cell B3 \(Cost against Time\): found '0'"),
        ("r1,3,5,1/2\nr2,-9,1,9", r"cell B3 .*'missing'"),
        ("r1,3,5,1/2\nr2,99,1,9", r"cell B3 .*'missing'"),
        ("r1,3,5,1/2\nr2,lots,1,9", r"cell B3 .*found 'lots'"),
        ("r1,3,5,3-Jan\nr2,1-Mar,1,9", r"cell B3 .*the date"),
        ('r1,3,5,0.5\nr2,"1,500",1,9', r"cell B3 .*decimals or thousands"),
        ("r1,3,5,1/2\nr2,1,5,1,9", r"row 3 has more cells than the header"),
        ('r1,3,5,1/2\nr2,"1,1,9\nr3,1,1,1', r"quotation mark in row 3"),
        ("r1,2. Moderate,3. Strong,1. Equal", r"does not tell"),
        ("r1,0.6,0.4,0.75", r"codes='proportions'"),
        ("", r"no answers"),
    ],
)
def test_read_invalid_cell_raises_with_its_location(rows, message):
    with pytest.raises(AhpError, match=message):
        read_text(HEADER + rows)


def test_read_rounded_reciprocals_restores_them_and_keeps_off_scale_values():
    study = read_text(HEADER + "r1,0.13,0.17,0.011\nr2,3,0.3,9\nr3,1,1,1")
    assert_judgments(
        study,
        {("Cost", "Time"): 1 / 8, ("Cost", "Risk"): 1 / 6, ("Time", "Risk"): 0.011},
        {("Cost", "Time"): 3, ("Cost", "Risk"): 0.3, ("Time", "Risk"): 9},
        dict.fromkeys(RESPONDENT_1, 1),
    )
    assert "cells B2, C2: Rounded reciprocals" in format_notes(study)
    assert "cells C3, D2: Kept as typed" in format_notes(study)


@pytest.mark.parametrize(
    "header",
    [
        "Cost vs Time,Cost: X vs Y,Time: X vs Y",
        "Cost vs Time,X vs Y (Cost),X vs Y (Time)",
        "Cost vs Time,X vs Y wrt Cost,X vs Y wrt Time",
        'Which matters more: Cost or Time?,"For cost, which is better: X or Y?","For time, which is better: X or Y?"',
        "Goal,Cost,Time\nCost vs Time,X vs Y,X vs Y",
    ],
)
def test_read_same_pair_under_each_criterion_gives_separate_comparisons(header):
    study = read_text(f"{header}\n0.5,0.25,0.2")
    assert [get_judgments(study, name) for name in ("Cost", "Time")] == [
        {("X", "Y"): 0.25},
        {("X", "Y"): 0.2},
    ]
    assert get_judgments(study) == {("Cost", "Time"): 0.5}


def test_read_code_prefix_names_the_criterion():
    study = read_text("Cost_Time,Cost_X_Y,Cost_X_Z,Cost_Y_Z,Time_X_Y,Time_X_Z,Time_Y_Z\n0.5,2,3,4,5,6,7")
    assert get_judgments(study, "Time") == {("X", "Y"): 5, ("X", "Z"): 6, ("Y", "Z"): 7}


def test_read_item_never_chosen_asks_with_a_complete_template():
    text = "Which?,How much?,Which?,How much?,Which?,How much?\nCost,3,Cost,5,Risk,2\nTime,7,Cost,1,Time,9"
    assert_judgments(
        read_text(text, mapping=build_text_file(catch_question(text).draft)), RESPONDENT_1, RESPONDENT_2
    )


def test_read_misspelt_item_asks_with_a_names_section():
    text = "Cost vs Time,Cots vs Risk,Time vs Risk\n3,5,0.5"
    draft = catch_question(text).draft
    assert draft.endswith("names:\n  Cots: Cost\n")
    assert_judgments(read_text(text, mapping=build_text_file(draft)), RESPONDENT_1)
    assert len(read_text(text, mapping={"names": {"Cots": "Cots"}}).comparisons[0].items) == 4


def test_read_similar_names_compared_with_the_same_item_adds_a_note():
    study = read_text("Cost vs Time,Cost vs Risk,Cots vs Risk,Time vs Risk\n3,5,2,0.5")
    assert "names:\n  Cots: Cost" in format_notes(study)


def test_read_enumerated_names_are_not_misspellings():
    study = read_text("Option A vs Cost,Cost vs Time,Time vs Option B\n3,5,0.5")
    assert (len(study.comparisons[0].items), format_notes(study)) == (4, "")


def test_read_position_choices_have_distinct_meanings():
    meanings = dict(catch_question(HEADER + "r1,7,4,1\nr2,2,3,5").choices)
    assert len(set(meanings.values())) == len(meanings)
    assert meanings["7-1"] == "7 positions, 4 is equal; 7 means: Cost is 7 times as important as Time"


@pytest.mark.parametrize(
    "below",
    [
        ",1,3,5\n,1/3,1,2\n,1/5,1/2,1\n,1.53,4.5,8",
        ",Cost,Time,Risk\nCost,0.65,0.67,0.62\nTime,0.22,0.22,0.25\nRisk,0.13,0.11,0.13",
        "Cost,0.648\nTime,0.23\nRisk,0.122",
        "9,Extreme importance\n1,Equal importance",
    ],
    ids=["matrix", "normalised matrix", "weights", "legend"],
)
def test_read_cells_below_an_empty_row_are_not_respondents(below):
    study = read_text(f"{HEADER}{RATIOS}\n{below}")
    assert_judgments(study, RESPONDENT_1, RESPONDENT_2)
    assert "row 3: The table ends" in format_notes(study)


def test_read_respondents_after_empty_rows_are_kept():
    study = read_text(HEADER + "r1,3,5,1/2\n\nr2,0.14,1,9\n\nr3,1,1,1\nr4,1,1,1\nr5,1,1,1\n\nr6,2,,")
    assert study.respondents == [f"r{number}" for number in range(1, 7)]


def test_read_second_table_below_the_first_gives_another_comparison():
    study = read_text(f"{HEADER}{RATIOS}\nid,X vs Y,X vs Z,Y vs Z\nr1,2,4,2\nr2,1/3,1,3")
    assert_judgments(study, RESPONDENT_1, RESPONDENT_2)
    assert get_judgments(study, 1, 1) == pytest.approx({("X", "Y"): 1 / 3, ("X", "Z"): 1, ("Y", "Z"): 3})


def test_read_column_of_ties_among_phrases_gives_judgments():
    study = read_text(
        "Cost vs Time,Cost: X vs Y,Time: X vs Y\nCost is strongly more important,Equally important,Y strongly"
    )
    assert [get_judgments(study, name)["X", "Y"] for name in ("Cost", "Time")] == [1, 0.2]


def test_read_repeated_pairs_without_labels_gives_separate_comparisons():
    study = read_text("X vs Y,X vs Z,Y vs Z,X vs Y,X vs Z,Y vs Z\n2,3,4,0.5,6,7")
    assert [get_judgments(study, index)["X", "Y"] for index in (0, 1)] == [2, 0.5]


def test_read_row_per_respondent_and_criterion_groups_by_criterion():
    rows = "r1,Cost,2\nr1,Time,3\nr2,Cost,0.5\nr2,Time,5"
    study = read_text("id,criterion,X vs Y\n" + rows)
    assert_judgments(study, {("X", "Y"): 3}, {("X", "Y"): 5}, comparison="Time")
    assert "comparison: TODO" in catch_question("id,peruste,X vs Y\n" + rows).draft


def test_read_header_longer_than_the_sample_detects_the_separator():
    pairs = list(combinations([f"Item number {index}" for index in range(70)], 2))
    study = read_text(",".join(map(" vs ".join, pairs)) + "\n" + ",".join(["0.5"] * len(pairs)))
    assert_judgments(study, dict.fromkeys(pairs, 0.5))


def test_read_title_containing_an_item_name_keeps_the_title():
    study = read_text("Air quality: Noise vs Cost,Cost: Quality vs Price\n0.5,3")
    assert [comparison.name for comparison in study.comparisons] == ["Air quality", "Cost"]


def test_read_bracketed_name_with_strength_column_keeps_the_name():
    pairs = ["Jobs vs Price (net)", "Jobs vs Air", "Price (net) vs Air"]
    study = read_text(
        ",".join(f"{pair},{pair} - strength" for pair in pairs) + "\nPrice (net),5,Jobs,7,Air,3"
    )
    assert_judgments(study, {("Price (net)", "Jobs"): 5, ("Jobs", "Air"): 7, ("Air", "Price (net)"): 3})


def test_read_incomplete_design_finds_its_pairs():
    assert_judgments(
        read_text("a_b,b_c,c_d,age_group\n3,0.5,2,4"), {("a", "b"): 3, ("b", "c"): 0.5, ("c", "d"): 2}
    )
    assert catch_question("a_b,b_c,c_d,d_a\n3,5,2,4").option == "codes"


def test_read_side_without_strength_drops_it_with_a_note():
    study = read_text(
        "Cost or Time,strength,Cost or Risk,strength,Time or Risk,strength\nCost,3,Cost,,Risk,2"
    )
    assert_judgments(study, {("Cost", "Time"): 3, ("Time", "Risk"): 0.5})
    assert "cell C2: Left out: a side without a strength" in format_notes(study)


def test_read_template_with_todo_entries_filled_gives_judgments():
    text = HEADER + "r1,Cost hieman,Cost selvästi,Risk hieman\nr2,Time selvästi,Cost hieman,Time hieman"
    template = catch_question(text).draft
    assert template.count("TODO") == 2
    with pytest.raises(AhpError, match="still says TODO"):
        read_text(text, mapping=build_text_file(template))
    study = read_text(text, mapping=build_text_file(template.replace("TODO", "3", 1).replace("TODO", "5")))
    assert get_judgments(study) == pytest.approx(
        {("Cost", "Time"): 3, ("Cost", "Risk"): 5, ("Risk", "Time"): 3}
    )


def test_read_coded_sides_asks_with_a_complete_template():
    text = "Cost vs Time,much,Cost vs Risk,much,Time vs Risk,much\n1,3,1,5,2,2\n2,7,1,1,1,9"
    assert_judgments(
        read_text(text, mapping=build_text_file(catch_question(text).draft)), RESPONDENT_1, RESPONDENT_2
    )


def test_read_unnamed_columns_asks_with_a_template_for_names():
    text = "Q1,Q2,Q3\n3,5,0.5\n0.14,1,9"
    template = catch_question(text).draft
    for name in ("Cost", "Time", "Risk"):
        template = template.replace("TODO", name, 1)
    assert_judgments(read_text(text, mapping=build_text_file(template)), RESPONDENT_1, RESPONDENT_2)


def test_read_non_latin_mapping_with_missing_codes_gives_judgments():
    pairs = [{"pair": list(pair), "column": column} for pair, column in zip(RESPONDENT_1, "BCD", strict=True)]
    mapping = {"comparisons": {"目標": pairs}, "answers": {"左": 3, "右": "1/3"}, "missing": [-9]}
    study = read_text("番号,問1,問2,問3\n1,左,右,-9", mapping=mapping)
    assert_judgments(study, {("Cost", "Time"): 3, ("Cost", "Risk"): 1 / 3}, comparison="目標")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format: 3", "format 3.*Upgrade"),
        ("answer: {1: 3}", "Did you mean 'answers'"),
        ("answers: {1: -3}", "ratio such as 3"),
        ("answers: [1, 2]", "key: value"),
        ("answers: {1: 3\nsides:", "line 1"),
        ("sides: {1: left}", "Unknown side"),
        ("comparisons: {c: [{pair: [A], column: B}]}", "two different items"),
        ("comparisons: {c: [{pair: [A, B], column: Cost vs Tim}]}", "Did you mean 'Cost vs Time'"),
        ("answers: {3: 5}", "the mapping does not explain"),
    ],
)
def test_read_invalid_mapping_raises_with_the_reason(text, message):
    with pytest.raises(AhpError, match=message):
        read_text(HEADER + RATIOS, mapping=build_text_file(text, "mapping.yaml"))


def test_read_files_with_the_same_ids_prefixes_the_ids():
    study = read(
        build_text_file(HEADER + RATIOS, "spring.csv"), build_text_file(HEADER + "r1,3,5,0.5", "autumn.csv")
    )
    assert_judgments(study, RESPONDENT_1, RESPONDENT_2, RESPONDENT_1)
    assert study.respondents == ["spring: r1", "spring: r2", "autumn: r1"]


def test_read_sheet_per_comparison_joins_respondents_by_id():
    study = read(build_workbook({"Goal": HEADER + RATIOS, "Cost": "id,X vs Y\nr2,0.5\nr1,4"}))
    assert_judgments(study, {("X", "Y"): 4}, {("X", "Y"): 0.5}, comparison="Cost")


def test_read_sheets_with_the_same_pairs_asks_unless_pooled():
    workbook = build_workbook({"raw": HEADER + RATIOS, "clean": HEADER + RATIOS})
    with pytest.raises(ReadingQuestion, match="sheet='clean'"):
        read(workbook)
    assert len(read(workbook, pool=True).respondents) == 4
