"""The live results of a stored study or an upload, as a fragment of its page."""

import asyncio
from functools import partial

from fastapi import APIRouter, Request, Response

from ahpkit.errors import AhpError
from ahpkit.web import respondents
from ahpkit.web.jobs.summary import summarize_results
from ahpkit.web.routes.downloads import DOWNLOAD_FORMATS
from ahpkit.web.routes.targets import TARGET_PREFIX, TargetDep
from ahpkit.web.state import AppStateDep

router = APIRouter()


@router.get(TARGET_PREFIX + "/results")
async def show_results(request: Request, state: AppStateDep, target: TargetDep) -> Response:
    """Return the fragment, or status 204 if the etag in "seen" is current."""
    if study := target.study:
        counts = await asyncio.to_thread(state.database.query, respondents.count_respondents, study.id)
        etag = f"{study.revision}.{counts.total}"
    else:
        counts, etag = None, str(target.upload and target.upload.revision)
    if request.query_params.get("seen") == etag:
        return Response(status_code=204)
    render = partial(target.render_page, "results.html", etag=etag, counts=counts, formats=DOWNLOAD_FORMATS)
    if counts and not counts.started:
        return render(summary=None, error="")
    try:
        return render(summary=await target.run_job(summarize_results), error="")
    except AhpError as error:
        return render(summary=None, error=error.message)
