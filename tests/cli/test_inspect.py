from ahpkit.io.reader import inspect_inputs
from ahpkit.report.sheet_picture import MAX_COLUMNS, MAX_ROWS, build_sheet_pictures
from tests.io.reading import build_text_file

HIERARCHY = "Trip,Cost,Time\nCost,1,3\nTime,1/3,1\n\nCost,Bus,Train\nBus,1,4\nTrain,1/4,1\n\nTime,Bus,Train\nBus,1,1/2\nTrain,2,1"


def test_inspect_json_lists_each_region_with_its_decisions(cli, tmp_path):
    (path := tmp_path / "trip.csv").write_text(HIERARCHY)
    regions = cli("inspect", path, "--json").json["regions"]
    assert [(region["address"], region["role"], region["name"], region["parent"]) for region in regions] == [
        ("A1:C3", "judgments", "Trip", None),
        ("A5:C7", "judgments", "Cost", "Cost"),
        ("A9:C11", "judgments", "Time", "Time"),
    ]
    assert all(region["evidence"] for region in regions)


def test_inspect_prints_a_mapping_that_reproduces_and_overrides_the_reading(cli, tmp_path):
    (path := tmp_path / "trip.csv").write_text(HIERARCHY)
    text = cli("inspect", path).out
    (mapping := tmp_path / "mapping.yaml").write_text(draft := text[text.index("format:") :])
    expected = cli("analyze", path, "--json").json["alternatives"]
    assert cli("analyze", path, "--json", "--mapping", mapping).json["alternatives"] == expected
    mapping.write_text(draft.replace("A9: {role: judgments", "A9: {role: skipped"))
    assert len(cli("analyze", path, "--json", "--mapping", mapping).json["comparisons"]) == 2


def test_inspect_lists_the_region_at_which_reading_stops(cli, examples):
    result = cli("inspect", examples / "commute-signed.csv", "--json").json
    assert [region["role"] for region in result["regions"]] == ["judgments"]
    assert [choice["value"] for choice in result["error"]["choices"]] == ["first", "second"]


def test_inspect_report_escapes_cells_and_hides_personal_columns(cli, tmp_path):
    (path := tmp_path / "survey.csv").write_text(
        "id,Name,Sector,X vs Y\nr1,Ana Lopez,<b>,3\nr2,Bo Berg,<b>,1/2\nr3,Cy Lopez,,"
    )
    assert cli("inspect", path, "--report", tmp_path / "out.html").status == 0
    page = (tmp_path / "out.html").read_text()
    assert ("&lt;b&gt;" in page, "Lopez" in page, 'class="judgments' in page) == (True, False, True)


def test_inspect_with_a_missing_file_or_another_suffix_fails(cli, examples, tmp_path):
    assert cli("inspect", tmp_path / "absent.csv").status == 2
    assert ".html" in cli("inspect", examples / "park-survey.csv", "--report", tmp_path / "out.csv").err


def test_build_sheet_pictures_draws_only_the_ends_of_a_large_table():
    extra = "".join(f",q{number}" for number in range(80))
    rows = "".join(f"r{number},0.5{',no' * 80}\n" for number in range(1000))
    inspection = inspect_inputs([build_text_file(f"id,X vs Y{extra}\n{rows}")])
    [picture] = build_sheet_pictures(inspection.grids, inspection.regions)
    assert (len(picture.rows) <= MAX_ROWS, len(picture.columns) <= MAX_COLUMNS, picture.is_excerpt) == (
        True,
    ) * 3
    assert (picture.rows[0].heading, picture.rows[-1].heading) == ("1", "1001")
