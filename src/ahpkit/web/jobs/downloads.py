"""The files that the owner can download, built in memory."""

import io
import json
import zipfile
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path

from ahpkit.errors import require_choice
from ahpkit.io.writers.table_writers import TABLE_WRITERS
from ahpkit.io.writers.tables import TableLayout, choose_default_layout
from ahpkit.report import writer
from ahpkit.report.anonymity import get_comparison_labels, rename_comparisons
from ahpkit.report.builder import build_report
from ahpkit.report.charts.export import FigureOptions
from ahpkit.report.tables.spec import message_renderer
from ahpkit.study.study import Study
from ahpkit.web.jobs.source import AnalysisSource
from ahpkit.web.option_labels import format_page_text
lazy from ahpkit.io.models import serialize_model
lazy from ahpkit.io.writers.study_writer import build_study_sheet
lazy from ahpkit.report.charts.matplotlib_renderer import export_chart
lazy from ahpkit.report.renderers.html import build_content_security_policy, render_document
lazy from ahpkit.report.renderers.json import to_json_data

_PREVIEW_DPI = 90


def render_report_page(source: AnalysisSource) -> tuple[bytes, str]:
    """Return the HTML report, which names controls and has no reproduction command, and its security policy."""
    with message_renderer.set(format_page_text):
        html = render_document(build_report(source.get_analysis(), show_ids=source.show_ids, suffix=None))
    return html.encode(), build_content_security_policy()


def render_report_file(source: AnalysisSource, suffix: str) -> bytes:
    if suffix == "json":
        return json.dumps(to_json_data(source.get_analysis()), allow_nan=False).encode()
    return writer.render_report(source.get_analysis(), Path(f"report.{suffix}"), source.show_ids)


def list_figure_texts(source: AnalysisSource) -> dict[str, tuple[str, str]]:
    """Return each figure's title and alternative text, by file stem."""
    return {
        stem: (chart.title, chart.alt_text)
        for stem, chart in writer.list_figures(source.get_analysis()).items()
    }


def render_figure_file(source: AnalysisSource, stem: str, options: FigureOptions, is_preview: bool) -> bytes:
    charts = writer.list_figures(source.get_analysis())
    require_choice("figure", stem, charts)
    return export_chart(charts[stem], replace(options, dpi=_PREVIEW_DPI) if is_preview else options)


def render_figure_archive(source: AnalysisSource, options: FigureOptions) -> bytes:
    return _build_archive(writer.render_figures(source.get_analysis(), Path(), **asdict(options)))


def render_table_archive(source: AnalysisSource, format: writer.TableFormat) -> bytes:
    return _build_archive(writer.render_tables(source.get_analysis(), Path(), format, source.show_ids))


def export_judgments(source: AnalysisSource, suffix: str, layout: TableLayout | None) -> bytes:
    """Return the judgments of all respondents, as ``ahpkit convert`` writes them."""
    study = source.get_study()
    return serialize_study(study, suffix, layout, original=study)


def serialize_study(study: Study, suffix: str, layout: TableLayout | None, original: Study) -> bytes:
    """Return a model file or a table, without the titles that reports of `original` would hide."""
    study = rename_comparisons(study, get_comparison_labels(original))
    if suffix == "yaml":
        return serialize_model(study).encode()
    sheet, _ = build_study_sheet(study, layout or choose_default_layout(study))
    TABLE_WRITERS[f".{suffix}"](sheet, file := io.BytesIO())
    return file.getvalue()


def _build_archive(contents: Mapping[Path, bytes]) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in contents.items():
            archive.writestr(path.name, content)
    return file.getvalue()
