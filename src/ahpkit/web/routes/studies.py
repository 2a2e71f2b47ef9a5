"""The owner's home page, and showing, opening and deleting a study."""

import io
from datetime import date
from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
lazy import segno

from ahpkit.web import respondents, studies
from ahpkit.web.middleware import get_hostname, is_loopback
from ahpkit.web.responses import get_query_values, redirect_owner, render_page, send_attachment
from ahpkit.web.result_query import list_result_fields
from ahpkit.web.routes.auth import get_cookie_attributes
from ahpkit.web.routes.targets import ResultTarget
from ahpkit.web.state import COOKIE_NAME, AppStateDep, PathId, StudyDep
from ahpkit.web.tokens import generate_token

router = APIRouter()


@router.get("/")
def show_home(request: Request, state: AppStateDep) -> Response:
    with state.database.read() as db:
        rows = [(study, respondents.count_respondents(db, study.id)) for study in studies.list_studies(db)]
    path = state.database.path.resolve()
    return render_page(
        request,
        "home.html",
        studies=rows,
        uploads=state.uploads.by_key,
        data_directory=path.parent,
        database_name=path.name,
    )


@router.post("/signout")
async def sign_out(request: Request, state: AppStateDep) -> Response:
    response = RedirectResponse("/", 303)
    response.delete_cookie(COOKIE_NAME, **get_cookie_attributes(request, state))
    return response


@router.get("/backup")
def download_backup(state: AppStateDep) -> Response:
    content = state.database.create_backup()
    return send_attachment(content, f"ahpkit-{date.today()}.sqlite")


@router.get("/studies/{study_id}")
def show_study(request: Request, state: AppStateDep, study: StudyDep) -> Response:
    counts = state.database.query(respondents.count_respondents, study.id)
    origin = state.get_origin(request)
    url, is_local = respondents.build_survey_url(origin, study.link_token), is_loopback(get_hostname(origin))
    context = {"url": url, "is_local": is_local, "counts": counts, "nonce": generate_token()}
    context |= {"fields": list_result_fields(), "values": get_query_values(request)}
    return ResultTarget(request, study).render_page("study.html", 200, **context)


@router.get("/studies/{study_id}/qr.svg")
def get_qr_code(request: Request, state: AppStateDep, study: StudyDep) -> Response:
    url = respondents.build_survey_url(state.get_origin(request), study.link_token)
    segno.make_qr(url, error="m").save(buffer := io.BytesIO(), kind="svg", omitsize=True, light="#fff")
    return Response(buffer.getvalue(), media_type="image/svg+xml")


@router.post("/studies/{study_id}/state/{new_state}")
async def set_state(
    request: Request, state: AppStateDep, study_id: PathId, new_state: Literal["open", "closed"]
) -> Response:
    await state.database.write(lambda db: studies.set_state(db, study_id, new_state))
    return redirect_owner(request, f"/studies/{study_id}")


@router.post("/studies/{study_id}/link")
async def renew_link(request: Request, state: AppStateDep, study_id: PathId) -> Response:
    await state.database.write(lambda db: studies.renew_link(db, study_id))
    return redirect_owner(request, f"/studies/{study_id}")


@router.get("/studies/{study_id}/delete")
def confirm_deletion(request: Request, state: AppStateDep, study: StudyDep) -> Response:
    counts = state.database.query(respondents.count_respondents, study.id)
    return render_page(request, "delete.html", study=study, counts=counts, respondent=None)


@router.post("/studies/{study_id}/delete")
async def delete_study(request: Request, state: AppStateDep, study_id: PathId) -> Response:
    await state.database.write(lambda db: studies.delete_study(db, study_id), purge=True)
    return redirect_owner(request)
