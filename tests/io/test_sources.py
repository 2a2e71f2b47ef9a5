"""Bytes to cells: encodings, separators, workbooks, DataFrames, large files and the limits."""

import csv
import hashlib
import io
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ahpkit.errors import AhpError
from ahpkit.io.reader import read
from ahpkit.io.sources.csv import read_text_grid
from ahpkit.io.sources.loading import InMemoryFile
from tests.io.reading import (
    RESPONDENT_1,
    RESPONDENT_2,
    assert_judgments,
    build_text_file,
    build_workbook,
    force_large_parser,
    get_judgments,
)

SURVEY = "id,Cost vs Time,Cost vs Risk,Time vs Risk\nr1,3,5,0.5\nr2,0.143,1,9\n"
MATRIX = ",Cost,Time,Risk\nCost,1,3,5\nTime,0.33,1,0.5\nRisk,0.2,2,1\n"
LONG = "a,b,value\nCost,Time,3\nCost,Risk,5\nTime,Risk,0.5\n"


@pytest.fixture(params=["small", "large"])
def parser_kind(request, monkeypatch):
    if request.param == "large":
        force_large_parser(monkeypatch)


@pytest.mark.usefixtures("parser_kind")
@pytest.mark.parametrize("sample", [SURVEY, MATRIX, LONG], ids=["survey", "matrix", "long"])
@pytest.mark.parametrize(
    ("encoding", "separator", "line_end", "name"),
    [
        ("utf-8", ",", "\n", "成本"),
        ("utf-8-sig", ";", "\r\n", "Цена"),
        ("utf-16", "\t", "\r\n", "التكلفة"),
        ("cp1252", ";", "\r", "Diseño económico"),
        ("cp1252", "|", "\r\r\n", "Größe"),
    ],
)
def test_read_any_encoding_separator_and_line_end_gives_same_judgments(
    sample, encoding, separator, line_end, name
):
    saved = (
        sample.replace(",", separator).replace(".", "." if separator == "," else ",").replace("Cost", name)
    )
    study = read(
        InMemoryFile("answers.txt", f"Survey, 2025\n\n{saved}".replace("\n", line_end).encode(encoding))
    )
    assert study.comparisons[0].items == (name, "Time", "Risk")
    assert study.comparisons[0].panel.value[:3].tolist() == [3, 5, 0.5]


@pytest.mark.parametrize("name", ["沚", "Я", "é", "Ã"])
def test_read_valid_utf8_decodes_as_utf8(name):
    assert read(build_text_file(f"a,b,value\n{name},00,2")).comparisons[0].items == (name, "00")


def test_read_with_encoding_uses_it_or_names_the_option():
    file = build_text_file(MATRIX.replace("Cost", "Цена"), encoding="cp1251")
    assert read(file, encoding="cp1251").comparisons[0].items[0] == "Цена"
    for encoding in "utf-8", "klingon":
        with pytest.raises(AhpError, match="encoding='cp1251'"):
            read(file, encoding=encoding)


CELLS = st.text('ab1,;" \n\ré成', max_size=20) | st.sampled_from(
    ["", "1/3", "0.3333333333333333", "0.3333333333333334"]
)


@given(
    st.lists(st.lists(CELLS, max_size=5), min_size=1, max_size=6), st.sampled_from([1, 400]), st.booleans()
)
def test_read_text_grid_large_parser_matches_csv_module(rows, copies, stray_quote):
    stream = io.StringIO()
    csv.writer(stream).writerows(rows * copies)
    prefix = '5" disk,7" disk\n' if stray_quote else ""
    data = ("sep=,\n" + prefix + stream.getvalue()).encode()
    grids = []
    for is_large in True, False:
        with pytest.MonkeyPatch.context() as patch:
            if is_large:
                force_large_parser(patch)
            grid = read_text_grid("file", data, "utf-8")
        cells = {
            grid.get_address(r, c): cell
            for r, row in enumerate(grid.rows)
            for c, cell in enumerate(row)
            if cell
        }
        grids.append(cells)
    assert grids[0] == grids[1]


