import csv
import io
import os
import re
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from python_calamine import CalamineWorkbook

from ahpkit import AhpError, analyze
from ahpkit.matrix.panel import Panel
from ahpkit.messages import Message
from ahpkit.report import writer
from ahpkit.report.renderers.json import to_json_data
from ahpkit.report.writer import write_figures, write_report, write_tables
from ahpkit.study.study import Comparison, InputFile, Source, Study
from tests.report.pages import ParsedPage
from tests.report.studies import (
    MARKUP_NAMES,
    build_hierarchy,
    build_network,
    generate_matrices,
    generate_study,
    generate_survey,
)

SUFFIXES = ["html", "xlsx", "md", "tex", "csv"]


@pytest.fixture(scope="module")
def decision_analysis():
    return analyze(generate_study(build_hierarchy()))


@pytest.fixture(scope="module")
def markup_analysis():
    study = generate_survey(MARKUP_NAMES, 8, name="=cmd|'/c x'!A1 [a/b]")
    return analyze(replace(study, respondents=[f"@{index}+1" for index in range(8)]))


def write_report_file(analysis, path, **options):
    write_report(analysis, path, **options)
    return path


def read_all_text(path):
    if path.suffix != ".xlsx":
        return path.read_text(encoding="utf-8-sig")
    with zipfile.ZipFile(path) as archive:
        return "".join(archive.read(name).decode() for name in archive.namelist())


def get_sheet_column(workbook, sheet, heading):
    headings, *rows = workbook[sheet].values
    return {row[0]: row[headings.index(heading)] for row in rows}


def test_write_report_formats_match_json_numbers(decision_analysis, tmp_path):
    data = to_json_data(decision_analysis)
    page = ParsedPage(read_all_text(write_report_file(decision_analysis, tmp_path / "r.html")))
    workbook = openpyxl.load_workbook(write_report_file(decision_analysis, tmp_path / "r.xlsx"))
    rows = list(
        csv.DictReader(io.StringIO(read_all_text(write_report_file(decision_analysis, tmp_path / "r.csv"))))
    )

    def assert_column_equal(table, heading, expected, digits=4):
        cells = get_sheet_column(workbook, table.replace(":", ""), heading)
        assert cells == pytest.approx(expected, rel=1e-14, abs=1e-300)
        assert page.get_column(table, heading) == {
            str(key): f"{value:.{digits}f}" for key, value in expected.items()
        }

    def get_csv_values(result, name):
        return {
            row["Item"]: float(row["Value"])
            for row in rows
            if (row["Result"], row["Comparison"]) == (result, name)
        }

    scores = {name: entry["score"] for name, entry in data["alternatives"].items()}
    assert_column_equal("Scores", "Score", scores)
    assert_column_equal(
        "Scores", "95% high", {name: entry["interval"][1] for name, entry in data["alternatives"].items()}
    )
    assert get_csv_values("score", "Laptop") == scores
    assert_column_equal("Consistency", "CR", {entry["name"]: entry["cr"] for entry in data["comparisons"]}, 3)
    assert_column_equal(
        "Consistency", "Median CR", {entry["name"]: entry["median_cr"] for entry in data["comparisons"]}, 3
    )
    for comparison in data["comparisons"]:
        name, respondents = comparison["name"], list(enumerate(comparison["respondents"], start=1))
        assert_column_equal(f"Weights: {name}", "Weight", comparison["weights"])
        assert_column_equal(
            f"Weights: {name}",
            "95% low",
            {item: bounds[0] for item, bounds in comparison["intervals"].items()},
        )
        assert_column_equal(
            f"Respondents: {name}", "CR", {index: respondent["cr"] for index, respondent in respondents}, 3
        )
        for item in comparison["weights"]:
            assert_column_equal(
                f"Respondents: {name}",
                item,
                {index: respondent["weights"][item] for index, respondent in respondents},
            )
        assert get_csv_values("weight", name) == comparison["weights"]


