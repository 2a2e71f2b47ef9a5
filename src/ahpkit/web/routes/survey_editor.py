"""Creating, editing and copying a study."""

import asyncio
from dataclasses import replace
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response

from ahpkit.errors import AhpError
from ahpkit.survey.questionnaire import DESIGNS
from ahpkit.survey.translation import LANGUAGES
from ahpkit.survey.wording import SAATY_GRADES, Wording
from ahpkit.web import limits, studies
from ahpkit.web.errors import RequestError
from ahpkit.web.form_review import review_form
from ahpkit.web.responses import redirect_owner, render_page
from ahpkit.web.routes.uploads import read_uploaded_files
from ahpkit.web.state import StudyDep, get_app_state
from ahpkit.web.survey import Survey
from ahpkit.web.survey_edits import UnconfirmedRenames, list_edit_warnings
from ahpkit.web.survey_form import SurveyForm, get_scale_labels
from ahpkit.web.tokens import generate_token

router = APIRouter()

_COPY_SUFFIX = " (copy)"
_RENAME_PREFIX = "rename:"
_MAX_FORM_FIELDS = 5_000  # One for each rename.


def _render_form(
    request: Request, form: SurveyForm, study: studies.StoredStudy | None, status: int = 200, **context: Any
) -> Response:
    defaults = {
        "error": "",
        "warnings": (),
        "confirmed": (),
        "renames": (),
        "offer_copy": False,
        "version": study.version if study else "",
    }
    choices = {
        "scales": get_scale_labels(),
        "designs": DESIGNS,
        "languages": LANGUAGES,
        "grades": SAATY_GRADES,
    }
    context = (
        defaults
        | choices
        | {"form": form, "study": study, "nonce": generate_token(), "wording": Wording()}
        | context
    )
    return render_page(request, "survey_form.html", status, **context)


def _find_new_warnings(form: SurveyForm, study: studies.StoredStudy | None) -> list[str]:
    """Return the form's warnings, except those that were accepted when `study` was saved."""
    accepted = review_form(SurveyForm.from_survey(study.survey)).warnings if study else ()
    return [warning for warning in review_form(form).warnings if warning not in accepted]


async def _submit_form(request: Request, study: studies.StoredStudy | None) -> Response:
    """Store the posted survey. On an error or a question, render the form again with the posted values."""
    state = get_app_state(request)
    async with request.form(max_files=2, max_fields=_MAX_FORM_FIELDS) as form_data:
        form, files = SurveyForm.from_inputs(form_data), await read_uploaded_files(form_data)
        inputs, confirmed = (
            {name: str(value) for name, value in form_data.items()},
            form_data.getlist("confirmed"),
        )
    version = inputs.get("version", "")
    renames = {
        name.removeprefix(_RENAME_PREFIX): text
        for name, text in inputs.items()
        if name.startswith(_RENAME_PREFIX)
    }
    render = partial(_render_form, request, study=study, version=version, confirmed=confirmed)
    build_survey = partial(form.build_survey, study.survey if study else None, files)
    try:
        if files or form.model_text:
            survey = await state.upload_worker.run_job(build_survey)
            form = SurveyForm.from_survey(survey)  # A form cannot prefill a file input.
        else:
            survey = await asyncio.to_thread(build_survey)
        warnings = await asyncio.to_thread(_find_new_warnings, form, study)
        if study:
            warnings += await asyncio.to_thread(
                state.database.query, list_edit_warnings, study.id, study.survey, survey
            )
        if not set(warnings).issubset(confirmed):
            return render(form, status=422, warnings=warnings)
        if study is None:
            return await _store_new_study(request, survey, inputs.get("nonce", ""))
        await state.database.write(lambda db: studies.update_survey(db, study.id, survey, version, renames))
    except UnconfirmedRenames as error:
        return render(
            form, status=error.status, error=error.message, renames=error.questions, offer_copy=True
        )
    except studies.EditConflict as error:
        return render(form, status=error.status, error=error.message, version=error.version, offer_copy=True)
    except AhpError as error:
        status = error.status if isinstance(error, RequestError) else 422
        return render(form, status=status, error=error.message, offer_copy=status == 409)
    return redirect_owner(request, f"/studies/{study.id}")


async def _store_new_study(request: Request, survey: Survey, nonce: str) -> Response:
    study_id = await get_app_state(request).database.write(lambda db: studies.create_study(db, survey, nonce))
    path = f"/studies/{study_id}"
    return redirect_owner(request, f"{path}/decide" if survey.is_single_respondent else path)


@router.get("/new")
async def show_new_form(request: Request, alone: bool = False) -> Response:
    return _render_form(
        request, SurveyForm(is_single_respondent=alone, design="adaptive" if alone else "all-pairs"), None
    )


@router.post("/new")
async def create_study(request: Request) -> Response:
    return await _submit_form(request, None)


@router.post("/outline")
async def show_outline(request: Request) -> Response:
    """Return the fragment that shows how the form is understood while the owner types. It stores nothing."""
    async with request.form(max_fields=_MAX_FORM_FIELDS) as form_data:
        form = SurveyForm.from_inputs(form_data)
    return render_page(request, "outline.html", review=await asyncio.to_thread(review_form, form), form=form)


@router.get("/studies/{study_id}/edit")
async def show_edit_form(request: Request, study: StudyDep) -> Response:
    return _render_form(request, SurveyForm.from_survey(study.survey), study)


@router.post("/studies/{study_id}/edit")
async def edit_study(request: Request, study: StudyDep) -> Response:
    return await _submit_form(request, study)


@router.post("/studies/{study_id}/copy")
async def copy_study(request: Request, study: StudyDep) -> Response:
    async with request.form() as form_data:
        nonce = str(form_data.get("nonce", ""))
    title = study.survey.title[: limits.MAX_NAME_LENGTH - len(_COPY_SUFFIX)] + _COPY_SUFFIX
    return await _store_new_study(request, replace(study.survey, title=title), nonce)
