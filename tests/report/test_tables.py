import csv
import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import openpyxl
import pytest

from ahpkit import analyze, to_json_data
from ahpkit.messages import Message, Option
from ahpkit.report.renderers.dataframe import render_frame
from ahpkit.report.renderers.terminal import print_blocks, render_table
from ahpkit.report.renderers.terminal_analysis import print_analysis
from ahpkit.report.tables import weights
from ahpkit.report.tables.spec import Column, Table, build_matrix_columns
from ahpkit.report.writer import render_report, render_tables
from tests.report.pages import ParsedPage
from tests.report.studies import build_network, generate_study, generate_survey


def test_weights_builder_feeds_every_renderer(tmp_path, monkeypatch, capsys):
    expected = {"B": 0.5432, "C": 0.3333, "A": 0.1235}
    build_weights_table = weights.build_weights_table

    def build_marked_table(*arguments, **options):
        values = np.array([expected[item] for item in "ABC"])
        return build_weights_table(*arguments, **options).replace_column("weight", values=values)

    monkeypatch.setattr(weights, "build_weights_table", build_marked_table)
    monkeypatch.setattr("ahpkit.report.renderers.terminal_analysis.build_weights_table", build_marked_table)
    analysis = analyze(generate_survey(list("ABC"), 8))
    html, markdown, latex, xlsx = (
        render_report(analysis, tmp_path / f"r.{suffix}", False) for suffix in ("html", "md", "tex", "xlsx")
    )
    csv_text = render_tables(analysis, tmp_path, "csv", False)[tmp_path / "weights.csv"].decode("utf-8-sig")
    print_analysis(analysis)
    terminal_rows = [line.split()[:2] for line in capsys.readouterr().out.splitlines()]

    assert analysis["criteria"].to_frame()["weight"].to_dict() == expected
    assert {row["Item"]: float(row["Weight"]) for row in csv.DictReader(io.StringIO(csv_text))} == expected
    _, *sheet_rows = openpyxl.load_workbook(io.BytesIO(xlsx))["Weights"].values
    assert [row[:2] for row in sheet_rows] == list(expected.items())
    for item, weight in expected.items():
        assert ParsedPage(html.decode()).get_column("Weights", "Weight")[item] == f"{weight:.4f}"
        assert f"| {item} | {weight:.4f} |" in markdown.decode()
        assert f"{item} & {weight:.4f} &" in latex.decode()
        assert [item, f"{weight:.3f}"] in terminal_rows


def test_renderers_keep_columns_named_like_reserved_keys(capsys):
    columns = build_matrix_columns(["low", "high", "cr"], np.array([[0.25, 0.5, 0.75]]))
    table = Table("Weights", "Weights", [*columns, Column("cr", "CR", [0.125], "decimal")])
    print_blocks(render_table(table))
    assert capsys.readouterr().out.splitlines()[-1].split() == ["0.250", "0.500", "0.750", "0.125"]
    frame = render_frame(table)
    assert (list(frame), frame.to_numpy().tolist()) == (
        ["low", "high", "cr", "cr"],
        [[0.25, 0.5, 0.75, 0.125]],
    )


@pytest.mark.parametrize(
    ("style", "values", "expected"),
    [
        ("weight", [0.5, 1e-6, -1e-17, np.nan], ["0.5000", "1.0e-06", "0.0000", "–"]),
        ("weight", [1e-4, 2e-4], ["1.000e-04", "2.000e-04"]),
        ("percent", [0.25, -0.001], ["25%", "0%"]),
        ("ratio", [3, 1 / 3], ["3", "1/3"]),
        ("boolean", [True, False], ["yes", "no"]),
    ],
)
def test_format_cells_follows_style(style, values, expected):
    assert Column("value", "Value", values, style).format_cells() == expected


@pytest.mark.parametrize("suffix", ["html", "md", "tex", "xlsx"])
def test_reports_render_options_as_flags(tmp_path, suffix):
    analysis = analyze(generate_survey(list("ABC"), 1))
    result = replace(analysis["criteria"], notes=(Message("example", t"Try {Option('max_cr', 0.2)}."),))
    content = render_report(replace(analysis, comparisons=(result,)), tmp_path / f"r.{suffix}", False)
    if suffix == "xlsx":
        assert ("Try --max-cr 0.2.",) in openpyxl.load_workbook(io.BytesIO(content))["Summary"].values
    else:
        assert "Try --max-cr 0.2." in content.decode()


def test_print_analysis_single_matrix_imports_no_heavy_module():
    script = """
import sys
import ahpkit
from ahpkit.report.renderers.terminal_analysis import print_analysis

print_analysis(ahpkit.analyze(ahpkit.Model.hierarchy("Goal", ["A", "B"]).study({"Goal": {("A", "B"): 3}})))
sys.exit(" ".join(sys.modules.keys() & {"pandas", "matplotlib", "scipy", "ahpkit.experiments"}) or None)
"""
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert (process.returncode, process.stderr) == (0, "")


def test_json_renders_options_as_flags():
    analysis = analyze(generate_survey(list("ABC"), 1))
    result = replace(analysis["criteria"], notes=(Message("example", t"Try {Option('max_cr', 0.2)}."),))
    (comparison,) = to_json_data(replace(analysis, comparisons=(result,)))["comparisons"]
    assert comparison["notes"] == ["Try --max-cr 0.2."]


def test_ties_include_pairs_that_are_not_adjacent_in_the_ranking(tmp_path, capsys):
    analysis = analyze(generate_study(build_network(), 3, seed=1))
    assert ("Train", "Bus") in [*result.group.ties for result in analysis.comparisons]
    print_analysis(analysis)
    assert "Too close to rank: (Bike, Bus); (Train, Bus)." in capsys.readouterr().out
    markdown = render_report(analysis, tmp_path / "r.md", False).decode()
    assert "Too close to tell apart: Bike and Bus; Train and Bus." in markdown