@pytest.mark.usefixtures("parser_kind")
def test_read_large_survey_keeps_every_judgment_and_address():
    codes = np.random.default_rng(0).integers(1, 10, (30_000, 3))
    lines = [
        SURVEY.split("\n")[0],
        *(f"person {index},{a},1/{b},{c}" for index, (a, b, c) in enumerate(codes)),
    ]
    study = read(build_text_file("\n".join(lines)))
    assert study.respondents == [f"person {index}" for index in range(len(codes))]
    assert np.array_equal(
        study.comparisons[0].panel.value.reshape(-1, 3),
        codes ** np.array([1.0, 0, 1]) / codes ** np.array([0, 1.0, 0]),
    )
    with pytest.raises(AhpError, match="cell C30002"):
        read(build_text_file("\n".join([*lines, "last,1,0,1"])))


def test_read_paths_patterns_and_standard_input_loads_or_explains(tmp_path, monkeypatch):
    path = tmp_path / "survey.csv"
    path.write_bytes(SURVEY.encode())
    (file,) = read(path).source.files
    assert (file.path, file.sha256, file.personal) == (
        path,
        hashlib.sha256(SURVEY.encode()).hexdigest(),
        False,
    )
    assert_judgments(read(str(tmp_path / "*.csv")), RESPONDENT_1, RESPONDENT_2)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SURVEY.replace(",", "\t").encode())))
    assert_judgments(read("-"), RESPONDENT_1, RESPONDENT_2)
    for sources, message in [
        ([tmp_path / "survy.csv"], "Did you mean .*survey.csv"),
        ([tmp_path], "is a directory"),
        ([path, path], "count twice"),
        ([np.eye(3)], "ahpkit.priorities"),
        ([[]], "nothing to read"),
    ]:
        with pytest.raises(AhpError, match=message):
            read(*sources)


@pytest.mark.parametrize("sample", [SURVEY, MATRIX, LONG], ids=["survey", "matrix", "long"])
@pytest.mark.parametrize("options", [{}, {"index_col": 0}, {"header": None}, {"dtype": "category"}])
def test_read_data_frame_matches_its_csv(sample, options):
    assert get_judgments(read(pd.read_csv(io.StringIO(sample), **options))) == get_judgments(
        read(build_text_file(sample))
    )


def test_read_filtered_or_unlabelled_data_frame_gives_same_judgments():
    assert_judgments(read(pd.read_csv(io.StringIO(SURVEY)).iloc[[1]]), RESPONDENT_2)
    assert_judgments(read(pd.read_csv(io.StringIO(LONG)).iloc[[2, 0, 1]]), RESPONDENT_1)
    assert get_judgments(read(pd.DataFrame([[1, 4], [0.25, 1]]))) == {("item 1", "item 2"): 4}


def build_ods(rows):
    """Build an ods file from the XML of its rows."""
    namespaces = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    )
    table = f'<office:spreadsheet><table:table table:name="S">{rows}</table:table></office:spreadsheet>'
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {namespaces}><office:body>{table}</office:body></office:document-content>",
        )
    return InMemoryFile("answers.ods", stream.getvalue())


def format_ods_rows(sample):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    return "".join(
        f"<table:table-row>{''.join(map(cell.format, line.split(',')))}</table:table-row>"
        for line in sample.splitlines()
    )


def format_ods_repeated_cell(cell):
    return f'<table:table-row table:number-rows-repeated="1048000"><table:table-cell table:number-columns-repeated="1024" {cell}/></table:table-row>'


def test_read_ods_with_repeated_rows_counts_only_filled_cells():
    assert_judgments(read(build_ods(format_ods_rows(MATRIX) + format_ods_repeated_cell(""))), RESPONDENT_1)
    with pytest.raises(AhpError, match="as far as row 1,048,004"):
        read(
            build_ods(
                format_ods_rows(MATRIX)
                + format_ods_repeated_cell('office:value-type="float" office:value="1"')
            )
        )


def build_xlsx_with_rows(xml, padding=0):
    """Add rows to a workbook that holds the sample matrix."""
    stream = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(build_workbook({"S": MATRIX}).data)) as old,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for name in old.namelist():
            content = old.read(name).replace(b'ref="A1:D4"', b'ref="A1:XFD1048576"')
            new.writestr(
                name, content.replace(b"</sheetData>", b" " * padding + xml.encode() + b"</sheetData>")
            )
    return InMemoryFile("answers.xlsx", stream.getvalue())


def test_read_xlsx_with_a_distant_empty_cell_succeeds():
    assert_judgments(
        read(build_xlsx_with_rows('<row r="1048576"><c r="XFD1048576" s="0"/></row>')), RESPONDENT_1
    )


