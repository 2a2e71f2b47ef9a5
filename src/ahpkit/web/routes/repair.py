"""The Repair tab of a stored study or an upload, and the repaired copy."""

from typing import Any

from fastapi import APIRouter, Request, Response

from ahpkit.analysis.repair_options import RepairSettings
from ahpkit.errors import AhpError
from ahpkit.io.writers.tables import TableLayout
from ahpkit.web.jobs.repair import describe_repair, export_repair
from ahpkit.web.option_fields import list_option_fields, parse_options
from ahpkit.web.option_labels import REPAIR_PREFIX
from ahpkit.web.responses import get_query_values
from ahpkit.web.result_query import select_result_values
from ahpkit.web.routes.downloads import DOWNLOAD_FORMATS, require_suffix
from ahpkit.web.routes.targets import TARGET_PREFIX, TargetDep

router = APIRouter(prefix=TARGET_PREFIX)


def _parse_settings(request: Request) -> RepairSettings:
    option_fields = list_option_fields(RepairSettings, REPAIR_PREFIX).values()
    return RepairSettings(**parse_options(option_fields, get_query_values(request)))


@router.get("/repair")
async def show_repair(request: Request, target: TargetDep) -> Response:
    option_fields = list_option_fields(RepairSettings, REPAIR_PREFIX)
    values = get_query_values(request)
    return target.render_page(
        "repair.html", fields=option_fields, values=values, result_values=select_result_values(values)
    )


@router.get("/proposals")
async def show_proposals(request: Request, target: TargetDep) -> Response:
    """Return the fragment of the Repair tab."""
    context: dict[str, Any] = {"formats": DOWNLOAD_FORMATS, "repair_query": request.url.query, "locked": ()}
    try:
        context["locked"] = (settings := _parse_settings(request)).lock
        context |= {"sections": await target.run_job(describe_repair, settings), "error": ""}
    except AhpError as error:
        context |= {"sections": [], "error": error.message}
    pairs = (
        pair for section in context["sections"] for repair in section.repairs for pair in repair.changed_pairs
    )
    return target.render_page("proposals.html", pairs=dict.fromkeys([*context["locked"], *pairs]), **context)


@router.get("/repaired.{suffix}")
async def download_repair(
    request: Request, target: TargetDep, suffix: str, layout: TableLayout | None = None
) -> Response:
    require_suffix(suffix, *DOWNLOAD_FORMATS["judgments"], "yaml", "json")
    content = await target.run_job(export_repair, _parse_settings(request), suffix, layout)
    return target.send_file(content, f"repaired-{layout}.{suffix}" if layout else f"repaired.{suffix}")
