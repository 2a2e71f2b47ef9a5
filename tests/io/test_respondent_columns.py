"""IDs, attributes, weights, privacy, and what survey platforms add."""

import pytest

from ahpkit.errors import AhpError
from ahpkit.io.reader import read
from ahpkit.io.summary import describe_study
from ahpkit.io.writers.study_writer import write_study
from tests.io.reading import (
    RESPONDENT_1,
    RESPONDENT_2,
    assert_judgments,
    build_text_file,
    format_notes,
    read_text,
)

PAIRS = "Cost vs Time,Cost vs Risk,Time vs Risk"


def build_wide_table(header, first, second):
    return f"{header},{PAIRS}\n{first},3,5,0.5\n{second},0.14,1,9"


def build_long_table(header, first, second):
    rows = [
        f"{respondent},{a},{b},{value}"
        for respondent, judgments in ((first, RESPONDENT_1), (second, RESPONDENT_2))
        for (a, b), value in judgments.items()
    ]
    return "\n".join([f"{header},a,b,value", *rows])


def format_all_outputs(study):
    return f"{study.to_frame().to_csv()} {describe_study(study)} {format_notes(study)} {study.source.layout}"


PERSONAL_COLUMNS = [
    ("Email Address", "ana@example.org", "bo@example.org"),
    ("respondent", "ana@example.org", "bo@example.org"),
    ("Q7", "write to ana@example.org", ""),
    ("origin", "192.0.2.17", "198.51.100.4"),
    ("origin", "2001:db8::17", "2001:db8::4"),
    ("Name", "Anastasia", "Bogdan"),
    ("RecipientLastName", "Lopez", "Berg"),
    ("Nombre completo", "Anastasia", "Bogdan"),
    ("姓名", "张伟", "王芳"),
    ("Expert", "Ana Lopez", "Dr. Bo van Berg"),
    ("Expert", "Anastasia", "Bogdan"),
    ("respondent", "ana.lopez", "bo berg"),
    ("Interviewer", "Anastasia", "Bogdan"),
    ("_submitted_by", "alopez", "alopez"),
    ("Name and role", "Ana Lopez - nurse", "Bo Berg - doctor"),
    ("Role (other)", "deputy to the harbour master", ""),
    ("lat", "52.37", "48.86"),
    ("where", "52.370216 4.895168", "48.856613 2.352222"),
    ("call me", "+44 20 7946 0123", "+44 20 7946 0456"),
    ("Comments", "Dull", "Fine"),
    ("Q9", "I work at the harbour office", "My boss chose for me"),
]


@pytest.mark.parametrize("build_table", [build_wide_table, build_long_table])
@pytest.mark.parametrize(("header", "first", "second"), PERSONAL_COLUMNS)
def test_read_personal_column_appears_in_no_output_unless_kept(build_table, header, first, second):
    is_id_column = header in ("respondent", "Expert")
    text = (
        build_table(header, first, second)
        if is_id_column
        else build_table(f"id,{header}", f"r1,{first}", f"r2,{second}")
    )
    study = read_text(text)
    assert_judgments(study, RESPONDENT_1, RESPONDENT_2)
    assert first not in format_all_outputs(study)
    assert "Left out for privacy" in format_notes(study)
    assert first in format_all_outputs(read_text(text, keep_columns=[header]))


def test_read_name_column_distinguishes_respondents():
    study = read_text(build_long_table("Name", "Ana", "Bo"))
    assert_judgments(study, RESPONDENT_1, RESPONDENT_2)
    assert study.respondents == ["1", "2"]
    assert read_text(build_long_table("Name", "Ana", "Bo"), id_column="Name").respondents == ["Ana", "Bo"]


def test_read_private_ids_in_two_files_joins_respondents():
    first = build_text_file("Expert,Cost vs Time\nAna Lopez,3\nBo Berg,1/2", "goal.csv")
    second = build_text_file("Expert,X vs Y\nBo Berg,1/5\nAna Lopez,7", "Cost.csv")
    study = read(first, second)
    assert study.respondents == ["1", "2"]
    assert_judgments(study, {("X", "Y"): 7}, {("X", "Y"): 1 / 5}, comparison=1)


def test_read_names_in_a_converted_table_numbers_respondents(tmp_path):
    path = tmp_path / "wide.csv"
    write_study(read_text(build_wide_table("id", "r1", "r2")), path, layout="wide")
    text = path.read_text(encoding="utf-8-sig").replace("r1", "Ana Lopez").replace("r2", "Bo Berg")
    assert read_text(text).respondents == ["1", "2"]


def test_read_files_with_personal_names_numbers_respondents_unless_requested():
    files = [
        build_text_file(f",X,Y\nX,1,{value}\nY,,1", f"{name}.csv")
        for name, value in (("Ana Lopez", 3), ("Bo Berg", 5))
    ]
    assert read(files).respondents == ["1", "2"]
    assert read(files, id_column="sheet-or-file").respondents == ["Ana Lopez", "Bo Berg"]


def test_read_signature_is_not_a_comparison_name():
    assert "Ana" not in format_all_outputs(read_text("Expert: Ana,X,Y\nX,1,3\nY,,1"))


@pytest.mark.parametrize("other", ["1/2", "Cost 3", "much"])
def test_read_error_for_an_address_omits_the_address(other):
    with pytest.raises(AhpError, match="cell B2") as raised:
        read_text(f"id,{PAIRS}\nr1,ana@example.org,5,{other}")
    assert "ana@" not in str(raised.value)


def test_read_template_for_a_personal_header_uses_its_letter():
    with pytest.raises(AhpError, match="value: D") as raised:
        read_text("a,b,Ana Lopez,Bo Berg\nX,Y,3,5\nX,Z,2,0.5")
    assert "Berg" not in str(raised.value)


