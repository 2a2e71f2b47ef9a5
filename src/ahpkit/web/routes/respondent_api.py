"""The JSON API of the survey page. Only the bearer token identifies the respondent."""

import asyncio

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from ahpkit.survey.translation import build_page_catalog, negotiate_language
from ahpkit.web import adaptive_pairs, respondents, review, studies, submissions
from ahpkit.web.assignment import is_sequential, needs_plan
from ahpkit.web.database import Database
from ahpkit.web.errors import RequestError
from ahpkit.web.jobs.feedback import build_review_card
from ahpkit.web.state import get_app_state, get_bearer_token
from ahpkit.web.survey_payload import build_respondent_payload, build_welcome_payload

router = APIRouter(prefix="/api")


class JoinRequest(BaseModel):
    """Random text from the browser, which makes joining idempotent."""

    nonce: str = Field(alias="nonce", min_length=32, max_length=64)


def _authenticate_respondent(request: Request) -> tuple[Database, str]:
    """Check the token before the body is read or a write is queued."""
    database, token = get_app_state(request).database, get_bearer_token(request)
    database.query(respondents.get_respondent, token)
    return database, token


@router.get("/messages")
async def get_messages(request: Request) -> Response:
    """Return the page's catalogue: in the study's language or, for an invalid link, in the browser's."""
    token = get_bearer_token(request)
    with get_app_state(request).database.read() as db:
        try:
            study = studies.find_study_by_link(db, token) or respondents.get_respondent(db, token).study
            language = study.survey.questionnaire.wording.language
        except RequestError:
            language = negotiate_language(request.headers.get("accept-language", ""))
    return JSONResponse(build_page_catalog(language))


@router.get("/survey")
async def get_survey(request: Request) -> Response:
    database, token = get_app_state(request).database, get_bearer_token(request)
    with database.read() as db:
        if linked_study := studies.find_study_by_link(db, token):
            linked_study.require_open()
            return JSONResponse(build_welcome_payload(linked_study.survey))
        submission = submissions.load_submission(db, token)
    while needs_plan((study := submission.respondent.study).survey) and not submission.assignment.plan:
        study.require_open()
        submission = await _assign_plan(database, study, token)
    study.require_open()
    if is_sequential(study.survey):
        return JSONResponse(await asyncio.to_thread(build_respondent_payload, submission))
    return JSONResponse(build_respondent_payload(submission))


async def _assign_plan(database: Database, study: studies.StoredStudy, token: str) -> submissions.Submission:
    plan = await asyncio.to_thread(adaptive_pairs.plan_pairs, database, study, token)
    await database.write(lambda db: adaptive_pairs.save_plan(db, token, study.survey, plan))
    return database.query(submissions.load_submission, token)


@router.post("/join")
async def join_study(request: Request) -> Response:
    database, link_token = get_app_state(request).database, get_bearer_token(request)
    database.query(respondents.get_linked_study, link_token)
    nonce = JoinRequest.model_validate_json(await request.body()).nonce
    token = await database.write(lambda db: respondents.join_study(db, link_token, nonce))
    return JSONResponse({"token": token})


@router.post("/answer")
async def save_judgment(request: Request) -> Response:
    database, token = _authenticate_respondent(request)
    body = submissions.JudgmentRequest.model_validate_json(await request.body())
    await database.write(lambda db: submissions.save_judgment(db, token, body))
    return JSONResponse({"saved": True})


@router.post("/extremes")
async def save_extremes(request: Request) -> Response:
    database, token = _authenticate_respondent(request)
    body = submissions.ExtremesRequest.model_validate_json(await request.body())
    await database.write(lambda db: submissions.save_extremes(db, token, body))
    return JSONResponse({"saved": True})


@router.post("/background")
async def save_background(request: Request) -> Response:
    database, token = _authenticate_respondent(request)
    body = submissions.BackgroundRequest.model_validate_json(await request.body())
    await database.write(lambda db: submissions.save_background(db, token, body))
    return JSONResponse({"saved": True})


@router.post("/finish")
async def finish_survey(request: Request) -> Response:
    database, token = _authenticate_respondent(request)
    await database.write(lambda db: submissions.mark_finished(db, token))
    return JSONResponse({"saved": True})


@router.post("/review")
async def get_review_card(request: Request) -> Response:
    """Return the next card, from the judgments as they are now. The review ends when there is none."""
    state, token = get_app_state(request), get_bearer_token(request)
    submission = state.database.query(submissions.load_submission, token)
    respondent = submission.respondent
    respondent.study.require_open()
    body = review.ReviewRequest.model_validate_json(await request.body())
    if not (submission.is_review_open and respondent.is_finished):
        return JSONResponse({"card": None})
    reviewed_pairs = review.add_card(respondent.suggestions or [], body.resolved)
    arguments = (submission.assignment, submission.judgments, reviewed_pairs)
    card = await state.review_worker.run_job(build_review_card, *arguments, request=request)
    if card:
        await state.database.write(lambda db: review.save_review(db, token, reviewed_pairs))
    else:
        await state.database.write(lambda db: review.close_review(db, token))
    return JSONResponse({"card": card})


@router.post("/review/close")
async def close_review(request: Request) -> Response:
    database, token = _authenticate_respondent(request)
    await database.write(lambda db: review.close_review(db, token))
    return JSONResponse({"saved": True})
