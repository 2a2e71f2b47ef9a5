"""The survey page: for respondents, as the owner's preview, and for an owner who decides alone."""

import asyncio
from dataclasses import replace
from functools import partial, reduce

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from ahpkit.survey.translation import build_page_catalog, gettext_noop
from ahpkit.web import respondents, review, submissions
from ahpkit.web.adaptive_pairs import plan_pairs
from ahpkit.web.assignment import Assignment, Extremes
from ahpkit.web.jobs.feedback import build_feedback, build_review_card
from ahpkit.web.responses import render_page
from ahpkit.web.state import AppStateDep, StudyDep
from ahpkit.web.studies import StoredStudy
from ahpkit.web.survey_payload import build_survey_payload

public_router = APIRouter()
router = APIRouter(prefix="/studies/{study_id}")

_PREVIEW_SEED = "preview"


class PreviewReviewRequest(BaseModel):
    """All that a review depends on, since a preview stores nothing."""

    responses: list[submissions.PairResponse]
    extremes: dict[int, dict[str, submissions.ItemIndex | None]] = {}
    resolved: list[review.ReviewedCycle] = []


def _render_survey(
    request: Request,
    study: StoredStudy | None = None,
    preview_url: str | None = None,
    token: str | None = None,
) -> Response:
    # The server does not receive a link's token, so the page fetches its catalogue and translates itself.
    return render_page(
        request, "survey.html", study=study, preview_url=preview_url, token=token, _=gettext_noop
    )


@public_router.get("/answer")
async def show_survey(request: Request) -> Response:
    return _render_survey(request)


@router.get("/preview")
async def show_preview(request: Request, state: AppStateDep, study: StudyDep) -> Response:
    preview_url = f"{state.credentials.base_path}/studies/{study.id}/preview"
    return _render_survey(request, study, preview_url)


@router.get("/preview/messages")
async def get_preview_messages(study: StudyDep) -> Response:
    return JSONResponse(build_page_catalog(study.survey.questionnaire.wording.language))


@router.get("/preview.json")
async def get_preview_survey(state: AppStateDep, study: StudyDep) -> Response:
    is_adaptive = study.survey.questionnaire.design == "adaptive"
    plan = await asyncio.to_thread(plan_pairs, state.database, study, _PREVIEW_SEED) if is_adaptive else ()
    survey = replace(study.survey, is_single_respondent=False)  # Without stored judgments, nothing can adapt.
    return JSONResponse(build_survey_payload(Assignment(survey, _PREVIEW_SEED, plan)))


@router.post("/preview.json")
async def review_preview_judgments(request: Request, state: AppStateDep, study: StudyDep) -> Response:
    body = PreviewReviewRequest.model_validate_json(await request.body())
    judgments = [response.to_judgment(study.survey.questionnaire) for response in body.responses]
    extremes = {
        index: Extremes(picks.get("best"), picks.get("worst")) for index, picks in body.extremes.items()
    }
    assignment = Assignment(
        study.survey, _PREVIEW_SEED, tuple(judgment[:3] for judgment in judgments), extremes
    )
    judgments = [judgment for judgment in judgments if assignment.allows(*judgment)]
    reviewed_pairs: list[dict[str, int]] = reduce(review.add_card, body.resolved, [])
    card = await state.review_worker.run_job(build_review_card, assignment, judgments, reviewed_pairs)
    return JSONResponse({"card": card})


@router.get("/decide")
async def show_owner_survey(request: Request, state: AppStateDep, study: StudyDep) -> Response:
    token = state.database.query(respondents.get_single_respondent_token, study.id)
    return _render_survey(request, study, token=token)


@router.get("/feedback")
async def show_feedback(request: Request, state: AppStateDep, study: StudyDep) -> Response:
    token = state.database.query(respondents.get_single_respondent_token, study.id)
    submission = state.database.query(submissions.load_submission, token)
    job = partial(build_feedback, submission.assignment, submission.judgments)
    ranking, comparisons = await state.review_worker.run_job(job, request=request)
    return render_page(request, "feedback.html", ranking=ranking, comparisons=comparisons)
