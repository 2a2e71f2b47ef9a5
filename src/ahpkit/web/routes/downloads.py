"""The reports, figures, tables and judgments of a stored study or an upload."""

from functools import partial
from typing import get_args

from fastapi import APIRouter, HTTPException, Request, Response

from ahpkit.io.writers.table_writers import TABLE_WRITERS
from ahpkit.io.writers.tables import TABLE_LAYOUTS, TableLayout
from ahpkit.report.charts.export import FigureOptions
from ahpkit.report.writer import REPORT_SUFFIXES, FigureFormat, TableFormat
from ahpkit.web.jobs import downloads
from ahpkit.web.jobs.stored_study import MODEL_FILE_NAME, DatabaseSource, get_export_name
from ahpkit.web.responses import get_query_values, send_report
from ahpkit.web.result_query import parse_result_values
from ahpkit.web.routes.targets import TARGET_PREFIX, ResultTarget, TargetDep
from ahpkit.web.state import StudyDep

router = APIRouter()

DOWNLOAD_FORMATS = frozendict(
    report=(*(suffix[1:] for suffix in REPORT_SUFFIXES if suffix != ".htm"), "json"),
    figure=get_args(FigureFormat.__value__),
    table=get_args(TableFormat.__value__),
    judgments=tuple(suffix[1:] for suffix in TABLE_WRITERS),
    layout=tuple(TABLE_LAYOUTS),
)


def require_suffix(suffix: str, *valid_suffixes: str) -> None:
    if suffix not in valid_suffixes:
        raise HTTPException(404)


def _parse_figure_options(target: ResultTarget, format: FigureFormat) -> FigureOptions:
    query, _ = parse_result_values(get_query_values(target.request))
    return query.build_figure_options(format)


@router.get(TARGET_PREFIX + "/report")
async def show_report(target: TargetDep) -> Response:
    return send_report(*await target.run_job(downloads.render_report_page))


@router.get(TARGET_PREFIX + "/report.{suffix}")
async def download_report(target: TargetDep, suffix: str) -> Response:
    require_suffix(suffix, *DOWNLOAD_FORMATS["report"])
    return target.send_file(await target.run_job(downloads.render_report_file, suffix), f"report.{suffix}")


@router.get(TARGET_PREFIX + "/figures")
async def show_figures(target: TargetDep) -> Response:
    figures = await target.run_job(downloads.list_figure_texts)
    return target.render_page("figures.html", figures=figures, formats=DOWNLOAD_FORMATS)


@router.get(TARGET_PREFIX + "/figures/{stem}.{format}")
async def download_figure(
    target: TargetDep, stem: str, format: FigureFormat, preview: bool = False
) -> Response:
    content = await target.run_job(
        downloads.render_figure_file, stem, _parse_figure_options(target, format), preview
    )
    return target.send_file(content, f"{stem}.{format}")


@router.get(TARGET_PREFIX + "/figures-{format}.zip")
async def download_figures(target: TargetDep, format: FigureFormat) -> Response:
    return target.send_file(
        await target.run_job(downloads.render_figure_archive, _parse_figure_options(target, format)),
        f"figures-{format}.zip",
    )


@router.get(TARGET_PREFIX + "/tables-{format}.zip")
async def download_tables(target: TargetDep, format: TableFormat) -> Response:
    return target.send_file(
        await target.run_job(downloads.render_table_archive, format), f"tables-{format}.zip"
    )


@router.get(TARGET_PREFIX + "/judgments.{suffix}")
async def download_judgments(target: TargetDep, suffix: str, layout: TableLayout | None = None) -> Response:
    require_suffix(suffix, *DOWNLOAD_FORMATS["judgments"], "yaml")
    content = await target.run_job(downloads.export_judgments, suffix, layout)
    return target.send_file(content, f"judgments-{layout}.{suffix}" if layout else f"judgments.{suffix}")


@router.get("/studies/{study_id}/answers.csv")
async def download_responses(request: Request, study: StudyDep, linked: bool = False) -> Response:
    target, (query, _) = ResultTarget(request, study), parse_result_values(get_query_values(request))
    content = await target.run_job(partial(DatabaseSource.export_judgments, connected_only=linked))
    return target.send_file(content, get_export_name(query, connected_only=linked))


@router.get("/studies/{study_id}/model.yaml")
async def download_model(request: Request, study: StudyDep) -> Response:
    return ResultTarget(request, study).send_file(study.survey.model_text, MODEL_FILE_NAME)
