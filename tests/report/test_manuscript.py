"""Output for a manuscript: the Word document, journal tables, figure files and references."""

import os
import re
import shutil
import subprocess
import time

import docx
import numpy as np
import pytest
import yaml
from PIL import Image

import ahpkit
from ahpkit import AhpError
from ahpkit.citations import Citation, parse_reference
from ahpkit.report.builder import build_report
from ahpkit.report.charts import batch_export
from ahpkit.report.charts.export import FigureOptions
from ahpkit.report.charts.matplotlib_renderer import render_figure
from ahpkit.report.charts.registry import get_charts
from ahpkit.report.renderers.bibtex import render_bibtex
from ahpkit.report.renderers.docx_table import split_table
from ahpkit.report.tables import journal
from tests.conftest import ROOT
from tests.published import HOUSE, HOUSE_ITEMS
from tests.report.studies import LONG_NAME, MARKUP_NAMES, build_hierarchy, generate_matrices, generate_study
from tests.report.test_figures import assert_text_is_legible

MARKUP_ITEMS = [MARKUP_NAMES[0], "</w:t>&amp;", "Bell\x07 ring", "جودة الخدمة"]


@pytest.fixture(scope="module")
def markup_analysis():
    return ahpkit.analyze(generate_matrices(1, 4, np.random.default_rng(0))[0], items=MARKUP_ITEMS)


@pytest.fixture(scope="module")
def document_path(markup_analysis, tmp_path_factory):
    path = tmp_path_factory.mktemp("manuscript") / "paper.docx"
    ahpkit.write_report(markup_analysis, path)
    return path


@pytest.fixture(scope="module")
def hierarchy():
    return ahpkit.analyze(generate_study(build_hierarchy(), 8))


def test_docx_has_native_tables_numbered_captions_and_alternative_text(markup_analysis, document_path):
    document = docx.Document(document_path)
    rows = [[cell.text for cell in row.cells] for row in document.tables[0].rows[1:]]
    expected = zip(MARKUP_ITEMS, markup_analysis.comparisons[0].weights, strict=True)
    assert {row[0]: row[1] for row in rows} == {
        name.replace("\x07", " "): f"{weight:.4f}" for name, weight in expected
    }
    numbers = document.element.xpath('//w:fldSimple[starts-with(@w:instr, "SEQ Table")]//w:t/text()')
    assert numbers == [str(number + 1) for number in range(len(build_report(markup_analysis).tables))]
    descriptions = document.element.xpath("//wp:docPr/@descr")
    assert len(descriptions) == len(document.inline_shapes) > 1
    assert MARKUP_NAMES[0] in descriptions[0]
    texts = [paragraph.text for paragraph in document.paragraphs]
    assert "Saaty, T. L. (1980). The analytic hierarchy process. McGraw-Hill." in texts
    assert any(text.startswith("Priorities were derived") for text in texts)


def test_docx_bytes_do_not_depend_on_the_time(markup_analysis, document_path, tmp_path, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 2e9)
    ahpkit.write_report(markup_analysis, tmp_path / "later.docx")
    assert (tmp_path / "later.docx").read_bytes() == document_path.read_bytes()


@pytest.mark.parametrize("name", ["thesis.docx", "thesis.bib"])
def test_write_report_does_not_replace_a_manuscript(markup_analysis, tmp_path, name):
    (tmp_path / name).write_text("The author's text")
    with pytest.raises(AhpError, match="your own writing"):
        ahpkit.write_report(markup_analysis, tmp_path / name)
    assert (tmp_path / name).read_text() == "The author's text"


@pytest.mark.skipif(
    not (shutil.which("soffice") or os.environ.get("CI")), reason="LibreOffice is not installed"
)
def test_libreoffice_opens_docx_and_xlsx(markup_analysis, document_path, tmp_path):
    ahpkit.write_report(markup_analysis, tmp_path / "workbook.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "html", document_path, "workbook.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=300)
    for name in ("paper.html", "workbook.html"):
        html = (tmp_path / name).read_text(encoding="utf-8")
        assert f"{markup_analysis[MARKUP_ITEMS[0]]:.4f}" in html
        assert "&lt;script&gt;" in html


def test_split_table_keeps_every_column_and_numbers_the_items():
    items = [f"{LONG_NAME} {index}" for index in range(20)]
    result = ahpkit.analyze(
        generate_matrices(3, 20, np.random.default_rng(0)), items=items, aggregate="judgments"
    )
    parts = list(split_table(journal.build_matrix_table(result.comparisons[0]), 470))
    assert len(parts) > 1
    assert [column.heading for part in parts for column in part.columns[1:]] == [
        *map(str, range(1, 21)),
        "Weight",
    ]
    assert parts[-1]["item"][19] == f"20. {items[19]}"


def test_matrix_tables_match_direct_computation():
    (result,) = ahpkit.analyze(HOUSE, items=HOUSE_ITEMS).comparisons
    lambda_max = np.linalg.eigvals(HOUSE).real.max()
    ci = (lambda_max - 8) / 7
    expected = f"λmax = {lambda_max:.3f}, CI = {ci:.3f}, RI = 1.41, CR = {ci / 1.41:.3f}."
    assert journal.build_matrix_table(result).note.endswith(expected)
    assert journal.build_normalized_table(result)["mean"] == pytest.approx(
        ahpkit.priorities(HOUSE, "column").weights
    )