def test_xlsx_has_native_charts_and_every_respondent(tmp_path):
    path = write_report_file(analyze(generate_survey(list("ABCD"), 450)), tmp_path / "r.xlsx")
    workbook = openpyxl.load_workbook(path)
    assert list(get_sheet_column(workbook, "Respondents", "CR")) == list(range(1, 451))
    assert "<c:f>Weights!$B$2:$B$5</c:f>" in read_all_text(path)
    below, above = (row for row in workbook["Error bars"].values if row[0] is not None)
    weights, lows, highs = (
        list(get_sheet_column(workbook, "Weights", name).values())
        for name in ("Weight", "95% low", "95% high")
    )
    assert np.array([np.subtract(weights, below), np.add(weights, above)]) == pytest.approx(
        np.array([lows, highs])
    )


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
@pytest.mark.parametrize("max_in_memory_cells", [10**6, 0], ids=["in_memory", "constant_memory"])
def test_xlsx_long_sheet_keeps_values_formats_and_bytes(tmp_path, monkeypatch, max_in_memory_cells):
    monkeypatch.setattr("ahpkit.report.renderers.xlsx._ROWS_PER_BATCH", 50)
    monkeypatch.setattr("ahpkit.report.renderers.xlsx._MAX_IN_MEMORY_CELLS", max_in_memory_cells)
    matrices = generate_matrices(130, 3, np.random.default_rng(0))
    matrices[::7, 2, :2] = matrices[::7, :2, 2] = np.nan
    ids = [f" {[*MARKUP_NAMES, '<v>NAN</v>', '_x0041_', '%s 김'][index % 9]}{index}" for index in range(130)]
    analysis = analyze(
        Study((Comparison.from_panel("criteria", list("ABC"), Panel.from_matrices(matrices)),), ids)
    )
    path, individuals = (
        write_report_file(analysis, tmp_path / "r.xlsx", show_ids=True),
        analysis["criteria"].individuals,
    )
    sheet = openpyxl.load_workbook(path)["Respondents"]
    _, *rows = sheet.values
    assert np.array([row[-3:] for row in rows], float) == pytest.approx(
        individuals.weights, rel=1e-14, nan_ok=True
    )
    assert [cell.number_format for cell in sheet[131]] == [cell.number_format for cell in sheet[3]]
    assert openpyxl.load_workbook(path, read_only=True)["Respondents"].max_row == 131
    _, *rows = CalamineWorkbook.from_path(path).get_sheet_by_name("Respondents").to_python()
    assert [row[0] for row in rows] == ids
    assert (
        write_report_file(analysis, tmp_path / "again.xlsx", show_ids=True).read_bytes() == path.read_bytes()
    )


def test_xlsx_unwritable_temporary_directory_raises(markup_analysis, tmp_path, monkeypatch):
    monkeypatch.setattr("ahpkit.report.renderers.xlsx._MAX_IN_MEMORY_CELLS", 0)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    with pytest.raises(AhpError, match="temporary files"):
        write_report(markup_analysis, tmp_path / "r.xlsx")
    assert not list(tmp_path.iterdir())


def test_write_report_is_reproducible_across_processes(examples, tmp_path):
    outputs = []
    for seed in "12":
        directory = tmp_path / seed
        shutil.copytree(examples, directory)
        reports = [argument for suffix in SUFFIXES for argument in ("--report", f"r.{suffix}")]
        command = [sys.executable, "-m", "ahpkit", "analyze", directory / "laptop.yaml", *reports]
        subprocess.run(
            command, cwd=directory, env=os.environ | {"PYTHONHASHSEED": seed}, check=True, capture_output=True
        )
        outputs.append([(directory / f"r.{suffix}").read_bytes() for suffix in SUFFIXES])
    assert outputs[0] == outputs[1]


