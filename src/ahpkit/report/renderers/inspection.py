"""How the inputs were read: the regions as a table, as JSON, and as a page that draws the sheets."""

import base64
import hashlib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

lazy from jinja2 import Environment, PackageLoader, StrictUndefined
lazy from markupsafe import Markup

from ahpkit.io.data_table import DataRegion
from ahpkit.io.errors import ReadingQuestion
from ahpkit.io.mapping import format_mapping
from ahpkit.io.reader import Inspection
from ahpkit.io.regions import Region, get_region_keys
from ahpkit.io.summary import describe_study
from ahpkit.messages import Message, format_flag, render_text
from ahpkit.report.sheet_picture import build_sheet_pictures
from ahpkit.report.tables.spec import format_text

JSON_FORMAT = 1
MAX_LISTED_REGIONS = 500


def get_notes(inspection: Inspection) -> Sequence[Message]:
    return inspection.study.source.notes if inspection.study and inspection.study.source else ()


def list_draft_models(inspection: Inspection) -> list[str]:
    """Return the model files that would use the tables of the alternatives' data."""
    return [
        region.format_draft()
        for region in inspection.regions
        if isinstance(region, DataRegion) and region.draft
    ]


def format_region_addresses(regions: list[Region]) -> list[str]:
    """Return each region's range with its sheet and, if there are several, its file."""
    keys = get_region_keys(regions)
    return [
        key.removesuffix(region.box.first_address) + region.address
        for key, region in zip(keys, regions, strict=True)
    ]


def to_inspection_json(inspection: Inspection) -> dict[str, Any]:
    """Return the regions, the notes, the error at which reading stopped, and the mapping."""
    error, regions = inspection.error, inspection.regions
    question = error if isinstance(error, ReadingQuestion) else None
    return {
        "format": JSON_FORMAT,
        "summary": describe_study(inspection.study) if inspection.study else [],
        "regions": [
            {
                "key": key,
                "file": region.file,
                "sheet": region.sheet,
                "address": region.address,
                "role": region.role,
                "layout": region.layout or None,
                "name": region.name or None,
                "parent": region.parent or None,
                "respondent": region.respondent or None,
                "items": list(region.items),
                "evidence": [render_text(text, format_flag) for text in region.evidence],
            }
            for key, region in zip(get_region_keys(regions), regions, strict=True)
        ],
        "notes": [
            {"code": note.code, "text": note.render(format_flag), "location": note.location}
            for note in get_notes(inspection)
        ],
        "error": error
        and {
            "text": render_text(error.message, format_flag),
            "option": question and question.option,
            "choices": [choice._asdict() for choice in question.choices] if question else [],
        },
        "mapping": inspection.mapping,
        "draft_models": list_draft_models(inspection),
    }


def read_sheets_style() -> str:
    """Return the style sheet that the markup of `render_sheets` needs."""
    return (files("ahpkit.report") / "static" / "sheets.css").read_text(encoding="utf-8")


def render_sheets(inspection: Inspection) -> Markup:
    """Return an HTML fragment with the list of regions, and each sheet drawn with its regions.

    It has no script and no inline style. It shows the cells, so it can hold personal data.
    """
    regions = inspection.regions
    listed = list(zip(format_region_addresses(regions), regions, strict=True))[:MAX_LISTED_REGIONS]
    pictures = build_sheet_pictures(inspection.grids, regions)
    template = _load_environment().get_template("sheets.html")
    return Markup(
        template.render(
            regions=listed,
            omitted_region_count=len(regions) - len(listed),
            pictures=pictures,
            omitted_sheet_count=len(inspection.grids) - len(pictures),
        )
    )


def render_inspection_html(inspection: Inspection) -> str:
    """Return a self-contained page with the summary, `render_sheets`, the notes and the mapping."""
    style = read_sheets_style()
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    template = _load_environment().get_template("inspection.html")
    return template.render(
        files=list(dict.fromkeys(grid.file for grid in inspection.grids)),
        summary=describe_study(inspection.study) if inspection.study else [],
        error=render_text(inspection.error.message, format_flag) if inspection.error else "",
        sheets=render_sheets(inspection),
        notes=get_notes(inspection),
        mapping=format_mapping(inspection.mapping) if inspection.mapping.get("regions") else "",
        draft_models=list_draft_models(inspection),
        style=Markup(style),
        policy=Markup(
            f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
        ),
    )


@cache
def _load_environment() -> Any:
    environment = Environment(
        loader=PackageLoader("ahpkit.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters.update(single_line=format_text)
    return environment
