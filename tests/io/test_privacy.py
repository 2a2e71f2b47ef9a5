"""Columns that identify respondents are left out; IDs, respondents and background are not lost."""

import pytest

import ahpkit
from ahpkit.io.reader import read
from tests.io.reading import build_text_file, format_notes, read_text

PAIRS = "Cost vs Time,Cost vs Risk,Time vs Risk"
RESPONSES = ["3,5,2", "2,4,1/2", "1/2,1/3,1/5", "4,7,2", "2,2,1", "3,2,4"]
IDENTIFYING_VALUES = {
    "full names": ["Ana Lopez", "Ana Maier", "Ana Berg", "Ben Lopez", "Ben Maier", "Ben Berg"],
    "lower case": ["ana lopez", "bo berg", "cy young", "di ross", "ed wood", "flo rida"],
    "one word": ["anastasia", "bogdan", "chloe", "dmitri", "emeka", "farah"],
    "Chinese": ["张伟", "王芳", "李娜", "刘洋", "陈静", "杨帆"],
    "Cyrillic": ["иван петров", "анна ким", "олег ли", "вера цой", "юрий пак", "нина тен"],
    "student numbers": [str(20231000 + 37 * index) for index in range(6)],
    "prefixed numbers": [f"s{1048211 + index}" for index in range(6)],
    "telephone numbers": [str(447700900100 + index) for index in range(6)],
}


def build_survey(header, values):
    return "\n".join(
        [f"{header},{PAIRS}", *(f"{value},{RESPONSES[index % 6]}" for index, value in enumerate(values))]
    )


def convert_and_read(study, directory, layout):
    ahpkit.write_study(study, directory / "converted.csv", layout=layout)
    return read(directory / "converted.csv")


@pytest.mark.parametrize("header", ["Student", "Team", "Team name", "Region", "Q7", "id"])
@pytest.mark.parametrize("kind", IDENTIFYING_VALUES)
def test_read_drops_identifying_values_under_any_header(header, kind):
    study = read_text(build_survey(header, IDENTIFYING_VALUES[kind]))
    assert (list(study.respondents), dict(study.attributes)) == (list("123456"), {})
    assert "Left out for privacy" in format_notes(study)


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("Student name", ["ana", "bo"]),
        ("Team member name", ["Ana", "Bo"]),
        ("Student", ["ana", "bogdan"]),
        ("Team", ["ana lopez", "bo berg", "cy young"]),
        ("Student ID", ["1041", "2377"]),
        ("Mobile", ["4.47701E+11", "4.47812E+11"]),
    ],
)
def test_read_drops_identifying_values_of_few_respondents(header, values):
    assert not read_text(build_survey(header, values)).attributes


def test_read_keeps_background_beside_identifying_columns():
    background = {
        "Age": ["19", "23", "34", "45", "52", "61"],
        "Year of birth": ["1961", "1970", "1984", "1990", "1999", "2003"],
        "Income": ["21000", "34000", "45500", "52000", "61000", "120000"],
        "Experience": ["1 year", "2 years", "5 years", "7 years", "10 years", "20 years"],
        "Region": ["New York", "Los Angeles", "New York", "San Diego", "Los Angeles", "San Jose"],
        "Team name": ["Red Lions", "Blue Jays"] * 3,
        "Student": ["yes", "no"] * 3,
    }
    columns = {"Student ID": IDENTIFYING_VALUES["student numbers"], **background}
    study = read_text(build_survey(",".join(columns), map(",".join, zip(*columns.values(), strict=True))))
    assert {name: list(values) for name, values in study.attributes.items()} == background


@pytest.mark.parametrize("header", ["Supervisor", "Post code"])
def test_analyze_by_keeps_its_column_without_keep_columns(header):
    survey = build_text_file(build_survey(header, ["Ana Lopez", "Bo Berg"] * 3))
    subgroups = ahpkit.analyze(survey, by=header.lower()).comparisons[0].subgroups
    assert subgroups.names == ("Ana Lopez", "Bo Berg")