def test_xlsx_stores_markup_in_names_as_text(markup_analysis, tmp_path):
    path = write_report_file(markup_analysis, tmp_path / "r.xlsx", show_ids=True)
    workbook = openpyxl.load_workbook(path)
    assert {cell.data_type for sheet in workbook for row in sheet for cell in row} == {"s", "n"}
    assert set(get_sheet_column(workbook, "Weights", "Weight")) == set(MARKUP_NAMES)
    assert "@0+1" in get_sheet_column(workbook, "Respondents", "CR")
    assert all(
        re.fullmatch(r"(\w+|'Error bars')![$\w:]+", formula)
        for formula in re.findall("<c:f>(.*?)</c:f>", read_all_text(path))
    )


def test_csv_escapes_formulas_in_names(markup_analysis, tmp_path):
    paths = [
        write_report_file(markup_analysis, tmp_path / "r.csv"),
        *write_tables(markup_analysis, tmp_path / "t", show_ids=True),
    ]
    cells = {cell for path in paths for row in csv.reader(io.StringIO(read_all_text(path))) for cell in row}
    assert {"'=SUM(A1)", "$x^2$", "50% & more_", "'@0+1"} <= cells
    assert not [cell for cell in cells if cell.startswith(("=", "@", "+"))]


def test_markdown_escapes_markup_in_names(markup_analysis, tmp_path):
    markdown_it = pytest.importorskip("markdown_it")
    html = (
        markdown_it.MarkdownIt()
        .enable("table")
        .render(read_all_text(write_report_file(markup_analysis, tmp_path / "r.md")))
    )
    page = ParsedPage(html)
    assert {row[0] for row in page.tables[None][1:7]} == set(MARKUP_NAMES)
    assert not page.tags.keys() & {"script", "img", "r", "em", "a"}


def test_latex_escapes_markup_in_names(markup_analysis, tmp_path):
    text = read_all_text(write_report_file(markup_analysis, tmp_path / "r.tex"))
    for escaped in r"\$x\textasciicircum{}2\$ &", r"50\% \& more\_ &", r"\textless{}script\textgreater{}":
        assert escaped in text
    assert not re.search(r"(?<!\\)[$_^#]", text)


@pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="pdflatex is not on PATH"
)
@pytest.mark.parametrize("respondent_count", [1, 50])
def test_latex_compiles_with_pdflatex(tmp_path, respondent_count):
    write_report_file(analyze(generate_survey(MARKUP_NAMES, respondent_count)), tmp_path / "r.tex")
    subprocess.run(["pdflatex", "-halt-on-error", "r.tex"], cwd=tmp_path, check=True, capture_output=True)
    text = subprocess.run(
        ["pdftotext", "r.pdf", "-"], cwd=tmp_path, capture_output=True, encoding="utf-8"
    ).stdout
    assert "=SUM(A1)" in text
    assert "50% & more" in text


@pytest.fixture(scope="module")
def sensitive_analysis():
    files = tuple(
        InputFile(Path(f"/home/Secret/Secret {index}.xlsx"), f"{index}" * 64, personal=True)
        for index in range(2)
    )
    notes = (Message("cell_skipped", "An empty cell was skipped.", "sheet 'Secret Ana', cell C4"),)
    source = Source(
        "one matrix a sheet", files, notes, {"sheet": "Secret Ana", "mapping": "/home/Secret/map.yaml"}
    )
    teams = ["North", "South"] * 10 + [f"Secret  office {index}" for index in range(4)]
    return analyze(
        replace(generate_survey(list("ABCD"), 24, clustered=True, teams=teams), source=source),
        max_cr=0.05,
        by="team",
    )


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_write_report_identifies_respondents_only_with_show_ids(sensitive_analysis, tmp_path, suffix):
    assert "Secret" not in read_all_text(write_report_file(sensitive_analysis, tmp_path / f"r.{suffix}"))
    if suffix != "csv":
        text = read_all_text(write_report_file(sensitive_analysis, tmp_path / f"r.{suffix}", show_ids=True))
        assert all(
            name in text for name in ("Secret Person 3", "Secret Ana", "Secret 1.xlsx", "Secret office")
        )
        assert "home" not in text


