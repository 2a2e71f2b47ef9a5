"""The state that all routes share, and their FastAPI dependencies."""

from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Path, Request

from ahpkit.web import studies
from ahpkit.web.database import Database
from ahpkit.web.errors import RequestError
from ahpkit.web.tokens import OwnerCredentials, compare_tokens
from ahpkit.web.uploads import UploadStore
from ahpkit.web.workers import Worker

COOKIE_NAME = "ahpkit_owner"


@dataclass(frozen=True)
class AppState:
    """One running server. Each kind of job has a separate worker, so that none blocks another.

    `public_origin` is the origin that clients use, if the server is behind a proxy.
    """

    database: Database
    credentials: OwnerCredentials
    public_origin: str | None = None
    uploads: UploadStore = field(default_factory=UploadStore)
    analysis_worker: Worker = field(default_factory=lambda: Worker(niceness=15))
    upload_worker: Worker = field(default_factory=lambda: Worker(niceness=15))
    review_worker: Worker = field(default_factory=lambda: Worker(niceness=3))

    def is_owner(self, request: Request) -> bool:
        has_cookie = compare_tokens(request.cookies.get(COOKIE_NAME, ""), self.credentials.cookie)
        return has_cookie or compare_tokens(get_bearer_token(request), self.credentials.token)

    def get_origin(self, request: Request) -> str:
        """Return the origin to use in respondents' links."""
        return self.public_origin or f"http://{request.headers['host']}"

    def stop_workers(self) -> None:
        for worker in (self.analysis_worker, self.upload_worker, self.review_worker):
            worker.stop()


def get_app_state(request: Request) -> AppState:
    return request.app.state.ahpkit


def get_bearer_token(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else ""


async def require_owner(request: Request) -> None:
    if not get_app_state(request).is_owner(request):
        raise RequestError(401, "This page is the owner's. Sign in with the link that ahpkit serve printed.")


# The dependencies are coroutines because FastAPI would run a plain function in a thread.
async def _provide_app_state(request: Request) -> AppState:
    return get_app_state(request)


async def _provide_study(request: Request, study_id: PathId) -> studies.StoredStudy:
    return get_app_state(request).database.query(studies.get_study, study_id)


PathId = Annotated[int, Path(ge=1, lt=2**53)]
AppStateDep = Annotated[AppState, Depends(_provide_app_state)]
StudyDep = Annotated[studies.StoredStudy, Depends(_provide_study)]
