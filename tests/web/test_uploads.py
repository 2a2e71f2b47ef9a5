import html
import io
import json
import re
import zipfile
from urllib.parse import unquote

import pytest

from ahpkit.io.mapping import format_mapping, load_mapping
from ahpkit.io.sources.loading import InMemoryFile
from ahpkit.web import limits
from ahpkit.web.mapping_form import build_mapping_content, build_mapping_rows
from tests.support.serving import extract_text

SURVEY = b"id,A vs B,A vs C,B vs C,site\nAna,2,4,2,x\nBo,9,1/9,9,x\nCy,1/2,2,4,y\nDi,1/3,2,6,y\n"


def get_inputs(response):
    """Return the mapping form's text inputs by name."""
    inputs = re.findall(r'name="([a-z]+-\d+-\d+)"[^>]*? value="(.*?)"', response.text)
    return {name: html.unescape(value) for name, value in inputs if not name.startswith("regions")}


def upload_files(server, *paths):
    response = server.post("/files", files=[("file", (path.name, path.read_bytes())) for path in paths])
    return re.search(r"/files/\w+", response.headers["location"])[0]


def assert_same_numbers(server, path, expected, **params):
    actual = server.get(f"{path}/report.json", params=params).json()
    assert (actual["comparisons"], actual["alternatives"]) == (
        expected["comparisons"],
        expected["alternatives"],
    )


def test_upload_is_described_and_not_written_to_disk(server, examples):
    path = server.upload_file(r"C:\fakepath\Quokka.csv", (examples / "laptop-criteria.csv").read_bytes())
    text = extract_text(server.get(path))
    assert "How it was read" in text and "fakepath" not in text
    assert "Price ranks first" in server.get(f"{path}/results").text
    assert "sandbox" in server.get(f"{path}/report").headers["content-security-policy"]
    assert not any(b"Quokka" in file.read_bytes() for file in server.data_directory.iterdir())
    server.post(f"{path}/delete")
    assert server.get(f"{path}/report").status_code == 404


def test_failed_uploads_offer_another_file_and_evict_no_work(server):
    path = server.upload_file("codes.csv", b"Q1,Q2,Q3\n1,4,2\n1,4,2\n")
    server.post(path, get_inputs(server.get(path)) | {"comparisons-0-1": "Cost", "comparisons-0-2": "Time"})
    for content in [b"", b"\x00\x01\x02\xff" * 50, b"PK\x03\x04 broken"] * limits.MAX_RETAINED_UPLOADS:
        response = server.get(server.upload_file("odd.xlsx", content))
        assert (
            response.status_code == 200 and 'role="alert"' in response.text and "drop-zone" in response.text
        )
    assert "drop-zone" in server.post("/files").text
    assert 'value="Cost"' in server.get(f"{path}/reading").text


def test_mapping_rows_round_trip_every_section():
    content = {
        "format": "2",
        "columns": {"respondent": "ID"},
        "comparisons": {"Goal": [{"pair": ["A", "B"], "column": "Q1", "strength": ["Q2", "Q3"]}]},
        "answers": {"++": "3"},
        "sides": {"←": "first"},
        "strengths": {'say "much": ½': "7"},
        "missing": ["99"],
        "items": ["A", "B"],
        "names": {"A": "Cost"},
        "regions": {"Sheet1!B4": {"role": "judgments", "parent": "Cost", "items": ["A, B", "C"]}},
    }
    text = format_mapping(build_mapping_content(build_mapping_rows(content)))
    assert load_mapping(InMemoryFile("mapping.yaml", text.encode())).content == content


def test_pair_form_keeps_empty_row_and_names_half_filled_row(server):
    path = server.upload_file("codes.csv", b"Q1,Q2,Q3\n1,4,2\n1,4,2\n2,8,2\n2,8,2\n")
    initial_page = server.get(path)
    empty_form = get_inputs(initial_page)
    assert list(filter(None, empty_form.values())) == ["Q1", "Q2", "Q3"]  # The guessed pairs are not offered.
    pairs = {"comparisons-1-1": "Time, net", "comparisons-1-2": "Cost", "comparisons-2-1": "Risk"}
    response = server.post(path, empty_form | pairs)
    assert response.status_code == 422 and "The column 'Q3' has no second item" in extract_text(response)
    assert get_inputs(response) == empty_form | pairs

    pairs["comparisons-2-2"] = "Cost"
    server.post(path, empty_form | pairs | {"codes": "ratios"})
    response = server.get(f"{path}/reading")
    assert (
        "Time, net is 4 times as important as Cost" in extract_text(response)
        and "8 judgments" in response.text
    )
    assert get_inputs(response) == empty_form | pairs
    server.post(f"{path}/reset")
    assert server.get(path).text == initial_page.text