def test_write_figures_and_tables_identify_no_respondent(sensitive_analysis, tmp_path):
    paths = [*write_figures(sensitive_analysis, tmp_path), *write_tables(sensitive_analysis, tmp_path)]
    assert {"weights.svg", "people.svg", "respondents.csv", "left-out.csv"} <= {path.name for path in paths}
    assert not [path for path in paths if "Secret" in read_all_text(path)]
    assert re.search("North.*Respondent 2[1-4]", read_all_text(tmp_path / "subgroups.csv"), re.DOTALL)


@pytest.mark.parametrize("suffix", ["html", "csv"])
def test_write_report_omits_goal_equal_to_file_name(tmp_path, suffix):
    study = generate_study(replace(build_network(), goal="Secret Ana"), 1)
    analysis = analyze(replace(study, source=Source("", (InputFile(Path("Secret Ana.sdmod"), "0"),))))
    assert "Secret" not in read_all_text(write_report_file(analysis, tmp_path / f"r.{suffix}"))
    assert "Secret Ana" in read_all_text(write_report_file(analysis, tmp_path / f"r.{suffix}", show_ids=True))


def test_write_tables_anonymizes_single_member_subgroup(tmp_path):
    teams = ["North"] * 6 + ["South"] * 5 + ["Secret office"]
    analysis = analyze(replace(generate_study(build_hierarchy()), attributes={"team": teams}), by="team")
    paths = [*write_tables(analysis, tmp_path), write_report_file(analysis, tmp_path / "r.html")]
    assert not [path for path in paths if "Secret" in read_all_text(path)]
    rows = list(csv.DictReader(io.StringIO(read_all_text(tmp_path / "overall-by-subgroup.csv"))))
    assert [row["Subgroup"] for row in rows[::3]] == ["North", "South", "Respondent 12"]
    individual_scores = analysis.decision.individuals.scores[11]
    assert [float(row["Score"]) for row in rows[6:]] == pytest.approx(individual_scores)


def attach_input_file(analysis, path):
    path.write_text("the answers")
    return replace(analysis, study=replace(analysis.study, source=Source("", (InputFile(path, "0"),))))


def test_writers_reject_input_file_as_target(markup_analysis, tmp_path):
    analysis = attach_input_file(markup_analysis, tmp_path / "weights.csv")
    (tmp_path / "link.html").hardlink_to(tmp_path / "weights.csv")
    for write, path in (write_report, "weights.csv"), (write_report, "link.html"), (write_tables, ""):
        with pytest.raises(AhpError, match="is an input file"):
            write(analysis, tmp_path / path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(
        ["weights.csv", "link.html"], "the answers"
    )


def test_writers_full_disk_keep_existing_files(markup_analysis, tmp_path, monkeypatch):
    def write_partially(path, content):
        path.write_text("half")
        if b"Aggregated pairwise" in content:
            raise OSError(28, "No space left on device")

    (tmp_path / "r.html").write_text("old")
    monkeypatch.setattr(writer.Path, "write_bytes", write_partially)
    for write in (
        lambda: write_report(markup_analysis, tmp_path / "r.html"),
        lambda: write_tables(markup_analysis, tmp_path, format="md"),
    ):
        with pytest.raises(AhpError, match="No space left"):
            write()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"r.html": "old"}


@pytest.mark.parametrize(
    ("name", "message"),
    [("r.pdf", "print it from a browser"), ("r", "End its name"), ("no/r.html", "no (directory|directory)")],
)
def test_write_report_invalid_path_raises(markup_analysis, tmp_path, name, message):
    with pytest.raises(AhpError, match=message):
        write_report(markup_analysis, tmp_path / name)
    assert not list(tmp_path.iterdir())
