import pandas as pd
import pytest

from ahpkit.errors import AhpError
from ahpkit.io.reader import read
from tests.io.reading import build_text_file, build_workbook, format_notes, read_text

SURVEY = "id,Cost vs Time\nr1,3\nr2,1/2\nr3,5"
BACKGROUND = "Sector,ID,Email,votes\nPrivate,R2,bo@example.org,1\nPublic,r1,ana@example.org,3\nPublic,r3,cy@example.org,2"


def read_with_attributes(survey, attributes, **options):
    return read_text(survey, attributes=build_text_file(attributes, "people.csv"), **options)


def test_read_attributes_joins_by_id_and_drops_personal_columns():
    study = read_with_attributes(SURVEY, BACKGROUND, weight_column="votes")
    assert study.attributes == {"Sector": ["Public", "Private", "Public"]}
    assert study.respondent_weights.tolist() == [3, 1, 2]
    assert [file.path.name for file in study.source.files] == ["answers.csv", "people.csv"]
    assert (
        read_with_attributes(SURVEY, BACKGROUND, keep_columns="Email").attributes["Email"][0]
        == "ana@example.org"
    )


def test_read_attributes_notes_unmatched_ids_on_both_sides():
    study = read_with_attributes(SURVEY, "id,Sector\nr1,Public\nr9,Private\nr2,Public")
    assert study.attributes == {"Sector": ["Public", "Public", ""]}
    assert "1 respondent without a row" in format_notes(study)
    assert "row 3: Skipped: attributes whose ID has no judgments" in format_notes(study)


def test_read_attributes_joins_on_private_ids_before_they_are_numbered():
    survey = "Expert,Cost vs Time\nAna Lopez,3\nBo Berg,1/2"
    study = read_with_attributes(survey, "No,Name,Sector\n1,Bo Berg,Private\n2,Ana Lopez,Public")
    assert (study.respondents, study.attributes["Sector"]) == (["1", "2"], ["Public", "Private"])
    assert "Lopez" not in study.to_frame().to_csv()


def test_read_attributes_from_a_data_frame_joins_to_sheets():
    workbook = build_workbook({"E1": ",X,Y\nX,1,3\nY,1/3,1", "E2": ",X,Y\nX,1,5\nY,1/5,1"})
    frame = pd.DataFrame({"sheet": ["E2", "E1"], "Age": [51, 34]})
    assert read(workbook, pool=True, attributes=frame).attributes == {"Age": ["34", "51"]}


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ("id,Sector\nx1,Public\nx2,Private", "no column holds the respondents' IDs"),
        ("id,Sector\nr1,Public\nr1,Private", "rows 2, 3 have the same ID"),
        ("id,respondent weight\nr1,2\nr2,1", "some respondents have no row"),
        ("", "must hold one table"),
    ],
)
def test_read_invalid_attributes_raises_with_the_cause(attributes, message):
    with pytest.raises(AhpError, match=message):
        read_with_attributes(SURVEY, attributes)