def test_three_columns_for_a_pair_and_missing_code_by_form(server, cli, tmp_path):
    (file := tmp_path / "codes.csv").write_text("Q1,Q1a,Q1b\n1,3,\n2,,5\n99,,\n1,7,\n")
    path = upload_files(server, file)
    form = {f"comparisons-0-{index}": text for index, text in enumerate(["Q1", "Cost", "Time", "Q1a", "Q1b"])}
    server.post(path, form)
    form = get_inputs(page := server.get(path))
    assert [form[f"sides-{index}-0"] for index in range(3)] == ["1", "2", "99"], extract_text(page)
    server.post(path, form | {"sides-0-1": "first", "sides-1-1": "second", "sides-2-2": "on"})
    rows = server.get(f"{path}/judgments.csv", params={"layout": "long"}).text.splitlines()[1:]
    assert [row.split(",")[4] for row in rows] == ["3", "0.2", "7"]

    (mapping := tmp_path / "mapping.yaml").write_bytes(server.get(f"{path}/mapping.yaml").content)
    expected = cli("analyze", file, "--mapping", mapping, "--json").json
    assert_same_numbers(server, path, expected)
    assert_same_numbers(server, upload_files(server, mapping, file), expected)


def test_item_that_nobody_chose_is_named_by_form(server):
    pairs = [
        ("Cost", "Time"),
        ("Cost", "Risk"),
        ("Time", "Risk"),
        ("Size", "Size"),
        ("Size", "Time"),
        ("Risk", "Risk"),
    ]
    rows = [",".join(f"{pair[index]},{3 + 2 * index}" for pair in pairs) for index in (0, 1)]
    header = ",".join(f"Q{index}a,Q{index}b" for index in range(6))
    path = server.upload_file("winners.csv", "\n".join([header, *rows]).encode())
    form = get_inputs(page := server.get(path))
    assert "named nowhere" in page.text and (form["comparisons-3-1"], form["comparisons-3-2"]) == ("Size", "")
    server.post(path, form | {"comparisons-3-2": "Cost"})
    assert "4 items, 12 judgments" in extract_text(server.get(path))


def test_text_is_never_opened_as_a_path(server, tmp_path):
    (mapping := tmp_path / "mapping.yaml").write_text("names: {A: Secret}")
    path = server.upload_file("survey.csv", SURVEY)
    server.post(path, {"mapping": str(mapping), "attributes": str(mapping)})
    assert "ahead of A " in server.get(f"{path}/results").text
    server.post(path, files={"mapping": ("mine.yaml", mapping.read_bytes())})
    assert "ahead of Secret" in server.get(f"{path}/results").text
    server.post(path, {"remove_mapping": "on"})
    assert "ahead of A " in server.get(f"{path}/results").text


def test_model_with_its_table_gives_command_line_numbers(server, cli, examples):
    path = upload_files(server, examples / "suppliers.csv", examples / "suppliers.yaml")
    for synthesis in ("distributive", "vikor"):
        expected = cli("analyze", examples / "suppliers.yaml", "--synthesis", synthesis, "--json").json
        assert_same_numbers(server, path, expected, synthesis=synthesis)
        winner, entry = min(expected["alternatives"].items(), key=lambda item: item[1]["rank"])
        score = format(entry["score"], ".3f" if synthesis == "vikor" else ".1%")
        assert f"Overall ranking {winner} {score}" in extract_text(
            server.get(f"{path}/results?synthesis={synthesis}")
        )
    files = [("file", (name, (examples / name).read_bytes())) for name in ("suppliers.csv", "suppliers.yaml")]
    assert server.post("/new", files=files).status_code == 303


def test_controls_reach_published_result(server, data):
    path = upload_files(server, data / "tonsil-patients" / "tidy.csv")
    text = extract_text(server.get(f"{path}/results", params={"aggregate": "judgments", "max_cr": "0,1"}))
    assert "quality of life 34.4%" in text and "29 people" in text


