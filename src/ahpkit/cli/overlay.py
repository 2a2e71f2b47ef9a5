"""``ahpkit overlay``: from a model with raster layers to a suitability map."""

from pathlib import Path
from typing import Annotated

from ahpkit.analysis.options import Settings
from ahpkit.cli.analyze import AnalysisArguments
from ahpkit.cli.options import OUTPUT_GROUP, InputPaths, JsonFlag, OverwriteFlag, ReadArguments
from ahpkit.report.renderers.terminal import print_blocks, print_json, render_table
lazy from ahpkit.analysis.pipeline import analyze_study
lazy from ahpkit.cli.study_view import print_study_summary
lazy from ahpkit.gis.result import format_area
lazy from ahpkit.io.reader import read_study
lazy from ahpkit.report.overlay_writer import require_gis_extra, require_layers, write_overlay
lazy from ahpkit.report.renderers.json import to_json_data
lazy from ahpkit.report.renderers.overlay_json import serialize_overlay
lazy from ahpkit.report.tables.overlays import build_layers_table, build_suitability_table
lazy from ahpkit.report.warnings import generate_warnings


def run_overlay(
    files: InputPaths,
    /,
    *,
    output: Annotated[Path, OUTPUT_GROUP],
    settings: AnalysisArguments | None = None,
    read_options: ReadArguments | None = None,
    class_breaks: Annotated[tuple[float, float, float, float] | None, OUTPUT_GROUP] = None,
    json: Annotated[JsonFlag, OUTPUT_GROUP] = False,
    report: Annotated[list[Path] | None, OUTPUT_GROUP] = None,
    show_ids: Annotated[bool, OUTPUT_GROUP] = False,
    overwrite: Annotated[OverwriteFlag, OUTPUT_GROUP] = False,
) -> None:
    """Combine a model's raster layers into a suitability map, with its uncertainty.

    Parameters
    ----------
    files
        A model file with layers, and any survey files with its judgments.
    output
        Write the map to this .tif file: the weighted sum, and its standard deviation unless --no-intervals.
    class_breaks
        Four scores that divide the map into five classes. By default the intervals are equal.
    report
        Write a report with the map to this file, as for analyze. May be repeated.
    show_ids
        Show respondents' IDs and the titles of matrices in a report, instead of numbers.
    """
    require_gis_extra()
    study = read_study(files, read_options, by=settings.by if settings else None)
    require_layers(study)
    analysis, report_paths = analyze_study(study, settings or Settings()), tuple(report or ())
    overlay = write_overlay(
        analysis,
        output,
        class_breaks=class_breaks,
        report=report_paths,
        show_ids=show_ids,
        overwrite=overwrite,
    )
    if json:
        print_json(to_json_data(analysis) | {"overlay": serialize_overlay(overlay)})
        return
    print_study_summary(study)
    print_blocks("", render_table(build_layers_table(overlay).drop("rule"), formats={"weight": ".4f"}))
    print_blocks(
        "", render_table(build_suitability_table(overlay), formats={"area": format_area}, missing="")
    )
    read_notes = study.source.notes if study.source else ()
    warnings = [
        warning for warning in dict.fromkeys(generate_warnings(analysis)) if warning not in read_notes
    ]
    decision_notes = analysis.decision.notes if analysis.decision else ()
    print_blocks("", overlay.describe_uncertainty(), *overlay.notes, *decision_notes, *warnings)
    print_blocks("", *(f"Wrote {path}" for path in (output, *report_paths)))
