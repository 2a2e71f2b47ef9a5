"""A stored study or an upload, as the routes that serve both address it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath
from typing import Annotated, Any, Literal

from fastapi import Depends, Query, Request, Response
from pydantic import TypeAdapter

from ahpkit.errors import AhpError
from ahpkit.web import studies
from ahpkit.web.jobs.respondent_quality import RespondentQuality, assess_respondents
from ahpkit.web.jobs.source import AnalysisSource, build_file_stem
from ahpkit.web.jobs.stored_study import DatabaseSource
from ahpkit.web.jobs.uploaded_study import UploadSource
from ahpkit.web.responses import get_query_values, render_page, send_attachment
from ahpkit.web.result_query import parse_result_values
from ahpkit.web.state import PathId, get_app_state
from ahpkit.web.uploads import Upload

TARGET_PREFIX = "/{collection}/{key}"
PAGE_SIZE = 200
PageOffset = Annotated[int, Query(alias="skip", ge=0, lt=2**31)]


@dataclass(frozen=True)
class ResultTarget:
    """Either `study`, or `upload` with its `key`. The controls of the results are in the query of `request`."""

    request: Request
    study: studies.StoredStudy | None = None
    upload: Upload | None = None
    key: str = ""

    def build_source(self) -> AnalysisSource:
        """Raise AhpError if the controls are invalid."""
        query, settings = parse_result_values(get_query_values(self.request))
        if self.study:
            return DatabaseSource(get_app_state(self.request).database.path, self.study.id, query, settings)
        assert self.upload
        return UploadSource(self.upload, settings, query.show_ids)

    async def run_job[T](self, job: Callable[..., T], *args: object) -> T:
        """Return ``job(source, *args)`` from the worker that caches this kind of source."""
        state = get_app_state(self.request)
        worker = state.analysis_worker if self.study else state.upload_worker
        return await worker.run_job(job, self.build_source(), *args, request=self.request)

    def render_page(self, template: str, status: int = 200, **context: Any) -> Response:
        path = f"/studies/{self.study.id}" if self.study else f"/files/{self.key}"
        context |= {"study": self.study, "upload": self.upload, "title": self.title}
        source_path = get_app_state(self.request).credentials.base_path + path
        return render_page(self.request, template, status, source_path=source_path, **context)

    def send_file(self, content: bytes | str, name: str) -> Response:
        """Return a download whose name is `name` after the study's title or the first file's stem."""
        title = PurePath(self.upload.files[0].name).stem if self.upload else self.title
        return send_attachment(content, f"{build_file_stem(title)}-{name}")

    @property
    def title(self) -> str:
        return self.study.survey.title if self.study else self.upload.name if self.upload else ""


async def fetch_qualities(target: ResultTarget, ids: Sequence[str]) -> dict[str, RespondentQuality]:
    """Return each respondent's CRs and flags; none if there are no results, since the list must still open."""
    with suppress(AhpError):
        return await target.run_job(assess_respondents, ids)
    return {}


async def _provide_target(
    request: Request, collection: Literal["studies", "files"], key: str
) -> ResultTarget:
    state = get_app_state(request)
    if collection == "files":
        return ResultTarget(request, upload=state.uploads.get(key), key=key)
    return ResultTarget(
        request, state.database.query(studies.get_study, TypeAdapter(PathId).validate_python(key))
    )


TargetDep = Annotated[ResultTarget, Depends(_provide_target)]