def test_choices_show_distinct_names(server, data):
    page = server.get(upload_files(server, data / "dutch-building-sites-qualtrics" / "one_block.csv")).text
    labels = re.findall(r'(?s)type="radio".*?<bdi>(.*?)</bdi>', page)
    assert (
        len(set(labels)) == len(labels) > 2 and "Positions from 7 (first item) to 1 (second item)" in labels
    )


def test_every_download_follows_controls_and_is_named_after_file(server, cli, tmp_path):
    (file := tmp_path / "Опрос 1.csv").write_bytes(SURVEY)
    path = upload_files(server, file)
    server.post(f"{path}/people/4/exclusion", {"respondent": "Di", "excluded": "yes"})
    query, flags = (
        "?aggregate=judgments&method=geometric",
        ["--aggregate=judgments", "--method=geometric", "--exclude=Di"],
    )
    pages = [server.get(f"{path}/{name}{query}").text for name in ("results", "proposals")]
    downloads = {}
    for url in re.findall(r'href="/owner/\w+([^"]+\.\w+\?[^"]+)"', "".join(pages)):
        if "figures-p" not in url:  # Drawing is slow, and one format covers the route.
            response = server.get(html.unescape(url))
            assert response.status_code == 200, url
            downloads[unquote(response.headers["content-disposition"]).partition("''Опрос-1-")[2]] = (
                response.content
            )
    assert {"report.xlsx", "report.tex", "mapping.yaml", "repaired-wide.xlsx", "judgments.yaml"} < set(
        downloads
    )

    cli("analyze", file, *flags, "--report", tmp_path / "report.md", "--tables", tmp_path / "tables")
    assert downloads["report.md"] == (tmp_path / "report.md").read_bytes()
    archive = zipfile.ZipFile(io.BytesIO(downloads["tables-csv.zip"]))
    assert {name: archive.read(name) for name in archive.namelist()} == {
        table.name: table.read_bytes() for table in (tmp_path / "tables").iterdir()
    }
    figures = zipfile.ZipFile(io.BytesIO(downloads["figures-svg.zip"]))
    assert (
        re.findall(r"figures/([\w-]+\.svg)", server.get(f"{path}/figures{query}").text) == figures.namelist()
    )
    assert server.get(f"{path}/figures/weights.svg{query}").content == figures.read("weights.svg")


def test_repair_equals_command_line(server, cli, tmp_path):
    (file := tmp_path / "survey.csv").write_bytes(SURVEY)
    path = upload_files(server, file)
    params = {"repair_max_cr": "0.05", "repair_objective": "smallest", "repair_lock": json.dumps(["A", "C"])}
    flags = ["--max-cr=0.05", "--objective=smallest", "--lock", "A", "C", "--output", tmp_path / "out.csv"]
    expected = cli("repair", file, *flags, "--json").json
    assert server.get(f"{path}/repaired.json", params=params).json()["comparisons"] == expected["comparisons"]
    assert server.get(f"{path}/repaired.csv", params=params).content == (tmp_path / "out.csv").read_bytes()
    assert "2 (Bo)" in server.get(f"{path}/proposals", params=params).text


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("results?max_cr=low", "“CR limit” takes a number; got 'low'"),
        ("results?max_cr=-1", "“CR limit” is a number of at least 0"),
        ("results?mean=geometric", "“Mean of priorities” is an option of “Aggregation” set to “AIP"),
        ("results?method=guess", "Unknown “Priority method” 'guess'"),
        ("proposals?repair_budget=1.5", "“Search steps” takes a whole number"),
    ],
)
def test_invalid_control_is_named_by_its_label(server, query, message):
    assert message in extract_text(server.get(f"{server.upload_file('survey.csv', SURVEY)}/{query}"))


def test_reading_notes_have_locations(server):
    path = server.upload_file("survey.csv", b"id,A vs B,A vs C,B vs C\np1,2,4,2\np1,3,6,2\np2,1/2,1/3,2\n")
    assert "Skipped, or read as something else survey.csv, " in extract_text(server.get(path))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("ahpsurvey/city200.csv", {"negative": "first"}),
        ("staffing-side-by-side/matrices.xlsx", {}),
        ("superdecisions/2008 US Economy Holarchy.sdmod", {}),
    ],
)
def test_public_file_gives_command_line_numbers(server, cli, data, name, options):
    server.post(path := upload_files(server, data / name), options)
    flags = [f"--{option}={value}" for option, value in options.items()]
    assert_same_numbers(server, path, cli("analyze", data / name, *flags, "--json").json)
