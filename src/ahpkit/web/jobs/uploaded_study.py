"""Uploaded files as a description of how they were read, and as an Analysis."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from ahpkit.analysis.options import Settings
from ahpkit.analysis.results import Analysis
from ahpkit.errors import AhpError
from ahpkit.io.errors import ReadingQuestion
from ahpkit.io.mapping import format_mapping
from ahpkit.io.options import ReadOptions
from ahpkit.io.regions import get_region_keys
from ahpkit.io.sources.loading import InMemoryFile
from ahpkit.messages import Message
from ahpkit.study.labels import format_respondents
from ahpkit.study.study import Study
from ahpkit.web.mapping_form import Row, format_region_cells
from ahpkit.web.uploads import Upload
lazy from ahpkit.analysis.pipeline import analyze_study
lazy from ahpkit.io.reader import Inspection, inspect_inputs
lazy from ahpkit.io.summary import describe_study
lazy from ahpkit.report.renderers.inspection import render_sheets

_MAX_DISPLAYED_NOTES = 50
_MAX_EDITABLE_REGIONS = 300
_MAX_SUGGESTED_NAMES = 300


class UploadSource(NamedTuple):
    """An upload as an `AnalysisSource`. A file's IDs are often names, so reports hide them by default."""

    upload: Upload
    settings: Settings = Settings()
    show_ids: bool = False

    def get_inspection(self) -> Inspection:
        return _inspect_files(self.upload.files, self.upload.options)

    def get_study(self) -> Study:
        inspection = self.get_inspection()
        if inspection.study is not None:
            return inspection.study
        if isinstance(inspection.error, ReadingQuestion):
            raise AhpError("The Reading tab has a question about this file. Answer it first.")
        raise inspection.error or AssertionError

    def get_excluded_ids(self) -> tuple[str, ...]:
        ids = self.upload.excluded_ids
        return tuple(name for name in self.get_study().respondents if name in ids) if ids else ()

    def get_analysis(self) -> Analysis:
        return _analyze_study(self.get_study(), replace(self.settings, exclude=self.get_excluded_ids()))


class ReadingOutcome(NamedTuple):
    """How reading ended. It has a `description` unless it has a `question` or an `error`."""

    description: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()
    question: ReadingQuestion | None = None
    error: str = ""


class SheetView(NamedTuple):
    """The picture of the sheets as HTML, each region's decisions by key, and names for the inputs to suggest."""

    html: str
    regions: dict[str, Row]
    headers: tuple[str, ...]
    items: tuple[str, ...]


def describe_reading(source: UploadSource) -> ReadingOutcome:
    inspection = source.get_inspection()
    if isinstance(inspection.error, ReadingQuestion):
        return ReadingOutcome(question=inspection.error)
    if inspection.error:
        return ReadingOutcome(error=inspection.error.message)
    study = source.get_study()
    notes = [note.prefix_location() for note in study.source.notes] if study.source else []
    if (omitted_count := len(notes) - _MAX_DISPLAYED_NOTES) > 0:
        notes[_MAX_DISPLAYED_NOTES:] = [Message("notes_omitted", t"And {omitted_count:,} more.")]
    return ReadingOutcome(tuple(describe_study(study)), tuple(notes), tuple(study.attributes))


def build_sheet_view(source: UploadSource) -> SheetView:
    inspection = source.get_inspection()
    regions = [
        (key, format_region_cells(vars(region)))
        for key, region in zip(get_region_keys(inspection.regions), inspection.regions, strict=True)
        if region.layout
    ]
    headers = (cell for grid in inspection.grids[:1] for cell in grid.head[0])
    items = (item for region in inspection.regions for item in region.items)
    suggestions = (
        tuple(dict.fromkeys(filter(None, names)))[:_MAX_SUGGESTED_NAMES] for names in (headers, items)
    )
    html = render_sheets(inspection) if inspection.grids else ""
    return SheetView(html, dict(regions[:_MAX_EDITABLE_REGIONS]), *suggestions)


def export_mapping(source: UploadSource) -> str:
    """Return the owner's mapping, with the decision for each region."""
    return format_mapping(source.get_inspection().mapping)


def list_respondents(source: UploadSource, offset: int, limit: int) -> tuple[int, Sequence[tuple[str, str]]]:
    """Return the number of respondents, and the ID and display label of those on one page."""
    ids = source.get_study().respondents
    return len(ids), list(zip(ids, format_respondents(ids), strict=True))[offset : offset + limit]


@lru_cache(maxsize=1)
def _inspect_files(files: tuple[InMemoryFile, ...], options: ReadOptions) -> Inspection:
    return inspect_inputs(files, options)


@lru_cache(maxsize=1)
def _analyze_study(study: Study, settings: Settings) -> Analysis:
    return analyze_study(study, settings)
