"""A study's respondents: personal links, progress and deletion."""

import asyncio
import csv
import io
from collections import Counter
from sqlite3 import Connection

from fastapi import APIRouter, Request, Response

from ahpkit.errors import AhpError
from ahpkit.io.spreadsheet_escaping import escape_csv_text
from ahpkit.web import limits, respondents
from ahpkit.web.jobs.source import build_file_stem
from ahpkit.web.middleware import get_hostname, is_loopback
from ahpkit.web.responses import redirect_owner, render_page, send_attachment
from ahpkit.web.routes.targets import PAGE_SIZE, PageOffset, ResultTarget, fetch_qualities
from ahpkit.web.state import AppStateDep, PathId, StudyDep, get_app_state
from ahpkit.web.studies import StoredStudy

router = APIRouter(prefix="/studies/{study_id}")


async def _render_list(
    request: Request, study: StoredStudy, offset: int = 0, labels_text: str = "", error: str = ""
) -> Response:
    state = get_app_state(request)

    def load_page(db: Connection) -> tuple[int, list[respondents.RespondentProgress]]:
        total = respondents.count_respondents(db, study.id).total
        return total, respondents.list_progress(db, study.id, offset, PAGE_SIZE)

    total, rows = await asyncio.to_thread(state.database.query, load_page)
    ids = [respondents.format_respondent_id(row.number) for row in rows if row.judgment_count]
    qualities = await fetch_qualities(ResultTarget(request, study=study), ids) if ids else {}
    origin = state.get_origin(request)
    links = {row.number: respondents.build_survey_url(origin, row.token) for row in rows if row.label}
    pagination = {"total": total, "offset": offset, "page_size": PAGE_SIZE}
    context = {"respondents": rows, "links": links, "labels_text": labels_text, **pagination}
    context |= {"qualities": qualities, "is_local": is_loopback(get_hostname(origin))}
    return ResultTarget(request, study).render_page(
        "respondents.html", 422 if error else 200, error=error, **context
    )


def _parse_labels(text: str) -> list[str]:
    labels = [" ".join(line.split()) for line in text.splitlines() if line.strip()]
    if len(labels) > (max_count := limits.MAX_INVITATIONS_PER_REQUEST):
        raise AhpError(f"That is {len(labels):,} respondents. Add at most {max_count:,} at a time.")
    for label, count in Counter(labels).items():
        limits.require_max_length(label, limits.MAX_NAME_LENGTH, "A name")
        if count > 1:
            raise AhpError(f"{label!r} is listed twice. Make the names distinct, so that each gets a link.")
    return labels


@router.get("/people")
async def show_respondents(request: Request, study: StudyDep, offset: PageOffset = 0) -> Response:
    return await _render_list(request, study, offset)


@router.post("/people")
async def invite_respondents(request: Request, state: AppStateDep, study: StudyDep) -> Response:
    async with request.form() as form:
        text = str(form.get("labels", ""))
    try:
        labels = _parse_labels(text)
        await state.database.write(lambda db: respondents.invite_respondents(db, study.id, labels))
    except AhpError as error:
        return await _render_list(request, study, labels_text=text, error=error.message)
    return redirect_owner(request, f"/studies/{study.id}/people")


@router.post("/people/{number}/exclusion")
async def set_exclusion(request: Request, study: StudyDep, number: PathId) -> Response:
    async with request.form() as form:
        is_excluded = form.get("excluded") == "yes"
    await get_app_state(request).database.write(
        lambda db: respondents.set_excluded(db, study.id, number, is_excluded)
    )
    return redirect_owner(request, f"/studies/{study.id}/people?{request.url.query}#respondent-{number}")


@router.get("/links.csv")
def download_personal_links(request: Request, state: AppStateDep, study: StudyDep) -> Response:
    rows = state.database.query(respondents.list_progress, study.id, 0, limits.MAX_RESPONDENTS)
    writer = csv.writer(buffer := io.StringIO())
    writer.writerow(["respondent", "name", "link", "finished"])
    for row in rows:
        if row.label:
            respondent_id = respondents.format_respondent_id(row.number)
            url = respondents.build_survey_url(state.get_origin(request), row.token)
            is_finished = "yes" if row.is_finished else "no"
            writer.writerow([respondent_id, escape_csv_text(row.label), url, is_finished])
    return send_attachment(
        buffer.getvalue().encode("utf-8-sig"), f"{build_file_stem(study.survey.title)}-links.csv"
    )


@router.get("/people/{number}/delete")
def confirm_deletion(request: Request, state: AppStateDep, study: StudyDep, number: PathId) -> Response:
    respondent = state.database.query(respondents.get_progress, study.id, number)
    return render_page(request, "delete.html", study=study, respondent=respondent)


@router.post("/people/{number}/delete")
async def delete_respondent(request: Request, study_id: PathId, number: PathId) -> Response:
    database = get_app_state(request).database
    await database.write(lambda db: respondents.delete_respondent(db, study_id, number), purge=True)
    return redirect_owner(request, f"/studies/{study_id}/people")