def test_read_address_column_distinguishes_respondents():
    study = read_text("email,a,b,value\nana@example.org,X,Y,2\nana@example.org,Y,Z,3\nbo@example.org,X,Z,4")
    assert study.respondents == ["1", "2"]


def test_read_background_columns_gives_attributes():
    study = read_text(
        build_wide_table(
            "id,Region,Age,Team name,Income", "r1,New York,34,Red,Average", "r2,Los Angeles,,Blue,High"
        )
    )
    assert study.attributes == {
        "Region": ["New York", "Los Angeles"],
        "Age": ["34", ""],
        "Team name": ["Red", "Blue"],
        "Income": ["Average", "High"],
    }


@pytest.mark.parametrize("build_table", [build_wide_table, build_long_table])
def test_read_weight_column_gives_respondent_weights(build_table):
    text = build_table("id,votes", "r1,2", "r2,50%")
    study = read_text(text, weight_column="votes")
    assert (study.respondent_weights.tolist(), study.attributes) == ([2, 0.5], {})
    assert study.source.options == {"weight_column": "votes"}
    assert read_text(text.replace("votes", "respondent weight")).respondent_weights.tolist() == [2, 0.5]
    with pytest.raises(AhpError, match=r"cell B\d: found 'many'"):
        read_text(text.replace("50%", "many"), weight_column="votes")
    with pytest.raises(AhpError, match="Did you mean 'votes'"):
        read_text(text, weight_column="vote")


def test_read_weights_in_only_some_files_raises():
    weighted = build_text_file(build_wide_table("id,respondent weight", "r1,2", "r2,1"), "one.csv")
    with pytest.raises(AhpError, match="weight"):
        read(weighted, build_text_file(build_wide_table("id", "r3", "r4"), "two.csv"))


def test_read_repeated_id_gives_another_respondent():
    study = read_text(build_wide_table("id", "r1", "r2") + "\nr1,3,5,0.5")
    assert study.respondents == ["r1", "r2", "r1 (2)"]


EXPORTS = {
    "Qualtrics": """
        StartDate,EndDate,Status,IPAddress,ResponseId,LocationLatitude,Q1_1,Q1_2,Q1_3,Q2,SC0
        Start Date,End Date,Response Type,IP Address,Response ID,Location Latitude,Weigh - Cost:Time,Weigh - Cost:Risk,Weigh - Time:Risk,Sector,Score
        "{""ImportId"":""startDate""}",{},{},{},{},{},{},{},{},{},{}
        2025-01-02 10:00,2025-01-02 10:01,Survey Preview,,R_0,,9,9,9,Public,3
        2025-01-02 10:00,2025-01-02 10:05,IP Address,192.0.2.1,R_1,52.1,3,5,0.5,Public,3
        2025-01-02 11:00,2025-01-02 11:05,IP Address,192.0.2.2,R_2,48.2,0.14,1,9,Private,-2
        2025-01-02 12:00,2025-01-02 12:00,IP Address,192.0.2.3,R_3,40.3,,,,,""",
    "Google Forms": f"""
        Timestamp,Email Address,{PAIRS},Sector
        1/2/2025 10:00:00,a@example.org,3,5,1/2,Public
        1/2/2025 11:00:00,b@example.org,1/7,1,9,Private""",
    "Microsoft Forms": """
        ID,Start time,Completion time,Email,Name,Cost or Time?,How much?,Cost or Risk?,How much?2,Time or Risk?,How much?3,Sector
        1,1/2/25 10:00:00,1/2/25 10:05:00,anonymous,,Cost,3,Cost,5,Risk,2,Public
        2,1/2/25 11:00:00,1/2/25 11:05:00,anonymous,,Time,7,Equal,,Time,9,Private""",
    "LimeSurvey": """
        id,submitdate,lastpage,startlanguage,seed,Weigh these [Cost vs Time],Weigh these [Cost vs Risk],Weigh these [Time vs Risk],Sector
        1,2025-01-02 10:00:00,2,en,811,3,5,1/2,Public
        2,,1,en,97,1/7,1,9,Private
        3,,,en,5,,,,""",
    "KoBo": """
        "start";"end";"g/w_Cost-to-Time";"g/s_Cost-to-Time";"g/w_Cost-to-Risk";"g/s_Cost-to-Risk";"g/w_Time-to-Risk";"g/s_Time-to-Risk";"Sector";"_id";"_uuid";"_submission_time"
        "";"";"first";"3";"first";"5";"second";"2";"Public";"1";"u1";""
        "";"";"second";"7";"equal";"";"first";"9";"Private";"2";"u2";"" """,
    "SoSci Survey": f"""
        CASE,QUESTNNR,MODE,{PAIRS},Sector,TIME001,FINISHED
        7,base,interview,3,5,0.5,Public,31,T
        9,base,interview,0.14,1,9,Private,12,T""",
}


@pytest.mark.parametrize("platform", EXPORTS)
def test_read_platform_export_drops_metadata_and_names_the_platform(platform):
    study = read_text(EXPORTS[platform])
    assert_judgments(study, RESPONDENT_1, RESPONDENT_2)
    assert study.attributes == {"Sector": ["Public", "Private"]}
    assert study.source.layout.endswith(f"({platform})")


def test_describe_study_gives_layout_counts_example_and_attributes():
    assert describe_study(read_text(build_wide_table("id,Sector", "r1,Public", "r2,Private"))) == [
        "Read as one row for each respondent, ratios: 2 respondents, 1 comparison, 3 items, 6 judgments.",
        "For example, r1: Cost is 3 times as important as Time.",
        "Background: Sector.",
    ]
