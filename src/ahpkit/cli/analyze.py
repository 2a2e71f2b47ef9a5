"""``ahpkit analyze``: from input files to priorities, reports, figures and tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from ahpkit.analysis.options import SETTING_REGISTRIES, Settings
from ahpkit.cli.options import OUTPUT_GROUP, InputPaths, JsonFlag, OverwriteFlag, ReadArguments
from ahpkit.io.atomic import write_files
from ahpkit.io.overwrite import OverwritePolicy
from ahpkit.progress import show_progress, track_progress
from ahpkit.report.renderers.terminal import print_blocks, print_json
lazy from ahpkit.analysis.pipeline import analyze_study
lazy from ahpkit.cli.study_view import print_study_summary
lazy from ahpkit.io.reader import read_study
lazy from ahpkit.report.renderers.json import to_json_data
lazy from ahpkit.report.renderers.terminal_analysis import print_analysis, print_headline
lazy from ahpkit.report.writer import check_report_path, render_figures, render_report, render_tables


@Parameter(name="*", group="Analysis", negative_bool="no-")
@dataclass(frozen=True, kw_only=True)
class AnalysisArguments(Settings):
    """`Settings`, with the keys of each registry as the choices of its option."""

    # Quoted annotations are evaluated on each call, so the choices include methods registered after import.
    method: "Annotated[str, Parameter(choices=SETTING_REGISTRIES['method'])]" = Settings.method  # noqa: UP037
    aggregate: "Annotated[str | None, Parameter(choices=SETTING_REGISTRIES['aggregate'])]" = None  # noqa: UP037
    synthesis: "Annotated[str, Parameter(choices=SETTING_REGISTRIES['synthesis'])]" = Settings.synthesis  # noqa: UP037
    fuzzy_method: Annotated[str, Parameter(choices=SETTING_REGISTRIES["fuzzy_method"])] = (
        Settings.fuzzy_method
    )
    best_worst_model: Annotated[str, Parameter(choices=SETTING_REGISTRIES["best_worst_model"])] = (
        Settings.best_worst_model
    )
    exclude: Annotated[Sequence[str], Parameter(consume_multiple=True)] = ()


def run_analyze(
    files: InputPaths,
    /,
    *,
    settings: AnalysisArguments | None = None,
    read_options: ReadArguments | None = None,
    json: Annotated[JsonFlag, OUTPUT_GROUP] = False,
    people: Annotated[bool, OUTPUT_GROUP] = False,
    report: Annotated[list[Path] | None, OUTPUT_GROUP] = None,
    figures: Annotated[Path | None, OUTPUT_GROUP] = None,
    figure_format: Annotated[Literal["svg", "png", "pdf", "tiff"], OUTPUT_GROUP] = "svg",
    figure_width: Annotated[float | None, OUTPUT_GROUP] = None,
    figure_dpi: Annotated[int, OUTPUT_GROUP] = 300,
    figure_title: Annotated[bool, OUTPUT_GROUP, Parameter(negative_bool="no-")] = True,
    tables: Annotated[Path | None, OUTPUT_GROUP] = None,
    table_format: Annotated[Literal["csv", "md", "tex"], OUTPUT_GROUP] = "csv",
    show_ids: Annotated[bool, OUTPUT_GROUP] = False,
    overwrite: Annotated[OverwriteFlag, OUTPUT_GROUP] = False,
) -> None:
    """Give priorities, their uncertainty and their consistency for a matrix, a survey or a whole decision.

    Parameters
    ----------
    files
        A table, a workbook or a model file; several for several respondents; - for standard input.
    people
        List every respondent: their largest weights, their CR, how much they counted and why.
    report
        Write a report to this .html, .docx, .xlsx, .md, .tex or .csv file, or its references to a .bib file. May be repeated.
    figures
        Write every figure into this directory.
    figure_format
        The format of --figures.
    figure_width
        The width of --figures in millimetres, such as 90 for one column of a journal. By default 176.
    figure_dpi
        The resolution of PNG and TIFF figures.
    figure_title
        Draw each figure's title. A journal wants it in the caption instead.
    tables
        Write every table into this directory.
    table_format
        The format of --tables.
    show_ids
        Show respondents' IDs and the titles of matrices in a report, instead of numbers.
    """
    study = read_study(files, read_options, by=settings.by if settings else None)
    policy = OverwritePolicy(study.input_files, overwrite)
    report_paths = report or []
    for path in report_paths:
        check_report_path(path, policy)
    analysis = analyze_study(study, settings or Settings())
    directories = [directory for directory in (figures, tables) if directory]
    if output_paths := [*report_paths, *directories]:
        pending_paths = track_progress(report_paths, "Writing the report")
        contents = {path: render_report(analysis, path, show_ids) for path in pending_paths}
        if figures:
            contents |= render_figures(
                analysis,
                figures,
                figure_format,
                width=figure_width,
                dpi=figure_dpi,
                title=figure_title,
                in_parallel=True,
            )
        if tables:
            contents |= render_tables(analysis, tables, table_format, show_ids)
        write_files(contents, policy, directories=directories)
    if json:
        with show_progress("Listing the respondents"):
            data = to_json_data(analysis)
        print_json(data)
        return
    print_headline(analysis)
    print_study_summary(study)
    print_analysis(analysis, list_respondents=people)
    if output_paths:
        print_blocks("", *(f"Wrote {path}" for path in output_paths))