@pytest.mark.parametrize(
    "xml",
    ['<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>', '<row r="99999999"><c><v>1</v></c></row>'],
)
def test_read_xlsx_with_a_distant_value_raises(xml):
    with pytest.raises(AhpError, match=r"as far as row.*Ctrl\+End"):
        read(build_xlsx_with_rows(xml))


def test_read_workbook_with_long_shared_text_counts_each_use():
    with pytest.raises(AhpError, match=r"unpacks to 30\d MB"):
        read(build_workbook({"S": [["x" * 30_000] * 100] * 100}))
    cell = f'<table:table-cell table:number-columns-repeated="9" office:value-type="string"><text:p>{"x" * 999}</text:p></table:table-cell>'
    with pytest.raises(AhpError, match="unpacks to"):
        read(build_ods(f'<table:table-row table:number-rows-repeated="99999">{cell}</table:table-row>'))


def test_read_with_mapping_file_records_it_as_an_input(tmp_path):
    path = tmp_path / "names.yaml"
    path.write_text("names: {Cost: Fare}", encoding="utf-8")
    source = read(build_text_file(SURVEY), mapping=path).source
    assert (source.files[-1].path, source.files[-1].indirect, source.options) == (
        path,
        True,
        {"mapping": str(path)},
    )


def test_read_xls_with_merged_title_and_formulas_gives_judgments():
    assert_judgments(read(Path(__file__).with_name("invented.xls")), RESPONDENT_1, RESPONDENT_2)


def test_read_xls_with_maximum_dimensions_raises():
    extent = struct.pack("<HHIIHHH", 0x200, 14, 0, 65536, 0, 256, 0)
    with pytest.raises(AhpError, match="row 65,536 and column IV"):
        read(InMemoryFile("answers.xls", b"\xd0\xcf\x11\xe0" + extent))


def test_read_workbook_over_the_unpacked_limit_raises(monkeypatch):
    monkeypatch.setattr("ahpkit.io.sources.workbook_limits.MAX_UNPACKED_BYTES", 1_000_000)
    with pytest.raises(AhpError, match="unpacks to 2 MB"):
        read(build_xlsx_with_rows("", padding=2_000_000))


@pytest.mark.parametrize(
    "data",
    [b"PK\x03\x04 cut short", b"\xd0\xcf\x11\xe0" + bytes(600), bytes(range(256)) * 4, b"%PDF-1.7\n\x81\x8d"],
)
def test_read_corrupt_workbook_raises(data):
    with pytest.raises(AhpError):
        read(InMemoryFile("answers.xlsx", data))


FRAGMENTS = [
    *' _/:-()[]?",;\n01923=%{',
    " vs ",
    "Cost",
    "Time",
    "1/0",
    "1e999",
    "½",
    "3-Jan",
    "equal",
    "less",
    "mean",
    "成本",
]


@given(
    st.sampled_from([SURVEY, MATRIX, LONG]),
    st.lists(st.tuples(st.integers(0, 70), st.sampled_from(FRAGMENTS)), max_size=6),
)
def test_read_corrupt_text_gives_positive_ratios_or_raises(sample, edits):
    for index, fragment in edits:
        sample = sample[:index] + fragment + sample[index + 1 :]
    try:
        study = read(build_text_file(sample))
    except AhpError:
        return
    assert all(
        (comparison.panel.value > 0).all() and np.isfinite(comparison.panel.value).all()
        for comparison in study.comparisons
    )


def test_read_small_file_imports_no_heavy_library(examples):
    script = (
        "import sys; from ahpkit.io.reader import read; read(sys.argv[1]);"
        "print({'pandas', 'pydantic', 'yaml', 'scipy', 'python_calamine'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, examples / "laptop-criteria.csv"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip() == "set()"


def test_cli_signed_numbers_asks_then_accepts_the_flag(cli, tmp_path):
    path = tmp_path / "signed.csv"
    path.write_text("Cost_Time,Cost_Risk,Time_Risk,Name\n-3,-6,-2,Ana\n", encoding="utf-8")
    question = cli("analyze", path)
    assert (question.status, question.out) == (2, "")
    assert "--negative first" in question.err
    weights = cli("analyze", path, "--negative", "first", "--json").json["comparisons"][0]["weights"]
    assert weights == pytest.approx({"Cost": 6 / 9, "Time": 2 / 9, "Risk": 1 / 9})
    output = cli("analyze", path, "--negative", "second").out
    assert "Time is 3 times as important as Cost" in output
    assert "column D" in output and "Ana" not in output