def test_report_has_the_repaired_matrix_with_its_weights():
    tables = {table.name: table for table in build_report(ahpkit.analyze(HOUSE)).tables}
    matrix = np.column_stack([column.values for column in tables["Repaired"].columns[1:9]])
    expected = ahpkit.priorities(matrix)
    assert expected.cr <= 0.1
    assert tables["Repaired"]["weight"] == pytest.approx(expected.weights)


def test_ranked_tables_have_the_classical_result(hierarchy):
    classical = ahpkit.analyze(hierarchy.study, aggregate="judgments").decision
    decision = hierarchy.decision
    table = journal.build_ranked_criteria_table(decision)
    assert table["classical"] == pytest.approx(classical.global_weights)
    assert journal.build_ranked_scores_table(decision)["classical"] == pytest.approx(
        classical.scores[decision.ranking]
    )
    ranks = dict(zip(table["criterion"], table["rank"], strict=True))
    assert np.isnan(ranks["Quality"])
    assert [ranks[leaf] for leaf in sorted(decision.leaves, key=lambda leaf: -decision[leaf])] == [1, 2, 3, 4]
    assert "classical" not in journal.build_ranked_criteria_table(classical)


def test_diagram_has_the_structure_and_weights(hierarchy):
    chart = get_charts(hierarchy.decision)["diagram"]()
    assert [node.label for node in chart.root.children] == ["Cost", "Quality", "Service"]
    screen, _ = chart.root.children[1].children
    local_weight = hierarchy["Quality"]["Screen"]
    assert screen.value == f"{local_weight:.1%} ({local_weight * hierarchy['Laptop']['Quality']:.1%})"
    assert chart.alternatives[0].label == hierarchy.decision.winner


def test_text_is_legible_at_single_column_width(hierarchy):
    for build_chart in get_charts(hierarchy).values():
        assert_text_is_legible(render_figure(build_chart(), width=255))


@pytest.mark.parametrize(("format", "mode"), [("png", "RGBA"), ("tiff", "RGB")])
def test_raster_figure_has_the_requested_width_and_resolution(tmp_path, format, mode):
    analysis = ahpkit.analyze({("Cost", "Time"): 3})
    path = ahpkit.write_figures(analysis, tmp_path, format=format, width=127, dpi=100)[0]
    with Image.open(path) as image:
        assert (image.format.lower(), image.mode, image.width) == (format, mode, 500)
        assert image.info["dpi"] == pytest.approx((100, 100), abs=0.01)


def test_parallel_export_gives_the_same_bytes(monkeypatch):
    monkeypatch.setattr(batch_export, "_MIN_CHARTS_PER_WORKER", 1)
    charts = [build_chart() for build_chart in get_charts(ahpkit.priorities(HOUSE)).values()]
    options = FigureOptions("png", dpi=60)
    serial, parallel = (
        list(batch_export.export_charts(charts, options, in_parallel=flag)) for flag in (False, True)
    )
    assert serial == parallel


def test_terminal_starts_with_the_result_and_prints_the_decision_first(cli, examples):
    output = cli("analyze", examples / "laptop.yaml").out
    assert output.startswith("Aero ranks first, with 37.7%")
    assert output.index("Decision: ") < output.index(": weights by")


def test_figure_title_can_be_omitted(cli, examples, tmp_path):
    for flag, has_title in ("--figure-title", True), ("--no-figure-title", False):
        assert cli("analyze", examples / "laptop-criteria.csv", "--figures", tmp_path, flag).status == 0
        assert (">Weights</text>" in (tmp_path / "weights.svg").read_text(encoding="utf-8")) == has_title


@pytest.mark.parametrize("options", [{"width": 3.5}, {"width": float("nan")}, {"dpi": 0}, {"dpi": "300"}])
def test_write_figures_rejects_sizes_out_of_range(markup_analysis, tmp_path, options):
    with pytest.raises(AhpError, match="must be from"):
        ahpkit.write_figures(markup_analysis, tmp_path / "figures", **options)
    assert not (tmp_path / "figures").exists()


def test_bibtex_has_the_fields_of_articles_and_books():
    article = Citation(
        "Aczél and Saaty, 1983", "Aczél, J., & Saaty, T. L. (1983). R&D. Part 1. Omega, 9(3–5), 93–102."
    )
    book = Citation("Saaty, 1980", "Saaty, T. L. (1980). The analytic hierarchy process. McGraw-Hill.")
    text = render_bibtex([article, book, Citation("Notes", "Unpublished notes")])
    assert re.findall(r"^@(\w+)\{(\w+),", text, re.M) == [
        ("article", "aczelsaaty1983"),
        ("book", "saaty1980"),
        ("misc", "notes"),
        ("misc", "ahpkit"),
    ]
    for field in (
        "author = {Aczél, J. and Saaty, T. L.}",
        r"{{R\&D. Part 1}}",
        "pages = {93--102}",
        "publisher = {McGraw-Hill}",
    ):
        assert field in text


def test_every_registered_citation_can_be_parsed():
    from ahpkit.analysis.options import SETTING_REGISTRIES

    citations = [entry.citation for registry in SETTING_REGISTRIES.values() for entry in registry.values()]
    assert all(parse_reference(citation.reference) for citation in citations if citation)


def test_citation_file_has_the_current_version():
    assert (
        yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))["version"] == ahpkit.__version__
    )
