"""Writing a report, its figures or its tables atomically, and never over an input file."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from ahpkit.analysis.results import Analysis
from ahpkit.errors import AhpError, require_choice, require_type
from ahpkit.formatting import sanitize_names
from ahpkit.io.atomic import StrPath, check_output_path, to_path, write_files
from ahpkit.io.overwrite import OverwritePolicy
from ahpkit.progress import track_progress
from ahpkit.report.anonymity import get_displayed_goal, hide_titles
from ahpkit.report.builder import build_report
from ahpkit.report.charts.export import DEFAULT_DPI, FigureOptions
from ahpkit.report.charts.export import FigureFormat as FigureFormat
from ahpkit.report.charts.spec import Chart
from ahpkit.report.methods import describe_methods
from ahpkit.report.renderers.bibtex import render_bibtex
from ahpkit.report.renderers.csv import render_csv_table
from ahpkit.report.renderers.latex import render_latex, render_latex_table
from ahpkit.report.renderers.markdown import render_markdown, render_markdown_table
from ahpkit.report.tables.weights import build_results_table
lazy from ahpkit.report.charts.batch_export import export_charts
lazy from ahpkit.report.renderers.docx import render_docx
lazy from ahpkit.report.renderers.html import render_html
lazy from ahpkit.report.renderers.xlsx import render_xlsx

type TableFormat = Literal["csv", "md", "tex"]

REPORT_SUFFIXES = (".html", ".htm", ".docx", ".xlsx", ".md", ".tex", ".csv", ".bib")
_TABLE_RENDERERS = frozendict(csv=render_csv_table, md=render_markdown_table, tex=render_latex_table)
_MAX_FILE_NAME_LENGTH = 60


def check_report_path(target: Path, policy: OverwritePolicy) -> None:
    """Raise AhpError if a report cannot be written to `target`. Call this before the analysis."""
    suffix = target.suffix.lower()
    if suffix not in REPORT_SUFFIXES:
        hint = " For a PDF, write .html and print it from a browser." if suffix == ".pdf" else ""
        raise AhpError(
            f"Cannot tell the format of {target}. End its name with .html, .docx, .xlsx, .md, .tex, .csv or .bib.{hint}"
        )
    check_output_path(target, policy)


def _create_policy(analysis: Analysis, overwrite: bool) -> OverwritePolicy:
    require_type("analysis", analysis, Analysis, "ahpkit.analyze")
    return OverwritePolicy(analysis.study.input_files, overwrite)


def render_report(analysis: Analysis, target: Path, show_ids: bool) -> bytes:
    """Return the report in the format of the suffix of `target`, which has passed `check_report_path`."""
    match suffix := target.suffix.lower():
        case ".csv":
            analysis = analysis if show_ids else hide_titles(analysis)
            goal = get_displayed_goal(analysis, show_ids)
            return render_csv_table(build_results_table(analysis, goal)).encode()
        case ".md" | ".tex":
            render = render_markdown if suffix == ".md" else render_latex
            return render(build_report(analysis, show_ids=show_ids, suffix=suffix)).encode()
        case ".docx":
            return render_docx(build_report(analysis, show_ids=show_ids, suffix=suffix))
        case ".bib":
            return render_bibtex(describe_methods(analysis).citations).encode()
        case ".xlsx":
            return render_xlsx(analysis, show_ids=show_ids)
    return render_html(analysis, show_ids=show_ids).encode()


def write_report(
    analysis: Analysis, path: StrPath, *, show_ids: bool = False, overwrite: bool = False
) -> None:
    """Write a report in the format of the suffix of `path`.

    Parameters
    ----------
    path
        ``.html``: one page with figures and sliders. ``.xlsx``: a sheet for each table, with charts.
        ``.docx``: a Word document with numbered tables and figures. ``.md``, ``.tex``: the text and tables.
        ``.csv``: all scores and weights as one table. ``.bib``: the references as BibTeX.
    show_ids
        Show respondents' IDs instead of numbers.
    overwrite
        Replace an existing .csv, .xlsx, .docx or .bib file even if it is not an unchanged report or table of ahpkit's.

    Examples
    --------
    >>> import ahpkit, tempfile
    >>> analysis = ahpkit.analyze(ahpkit.Model.hierarchy("Goal", ["A", "B"]).study({"Goal": {("A", "B"): 3}}))
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     write_report(analysis, Path(directory, "report.html"))
    """
    policy, target = _create_policy(analysis, overwrite), to_path(path)
    check_report_path(target, policy)
    write_files({target: render_report(analysis, target, show_ids)}, policy)


def write_figures(
    analysis: Analysis,
    folder: StrPath,
    *,
    format: FigureFormat = "svg",
    width: float | None = None,
    dpi: int = DEFAULT_DPI,
    title: bool = True,
    overwrite: bool = False,
) -> list[Path]:
    """Write each figure of the report into `folder`, and return the paths. No figure names a respondent.

    `width` is in millimeters, and does not change the font sizes. `dpi` is the resolution of PNG and TIFF.
    """
    policy, directory = _create_policy(analysis, overwrite), to_path(folder)
    contents = render_figures(
        analysis, directory, format, width=width, dpi=dpi, title=title, in_parallel=True
    )
    write_files(contents, policy, directories=[directory])
    return list(contents)


def render_figures(
    analysis: Analysis, directory: Path, format: FigureFormat, *, in_parallel: bool = False, **layout: Any
) -> dict[Path, bytes]:
    """Return each figure by path. `layout` holds the other fields of `FigureOptions`."""
    options = FigureOptions(format, **layout)
    charts = list_figures(analysis)
    contents = export_charts(list(charts.values()), options, in_parallel=in_parallel)
    paths = (directory / f"{stem}.{format}" for stem in charts)
    return dict(zip(paths, track_progress(contents, "Drawing figures", len(charts)), strict=True))


def list_figures(analysis: Analysis) -> dict[str, Chart]:
    """Return the report's charts by file name without a suffix."""
    charts = build_report(analysis).charts
    stems = _build_stems(f"{chart.kind} {chart.title.partition(': ')[2]}" for chart in charts)
    return dict(zip(stems, charts, strict=True))


def write_tables(
    analysis: Analysis,
    folder: StrPath,
    *,
    format: TableFormat = "csv",
    show_ids: bool = False,
    overwrite: bool = False,
) -> list[Path]:
    """Write each table of the report into `folder` as a separate file, and return the paths."""
    policy, directory = _create_policy(analysis, overwrite), to_path(folder)
    contents = render_tables(analysis, directory, format, show_ids)
    write_files(contents, policy, directories=[directory])
    return list(contents)


def render_tables(
    analysis: Analysis, directory: Path, format: TableFormat, show_ids: bool
) -> dict[Path, bytes]:
    require_choice("table format", format, _TABLE_RENDERERS)
    tables = build_report(analysis, show_ids=show_ids).tables
    texts = map(_TABLE_RENDERERS[format], track_progress(tables, "Writing tables"))
    stems = _build_stems(table.name for table in tables)
    return {directory / f"{stem}.{format}": text.encode() for stem, text in zip(stems, texts, strict=True)}


def _build_stems(names: Iterable[str]) -> list[str]:
    return sanitize_names(map(str.lower, names), length=_MAX_FILE_NAME_LENGTH, joiner="-")
