"""The FastAPI application: its routes, middleware and exception handlers."""

import logging

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartParser
from starlette.requests import ClientDisconnect

from ahpkit.errors import AhpError
from ahpkit.web.errors import RequestError, StorageError
from ahpkit.web.middleware import MAX_OWNER_BODY_BYTES, SECURITY_HEADERS, SecurityMiddleware, get_hostname
from ahpkit.web.responses import render_error
from ahpkit.web.routes import (
    auth,
    downloads,
    repair,
    respondent_api,
    respondents,
    results,
    studies,
    survey_editor,
    survey_page,
    uploads,
)
from ahpkit.web.state import AppState, require_owner

_MALFORMED_REQUEST = "That request is malformed, so nothing was changed."
_ERROR_RESPONSES: frozendict[type[Exception], tuple[int, str]] = frozendict(
    {
        StorageError: (507, "The server could not save that. Its disk may be full."),
        ValidationError: (422, _MALFORMED_REQUEST),
        RequestValidationError: (422, _MALFORMED_REQUEST),
        ClientDisconnect: (400, "The connection was closed."),
    }
)

# Uploads may hold personal data, so they are never spooled to a temporary file.
MultiPartParser.spool_max_size = MAX_OWNER_BODY_BYTES
# This logger's warnings quote untrusted input, and the error response already reports the problem.
logging.getLogger("python_multipart").setLevel(logging.CRITICAL)


def create_app(state: AppState, host: str = "localhost") -> FastAPI:
    """Build the application for a server that listens on `host`."""
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.ahpkit = state
    app.include_router(respondent_api.router)
    app.include_router(survey_page.public_router)
    app.include_router(auth.router)
    owner_only = [Depends(require_owner)]
    for module in (survey_page, studies, survey_editor, respondents, results, downloads, repair, uploads):
        # Any `cookie_scope` is accepted: it only determines whether a browser sends the cookie.
        app.include_router(module.router, prefix="/owner/{cookie_scope}", dependencies=owner_only)
    hosts = frozenset({"localhost", host.lower(), get_hostname(state.public_origin or "")} - {""})
    app.add_middleware(SecurityMiddleware, hosts, state)
    for error_type in (AhpError, HTTPException, *_ERROR_RESPONSES):
        app.add_exception_handler(error_type, _handle_expected_error)
    app.add_exception_handler(Exception, _handle_unexpected_error)
    return app


async def _handle_expected_error(request: Request, error: Exception) -> Response:
    if isinstance(error, AhpError):
        status = error.status if isinstance(error, RequestError) else 422
        return render_error(request, status, error.message)
    if isinstance(error, HTTPException):
        message = "There is no such page." if error.status_code in (404, 405) else error.detail
        return render_error(request, error.status_code, message)
    return render_error(request, *_ERROR_RESPONSES[type(error)])


async def _handle_unexpected_error(request: Request, error: Exception) -> Response:
    # Uvicorn logs the traceback. This handler runs outside SecurityMiddleware, so it sets the headers itself.
    response = render_error(request, 500, "Something went wrong on the server. Its terminal shows what.")
    response.headers.update(SECURITY_HEADERS)
    return response
