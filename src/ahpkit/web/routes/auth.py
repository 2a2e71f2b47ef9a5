"""Routes that need no token: signing in and static files."""

from importlib.resources import files
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response

from ahpkit.web.errors import RequestError
from ahpkit.web.responses import redirect_owner, render_page
from ahpkit.web.state import COOKIE_NAME, AppState, AppStateDep
from ahpkit.web.tokens import compare_tokens

router = APIRouter()

# Not from `mimetypes`: on Windows it reads the registry, which often maps scripts to text/plain.
_MEDIA_TYPES = frozendict(css="text/css", js="text/javascript", svg="image/svg+xml")
_STATIC_FILES = frozendict(
    (file.name, (file.read_bytes(), _MEDIA_TYPES[suffix]))
    for file in (
        *files("ahpkit.web").joinpath("static").iterdir(),
        files("ahpkit.report") / "static/sheets.css",
    )
    if (suffix := file.name.rpartition(".")[2]) in _MEDIA_TYPES
)


def get_cookie_attributes(request: Request, state: AppState) -> dict[str, Any]:
    is_https = request.headers.get("origin", "").startswith("https:")
    return {"path": state.credentials.base_path, "secure": is_https, "httponly": True, "samesite": "strict"}


@router.get("/")
async def show_sign_in(request: Request) -> Response:
    return render_page(request, "signin.html", message="")


@router.post("/signin")
async def sign_in(request: Request, state: AppStateDep) -> Response:
    async with request.form() as form:
        token = str(form.get("token", "")).rpartition("#")[2].strip()
    if not compare_tokens(token, state.credentials.token):
        raise RequestError(
            401, "That is not this server's sign-in link. Use the one that ahpkit serve printed last."
        )
    response = redirect_owner(request)
    response.set_cookie(COOKIE_NAME, state.credentials.cookie, **get_cookie_attributes(request, state))
    return response


@router.get("/static/{name}")
async def get_static_file(name: str) -> Response:
    if name not in _STATIC_FILES:
        raise HTTPException(404)
    content, media_type = _STATIC_FILES[name]
    return Response(content, media_type=media_type)