def test_read_finds_ids_and_metadata_in_code_and_text_headers(tmp_path):
    header = "id. Response ID,submitdate. Date submitted,lastpage. Last page,seed. Seed,Q9. No. of children"
    pairs = ",".join(f"Q{index}. {pair}" for index, pair in enumerate(PAIRS.split(",")))
    study = read_text(f"{header},{pairs}\n10,,2,81,0,3,5,2\n13,,2,97,2,2,4,1/2")
    assert list(study.attributes) == ["Q9. No. of children"]
    assert list(convert_and_read(study, tmp_path, "long").respondents) == ["10", "13"]


@pytest.mark.parametrize("layout", ["long", "wide", "matrices"])
@pytest.mark.parametrize("name", ["Suma", "Soma", "Mean", "Count"])
def test_read_keeps_respondent_named_like_a_statistic(name, layout, tmp_path):
    study = read_text(f"respondent,{PAIRS}\nAna,3,5,1/2\n{name},5,1/3,2\nBen,2,2,2")
    assert list(convert_and_read(study, tmp_path, layout).respondents) == ["Ana", name, "Ben"]


def test_read_keeps_file_named_like_a_statistic():
    files = [
        build_text_file(f",X,Y\nX,1,{value}\nY,,1", f"{name}.csv")
        for name, value in (("Ana", 3), ("Suma", 2), ("Bo", 5))
    ]
    assert len(read(files).respondents) == 3


@pytest.mark.parametrize("row", ["Suma,5,7,2.5", "Mean,3,4,1", "Mean,2.5,3.5,1.25", "Consensus,9,9,9"])
def test_read_skips_a_real_summary_row(row):
    assert list(read_text(f"respondent,{PAIRS}\nAna,3,5,1/2\nBen,2,2,2\n{row}").respondents) == ["Ana", "Ben"]


@pytest.mark.parametrize("layout", ["long", "wide", "matrices"])
@pytest.mark.parametrize("category", ["NA", "Nan", "Don't know"])
def test_read_keeps_category_spelt_like_a_missing_value(category, layout, tmp_path):
    rows = [f"r1,{category},NA", "r2,EU,31", f"r3,{category},45", "r4,EU,"]
    study = convert_and_read(read_text(build_survey("id,region,age", rows)), tmp_path, layout)
    assert list(study.attributes["region"]) == [category, "EU"] * 2
    assert list(study.attributes["age"]) == ["", "31", "45", ""]


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("Participant", ["P0 Fay Maier", "P1 Dora Maier", "P2 Carl Lopez"]),
        ("id", ["faymaier92", "doramaier92", "carllopez7"]),
        ("Student", IDENTIFYING_VALUES["student numbers"] * 2),
        ("Student", ["2300", "2337", "2374", "2411"]),
    ],
)
def test_read_drops_names_with_digits_and_repeated_student_numbers(header, values):
    study = read_text(build_survey(header, values))
    assert (study.respondents[0], dict(study.attributes)) == ("1", {})
    assert "Left out for privacy" in format_notes(study)


@pytest.mark.parametrize("id_format", ["1000{}", "sample{}", "Field Office {}"])
def test_read_keeps_serial_ids(id_format):
    ids = [id_format.format(number) for number in range(1, 9)]
    assert list(read_text(build_survey("id", ids)).respondents) == ids


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("Income", ["22925", "23335", "21206", "69965"]),
        ("Students", ["230", "337", "374", "411"]),
        (
            "Country",
            ["Spain", "Chile", "Peru", "Kenya", "India", "Japan", "Italy", "Mali", "Fiji"] * 2
            + ["Iran", "Oman"],
        ),
        ("Mobile phone use", ["Daily", "Weekly", "Never"] * 2),
        ("Contact with patients", ["Yes", "No"] * 3),
    ],
)
def test_read_keeps_amounts_and_repeating_categories(header, values):
    assert list(read_text(build_survey(header, values)).attributes[header]) == values
