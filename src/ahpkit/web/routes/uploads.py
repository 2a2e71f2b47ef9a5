"""Uploading files, correcting how they are read, and excluding their respondents."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from starlette.datastructures import FormData, UploadFile

from ahpkit.errors import AhpError
from ahpkit.io.mapping import format_mapping, load_mapping
from ahpkit.io.options import ReadOptions
from ahpkit.io.sources.loading import InMemoryFile
from ahpkit.web import limits, mapping_form
from ahpkit.web.errors import RequestError
from ahpkit.web.jobs import uploaded_study
from ahpkit.web.option_fields import FormValues, format_form_value, list_option_fields, parse_options
from ahpkit.web.responses import get_query_values, get_result_query, redirect_owner, render_page
from ahpkit.web.result_query import list_result_fields
from ahpkit.web.routes.targets import PAGE_SIZE, PageOffset, ResultTarget, fetch_qualities
from ahpkit.web.state import AppStateDep, get_app_state
from ahpkit.web.uploads import Upload

router = APIRouter(prefix="/files")

_MAX_FORM_FIELDS = 60_000  # A mapping form has six for each column of a wide file.


async def _provide_target(request: Request, key: str) -> ResultTarget:
    return ResultTarget(request, upload=get_app_state(request).uploads.get(key), key=key)


_UploadDep = Annotated[ResultTarget, Depends(_provide_target)]


async def read_uploaded_files(form: FormData, name: str = "file") -> list[InMemoryFile]:
    """Return the files of the input `name`, with any directory removed from their names."""
    files = [file for file in form.getlist(name) if isinstance(file, UploadFile) and file.filename]
    if sum(file.size or 0 for file in files) > (max_bytes := limits.MAX_UPLOAD_BYTES):
        raise RequestError(
            413, f"An upload may have {max_bytes / 1e6:g} MB. The command line reads larger files."
        )
    return [InMemoryFile(PureWindowsPath(str(file.filename)).name, await file.read()) for file in files]


def _apply_mapping_file(upload: Upload, file: InMemoryFile | None) -> Upload:
    rows = mapping_form.build_mapping_rows(load_mapping(file).content if file else {})
    return replace(upload, options=replace(upload.options, mapping=file), mapping_rows=rows)


def _build_upload(files: list[InMemoryFile]) -> Upload:
    """Build an upload. A mapping file among `files` is applied to the others."""
    for file in files:
        if len(files) > 1 and file.name.lower().endswith((".yaml", ".yml")):
            with suppress(AhpError):  # It is a model file.
                return _apply_mapping_file(Upload(tuple(other for other in files if other is not file)), file)
    return Upload(tuple(files))


def _apply_form(upload: Upload, values: FormValues, files: dict[str, InMemoryFile | None]) -> Upload:
    """Change the options and mapping sections that the form has inputs for. An empty input resets its option."""
    posted_names = dict(values)
    option_fields = [
        field
        for field in list_option_fields(ReadOptions).values()
        if field.name in posted_names and field.kind != "file"
    ]
    defaults = {field.keyword: field.default for field in option_fields}
    changes: dict[str, Any] = defaults | parse_options(option_fields, values) | files
    upload = replace(upload, options=replace(upload.options, **changes))
    if "mapping" in files:
        return _apply_mapping_file(upload, files["mapping"])
    if posted_rows := mapping_form.parse_mapping_form(posted_names):
        rows = upload.mapping_rows | posted_rows
        content = mapping_form.build_mapping_content(rows)
        load_mapping(content)
        file = InMemoryFile("mapping.yaml", format_mapping(content).encode()) if content else None
        return replace(upload, options=replace(upload.options, mapping=file), mapping_rows=rows)
    return upload


async def _read_upload(target: ResultTarget) -> uploaded_study.ReadingOutcome:
    """Read the files, whatever the controls of the results say, and record whether they are readable."""
    state, upload = get_app_state(target.request), target.upload
    assert upload
    outcome = await state.upload_worker.run_job(
        uploaded_study.describe_reading, uploaded_study.UploadSource(upload), request=target.request
    )
    current = state.uploads.by_key.get(target.key)
    if current and not current.is_readable and not outcome.error:
        state.uploads.put(replace(current, is_readable=True), target.key)
    return outcome


async def _render_reading(
    target: ResultTarget, posted_values: FormValues = (), form_error: str = ""
) -> Response:
    """Render the Reading tab. After a `form_error`, its inputs show the `posted_values`."""
    upload, outcome = target.upload, await _read_upload(target)
    assert upload
    worker = get_app_state(target.request).upload_worker
    view = await worker.run_job(uploaded_study.build_sheet_view, uploaded_study.UploadSource(upload))
    template = outcome.question.template if outcome.question else None
    proposed_rows = mapping_form.build_mapping_rows(template or {})
    if outcome.question and outcome.question.problem.code == "unknown_layout":
        proposed_rows = mapping_form.add_column_rows(proposed_rows, view.headers)
    proposed_rows |= {"regions": tuple((key, *("" for _ in region)) for key, region in view.regions.items())}
    posted_rows = mapping_form.parse_mapping_form(dict(posted_values))
    option_fields = list_option_fields(ReadOptions)
    values = [(name, text) for name, text in posted_values if name in option_fields]
    for name, field in option_fields.items():
        if field.kind != "file" and name not in dict(posted_values):
            value = getattr(upload.options, name)
            values += [
                (name, format_form_value(entry)) for entry in (value if field.kind == "lines" else [value])
            ]
    return target.render_page(
        "reading.html",
        422 if form_error else 200,
        outcome=outcome,
        view=view,
        sections=mapping_form.MAPPING_SECTIONS,
        rows=mapping_form.merge_mapping_rows(upload.mapping_rows, proposed_rows) | posted_rows,
        fields=option_fields,
        values=tuple(values),
        form_error=form_error,
    )


@router.post("")
async def create_upload(request: Request, state: AppStateDep) -> Response:
    try:
        async with request.form(max_files=limits.MAX_UPLOAD_FILES) as form:
            files = await read_uploaded_files(form)
        if not files:
            raise RequestError(422, "No file was chosen.")
    except RequestError as error:
        return render_page(request, "upload_error.html", error.status, message=error.message)
    upload = await asyncio.to_thread(_build_upload, files)
    return redirect_owner(request, f"/files/{state.uploads.put(upload)}")


@router.get("/{key}")
async def show_upload(request: Request, target: _UploadDep) -> Response:
    outcome = await _read_upload(target)
    if not outcome.description:
        return await _render_reading(target)
    values = get_query_values(request)
    return target.render_page("upload.html", outcome=outcome, fields=list_result_fields(), values=values)


@router.get("/{key}/reading")
async def show_reading(target: _UploadDep) -> Response:
    return await _render_reading(target)


@router.post("/{key}")
async def update_options(request: Request, state: AppStateDep, target: _UploadDep) -> Response:
    files: dict[str, InMemoryFile | None] = {}
    async with request.form(max_fields=_MAX_FORM_FIELDS) as form:
        values = tuple((name, value) for name, value in form.multi_items() if isinstance(value, str))
        for name, field in list_option_fields(ReadOptions).items():
            if field.kind == "file" and (
                (uploaded := await read_uploaded_files(form, name)) or f"remove_{name}" in form
            ):
                files[name] = uploaded[0] if uploaded else None
    try:
        upload = await asyncio.to_thread(_apply_form, state.uploads.get(target.key), values, files)
    except AhpError as error:
        return await _render_reading(target, values, error.message)
    return redirect_owner(
        request, f"/files/{state.uploads.put(upload, target.key)}{get_result_query(request)}"
    )


@router.post("/{key}/reset")
async def reset_options(request: Request, state: AppStateDep, key: str) -> Response:
    upload = replace(state.uploads.get(key), options=ReadOptions(), mapping_rows=frozendict())
    return redirect_owner(request, f"/files/{state.uploads.put(upload, key)}")


@router.get("/{key}/mapping.yaml")
async def download_mapping(target: _UploadDep) -> Response:
    return target.send_file(await target.run_job(uploaded_study.export_mapping), "mapping.yaml")


@router.get("/{key}/people")
async def show_respondents(target: _UploadDep, offset: PageOffset = 0) -> Response:
    total, rows = await target.run_job(uploaded_study.list_respondents, offset, PAGE_SIZE)
    qualities = await fetch_qualities(target, [respondent_id for respondent_id, _ in rows])
    pagination = {"total": total, "offset": offset, "page_size": PAGE_SIZE}
    return target.render_page("upload_respondents.html", respondents=rows, qualities=qualities, **pagination)


@router.post("/{key}/people/{number}/exclusion")
async def set_exclusion(request: Request, state: AppStateDep, key: str, number: int) -> Response:
    async with request.form() as form:
        upload, ids = state.uploads.get(key), {str(form.get("respondent", ""))}
        excluded_ids = (
            upload.excluded_ids | ids if form.get("excluded") == "yes" else upload.excluded_ids - ids
        )
    state.uploads.put(replace(upload, excluded_ids=excluded_ids), key)
    return redirect_owner(request, f"/files/{key}/people?{request.url.query}#respondent-{number}")


@router.post("/{key}/delete")
async def delete_upload(request: Request, state: AppStateDep, key: str) -> Response:
    state.uploads.remove(key)
    return redirect_owner(request)
