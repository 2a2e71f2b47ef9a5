"""Writing the suitability map of an analysis, and its report."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from ahpkit.analysis.results import Analysis
from ahpkit.errors import AhpError, require_type
from ahpkit.formatting import format_list
from ahpkit.gis.classification import validate_class_breaks
from ahpkit.gis.result import Overlay
from ahpkit.io.atomic import StrPath, to_path, write_files
from ahpkit.io.overwrite import OverwritePolicy
from ahpkit.messages import Option, join_messages
from ahpkit.progress import track_progress
from ahpkit.study.study import InputFile, Study
lazy from ahpkit.gis.pipeline import compute_overlay
lazy from ahpkit.report.writer import check_report_path, render_report

_MAP_SUFFIXES = (".tif", ".tiff")


def require_gis_extra() -> None:
    if find_spec("rasterio") is None:
        raise AhpError('An overlay needs rasterio. Install it with: pip install "ahpkit[gis]"')


def require_layers(study: Study) -> None:
    """Raise AhpError unless the model of `study` has a layer for each leaf criterion."""
    if study.model is None or not study.model.layers:
        raise AhpError(
            "An overlay needs a model file with 'layers': for each lowest criterion, a line such as "
            "'Slope: {file: slope.tif, breaks: [10, 20], scores: [5, 3, 1]}'."
        )
    if missing := [leaf for leaf in study.model.leaves if leaf not in study.model.layers]:
        names = format_list(missing, quote=True)
        raise AhpError(f"The model has no layer for {names}. Give one for each lowest criterion.")


def write_overlay(
    analysis: Analysis,
    path: StrPath,
    *,
    class_breaks: Sequence[float] | None = None,
    report: StrPath | list[StrPath] | tuple[StrPath, ...] = (),
    show_ids: bool = False,
    overwrite: bool = False,
) -> Overlay:
    """Write the weighted overlay of the model's layers as a GeoTIFF file. It needs the extra ``gis``.

    Band 1 is the weighted sum. Band 2, unless the analysis has ``intervals=False``, is its standard deviation
    from the uncertainty of the weights. Both hold NaN where any layer has NoData, and -1 in excluded cells.

    Parameters
    ----------
    class_breaks
        Four scores that divide the map into the five classes of the result; by default, equal intervals.
    report
        One or more paths for the report with the map, as for `write_report`.
    overwrite
        Replace an existing file even if it is not a map from ahpkit.
    """
    require_type("analysis", analysis, Analysis, "ahpkit.analyze")
    require_gis_extra()
    require_layers(analysis.study)
    if analysis.decision is None:
        raise AhpError(join_messages(analysis.notes))
    if analysis.settings.synthesis != "distributive":
        raise AhpError(
            t"An overlay is a weighted sum, so {Option('synthesis')} does not apply. Leave it out."
        )
    target, breaks = to_path(path), validate_class_breaks(class_breaks)
    if target.suffix.lower() not in _MAP_SUFFIXES:
        raise AhpError(f"The map is a GeoTIFF file, so end the name {target} with .tif.")
    policy = OverwritePolicy(analysis.study.input_files, overwrite)
    report_paths = list(map(to_path, report if isinstance(report, list | tuple) else [report]))
    for report_path in report_paths:
        check_report_path(report_path, policy)
    overlay = compute_overlay(analysis, target, policy, breaks)
    if report_paths:
        reported = replace(analysis, study=_add_raster_checksums(analysis.study, overlay), overlay=overlay)
        contents = {entry: render_report(reported, entry, show_ids) for entry in report_paths}
        write_files(contents, OverwritePolicy(reported.study.input_files, overwrite))
    return overlay


def _add_raster_checksums(study: Study, overlay: Overlay) -> Study:
    def describe_file(path: Path) -> InputFile:
        with path.open("rb") as stream:
            return InputFile(
                path, hashlib.file_digest(stream, "sha256").hexdigest(), indirect=True, resolved_path=path
            )

    if study.source is None:
        return study
    paths = dict.fromkeys([*(layer.path for layer in overlay.layers), *overlay.exclusion_paths])
    files = map(describe_file, track_progress(paths, "Computing checksums"))
    return replace(study, source=replace(study.source, files=(*study.source.files, *files)))
